/* Copies, fills and searches large blocks in pieces, with a preemption point after each. */
#include "js/bulk.h"

#define PIECE JS_BULK_PIECE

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

static __attribute__((noinline)) int compare_pieces(const char *a, const char *b, size_t len)
{
	int order = 0;

	for (size_t done = 0; done < len && !order; done += PIECE) {
		order = memcmp(a + done, b + done, min(len - done, PIECE));
		weft_preempt_point();
	}
	return order;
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

int js_bulk_memcmp(const void *a, const void *b, size_t len)
{
	return likely(len <= PIECE) ? memcmp(a, b, len) : compare_pieces(a, b, len);
}

void *js_bulk_memchr(const void *data, int byte, size_t len)
{
	for (; unlikely(len > PIECE); data = (const char *)data + PIECE, len -= PIECE) {
		void *found = memchr(data, byte, PIECE);

		if (found)
			return found;
		weft_preempt_point();
	}
	return memchr(data, byte, len);
}

/* The pieces overlap, so that each match is whole in one of them. */
void *js_bulk_memmem(const void *data, size_t len, const void *wanted, size_t wanted_len)
{
	for (; len > PIECE + wanted_len; data = (const char *)data + PIECE, len -= PIECE) {
		void *found = memmem(data, PIECE + wanted_len, wanted, wanted_len);

		if (found)
			return found;
		weft_preempt_point();
	}
	return memmem(data, len, wanted, wanted_len);
}
