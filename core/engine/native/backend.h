/* sljit, as we configure it. Its own source is compiled behind this file too. */
#ifndef WEFT_ENGINE_NATIVE_BACKEND_H
#define WEFT_ENGINE_NATIVE_BACKEND_H

#include <assert.h>
#include <stddef.h>

#ifdef SLJIT_LIR_H_
#error "include engine/native/code.h, not <sljitLir.h>: the layout of its types depends on this file"
#endif

/* A compiler belongs to one runtime, and JS_SetUpNativeCode() fills in the only globals. */
#define SLJIT_SINGLE_THREADED 1
#define SLJIT_UTIL_STACK 0
#define SLJIT_VERBOSE 0

/* This checks every argument too, by an assertion, where SLJIT_ARGUMENT_CHECKS would only fail. */
#define SLJIT_DEBUG WEFT_DEBUG
#if WEFT_DEBUG
#define SLJIT_ASSERT(condition) assert(condition)
#define SLJIT_UNREACHABLE() assert(!"reached")
#endif

void *js_backend_alloc(void *rt, size_t size);
void js_backend_free(void *rt, void *block);
#define SLJIT_MALLOC(size, rt) js_backend_alloc(rt, size)
#define SLJIT_FREE(block, rt) js_backend_free(rt, block)

/* Code is made in a plain buffer, for the address that the host then copies it to. */
#define SLJIT_EXECUTABLE_ALLOCATOR 0
#define SLJIT_PROT_EXECUTABLE_ALLOCATOR 1
#define SLJIT_MALLOC_EXEC(size, data) NULL
#define SLJIT_FREE_EXEC(code, data) ((void)0)
#define SLJIT_CACHE_FLUSH(from, to) ((void)0)

#include <sljitLir.h>

#endif
