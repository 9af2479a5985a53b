/* Runs a classic script, which can note() words in the trace, in an agent of its own. */
#ifndef WEFT_TESTS_JS_SCRIPT_H
#define WEFT_TESTS_JS_SCRIPT_H

#include "js/module.h"
#include "sched/support.h"

static const char *script_path;
static struct js_agent agent;

static JSValue js_note(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str word = js_to_dom_string(ctx, argv[0]);

	note(word.data);
	return JS_UNDEFINED;
}

JS_GLOBAL("note", JS_IN_WINDOW, .function = js_note, .length = 1);

static void run_script(struct weft_task *task)
{
	JSContext *ctx = js_agent_boot(&agent, &(struct js_realm_config){ JS_IN_WINDOW });
	JS_AUTO JSValue result = js_script_run(ctx, script_path);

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

static void run_file(const char *path)
{
	script_path = path;
	js_setup(JS_JIT_ON);
	run_program(start_engine);
}

#endif
