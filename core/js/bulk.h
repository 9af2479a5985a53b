/*
 * Copying, filling and searching, with a preemption point after every piece of a large block.
 *
 * A time slice cannot end inside libc, where one call on many megabytes would hold up the thread. So
 * the engine's object is linked to these in place of libc's, and a binding may call them wherever
 * it may call the engine.
 */
#ifndef WEFT_JS_BULK_H
#define WEFT_JS_BULK_H

#include <weft/agent.h>
#include <weft/buf.h>

#include "lib/compiler.h"

/* Well within a slice, even if every page has to be faulted in. */
#define JS_BULK_PIECE (256 * KIB)

void *js_bulk_memcpy(void *to, const void *from, size_t len);
void *js_bulk_memmove(void *to, const void *from, size_t len);
void *js_bulk_memset(void *to, int byte, size_t len);
int js_bulk_memcmp(const void *a, const void *b, size_t len);
void *js_bulk_memchr(const void *data, int byte, size_t len);
void *js_bulk_memmem(const void *data, size_t len, const void *wanted, size_t wanted_len);

/** js_bulk_step() - for a loop whose steps take nanoseconds: now and then, a preemption point */
static inline void js_bulk_step(size_t index)
{
	if (unlikely(!((index + 1) % (64 * KIB))))
		weft_preempt_point();
}

/** js_bulk_slow_step() - the same, for steps that may each miss the cache or call the allocator */
static inline void js_bulk_slow_step(size_t index)
{
	if (unlikely(!((index + 1) % 256)))
		weft_preempt_point();
}

/* As their namesakes in <weft/buf.h>, for a buffer on a ledger that no I/O callback touches. */

static inline char *js_bulk_reserve(struct weft_buf *buf, size_t extra)
{
	if (extra < buf->capacity - buf->len && !buf->failed)
		return buf->data + buf->len;
	return weft_buf_grow_with(buf, extra, js_bulk_memcpy);
}

static inline void js_bulk_add(struct weft_buf *buf, struct weft_str bytes)
{
	char *room = js_bulk_reserve(buf, bytes.len);

	if (!room || !bytes.len)
		return;
	js_bulk_memcpy(room, bytes.data, bytes.len);
	buf->len += bytes.len;
}

static inline void js_bulk_putc(struct weft_buf *buf, char c)
{
	char *room = js_bulk_reserve(buf, 1);

	if (!room)
		return;
	*room = c;
	buf->len++;
}

#endif
