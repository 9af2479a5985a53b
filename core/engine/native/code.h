/*
 * Native code, for the compilers of functions and of patterns: a back end that takes its memory from
 * the runtime, and a place for what it makes.
 */
#ifndef WEFT_ENGINE_NATIVE_CODE_H
#define WEFT_ENGINE_NATIVE_CODE_H

#include <quickjs.h>
#include <sljitLir.h>

/* Why native code was left for the interpreter, or was not made. */
/* clang-format off */
#define JS_NATIVE_EXITS(X)							\
	X(UNSEEN, "unseen")		/* a path that had not run before */	\
	X(TYPE, "type")								\
	X(SHAPE, "shape")							\
	X(OVERFLOW, "overflow")		/* the result is no int32 */		\
	X(BOUNDS, "bounds")							\
	X(CALLEE, "callee")							\
	X(OPCODE, "opcode")		/* one that only the interpreter has */	\
	X(EXCEPTION, "exception")						\
	/* the end of the list */
/* clang-format on */

#define JS_NATIVE_EXIT_NAME(name, text) JS_EXIT_##name,
enum js_native_exit { JS_NATIVE_EXITS(JS_NATIVE_EXIT_NAME) JS_EXIT_COUNT };

enum js_native_mode {
	JS_NATIVE_OFF,
	/* Code is compiled once it is hot. */
	JS_NATIVE_ON,
	/* For tests: it is compiled after a run or two, from what those showed. */
	JS_NATIVE_EARLY,
	/* For tests: all of it is compiled before its first run. */
	JS_NATIVE_EAGER,
};

typedef struct JSNativeCounts {
	uint64_t functions, patterns; /* how often one was compiled */
	uint64_t refusals;	      /* how often there was no room */
	uint64_t exits[JS_EXIT_COUNT];
} JSNativeCounts;

enum js_native_mode js_native_mode(JSRuntime *rt);
JSNativeCounts *js_native_counts(JSRuntime *rt);

/* Returns NULL if there is no memory. It does not throw. */
struct sljit_compiler *js_native_begin(JSRuntime *rt);

/*
 * The address at which the code runs, or NULL if the compiler has failed or there is no room. The
 * caller may then read its labels' addresses, and frees the compiler in either case. @name is for
 * the perf map, and may be any text.
 */
void *js_native_finish(JSRuntime *rt, struct sljit_compiler *compiler, const char *name);

void js_native_free(JSRuntime *rt, void *code);

#endif
