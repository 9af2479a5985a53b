#include "js/bulk.h"

#include <string.h>
#include <weft/agent.h>

#include "lib/compiler.h"

/* Well within a slice, even if every page has to be faulted in. */
#define PIECE (256 * KIB)

static __attribute__((noinline)) void *move_pieces(char *to, const char *from, size_t len)
{
	bool backwards = (uintptr_t)to - (uintptr_t)from < len;

	for (size_t done = 0; done < len; done += PIECE) {
		size_t size = min(len - done, PIECE), at = backwards ? len - done - size : done;

		memmove(to + at, from + at, size);
		weft_preempt_point();
	}
	return to;
}

static __attribute__((noinline)) void *set_pieces(char *to, int byte, size_t len)
{
	for (size_t done = 0; done < len; done += PIECE) {
		memset(to + done, byte, min(len - done, PIECE));
		weft_preempt_point();
	}
	return to;
}

void *js_bulk_memcpy(void *to, const void *from, size_t len)
{
	return likely(len <= PIECE) ? memcpy(to, from, len) : move_pieces(to, from, len);
}

void *js_bulk_memmove(void *to, const void *from, size_t len)
{
	return likely(len <= PIECE) ? memmove(to, from, len) : move_pieces(to, from, len);
}

void *js_bulk_memset(void *to, int byte, size_t len)
{
	return likely(len <= PIECE) ? memset(to, byte, len) : set_pieces(to, byte, len);
}
