/* Headers, for Request and Response. */
#ifndef WEFT_WEB_HEADERS_H
#define WEFT_WEB_HEADERS_H

#include "web/fetch/fetch.h"
#include "web/fetch/header_list.h"

/**
 * struct web_headers - the data of a Headers
 * @order: made for iteration, and dropped by a change: the index of each entry, sorted by name; and
 *         after those, where each of the @pairs begins among them, and where the last one ends
 * @freed: optional; set to true when the object goes
 */
struct web_headers {
	struct web_header_list list;
	uint32_t *order, pairs;
	bool *freed;
};

/** web_headers_adopt() - a Headers that takes over @list, unless this throws */
JSValue web_headers_adopt(JSContext *ctx, struct web_header_list *list);

/** web_headers_fill() - fill the empty @list, which no script can reach, from a HeadersInit */
int web_headers_fill(JSContext *ctx, struct web_header_list *list, JSValueConst init);

/** web_check() - throw for -ENOMEM, or for a header list's -E2BIG, and return -1; or 0 for 0 */
int web_check(JSContext *ctx, int err);

/** web_header_text() - a value as scripts see it: Latin-1, or in a function UTF-8 if it is that */
JSValue web_header_text(JSContext *ctx, struct weft_str value);

/** web_headers_pair() - for &web_pairs.get: the headers sorted by name, and combined */
bool web_headers_pair(JSContext *ctx, void *data, size_t index, JSValue pair[2]);

#endif
