/* Small steps over the text of paths and rule files. These are pure functions, for any thread. */
#ifndef WEFT_WORKERS_ASSETS_TEXT_H
#define WEFT_WORKERS_ASSETS_TEXT_H

#include "lib/compiler.h"
#include "net/fields.h"

static inline bool text_starts(struct weft_str text, struct weft_str start)
{
	return text.len >= start.len &&
	       weft_str_equal((struct weft_str){ text.data, start.len }, start);
}

static inline bool text_ends(struct weft_str text, struct weft_str end)
{
	return text.len >= end.len &&
	       weft_str_equal((struct weft_str){ text.data + text.len - end.len, end.len }, end);
}

static inline bool text_has(struct weft_str text, char c)
{
	return text.len && memchr(text.data, c, text.len);
}

/** text_before() - what precedes the first @c, or all of @text */
static inline struct weft_str text_before(struct weft_str text, char c)
{
	const char *found = text.len ? memchr(text.data, c, text.len) : NULL;

	return found ? (struct weft_str){ text.data, found - text.data } : text;
}

/** text_cut() - the same, and leave @text with what follows that @c */
static inline struct weft_str text_cut(struct weft_str *text, char c)
{
	struct weft_str head = text_before(*text, c);

	weft_advance(text, min(head.len + 1, text->len));
	return head;
}

/** text_compare() - as strcmp() */
static inline int text_compare(struct weft_str a, struct weft_str b)
{
	return memcmp(a.data, b.data, min(a.len, b.len)) ?: (a.len > b.len) - (a.len < b.len);
}

/** text_next_line() - take a line off @text, without its CRLF or a byte order mark before it */
static inline struct weft_str text_next_line(struct weft_str *text)
{
	struct weft_str line = text_cut(text, '\n');

	weft_skip_prefix(&line, WEFT_STR("\xef\xbb\xbf"));
	line.len -= text_ends(line, WEFT_STR("\r"));
	return line;
}

/** text_next_word() - take what precedes the next space or tab off @text; empty at its end */
static inline struct weft_str text_next_word(struct weft_str *text)
{
	struct weft_str word;

	*text = weft_trimmed(text->data, text->data + text->len);
	word = (struct weft_str){ text->data, 0 };
	while (word.len < text->len && !weft_is_blank(word.data[word.len]))
		word.len++;
	weft_advance(text, word.len);
	return word;
}

#endif
