/*
 * Native code, for the compilers of functions and of patterns: a back end that takes its memory from
 * the runtime, and a place for what it makes.
 */
#ifndef WEFT_ENGINE_NATIVE_CODE_H
#define WEFT_ENGINE_NATIVE_CODE_H

#include "engine/native/backend.h"
#include "engine/native/host.h"

enum js_native_mode js_native_mode(JSRuntime *rt);

/* They stay at one address. There are none if the mode is JS_NATIVE_OFF. */
JSNativeCounts *js_native_counts(JSRuntime *rt);

/* Returns NULL if there is no memory. It does not throw. */
struct sljit_compiler *js_native_begin(JSRuntime *rt);

/*
 * The address at which the code runs, or NULL if the compiler has failed or there is no room. The
 * caller may then read its labels' addresses, and frees the compiler in either case. @name is for
 * the perf map, and may be any text. The code cannot be changed afterwards. A want of room is counted
 * as a refusal, and may pass.
 */
void *js_native_finish(JSRuntime *rt, struct sljit_compiler *compiler, const char *name);

/* No stack may be running @code, or return to it later. NULL is ignored. */
void js_native_free(JSRuntime *rt, void *code);

#endif
