/*
 * For LD_PRELOAD: fails one allocation. The file that FAIL_AT names holds a 32-bit count, which each
 * allocation lowers while it is positive; the one that takes it to zero fails.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

static int32_t *countdown;

__attribute__((constructor)) static void map_countdown(void)
{
	const char *path = getenv("FAIL_AT");

	countdown = mmap(NULL, sizeof(*countdown), PROT_READ | PROT_WRITE, MAP_SHARED,
			 open(path ? path : "", O_RDWR), 0);
}

static bool fails(void)
{
	if (!countdown || __atomic_load_n(countdown, __ATOMIC_RELAXED) <= 0 ||
	    __atomic_sub_fetch(countdown, 1, __ATOMIC_RELAXED))
		return false;
	errno = ENOMEM;
	return true;
}

#define NEXT(name)                                      \
	({                                              \
		static __typeof__(name) *next;          \
		if (!next)                              \
			next = dlsym(RTLD_NEXT, #name); \
		next;                                   \
	})

void *malloc(size_t size)
{
	return fails() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *block, size_t size)
{
	return fails() ? NULL : NEXT(realloc)(block, size);
}
