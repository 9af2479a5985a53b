/* The decoder of structured clones, given bytes that no writer made. */
#include "js/module.h"
#include "sched/support.h"
#include "web/messaging/clone.h"

static struct js_agent agent;

static JSValue js_note(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str word = js_to_dom_string(ctx, argv[0]);

	note(word.data);
	return JS_UNDEFINED;
}

static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone = web_serialize(ctx, argv[0], JS_UNDEFINED);
	struct weft_str bytes;
	JSValue array;

	if (!clone)
		return JS_EXCEPTION;
	bytes = web_clone_bytes(clone);
	array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	web_clone_free(clone);
	return array;
}

/* The bytes get a block of their own, so that a sanitizer sees a read past their end. */
static JSValue decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;
	JSValue value;
	char *copy;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	copy = malloc(max(bytes.len, (size_t)1));
	if (!copy)
		return JS_ThrowOutOfMemory(ctx);
	memcpy(copy, bytes.data, bytes.len);
	value = web_clone_decode(ctx, (struct weft_str){ copy, bytes.len });
	free(copy);
	return value;
}

JS_GLOBAL("note", JS_IN_WINDOW, .function = js_note, .length = 1);
JS_GLOBAL("encode", JS_IN_WINDOW, .function = encode, .length = 1);
JS_GLOBAL("decode", JS_IN_WINDOW, .function = decode, .length = 1);

static void run_script(struct weft_task *task)
{
	JSContext *ctx = js_agent_boot(&agent, &(struct js_realm_config){ JS_IN_WINDOW });
	JS_AUTO JSValue result = js_script_run(ctx, "tests/web/decoder.js");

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

static void damaged_bytes_give_a_value_or_an_error(void **state)
{
	js_setup();
	run_program(start_engine);
	assert_trace(
		"start whole:value cut:DataCloneError deep:DataCloneError changed:error,value");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_bytes_give_a_value_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
