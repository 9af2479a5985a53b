/* Drafted answers, which must be the same on the wire as those of weft_exchange_respond(). */
#include "net/server_fixture.h"
#include "net/server_peer.h"

#define CASES 300
#define pick(seed, array) ((array)[test_random(seed) % ARRAY_SIZE(array)])

static char filler[300000];

static const char *const questions[] = {
	GET,
	"HEAD / HTTP/1.1\r\nHost: a\r\n\r\n",
	"GET / HTTP/1.0\r\n\r\n",
	"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
	"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
	"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n",
};

/* What has happened on the connection by the time of the answer. */
enum setting {
	FRESH,
	OUTPUT_PENDING,
	POLLED,
	PROBED,
	DRAINING,
};

static struct weft_http_response pick_response(uint64_t *seed, struct weft_http_header headers[4])
{
	static const int statuses[] = { 200, 200, 200, 204, 205, 304, 404, 999 };
	static const size_t lengths[] = { 0, 1, 100, 3000, 20000, sizeof(filler) };
	static const char *const fields[][2] = {
		{ "Date", "then" },	   { "Content-Length", "7" },
		{ "content-length", "0" }, { "Connection", "close" },
		{ "Connection", "x-hop" }, { "X-Hop", "1" },
		{ "Set-Cookie", "a=b" },   { "Transfer-Encoding", "chunked" },
		{ "X-Empty", "" },	   { "Content-Length", "9223372036854775807" },
	};
	struct weft_http_response response = { .status = pick(seed, statuses) };

	response.reason = test_random(seed) % 4 ? WEFT_STR("") : WEFT_STR("Because");
	response.encoded = !(test_random(seed) % 4);
	response.content.bytes = (struct weft_str){ filler, pick(seed, lengths) };
	response.content.headers = headers;
	response.content.header_count = test_random(seed) % 5;
	for (size_t i = 0; i < response.content.header_count; i++) {
		const char *const *field = pick(seed, fields);

		headers[i] =
			(struct weft_http_header){ weft_str_of(field[0]), weft_str_of(field[1]) };
	}
	if (test_random(seed) % 3)
		return response;
	response.content.pipe =
		weft_pipe_create(io, test_random(seed) % 2 ? 5 : WEFT_LENGTH_UNKNOWN);
	weft_pipe_write(response.content.pipe, "piped", 5);
	weft_pipe_finish(response.content.pipe);
	return response;
}

static void mask_dates(struct weft_buf *text)
{
	for (char *p = weft_buf_cstr(text); (p = strstr(p, " GMT\r\n")); p++)
		memset(p - 25, '?', 25);
}

static bool answers_at_once;

/* An answer from inside request() is still unsent when the next request of its packet comes. */
static void answer_or_keep(void *user, struct weft_exchange *exchange)
{
	if (answers_at_once)
		answer(exchange, "first");
	else
		on_request(user, exchange);
	answers_at_once = false;
}

/* Returns all that the client got. The draft is made before the setting comes about. */
static struct weft_buf converse(uint64_t number, bool drafted)
{
	static const struct weft_http_server_ops ops = { answer_or_keep, on_done };
	static const enum setting quick[] = { FRESH, OUTPUT_PENDING, POLLED, FRESH, DRAINING };
	uint64_t seed = number;
	bool tls = !(number % 4);
	enum setting setting = number % 37 ? quick[number % ARRAY_SIZE(quick)] : PROBED;
	struct weft_http_header headers[4];
	struct weft_http_response response = pick_response(&seed, headers);
	struct weft_exchange *exchange;
	struct weft_pipe *upload;
	struct peer peer;

	server = weft_http_server_create(
		io, &(struct weft_http_server_options){ .tls = tls ? context : NULL }, &ops, NULL);
	assert_int_equal(weft_http_server_adopt(server, open_peer(&peer, tls)), 0);
	answers_at_once = setting == OUTPUT_PENDING;
	peer_send(&peer, answers_at_once ? GET : "");
	peer_send(&peer,
		  questions[test_random(&seed) % (ARRAY_SIZE(questions) - (setting == PROBED))]);
	exchange = next_request();
	upload = exchange->request.content.pipe;
	if (drafted)
		assert_int_equal(weft_exchange_draft(exchange, &response), 0);

	if (setting == POLLED)
		weft_io_poll(io, false);
	if (setting == DRAINING)
		weft_http_server_drain(server);
	if (setting == PROBED) {
		weft_transport_shutdown(&peer.transport);
		poll_until(peer.got.len);
	}
	assert_int_equal(drafted ? weft_exchange_send_draft(exchange, response.content.pipe) :
				   weft_exchange_respond(exchange, &response),
			 0);
	weft_exchange_release(exchange);
	if (upload) {
		weft_pipe_close(upload);
		peer_send(&peer, "hi");
	}
	weft_transport_shutdown(&peer.transport);
	poll_until(peer.ended != PEER_OPEN);
	assert_int_equal(peer.ended, 0);
	weft_transport_close(&peer.transport);
	weft_http_server_destroy(server);
	mask_dates(&peer.got);
	return peer.got;
}

static void draft_is_the_same_on_the_wire_as_a_response(void **state)
{
	for (uint64_t number = 0; number < CASES; number++) {
		WEFT_AUTO_BUF struct weft_buf direct = converse(number, false);
		WEFT_AUTO_BUF struct weft_buf drafted = converse(number, true);

		assert_true(direct.len > strlen("HTTP/1.1 200 \r\n\r\n"));
		assert_string_equal(drafted.data, direct.data);
		assert_int_equal(drafted.len, direct.len);
	}
}

static int draft(struct weft_exchange *exchange, int status, struct weft_str body)
{
	return weft_exchange_draft(exchange,
				   &(struct weft_http_response){ status, .content.bytes = body });
}

static void failed_draft_leaves_none_and_another_may_follow(void **state)
{
	struct weft_exchange *exchange;

	start();
	exchange = ask(GET);
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), -EINVAL);
	assert_int_equal(draft(exchange, 200, WEFT_STR("old")), 0);
	assert_int_equal(draft(exchange, 199, WEFT_STR("")), -EINVAL);
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), -EINVAL);
	assert_int_equal(draft(exchange, 200, WEFT_STR("older")), 0);
	assert_int_equal(draft(exchange, 200, WEFT_STR("new")), 0);
	expect_silence();
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), 0);
	assert_int_equal(draft(exchange, 200, WEFT_STR("again")), 0);
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), -EINVAL);
	weft_exchange_release(exchange);
	expect(OK(3) "new");

	exchange = ask(GET);
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), -EINVAL);
	assert_int_equal(draft(exchange, 200, WEFT_STR("unused")), 0);
	answer(exchange, "direct");
	expect(OK(6) "direct");
	expect_silence();
}

static void pipe_is_needed_if_drafted_and_is_taken_whatever_the_result(void **state)
{
	struct weft_http_response response = { 200, .content.pipe = weft_pipe_create(io, 1) };
	struct weft_exchange *exchange;

	start();
	exchange = ask(GET);
	assert_int_equal(weft_exchange_draft(exchange, &response), 0);
	assert_int_equal(weft_exchange_send_draft(exchange, NULL), -EINVAL);
	assert_false(weft_pipe_cancelled(response.content.pipe));
	reset_connection(client);
	client = -1;
	poll_until(done_error != NOT_DONE);
	assert_int_equal(weft_exchange_send_draft(exchange, response.content.pipe), -EPIPE);
	assert_true(weft_pipe_cancelled(response.content.pipe));
	weft_pipe_finish(response.content.pipe);
	weft_exchange_release(exchange);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(draft_is_the_same_on_the_wire_as_a_response),
		server_test(failed_draft_leaves_none_and_another_may_follow),
		server_test(pipe_is_needed_if_drafted_and_is_taken_whatever_the_result),
	};
	int failed;

	for (size_t i = 0; i < sizeof(filler); i++)
		filler[i] = (char)('a' + i % 23);
	make_certs();
	failed = run_on_each_backend(tests);
	return failed + remove_certs();
}
