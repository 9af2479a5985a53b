/*
 * Cache.put(): a Response is sent as if to a client, and what arrives becomes an entry.
 *
 * The body goes straight into the cache's memory, so a large one never counts against the instance.
 */
#include <errno.h>
#include <weft/pipe.h>

#include "js/bulk.h"
#include "js/op.h"
#include "net/fields.h"
#include "web/fetch/body.h"
#include "workers/cache/freshness.h"
#include "workers/cache/internal.h"

/**
 * struct put
 * @draft: the entry so far, with @len bytes filled; NULL once it is clear that nothing will be kept
 * @next:  a draft of another size, while that is being copied to
 * @pipe:  the rest of the body, if it was not all there at once
 */
struct put {
	struct js_op op;
	struct cache *cache;
	size_t limit, len;
	struct cache_entry *draft, *next;
	struct weft_pipe *pipe;
};

/* What receive() needs, for the length of one call. */
struct delivery {
	struct put *put;
	const struct cache_query *query;
};

static void evict(struct put *put)
{
	while (put->cache && cache_evict(put->cache, put->limit))
		weft_preempt_point();
}

/* The head. */

/* A match gives the last three anew. */
static bool keeps(const struct freshness *freshness, const struct weft_http_header *header)
{
	return !weft_is_hop_by_hop(header->name) && !freshness_withholds(freshness, header->name) &&
	       !weft_is_named(header, "content-length") && !weft_is_named(header, "age") &&
	       !weft_is_named(header, "cf-cache-status");
}

/* With no @out it only measures. Return: @at, moved past @text and a NUL. */
static size_t write_text(char *out, size_t at, struct weft_str text)
{
	if (out)
		*(char *)mempcpy(out + at, text.data ?: "", text.len) = '\0';
	return at + text.len + 1;
}

static size_t write_head(char *out, const struct weft_http_response *response,
			 const struct freshness *freshness)
{
	size_t at = write_text(out, 0, response->reason);

	for (size_t i = 0; i < response->content.header_count; i++) {
		const struct weft_http_header *header = &response->content.headers[i];

		if (keeps(freshness, header))
			at = write_text(out, write_text(out, at, header->name), header->value);
	}
	return at;
}

static void append(struct put *put, struct weft_str bytes)
{
	if (bytes.len)
		memcpy(put->draft->value + put->len, bytes.data, bytes.len);
	put->len += bytes.len;
}

static void begin_draft(struct put *put, struct weft_str key,
			const struct weft_http_response *response,
			const struct freshness *freshness)
{
	int64_t length =
		put->pipe ? weft_pipe_length(put->pipe) : (int64_t)response->content.bytes.len;
	uint64_t now = weft_now();
	const struct cache_record record = {
		.born = (int64_t)(now - freshness->age * WEFT_SEC),
		.head_len = write_head(NULL, response, freshness),
		.status = response->status,
	};

	put->draft = cache_entry_new(put->cache, put->limit, key,
				     sizeof(record) + record.head_len + max(length, (int64_t)0));
	if (!put->draft)
		return;
	put->draft->expires = now + freshness->left * WEFT_SEC;
	append(put, (struct weft_str){ (const char *)&record, sizeof(record) });
	put->len += write_head(put->draft->value + put->len, response, freshness);
	if (!put->pipe)
		append(put, response->content.bytes);
}

/* A preemption point here could lose the pipe's other end, which nothing owns yet. */
static void receive(void *user, const struct weft_http_response *response)
{
	const struct delivery *delivery = user;
	const struct cache_query *query = delivery->query;
	WEFT_AUTO_BUF struct weft_buf key = { .ledger = query->key.ledger };
	bool authorized = web_headers_find(cache_asked(query), WEFT_STR("authorization")), has_key;
	struct put *put = delivery->put;
	struct freshness freshness;

	put->pipe = response->content.pipe;
	if (!put->cache)
		return;
	weft_preempt_disable();
	freshness_judge(&freshness, response, authorized, time(NULL));
	has_key = freshness.left && cache_key_for_put(query, response, &key);
	weft_preempt_enable();
	if (has_key)
		begin_draft(put, weft_buf_str(&key), response, &freshness);
	/* The entry that this would have replaced is out of date, whether or not this one fits. */
	if (freshness.storable && !put->draft)
		cache_remove(put->cache, weft_buf_str(&query->key));
}

/* The body. */

/* If there is no room for that, the draft is given up. */
static void resize(struct put *put, size_t size)
{
	struct cache_entry *old = put->draft;

	put->next = cache_entry_new(put->cache, put->limit, old->key, size);
	if (put->next) {
		put->next->expires = old->expires;
		js_bulk_memcpy(put->next->value, old->value, put->len);
	} else {
		cache_remove(put->cache, old->key);
	}
	put->draft = put->next;
	put->next = NULL;
	ref_put(old);
}

static void take_bytes(struct put *put)
{
	size_t len = min(weft_pipe_peek(put->pipe).len, JS_BULK_PIECE), needed = put->len + len;
	size_t largest = cache_largest_value(put->limit, put->draft->key);

	if (needed > put->draft->size)
		resize(put, max(needed, min(2 * put->draft->size, largest)));
	if (!put->draft)
		return;
	append(put, (struct weft_str){ weft_pipe_peek(put->pipe).data, len });
	weft_pipe_consume(put->pipe, len);
}

/* @result settles the promise, and is consumed. */
static void finish(struct put *put, JSValue result)
{
	js_promise_settle(put->op.ctx, &put->op.promise, result);
	js_op_end(&put->op);
}

static void commit(struct put *put)
{
	if (put->draft && put->len < put->draft->size)
		resize(put, put->len);
	if (put->draft)
		cache_insert(put->draft);
	evict(put);
	finish(put, JS_UNDEFINED);
}

static void put_run(struct js_op *op)
{
	struct put *put = container_of(op, struct put, op);
	int status;

	while (put->draft && weft_pipe_peek(put->pipe).len) {
		take_bytes(put);
		weft_preempt_point();
	}
	status = weft_pipe_status(put->pipe);
	if (!put->draft || !status)
		commit(put);
	else if (status != -EAGAIN)
		finish(put, JS_ThrowTypeError(op->ctx, "the response's body was cut short: %s",
					      weft_pipe_cause(put->pipe) ?: strerror(-status)));
}

static void put_stop(struct js_op *op)
{
	struct put *put = container_of(op, struct put, op);

	ref_put(put->draft);
	ref_put(put->next);
	if (put->pipe)
		weft_pipe_close(put->pipe);
}

static void wake_put(void *put)
{
	js_op_wake(put);
}

static int deliver(struct put *put, struct cache_query *query, JSValueConst response)
{
	static const struct weft_http_request get = { .method = WEB_LITERAL("GET") };
	struct delivery delivery = { put, query };
	const struct web_reply reply = { receive, &delivery, &get, WEB_LARGE_BODY };

	/* A limit that has been lowered would otherwise leave no room for any draft. */
	evict(put);
	return web_response_send(put->op.ctx, response, &reply);
}

JSValue cache_put(JSContext *ctx, struct cache_query *query, JSValueConst response)
{
	static const struct js_op_type type = {
		.size = sizeof(struct put),
		.source = WEFT_SOURCE_PUMP,
		.run = put_run,
		.stop = put_stop,
	};
	struct put *put = js_op_new(ctx, &type);
	JS_AUTO JSValue promise = put ? js_promise_new(ctx, &put->op.promise) : JS_EXCEPTION;

	if (!put)
		return JS_EXCEPTION;
	put->cache = query->cache;
	put->limit = query->limit;
	if (JS_IsException(promise) || deliver(put, query, response)) {
		js_op_end(&put->op);
		return JS_EXCEPTION;
	}
	if (put->pipe && put->draft)
		weft_pipe_on_readable(put->pipe, wake_put, put);
	else
		commit(put);
	return js_take(&promise);
}
