/*
 * A tokenizer that only finds where tokens lie: it allocates nothing and throws nothing. The checker
 * and the look-ahead use it. It steps over whatever the parser might accept, and says when it has
 * met something that it cannot vouch for.
 */
#ifndef WEFT_ENGINE_COMPILER_SCAN_H
#define WEFT_ENGINE_COMPILER_SCAN_H

#include "engine/types.h"

/**
 * struct js_scanner
 * @token:    a character or one of the parser's TOK_ values. Every word is TOK_IDENT, and a '/' is
 *            taken for division. TOK_TEMPLATE is one piece, which ends in '`' or '{'.
 * @start:    where the token starts; it ends at @at
 * @end:      the end of the text, where there is a NUL
 * @is_odd:   some token so far was wrong, or was of a kind that depends on strict mode
 */
struct js_scanner {
	const uint8_t *start, *at, *end, *line_start;
	int token, line;
	bool after_newline, is_odd, has_html_comments;
};

enum {
	JS_CHAR_WORD = 1 << 0,
	JS_CHAR_DIGIT = 1 << 1,
	/* It may end a string or a piece of a template, or does not stand for itself there. */
	JS_CHAR_QUOTING = 1 << 2,
	/* It may end a line or the text, or is not ASCII. */
	JS_CHAR_BREAK = 1 << 3,
	/* It is a whole token, whatever follows. */
	JS_CHAR_SINGLE = 1 << 4,
};

static const uint8_t js_char_kinds[256] = {
	['a' ... 'z'] = JS_CHAR_WORD,
	['A' ... 'Z'] = JS_CHAR_WORD,
	['_'] = JS_CHAR_WORD,
	['$'] = JS_CHAR_WORD | JS_CHAR_QUOTING,
	['0' ... '9'] = JS_CHAR_WORD | JS_CHAR_DIGIT,
	['"'] = JS_CHAR_QUOTING,
	['\''] = JS_CHAR_QUOTING,
	['`'] = JS_CHAR_QUOTING,
	['\\'] = JS_CHAR_QUOTING,
	['\0'] = JS_CHAR_QUOTING | JS_CHAR_BREAK,
	['\n'] = JS_CHAR_QUOTING | JS_CHAR_BREAK,
	['\r'] = JS_CHAR_QUOTING | JS_CHAR_BREAK,
	[0x80 ... 0xff] = JS_CHAR_QUOTING | JS_CHAR_BREAK,
	['('] = JS_CHAR_SINGLE,
	[')'] = JS_CHAR_SINGLE,
	['['] = JS_CHAR_SINGLE,
	[']'] = JS_CHAR_SINGLE,
	['{'] = JS_CHAR_SINGLE,
	['}'] = JS_CHAR_SINGLE,
	[','] = JS_CHAR_SINGLE,
	[';'] = JS_CHAR_SINGLE,
	[':'] = JS_CHAR_SINGLE,
	['~'] = JS_CHAR_SINGLE,
};

/* Starts at the parser's token. */
static void js_scan_start(struct js_scanner *scanner, const JSParseState *s);
static void js_scan(struct js_scanner *scanner);
static inline __attribute__((always_inline)) void js_scan_inline(struct js_scanner *scanner);
/* Skips all the rest, as odd. */
static void js_scan_fail(struct js_scanner *scanner);
/* The token is the '}' of a substitution: makes it the template's next piece. */
static void js_scan_template(struct js_scanner *scanner);
/* The token is '/' or '/=': makes it a pattern. Return: where its flags start. */
static const uint8_t *js_scan_regexp(struct js_scanner *scanner);

static inline __attribute__((always_inline)) bool js_token_reads(const struct js_scanner *scanner,
								 const char *word);

static inline const uint8_t *js_skip_spaces(const uint8_t *p, const uint8_t *end);
static inline const uint8_t *js_skip_word(const uint8_t *p);
/* Skips to the next character that has any of @kinds, which the NUL must have. */
static inline const uint8_t *js_skip_to(const uint8_t *p, int kinds);

#endif
