#include <errno.h>
#include <pthread.h>

#include "js/compile.h"
#include "js/image.h"
#include "test.h"

static int refuse(struct compiler_guard *guard)
{
	return -ECANCELED;
}

static int compile(const char *source, uint64_t check_at, const char *error_start)
{
	struct weft_ledger ledger;
	struct compilation job = { .path = "/a.js",
				   .ledger = &ledger,
				   .source = weft_str_of(source),
				   .guard =
					   &(struct compiler_guard){ check_at, refuse, SIZE_MAX } };
	int result;

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	result = compiler_compile(&job, JS_MODULE_ES);
	job.error.len = min(job.error.len, strlen(error_start));
	assert_string_equal(weft_buf_cstr(&job.error), error_start);
	weft_ledger_release(&ledger);
	weft_buf_free(&job.imports);
	weft_buf_free(&job.error);
	return result;
}

static void a_compilation_is_cut_off_by_its_guard(void **state)
{
	assert_int_equal(compile("/\\p{L}/iv", 1, ""), -ECANCELED);
	assert_int_equal(compile("/\\p{L}/iv", WEFT_NEVER, ""), 0);
}

static int take_two_mib(JSContext *ctx, void *unused)
{
	return !js_malloc(ctx, 2 * MIB);
}

static void the_guard_is_asked_before_its_room_is_passed(void **state)
{
	struct compiler_guard guard = { WEFT_NEVER, refuse, 4 * MIB };

	assert_int_equal(compiler_run(take_two_mib, NULL, &guard), 0);
	guard.room = MIB;
	assert_int_equal(compiler_run(take_two_mib, NULL, &guard), -ECANCELED);
	assert_in_range(guard.used, 2 * MIB, 3 * MIB);
}

static void nesting_too_deep_to_parse_is_an_error(void **state)
{
	static char source[200000];

	for (const char *opener = "([{!"; *opener; opener++) {
		memset(source, *opener, sizeof(source) - 1);
		assert_int_equal(compile(source, WEFT_NEVER, "/a.js"), -EINVAL);
	}
}

/* The blocks are never touched, so they take no real memory. */
static int hoard(JSContext *ctx, void *count)
{
	while (js_malloc(ctx, COMPILER_MAX_MEMORY / 4))
		++*(int *)count;
	return 0;
}

static void steps_never_hear_that_they_are_over_the_limit(void **state)
{
	int count = 0;

	assert_int_equal(compiler_run(hoard, &count, NULL), -E2BIG);
	assert_int_equal(count, 3);
}

static struct weft_buf bytecode_of(const char *source)
{
	struct weft_ledger ledger;
	struct compilation job = { "/a.js", weft_str_of(source), .ledger = &ledger };
	struct weft_buf bytes = { 0 };

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	assert_int_equal(compiler_compile(&job, JS_MODULE_ES), 0);
	weft_buf_add(&bytes, job.image->code, job.image->size);
	weft_buf_free(&job.imports);
	weft_ledger_release(&ledger);
	return bytes;
}

static void *compile_first(void *source)
{
	static struct weft_buf bytes;

	bytes = bytecode_of(source);
	return &bytes;
}

static void a_compilation_leaves_nothing_for_the_next(void **state)
{
	char source[] =
		"import a from './a.js'; export default { fetch: () => `${a}` + /b+/.source };";
	WEFT_AUTO_BUF struct weft_buf many = { 0 }, again = { 0 };
	struct weft_buf *first;
	pthread_t thread;

	pthread_create(&thread, NULL, compile_first, source);
	pthread_join(thread, (void **)&first);
	for (int i = 0; i < 5000; i++)
		weft_buf_printf(&many, "export let name%d;", i);
	assert_int_equal(compile(weft_buf_cstr(&many), WEFT_NEVER, ""), 0);
	assert_int_equal(compile(many.data, 1, ""), -ECANCELED);
	assert_int_equal(compile("import a from './b.js'; (", WEFT_NEVER, "/a.js"), -EINVAL);
	again = bytecode_of(source);
	assert_int_equal(again.len, first->len);
	assert_memory_equal(again.data, first->data, again.len);
	weft_buf_free(first);
}

static void room_for_functions_is_charged_to_the_images_owner(void **state)
{
	struct weft_ledger ledger;
	struct compilation job = { "/a.js", WEFT_STR("export default () => 1;"),
				   .ledger = &ledger };
	size_t before;

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	assert_int_equal(compiler_compile(&job, JS_MODULE_ES), 0);
	before = ledger.used;
	js_image_reserve_room(job.image, &ledger);
	assert_int_equal(ledger.used - before, 4 * KIB + 2 * job.image->size);

	assert_int_equal(compiler_compile(&job, JS_MODULE_ES), 0);
	ledger.limit = ledger.used + 100;
	js_image_reserve_room(job.image, &ledger);
	assert_int_equal(ledger.used, ledger.limit);
	weft_buf_free(&job.imports);
	weft_ledger_release(&ledger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_compilation_is_cut_off_by_its_guard),
		cmocka_unit_test(the_guard_is_asked_before_its_room_is_passed),
		cmocka_unit_test(nesting_too_deep_to_parse_is_an_error),
		cmocka_unit_test(a_compilation_leaves_nothing_for_the_next),
		cmocka_unit_test(room_for_functions_is_charged_to_the_images_owner),
		cmocka_unit_test(steps_never_hear_that_they_are_over_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
