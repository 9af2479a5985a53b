/* What the server makes of requests, and the exact bytes of its answers. */
#include "net/server_fixture.h"

#define HEADERS(...)                                                         \
	.headers = (struct weft_http_header[]){ __VA_ARGS__ },               \
	.header_count = sizeof((struct weft_http_header[]){ __VA_ARGS__ }) / \
			sizeof(struct weft_http_header)
#define HEADER(name, value)                     \
	{                                       \
		WEFT_STR(name), WEFT_STR(value) \
	}

static void request_outlives_its_connection(void **state)
{
	struct weft_exchange *exchange;
	union weft_addr peer, own;

	start_with((struct weft_http_server_options){ .user_size = 100 });
	exchange = ask("PUT /a?b HTTP/1.1\r\nhOst: x.test:80\r\nContent-Length: 2\r\n\r\nhi");
	memset(exchange->user, 0xff, 100);
	assert_int_equal(weft_exchange_peer(exchange, &peer), 0);
	getsockname(client, &own.any, &(socklen_t){ sizeof(own) });
	assert_memory_equal(&peer.v4, &own.v4, sizeof(own.v4));

	reset_connection(client);
	client = -1;
	poll_until(done_error == -ECONNRESET);
	assert_int_equal(weft_http_server_connections(server), 0);
	assert_text(exchange->request.method, "PUT");
	assert_text(exchange->request.target, "/a?b");
	assert_text(exchange->host, "x.test:80");
	assert_int_equal(exchange->request.content.header_count, 2);
	assert_text(exchange->request.content.headers[0].name, "hOst");
	assert_text(exchange->request.content.bytes, "hi");
	assert_true(!exchange->request.content.pipe && !exchange->secure);
	assert_int_equal(weft_exchange_respond(exchange, &(struct weft_http_response){ 200 }),
			 -EPIPE);
	assert_int_equal(weft_exchange_peer(exchange, &peer), -ENOTCONN);
	weft_exchange_release(exchange);
}

static void framing_headers_are_the_servers_own(void **state)
{
	start();
	answer_with(ask(GET),
		    (struct weft_http_response){
			    299,
			    WEFT_STR("Fine"),
			    { HEADERS(HEADER("content-length", "99"), HEADER("X-A", "1"),
				      HEADER("date", "then"), HEADER("Transfer-Encoding", "gzip"),
				      HEADER("keep-alive", "timeout=1"), HEADER("X-A", "")),
			      WEFT_STR("abc") } });
	expect("HTTP/1.1 299 Fine\r\nX-A: 1\r\ndate: then\r\nX-A: \r\nContent-Length: 3\r\n\r\nabc");
	answer_with(ask(GET), (struct weft_http_response){
				      200, .content = { HEADERS(HEADER("Connection", "Close")) } });
	expect(OK_CLOSING(0));
	expect_end();
}

static void bad_status_may_be_replaced(void **state)
{
	struct weft_exchange *exchange;

	start();
	exchange = ask(GET);
	assert_int_equal(weft_exchange_respond(exchange, &(struct weft_http_response){ 101 }),
			 -EINVAL);
	answer(exchange, "x");
	expect(OK(1) "x");
}

static void head_and_bodiless_statuses_send_no_body(void **state)
{
#define HEAD "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n"
	struct weft_http_content claims = { HEADERS(HEADER("Content-Length", "7")) };
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start();
	answer(ask(HEAD), "abc");
	expect(OK(3));
	answer_with(ask(HEAD), (struct weft_http_response){ 200, .content = claims });
	expect(OK(7));
	answer(ask(HEAD), "");
	expect(OK_WITH(""));
	answer_with(ask(HEAD),
		    (struct weft_http_response){ 200, .content = claims, .encoded = true });
	expect(OK_WITH(""));
	exchange = ask(HEAD);
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	assert_true(weft_pipe_cancelled(pipe));
	weft_pipe_finish(pipe);
	weft_exchange_release(exchange);
	expect(OK_WITH(""));

	claims.bytes = WEFT_STR("ignored");
	answer_with(ask(GET), (struct weft_http_response){ 204, .content = claims });
	expect("HTTP/1.1 204 No Content\r\n" DATE "\r\n");
	answer_with(ask(GET), (struct weft_http_response){ 205, .content = claims });
	expect("HTTP/1.1 205 Reset Content\r\n" DATE "Content-Length: 0\r\n\r\n");
	answer_with(ask(GET), (struct weft_http_response){ 304, .content = claims });
	expect("HTTP/1.1 304 Not Modified\r\n" DATE "Content-Length: 7\r\n\r\n");
	expect_silence();
}

static void http_1_0_closes_unless_asked_and_is_never_chunked(void **state)
{
#define KEEP "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start();
	answer(ask(KEEP), "a");
	expect(OK_WITH("Content-Length: 1\r\nConnection: keep-alive\r\n") "a");
	exchange = ask(KEEP);
	assert_text(exchange->host, "");
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	weft_exchange_release(exchange);
	weft_pipe_write(pipe, "abc", 3);
	weft_pipe_finish(pipe);
	expect(OK_WITH("Connection: close\r\n") "abc");
	expect_end();

	close(client);
	new_client();
	answer(ask("GET / HTTP/1.0\r\n\r\n" GET), "a");
	expect(OK_CLOSING(1) "a");
	expect_end();
	assert_null(arrived);
}

static void absolute_target_names_the_host(void **state)
{
	static const char *const cases[][3] = {
		{ "GET http://b:1/p?q", "b:1", "/p?q" },
		{ "GET HTTPS://[::1]", "[::1]", "/" },
		{ "GET http://b?q", "b", "/?q" },
		{ "OPTIONS *", "a", "/" },
	};

	start();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct weft_exchange *exchange;

		send_text(cases[i][0]);
		exchange = ask(" HTTP/1.1\r\nHost: a\r\n\r\n");
		assert_text(exchange->host, cases[i][1]);
		assert_text(exchange->request.content.headers[0].value, cases[i][1]);
		assert_text(exchange->request.target, cases[i][2]);
		answer(exchange, "");
		expect(OK(0));
	}
}

static void bad_requests_are_refused_with_their_cause(void **state)
{
#define WITH_HOST(host) "GET / HTTP/1.1\r\nHost: " host "\r\n\r\n"
#define WITH_TARGET(target) target " HTTP/1.1\r\nHost: a\r\n\r\n"
#define CHUNKED "Transfer-Encoding: chunked"
	static const struct {
		const char *text;
		int status;
		const char *cause;
	} cases[] = {
		{ "this is not http\r\n\r\n", 400, "Invalid request line" },
		{ WITH_TARGET("G@T /"), 400, "Invalid method" },
		{ WITH_TARGET("GET a"), 400, "Invalid request target" },
		{ WITH_TARGET("GET http://\xc3\xa9/"), 400, "Invalid request target" },
		{ POST("Transfer-Encoding: chunked\t") "0\r\n\r\n", 400,
		  "Invalid Transfer-Encoding" },
		{ "GET / HTTP/1.1\r\n\r\n", 400, "Missing Host header" },
		{ POST("Host: a"), 400, "More than one Host header" },
		{ WITH_HOST(""), 400, "Invalid Host header" },
		{ WITH_HOST("a/b"), 400, "Invalid Host header" },
		{ WITH_HOST("a@b"), 400, "Invalid Host header" },
		{ WITH_HOST("a b"), 400, "Invalid Host header" },
		{ WITH_HOST("a:65536"), 400, "Invalid Host header" },
		{ WITH_HOST("[::1"), 400, "Invalid Host header" },
		{ WITH_HOST("[::1]x"), 400, "Invalid Host header" },
		{ WITH_HOST("a:1:2"), 400, "Invalid Host header" },
		{ WITH_HOST("a:100000"), 400, "Invalid Host header" },
		{ WITH_TARGET("GET *"), 400, "Invalid request target" },
		{ WITH_TARGET("GET ftp://a/"), 400, "Invalid request target" },
		{ WITH_TARGET("GET http://u@a/"), 400, "Invalid request target" },
		{ WITH_TARGET("CONNECT a:1"), 501, "CONNECT is not supported" },
		{ POST("A: b\r\n c"), 400, "Folded header line" },
		{ POST("Expect: miracles"), 417, "Only 100-continue can be expected" },
		{ POST("Transfer-Encoding:"), 400, "Invalid Transfer-Encoding" },
		{ POST("Transfer-Encoding: gzip, chunked"), 400, "Invalid Transfer-Encoding" },
		{ "POST / HTTP/1.0\r\n" CHUNKED "\r\n\r\n", 400, "Invalid Transfer-Encoding" },
		{ POST(CHUNKED) "zz\r\n", 400, "Invalid character in chunk size" },
	};

	start();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		send_text(cases[i].text);
		send_text(GET);
		expect_refusal(cases[i].status, cases[i].cause);
		close(client);
		new_client();
	}
	assert_int_equal(requests, 0);
	poll_until(weft_http_server_connections(server) == 1);
}

static void refusal_survives_a_client_that_keeps_sending(void **state)
{
	static char padding[4 * MIB];

	start();
	send_text("GET / HTTP/1.1\r\nA: ");
	send_bytes(memset(padding, 'x', sizeof(padding)), sizeof(padding));
	expect_refusal(431, "Head is larger than 64 KiB");
}

static void pipelined_requests_are_handed_over_one_at_a_time(void **state)
{
	struct weft_exchange *first;

	start();
	first = ask(GET POST("Content-Length: 1") "x" GET "nonsense\r\n");
	expect_silence();
	assert_int_equal(requests, 1);
	answer(first, "1");
	answer(next_request(), "2");
	answer(next_request(), "3");
	expect(OK(1) "1" OK(1) "2" OK(1) "3");
	expect_refusal(400, "Invalid request line");
}

#define EXPECTING POST("Content-Length: 4\r\nExpect: 100-Continue")
#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

static void continue_is_sent_unless_the_body_is_turned_down(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *body;

	start();
	exchange = ask(EXPECTING);
	body = exchange->request.content.pipe;
	expect(CONTINUE);
	send_text("body");
	poll_until(!weft_pipe_status(body));
	assert_text(weft_pipe_peek(body), "body");
	weft_pipe_close(body);
	answer(exchange, "1");
	expect(OK(1) "1");

	exchange = ask(EXPECTING);
	answer_with(exchange, (struct weft_http_response){
				      200, .content.pipe = exchange->request.content.pipe });
	expect(CONTINUE OK(4));
	send_text("echo");
	expect("echo");

	exchange = ask(EXPECTING);
	body = exchange->request.content.pipe;
	answer(exchange, "no");
	expect(OK_CLOSING(2) "no");
	expect_end();
	assert_int_equal(weft_pipe_status(body), -ECONNABORTED);
	weft_pipe_close(body);
}

static void streamed_response_is_chunked_and_done_when_sent(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start();
	exchange = ask(GET GET);
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	expect(OK_CHUNKED);
	weft_pipe_write(pipe, "0123456789abcdefg", 17);
	expect("11\r\n0123456789abcdefg\r\n");
	assert_int_equal(done_error, NOT_DONE);
	weft_pipe_finish(pipe);
	poll_until(arrived);
	expect("0\r\n\r\n");
	answer(next_request(), "");
	weft_exchange_release(exchange);
	expect(OK(0));

	exchange = ask(GET);
	weft_exchange_respond(exchange, &(struct weft_http_response){ 200 });
	poll_until(done_error == 0);
	weft_exchange_release(exchange);
	expect(OK(0));
}

static void broken_stream_never_looks_whole(void **state)
{
	static const struct {
		const char *request;
		int64_t length;
		int failure, error;
		const char *seen;
		int end;
	} cases[] = {
		{ GET, WEFT_LENGTH_UNKNOWN, -EIO, -EIO, OK_CHUNKED "3\r\nabc\r\n", 0 },
		{ GET, 4, 0, -EMSGSIZE, OK(4) "abc", 0 },
		{ GET, 2, 0, -EMSGSIZE, OK(2), 0 },
		{ "GET / HTTP/1.0\r\n\r\n", WEFT_LENGTH_UNKNOWN, -EIO, -EIO, "", -ECONNRESET },
	};

	start();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct weft_exchange *exchange = ask(cases[i].request);
		struct weft_pipe *pipe = answer_by_pipe(exchange, cases[i].length);

		weft_pipe_write(pipe, "abc", 3);
		if (cases[i].failure)
			weft_pipe_fail(pipe, cases[i].failure, NULL);
		else
			weft_pipe_finish(pipe);
		expect(cases[i].seen);
		assert_int_equal(receive(&(char){ 0 }, 1), cases[i].end);
		assert_int_equal(done_error, cases[i].error);
		weft_exchange_release(exchange);
		close(client);
		new_client();
	}
}

static void bad_chunk_after_the_handover_fails_the_body(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *body;

	start();
	exchange = ask(POST(CHUNKED) "1\r\na\r\n");
	body = exchange->request.content.pipe;
	assert_int_equal(weft_pipe_length(body), WEFT_LENGTH_UNKNOWN);
	send_text("zz\r\n");
	expect_refusal(400, "Invalid character in chunk size");
	assert_int_equal(done_error, -EPROTO);
	assert_text(weft_pipe_peek(body), "a");
	assert_string_equal(weft_pipe_cause(body), "Invalid character in chunk size");
	weft_pipe_close(body);
	weft_exchange_release(exchange);
}

static void release_without_an_answer_cuts_the_connection(void **state)
{
	start();
	weft_exchange_release(ask(GET));
	expect_end();
	assert_int_equal(done_error, NOT_DONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		server_test(request_outlives_its_connection),
		server_test(framing_headers_are_the_servers_own),
		server_test(bad_status_may_be_replaced),
		server_test(head_and_bodiless_statuses_send_no_body),
		server_test(http_1_0_closes_unless_asked_and_is_never_chunked),
		server_test(absolute_target_names_the_host),
		server_test(bad_requests_are_refused_with_their_cause),
		server_test(refusal_survives_a_client_that_keeps_sending),
		server_test(pipelined_requests_are_handed_over_one_at_a_time),
		server_test(continue_is_sent_unless_the_body_is_turned_down),
		server_test(streamed_response_is_chunked_and_done_when_sent),
		server_test(broken_stream_never_looks_whole),
		server_test(bad_chunk_after_the_handover_fails_the_body),
		server_test(release_without_an_answer_cuts_the_connection),
	};

	return run_on_each_backend(tests);
}
