/* Moving a connection, between two servers that share the test's thread. */
#include <pthread.h>

#include "net/server_fixture.h"
#include "net/server_peer.h"

#define GET_PATH(path) "GET " path " HTTP/1.1\r\nHost: a\r\n\r\n"

static struct weft_http_server *other;
static struct weft_server_connection *loose;
static void *loose_destination, *served_by;
static char storage[32];

static void note_request(void *user, struct weft_exchange *exchange)
{
	served_by = user;
	assert_int_equal((uintptr_t)exchange->connection % 16, 0);
	memcpy(storage, exchange->connection, sizeof(storage));
	on_request(user, exchange);
}

static void on_detached(void *user, struct weft_server_connection *connection, void *destination)
{
	assert_null(loose);
	loose = connection;
	loose_destination = destination;
}

static void start_servers(struct weft_http_server_options options)
{
	static const struct weft_http_server_ops ops = { note_request, on_done, on_drained,
							 on_detached };

	options.connection_size = sizeof(storage);
	server = weft_http_server_create(io, &options, &ops, &server);
	other = weft_http_server_create(io, &options, &ops, &other);
	arrived = NULL;
	loose = NULL;
	requests = drained = 0;
	client = -1;
}

static void start_two(void)
{
	start_servers((struct weft_http_server_options){});
	new_client();
}

static int stop_two(void **state)
{
	weft_http_server_destroy(other);
	return stop(state) || loose;
}

#define move_test(name) cmocka_unit_test_setup_teardown(name, open_io, stop_two)

static void answer_and_hand_over(struct weft_exchange *exchange, const char *body)
{
	weft_exchange_hand_over(exchange, &other);
	answer(exchange, body);
}

static struct weft_server_connection *next_detached(void)
{
	struct weft_server_connection *connection;

	poll_until(loose);
	assert_null(arrived);
	assert_ptr_equal(loose_destination, &other);
	assert_int_equal(weft_http_server_connections(server), 0);
	connection = loose;
	loose = NULL;
	return connection;
}

static void complete_move(void)
{
	assert_int_equal(weft_http_server_attach(other, next_detached()), 0);
	assert_null(arrived);
	assert_int_equal(weft_http_server_connections(other), 1);
}

static struct weft_exchange *next_on_other(const char *target)
{
	struct weft_exchange *exchange = next_request();

	assert_ptr_equal(served_by, &other);
	assert_text(exchange->request.target, target);
	return exchange;
}

static void connection_moves_after_its_answer_with_its_storage(void **state)
{
	static const char zeroes[sizeof(storage)], given[sizeof(storage)] = "given";
	struct weft_server_connection *connection;
	struct weft_exchange *exchange;
	int fds[2];

	start_two();
	answer(ask(GET), "");
	assert_memory_equal(storage, zeroes, sizeof(storage));
	close(client);
	poll_until(!weft_http_server_connections(server));

	tcp_pair(fds);
	client = fds[1];
	assert_int_equal(weft_http_server_adopt_with(server, fds[0], given), 0);
	exchange = ask(GET);
	assert_memory_equal(storage, given, sizeof(storage));
	weft_exchange_hand_over(exchange, NULL);
	expect_silence();
	answer_and_hand_over(exchange, "1");
	assert_null(loose);
	assert_int_equal(weft_http_server_connections(server), 1);

	connection = next_detached();
	expect(OK(1) "1");
	assert_string_equal(weft_server_connection_user(connection), "given");
	memcpy(weft_server_connection_user(connection), "moved", 5);
	send_text(GET_PATH("/2"));
	expect_silence();
	assert_int_equal(weft_http_server_attach(other, connection), 0);
	answer(next_on_other("/2"), "2");
	assert_string_equal(storage, "moved");
	expect(OK(1) "2");
	expect_silence();
}

static void pipelined_input_and_its_end_travel_in_order(void **state)
{
	struct weft_exchange *exchange;

	start_two();
	exchange = ask(GET GET_PATH("/2") "GET /3 HT");
	answer_and_hand_over(exchange, "1");
	send_text("TP/1.1\r\nHost: a\r\n\r\n");
	shutdown(client, SHUT_WR);
	complete_move();
	answer(next_on_other("/2"), "2");
	answer(next_on_other("/3"), "3");
	expect(OK(1) "1" OK(1) "2" OK(1) "3");
	expect_end();
}

static void end_of_input_that_came_first_travels_too(void **state)
{
	struct weft_exchange *exchange;

	start_two();
	exchange = ask(GET);
	shutdown(client, SHUT_WR);
	expect("HTTP/1.1 ");
	answer_and_hand_over(exchange, "1");
	complete_move();
	expect(&OK(1) "1"[9]);
	expect_end();
}

static void client_that_never_pauses_is_moved(void **state)
{
	int sent = 0;

	start_two();
	answer_and_hand_over(ask(GET), "1");
	for (; !loose; weft_io_poll(io, false)) {
		assert_true(sent < 1000);
		for (int i = 0; i < 50; i++, sent++)
			send_text(GET);
	}
	complete_move();
	expect(OK(1) "1");
	while (sent--) {
		answer(next_on_other("/"), "2");
		expect(OK(1) "2");
	}
	expect_silence();
}

static void move_waits_for_the_upload_and_the_streamed_answer(void **state)
{
	struct weft_exchange *exchange;
	struct weft_pipe *pipe;

	start_two();
	exchange = ask(POST("Content-Length: 4") "ab");
	weft_pipe_close(exchange->request.content.pipe);
	weft_exchange_hand_over(exchange, &other);
	pipe = answer_by_pipe(exchange, WEFT_LENGTH_UNKNOWN);
	weft_exchange_release(exchange);
	expect(OK_CHUNKED);
	expect_silence();
	weft_pipe_finish(pipe);
	expect("0\r\n\r\n");
	expect_silence();
	assert_null(loose);
	send_text("cd" GET_PATH("/2"));
	complete_move();
	answer(next_on_other("/2"), "2");
	expect(OK(1) "2");
}

static char large[4000001];

static void unsent_output_travels(void **state)
{
	char piece[64 * KIB];

	start_two();
	answer_and_hand_over(ask(GET GET_PATH("/2")), large);
	complete_move();
	expect(OK(4000000));
	for (size_t left = strlen(large); left;) {
		ssize_t got = receive(piece, min(left, sizeof(piece)));

		assert_true(got > 0 && !memcmp(piece, large, got));
		left -= got;
	}
	answer(next_on_other("/2"), "2");
	expect(OK(1) "2");
}

static void wish_counts_until_the_exchange_is_over(void **state)
{
	struct weft_exchange *exchange;

	start_two();
	exchange = ask(GET);
	weft_exchange_respond(exchange, &(struct weft_http_response){ 200 });
	poll_until(!done_error);
	weft_exchange_hand_over(exchange, &other);
	weft_exchange_release(exchange);
	expect(OK(0));

	exchange = ask(GET);
	assert_ptr_equal(served_by, &server);
	weft_exchange_respond(exchange, &(struct weft_http_response){ 200 });
	weft_exchange_hand_over(exchange, &other);
	complete_move();
	assert_int_equal(done_error, 0);
	weft_exchange_release(exchange);
	expect(OK(0));
}

static void connection_that_closes_is_not_moved(void **state)
{
	start_two();
	answer_and_hand_over(ask("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"), "1");
	expect(OK_CLOSING(1) "1");
	expect_end();
	close(client);
	poll_until(!weft_http_server_connections(server));
	assert_null(loose);
}

/* Whether the reset is seen before or after the move depends on the back end. */
static void client_that_resets_during_the_move_is_noticed(void **state)
{
	start_two();
	answer_and_hand_over(ask(GET), "1");
	reset_connection(client);
	client = -1;
	poll_until(!weft_http_server_connections(server));
	if (loose)
		complete_move();
	poll_until(!weft_http_server_connections(other));
}

static void drain_that_begins_during_the_move_keeps_the_connection(void **state)
{
	start_two();
	answer_and_hand_over(ask(GET GET), "1");
	weft_http_server_drain(server);
	answer_and_hand_over(next_request(), "2");
	assert_ptr_equal(served_by, &server);
	expect(OK(1) "1" OK_CLOSING(1) "2");
	expect_end();
	assert_int_equal(drained, 0);
	shutdown(client, SHUT_WR);
	poll_until(drained);
	poll_for(WEFT_MSEC);
	assert_int_equal(drained, 1);
	assert_null(loose);
}

static void draining_server_closes_an_attached_connection_as_an_idle_one(void **state)
{
	start_two();
	answer_and_hand_over(ask(GET), "1");
	weft_http_server_drain(other);
	poll_until(drained);
	complete_move();
	expect(OK(1) "1");
	expect_end();
	poll_until(drained == 2);
}

static void server_may_be_destroyed_during_the_move(void **state)
{
	for (int polls = 0; polls < 3; polls++) {
		start_two();
		answer_and_hand_over(ask(GET), "1");
		for (int i = 0; i < polls; i++)
			weft_io_poll(io, false);
		if (loose)
			complete_move();
		weft_http_server_destroy(server);
		weft_http_server_destroy(other);
		close(client);
		weft_io_poll(io, false);
		assert_null(loose);
	}
	start_two();
}

static void idle_timeout_carries_over(void **state)
{
	start_servers((struct weft_http_server_options){ .idle_timeout = 300 * WEFT_MSEC,
							 .header_timeout = WEFT_NEVER });
	new_client();
	answer_and_hand_over(ask(GET), "1");
	complete_move();
	expect(OK(1) "1");
	expect_end();
}

static void peer_and_trust_carry_over(void **state)
{
	static struct weft_cidr loopback;

	assert_int_equal(weft_cidr_parse("127.0.0.0/8", &loopback), 0);
	for (int trusted = 0; trusted < 2; trusted++) {
		struct weft_exchange *exchange;

		if (trusted) {
			weft_http_server_destroy(server);
			weft_http_server_destroy(other);
			close(client);
		}
		start_servers(
			(struct weft_http_server_options){ .client_header = WEFT_STR("Client"),
							   .proxies = &loopback,
							   .proxy_count = trusted });
		new_client();
		answer_and_hand_over(ask(GET), "1");
		complete_move();
		exchange = ask(POST("X-Forwarded-Proto: https"));
		assert_text(weft_http_find(&exchange->request.content, WEFT_STR("client"))->value,
			    "127.0.0.1");
		assert_int_equal(exchange->secure, trusted);
		answer(exchange, "2");
	}
}

static void *close_connection(void *connection)
{
	weft_server_connection_close(connection);
	return NULL;
}

static void close_on_another_thread(void)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, close_connection, next_detached()), 0);
	pthread_join(thread, NULL);
}

static void detached_connection_closes_in_order_on_any_thread(void **state)
{
	struct peer peer;

	start_servers((struct weft_http_server_options){ .tls = context });
	assert_int_equal(weft_http_server_adopt(server, open_peer(&peer, true)), 0);
	peer_send(&peer, GET);
	answer_and_hand_over(next_request(), "1");
	close_on_another_thread();
	poll_until(peer.ended != PEER_OPEN);
	assert_int_equal(peer.ended, 0);
	assert_int_equal(peer.got.len, strlen(OK(1) "1"));
	close_peer(&peer);
}

static void detached_connection_with_unsent_output_is_reset(void **state)
{
	char piece[64 * KIB];
	ssize_t got;

	start_two();
	answer_and_hand_over(ask(GET), large);
	close_on_another_thread();
	while ((got = receive(piece, sizeof(piece))) > 0)
		;
	assert_int_equal(got, -ECONNRESET);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		move_test(connection_moves_after_its_answer_with_its_storage),
		move_test(pipelined_input_and_its_end_travel_in_order),
		move_test(end_of_input_that_came_first_travels_too),
		move_test(client_that_never_pauses_is_moved),
		move_test(move_waits_for_the_upload_and_the_streamed_answer),
		move_test(unsent_output_travels),
		move_test(wish_counts_until_the_exchange_is_over),
		move_test(connection_that_closes_is_not_moved),
		move_test(client_that_resets_during_the_move_is_noticed),
		move_test(drain_that_begins_during_the_move_keeps_the_connection),
		move_test(draining_server_closes_an_attached_connection_as_an_idle_one),
		move_test(server_may_be_destroyed_during_the_move),
		move_test(idle_timeout_carries_over),
		move_test(peer_and_trust_carry_over),
		move_test(detached_connection_closes_in_order_on_any_thread),
		move_test(detached_connection_with_unsent_output_is_reset),
	};
	int failed;

	memset(large, 'x', sizeof(large) - 1);
	make_certs();
	failed = run_on_each_backend(tests);
	return failed + remove_certs();
}
