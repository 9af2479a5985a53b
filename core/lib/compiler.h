/* Short names for what the compiler offers. */
#ifndef WEFT_LIB_COMPILER_H
#define WEFT_LIB_COMPILER_H

#include <weft/list.h>

#define container_of weft_container_of
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define min(a, b)                              \
	({                                     \
		__auto_type min_a = (a);       \
		__auto_type min_b = (b);       \
		min_a < min_b ? min_a : min_b; \
	})
#define max(a, b)                              \
	({                                     \
		__auto_type max_a = (a);       \
		__auto_type max_b = (b);       \
		max_a > max_b ? max_a : max_b; \
	})

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#endif
