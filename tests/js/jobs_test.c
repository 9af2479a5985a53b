#include "js/module.h"
#include "sched/support.h"

static struct js_agent agent;

static JSValue js_note(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str word = js_to_dom_string(ctx, argv[0]);

	note(word.data);
	return JS_UNDEFINED;
}

static JSValue queue_c_job(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const char *const names[] = { "c1", "c2", "c3" };

	enqueue(names[JS_VALUE_GET_INT(argv[0]) - 1]);
	return JS_UNDEFINED;
}

static JSValue count_ring(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewUint32(ctx, weft_scope_top->tail - weft_scope_top->head);
}

JS_GLOBAL("note", JS_IN_WINDOW, .function = js_note, .length = 1);
JS_GLOBAL("queueCJob", JS_IN_WINDOW, .function = queue_c_job, .length = 1);
JS_GLOBAL("jobsInRing", JS_IN_WINDOW, .function = count_ring);

static void run_script(struct weft_task *task)
{
	JSContext *ctx = js_agent_boot(&agent, &(struct js_realm_config){ JS_IN_WINDOW });
	JS_AUTO JSValue result = js_script_run(ctx, "tests/js/interleave.js");

	if (JS_IsException(result))
		js_report_exception(ctx);
	weft_agent_close(&agent.agent);
}

static void start_engine(void)
{
	static const struct weft_agent_ops ops = { .closing = js_agent_closing };
	static struct weft_task task;

	weft_agent_init(&agent.agent,
			&(struct weft_agent_config){ .ops = &ops, .creator = agents });
	weft_task_init(&task, WEFT_SOURCE_HOST, run_script);
	weft_task_post(&agent.agent, &task);
}

static void promise_jobs_and_c_jobs_interleave_in_one_ring(void **state)
{
	js_setup();
	run_program(start_engine);
	assert_trace("start 5 then c1 await c2 microtask c3 second-await");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(promise_jobs_and_c_jobs_interleave_in_one_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
