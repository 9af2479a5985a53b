#include "support.h"

static struct weft_engine outer, inner;

typedef int way_to_run(struct weft_engine *engine, weft_body *body, void *arg);

static int queue_one(struct weft_engine *engine, void *name)
{
	note(weft_engine_innermost() == engine ? "innermost" : "not-innermost");
	enqueue(name);
	return 0;
}

static int queue_one_and_fail(struct weft_engine *engine, void *name)
{
	enqueue(name);
	return 7;
}

struct nesting {
	way_to_run *run;
	struct weft_engine *engine;
	weft_body *body;
};

static int nest(struct weft_engine *engine, void *arg)
{
	struct nesting *nesting = arg;

	enqueue("caller");
	note(nesting->run(nesting->engine, nesting->body, "child") ? "failed" : "returned");
	note(weft_engine_innermost() == engine ? "restored" : "not-restored");
	return 0;
}

static void execute_under_another_engine_enters_a_scope(void **state)
{
	weft_execute(&outer, nest, &(struct nesting){ weft_execute, &inner, queue_one });
	assert_trace("innermost child returned restored caller");
	assert_null(weft_engine_innermost());
}

static void the_other_two_ways_drain_the_scope_they_were_called_in(void **state)
{
	weft_execute(&outer, nest, &(struct nesting){ weft_execute_program, &inner, queue_one });
	assert_trace("innermost caller child returned restored");
	weft_execute(&outer, nest, &(struct nesting){ weft_run_module, &inner, queue_one });
	assert_trace("innermost caller child returned restored");
}

static void the_other_two_ways_make_a_later_execute_nested(void **state)
{
	weft_execute_program(&outer, nest, &(struct nesting){ weft_execute, &inner, queue_one });
	assert_trace("innermost child returned restored caller");
	weft_run_module(&outer, nest, &(struct nesting){ weft_execute, &inner, queue_one });
	assert_trace("innermost child returned restored caller");
}

static void outermost_execute_drains_jobs_queued_before_it(void **state)
{
	enqueue("host");
	weft_execute(&outer, queue_one, "script");
	assert_trace("innermost host script");
}

static void outermost_execute_clears_its_scope_on_exit(void **state)
{
	enqueue("host");
	assert_int_equal(weft_execute(&outer, queue_one_and_fail, "script"), 7);
	assert_trace("-host -script");
}

static void reentered_engine_stays_in_its_scope_and_clears_nothing(void **state)
{
	weft_execute(&outer, nest, &(struct nesting){ weft_execute, &outer, queue_one });
	assert_trace("innermost returned restored caller child");
	weft_execute(&outer, nest, &(struct nesting){ weft_execute, &outer, queue_one_and_fail });
	assert_trace("failed restored caller child");
}

static void failed_child_leaves_callers_jobs_queued(void **state)
{
	weft_execute(&outer, nest, &(struct nesting){ weft_execute, &inner, queue_one_and_fail });
	assert_trace("-child failed restored caller");
}

static weft_id caller_scope;

static struct weft_op *child_op;

static void wake_child(void)
{
	weft_op_wake(child_op);
}

static void settle_callers_promise(void)
{
	start_neighbour("neighbour", wake_child);
	weft_job_enqueue_in(caller_scope, named_job("reaction", NULL));
}

static int wait_for_neighbour(struct weft_engine *engine, void *arg)
{
	child_op = new_op(WEFT_SOURCE_NETWORK, "child-task", NULL);
	return 0;
}

static void start_child_that_waits(void)
{
	weft_agent_set_engine(weft_agent_self, &outer);
	caller_scope = weft_scope_current()->id;
	post(WEFT_SOURCE_TIMER, "caller-task", NULL);
	post(WEFT_SOURCE_PUMP, "pump", settle_callers_promise);
	weft_execute(&inner, wait_for_neighbour, NULL);
	note("returned");
}

static void waiting_child_runs_pumps_and_other_agents_but_no_task_of_its_caller(void **state)
{
	run_program(start_child_that_waits);
	assert_trace("start pump neighbour child-task returned reaction caller-task");
}

static int leave_work_and_fail(struct weft_engine *engine, void *arg)
{
	after_ms(60000, "child-timer", NULL);
	weft_op_wake(new_op(WEFT_SOURCE_DOM, "child-task", NULL));
	return -1;
}

static void start_child_that_fails(void)
{
	weft_agent_set_engine(weft_agent_self, &outer);
	weft_execute(&inner, leave_work_and_fail, NULL);
	note("returned");
}

static void failed_child_loses_its_operations(void **state)
{
	run_program(start_child_that_fails);
	assert_trace("start -child-timer -child-task returned");
}

static struct weft_realm realm_a, realm_b, realm_c;

static void checkpoint_comes_when_the_last_entry_is_cleaned_up(void **state)
{
	struct weft_script first, second;

	weft_script_prepare(&first, &realm_a, NULL);
	weft_script_prepare(&second, &realm_b, NULL);
	enqueue("job");
	weft_script_clean_up(&second);
	note("inner-done");
	weft_script_clean_up(&first);
	note("outer-done");
	assert_trace("inner-done job outer-done");
}

static struct weft_realm *author;

static struct weft_realm *author_realm(struct weft_engine *engine, const struct weft_script *script)
{
	return author;
}

static int ask_for_realms(struct weft_engine *engine, void *arg)
{
	struct weft_script script;

	assert_null(weft_realm_entry());
	weft_script_prepare(&script, &realm_a, &realm_b);
	assert_ptr_equal(weft_realm_entry(), &realm_a);
	assert_ptr_equal(weft_realm_incumbent(), &realm_b);
	author = &realm_c;
	assert_ptr_equal(weft_realm_incumbent(), &realm_c);
	assert_ptr_equal(weft_realm_entry(), &realm_a);
	weft_script_clean_up(&script);
	return 0;
}

static void incumbent_is_the_latest_author_code_or_whoever_scheduled_the_callback(void **state)
{
	static const struct weft_engine_ops ops = { .author_realm = author_realm };

	weft_execute(&(struct weft_engine){ &ops }, ask_for_realms, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(execute_under_another_engine_enters_a_scope),
		cmocka_unit_test(the_other_two_ways_drain_the_scope_they_were_called_in),
		cmocka_unit_test(the_other_two_ways_make_a_later_execute_nested),
		cmocka_unit_test(outermost_execute_drains_jobs_queued_before_it),
		cmocka_unit_test(outermost_execute_clears_its_scope_on_exit),
		cmocka_unit_test(reentered_engine_stays_in_its_scope_and_clears_nothing),
		cmocka_unit_test(failed_child_leaves_callers_jobs_queued),
		cmocka_unit_test(
			waiting_child_runs_pumps_and_other_agents_but_no_task_of_its_caller),
		cmocka_unit_test(failed_child_loses_its_operations),
		cmocka_unit_test(checkpoint_comes_when_the_last_entry_is_cleaned_up),
		cmocka_unit_test(
			incumbent_is_the_latest_author_code_or_whoever_scheduled_the_callback),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
