#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <weft/waiter.h>

#include "support.h"

static struct weft_thread *threads[5];

static void spawn_every_kind(void)
{
	threads[0] = weft_thread_self;
	for (int kind = WEFT_AGENT_DEDICATED_WORKER; kind <= WEFT_AGENT_WORKLET; kind++) {
		struct weft_agent_config config = { .kind = kind, .creator = weft_agent_self };

		threads[kind] = weft_agent_spawn(runtime, &agents[kind], &config, NULL);
	}
}

static void kinds_decide_blocking_threads_and_clusters(void **state)
{
	static const struct {
		bool can_block, shares_thread, shares_cluster;
	} expected[] = {
		[WEFT_AGENT_WINDOW] = { false, true, true },
		[WEFT_AGENT_DEDICATED_WORKER] = { true, false, true },
		[WEFT_AGENT_SHARED_WORKER] = { true, false, false },
		[WEFT_AGENT_SERVICE_WORKER] = { false, true, false },
		[WEFT_AGENT_WORKLET] = { false, true, true },
	};

	run_program_with((struct weft_agent_config){ .cluster.isolated = true }, spawn_every_kind);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_int_equal(agents[i].can_block, expected[i].can_block);
		assert_int_equal(threads[i] == threads[0], expected[i].shares_thread);
		assert_int_equal(
			weft_cluster_may_share_memory(agents[0].cluster, agents[i].cluster),
			expected[i].shares_cluster);
		for (size_t j = 0; j < i; j++)
			assert_int_not_equal(agents[i].signifier, agents[j].signifier);
	}
	assert_ptr_not_equal(threads[WEFT_AGENT_DEDICATED_WORKER],
			     threads[WEFT_AGENT_SHARED_WORKER]);
}

static void memory_is_not_shared_without_isolation(void **state)
{
	struct weft_cluster cluster = weft_cluster_new(false);

	assert_false(weft_cluster_may_share_memory(cluster, cluster));
}

static void try_what_init_refuses(void)
{
	struct weft_agent_config worker = { .kind = WEFT_AGENT_SHARED_WORKER };
	struct weft_agent_config orphan = { .kind = WEFT_AGENT_WORKLET };

	note(weft_agent_init(&agents[1], &worker) == -EINVAL ? "refused" : "made");
	note(weft_agent_init(&agents[2], &orphan) == -EINVAL ? "refused" : "made");
}

static void blocking_agent_cannot_share_a_thread_nor_a_worklet_lack_a_creator(void **state)
{
	run_program(try_what_init_refuses);
	assert_trace("start refused refused");
}

static sem_t blocked, released;

static void block_thread(struct weft_task *task)
{
	sem_post(&blocked);
	sem_wait(&released);
}

static void release_worker(void)
{
	sem_post(&released);
}

static void start_blocking_worker(void)
{
	struct weft_agent_config config = { WEFT_AGENT_DEDICATED_WORKER,
					    .creator = weft_agent_self };
	static struct weft_task task;

	weft_task_init(&task, WEFT_SOURCE_HOST, block_thread);
	weft_agent_spawn(runtime, &agents[1], &config, &task);
	sem_wait(&blocked);
	after_ms(1, "timer", release_worker);
}

static void blocked_worker_stops_nobody(void **state)
{
	sem_init(&blocked, 0, 0);
	sem_init(&released, 0, 0);
	run_program(start_blocking_worker);
	assert_trace("start timer");
}

static struct weft_agent *many;
static int spawned, refusal;

static void spawn_until_refused(void)
{
	struct weft_agent_config config = { WEFT_AGENT_DEDICATED_WORKER,
					    .creator = weft_agent_self };

	while (spawned <= WEFT_MAX_DEDICATED_THREADS &&
	       weft_agent_spawn(runtime, &many[spawned], &config, NULL))
		spawned++;
	refusal = errno;
}

static void dedicated_threads_are_capped(void **state)
{
	many = calloc(WEFT_MAX_DEDICATED_THREADS + 1, sizeof(*many));
	run_program(spawn_until_refused);
	free(many);
	assert_int_equal(spawned, WEFT_MAX_DEDICATED_THREADS);
	assert_int_equal(refusal, EAGAIN);
}

static void note_end(struct weft_agent *agent, enum weft_end why)
{
	note((const char *[]){ "closed", "killed", "cpu", "memory" }[why]);
}

static const struct weft_agent_ops noting_end = { .ended = note_end };

static void note_release(struct weft_resource *resource)
{
	note("released");
}

static void kill_first_agent(void)
{
	weft_agent_kill(&agents[0], WEFT_END_KILLED);
}

static void loop_for_ever(void)
{
	struct weft_resource on_stack;
	struct weft_scope scope;

	weft_ledger_own(&weft_agent_self->ledger, &on_stack, note_release);
	weft_ledger_alloc(&weft_agent_self->ledger, 1000);
	enqueue("job");
	after_ms(0, "timer", NULL);
	weft_scope_enter(&scope);
	enqueue("inner");
	for (;;)
		weft_preempt_point();
}

static void loop_beside_killer(void)
{
	start_neighbour("neighbour", kill_first_agent);
	loop_for_ever();
}

static void preempted_agent_runs_nothing_else_and_a_kill_discards_it_all(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end }, loop_beside_killer);
	assert_trace("start neighbour -inner -timer -job released killed");
	assert_int_equal(agents[0].ledger.used, 0);
}

static void kill_of_a_ledgered_agent_calls_nothing_but_releases(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end, .ledgered = true },
			 loop_beside_killer);
	assert_trace("start neighbour released killed");
}

static void task_over_its_time_limit_kills_the_agent(void **state)
{
	struct weft_agent_config config = { .ops = &noting_end, .ledgered = true };

	config.task_limit_ns = 100 * WEFT_MSEC;
	run_program_with(config, loop_for_ever);
	assert_trace("start released cpu");
}

static struct weft_activity request;
static struct weft_task again;

static void post_again(struct weft_task *task)
{
	weft_task_post(weft_agent_self, task);
}

static void start_endless_request(void)
{
	weft_activity_begin(weft_agent_self, &request, 5 * WEFT_MSEC);
	weft_task_init(&again, WEFT_SOURCE_DOM, post_again);
	again.activity = request.id;
	post_again(&again);
}

static void activity_is_limited_over_all_its_tasks(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end }, start_endless_request);
	assert_trace("start cpu");
	assert_true(request.script_ns > 5 * WEFT_MSEC);
}

static void allocate_too_much(void)
{
	note(weft_ledger_alloc(&weft_agent_self->ledger, 2 * MIB) ? "given" : "refused");
	enqueue("job");
}

static void agent_over_its_memory_limit_is_killed(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end, .memory_limit = MIB },
			 allocate_too_much);
	assert_trace("start refused -job memory");
}

static void note_woken(void *name)
{
	note(name);
}

static void *notify_three(void *cells)
{
	return (void *)weft_waiter_notify(cells, 3);
}

static size_t notify_three_from_elsewhere(void *cells)
{
	pthread_t thread;
	void *woken;

	pthread_create(&thread, NULL, notify_three, cells);
	pthread_join(thread, &woken);
	return (size_t)woken;
}

static void wait_and_notify(void)
{
	static int32_t cells[2];
	struct weft_waiter *waiters[5];
	char *names[] = { "a", "b", "c", "d" };

	for (int i = 0; i < 4; i++)
		weft_waiter_add(cells, 0, 4, &liveness, note_woken, names[i], &waiters[i]);
	if (weft_waiter_add(cells, 1, 4, &liveness, note_woken, "e", &waiters[4]) == -EAGAIN)
		note("differs");
	note(weft_waiter_notify(cells + 1, SIZE_MAX) == 0 ? "none" : "some");
	note(notify_three_from_elsewhere(cells) == 3 ? "three" : "not-three");
	note(weft_waiter_cancel(waiters[1]) ? "counted" : "uncounted");
	note(weft_waiter_cancel(waiters[3]) ? "counted" : "uncounted");
}

static void waiters_wake_oldest_first_and_never_after_a_cancel(void **state)
{
	run_program(wait_and_notify);
	assert_trace("start differs none three counted uncounted a c");
}

static bool ran_elsewhere;
static struct weft_op *computing;

static void compute(struct weft_work *work)
{
	ran_elsewhere = !weft_thread_self;
}

static void computed(struct weft_work *work)
{
	weft_op_wake(computing);
}

static void submit_work(void)
{
	static struct weft_work work = { compute, computed };

	computing = new_op(WEFT_SOURCE_PUMP, "done", NULL);
	weft_work_submit(&work);
}

static void work_runs_off_the_thread_and_comes_back(void **state)
{
	run_program(submit_work);
	assert_trace("start done");
	assert_true(ran_elsewhere);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kinds_decide_blocking_threads_and_clusters),
		cmocka_unit_test(memory_is_not_shared_without_isolation),
		cmocka_unit_test(blocking_agent_cannot_share_a_thread_nor_a_worklet_lack_a_creator),
		cmocka_unit_test(blocked_worker_stops_nobody),
		cmocka_unit_test(dedicated_threads_are_capped),
		cmocka_unit_test(preempted_agent_runs_nothing_else_and_a_kill_discards_it_all),
		cmocka_unit_test(kill_of_a_ledgered_agent_calls_nothing_but_releases),
		cmocka_unit_test(task_over_its_time_limit_kills_the_agent),
		cmocka_unit_test(activity_is_limited_over_all_its_tasks),
		cmocka_unit_test(agent_over_its_memory_limit_is_killed),
		cmocka_unit_test(waiters_wake_oldest_first_and_never_after_a_cancel),
		cmocka_unit_test(work_runs_off_the_thread_and_comes_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
