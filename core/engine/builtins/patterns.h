/*
 * Patterns: a source with its flags, and the programs made from them.
 *
 * A runtime has one for each source and flags in use, shared by all its RegExp objects. A program is
 * compiled when the pattern first meets a text of its width. The patterns that were used lately are
 * kept without any object, in two pools, so that a stream of new sources cannot push literals out.
 */
#ifndef WEFT_ENGINE_BUILTINS_PATTERNS_H
#define WEFT_ENGINE_BUILTINS_PATTERNS_H

#include "engine/regexp/native.h"
#include "engine/types.h"

enum js_pattern_origin {
	JS_PATTERN_LITERAL,
	JS_PATTERN_CONSTRUCTED,
	JS_PATTERN_ORIGINS
};

struct js_pattern {
	struct js_pattern *next_in_bucket, *next_in_pool;
	JSString *source;
	struct regexp_program *programs[2]; /* for Latin-1, and for wide texts */
	struct regexp_native *natives[2];   /* for each program, once it is hot */
	int64_t patience[2];		    /* the matcher's steps until then */
	JSAtom *group_names;		    /* for each group, once a match has needed them */
	JSAtom key;			    /* the source's atom */
	uint32_t references;
	uint8_t flags;
	uint8_t origin; /* which pool it is in, if it is kept */
	bool is_kept, was_used;
};

struct js_patterns;

/* Returns -1, having thrown, unless @flags is undefined or converts to a string of valid flags. */
static int js_parse_regexp_flags(JSContext *ctx, JSValueConst flags);
/* @letters has room for all of them and a final zero. Returns how many there are. */
static int js_spell_regexp_flags(char *letters, unsigned flags);
static int js_check_pattern(JSContext *ctx, JSString *source, unsigned flags);

/* Returns a new reference, or throws. A literal's syntax must have been checked. */
static struct js_pattern *js_find_pattern(JSContext *ctx, JSString *source, unsigned flags,
					  enum js_pattern_origin origin);
static inline void js_release_pattern(JSRuntime *rt, struct js_pattern *pattern);
static void js_free_patterns(JSRuntime *rt);
/* Each pattern that had native code is left to the matcher until it is hot again. */
static void js_drop_native_patterns(JSRuntime *rt);

static const struct regexp_program *js_compile_pattern(JSContext *ctx, struct js_pattern *pattern,
						       bool for_wide);
static int js_throw_regexp_status(JSContext *ctx, enum regexp_status status);
static void js_pattern_has_grown(JSRuntime *rt, struct js_pattern *pattern, size_t size);

/* hot_patterns.c */
static int64_t js_first_patience(JSRuntime *rt, const struct regexp_program *program);
/* Is regexp_match() for a pattern that has its program. It makes native code when that is due. */
static inline enum regexp_status js_match_pattern(JSContext *ctx, struct js_pattern *pattern,
						  JSString *subject, uint32_t start, bool is_sticky,
						  int32_t *captures);

#endif
