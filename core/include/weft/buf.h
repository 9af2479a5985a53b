/*
 * Byte strings: a borrowed view, and a buffer that grows.
 *
 * A buffer remembers a failed allocation and ignores later appends, so a run of appends needs one
 * check, of @failed, at its end. Any append may move @data.
 */
#ifndef WEFT_BUF_H
#define WEFT_BUF_H

#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <weft/ledger.h>

struct weft_str {
	const char *data;
	size_t len;
};

#define WEFT_STR(literal) ((struct weft_str){ "" literal, sizeof(literal) - 1 })

static inline struct weft_str weft_str_of(const char *text)
{
	return (struct weft_str){ text, strlen(text) };
}

static inline bool weft_str_equal(struct weft_str a, struct weft_str b)
{
	return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len));
}

/* Compares without regard to ASCII case. */
static inline bool weft_str_iequal(struct weft_str a, struct weft_str b)
{
	return a.len == b.len && (!a.len || !strncasecmp(a.data, b.data, a.len));
}

/**
 * struct weft_buf - all zeroes is an empty buffer
 * @ledger:  set it before the first append to have the buffer charged
 * @borrows: @data is still the array of WEFT_BUF_IN()
 */
struct weft_buf {
	char *data;
	size_t len, capacity;
	struct weft_ledger *ledger;
	bool failed, borrows;
};

/* Initialises a buffer that allocates only if it outgrows @array. Nobody may take over its @data. */
#define WEFT_BUF_IN(array, ledger_)                                                              \
	{                                                                                        \
		.data = (array), .capacity = sizeof(array), .ledger = (ledger_), .borrows = true \
	}

/* Frees a buffer when its variable goes out of scope. */
#define WEFT_AUTO_BUF __attribute__((cleanup(weft_buf_free)))

/* The slow path of weft_buf_reserve(). For @copy, see weft_ledger_realloc_with(). */
char *weft_buf_grow(struct weft_buf *buf, size_t extra);
char *weft_buf_grow_with(struct weft_buf *buf, size_t extra, weft_copy_fn *copy);

/**
 * weft_buf_reserve() - make room for @extra bytes past @len; the caller adds to @len
 *
 * Return: the start of that room, or NULL.
 */
static inline char *weft_buf_reserve(struct weft_buf *buf, size_t extra)
{
	if (extra < buf->capacity - buf->len && !buf->failed)
		return buf->data + buf->len;
	return weft_buf_grow(buf, extra);
}

static inline void weft_buf_add(struct weft_buf *buf, const void *data, size_t len)
{
	char *room = weft_buf_reserve(buf, len);

	if (!room || !len)
		return;
	memcpy(room, data, len);
	buf->len += len;
}

static inline void weft_buf_add_str(struct weft_buf *buf, struct weft_str str)
{
	weft_buf_add(buf, str.data, str.len);
}

static inline void weft_buf_puts(struct weft_buf *buf, const char *text)
{
	weft_buf_add(buf, text, strlen(text));
}

static inline void weft_buf_putc(struct weft_buf *buf, char c)
{
	weft_buf_add(buf, &c, 1);
}

static inline struct weft_str weft_buf_str(const struct weft_buf *buf)
{
	return (struct weft_str){ buf->data ? buf->data : "", buf->len };
}

void weft_buf_printf(struct weft_buf *buf, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void weft_buf_vprintf(struct weft_buf *buf, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

/** weft_buf_cstr() - the contents with a NUL after them, or NULL if an append failed */
char *weft_buf_cstr(struct weft_buf *buf);

/**
 * weft_buf_read_fd() - append all that @fd gives; @buf grows only when it is full
 *
 * Return: 0, -EFBIG past @limit bytes, or another negative errno.
 */
int weft_buf_read_fd(struct weft_buf *buf, int fd, size_t limit);

/** weft_buf_free() - leave the buffer empty and usable, on the same ledger */
void weft_buf_free(struct weft_buf *buf);

#endif
