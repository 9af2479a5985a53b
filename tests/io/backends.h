/* Runs a group of tests once on each back end. Each test gets a fresh @io and must leak no descriptor. */
#ifndef WEFT_TEST_BACKENDS_H
#define WEFT_TEST_BACKENDS_H

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/socket.h>

#include "lib/compiler.h"
#include "test.h"

static enum weft_io_backend backend;
static struct weft_io *io;
static int descriptors_before;

static inline int count_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

static inline int open_io(void **state)
{
	/* A poll that sleeps for ever ends the program. */
	alarm(60);
	descriptors_before = count_descriptors();
	return weft_io_create(backend, &io);
}

static inline int close_io(void **state)
{
	weft_io_destroy(io);
	return count_descriptors() != descriptors_before;
}

#define io_test(name) cmocka_unit_test_setup_teardown(name, open_io, close_io)

static inline bool uring_is_allowed(void)
{
	struct weft_io *probe;

	if (weft_io_create(WEFT_IO_URING, &probe)) {
		fprintf(stderr, "io_uring is refused here, so only epoll is tested\n");
		return false;
	}
	weft_io_destroy(probe);
	return true;
}

#define run_on_each_backend(tests)                                                         \
	({                                                                                 \
		int failed;                                                                \
                                                                                           \
		backend = WEFT_IO_EPOLL;                                                   \
		failed = cmocka_run_group_tests_name("epoll", tests, NULL, NULL);          \
		backend = WEFT_IO_URING;                                                   \
		if (uring_is_allowed())                                                    \
			failed += cmocka_run_group_tests_name("uring", tests, NULL, NULL); \
		failed;                                                                    \
	})

/* Sleeps between polls, so a lost wake-up shows. */
#define poll_until(condition) \
	while (!(condition))  \
	weft_io_poll(io, true)

/* For a condition that no callback announces. */
#define spin_until(condition) \
	while (!(condition))  \
	poll_for(WEFT_MSEC / 10)

static inline void ignore_timer(struct weft_timer *timer)
{
}

/* Returns how many polls it took. */
static inline int poll_for(uint64_t time)
{
	struct weft_timer timer;
	int polls = 0;

	weft_timer_init(&timer, ignore_timer);
	weft_timer_start(io, &timer, weft_now() + time);
	for (; weft_timer_pending(&timer); polls++)
		weft_io_poll(io, true);
	return polls;
}

static inline int listen_on_loopback(union weft_addr *addr)
{
	int fd;

	assert_int_equal(weft_addr_parse("127.0.0.1:0", addr), 0);
	fd = weft_listen_fd(addr);
	assert_true(fd >= 0);
	return fd;
}

static inline int connect_to(const union weft_addr *addr)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(connect(fd, &addr->any, sizeof(*addr)), 0);
	return fd;
}

/* The two ends of a TCP connection, with buffers small enough to fill quickly. */
static inline void tcp_pair(int fds[2])
{
	union weft_addr addr;
	int listener = listen_on_loopback(&addr), size = 128 * KIB;

	fds[0] = connect_to(&addr);
	while ((fds[1] = accept(listener, NULL, NULL)) < 0)
		assert_int_equal(errno, EAGAIN);
	close(listener);
	for (int i = 0; i < 2; i++) {
		setsockopt(fds[i], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
		setsockopt(fds[i], SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	}
}

static inline void reset_connection(int fd)
{
	struct linger reset = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	close(fd);
}

#endif
