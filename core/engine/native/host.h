/* What the engine needs of its host to run native code, and what it counts for the host. */
#ifndef WEFT_ENGINE_NATIVE_HOST_H
#define WEFT_ENGINE_NATIVE_HOST_H

#include <quickjs.h>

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
enum js_native_exit {
	JS_NATIVE_EXITS(JS_NATIVE_EXIT_NAME) JS_EXIT_COUNT
};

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

/* Where code lives. The engine cannot write there. Each of these is given @space first. */
typedef struct JSNativeHooks {
	/* The address of room for @size bytes, aligned to 64; or NULL. */
	void *(*reserve)(void *space, size_t size);
	/* Fill the start of that room, and give up the rest. Return -1 if there is no memory. */
	int (*install)(void *space, void *code, const void *bytes, size_t size, const char *name);
	/* Give up the room, whether or not it was filled. */
	void (*free)(void *space, void *code);
	/* Whether a compiler may take @size bytes of the runtime's heap, with no harm to the script. */
	bool (*can_spare)(void *space, size_t size);
} JSNativeHooks;

/* A runtime that is given none of this only interprets. */
typedef struct JSNativeHost {
	enum js_native_mode mode;
	const JSNativeHooks *hooks;
	void *space;
	JSNativeCounts *counts;
} JSNativeHost;

/* Call it once, before there are threads. It returns -1 if there is no memory. */
int JS_SetUpNativeCode(void);
/* Call it before the runtime runs any script. */
void JS_SetNativeHost(JSRuntime *rt, const JSNativeHost *host);
/* Free all native code, which is made again if it grows hot. No stack may be running script. */
void JS_DropNativeCode(JSRuntime *rt);

#endif
