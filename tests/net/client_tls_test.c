/* How the client's TLS connections end. A peer's error is 0 only after a close_notify. */
#include "client_rig.h"

static char dir[] = "/tmp/weft-client-tls-XXXXXX";

static void serve_tls(struct weft_http_client_options options)
{
	WEFT_AUTO_BUF struct weft_buf error = {};

	rig_configure(options);
	rig.tls = weft_tls_server_context("good.pem", "key.pem", &error);
	assert_non_null(rig.tls);
	rig.hop.https = true;
}

static void expect_close_notify(struct peer *peer)
{
	RUN_UNTIL(peer->ended);
	assert_int_equal(peer->error, 0);
}

static void idle_connection_expires_with_close_notify(void **state)
{
	serve_tls((struct weft_http_client_options){ .idle_timeout = WEFT_MSEC });
	expect_close_notify(get_on(0));
}

static void destroying_the_client_sends_close_notify(void **state)
{
	serve_tls((struct weft_http_client_options){});
	get_on(0);
	rig_configure((struct weft_http_client_options){});
	expect_close_notify(&rig.peers[0]);
}

static void last_response_is_followed_by_close_notify(void **state)
{
	struct outcome *outcome;

	serve_tls((struct weft_http_client_options){});
	outcome = send_simple("GET", "/");
	peer_send(peer_await(0), "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok");
	expect_body(outcome, "ok");
	expect_close_notify(&rig.peers[0]);
}

static void close_notify_is_answered_with_one(void **state)
{
	serve_tls((struct weft_http_client_options){});
	weft_transport_shutdown(&get_on(0)->transport);
	expect_close_notify(&rig.peers[0]);
}

static int run_on_dir(const char *program)
{
	WEFT_AUTO_BUF struct weft_buf command = {};

	weft_buf_printf(&command, "%s %s", program, dir);
	return system(weft_buf_cstr(&command));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(idle_connection_expires_with_close_notify),
		RIG_TEST(destroying_the_client_sends_close_notify),
		RIG_TEST(last_response_is_followed_by_close_notify),
		RIG_TEST(close_notify_is_answered_with_one),
	};
	WEFT_AUTO_BUF struct weft_buf error = {};
	int failed;

	assert_true(mkdtemp(dir) && !run_on_dir("tests/support/make-certs") && !chdir(dir));
	assert_int_equal(weft_tls_trust("ca.pem", &error), 0);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	return failed + run_on_dir("rm -r");
}
