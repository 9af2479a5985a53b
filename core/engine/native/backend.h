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

/* As js_realloc_rt(), but it fails short of the memory limit, where the host might end the script. */
void *js_backend_realloc(void *rt, void *block, size_t size);
#define SLJIT_MALLOC(size, rt) js_backend_realloc(rt, NULL, size)
#define SLJIT_FREE(block, rt) ((void)js_backend_realloc(rt, block, 0))

/* Code is made in a plain buffer, for the address that the host then copies it to. */
#define SLJIT_EXECUTABLE_ALLOCATOR 0
#define SLJIT_PROT_EXECUTABLE_ALLOCATOR 1
#define SLJIT_MALLOC_EXEC(size, data) NULL
#define SLJIT_FREE_EXEC(code, data) ((void)0)
#define SLJIT_CACHE_FLUSH(from, to) ((void)0)

#include <sljitLir.h>

#endif
