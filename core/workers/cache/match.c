/* Cache.match(): an entry as a Response, by the request's conditions and its range. */
#include <errno.h>
#include <inttypes.h>

#include "js/bulk.h"
#include "lib/random.h"
#include "net/fields.h"
#include "web/fetch/response.h"
#include "web/streams/streams.h"
#include "workers/assets/conditions.h"
#include "workers/cache/freshness.h"
#include "workers/cache/internal.h"

#define RANGE_UNIT "bytes="
#define MAX_PARTS 16

/* A body is not copied out of its entry. It keeps an object of this class, which holds that. */
static void keeper_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(data);
}

JS_CLASS(workers_cache_keeper_class) = {
	.name = "CacheEntry",
	.size = sizeof(struct js_native),
	.finalize = keeper_finalize,
};

/* @asked has the request's headers. @body is what will be given, of the entry or else in @copy. */
struct hit {
	JSContext *ctx;
	struct web_response *response;
	const struct web_header_list *asked;
	struct weft_str body;
	struct weft_buf copy;
};

struct part {
	size_t offset, len;
};

static void hit_free(struct hit *hit)
{
	weft_buf_free(&hit->copy);
}

static int add_header(struct hit *hit, struct weft_str name, struct weft_str value)
{
	return web_headers_append(js_ledger(hit->ctx), &hit->response->message.list, name, value);
}

static PRINTF_LIKE(3, 4) int add_formatted(struct hit *hit, const char *name, const char *format,
					   ...)
{
	char value[80];
	va_list args;

	va_start(args, format);
	vsnprintf(value, sizeof(value), format, args);
	va_end(args);
	return add_header(hit, weft_str_of(name), weft_str_of(value));
}

static struct weft_str take_text(const char **at)
{
	struct weft_str text = weft_str_of(*at);

	*at += text.len + 1;
	return text;
}

/* Return: 0 or a negative errno. */
static int unpack(struct hit *hit, const struct cache_entry *entry, struct weft_str *reason)
{
	const char *at = entry->value + sizeof(struct cache_record), *end;
	struct cache_record record;
	int err = 0;

	memcpy(&record, entry->value, sizeof(record));
	end = at + record.head_len;
	hit->response->status = record.status;
	hit->body = (struct weft_str){ end, entry->value + entry->size - end };
	*reason = take_text(&at);
	while (at < end && !err) {
		struct weft_str name = take_text(&at);

		err = add_header(hit, name, take_text(&at));
	}
	err = err ?: add_formatted(hit, "Age", "%" PRIu64, (weft_now() - record.born) / WEFT_SEC);
	return err ?: add_header(hit, WEFT_STR("CF-Cache-Status"), WEFT_STR("HIT"));
}

static struct weft_str first_value(const struct web_header_list *list, const char *name)
{
	const struct weft_http_header *header = web_headers_find(list, weft_str_of(name));

	return header ? header->value : (struct weft_str){ 0 };
}

static struct weft_str stored(const struct hit *hit, const char *name)
{
	return first_value(&hit->response->message.list, name);
}

static bool is_unchanged(const struct hit *hit)
{
	WEFT_AUTO_BUF struct weft_buf joined = { .ledger = js_ledger(hit->ctx) };
	struct weft_str tags = web_headers_get(hit->asked, WEFT_STR("if-none-match"), &joined);
	struct weft_str etag = stored(hit, "etag");
	int64_t since, modified;

	if (tags.data) {
		weft_skip_prefix(&etag, WEFT_STR("W/"));
		return etag.len && etag_is_listed(tags, etag);
	}
	since = freshness_date(first_value(hit->asked, "if-modified-since"));
	modified = since < 0 ? -1 : freshness_date(stored(hit, "last-modified"));
	return modified >= 0 && modified <= since;
}

/* A part of another version would be joined to what the client has. A weak tag proves nothing. */
static bool may_give_part(const struct hit *hit)
{
	struct weft_str version = first_value(hit->asked, "if-range");

	if (!version.data)
		return true;
	return weft_str_equal(
		version,
		stored(hit, version.len && version.data[0] == '"' ? "etag" : "last-modified"));
}

/* Return: how many of the ranges in @list can be given; 0 if that is too much, or one is malformed. */
static size_t parse_parts(struct weft_str list, size_t size, struct part parts[MAX_PARTS])
{
	size_t count = 0, asked = 0, total = 0;
	struct weft_str item;

	while (weft_next_item(&list, &item)) {
		char range[64];
		int status;

		if (asked++ == MAX_PARTS || item.len > sizeof(range) - sizeof(RANGE_UNIT))
			return 0;
		snprintf(range, sizeof(range), RANGE_UNIT "%.*s", (int)item.len, item.data);
		status = range_parse(weft_str_of(range), size, &parts[count].offset,
				     &parts[count].len);
		if (status == 200)
			return 0;
		if (status == 206)
			total += parts[count++].len;
	}
	return total <= min(size, WEB_LARGE_BODY) ? count : 0;
}

/* Several ranges are copied into one multipart body. Return: 0 or a negative errno. */
static int give_parts(struct hit *hit, const struct part *parts, size_t count)
{
	struct weft_str type = stored(hit, "content-type");
	struct weft_buf *out = &hit->copy;
	uint64_t boundary = 0;
	int err = weft_random_fill(&boundary, sizeof(boundary));

	for (const struct part *part = parts; part < parts + count; part++) {
		weft_buf_printf(out, "--%016" PRIx64 "\r\n", boundary);
		if (type.data)
			weft_buf_printf(out, "Content-Type: %.*s\r\n", (int)type.len, type.data);
		weft_buf_printf(out, "Content-Range: bytes %zu-%zu/%zu\r\n\r\n", part->offset,
				part->offset + part->len - 1, hit->body.len);
		js_bulk_add(out, (struct weft_str){ hit->body.data + part->offset, part->len });
		weft_buf_puts(out, "\r\n");
	}
	weft_buf_printf(out, "--%016" PRIx64 "--", boundary);
	if (err || out->failed)
		return -ENOMEM;
	hit->response->status = 206;
	hit->body = weft_buf_str(out);
	return web_headers_delete(out->ledger, &hit->response->message.list, WEFT_STR("content-type")) ?:
		       add_formatted(hit, "Content-Type",
				     "multipart/byteranges; boundary=%016" PRIx64, boundary);
}

/* Return: 0 or a negative errno. */
static int apply_range(struct hit *hit)
{
	struct weft_str range = first_value(hit->asked, "range"), list = range;
	size_t size = hit->body.len, count;
	struct part parts[MAX_PARTS] = { 0 };

	if (!weft_skip_prefix(&list, WEFT_STR(RANGE_UNIT)) || !may_give_part(hit))
		return 0;
	count = parse_parts(list, size, parts);
	if (count > 1)
		return give_parts(hit, parts, count);
	hit->response->status = count ? 206 : range_parse(range, size, &parts->offset, &parts->len);
	if (hit->response->status == 200)
		return 0;
	hit->body = (struct weft_str){ hit->body.data + parts->offset, parts->len };
	if (hit->response->status == 416)
		return add_formatted(hit, "Content-Range", "bytes */%zu", size);
	return add_formatted(hit, "Content-Range", "bytes %zu-%zu/%zu", parts->offset,
			     parts->offset + parts->len - 1, size);
}

/* As with fetch(), a script reads it decoded, and a client is sent it as it is. */
static int decode_body(JSContext *ctx, struct web_body *body, enum weft_coding coding)
{
	struct weft_pipe *pipe = web_body_feed(ctx, body);

	return pipe ? web_body_set_stream(ctx, body,
					  web_stream_from_encoded_pipe(ctx, pipe, coding)) :
		      -1;
}

static int fill(struct hit *hit, const struct cache_entry *entry, JSValueConst keeper)
{
	struct web_response *response = hit->response;
	JSContext *ctx = hit->ctx;
	enum weft_coding coding;
	struct weft_str reason;
	int status;
	bool encoded;

	if (web_check(ctx, unpack(hit, entry, &reason)))
		return -1;
	status = response->status;
	encoded = hit->body.len && web_content_coding(&response->message.list, &coding);
	if (status < 300 && is_unchanged(hit))
		response->status = 304;
	if (response->status == 200 && !encoded && web_check(ctx, apply_range(hit)))
		return -1;
	response->usual_text = !reason.len || response->status != status;
	if (!response->usual_text)
		response->status_text = js_from_utf8(ctx, reason);
	if (JS_IsException(response->status_text))
		return -1;
	if (web_is_null_body_status(response->status))
		return 0;
	if (web_check(ctx, add_formatted(hit, "Content-Length", "%zu", hit->body.len)))
		return -1;
	if (hit->copy.len)
		return web_body_adopt(ctx, &response->message.body, &hit->copy);
	response->message.body =
		(struct web_body){ WEB_BODY_BYTES, JS_DupValue(ctx, keeper), hit->body, NULL };
	return encoded ? decode_body(ctx, &response->message.body, coding) : 0;
}

static struct cache_entry *find_response(const struct cache_query *query)
{
	WEFT_AUTO_BUF struct weft_buf key = { .ledger = query->key.ledger };
	struct cache_entry *entry = cache_find(query->cache, weft_buf_str(&query->key));
	bool has_key;

	if (!entry || !cache_is_index(entry))
		return entry;
	weft_preempt_disable();
	has_key = cache_variant_key(entry, cache_asked(query), &key);
	ref_put(entry);
	weft_preempt_enable();
	return has_key ? cache_find(query->cache, weft_buf_str(&key)) : NULL;
}

JSValue cache_match(JSContext *ctx, const struct cache_query *query)
{
	__attribute__((cleanup(hit_free))) struct hit hit = { ctx, .copy.ledger = js_ledger(ctx) };
	struct js_native *held;
	JS_AUTO JSValue keeper = js_new(ctx, &workers_cache_keeper_class, JS_UNDEFINED, &held);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct cache_entry *entry;

	if (JS_IsException(keeper))
		return JS_EXCEPTION;
	entry = find_response(query);
	if (!entry)
		return JS_UNDEFINED;
	/* The cache counts the entry until its last reader has let go, so the instance need not. */
	if (js_native_hold(ctx, held, entry, ref_put, 0))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_response_class, JS_UNDEFINED, &hit.response);
	hit.asked = cache_asked(query);
	if (JS_IsException(object) || fill(&hit, entry, keeper))
		return JS_EXCEPTION;
	hit.response->message.list.immutable = true;
	return js_take(&object);
}
