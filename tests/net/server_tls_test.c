/* TLS termination, with weft's own transport as the client. */
#include "net/server_fixture.h"
#include "net/server_peer.h"

static struct peer peer;

static void connect_peer(const char *request)
{
	assert_int_equal(weft_http_server_adopt(server, open_peer(&peer, true)), 0);
	peer_send(&peer, request);
}

static void large_answer_arrives_whole_before_an_orderly_close(void **state)
{
	static char body[3000000];
	struct weft_exchange *exchange;

	start_with((struct weft_http_server_options){ .tls = context });
	connect_peer(GET "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
	exchange = next_request();
	assert_true(exchange->secure);
	weft_exchange_respond(exchange,
			      &(struct weft_http_response){ 200, .content.bytes = WEFT_STR("1") });
	poll_until(done_error == 0 || arrived);
	weft_exchange_release(exchange);

	memset(body, 'x', sizeof(body));
	answer_with(next_request(),
		    (struct weft_http_response){ 200, .content.bytes = { body, sizeof(body) } });
	poll_until(peer.ended != PEER_OPEN);
	assert_int_equal(peer.ended, 0);
	assert_int_equal(peer.got.len, strlen(OK(1) "1" OK_CLOSING(3000000)) + sizeof(body));
	assert_true(!memcmp(peer.got.data + peer.got.len - sizeof(body), body, sizeof(body)));
	close_peer(&peer);
	poll_until(weft_http_server_connections(server) == 1);
}

static void expect_close_notify(const char *received)
{
	poll_until(peer.ended != PEER_OPEN);
	assert_int_equal(peer.ended, 0);
	assert_int_equal(peer.got.len, strlen(received));
	close_peer(&peer);
}

static void idle_timeout_sends_close_notify(void **state)
{
	start_with((struct weft_http_server_options){ .tls = context, .idle_timeout = WEFT_MSEC });
	connect_peer(GET);
	answer(next_request(), "1");
	expect_close_notify(OK(1) "1");
}

static void drain_sends_close_notify(void **state)
{
	start_with((struct weft_http_server_options){ .tls = context });
	connect_peer(GET);
	answer(next_request(), "1");
	weft_http_server_drain(server);
	expect_close_notify(OK(1) "1");
}

static void close_notify_is_answered_with_one(void **state)
{
	start_with((struct weft_http_server_options){ .tls = context });
	connect_peer(GET);
	answer(next_request(), "1");
	poll_until(peer.got.len);
	weft_transport_shutdown(&peer.transport);
	expect_close_notify(OK(1) "1");
}

static void cut_body_that_ends_with_the_connection_gets_no_close_notify(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start_with((struct weft_http_server_options){ .tls = context });
	connect_peer("GET / HTTP/1.0\r\n\r\n");
	exchange = next_request();
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	weft_exchange_release(exchange);
	poll_until(peer.got.len);
	weft_pipe_fail(pipe, -EIO, NULL);
	poll_until(peer.ended != PEER_OPEN);
	assert_int_equal(peer.ended, -ECONNRESET);
	close_peer(&peer);
}

static void client_that_leaves_is_noticed(void **state)
{
	struct weft_exchange *exchange;

	start_with((struct weft_http_server_options){ .tls = context });
	connect_peer(GET);
	exchange = next_request();
	close_peer(&peer);
	poll_until(done_error < 0);
	weft_exchange_release(exchange);
	assert_int_equal(weft_http_server_connections(server), 1);
}

static void plain_request_is_not_served(void **state)
{
	start_with((struct weft_http_server_options){ .tls = context });
	send_text(GET);
	poll_until(!weft_http_server_connections(server));
	assert_int_equal(requests, 0);
}

static void handshake_counts_against_the_header_timeout(void **state)
{
	start_with(
		(struct weft_http_server_options){ .tls = context, .header_timeout = WEFT_MSEC });
	send_text("\x16\x03");
	expect_end();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		server_test(large_answer_arrives_whole_before_an_orderly_close),
		server_test(idle_timeout_sends_close_notify),
		server_test(drain_sends_close_notify),
		server_test(close_notify_is_answered_with_one),
		server_test(cut_body_that_ends_with_the_connection_gets_no_close_notify),
		server_test(client_that_leaves_is_noticed),
		server_test(plain_request_is_not_served),
		server_test(handshake_counts_against_the_header_timeout),
	};
	int failed;

	make_certs();
	failed = run_on_each_backend(tests);
	return failed + remove_certs();
}
