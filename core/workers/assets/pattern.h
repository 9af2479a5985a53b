/*
 * The patterns of _headers, _redirects and run_worker_first. Any thread may use these.
 *
 * "*" matches anything, and is called :splat. ":name" matches the rest of a path's segment, or of a
 * host's label. Each takes as much as it can.
 */
#ifndef WEFT_WORKERS_ASSETS_PATTERN_H
#define WEFT_WORKERS_ASSETS_PATTERN_H

#include <weft/buf.h>

#define PATTERN_MAX_WILDCARDS 64

/* @parts has one more than there are @wildcards. A @hosted one begins with "https://". */
struct asset_pattern {
	const struct pattern_part *parts;
	unsigned int wildcards;
	bool hosted;
};

/**
 * struct pattern_match
 * @steps:    what is left of a budget, since a client chooses the text and a tenant the pattern.
 *            Once it is negative nothing matches.
 * @captures: what each wildcard has taken
 */
struct pattern_match {
	long steps;
	struct weft_str captures[PATTERN_MAX_WILDCARDS];
};

/**
 * pattern_compile() - fill in @pattern, which then points into @text and @arena
 * @named: it may have placeholders, and no two of its wildcards may have one name
 *
 * Return: 0; -E2BIG for too many wildcards; -EEXIST for a name that is there twice; or -ENOMEM.
 */
int pattern_compile(struct asset_pattern *pattern, struct weft_str text, bool named,
		    struct weft_ledger *arena);

bool pattern_matches(const struct asset_pattern *pattern, struct weft_str text,
		     struct pattern_match *match);

/** pattern_fill() - append @template, with the captures of @pattern's @match for their names */
void pattern_fill(const struct asset_pattern *pattern, struct pattern_match *match,
		  struct weft_str template, struct weft_buf *out);

#endif
