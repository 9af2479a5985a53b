/* Making the error for a refused allocation may run the collector, which must find all in order. */
#include <stdlib.h>

#include "js/image.h"
#include "test.h"

/* It refuses the allocation at which @countdown ends, and makes a collection due, as the host may. */
struct allocator {
	JSRuntime *rt;
	int countdown;
};

static bool refuses(struct allocator *allocator)
{
	if (!allocator->countdown || --allocator->countdown)
		return false;
	JS_SetGCThreshold(allocator->rt, 0);
	return true;
}

static void *refusing_calloc(void *opaque, size_t count, size_t size)
{
	return refuses(opaque) ? NULL : calloc(count, size);
}

/* What has not been written must not pass for a pointer, or for NULL. */
static void *refusing_malloc(void *opaque, size_t size)
{
	void *block = refuses(opaque) ? NULL : malloc(size);

	return block ? memset(block, 0xa5, size) : NULL;
}

static void plain_free(void *opaque, void *block)
{
	free(block);
}

static void *refusing_realloc(void *opaque, void *block, size_t size)
{
	return refuses(opaque) ? NULL : realloc(block, size);
}

/* Return: whether the function gave true. Otherwise it must have thrown. */
static bool succeeds(JSContext *ctx, JSValueConst function)
{
	JSValue result = JS_Call(ctx, function, JS_UNDEFINED, 0, NULL);

	if (JS_IsException(result))
		JS_FreeValue(ctx, JS_GetException(ctx));
	else
		assert_true(JS_VALUE_IS_SAME(result, JS_TRUE));
	return !JS_IsException(result);
}

/* Calls the function that @source gives, with each of its allocations refused in turn. */
static void refuse_each(const char *source)
{
	static const JSMallocFunctions functions = { refusing_calloc, refusing_malloc, plain_free,
						     refusing_realloc };
	struct allocator allocator = { 0 };
	int failures = 0;

	allocator.rt = JS_NewRuntime2(&functions, &allocator);
	JSContext *ctx = JS_NewContext(allocator.rt);
	JSValue function = JS_Eval(ctx, source, strlen(source), "/a.js", 0);

	/* The first call makes the built-ins that it uses. */
	assert_true(succeeds(ctx, function));
	for (int nth = 1; !allocator.countdown; nth++) {
		JS_RunGC(allocator.rt);
		allocator.countdown = nth;
		failures += !succeeds(ctx, function);
	}
	allocator.countdown = 0;
	assert_true(failures > 0);
	assert_true(succeeds(ctx, function));
	JS_FreeValue(ctx, function);
	JS_FreeContext(ctx);
	JS_FreeRuntime(allocator.rt);
}

static void a_closure_may_be_refused_any_of_its_variables(void **state)
{
	refuse_each("const names = Array.from({ length: 200 }, (_, i) => `v${i} = 1`);"
		    "const all = names.map((name) => name.slice(0, -4)).join('+');"
		    "Function(`let ${names}; return (() => ${all})() === 200`)");
}

static void a_generator_that_is_garbage_may_be_refused_its_prototype(void **state)
{
	refuse_each("() => { const made = [];"
		    "  for (let i = 0; i < 40; i++) {"
		    "    const f = function* () {};"
		    "    ((g) => { g.self = g; })(f());"
		    "    made.push(f.prototype);"
		    "  }"
		    "  return new Set(made).size === 40; }");
}

static void objects_of_every_kind_may_be_refused_room(void **state)
{
	refuse_each(
		"class Wide { constructor() { for (let i = 0; i < 40; i++) this['k' + i] = i; } }"
		"() => { const made = [];"
		"  for (let i = 0; i < 6; i++) {"
		"    const wide = new Wide(), map = {}, sparse = new Array(70);"
		"    for (const key in wide) map[wide[key]] = sparse[69 - wide[key]] = key;"
		"    const keep = (function* (a, b = () => a) { yield b; })(i).next().value;"
		"    made.push({ keep, ...wide, map, sparse, get i() { return keep(); } });"
		"  }"
		"  return made.every((o, i) => o.i === i && o[o.map[39]] + o[o.sparse[68]] === 40); }");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_closure_may_be_refused_any_of_its_variables),
		cmocka_unit_test(a_generator_that_is_garbage_may_be_refused_its_prototype),
		cmocka_unit_test(objects_of_every_kind_may_be_refused_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
