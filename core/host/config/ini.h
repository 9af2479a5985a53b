/* The syntax of weft.ini, a line at a time. These are pure functions, for any thread. */
#ifndef WEFT_HOST_CONFIG_INI_H
#define WEFT_HOST_CONFIG_INI_H

#include <weft/buf.h>

enum ini_kind {
	INI_NOTHING, /* a blank line, or a comment */
	INI_SECTION,
	INI_KEY,
};

/**
 * struct ini_line - the user frees @value
 * @name:      of the section or the key; it points into the text
 * @value:     without its quotes and its comment
 * @maybe_cut: it had no quotes and a comment followed, which may have been meant as part of it
 */
struct ini_line {
	enum ini_kind kind;
	struct weft_str name;
	struct weft_buf value;
	bool maybe_cut;
};

/** ini_take_line() - take the first line off @text, and return it without its line ending */
struct weft_str ini_take_line(struct weft_str *text);

/** is_utf8_text() - @text is UTF-8, with no NUL in it */
bool is_utf8_text(struct weft_str text);

/** ini_parse_line() - fill in @line, which is all zeroes. Return: NULL, or what is wrong. */
const char *ini_parse_line(struct weft_str text, struct ini_line *line);

#endif
