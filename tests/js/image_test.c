/* Runtimes that share one image, and add to it the functions that they compile. */
#include <pthread.h>
#include <stdlib.h>

#include "js/image.h"
#include "test.h"

#define THREADS 8
#define MAX_KEPT 64

/* Three of its functions are called, one of them inside another. */
static const char script[] = "const base = 40;\n"
			     "function unused() { return 'never'; }\n"
			     "function outer(n) { return function inner() { return base + n; }; }\n"
			     "const twice = (f) => f() + f();\n"
			     "twice(outer(1)) + twice(outer(2));\n";
#define CALLED 3
#define RESULT 166

/* @room is how many of the functions in @kept it lets runtimes share. */
struct store {
	JSImage image;
	void *kept[MAX_KEPT];
	int asked, room;
};

static void *take_room(JSContext *ctx, const JSImage *image, size_t size, bool *is_shared)
{
	struct store *store = container_of(image, struct store, image);
	int index = __atomic_fetch_add(&store->asked, 1, __ATOMIC_RELAXED);

	*is_shared = index < store->room;
	return store->kept[index] = malloc(size);
}

static void open_store(struct store *store, int room)
{
	JSRuntime *rt = JS_NewRuntime();
	JSContext *ctx = JS_NewContext(rt);
	JSValue compiled = JS_Eval(ctx, script, strlen(script), "/a.js",
				   JS_EVAL_FLAG_COMPILE_ONLY | JS_EVAL_FLAG_LAZY);
	size_t size;
	void *code = JS_WriteImage(ctx, compiled, script, &size);

	*store = (struct store){ { memcpy(malloc(size), code, size), size, take_room },
				 .room = room };
	js_free(ctx, code);
	JS_FreeValue(ctx, compiled);
	JS_FreeContext(ctx);
	JS_FreeRuntime(rt);
}

static void close_store(struct store *store)
{
	for (int i = 0; i < MAX_KEPT; i++)
		free(store->kept[i]);
	free((void *)store->image.code);
}

/* Return: @store if a new runtime gets the right result from it. */
static void *run(void *store)
{
	JSRuntime *rt = JS_NewRuntime();
	JSContext *ctx = JS_NewContext(rt);
	JSValue result = JS_EvalFunction(ctx, JS_ReadImage(ctx, &((struct store *)store)->image));

	JS_FreeContext(ctx);
	JS_FreeRuntime(rt);
	return JS_IsNumber(result) && JS_VALUE_GET_INT(result) == RESULT ? store : NULL;
}

static void a_function_is_compiled_by_the_first_runtime_that_calls_it(void **state)
{
	struct store store;

	open_store(&store, MAX_KEPT);
	for (int i = 0; i < 3; i++) {
		assert_non_null(run(&store));
		assert_int_equal(store.asked, CALLED);
	}
	close_store(&store);
}

static void a_function_that_finds_no_room_runs_all_the_same(void **state)
{
	for (int room = 0; room < CALLED; room++) {
		struct store store;
		int asked;

		open_store(&store, room);
		assert_non_null(run(&store));
		assert_non_null(run(&store));
		store.room = MAX_KEPT;
		assert_non_null(run(&store));
		asked = store.asked;
		assert_non_null(run(&store));
		assert_int_equal(store.asked, asked);
		close_store(&store);
	}
}

static void threads_may_compile_the_same_function_at_once(void **state)
{
	for (int round = 0; round < 10; round++) {
		pthread_t threads[THREADS];
		struct store store;
		void *result;

		open_store(&store, MAX_KEPT);
		for (int i = 0; i < THREADS; i++)
			assert_int_equal(pthread_create(&threads[i], NULL, run, &store), 0);
		for (int i = 0; i < THREADS; i++) {
			pthread_join(threads[i], &result);
			assert_non_null(result);
		}
		assert_in_range(store.asked, CALLED, CALLED * THREADS);
		close_store(&store);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_is_compiled_by_the_first_runtime_that_calls_it),
		cmocka_unit_test(a_function_that_finds_no_room_runs_all_the_same),
		cmocka_unit_test(threads_may_compile_the_same_function_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
