#include <weft/thread.h>

#include "lib/compiler.h"
#include "test.h"

#define THREADS 8
#define BURSTS 500
#define BURST 7

struct letter {
	struct weft_message message;
	unsigned int from, number;
};

static struct weft_runtime *runtime;
static struct letter letters[THREADS][THREADS][BURSTS * BURST];
static unsigned int expected[THREADS][THREADS], faults, left = THREADS * THREADS;
static uint64_t posted[THREADS];

static struct sender {
	struct weft_timer timer;
	unsigned int sent;
	uint64_t ticket;
} senders[THREADS];

static void check(bool condition)
{
	if (!condition)
		__atomic_add_fetch(&faults, 1, __ATOMIC_RELAXED);
}

static void receive(struct weft_message *message)
{
	struct letter *letter = container_of(message, struct letter, message);
	unsigned int *next = &expected[weft_thread_index(weft_thread_self)][letter->from];

	check(letter->number == (*next)++);
	if (*next == BURSTS * BURST && !__atomic_sub_fetch(&left, 1, __ATOMIC_RELAXED))
		weft_runtime_stop(runtime);
}

static void send_burst(struct weft_timer *timer)
{
	struct sender *sender = container_of(timer, struct sender, timer);
	unsigned int from = sender - senders;

	check(!weft_thread_still_holds(sender->ticket));
	for (int i = 0; i < BURST; i++, sender->sent++) {
		for (unsigned int to = 0; to < THREADS; to++) {
			struct letter *letter = &letters[from][to][sender->sent];

			*letter = (struct letter){ .from = from, .number = sender->sent };
			sender->ticket = weft_thread_post_batched(weft_runtime_thread(runtime, to),
								  &letter->message);
			check(weft_thread_still_holds(sender->ticket));
			/* It has not left, so this is in time. */
			letter->message.deliver = receive;
		}
	}
	posted[from] = weft_thread_messages_posted(weft_thread_self);
	if (sender->sent < BURSTS * BURST)
		weft_timer_start(weft_thread_io(weft_thread_self), timer, 0);
}

static int start_sending(struct weft_thread *thread, void *user)
{
	struct sender *sender = &senders[weft_thread_index(thread)];

	weft_timer_init(&sender->timer, send_burst);
	weft_timer_start(weft_thread_io(thread), &sender->timer, 0);
	return 0;
}

static void batched_messages_leave_by_themselves_and_arrive_once_in_order(void **state)
{
	struct weft_runtime_config config = { .threads = THREADS, .enter = start_sending };

	assert_int_equal(weft_runtime_create(&config, &runtime), 0);
	assert_int_equal(weft_runtime_run(runtime), 0);
	weft_runtime_destroy(runtime);
	assert_int_equal(faults, 0);
	for (unsigned int i = 0; i < THREADS; i++) {
		assert_int_equal(posted[i], THREADS * BURSTS * BURST);
		for (unsigned int from = 0; from < THREADS; from++)
			assert_int_equal(expected[i][from], BURSTS * BURST);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(batched_messages_leave_by_themselves_and_arrive_once_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
