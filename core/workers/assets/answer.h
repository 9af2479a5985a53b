/* Answering a request from a snapshot. It runs no script and reads no file, so any stack will do. */
#ifndef WEFT_WORKERS_ASSETS_ANSWER_H
#define WEFT_WORKERS_ASSETS_ANSWER_H

#include "workers/assets/download.h"
#include "workers/assets/snapshot.h"
#include "workers/fetch_trigger.h"

#define ASSET_USUAL_HEADERS 24

/**
 * struct asset_answer - it borrows from the request and the snapshot
 * @response: has the body only if that is small and in memory
 * @content:  otherwise the body is the @len bytes of this from @offset, for asset_download()
 * @defaults: how many of the headers, at the start, a rule in _headers would replace
 * @scratch:  has all that is allocated for it
 */
struct asset_answer {
	struct weft_http_response response;
	struct asset_content *content;
	size_t offset, len;

	struct weft_http_header *headers;
	size_t capacity, defaults;
	struct weft_ledger scratch;
	struct weft_http_header usual[ASSET_USUAL_HEADERS];
};

/** asset_answer_init() - @ledger, which may be NULL, is charged for it until asset_answer_free() */
void asset_answer_init(struct asset_answer *answer, struct weft_ledger *ledger);

static inline void asset_answer_free(struct asset_answer *answer)
{
	weft_ledger_release(&answer->scratch);
}

/** assets_route() - answer a client's request; false if it is for the project's script */
bool assets_route(const struct assets *assets, const struct fetch_input *input,
		  struct asset_answer *answer);

/** assets_answer() - answer any request, as the binding does */
void assets_answer(const struct assets *assets, const struct fetch_input *input,
		   struct asset_answer *answer);

#endif
