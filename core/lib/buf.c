/* Growable buffers of bytes, which may be charged to a ledger. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <weft/buf.h>

#include "lib/compiler.h"

#define MIN_CAPACITY 112
#define READ_SIZE (16 * KIB)

char *weft_buf_grow_with(struct weft_buf *buf, size_t extra, weft_copy_fn *copy)
{
	size_t capacity;
	char *data;

	/* The spare byte is for the NUL of weft_buf_cstr(). */
	if (buf->failed || __builtin_add_overflow(buf->len + 1, extra, &capacity))
		goto fail;
	capacity = max(capacity, buf->capacity + buf->capacity / 2 + MIN_CAPACITY);
	data = weft_ledger_realloc_with(buf->ledger, buf->borrows ? NULL : buf->data, capacity,
					copy);
	if (!data)
		goto fail;
	if (buf->borrows)
		memcpy(data, buf->data, buf->len);
	buf->borrows = false;
	buf->data = data;
	buf->capacity = capacity;
	return data + buf->len;
fail:
	buf->failed = true;
	return NULL;
}

char *weft_buf_grow(struct weft_buf *buf, size_t extra)
{
	return weft_buf_grow_with(buf, extra, NULL);
}

void weft_buf_vprintf(struct weft_buf *buf, const char *format, va_list args)
{
	va_list again;
	char *room;
	int len;

	va_copy(again, args);
	len = vsnprintf(NULL, 0, format, args);
	room = weft_buf_reserve(buf, len);
	if (room)
		buf->len += vsnprintf(room, len + 1, format, again);
	va_end(again);
}

void weft_buf_printf(struct weft_buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(buf, format, args);
	va_end(args);
}

char *weft_buf_cstr(struct weft_buf *buf)
{
	char *end = weft_buf_reserve(buf, 0);

	if (!end)
		return NULL;
	*end = '\0';
	return buf->data;
}

int weft_buf_read_fd(struct weft_buf *buf, int fd, size_t limit)
{
	for (size_t total = 0; total <= limit;) {
		char *room = weft_buf_reserve(buf, buf->len + 1 < buf->capacity ? 1 : READ_SIZE);
		ssize_t got;

		if (!room)
			return -ENOMEM;
		got = read(fd, room, buf->capacity - buf->len - 1);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? -errno : 0;
		buf->len += got;
		total += got;
	}
	return -EFBIG;
}

void weft_buf_free(struct weft_buf *buf)
{
	if (buf->data && !buf->borrows)
		weft_ledger_free(buf->ledger, buf->data);
	*buf = (struct weft_buf){ .ledger = buf->ledger };
}
