/*
 * What follows a bracket's partner: only that tells parameters from an expression in parentheses,
 * or a pattern from a literal. Long spans are remembered, so that a nest is scanned once.
 */
#ifndef WEFT_ENGINE_COMPILER_LOOK_AHEAD_H
#define WEFT_ENGINE_COMPILER_LOOK_AHEAD_H

#include "engine/compiler/grammar.h"
#include "engine/compiler/index.h"

/* What a span holds: the first two at its own level, the third at any depth. */
#define SKIP_HAS_SEMI (1 << 0)
#define SKIP_HAS_ELLIPSIS (1 << 1)
#define SKIP_HAS_ASSIGNMENT (1 << 2)

/**
 * struct js_span - from a bracket to its partner, as offsets in the text
 * @end: just after the partner, or 0 if there is none
 */
struct js_span {
	uint32_t start, end;
	uint8_t bits;
};

/* One that is set aside while a span within it is scanned. */
struct js_open_span {
	struct js_span span;
	struct js_bracket bracket;
};

struct js_spans {
	struct js_span *known;
	struct js_open_span *open;
	int known_count, known_size, open_size;
	struct js_index index;
};

static void js_free_spans(JSContext *ctx, struct js_spans *spans);

/*
 * The parser's token is an opening bracket. Return: the token after its partner, with TOK_IN and
 * TOK_OF as the only keywords, or TOK_EOF if there is no partner. @bits may be NULL.
 */
static int js_parse_skip_parens_token(JSParseState *s, int *bits);
/* The token is '('. */
static bool js_starts_arrow(JSParseState *s, const struct js_scanner *from);
static bool js_parser_at_arrow(JSParseState *s);
/* The parser's token is '[' or '{'. */
static bool js_parser_at_pattern(JSParseState *s, int *bits);

#endif
