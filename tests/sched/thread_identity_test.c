/* The names of threads, and the numbers that each gives out. */
#include <pthread.h>

#include "sched/internal.h"
#include "sched/support.h"

#define NUMBERS 200000

static char loop_names[2][16];
static unsigned int loops_entered;

static void note_own_name(void)
{
	char name[16];

	pthread_getname_np(pthread_self(), name, sizeof(name));
	note(name);
}

static int enter_loop(struct weft_thread *thread, void *user)
{
	pthread_getname_np(pthread_self(), loop_names[weft_thread_index(thread)], 16);
	if (__atomic_add_fetch(&loops_entered, 1, __ATOMIC_RELAXED) % 2 == 0)
		weft_runtime_stop(weft_thread_runtime(thread));
	return 0;
}

static void *run_two_loops(void *unused)
{
	pthread_setname_np(pthread_self(), "caller");
	weft_runtime_create(&(struct weft_runtime_config){ .threads = 2, .enter = enter_loop },
			    &runtime);
	weft_runtime_run(runtime);
	weft_runtime_destroy(runtime);
	note(loop_names[0]);
	note(loop_names[1]);
	note_own_name();
	return NULL;
}

static void the_process_keeps_its_name(void **state)
{
	run_two_loops(NULL);
	assert_trace("caller weft-loop-1 caller");
}

static void another_thread_is_named_only_while_it_runs_a_loop(void **state)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_two_loops, NULL);
	pthread_join(thread, NULL);
	assert_trace("weft-loop-0 weft-loop-1 caller");
}

static void work_notes_its_name(struct weft_work *work)
{
	note_own_name();
}

static void start_worker(struct weft_work *work)
{
	const struct weft_agent_config config = { WEFT_AGENT_DEDICATED_WORKER, .creator = agents };

	weft_agent_spawn(runtime, &agents[1], &config,
			 new_task(WEFT_SOURCE_HOST, "then", note_own_name));
	weft_liveness_put(&liveness);
}

static void start_work(void)
{
	static struct weft_work work = { work_notes_its_name, start_worker };

	weft_liveness_get(&liveness);
	weft_work_submit(&work);
}

static void background_and_dedicated_threads_have_names(void **state)
{
	run_program(start_work);
	assert_trace("start weft-work then weft-agent-0");
}

static void *take_numbers(void *numbers)
{
	for (int i = 0; i < NUMBERS; i++)
		((uint64_t *)numbers)[i] = weft_unique_number();
	return NULL;
}

static int ascending(const void *a, const void *b)
{
	return (*(uint64_t *)a > *(uint64_t *)b) - (*(uint64_t *)a < *(uint64_t *)b);
}

static void no_unique_number_is_zero_or_given_twice(void **state)
{
	static uint64_t numbers[1 + 2 * NUMBERS];
	pthread_t other;

	pthread_create(&other, NULL, take_numbers, numbers + 1);
	take_numbers(numbers + 1 + NUMBERS);
	pthread_join(other, NULL);
	qsort(numbers, ARRAY_SIZE(numbers), sizeof(*numbers), ascending);
	for (size_t i = 1; i < ARRAY_SIZE(numbers); i++)
		assert_int_not_equal(numbers[i - 1], numbers[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_process_keeps_its_name),
		cmocka_unit_test(another_thread_is_named_only_while_it_runs_a_loop),
		cmocka_unit_test(background_and_dedicated_threads_have_names),
		cmocka_unit_test(no_unique_number_is_zero_or_given_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
