/* What the client sends, and how it reads what comes back. */
#include "client_rig.h"

#define HEADER(name, value)                     \
	{                                       \
		WEFT_STR(name), WEFT_STR(value) \
	}
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
#define BIG ((size_t)64 << 20)

static struct outcome *post_pipe(struct weft_pipe *pipe)
{
	return send_request(
		(struct weft_http_request){ WEFT_STR("POST"), WEFT_STR("/"), { .pipe = pipe } });
}

static void body_that_came_with_the_head_is_bytes(void **state)
{
	struct outcome *outcome = send_simple("GET", "/a?b");

	peer_send(peer_expect(0, with_port("GET /a?b HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n")),
		  "HTTP/1.1 201 Made\r\nA: 1\r\na:  2 \r\nTransfer-Encoding: chunked\r\n\r\n"
		  "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
	expect_body(outcome, "abc");
	assert_null(outcome->pipe);
	assert_string_equal(weft_buf_cstr(&outcome->text),
			    "201 Made|A=1|a=2|Transfer-Encoding=chunked|");
}

static void client_writes_the_framing_headers_itself(void **state)
{
	const struct weft_http_header headers[] = {
		HEADER("X", "1"),	    HEADER("content-LENGTH", "99"),
		HEADER("host", "shop"),	    HEADER("Transfer-Encoding", "chunked"),
		HEADER("Upgrade", "other"), HEADER("Connection", "close"),
	};
	struct outcome *outcome = send_request((struct weft_http_request){
		WEFT_STR("POST"), WEFT_STR("/"), { headers, 6, WEFT_STR("hi") } });
	struct peer *peer = peer_expect(0, "POST / HTTP/1.1\r\nHost: shop\r\nX: 1\r\n"
					   "Connection: close\r\nContent-Length: 2\r\n\r\nhi");

	peer_send(peer, OK_RESPONSE);
	expect_body(outcome, "ok");
	RUN_UNTIL(peer->ended);
}

static void request_that_would_split_is_refused_unsent(void **state)
{
	const struct weft_http_header value = HEADER("X", "1\r\nY: 2"), name = HEADER("X:", "1");
	struct weft_http_request request = { WEFT_STR("GET"), WEFT_STR("/"), { &value, 1 } };

	expect_failure(send_request(request), -EINVAL, "invalid request header value");
	request.content.headers = &name;
	expect_failure(send_request(request), -EINVAL, "invalid request header name");
	expect_failure(send_simple("GET", "/ HTTP/1.1"), -EINVAL, "invalid request target");
	expect_failure(send_simple("G T", "/"), -EINVAL, "invalid request method");
	rig.hop.host = WEFT_STR("localhost\0.test");
	expect_failure(send_simple("GET", "/"), -EINVAL, "invalid host name");
	assert_int_equal(rig.peer_count, 0);
}

static void interim_responses_are_skipped(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");

	peer_send(peer_await(0), "HTTP/1.1 100 Continue\r\n\r\n"
				 "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" OK_RESPONSE);
	expect_body(outcome, "ok");
	assert_string_equal(weft_buf_cstr(&outcome->text), "200 OK|Content-Length=2|");
}

static void head_and_304_have_no_body_whatever_their_length(void **state)
{
	struct outcome *outcome = send_simple("HEAD", "/");

	peer_send(peer_await(0), "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n");
	expect_body(outcome, "");
	outcome = send_simple("GET", "/");
	peer_send(peer_await(0), "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n");
	expect_body(outcome, "");
	get_on(0);
}

static void response_may_arrive_a_byte_at_a_time(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");
	struct peer *peer = peer_await(0);

	for (const char *c = "HTTP/1.1 100 Go\r\n\r\n" CHUNKED "3\r\nabc\r\n0\r\n\r\n"; *c; c++) {
		peer_send(peer, (char[]){ *c, 0 });
		rig_sleep(100 * WEFT_USEC);
	}
	expect_body(outcome, "abc");
	get_on(0);
}

static void body_without_a_length_ends_with_the_connection(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");

	peer_send(peer_await(0), "HTTP/1.0 200 OK\r\n\r\nall of it");
	peer_hang_up(&rig.peers[0]);
	expect_body(outcome, "all of it");
}

static void body_that_is_cut_short_fails(void **state)
{
	const char *cut[] = { "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc",
			      CHUNKED "9\r\nabc" };

	for (size_t i = 0; i < 2; i++) {
		struct outcome *outcome = send_simple("GET", "/");

		peer_send(peer_await(i), cut[i]);
		peer_hang_up(&rig.peers[i]);
		assert_int_equal(read_body(outcome), -ECONNRESET);
		assert_string_equal(weft_buf_cstr(&outcome->body), "abc");
		assert_string_equal(weft_pipe_cause(outcome->pipe),
				    "connection closed before the end of the body");
	}
}

static void malformed_response_fails_and_closes(void **state)
{
	const char *bad[] = {
		"SSH-2.0-server\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
		"HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n",
	};
	struct outcome *outcome;

	for (size_t i = 0; i < 3; i++) {
		outcome = send_simple("GET", "/");
		peer_send(peer_await(i), bad[i]);
		RUN_UNTIL(outcome->done && rig.peers[i].ended);
		assert_int_equal(outcome->error, -EBADMSG);
		assert_non_null(strstr(weft_buf_cstr(&outcome->text), ": malformed response: "));
	}
	outcome = send_simple("GET", "/");
	peer_send(peer_await(3), CHUNKED "1\r\na\r\nzz\r\n");
	assert_int_equal(read_body(outcome), -EBADMSG);
}

static void slow_reader_holds_the_server_back(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");
	struct peer *peer = peer_await(0);
	struct weft_buf *output = weft_transport_output(&peer->transport);

	weft_buf_printf(output, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", BIG);
	memset(weft_buf_reserve(output, BIG), 'x', BIG);
	output->len += BIG;
	RUN_UNTIL(outcome->done && weft_pipe_full(outcome->pipe));
	rig_sleep(50 * WEFT_MSEC);
	assert_int_equal(weft_pipe_length(outcome->pipe), BIG);
	assert_in_range(weft_pipe_peek(outcome->pipe).len, 1, BIG / 8);
	assert_int_equal(read_body(outcome), 0);
	assert_int_equal(outcome->body.len, BIG);
	get_on(0);
}

static void closing_the_body_early_drops_the_connection(void **state)
{
	struct outcome *outcome = send_simple("GET", "/");

	peer_send(peer_await(0), CHUNKED "1\r\na\r\n");
	RUN_UNTIL(outcome->done);
	weft_pipe_close(outcome->pipe);
	outcome->pipe = NULL;
	RUN_UNTIL(rig.peers[0].ended);
	get_on(1);
}

static void upload_and_download_stream_at_once(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(rig.io, WEFT_LENGTH_UNKNOWN);
	struct outcome *outcome = post_pipe(pipe);
	struct peer *peer = peer_expect(0, with_port("POST / HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n"
						     "Transfer-Encoding: chunked\r\n\r\n"));

	peer_send(peer, CHUNKED);
	RUN_UNTIL(outcome->done);
	weft_pipe_write(pipe, "0123456789abcdef", 16);
	peer_expect(0, "10\r\n0123456789abcdef\r\n");
	weft_pipe_finish(pipe);
	peer_send(peer_expect(0, "0\r\n\r\n"), "2\r\nok\r\n0\r\n\r\n");
	expect_body(outcome, "ok");
	get_on(0);
}

static void slow_server_holds_the_upload_back(void **state)
{
	static const char block[64 * 1024];
	struct weft_pipe *pipe = weft_pipe_create(rig.io, BIG);
	struct outcome *outcome = post_pipe(pipe);
	struct peer *peer = peer_await(0);
	size_t written = 0;

	weft_pipe_on_writable(pipe, ignore_readable, NULL);
	weft_transport_pause(&peer->transport, true);
	for (; written < BIG && !weft_pipe_full(pipe); written += sizeof(block)) {
		weft_pipe_write(pipe, block, sizeof(block));
		rig_sleep(100 * WEFT_USEC);
	}
	assert_in_range(written, 1, BIG / 2);
	weft_transport_pause(&peer->transport, false);
	for (; written < BIG; written += sizeof(block)) {
		RUN_UNTIL(!weft_pipe_full(pipe));
		weft_pipe_write(pipe, block, sizeof(block));
	}
	weft_pipe_finish(pipe);
	RUN_UNTIL(peer->input.len == BIG);
	peer_send(peer, OK_RESPONSE);
	expect_body(outcome, "ok");
}

static void upload_that_fails_or_misstates_its_length_fails_the_call(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(rig.io, WEFT_LENGTH_UNKNOWN);

	weft_pipe_fail(pipe, -EIO, "the source broke");
	expect_failure(post_pipe(pipe), -EIO,
		       "127.0.0.1:%d: request body failed: the source broke");
	for (int length = 2; length <= 4; length += 2) {
		pipe = weft_pipe_create(rig.io, length);
		weft_pipe_write(pipe, "abc", 3);
		weft_pipe_finish(pipe);
		expect_failure(post_pipe(pipe), -EINVAL,
			       "127.0.0.1:%d: request body is not of its stated length");
	}
}

static void early_response_cancels_the_upload(void **state)
{
	struct weft_pipe *pipe = weft_pipe_create(rig.io, WEFT_LENGTH_UNKNOWN);
	struct outcome *outcome = post_pipe(pipe);

	peer_send(peer_await(0), OK_RESPONSE);
	expect_body(outcome, "ok");
	assert_true(weft_pipe_cancelled(pipe));
	weft_pipe_finish(pipe);
	RUN_UNTIL(rig.peers[0].ended);
}

static void cancelled_call_is_never_called_back(void **state)
{
	struct weft_http_request request = { WEFT_STR("GET"), WEFT_STR("/") };
	struct outcome outcome = {};
	struct weft_http_call *call;
	struct weft_ledger ledger;

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	rig.hop.ledger = &ledger;
	call = weft_http_call_start(rig.client, &rig.hop, &request, &note_ops, &outcome);
	peer_send(peer_await(0), OK_RESPONSE);
	assert_int_not_equal(ledger.used, 0);
	weft_http_call_cancel(call);
	for (int polls = 0; polls < 4; polls++) {
		call = weft_http_call_start(rig.client, &rig.hop, &request, &note_ops, &outcome);
		for (int i = 0; i < polls; i++)
			weft_io_poll(rig.io, false);
		weft_http_call_cancel(call);
	}
	request.method = WEFT_STR("");
	weft_http_call_cancel(
		weft_http_call_start(rig.client, &rig.hop, &request, &note_ops, &outcome));
	rig_sleep(10 * WEFT_MSEC);
	for (size_t i = 0; i < rig.peer_count; i++)
		RUN_UNTIL(rig.peers[i].ended);
	assert_false(outcome.done);
	assert_int_equal(ledger.used, 0);
}

static void start_and_cancel_then_note(void *user, const struct weft_http_response *response)
{
	struct weft_http_request request = { WEFT_STR("GET"), WEFT_STR("/") };

	weft_http_call_cancel(
		weft_http_call_start(rig.client, &rig.hop, &request, &note_ops, NULL));
	note_response(user, response);
}

static void response_outlives_its_connection_during_the_callback(void **state)
{
	const struct weft_http_call_ops ops = { start_and_cancel_then_note, note_failure };
	struct weft_http_request request = { WEFT_STR("GET"), WEFT_STR("/") };

	weft_http_call_start(rig.client, &rig.hop, &request, &ops, &rig.outcomes[0]);
	peer_send(peer_await(0), OK_RESPONSE);
	expect_body(&rig.outcomes[0], "ok");
	assert_string_equal(weft_buf_cstr(&rig.outcomes[0].text), "200 OK|Content-Length=2|");
	RUN_UNTIL(rig.peers[0].ended);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(body_that_came_with_the_head_is_bytes),
		RIG_TEST(client_writes_the_framing_headers_itself),
		RIG_TEST(request_that_would_split_is_refused_unsent),
		RIG_TEST(interim_responses_are_skipped),
		RIG_TEST(head_and_304_have_no_body_whatever_their_length),
		RIG_TEST(response_may_arrive_a_byte_at_a_time),
		RIG_TEST(body_without_a_length_ends_with_the_connection),
		RIG_TEST(body_that_is_cut_short_fails),
		RIG_TEST(malformed_response_fails_and_closes),
		RIG_TEST(slow_reader_holds_the_server_back),
		RIG_TEST(closing_the_body_early_drops_the_connection),
		RIG_TEST(upload_and_download_stream_at_once),
		RIG_TEST(slow_server_holds_the_upload_back),
		RIG_TEST(upload_that_fails_or_misstates_its_length_fails_the_call),
		RIG_TEST(early_response_cancels_the_upload),
		RIG_TEST(cancelled_call_is_never_called_back),
		RIG_TEST(response_outlives_its_connection_during_the_callback),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
