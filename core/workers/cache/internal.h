/* What the files of the Cache API share. All is for the agent's stack. */
#ifndef WEFT_WORKERS_CACHE_INTERNAL_H
#define WEFT_WORKERS_CACHE_INTERNAL_H

#include "store/cache.h"
#include "web/fetch/request.h"

/**
 * struct cache_query - what a method of a Cache was asked about
 * @cache:   the tenant's, which may take @limit bytes; NULL if nothing is kept under this key
 * @key:     the Cache's name, and the URL
 * @request: NULL if only a URL was given
 */
struct cache_query {
	struct cache *cache;
	size_t limit;
	struct weft_buf key;
	struct web_request *request;
	bool is_get;
};

/** cache_asked() - the request's headers, until script next runs */
static inline const struct web_header_list *cache_asked(const struct cache_query *query)
{
	static const struct web_header_list none;

	return query->request ? web_message_list(&query->request->message) : &none;
}

/**
 * struct cache_record - what an entry's value begins with. It may lie at any address.
 * @born:     when its age was 0, on the clock of weft_now() and perhaps before that began
 * @head_len: of what follows: its status text, and each header's name and value, all with a NUL
 *            after them. The rest is the body, in its Content-Encoding.
 */
struct cache_record {
	int64_t born;
	uint32_t head_len;
	uint16_t status;
};

/** cache_put() - consume the Response @response. Return: a promise, or JS_EXCEPTION. */
JSValue cache_put(JSContext *ctx, struct cache_query *query, JSValueConst response);

/** cache_match() - a new Response, or undefined */
JSValue cache_match(JSContext *ctx, const struct cache_query *query);

/*
 * variants.c. Context: with preemption disabled, as nothing would free an entry after a kill.
 * The last two append to @key, and return false if nothing can be kept for this request.
 */

/** cache_is_index() - @entry is no response, but stands for those of its URL that have a Vary */
bool cache_is_index(const struct cache_entry *entry);

/** cache_variant_key() - where @index has the response for a request with the headers @asked */
bool cache_variant_key(const struct cache_entry *index, const struct web_header_list *asked,
		       struct weft_buf *key);

/** cache_key_for_put() - where @response belongs. If that needs an index, it is made. */
bool cache_key_for_put(const struct cache_query *query, const struct weft_http_response *response,
		       struct weft_buf *key);

#endif
