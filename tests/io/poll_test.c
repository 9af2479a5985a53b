/* What ends a wait, and what runs in a poll. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "io/backends.h"

static struct weft_timer timers[4];
static struct weft_defer defers[3];
static char order[16];

static void note(char c)
{
	order[strlen(order)] = c;
}

static void note_timer(struct weft_timer *timer)
{
	assert_true(weft_now() >= timer->deadline);
	assert_true(weft_io_now(io) <= weft_now());
	note('a' + (timer - timers));
}

static void start_timer(int index, void (*fire)(struct weft_timer *), uint64_t deadline)
{
	weft_timer_init(&timers[index], fire);
	weft_timer_start(io, &timers[index], deadline);
}

static void timers_fire_in_order_and_never_early(void **state)
{
	uint64_t now = weft_now();

	memset(order, 0, sizeof(order));
	start_timer(0, note_timer, now + WEFT_MSEC);
	start_timer(1, note_timer, now + 3 * WEFT_MSEC);
	start_timer(2, note_timer, now + 2 * WEFT_MSEC);
	start_timer(3, note_timer, now);
	weft_timer_start(io, &timers[0], now + 3 * WEFT_MSEC);
	weft_timer_stop(io, &timers[3]);
	poll_until(strlen(order) == 3);
	assert_string_equal(order, "cba");
}

static void restart_and_stop_next(struct weft_timer *timer)
{
	note_timer(timer);
	weft_timer_start(io, timer, 0);
	weft_timer_stop(io, timer + 1);
}

static void timer_may_stop_a_due_one_and_cannot_starve_the_poll(void **state)
{
	memset(order, 0, sizeof(order));
	start_timer(0, restart_and_stop_next, 1);
	start_timer(1, note_timer, 2);
	start_timer(2, note_timer, 3);
	weft_io_poll(io, true);
	assert_string_equal(order, "ac");
	weft_io_poll(io, true);
	assert_string_equal(order, "aca");
	weft_timer_stop(io, &timers[0]);
}

static void defer_again(struct weft_defer *defer)
{
	note('0' + (defer - defers));
	weft_defer(io, defer);
}

static void deferred_calls_run_once_a_poll_without_sleep(void **state)
{
	memset(order, 0, sizeof(order));
	for (int i = 0; i < 3; i++) {
		weft_defer_init(&defers[i], defer_again);
		weft_defer(io, &defers[i]);
	}
	weft_defer(io, &defers[0]);
	weft_defer_cancel(&defers[1]);
	weft_io_poll(io, true);
	weft_io_poll(io, true);
	assert_string_equal(order, "0202");
	weft_defer_cancel(&defers[0]);
	weft_defer_cancel(&defers[2]);
}

static void wake_ends_the_next_wait_and_only_that(void **state)
{
	for (int i = 0; i < 3; i++) {
		weft_io_wake(io);
		weft_io_poll(io, false);
		weft_io_poll(io, false);
		weft_io_poll(io, true);
	}
	assert_int_equal(poll_for(5 * WEFT_MSEC), 1);
}

#define ROUNDS 300
static int asked, answered;

static void *answer_each(void *unused)
{
	for (int round = 1; round <= ROUNDS; round++) {
		while (__atomic_load_n(&asked, __ATOMIC_SEQ_CST) != round)
			usleep(1);
		__atomic_store_n(&answered, round, __ATOMIC_SEQ_CST);
		weft_io_wake(io);
	}
	return NULL;
}

static void no_wake_from_another_thread_is_lost(void **state)
{
	pthread_t thread;

	asked = answered = 0;
	pthread_create(&thread, NULL, answer_each, NULL);
	for (int round = 1; round <= ROUNDS; round++) {
		__atomic_store_n(&asked, round, __ATOMIC_SEQ_CST);
		poll_until(__atomic_load_n(&answered, __ATOMIC_SEQ_CST) == round);
	}
	pthread_join(thread, NULL);
	assert_int_equal(answered, ROUNDS);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

static void signal_ends_a_wait(void **state)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec period = { { 0, WEFT_MSEC }, { 0, WEFT_MSEC } };
	timer_t timer;

	signals = 0;
	sigaction(SIGUSR1, &action, NULL);
	assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
	timer_settime(timer, 0, &period, NULL);
	poll_until(signals >= 3);
	assert_true(poll_for(50 * WEFT_MSEC) >= 1);
	timer_delete(timer);
}

static void add_events(void *user, unsigned int events)
{
	*(unsigned int *)user += events;
}

static void watch_is_called_while_ready_and_not_after_close(void **state)
{
	unsigned int events = 0;
	struct weft_watch *watch;
	int fds[2];
	char byte;

	assert_int_equal(pipe(fds), 0);
	watch = weft_watch_open(io, fds[0], POLLIN, add_events, &events);
	weft_io_poll(io, false);
	assert_int_equal(events, 0);
	assert_int_equal(write(fds[1], "x", 1), 1);
	for (unsigned int polls = 1; polls <= 3; polls++) {
		weft_io_poll(io, true);
		assert_int_equal(events, polls * POLLIN);
	}
	assert_int_equal(read(fds[0], &byte, 1), 1);
	weft_io_poll(io, false);
	assert_int_equal(write(fds[1], "x", 1), 1);
	weft_watch_close(watch);
	close(fds[0]);
	close(fds[1]);
	poll_for(WEFT_MSEC);
	assert_int_equal(events, 3 * POLLIN);
}

static void regular_file_is_always_ready(void **state)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	unsigned int events = 0;
	struct weft_watch *watch = weft_watch_open(io, fd, POLLIN, add_events, &events);

	weft_io_poll(io, true);
	weft_io_poll(io, true);
	assert_int_equal(events, 2 * POLLIN);
	weft_watch_close(watch);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(timers_fire_in_order_and_never_early),
		io_test(timer_may_stop_a_due_one_and_cannot_starve_the_poll),
		io_test(deferred_calls_run_once_a_poll_without_sleep),
		io_test(wake_ends_the_next_wait_and_only_that),
		io_test(no_wake_from_another_thread_is_lost),
		io_test(signal_ends_a_wait),
		io_test(watch_is_called_while_ready_and_not_after_close),
		io_test(regular_file_is_always_ready),
	};

	return run_on_each_backend(tests);
}
