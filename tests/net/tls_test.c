/* The client against nginx, and weft's two ends of TLS against each other. */
#include <signal.h>
#include <sys/wait.h>

#include "client_rig.h"

#define BIG ((size_t)4 << 20)

static char dir[] = "/tmp/weft-tls-XXXXXX";
static uint16_t nginx_port;
static pid_t nginx;

static void write_nginx_conf(void)
{
	const char *names[] = { "good", "expired", "self-signed", "wrong-name" };
	FILE *conf = fopen("nginx.conf", "w");

	fputs("daemon off; user root; pid nginx.pid; events {}\n"
	      "http { access_log off; root .; ssl_certificate_key key.pem;\n"
	      "ssl_protocols TLSv1.2 TLSv1.3; client_body_temp_path .; proxy_temp_path .;\n"
	      "fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;\n",
	      conf);
	for (size_t i = 0; i < 4; i++)
		fprintf(conf,
			"server { listen 127.0.0.1:%d ssl; server_name %s.localhost;\n"
			"ssl_certificate %s.pem; location = /big {}\n"
			"location / { return 200 '$ssl_server_name $connection_requests'; } }\n",
			nginx_port, names[i], names[i]);
	fputs("}\n", conf);
	fclose(conf);
}

/* nginx takes over the listening sockets that the variable NGINX names. */
static int start_nginx(void **state)
{
	WEFT_AUTO_BUF struct weft_buf text = {};
	union weft_addr addr;
	int fd;

	weft_buf_printf(&text, "tests/support/make-certs %s", mkdtemp(dir));
	assert_int_equal(system(weft_buf_cstr(&text)), 0);
	assert_int_equal(chdir(dir), 0);
	assert_int_equal(system("seq 1 500000 >big"), 0);
	assert_int_equal(weft_tls_trust("ca.pem", &text), 0);
	weft_addr_parse("127.0.0.1:0", &addr);
	fd = weft_listen_fd(&addr);
	nginx_port = ntohs(addr.v4.sin_port);
	write_nginx_conf();
	nginx = fork();
	if (!nginx) {
		dup2(dup(fd), 3);
		execle("/usr/sbin/nginx", "nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log",
		       NULL, (char *[]){ "NGINX=3;", NULL });
		_exit(127);
	}
	close(fd);
	return 0;
}

static int stop_nginx(void **state)
{
	char command[64];

	kill(nginx, SIGTERM);
	waitpid(nginx, NULL, 0);
	snprintf(command, sizeof(command), "rm -r %s", dir);
	return system(command);
}

static struct outcome *ask_nginx(const char *host, const char *target)
{
	rig.hop = (struct weft_http_hop){ true, weft_str_of(host), nginx_port };
	return send_simple("GET", target);
}

static void serve_tls(const char *cert_file)
{
	WEFT_AUTO_BUF struct weft_buf error = {};

	rig.tls = weft_tls_server_context(cert_file, "key.pem", &error);
	assert_non_null(rig.tls);
	rig.hop.https = true;
}

static void name_is_sent_and_the_connection_is_reused(void **state)
{
	expect_body(ask_nginx("good.localhost", "/"), "good.localhost 1");
	expect_body(ask_nginx("good.localhost", "/"), "good.localhost 2");
	expect_body(ask_nginx("good.localhost.", "/"), "good.localhost 1");
}

static void address_is_checked_but_not_sent_as_a_name(void **state)
{
	expect_body(ask_nginx("127.0.0.1", "/"), " 1");
}

static void large_body_from_nginx_is_intact(void **state)
{
	WEFT_AUTO_BUF struct weft_buf expected = {};

	for (int i = 1; i <= 500000; i++)
		weft_buf_printf(&expected, "%d\n", i);
	expect_body(ask_nginx("localhost", "/big"), weft_buf_cstr(&expected));
}

static void expired_self_signed_and_wrong_name_certificates_are_refused(void **state)
{
	expect_failure(ask_nginx("expired.localhost", "/"), -EKEYREJECTED,
		       "expired.localhost:%d (127.0.0.1:%d): certificate has expired");
	expect_failure(ask_nginx("self-signed.localhost", "/"), -EKEYREJECTED,
		       "self-signed.localhost:%d (127.0.0.1:%d): self-signed certificate");
	expect_failure(ask_nginx("wrong-name.localhost", "/"), -EKEYREJECTED,
		       "wrong-name.localhost:%d (127.0.0.1:%d): hostname mismatch");
}

static void certificate_without_the_address_is_refused_and_the_server_is_told(void **state)
{
	serve_tls("wrong-name.pem");
	expect_failure(send_simple("GET", "/"), -EKEYREJECTED, "127.0.0.1:%d: IP address mismatch");
	RUN_UNTIL(rig.peers[0].ended);
	assert_int_equal(rig.peers[0].input.len, 0);
	assert_string_equal(weft_transport_cause(&rig.peers[0].transport, rig.peers[0].error),
			    "sslv3 alert bad certificate");
}

static void plain_http_on_either_side_is_a_tls_error(void **state)
{
	struct outcome *outcome;

	rig.hop.https = true;
	outcome = send_simple("GET", "/");
	RUN_UNTIL(rig.peers[0].input.len);
	peer_send(&rig.peers[0], "HTTP/1.1 400 Bad Request\r\n\r\n");
	expect_failure(outcome, -EPROTO, "127.0.0.1:%d: wrong version number");

	serve_tls("good.pem");
	rig.hop.https = false;
	outcome = send_simple("GET", "/");
	RUN_UNTIL(rig.peers[1].ended);
	assert_int_equal(rig.peers[1].error, -EPROTO);
	weft_transport_close(&rig.peers[1].transport);
	RUN_UNTIL(outcome->done);
}

static void large_bodies_cross_in_both_directions(void **state)
{
	WEFT_AUTO_BUF struct weft_buf body = {};
	struct peer *peer = &rig.peers[0];
	struct outcome *outcome;
	uint64_t seed = 1;

	while (body.len < BIG)
		weft_buf_printf(&body, "%016lx", test_random(&seed));
	serve_tls("good.pem");
	outcome = send_request((struct weft_http_request){
		WEFT_STR("PUT"), WEFT_STR("/"), { .bytes = weft_buf_str(&body) } });
	RUN_UNTIL(peer->input.len > BIG &&
		  strstr(weft_buf_cstr(&peer->input), "\r\n\r\n") + 4 + BIG ==
			  peer->input.data + peer->input.len);
	assert_memory_equal(peer->input.data + peer->input.len - BIG, body.data, BIG);
	peer_send(peer, "HTTP/1.1 200 OK\r\n\r\n");
	peer_send(peer, weft_buf_cstr(&body));
	weft_transport_shutdown(&peer->transport);
	expect_body(outcome, body.data);
}

static void end_without_close_notify_is_a_truncation(void **state)
{
	struct outcome *outcome;

	serve_tls("good.pem");
	outcome = send_simple("GET", "/");
	peer_send(peer_await(0), "HTTP/1.1 200 OK\r\n\r\npart");
	peer_hang_up(&rig.peers[0]);
	assert_int_equal(read_body(outcome), -ECONNABORTED);
	assert_string_equal(weft_buf_cstr(&outcome->body), "part");
	assert_string_equal(weft_pipe_cause(outcome->pipe),
			    "connection closed without a TLS close_notify");
}

static void expect_load_error(const char *cert_file, const char *key_file, const char *message)
{
	WEFT_AUTO_BUF struct weft_buf error = {};

	if (key_file)
		assert_null(weft_tls_server_context(cert_file, key_file, &error));
	else
		assert_int_equal(weft_tls_trust(cert_file, &error), -EINVAL);
	assert_string_equal(weft_buf_cstr(&error), message);
}

static void bad_files_are_named_with_their_fault(void **state)
{
	assert_int_equal(system("openssl pkey -in key.pem -aes128 -passout pass:test >locked.pem"),
			 0);
	expect_load_error("none.pem", "key.pem",
			  "none.pem: cannot load a PEM certificate: No such file or directory");
	expect_load_error("key.pem", "good.pem",
			  "key.pem: cannot load a PEM certificate: no start line");
	expect_load_error("good.pem", "ca-key.pem",
			  "ca-key.pem: not the key of the certificate in good.pem");
	expect_load_error("good.pem", "locked.pem",
			  "locked.pem: cannot load a PEM private key: it needs a passphrase");
	expect_load_error("none.pem", NULL,
			  "none.pem: cannot load PEM certificates: No such file or directory");
}

static void files_with_crlf_and_a_bom_load(void **state)
{
	assert_int_equal(system("{ printf '\\357\\273\\277'; sed 's/$/\\r/' good.pem; } >dos.pem"),
			 0);
	serve_tls("dos.pem");
	get_on(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(name_is_sent_and_the_connection_is_reused),
		RIG_TEST(address_is_checked_but_not_sent_as_a_name),
		RIG_TEST(large_body_from_nginx_is_intact),
		RIG_TEST(expired_self_signed_and_wrong_name_certificates_are_refused),
		RIG_TEST(certificate_without_the_address_is_refused_and_the_server_is_told),
		RIG_TEST(plain_http_on_either_side_is_a_tls_error),
		RIG_TEST(large_bodies_cross_in_both_directions),
		RIG_TEST(end_without_close_notify_is_a_truncation),
		RIG_TEST(bad_files_are_named_with_their_fault),
		RIG_TEST(files_with_crlf_and_a_bom_load),
	};

	return cmocka_run_group_tests(tests, start_nginx, stop_nginx);
}
