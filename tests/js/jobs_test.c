#include "js/script.h"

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

JS_GLOBAL("queueCJob", JS_IN_WINDOW, .function = queue_c_job, .length = 1);
JS_GLOBAL("jobsInRing", JS_IN_WINDOW, .function = count_ring);

static void promise_jobs_and_c_jobs_interleave_in_one_ring(void **state)
{
	run_file("tests/js/interleave.js");
	assert_trace("start 5 then c1 await c2 microtask c3 second-await");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(promise_jobs_and_c_jobs_interleave_in_one_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
