/* Backpressure, clients that stall or leave, and draining. */
#include "net/server_fixture.h"

static char block[32 * KIB];

/* Sends @piece over and over until the server takes no more, and returns how much it took. */
static size_t send_until_blocked(struct weft_str piece)
{
	size_t total = 0;

	for (int idle = 0; idle < 10 && total < 32 * MIB;) {
		size_t at = total % piece.len;
		ssize_t sent = send(client, piece.data + at, piece.len - at, MSG_DONTWAIT);

		total += max(sent, 0);
		idle = sent < 0 ? idle + 1 : 0;
		if (idle)
			poll_for(WEFT_MSEC);
	}
	return total;
}

static void discard(size_t len)
{
	while (len) {
		ssize_t got = receive(block, min(len, sizeof(block)));

		assert_true(got > 0);
		len -= got;
	}
}

static void unread_upload_holds_the_client_back_until_it_is_dropped(void **state)
{
	struct weft_exchange *exchange;
	size_t sent;

	start();
	exchange = ask(POST("Content-Length: 8388608"));
	sent = send_until_blocked((struct weft_str){ block, sizeof(block) });
	assert_in_range(sent, 64 * KIB, 2 * MIB);

	weft_pipe_close(exchange->request.content.pipe);
	answer(exchange, "early");
	expect(OK(5) "early");
	for (size_t left = 8 * MIB - sent; left; left -= min(left, sizeof(block)))
		send_bytes(block, min(left, sizeof(block)));
	answer(ask(GET), "next");
	expect(OK(4) "next");
}

static void large_body_passes_through_in_both_directions(void **state)
{
	enum {
		SIZE = 4 * MIB
	};
	static char out[SIZE], in[SIZE];
	struct weft_exchange *exchange;
	size_t sent = 0, got = 0;
	uint64_t seed = 7;

	for (size_t i = 0; i < SIZE; i++)
		out[i] = test_random(&seed);
	start();
	exchange = ask(POST("Content-Length: 4194304"));
	answer_with(exchange, (struct weft_http_response){
				      200, .content.pipe = exchange->request.content.pipe });
	expect(OK(4194304));
	sent = send_until_blocked((struct weft_str){ out, SIZE });
	assert_in_range(sent, 64 * KIB, 3 * MIB);
	while (got < SIZE) {
		sent += max(send(client, out + sent, SIZE - sent, MSG_DONTWAIT), 0);
		got += max(recv(client, in + got, SIZE - got, MSG_DONTWAIT), 0);
		weft_io_poll(io, false);
	}
	assert_true(!memcmp(in, out, SIZE));
}

static void pipelining_without_reading_is_bounded(void **state)
{
	struct weft_http_response response = { 200, .content.bytes = { block, sizeof(block) } };
	struct weft_exchange *exchange;

	start();
	exchange = ask(GET);
	assert_in_range(send_until_blocked(WEFT_STR(GET GET GET GET GET GET GET GET)), 64 * KIB,
			2 * MIB);
	for (; exchange; exchange = arrived ? next_request() : NULL) {
		answer_with(exchange, response);
		poll_for(3 * WEFT_MSEC);
		assert_in_range(requests, 1, 64);
	}
	discard((requests - 1) * sizeof(block));
	answer(next_request(), "");
}

static void half_closed_client_is_answered(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start();
	send_text(GET GET GET);
	shutdown(client, SHUT_WR);
	answer(next_request(), "1");
	expect(OK(1) "1");

	exchange = next_request();
	expect("HTTP/1.1 ");
	answer(exchange, "2");
	expect(&(OK(1) "2")[strlen("HTTP/1.1 ")]);

	exchange = next_request();
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	weft_exchange_release(exchange);
	expect(OK_CHUNKED "0");
	weft_pipe_write(pipe, "3", 1);
	weft_pipe_finish(pipe);
	expect("1\r\n3\r\n0\r\n\r\n");
	expect_end();
	poll_until(!weft_http_server_connections(server));
}

static void closed_client_is_noticed_with_nothing_to_send(void **state)
{
	start();
	for (int streaming = 0; streaming < 2; streaming++) {
		struct weft_exchange *exchange = ask(GET);
		struct weft_pipe *pipe =
			streaming ? answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN) : NULL;

		expect(streaming ? OK_CHUNKED : "");
		close(client);
		poll_until(done_error == -EPIPE);
		assert_int_equal(weft_http_server_connections(server), 0);
		weft_exchange_release(exchange);
		if (streaming) {
			assert_true(weft_pipe_cancelled(pipe));
			weft_pipe_finish(pipe);
		}
		new_client();
	}
}

static void body_cut_short_fails_its_pipe(void **state)
{
	struct weft_exchange *exchange;

	start();
	exchange = ask(POST("Content-Length: 9") "abc");
	shutdown(client, SHUT_WR);
	expect_refusal(400, "The request's body was cut short");
	assert_int_equal(done_error, -ECONNRESET);
	assert_int_equal(weft_pipe_status(exchange->request.content.pipe), -ECONNRESET);
	weft_pipe_close(exchange->request.content.pipe);
	weft_exchange_release(exchange);
}

static void dripping_head_times_out(void **state)
{
	start_with((struct weft_http_server_options){ .header_timeout = 30 * WEFT_MSEC });
	expect_end();
	close(client);

	new_client();
	send_text("GET / HTTP/1.1\r\nA: ");
	while (recv(client, block, 1, MSG_DONTWAIT | MSG_PEEK) < 0) {
		send_text("x");
		poll_for(WEFT_MSEC);
	}
	expect_refusal(408, "The request's head took too long");
}

static void idle_connection_times_out_but_a_slow_user_does_not(void **state)
{
	struct weft_exchange *exchange;

	start_with((struct weft_http_server_options){ .idle_timeout = WEFT_MSEC,
						      .stall_timeout = WEFT_MSEC });
	answer(ask(GET GET), "1");
	exchange = next_request();
	poll_for(20 * WEFT_MSEC);
	answer(exchange, "2");
	expect(OK(1) "1" OK(1) "2");
	expect_end();
}

static void stalled_client_is_cut(void **state)
{
	static char large[4 * MIB];
	struct weft_http_response response = { 200, .content.bytes = { large, sizeof(large) } };
	struct weft_exchange *exchange;

	start_with((struct weft_http_server_options){ .stall_timeout = 10 * WEFT_MSEC });
	exchange = ask(POST("Content-Length: 9") "abc");
	expect_refusal(408, "The request's body took too long");
	assert_int_equal(weft_pipe_status(exchange->request.content.pipe), -ETIMEDOUT);
	weft_pipe_close(exchange->request.content.pipe);
	weft_exchange_release(exchange);
	close(client);

	new_client();
	exchange = ask(GET);
	weft_exchange_respond(exchange, &response);
	poll_until(done_error != NOT_DONE);
	assert_int_equal(done_error, -ETIMEDOUT);
	weft_exchange_release(exchange);
	poll_until(!weft_http_server_connections(server));
}

static void drain_closes_idle_connections_and_finishes_the_rest(void **state)
{
	struct weft_exchange *exchange;
	int busy;

	start();
	exchange = ask(GET GET);
	busy = client;
	new_client();
	answer(ask(GET), "");
	expect(OK(0));

	weft_http_server_drain(server);
	expect_end();
	close(client);
	client = busy;
	answer(exchange, "last");
	expect(OK_CLOSING(4) "last");
	expect_end();
	assert_int_equal(drained, 0);
	shutdown(client, SHUT_WR);
	poll_until(drained);
	assert_true(drained == 1 && requests == 2 && !weft_http_server_connections(server));
}

static void drain_answers_a_request_that_was_on_its_way(void **state)
{
	start();
	send_text(GET);
	weft_http_server_drain(server);
	answer(next_request(), "");
	expect(OK_CLOSING(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		server_test(unread_upload_holds_the_client_back_until_it_is_dropped),
		server_test(large_body_passes_through_in_both_directions),
		server_test(pipelining_without_reading_is_bounded),
		server_test(half_closed_client_is_answered),
		server_test(closed_client_is_noticed_with_nothing_to_send),
		server_test(body_cut_short_fails_its_pipe),
		server_test(dripping_head_times_out),
		server_test(idle_connection_times_out_but_a_slow_user_does_not),
		server_test(stalled_client_is_cut),
		server_test(drain_closes_idle_connections_and_finishes_the_rest),
		server_test(drain_answers_a_request_that_was_on_its_way),
	};

	return run_on_each_backend(tests);
}
