#include <errno.h>

#include "support.h"

static void post_to_two_sources(void)
{
	post(WEFT_SOURCE_MESSAGE, "m1", NULL);
	post(WEFT_SOURCE_MESSAGE, "m2", NULL);
	post(WEFT_SOURCE_MESSAGE, "m3", NULL);
	post(WEFT_SOURCE_DOM, "d1", NULL);
	post(WEFT_SOURCE_DOM, "d2", NULL);
}

static void a_source_keeps_its_order_and_starves_no_other(void **state)
{
	run_program(post_to_two_sources);
	assert_trace("start m1 d1 m2 d2 m3");
}

static void queue_job(void)
{
	enqueue("job");
}

static void post_tasks_with_jobs(void)
{
	post(WEFT_SOURCE_DOM, "a", queue_job);
	post(WEFT_SOURCE_DOM, "b", queue_job);
}

static void checkpoint_follows_every_task(void **state)
{
	run_program(post_tasks_with_jobs);
	assert_trace("start a job b job");
}

static struct weft_document parent, child;

static void post_for(struct weft_document *document, const char *name)
{
	struct weft_task *task = new_task(WEFT_SOURCE_DOM, name, NULL);

	task->document = document;
	weft_task_post(weft_agent_self, task);
}

static void make_documents(void)
{
	parent = (struct weft_document){ .agent = weft_agent_self };
	child = (struct weft_document){ .agent = weft_agent_self, .parent = &parent };
	post_for(&parent, "p1");
	post_for(&child, "c1");
	post_for(NULL, "free");
	post_for(&parent, "p2");
}

static void thaw(void)
{
	weft_document_set_state(&parent, WEFT_DOCUMENT_ACTIVE);
}

static void freeze_then_thaw(void)
{
	make_documents();
	weft_document_set_state(&parent, WEFT_DOCUMENT_FROZEN);
	post(WEFT_SOURCE_DOM, "thaw", thaw);
}

static void frozen_documents_tasks_wait_in_place_with_its_descendants(void **state)
{
	run_program(freeze_then_thaw);
	assert_trace("start free thaw p1 c1 p2");
}

static void evict_then_thaw(void)
{
	make_documents();
	after_ms(60000, "timer", NULL)->task.document = &child;
	weft_document_set_state(&parent, WEFT_DOCUMENT_EVICTED);
	thaw();
}

static void evicted_documents_tasks_and_timers_are_dropped_for_good(void **state)
{
	run_program(evict_then_thaw);
	assert_trace("start -timer -p1 -c1 free -p2");
}

static uint64_t deadline;

static void check_deadline(void)
{
	note(weft_now() >= deadline ? "not-early" : "early");
}

static void set_timers(void)
{
	deadline = weft_now() + 3 * WEFT_MSEC;
	after_ms(0, "a", queue_job);
	after_ms(3, "b", check_deadline);
	after_ms(3, "c", queue_job);
}

static void timers_are_minimums_and_fire_in_order_as_separate_tasks(void **state)
{
	run_program(set_timers);
	assert_trace("start a job b not-early c job");
}

static void post_more(void)
{
	post(WEFT_SOURCE_DOM, "more", NULL);
}

static void post_idle_first(void)
{
	post(WEFT_SOURCE_IDLE, "idle1", post_more);
	post(WEFT_SOURCE_IDLE, "idle2", NULL);
	post(WEFT_SOURCE_DOM, "task", post_more);
}

static void idle_tasks_run_only_when_no_other_is_runnable(void **state)
{
	run_program(post_idle_first);
	assert_trace("start task more idle1 more idle2");
}

static void request_frame(void)
{
	struct weft_op *op = new_op(WEFT_SOURCE_RENDERING, "frame", NULL);

	if (weft_op_wake_at_frame(op) == -ENOTSUP) {
		note("refused");
		weft_op_end(op);
	}
}

static void only_windows_and_dedicated_workers_have_frames(void **state)
{
	run_program(request_frame);
	assert_trace("start frame");
	run_program_with((struct weft_agent_config){ .kind = WEFT_AGENT_SERVICE_WORKER },
			 request_frame);
	assert_trace("start refused");
}

static struct weft_realm realm;

static void take_long(void)
{
	uint64_t end = weft_now() + WEFT_LONG_TASK_NS;
	struct weft_script script;

	weft_script_prepare(&script, &realm, NULL);
	while (weft_now() < end)
		;
	weft_script_clean_up(&script);
}

static void queue_long_job(void)
{
	weft_job_enqueue(named_job("job", take_long));
}

static void post_long_task(void)
{
	post(WEFT_SOURCE_DOM, "task", queue_long_job);
}

static void note_long_task(struct weft_agent *agent, const struct weft_task_report *report)
{
	if (report->source == WEFT_SOURCE_DOM && report->realm_count == 1 &&
	    report->realms[0] == &realm && report->duration >= WEFT_LONG_TASK_NS)
		note("reported");
}

static void long_task_is_measured_with_its_microtasks_and_names_its_realms(void **state)
{
	static const struct weft_agent_ops ops = { .long_task = note_long_task };

	run_program_with((struct weft_agent_config){ .ops = &ops }, post_long_task);
	assert_trace("start task job reported");
}

static void close_with_work_left(void)
{
	post(WEFT_SOURCE_DOM, "task", NULL);
	after_ms(60000, "timer", NULL);
	weft_agent_close(weft_agent_self);
	enqueue("job");
}

static void note_end(struct weft_agent *agent, enum weft_end why)
{
	note((const char *[]){ "closed", "killed", "cpu", "memory" }[why]);
}

static const struct weft_agent_ops noting_end = { .ended = note_end };

static void closing_finishes_the_task_and_its_microtasks_and_drops_the_rest(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end }, close_with_work_left);
	assert_trace("start job -timer -task closed");
}

static struct weft_gate gate, second_gate;

static void open_gate(void)
{
	weft_gate_open(&gate);
	post(WEFT_SOURCE_HOST, "later", NULL);
}

static void spin(void)
{
	gate = (struct weft_gate){ 0 };
	enqueue("job");
	post(WEFT_SOURCE_HOST, "opener", open_gate);
	post(WEFT_SOURCE_HOST, "earlier", NULL);
	note(weft_spin(&gate) ? "refused" : "resumed");
	enqueue("last-job");
}

static void spin_lets_the_loop_go_on_and_resumes_as_a_task_of_the_same_source(void **state)
{
	run_program(spin);
	assert_trace("start job opener earlier resumed last-job later");
}

static void spin_then_checkpoint(void)
{
	spin();
	weft_checkpoint();
	note("checked");
}

static void spin_in_a_job(void)
{
	weft_job_enqueue(named_job("spinner", spin_then_checkpoint));
	enqueue("sibling");
}

static void spin_in_a_microtask_resumes_as_an_ordinary_task(void **state)
{
	run_program(spin_in_a_job);
	assert_trace("start spinner sibling job opener earlier resumed last-job checked later");
}

static void spin_on_second_gate(void)
{
	weft_gate_open(&gate);
	weft_spin(&second_gate);
	note("second-resumed");
}

static void spin_twice(void)
{
	gate = second_gate = (struct weft_gate){ 0 };
	post(WEFT_SOURCE_DOM, "second", spin_on_second_gate);
	weft_spin(&gate);
	note("first-resumed");
	weft_gate_open(&second_gate);
}

static void spinning_tasks_resume_in_any_order(void **state)
{
	run_program(spin_twice);
	assert_trace("start second first-resumed second-resumed");
}

static void close_self(void)
{
	weft_agent_close(weft_agent_self);
}

static void spin_for_ever(void)
{
	gate = (struct weft_gate){ 0 };
	post(WEFT_SOURCE_DOM, "closer", close_self);
	weft_spin(&gate);
	note("resumed");
}

static void agent_can_end_while_a_task_spins(void **state)
{
	run_program_with((struct weft_agent_config){ .ops = &noting_end }, spin_for_ever);
	weft_gate_open(&gate);
	assert_trace("start closer closed");
}

static void only_open_gate(void)
{
	weft_gate_open(&gate);
}

static void open_gate_later(void)
{
	after_ms(2, "opener", only_open_gate);
}

static void pause_here(void)
{
	gate = (struct weft_gate){ 0 };
	enqueue("job");
	after_ms(0, "timer", NULL);
	start_neighbour("neighbour", open_gate_later);
	weft_pause(&gate);
	note("resumed");
}

static void pause_holds_back_the_agents_tasks_and_jobs_but_no_other_agent(void **state)
{
	run_program(pause_here);
	assert_trace("start neighbour opener resumed job timer");
}

static struct weft_activity request;

static void end_request(void)
{
	note(weft_activity_current(weft_scope_current()) == &request ? "inherited" : "lost");
	weft_activity_end(&request);
}

static void work_for_request(void)
{
	after_ms(60000, "slow", NULL);
	after_ms(0, "quick", end_request);
}

static void begin_request(void)
{
	struct weft_task *task = new_task(WEFT_SOURCE_NETWORK, "request", work_for_request);

	weft_activity_begin(weft_agent_self, &request, WEFT_NEVER);
	task->activity = request.id;
	weft_task_post(weft_agent_self, task);
}

static void operations_inherit_their_activity_and_end_with_it(void **state)
{
	run_program(begin_request);
	assert_trace("start request quick inherited -slow");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_source_keeps_its_order_and_starves_no_other),
		cmocka_unit_test(checkpoint_follows_every_task),
		cmocka_unit_test(frozen_documents_tasks_wait_in_place_with_its_descendants),
		cmocka_unit_test(evicted_documents_tasks_and_timers_are_dropped_for_good),
		cmocka_unit_test(timers_are_minimums_and_fire_in_order_as_separate_tasks),
		cmocka_unit_test(idle_tasks_run_only_when_no_other_is_runnable),
		cmocka_unit_test(only_windows_and_dedicated_workers_have_frames),
		cmocka_unit_test(long_task_is_measured_with_its_microtasks_and_names_its_realms),
		cmocka_unit_test(closing_finishes_the_task_and_its_microtasks_and_drops_the_rest),
		cmocka_unit_test(spin_lets_the_loop_go_on_and_resumes_as_a_task_of_the_same_source),
		cmocka_unit_test(spin_in_a_microtask_resumes_as_an_ordinary_task),
		cmocka_unit_test(spinning_tasks_resume_in_any_order),
		cmocka_unit_test(agent_can_end_while_a_task_spins),
		cmocka_unit_test(pause_holds_back_the_agents_tasks_and_jobs_but_no_other_agent),
		cmocka_unit_test(operations_inherit_their_activity_and_end_with_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
