/* The spelling of tenants, buckets and keys in the names of an S3 bucket. */
#include "store/s3/names.h"

#include "lib/compiler.h"

/* Servers that keep files allow 255 bytes between slashes, so a slash follows every so many. */
#define SEGMENT 200
#define FOLD "-/"

/* The bytes from @first to @last are spelt as @mark, and then as one of @digits or as two. */
static const struct run {
	unsigned char first, last;
	char mark;
	const char *digits;
	bool two;
} runs[] = {
	{ 0x00, ',', '!', "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrs", false },
	{ '.', '/', '.', "-_", false },
	{ ':', '@', '=', "ABCDEFG", false },
	{ '[', '`', '_', "ABCDEF", false },
	{ '{', 0xff, '~', "0123456789abcdef", true },
};

static void spell(struct weft_buf *out, struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];
		const struct run *run = runs;

		while (c > run->last)
			run++;
		if (c < run->first) {
			weft_buf_putc(out, (char)c);
			continue;
		}
		weft_buf_putc(out, run->mark);
		if (run->two)
			weft_buf_putc(out, run->digits[c >> 4]);
		weft_buf_putc(out, run->digits[run->two ? c & 0xf : c - run->first]);
	}
}

void s3_put_folder(struct weft_buf *name, struct weft_str tenant, struct weft_str bucket)
{
	weft_buf_puts(name, "v1/");
	spell(name, tenant);
	weft_buf_putc(name, '/');
	spell(name, bucket);
	weft_buf_putc(name, '/');
}

/* The "k" gives the empty key a name. */
void s3_put_key(struct weft_buf *name, struct weft_str key, bool beyond)
{
	WEFT_AUTO_BUF struct weft_buf flat = { 0 };

	weft_buf_putc(&flat, 'k');
	spell(&flat, key);
	weft_buf_puts(&flat, beyond ? "~z" : "");
	name->failed |= flat.failed;
	for (size_t at = 0; at < flat.len; at += SEGMENT) {
		weft_buf_puts(name, at ? FOLD : "");
		weft_buf_add(name, flat.data + at, min(flat.len - at, (size_t)SEGMENT));
	}
}

static size_t take_digit(const struct run *run, struct weft_str flat, size_t *at)
{
	const char *digit = *at < flat.len ? strchr(run->digits, flat.data[(*at)++]) : NULL;

	return digit ? digit - run->digits : 0;
}

/* It takes anything, and then checks that the result is spelt in just that way. */
bool s3_read_key(struct weft_str spelling, struct weft_buf *key)
{
	WEFT_AUTO_BUF struct weft_buf flat = { 0 }, again = { 0 };
	size_t start = key->len;

	for (size_t at = 0; at < spelling.len; at += SEGMENT + strlen(FOLD))
		weft_buf_add(&flat, spelling.data + at, min(spelling.len - at, (size_t)SEGMENT));
	for (size_t at = 1; at < flat.len;) {
		size_t c = (unsigned char)flat.data[at++];
		const struct run *run = runs;

		while (run < runs + ARRAY_SIZE(runs) && (size_t)run->mark != c)
			run++;
		if (run < runs + ARRAY_SIZE(runs)) {
			c = run->two ? take_digit(run, weft_buf_str(&flat), &at) << 4 : run->first;
			c += take_digit(run, weft_buf_str(&flat), &at);
		}
		weft_buf_putc(key, (char)c);
	}
	s3_put_key(&again, (struct weft_str){ weft_buf_str(key).data + start, key->len - start },
		   false);
	key->failed |= flat.failed || again.failed;
	return weft_str_equal(weft_buf_str(&again), spelling);
}
