/* What the two halves of an answer share: route.c decides on it, and response.c writes it. */
#ifndef WEFT_WORKERS_ASSETS_LOOKUP_H
#define WEFT_WORKERS_ASSETS_LOOKUP_H

#include "workers/assets/answer.h"

/**
 * struct asset_lookup - one request on its way to an answer
 * @path:   as in its URL; @search too, which is empty or begins with "?"
 * @failed: it needs more memory than it may have. &pattern_match.steps says the same of time.
 */
struct asset_lookup {
	const struct assets *assets;
	const struct fetch_input *input;
	struct asset_answer *answer;
	struct weft_str path, search;
	bool failed;
	struct pattern_match match;
};

/** lookup_check() - @text; or an empty one, with @lookup failed, if its @data is NULL */
static inline struct weft_str lookup_check(struct asset_lookup *lookup, struct weft_str text)
{
	lookup->failed |= !text.data;
	return text.data ? text : WEFT_STR("");
}

static inline struct weft_buf lookup_buf(struct asset_lookup *lookup)
{
	return (struct weft_buf){ .ledger = &lookup->answer->scratch };
}

static inline const struct weft_http_header *lookup_header(const struct asset_lookup *lookup,
							   struct weft_str name)
{
	return weft_http_find(&lookup->input->http->content, name);
}

/* response.c */

/** respond_bare() - with no body, and if @name is not NULL with that one header */
void respond_bare(struct asset_lookup *lookup, int status, const char *name, struct weft_str value);

/** respond_with_file() - with @status, unless the request's conditions or its range change that */
void respond_with_file(struct asset_lookup *lookup, int status, const struct asset *file);

/** respond_by_rules() - apply _headers to the response */
void respond_by_rules(struct asset_lookup *lookup);

#endif
