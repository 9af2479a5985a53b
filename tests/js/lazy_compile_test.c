/* What loading a module checks, and what it leaves for later. */
#include <errno.h>

#include "engine/image/format.h"
#include "js/compile.h"
#include "test.h"

/* Return: the size of the functions in the image, or 0 with the cause in @error. */
static size_t load(struct weft_buf *source, struct weft_buf *error)
{
	struct weft_ledger ledger;
	struct compilation job = { "/a.js", weft_str_of(weft_buf_cstr(source)), .ledger = &ledger };
	size_t size = 0;

	weft_ledger_init(&ledger, NULL, SIZE_MAX);
	if (!compiler_compile(&job, JS_MODULE_ES))
		size = ((const struct stored_image *)job.image->code)->root;
	*error = job.error;
	weft_ledger_release(&ledger);
	weft_buf_free(&job.imports);
	weft_buf_free(source);
	return size;
}

static void an_early_error_in_a_function_never_called_is_reported_with_its_line(void **state)
{
	/* clang-format off */
	static const char *const mistakes[] = {
		"let a; let a", "let a; { var a }", "{ var a } let a", "let p", "const a", "var [a]",
		"function f() {} let f", "try {} catch (e) { let e }", "for (let a of b) var a",
		"(a, a) => 1", "(a = 1) => { 'use strict' }", "(...a, b) => 1", "({ get a(b) {} })",
		"break", "continue", "a: { continue a }", "a: a: ;", "for (;;) () => { break }",
		"await 1", "yield 1", "async (a = await 1) => 1", "super.a", "class A { m() { super() } }",
		"1 = 2", "a?.b = 1", "[a + 1] = b", "({ a = 1 })", "([a]) = b", "[...a, b] = c", "a()++",
		"a ?? b || c", "-a ** b", "a?.b`c`", "delete a", "eval = 1", "arguments++", "with (a) ;",
		"010", "1_", "1a", "'\\u{110000}'", "'\\1'", "`\\x`", "/(/", "/a/gg", "var static",
		"({ __proto__: 1, '__proto__': 2 })", "class A { #a; #a }", "class A { a = arguments }",
		"class A { constructor() {} constructor() {} }", "class A { static { return } }",
		"class A { #a; m() { delete this.#a } }", "if (a) function f() {}", "a b", "@",
		"switch (a) { default: default: }", "for (let a = 1 of b) ;", "import a from 'a'",
		"this.#a", "#a in p", "class A { #a; b = this.#b }", "class A { static { p.#b = 1 } }",
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		struct weft_buf source = {}, error;

		weft_buf_printf(&source,
				"export const f = () => {\n`\n`; return (p) => { %s; }; };",
				mistakes[i]);
		if (load(&source, &error) ||
		    strncmp(error.data, "/a.js:3:", strlen("/a.js:3:")) != 0 ||
		    !strstr(error.data, "SyntaxError"))
			fail_msg("%s: %s", mistakes[i], error.data ?: "accepted");
		weft_buf_free(&error);
	}
}

/* How many bytes of code a thousand more statements between @before and @after make. */
static size_t growth_of(const char *before, const char *after)
{
	size_t sizes[2];

	for (int i = 0; i < 2; i++) {
		struct weft_buf source = {}, error;

		weft_buf_puts(&source, before);
		for (int n = 0; n < 1 + 1000 * i; n++)
			weft_buf_printf(&source, "g(`a${g}`, /b/, [%d.5], { c: (d) / 2 });\n", n);
		weft_buf_puts(&source, after);
		sizes[i] = load(&source, &error);
		assert_true(sizes[i]);
	}
	return sizes[1] - sizes[0];
}

static void only_what_is_called_at_once_is_compiled_at_load(void **state)
{
	assert_in_range(growth_of("function f() {", "}"), 0, 16);
	assert_in_range(growth_of("g(async (a = 1) => {", "})"), 0, 16);
	assert_in_range(growth_of("class A extends B { #a; constructor() {", "} }"), 0, 16);
	assert_in_range(growth_of("(() => { function f() {", "} })()"), 0, 16);
	assert_in_range(growth_of("(() => { eval(''); function f() {", "} })()"), 0, 16);
	assert_true(growth_of("(function () {", "})()") > 10000);
	assert_true(growth_of("(() => {", "})()") > 10000);
	assert_true(growth_of("!function () {", "}.call(this)") > 10000);
}

static int count_poll(JSContext *ctx, void *polls)
{
	++*(int *)polls;
	return 0;
}

struct nest {
	const char *opener, *closer;
	int depth, polls;
};

/* The engine polls once for so many tokens, so polls measure how often the text is read. */
static int read_nest(JSContext *ctx, void *arg)
{
	struct nest *nest = arg;
	WEFT_AUTO_BUF struct weft_buf source = {};

	for (int i = 0; i < nest->depth; i++)
		weft_buf_puts(&source, nest->opener);
	weft_buf_puts(&source, "g(function () {");
	for (int i = 0; i < 20000; i++)
		weft_buf_puts(&source, "a(b);");
	weft_buf_puts(&source, "eval(a) })");
	for (int i = 0; i < nest->depth; i++)
		weft_buf_puts(&source, nest->closer);
	JS_SetInterruptHandler(JS_GetRuntime(ctx), count_poll, &nest->polls);
	return JS_IsException(JS_Eval(ctx, weft_buf_cstr(&source), source.len, "/a.js",
				      JS_EVAL_FLAG_COMPILE_ONLY | JS_EVAL_FLAG_LAZY));
}

static void text_is_not_read_again_for_each_level_around_it(void **state)
{
	struct nest nests[] = { { "", "", 0 },
				{ "(a = ", ")", 100 },
				{ "[", "]", 100 },
				{ "x = {a: ", "}", 100 },
				{ "a => ", "", 100 } };

	for (size_t i = 0; i < ARRAY_SIZE(nests); i++) {
		assert_int_equal(compiler_run(read_nest, &nests[i], NULL), 0);
		assert_in_range(nests[i].polls, 5, 3 * nests[0].polls);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			an_early_error_in_a_function_never_called_is_reported_with_its_line),
		cmocka_unit_test(only_what_is_called_at_once_is_compiled_at_load),
		cmocka_unit_test(text_is_not_read_again_for_each_level_around_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
