/*
 * Linked into the arm64 build that runs under qemu-user. Before version 8.1, qemu ignores the
 * instructions that flush the instruction cache, and forgets what it has translated only when the
 * page that ran becomes writable. Native code is written through another mapping.
 */
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void __wrap___clear_cache(char *start, char *end)
{
	start -= (uintptr_t)start % getpagesize();
	mprotect(start, end - start, PROT_READ | PROT_WRITE);
	mprotect(start, end - start, PROT_READ | PROT_EXEC);
}
