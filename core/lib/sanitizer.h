/* What the sanitizers cannot see for themselves. In other builds these do nothing. */
#ifndef WEFT_LIB_SANITIZER_H
#define WEFT_LIB_SANITIZER_H

#include <stddef.h>

/* Concurrency Kit's atomics are inline assembly, so the ordering that they give must be declared. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define tsan_release(address) __tsan_release(address)
#define tsan_acquire(address) __tsan_acquire(address)
#define tsan_fiber_self() __tsan_get_current_fiber()
#define tsan_fiber_new() __tsan_create_fiber(0)
#define tsan_fiber_free(fiber) __tsan_destroy_fiber(fiber)
#define tsan_fiber_switch(fiber) __tsan_switch_to_fiber(fiber, 0)
#else
#define tsan_release(address) ((void)0)
#define tsan_acquire(address) ((void)0)
#define tsan_fiber_self() NULL
#define tsan_fiber_new() NULL
#define tsan_fiber_free(fiber) ((void)0)
#define tsan_fiber_switch(fiber) ((void)0)
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define asan_unpoison(address, size) __asan_unpoison_memory_region(address, size)
#define asan_switch_begin(fake, bottom, size) __sanitizer_start_switch_fiber(fake, bottom, size)
#define asan_switch_end(fake, bottom, size) __sanitizer_finish_switch_fiber(fake, bottom, size)
#else
#define asan_unpoison(address, size) ((void)0)
#define asan_switch_begin(fake, bottom, size) ((void)(fake))
#define asan_switch_end(fake, bottom, size) ((void)(fake))
#endif

#endif
