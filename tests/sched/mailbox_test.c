#include <sched.h>

#include "support.h"

/* Every thread sends to every other. A lost message or wake-up leaves the test hanging. */
enum {
	THREADS = 64,
	CHAINS = 4,
	HOPS = 1000,
	BURST = 3
};

struct letter {
	struct weft_message message;
	unsigned int from, number, hops_left;
};

static struct station {
	unsigned int sent[THREADS], received[THREADS], out_of_order;
	uint64_t seed;
} stations[THREADS];

static void receive(struct weft_message *message);

static void send_letter(unsigned int to, unsigned int hops_left)
{
	unsigned int from = weft_thread_index(weft_thread_self);
	struct letter *letter = malloc(sizeof(*letter));

	*letter = (struct letter){ { NULL, receive }, from, stations[from].sent[to]++, hops_left };
	weft_liveness_get(&liveness);
	weft_thread_post(weft_runtime_thread(runtime, to), &letter->message);
}

static void send_burst(unsigned int hops_left)
{
	unsigned int to =
		test_random(&stations[weft_thread_index(weft_thread_self)].seed) % THREADS;

	for (int i = 1; i < BURST; i++)
		send_letter(to, 0);
	send_letter(to, hops_left);
}

static void receive(struct weft_message *message)
{
	struct station *station = &stations[weft_thread_index(weft_thread_self)];
	struct letter *letter = container_of(message, struct letter, message);

	station->out_of_order += letter->number != station->received[letter->from]++;
	if (letter->hops_left)
		send_burst(letter->hops_left - 1);
	free(letter);
	weft_liveness_put(&liveness);
}

static int start_chains(struct weft_thread *thread, void *user)
{
	stations[weft_thread_index(thread)].seed = weft_thread_index(thread);
	for (int i = 0; i < CHAINS; i++)
		send_burst(HOPS - 1);
	weft_liveness_put(&liveness);
	return 0;
}

static void sixty_four_threads_lose_repeat_and_reorder_no_message(void **state)
{
	struct weft_runtime_config config = { .threads = THREADS, .enter = start_chains };
	unsigned int total = 0;

	liveness = (struct weft_liveness){ THREADS, stop_runtime };
	assert_int_equal(weft_runtime_create(&config, &runtime), 0);
	assert_int_equal(weft_runtime_run(runtime), 0);
	weft_runtime_destroy(runtime);

	for (int to = 0; to < THREADS; to++) {
		assert_int_equal(stations[to].out_of_order, 0);
		for (int from = 0; from < THREADS; from++) {
			assert_int_equal(stations[to].received[from], stations[from].sent[to]);
			total += stations[to].received[from];
		}
	}
	assert_int_equal(total, THREADS * CHAINS * HOPS * BURST);
}

static cpu_set_t masks[WEFT_MAX_THREADS];

static int note_mask(struct weft_thread *thread, void *user)
{
	sched_getaffinity(0, sizeof(cpu_set_t), &masks[weft_thread_index(thread)]);
	weft_liveness_put(&liveness);
	return 0;
}

static void each_shared_thread_is_pinned_to_a_cpu_of_its_own(void **state)
{
	unsigned int count = weft_cpu_count();
	cpu_set_t before, after, all;

	sched_getaffinity(0, sizeof(before), &before);
	liveness = (struct weft_liveness){ count, stop_runtime };
	weft_runtime_create(&(struct weft_runtime_config){ .enter = note_mask }, &runtime);
	assert_int_equal(weft_runtime_run(runtime), 0);
	weft_runtime_destroy(runtime);

	CPU_ZERO(&all);
	for (unsigned int i = 0; i < count; i++) {
		assert_int_equal(CPU_COUNT(&masks[i]), 1);
		CPU_OR(&all, &all, &masks[i]);
	}
	assert_int_equal(CPU_COUNT(&all), count);
	sched_getaffinity(0, sizeof(after), &after);
	assert_true(CPU_EQUAL(&before, &after));
}

static int fail_on_one_thread(struct weft_thread *thread, void *user)
{
	return weft_thread_index(thread) == 2 ? -42 : 0;
}

static void thread_that_fails_to_start_stops_the_others(void **state)
{
	struct weft_runtime_config config = { .threads = 4, .enter = fail_on_one_thread };

	weft_runtime_create(&config, &runtime);
	assert_int_equal(weft_runtime_run(runtime), -42);
	weft_runtime_destroy(runtime);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sixty_four_threads_lose_repeat_and_reorder_no_message),
		cmocka_unit_test(each_shared_thread_is_pinned_to_a_cpu_of_its_own),
		cmocka_unit_test(thread_that_fails_to_start_stops_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
