/* Groups of listening sockets, and the end of a listener. */
#include <poll.h>
#include <sys/wait.h>

#include "io/backends.h"

#define GROUP_SIZE 4

static const struct {
	const char *listen, *connect;
} families[] = {
	{ "127.0.0.1:0", "127.0.0.1:0" }, { "0.0.0.0:0", "127.0.0.1:0" }, { "[::1]:0", "[::1]:0" },
	{ "[::]:0", "[::1]:0" },	  { "[::]:0", "127.0.0.1:0" },
};

static union weft_addr addr;
static struct pollfd group[GROUP_SIZE];

/* Returns false on a machine without IPv6. */
static bool open_group(int family)
{
	assert_int_equal(weft_addr_parse(families[family].listen, &addr), 0);
	for (int i = 0; i < GROUP_SIZE; i++) {
		int fd = i ? weft_listen_fd_again(group[0].fd) : weft_listen_fd(&addr);

		if (!i && (fd == -EAFNOSUPPORT || fd == -EADDRNOTAVAIL)) {
			fprintf(stderr, "%s is not available here\n", families[family].listen);
			return false;
		}
		assert_true(fd >= 0);
		group[i] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
	return true;
}

static void close_group(void)
{
	for (int i = 0; i < GROUP_SIZE; i++)
		close(group[i].fd);
}

/* Returns which of the group got the connection. It is left in TIME_WAIT on the server's side. */
static int connect_to_group(int family)
{
	union weft_addr target;
	int fd, member = 0;

	assert_int_equal(weft_addr_parse(families[family].connect, &target), 0);
	target.v4.sin_port = addr.v4.sin_port;
	fd = socket(target.any.sa_family, SOCK_STREAM, 0);
	assert_int_equal(connect(fd, &target.any, sizeof(target)), 0);
	assert_int_equal(poll(group, GROUP_SIZE, -1), 1);
	while (!group[member].revents)
		member++;
	assert_int_equal(close(accept(group[member].fd, NULL, NULL)), 0);
	close(fd);
	return member;
}

static void connections_reach_every_socket_of_a_group(void **state)
{
	for (size_t family = 0; family < ARRAY_SIZE(families); family++) {
		unsigned int reached = 0;

		if (!open_group(family))
			continue;
		for (int i = 0; i < 128; i++)
			reached |= 1U << connect_to_group(family);
		assert_int_equal(reached, (1U << GROUP_SIZE) - 1);
		close_group();
	}
}

/* Returns 0, or the errno with which another process fails to make a group on the address. */
static int listen_in_child(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		int fd = weft_listen_fd(&addr);

		_exit(-min(fd < 0 ? fd : weft_listen_fd_again(fd), 0));
	}
	waitpid(child, &status, 0);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void address_is_taken_until_the_whole_group_is_shut_down(void **state)
{
	for (size_t family = 0; family < ARRAY_SIZE(families); family++) {
		if (!open_group(family))
			continue;
		connect_to_group(family);
		for (int i = 0; i < GROUP_SIZE; i++) {
			assert_int_equal(weft_listen_fd(&addr), -EADDRINUSE);
			assert_int_equal(listen_in_child(), EADDRINUSE);
			assert_int_equal(shutdown(group[i].fd, SHUT_RDWR), 0);
		}
		assert_int_equal(listen_in_child(), 0);
		close_group();
	}
}

static void only_a_socket_can_be_listened_on_again(void **state)
{
	assert_int_equal(weft_listen_fd_again(-1), -EBADF);
}

static struct weft_listener *listener;
static char events[16];
static void (*on_first)(void);

static void note_accepted(void *user, int fd)
{
	close(fd);
	events[strlen(events)] = 'a';
	if (!events[1] && on_first)
		on_first();
}

static void note_finished(void *user)
{
	events[strlen(events)] = 'f';
}

static void finish(void)
{
	weft_listener_finish(listener, note_finished);
}

static void close_listener(void)
{
	weft_listener_close(listener);
}

/* Five clients come, @before_poll and @first run, and a sixth client comes too late. */
static void assert_events(void (*before_poll)(void), void (*first)(void), const char *expected)
{
	int fd = listen_on_loopback(&addr);

	memset(events, 0, sizeof(events));
	on_first = first;
	listener = weft_listener_open(io, fd, note_accepted, NULL);
	weft_io_poll(io, false);
	for (int i = 0; i < 5; i++)
		close(connect_to(&addr));
	if (before_poll)
		before_poll();
	assert_string_equal(events, "");
	poll_until(strlen(events) >= strlen(expected));
	close(connect_to(&addr));
	poll_for(3 * WEFT_MSEC);
	assert_string_equal(events, expected);
	close(fd);
}

static void finish_reports_every_connection_and_then_the_end(void **state)
{
	assert_events(finish, NULL, "aaaaaf");
	assert_events(NULL, finish, "aaaaaf");
}

static void close_overrides_finish(void **state)
{
	assert_events(finish, close_listener, "a");
}

static void finish_works_on_a_socket_that_is_shut_down(void **state)
{
	int fd = listen_on_loopback(&addr);

	memset(events, 0, sizeof(events));
	listener = weft_listener_open(io, fd, note_accepted, NULL);
	weft_io_poll(io, false);
	shutdown(fd, SHUT_RDWR);
	finish();
	poll_until(events[0]);
	poll_for(15 * WEFT_MSEC);
	assert_string_equal(events, "f");
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(connections_reach_every_socket_of_a_group),
		io_test(address_is_taken_until_the_whole_group_is_shut_down),
		io_test(only_a_socket_can_be_listened_on_again),
		io_test(finish_reports_every_connection_and_then_the_end),
		io_test(close_overrides_finish),
		io_test(finish_works_on_a_socket_that_is_shut_down),
	};

	return run_on_each_backend(tests);
}
