#include <netinet/tcp.h>
#include <sys/resource.h>

#include "io/backends.h"

/* One end of a connection, and all that it has been told. */
struct end {
	struct weft_socket *socket;
	struct weft_buf got;
	int connected, drained, eof, error;
	size_t unsent_at_input;
	bool echo, close_on_input;
};

static size_t total_received;

static void on_connected(void *user)
{
	((struct end *)user)->connected++;
}

static void close_end(struct end *end)
{
	weft_socket_close(end->socket);
	weft_buf_free(&end->got);
	end->socket = NULL;
}

static void on_received(void *user, const char *data, size_t len)
{
	struct end *end = user;

	assert_non_null(end->socket);
	total_received += len;
	end->unsent_at_input = weft_socket_unsent(end->socket);
	weft_buf_add(&end->got, data, len);
	if (end->echo)
		weft_buf_add(weft_socket_output(end->socket), data, len);
	if (end->close_on_input)
		close_end(end);
}

static void on_drained(void *user)
{
	struct end *end = user;

	assert_int_equal(weft_socket_unsent(end->socket), 0);
	end->drained++;
}

static void on_ended(void *user, int error)
{
	struct end *end = user;

	assert_non_null(end->socket);
	assert_int_equal(end->error, 0);
	end->error = error;
	end->eof += !error;
}

static const struct weft_socket_ops ops = { on_connected, on_received, on_drained, on_ended };

static void adopt(struct end *end, int fd)
{
	*end = (struct end){ .socket = weft_socket_adopt(io, fd, &ops, end) };
	assert_non_null(end->socket);
}

/* Returns the descriptor of the other end. */
static int open_end(struct end *end)
{
	int fds[2];

	tcp_pair(fds);
	adopt(end, fds[0]);
	return fds[1];
}

static void add_random(struct weft_buf *buf, size_t len, uint64_t seed)
{
	for (size_t i = 0; i < len; i += sizeof(uint64_t))
		weft_buf_add(buf, &(uint64_t){ test_random(&seed) }, sizeof(uint64_t));
}

static void addresses_parse_and_print(void **state)
{
	static const char *const good[] = { "1.2.3.4:80", "0.0.0.0:0", "[::1]:65535", "[::]:1" };
	static const char *const bad[] = { "",
					   ":",
					   "80",
					   ":80",
					   "1.2.3.4",
					   "1.2.3.4:",
					   "1.2.3:80",
					   "1.2.3.4:65536",
					   "1.2.3.4:-1",
					   "1.2.3.4:8o",
					   "::1:80",
					   "[::1:80",
					   "[:80",
					   "[]:80",
					   "1.2.3.4:99999999999999999999999" };
	char text[WEFT_ADDR_TEXT_SIZE];
	union weft_addr addr;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(weft_addr_parse(good[i], &addr), 0);
		assert_string_equal(weft_addr_format(&addr, text), good[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(weft_addr_parse(bad[i], &addr), -EINVAL);
	assert_int_equal(weft_addr_parse("LocalHost:8", &addr), 0);
	assert_string_equal(weft_addr_format(&addr, text), "127.0.0.1:8");
}

static void port_in_use_is_an_error(void **state)
{
	union weft_addr addr;
	int fd = listen_on_loopback(&addr);

	assert_int_equal(weft_listen_fd(&addr), -EADDRINUSE);
	close(fd);
}

static void adopt_accepted(void *user, int fd)
{
	adopt(user, fd);
}

static void output_waits_for_connect_and_half_close_works(void **state)
{
	struct end client = {}, server = {};
	union weft_addr addr;
	int fd = listen_on_loopback(&addr);
	struct weft_listener *listener = weft_listener_open(io, fd, adopt_accepted, &server);

	client.socket = weft_socket_connect(io, &addr, &ops, &client);
	weft_buf_puts(weft_socket_output(client.socket), "ping");
	weft_socket_shutdown(client.socket);
	poll_until(server.eof);
	assert_string_equal(weft_buf_cstr(&server.got), "ping");

	weft_buf_puts(weft_socket_output(server.socket), "pong");
	weft_socket_shutdown(server.socket);
	poll_until(client.eof);
	assert_string_equal(weft_buf_cstr(&client.got), "pong");
	assert_in_range(poll_for(5 * WEFT_MSEC), 1, 5);
	assert_true(client.connected == 1 && client.drained == 1 && client.eof == 1 &&
		    !client.error);
	assert_true(!server.connected && server.drained == 1 && server.eof == 1 && !server.error);
	close_end(&client);
	close_end(&server);
	weft_listener_close(listener);
	close(fd);
}

static void refused_connection_ends_with_its_error(void **state)
{
	struct end client = {};
	union weft_addr addr;
	int fd = listen_on_loopback(&addr);

	close(fd);
	client.socket = weft_socket_connect(io, &addr, &ops, &client);
	poll_until(client.error);
	assert_int_equal(client.error, -ECONNREFUSED);
	assert_int_equal(client.connected, 0);
	close_end(&client);
}

/* Quiet sends that fall short, appends during a send, and pauses, all at random. */
static void bytes_arrive_whole_and_in_order(void **state)
{
	WEFT_AUTO_BUF struct weft_buf all = {};
	struct end near, far;
	uint64_t seed = 1;
	size_t written = 0;

	add_random(&all, 8 * MIB, seed);
	adopt(&far, open_end(&near));
	far.echo = true;
	while (written < all.len) {
		size_t len =
			min(test_random(&seed) % (1 << test_random(&seed) % 21), all.len - written);

		weft_buf_add(weft_socket_output(near.socket), all.data + written, len);
		written += len;
		weft_socket_quiet(test_random(&seed) % 2 ? near.socket : far.socket,
				  test_random(&seed) % 4);
		weft_socket_pause(test_random(&seed) % 2 ? near.socket : far.socket,
				  test_random(&seed) % 2);
		weft_io_poll(io, false);
	}
	weft_socket_pause(near.socket, false);
	weft_socket_pause(far.socket, false);
	poll_until(near.got.len == all.len);
	assert_true(weft_str_equal(weft_buf_str(&near.got), weft_buf_str(&all)));
	close_end(&near);
	close_end(&far);
}

static void pause_holds_back_the_sender_without_spinning(void **state)
{
	struct end near, far;

	adopt(&far, open_end(&near));
	weft_socket_pause(far.socket, true);
	/* io_uring reports a peer's half-close to every poll, whether asked to or not. */
	weft_socket_shutdown(far.socket);
	add_random(weft_socket_output(near.socket), 4 * MIB, 1);
	poll_for(20 * WEFT_MSEC);
	assert_in_range(poll_for(20 * WEFT_MSEC), 1, 10);
	assert_int_equal(far.got.len, 0);
	assert_in_range(weft_socket_unsent(near.socket), 3 * MIB, 4 * MIB - 1);
	assert_int_equal(near.drained, 0);

	weft_socket_pause(far.socket, false);
	poll_until(far.got.len == 4 * MIB);
	assert_int_equal(near.drained, 1);
	close_end(&near);
	close_end(&far);
}

static void drained_ends_a_wait_unless_quiet(void **state)
{
	struct end end;
	int peer = open_end(&end);

	weft_buf_puts(weft_socket_output(end.socket), "a");
	weft_io_poll(io, true);
	assert_int_equal(end.drained, 1);

	weft_socket_quiet(end.socket, true);
	weft_buf_puts(weft_socket_output(end.socket), "b");
	assert_int_equal(poll_for(5 * WEFT_MSEC), 1);
	assert_int_equal(weft_socket_unsent(end.socket), 0);
	assert_int_equal(end.drained, 1);
	close_end(&end);
	close(peer);
}

static void quiet_send_is_settled_before_input_of_the_same_poll(void **state)
{
	struct end end;
	int peer = open_end(&end);

	weft_io_poll(io, false);
	weft_socket_quiet(end.socket, true);
	weft_buf_puts(weft_socket_output(end.socket), "question");
	assert_int_equal(write(peer, "answer", 6), 6);
	poll_until(end.got.len);
	assert_int_equal(end.unsent_at_input, 0);
	close_end(&end);
	close(peer);
}

static void reset_is_told_after_earlier_bytes_even_when_paused(void **state)
{
	for (int paused = 0; paused < 2; paused++) {
		struct end end;
		int peer = open_end(&end);

		weft_socket_pause(end.socket, paused);
		weft_io_poll(io, false);
		assert_int_equal(write(peer, "last words", 10), 10);
		reset_connection(peer);
		poll_until(end.error);
		assert_int_equal(end.error, -ECONNRESET);
		assert_int_equal(end.eof, 0);
		assert_string_equal(weft_buf_cstr(&end.got), "last words");
		close_end(&end);
	}
}

static void write_to_a_closed_peer_ends_with_an_error(void **state)
{
	struct end end;

	close(open_end(&end));
	poll_until(end.eof);
	weft_buf_puts(weft_socket_output(end.socket), "anyone?");
	poll_until(end.error);
	assert_int_equal(end.error, -EPIPE);
	close_end(&end);
}

static void failed_append_ends_the_socket(void **state)
{
	struct end end;
	int peer = open_end(&end);

	weft_buf_reserve(weft_socket_output(end.socket), SIZE_MAX);
	poll_until(end.error);
	assert_int_equal(end.error, -ENOMEM);
	close_end(&end);
	close(peer);
}

static void nothing_follows_a_close_from_a_callback(void **state)
{
	static char block[100 * KIB];
	struct end end;
	int peer = open_end(&end);

	total_received = 0;
	end.echo = end.close_on_input = true;
	assert_true(send(peer, block, sizeof(block), MSG_DONTWAIT) > (ssize_t)(32 * KIB));
	poll_until(!end.socket);
	poll_for(2 * WEFT_MSEC);
	assert_in_range(total_received, 1, 16 * KIB);
	assert_true(recv(peer, block, 1, 0) <= 0);
	close(peer);
}

/* More sockets than there are receive buffers, or entries in either of the ring's queues. */
static void burst_beyond_buffers_and_queues_loses_nothing(void **state)
{
	enum {
		SOCKETS = 1500,
		ROUNDS = 3
	};
	static struct end ends[SOCKETS];
	static int peers[SOCKETS];
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < 2 * SOCKETS + 100)
		skip();

	total_received = 0;
	for (int i = 0; i < SOCKETS; i++) {
		int fds[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
		adopt(&ends[i], fds[0]);
		peers[i] = fds[1];
	}
	for (int round = 1; round <= ROUNDS; round++) {
		for (int i = 0; i < SOCKETS; i++)
			assert_int_equal(write(peers[i], &i, sizeof(i)), sizeof(i));
		poll_until(total_received == round * SOCKETS * sizeof(int));
	}
	for (int i = 0; i < SOCKETS; i++)
		assert_memory_equal(ends[i].got.data, ((int[ROUNDS]){ i, i, i }),
				    ROUNDS * sizeof(i));

	/* Each quiet send falls short at once; one whose completion overflowed is no success. */
	for (int i = 0; i < SOCKETS; i++) {
		setsockopt(weft_socket_fd(ends[i].socket), SOL_SOCKET, SO_SNDBUF, &(int){ 1 },
			   sizeof(int));
		weft_socket_quiet(ends[i].socket, true);
		add_random(weft_socket_output(ends[i].socket), 16 * KIB, i);
	}
	weft_io_poll(io, false);
	for (int i = 0; i < SOCKETS; i++) {
		char block[16 * KIB];
		ssize_t got = recv(peers[i], block, sizeof(block), MSG_DONTWAIT);

		assert_in_range(got, 1, sizeof(block) - 1);
		assert_int_equal(weft_socket_unsent(ends[i].socket), sizeof(block) - got);
		close_end(&ends[i]);
		close(peers[i]);
	}
}

static int option_of(const struct end *end, int level, int name)
{
	int value = -1;

	getsockopt(weft_socket_fd(end->socket), level, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static void both_ends_probe_a_silent_peer(void **state)
{
	struct end ends[2] = {};
	union weft_addr addr;
	int fd = listen_on_loopback(&addr);
	struct weft_listener *listener = weft_listener_open(io, fd, adopt_accepted, &ends[1]);

	ends[0].socket = weft_socket_connect(io, &addr, &ops, &ends[0]);
	poll_until(ends[1].socket);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(option_of(&ends[i], SOL_SOCKET, SO_KEEPALIVE), 1);
		assert_int_equal(option_of(&ends[i], IPPROTO_TCP, TCP_KEEPIDLE), 60);
		assert_int_equal(option_of(&ends[i], IPPROTO_TCP, TCP_KEEPINTVL), 10);
		close_end(&ends[i]);
	}
	weft_listener_close(listener);
	close(fd);
}

static void count_and_close(void *user, int fd)
{
	++*(int *)user;
	close(fd);
}

static void listener_waits_out_a_lack_of_descriptors(void **state)
{
	union weft_addr addr;
	int fd = listen_on_loopback(&addr), clients[3], accepted = 0;
	struct weft_listener *listener = weft_listener_open(io, fd, count_and_close, &accepted);
	struct rlimit limit;

	for (int i = 0; i < 3; i++)
		clients[i] = connect_to(&addr);
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ clients[0], limit.rlim_max });
	assert_in_range(poll_for(30 * WEFT_MSEC), 1, 20);
	assert_int_equal(accepted, 0);

	setrlimit(RLIMIT_NOFILE, &limit);
	poll_until(accepted == 3);
	weft_listener_close(listener);
	for (int i = 0; i < 3; i++)
		close(clients[i]);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(addresses_parse_and_print),
		io_test(port_in_use_is_an_error),
		io_test(output_waits_for_connect_and_half_close_works),
		io_test(refused_connection_ends_with_its_error),
		io_test(bytes_arrive_whole_and_in_order),
		io_test(pause_holds_back_the_sender_without_spinning),
		io_test(drained_ends_a_wait_unless_quiet),
		io_test(quiet_send_is_settled_before_input_of_the_same_poll),
		io_test(reset_is_told_after_earlier_bytes_even_when_paused),
		io_test(write_to_a_closed_peer_ends_with_an_error),
		io_test(failed_append_ends_the_socket),
		io_test(nothing_follows_a_close_from_a_callback),
		io_test(burst_beyond_buffers_and_queues_loses_nothing),
		io_test(both_ends_probe_a_silent_peer),
		io_test(listener_waits_out_a_lack_of_descriptors),
	};

	return run_on_each_backend(tests);
}
