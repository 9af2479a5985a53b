/* Sending a KV request to its back end, and making values of its result. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "js/bulk.h"
#include "js/module.h"
#include "web/encoding/encoding.h"
#include "web/streams/streams.h"
#include "workers/kv/internal.h"
#include "workers/storage/job.h"

static const char hex_digits[] = "0123456789abcdef";

/* A job is a request, then the back end's part, then this, and then the bytes of its strings. */
struct input {
	struct kv_form form;
	struct weft_str keys[];
};

static struct storage_type types[KV_VERBS];

static struct input *input_of(struct kv_request *request)
{
	return (struct input *)((char *)request + types[0].size);
}

JSValue kv_throw(JSContext *ctx, const char *method, int status, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (!weft_buf_cstr(&text))
		return JS_ThrowOutOfMemory(ctx);
	return JS_ThrowPlainError(ctx, "KV %s failed: %d %s", method, status, text.data);
}

/* Values. */

/* Return: false if it threw. */
static bool set(JSContext *ctx, JSValueConst object, const char *name, JSValue value)
{
	return !JS_IsException(value) &&
	       JS_DefinePropertyValueStr(ctx, object, name, value, JS_PROP_C_W_E) >= 0;
}

static bool set_item(JSContext *ctx, JSValueConst array, size_t index, JSValue value)
{
	return !JS_IsException(value) &&
	       JS_DefinePropertyValueUint32(ctx, array, index, value, JS_PROP_C_W_E) >= 0;
}

static JSValue parse_json(JSContext *ctx, struct weft_str bytes)
{
	WEFT_AUTO_BUF struct weft_buf repaired = { .ledger = js_ledger(ctx) };

	if (web_utf8_valid(bytes))
		return JS_ParseJSON(ctx, bytes.data, bytes.len, "<KV>");
	web_utf8_repair(bytes, &repaired);
	if (!weft_buf_cstr(&repaired))
		return JS_ThrowOutOfMemory(ctx);
	return JS_ParseJSON(ctx, repaired.data, repaired.len, "<KV>");
}

static JSValue parse_json_in_bulk(JSContext *ctx, const struct kv_form *form, struct weft_str bytes)
{
	JSValue value = parse_json(ctx, bytes);
	JS_AUTO JSValue error = JS_IsException(value) ? JS_GetException(ctx) : JS_UNDEFINED;

	if (!JS_IsException(value))
		return value;
	if (!JS_IsObject(error) || JS_IsUncatchableError(error))
		return JS_Throw(ctx, js_take(&error));
	return kv_throw(ctx, form->method, 400,
			"At least one of the requested keys corresponds to a non-json value");
}

static JSValue make_value(JSContext *ctx, const struct kv_form *form, const struct kv_entry *entry)
{
	struct weft_str bytes = entry->value;

	if (!entry->found)
		return JS_NULL;
	switch (form->type) {
	case KV_TEXT:
		return web_utf8_decode_keep_bom(ctx, bytes);
	case KV_JSON:
		return form->bulk ? parse_json_in_bulk(ctx, form, bytes) : parse_json(ctx, bytes);
	case KV_ARRAY_BUFFER:
		return JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	case KV_STREAM:
		return web_stream_from_bytes(ctx, bytes, JS_UNDEFINED);
	default:
		return JS_ThrowTypeError(ctx, "Unknown response type. Possible types are \"text\", "
					      "\"arrayBuffer\", \"json\", and \"stream\".");
	}
}

/* A database that has never been written gives no entries at all. */
static JSValue take_value(JSContext *ctx, const struct kv_form *form, struct weft_str *result)
{
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct kv_entry entry = { 0 };

	kv_next_entry(result, &entry);
	if (!form->with_metadata || (form->bulk && !entry.found))
		return make_value(ctx, form, &entry);
	object = JS_NewObject(ctx);
	if (JS_IsException(object) || !set(ctx, object, "value", make_value(ctx, form, &entry)) ||
	    !set(ctx, object, "metadata",
		 entry.metadata.len ? parse_json(ctx, entry.metadata) : JS_NULL) ||
	    (!form->bulk && !set(ctx, object, "cacheStatus", JS_NewString(ctx, "MISS"))))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue make_map(JSContext *ctx, struct kv_request *request, struct weft_str result)
{
	JS_AUTO JSValue items = JS_NewArray(ctx);

	if (JS_IsException(items))
		return JS_EXCEPTION;
	for (size_t i = 0; i < request->count; i++) {
		if (!set_item(ctx, items, 2 * i, js_from_utf8(ctx, request->keys[i])) ||
		    !set_item(ctx, items, 2 * i + 1,
			      take_value(ctx, &input_of(request)->form, &result)))
			return JS_EXCEPTION;
	}
	return js_builtin_call(ctx, KV_HELPERS, "toMap", 1, &items);
}

/* Pages. A cursor is the last key in hexadecimal, which needs no escaping in a URL. */

static JSValue make_cursor(JSContext *ctx, struct weft_str key)
{
	size_t len = min(key.len, (size_t)KV_MAX_KEY);
	char cursor[2 * KV_MAX_KEY];

	for (size_t i = 0; i < len; i++) {
		cursor[2 * i] = hex_digits[(unsigned char)key.data[i] >> 4];
		cursor[2 * i + 1] = hex_digits[key.data[i] & 15];
	}
	return JS_NewStringLen(ctx, cursor, 2 * len);
}

int kv_read_cursor(struct weft_str cursor, char key[KV_MAX_KEY])
{
	if (cursor.len % 2 || cursor.len / 2 > KV_MAX_KEY)
		return -1;
	for (size_t i = 0; i < cursor.len; i++) {
		const char *digit = memchr(hex_digits, cursor.data[i], sizeof(hex_digits) - 1);

		if (!digit)
			return -1;
		key[i / 2] = (char)(i % 2 ? key[i / 2] | (digit - hex_digits) :
					    (digit - hex_digits) << 4);
	}
	return (int)(cursor.len / 2);
}

static JSValue make_listed_key(JSContext *ctx, const struct kv_entry *entry)
{
	JS_AUTO JSValue key = JS_NewObject(ctx);

	if (JS_IsException(key) || !set(ctx, key, "name", js_from_utf8(ctx, entry->key)) ||
	    (entry->expiration &&
	     !set(ctx, key, "expiration", JS_NewInt64(ctx, entry->expiration))) ||
	    (entry->metadata.len && !set(ctx, key, "metadata", parse_json(ctx, entry->metadata))))
		return JS_EXCEPTION;
	return js_take(&key);
}

/* The request was for one entry more than the page has, which shows whether that is the last. */
static JSValue make_page(JSContext *ctx, struct kv_request *request, struct weft_str result)
{
	JS_AUTO JSValue page = JS_NewObject(ctx);
	JS_AUTO JSValue keys = JS_IsException(page) ? JS_EXCEPTION : JS_NewArray(ctx);
	struct kv_entry entry = { 0 };

	if (JS_IsException(keys))
		return JS_EXCEPTION;
	for (size_t i = 0; i + 1 < request->count && kv_next_entry(&result, &entry); i++) {
		if (!set_item(ctx, keys, i, make_listed_key(ctx, &entry)))
			return JS_EXCEPTION;
		js_bulk_slow_step(i);
	}
	if (!set(ctx, page, "keys", js_take(&keys)) ||
	    !set(ctx, page, "list_complete", JS_NewBool(ctx, !result.len)) ||
	    (result.len && !set(ctx, page, "cursor", make_cursor(ctx, entry.key))) ||
	    !set(ctx, page, "cacheStatus", JS_NULL))
		return JS_EXCEPTION;
	return js_take(&page);
}

static int status_of(int error)
{
	switch (error) {
	case -EFBIG:
		return 413;
	case -EDQUOT:
	case -ENOSPC:
		return 507;
	case -EHOSTDOWN:
	case -EBUSY:
		return 503;
	default:
		return 500;
	}
}

static JSValue finish(JSContext *ctx, struct store_job *job)
{
	struct kv_request *request = container_of(job, struct kv_request, job);
	const struct kv_form *form = &input_of(request)->form;
	struct weft_str result = weft_buf_str(&job->result);
	char prefix[32];

	if (job->error) {
		snprintf(prefix, sizeof(prefix), "KV %s failed: %d ", form->method,
			 status_of(job->error));
		return storage_throw(ctx, job, prefix);
	}
	if (form->verb == KV_LIST)
		return make_page(ctx, request, result);
	if (form->verb != KV_GET)
		return JS_UNDEFINED;
	return form->bulk ? make_map(ctx, request, result) : take_value(ctx, form, &result);
}

/* Starting. */

static void make_types(void)
{
	const struct kv_backend *backend = kv_backend();

	for (enum kv_verb verb = 0; verb < KV_VERBS; verb++)
		types[verb] = (struct storage_type){
			.job = backend->verbs[verb],
			.size = sizeof(struct kv_request) + backend->extra,
			.finish = finish,
		};
}

static struct weft_str keep(char **room, struct weft_str text)
{
	struct weft_str copy = { *room, text.len };

	if (text.len)
		js_bulk_memcpy(*room, text.data, text.len);
	*room += text.len;
	return copy;
}

JSValue kv_start(JSContext *ctx, const struct kv_request *request, size_t keys,
		 const struct kv_form *form)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t size = sizeof(struct input) + keys * sizeof(struct weft_str) + request->space.len +
		      request->metadata.len + request->value.len;
	STORAGE_HOLD(hold);
	struct kv_request *copy;
	struct input *input;
	char *room;

	pthread_once(&once, make_types);
	for (size_t i = 0; i < keys; i++)
		size += request->keys[i].len;
	copy = storage_job_new(ctx, &hold, &types[form->verb], KV_DATABASE, size);
	if (!copy)
		return JS_EXCEPTION;
	input = input_of(copy);
	input->form = *form;
	room = (char *)&input->keys[keys];
	for (size_t i = 0; i < keys; i++)
		input->keys[i] = keep(&room, request->keys[i]);
	copy->keys = input->keys;
	copy->count = request->count;
	copy->now = time(NULL);
	copy->expiration = request->expiration;
	copy->space = keep(&room, request->space);
	copy->metadata = keep(&room, request->metadata);
	copy->value = keep(&room, request->value);
	return storage_start(ctx, &hold);
}
