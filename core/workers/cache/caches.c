/* The Cache API's classes, Cache and CacheStorage: their arguments, and the keys that those make. */
#include <errno.h>

#include "js/gate.h"
#include "web/fetch/response.h"
#include "workers/cache/internal.h"
#include "workers/function_internal.h"

#define MAX_NAME 1024
/* Nothing is kept under a longer URL. */
#define MAX_URL (64 * KIB)

extern struct js_class workers_cache_class, workers_cache_storage_class;

/* The data of a Cache. All of a tenant's share one store, in which @name is part of each key. */
struct named_cache {
	JSValue name;
};

static void named_cache_finalize(JSRuntime *rt, void *data)
{
	JS_FreeValueRT(rt, ((struct named_cache *)data)->name);
}

/* @name is a string, or undefined for the default. */
static JSValue named_cache_new(JSContext *ctx, JSValueConst name)
{
	struct named_cache *cache;
	JSValue object = js_new(ctx, &workers_cache_class, JS_UNDEFINED, &cache);

	if (!JS_IsException(object))
		cache->name = JS_DupValue(ctx, name);
	return object;
}

/* Keys. */

/* The length keeps any name from running into the URL. */
static int add_name(JSContext *ctx, struct weft_buf *key, JSValueConst name)
{
	JS_AUTO_STR struct weft_str text = { 0 };

	if (!JS_IsString(name)) {
		weft_buf_putc(key, ':');
		return 0;
	}
	text = js_to_dom_string(ctx, name);
	if (!text.data)
		return -1;
	weft_buf_printf(key, "%zu:", text.len);
	weft_buf_add_str(key, text);
	return 0;
}

/* Return: a string, or JS_EXCEPTION. A request's cf.cacheKey stands in for its URL. */
static JSValue locator_of(JSContext *ctx, JSValueConst input, struct web_request *request)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };
	struct web_url_parts parts;

	if (request && request->has_cf && JS_IsObject(request->cf)) {
		JS_AUTO JSValue cf = JS_DupValue(ctx, request->cf);
		JS_AUTO JSValue custom = JS_GetPropertyStr(ctx, cf, "cacheKey");

		if (JS_IsException(custom) || (JS_IsString(custom) && JS_ToBool(ctx, custom)))
			return js_take(&custom);
	}
	if (request)
		return JS_DupValue(ctx, web_request_url(ctx, request));
	if (web_url_resolve(ctx, input, &url, &parts))
		return JS_EXCEPTION;
	if (!parts.host.len)
		return JS_ThrowTypeError(ctx, "a cache's key must be a whole URL, with a host");
	return js_from_buf(ctx, &url);
}

static int read_options(JSContext *ctx, struct cache_query *query, JSValueConst options)
{
	static const char *const absent[] = { "cacheName", "ignoreSearch", "ignoreVary" };
	int ignore_method = js_member_bool(ctx, options, "ignoreMethod");

	for (size_t i = 0; i < ARRAY_SIZE(absent) && ignore_method >= 0; i++) {
		int asked = js_member_bool(ctx, options, absent[i]);

		if (asked > 0)
			JS_ThrowPlainError(ctx, "the option '%s' is not implemented", absent[i]);
		if (asked)
			return -1;
	}
	query->is_get |= ignore_method > 0;
	return ignore_method < 0 ? -1 : 0;
}

static void query_free(struct cache_query *query)
{
	weft_buf_free(&query->key);
}

#define AUTO_QUERY __attribute__((cleanup(query_free)))

/* The tenant's cache is made only if this @writes. */
static int read_query(JSContext *ctx, struct cache_query *query, JSValueConst self,
		      JSValueConst input, bool writes)
{
	const struct named_cache *named = js_this(ctx, self, &workers_cache_class);
	struct function *function = function_of(ctx);
	JS_AUTO JSValue locator = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str text = { 0 };

	query->key.ledger = js_ledger(ctx);
	query->request = js_unwrap(input, &web_request_class);
	if (!named || add_name(ctx, &query->key, named->name))
		return -1;
	locator = locator_of(ctx, input, query->request);
	if (!JS_IsException(locator))
		text = js_to_dom_string(ctx, locator);
	if (!text.data)
		return -1;
	query->is_get = !query->request || !query->request->method.len ||
			weft_str_equal(query->request->method, WEFT_STR("GET"));
	query->limit = function ? function->source.cache_limit : 0;
	if (!function || text.len > MAX_URL)
		return 0;
	weft_buf_add_str(&query->key, text);
	query->cache = writes && query->limit ?
			       cache_open(function->source.cache) :
			       __atomic_load_n(function->source.cache, __ATOMIC_ACQUIRE);
	return query->key.failed ? web_check(ctx, -ENOMEM) : 0;
}

/* Cache. */

static JSValue cache_match_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	AUTO_QUERY struct cache_query query = { 0 };

	if (js_need_args(ctx, argc, 1, "Cache.match") ||
	    read_query(ctx, &query, self, argv[0], false) ||
	    read_options(ctx, &query, js_arg(argc, argv, 1)))
		return js_promise_of(ctx, JS_EXCEPTION);
	if (!query.cache || !query.limit || !query.is_get)
		return js_promise_of(ctx, JS_UNDEFINED);
	return js_promise_of(ctx, cache_match(ctx, &query));
}

static JSValue delete_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	AUTO_QUERY struct cache_query query = { 0 };
	int removed = 0;

	if (js_need_args(ctx, argc, 1, "Cache.delete") ||
	    read_query(ctx, &query, self, argv[0], false) ||
	    read_options(ctx, &query, js_arg(argc, argv, 1)))
		return js_promise_of(ctx, JS_EXCEPTION);
	if (query.cache && query.is_get)
		removed = cache_remove(query.cache, weft_buf_str(&query.key));
	return js_promise_of(ctx,
			     removed < 0 ? JS_ThrowOutOfMemory(ctx) : JS_NewBool(ctx, removed));
}

static bool varies_with_all(const struct web_header_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct weft_http_header *header = &list->items[i];

		if (weft_str_iequal(header->name, WEFT_STR("vary")) && header->value.len &&
		    memchr(header->value.data, '*', header->value.len))
			return true;
	}
	return false;
}

/* Programs look for these words, so they are workerd's. */
static const char *why_refused(const struct cache_query *query, struct web_response *response)
{
	if (!response)
		return "Cache.put: the second argument must be a Response";
	if (!response->status)
		return "Cache is unable to store an error response";
	if (!query->is_get)
		return "Cannot cache response to non-GET request.";
	if (response->status == 206)
		return "Cannot cache response to a range request (206 Partial Content).";
	if (varies_with_all(web_message_list(&response->message)))
		return "Cannot cache response with 'Vary: *' header.";
	return NULL;
}

static JSValue put_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	AUTO_QUERY struct cache_query query = { 0 };
	const char *why;
	JSValue promise;

	if (js_need_args(ctx, argc, 2, "Cache.put") || read_query(ctx, &query, self, argv[0], true))
		return js_promise_of(ctx, JS_EXCEPTION);
	why = why_refused(&query, js_unwrap(argv[1], &web_response_class));
	promise = why ? JS_ThrowTypeError(ctx, "%s", why) : cache_put(ctx, &query, argv[1]);
	return JS_IsException(promise) ? js_promise_of(ctx, promise) : promise;
}

static JSValue cache_delete_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_gate_call(ctx, delete_now, self, argc, argv);
}

static JSValue cache_put_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_gate_call(ctx, put_now, self, argc, argv);
}

static JSValue not_implemented(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_promise_of(ctx, JS_ThrowPlainError(ctx, "this method is not implemented; caches "
							  "have only open, put, match and delete"));
}

static const JSCFunctionListEntry cache_members[] = {
	JS_METHOD("add", 1, not_implemented),	     JS_METHOD("addAll", 1, not_implemented),
	JS_METHOD("delete", 1, cache_delete_method), JS_METHOD("match", 1, cache_match_method),
	JS_METHOD("put", 2, cache_put_method),	     JS_METHOD("matchAll", 0, not_implemented),
	JS_METHOD("keys", 0, not_implemented),
};

JS_CLASS(workers_cache_class) = {
	.name = "Cache",
	.size = sizeof(struct named_cache),
	JS_MEMBERS(cache_members),
	.finalize = named_cache_finalize,
};

/* CacheStorage. */

static JSValue open_named(JSContext *ctx, JSValueConst given)
{
	JS_AUTO JSValue name = JS_ToString(ctx, given);
	int64_t length;

	if (JS_IsException(name) || JS_GetLength(ctx, name, &length))
		return JS_EXCEPTION;
	if (length > MAX_NAME)
		return JS_ThrowTypeError(ctx, "a cache's name has at most %d characters", MAX_NAME);
	return named_cache_new(ctx, name);
}

static JSValue storage_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!js_this(ctx, self, &workers_cache_storage_class) ||
	    js_need_args(ctx, argc, 1, "CacheStorage.open"))
		return js_promise_of(ctx, JS_EXCEPTION);
	return js_promise_of(ctx, open_named(ctx, argv[0]));
}

static const JSCFunctionListEntry storage_members[] = {
	JS_METHOD("open", 1, storage_open),	JS_METHOD("delete", 1, not_implemented),
	JS_METHOD("match", 1, not_implemented), JS_METHOD("has", 1, not_implemented),
	JS_METHOD("keys", 0, not_implemented),
};

JS_CLASS(workers_cache_storage_class) = {
	.name = "CacheStorage",
	.size = sizeof(char),
	JS_MEMBERS(storage_members),
};

static JSValue make_caches(JSContext *ctx)
{
	char *unused;
	JS_AUTO JSValue caches = js_new(ctx, &workers_cache_storage_class, JS_UNDEFINED, &unused);
	JSValue cache = JS_IsException(caches) ? caches : named_cache_new(ctx, JS_UNDEFINED);

	if (JS_IsException(cache) ||
	    JS_DefinePropertyValueStr(ctx, caches, "default", cache,
				      JS_PROP_ENUMERABLE | JS_PROP_CONFIGURABLE) < 0)
		return JS_EXCEPTION;
	return js_take(&caches);
}

JS_GLOBAL("caches", JS_IN_FUNCTION, .make = make_caches);
JS_GLOBAL("Cache", JS_IN_FUNCTION, .class = &workers_cache_class);
JS_GLOBAL("CacheStorage", JS_IN_FUNCTION, .class = &workers_cache_storage_class);
