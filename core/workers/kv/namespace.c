/* A KV namespace in `env`: its entry in a config, and the arguments of its methods. */
#include <inttypes.h>
#include <math.h>

#include "js/module.h"
#include "web/streams/streams.h"
#include "workers/binding.h"
#include "workers/kv/internal.h"

#define MIN_EXPIRATION_TTL 60
#define MIN_CACHE_TTL 30

extern struct js_class kv_namespace_class;

/* The data of a KvNamespace is its name as it is stored, in a buffer on the ledger. */
static void finalize(JSRuntime *rt, void *space)
{
	weft_buf_free(space);
}

/* Return: false if it threw. */
static bool begin(JSContext *ctx, JSValueConst self, struct kv_request *request)
{
	const struct weft_buf *space = js_this(ctx, self, &kv_namespace_class);

	if (space)
		request->space = weft_buf_str(space);
	return space;
}

/* A method rejects, and never throws. */
static JSValue as_promise(JSContext *ctx, JSValue result)
{
	return JS_IsException(result) ? js_promise_of(ctx, result) : result;
}

/* Arguments. Those that return an int return -1 if they threw. The words are workerd's. */

static JSValue throw_wrong_type(JSContext *ctx, const char *method, int number, const char *type)
{
	return JS_ThrowTypeError(ctx,
				 "Failed to execute '%s' on 'KvNamespace': parameter %d is not of "
				 "type '%s'.",
				 method, number, type);
}

static int check_length(JSContext *ctx, const char *method, struct weft_str key)
{
	if (key.len <= KV_MAX_KEY)
		return 0;
	kv_throw(ctx, method, 414, "UTF-8 encoded length of %zu exceeds key length limit of %d.",
		 key.len, KV_MAX_KEY);
	return -1;
}

/* @key is for the caller to release, also if this throws. */
static int read_key(JSContext *ctx, const struct kv_form *form, JSValueConst value,
		    struct weft_str *key)
{
	bool is_dots;

	*key = js_to_usv_string(ctx, value);
	if (!key->data)
		return -1;
	is_dots = weft_str_equal(*key, WEFT_STR(".")) || weft_str_equal(*key, WEFT_STR(".."));
	if (key->len && !is_dots)
		return check_length(ctx, form->method, *key);
	if (form->bulk && is_dots)
		kv_throw(ctx, form->method, 400,
			 "Illegal key name \"%s\". Please use a different name.", key->data);
	else if (form->bulk)
		kv_throw(ctx, form->method, 400, "Key names must not be empty");
	else if (is_dots)
		JS_ThrowTypeError(ctx, "\"%s\" is not allowed as a key name.", key->data);
	else
		JS_ThrowTypeError(ctx, "Key name cannot be empty.");
	return -1;
}

/* Return: 1 if @options has the member, which is then in @number; or 0. */
static int read_integer(JSContext *ctx, JSValueConst options, const char *name, int64_t *number)
{
	JS_AUTO JSValue value = js_member(ctx, options, name);
	double real;

	if (JS_IsUndefined(value))
		return 0;
	if (JS_IsException(value) || JS_ToFloat64(ctx, &real, value))
		return -1;
	real = isfinite(real) ? real : 0;
	if (real < INT32_MIN || real > INT32_MAX) {
		JS_ThrowTypeError(ctx, "Value out of range. Must be between %d and %d (inclusive).",
				  INT32_MIN, INT32_MAX);
		return -1;
	}
	*number = (int64_t)real;
	return 1;
}

/* @text stays as it is if the member is undefined or null. */
static int read_text(JSContext *ctx, JSValueConst options, const char *name, struct weft_str *text)
{
	JS_AUTO JSValue value = js_member(ctx, options, name);

	if (js_is_nullish(value))
		return 0;
	if (!JS_IsException(value))
		*text = js_to_usv_string(ctx, value);
	return text->data ? 0 : -1;
}

/* get() and getWithMetadata() */

static int read_type(JSContext *ctx, struct kv_form *form, JSValueConst value)
{
	static const char *const names[] = { "text", "json", "arrayBuffer", "stream" };
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, value);

	if (!name.data)
		return -1;
	if (form->bulk && !name.len)
		return 0;
	while (form->type < KV_UNKNOWN_TYPE &&
	       !weft_str_equal(name, weft_str_of(names[form->type])))
		form->type++;
	if (!form->bulk || form->type <= KV_JSON)
		return 0;
	kv_throw(ctx, form->method, 400, "\"%.64s\" is not a valid type. Use \"json\" or \"text\"",
		 name.data);
	return -1;
}

/* Every read is up to date, so cacheTtl is only checked. */
static int read_get_options(JSContext *ctx, struct kv_form *form, JSValueConst options)
{
	JS_AUTO JSValue type = JS_UNDEFINED;
	int64_t cache_ttl = MIN_CACHE_TTL;

	if (!JS_IsObject(options))
		return js_is_nullish(options) ? 0 : read_type(ctx, form, options);
	type = js_member(ctx, options, "type");
	if (JS_IsException(type) || (!JS_IsUndefined(type) && read_type(ctx, form, type)) ||
	    read_integer(ctx, options, "cacheTtl", &cache_ttl) < 0)
		return -1;
	if (cache_ttl >= MIN_CACHE_TTL)
		return 0;
	kv_throw(ctx, form->method, 400,
		 "Invalid cache_ttl of %" PRId64 ". Cache TTL must be at least %d.", cache_ttl,
		 MIN_CACHE_TTL);
	return -1;
}

static int read_keys(JSContext *ctx, const struct kv_form *form, JSValueConst array,
		     struct weft_str keys[KV_MAX_BULK_KEYS], size_t *count)
{
	int64_t length;

	if (JS_GetLength(ctx, array, &length))
		return -1;
	if (length < 1 || length > KV_MAX_BULK_KEYS) {
		if (length < 1)
			kv_throw(ctx, form->method, 400, "You must request a minimum of 1 key");
		else
			kv_throw(ctx, form->method, 400, "You can request a maximum of %d keys",
				 KV_MAX_BULK_KEYS);
		return -1;
	}
	while (*count < (size_t)length) {
		JS_AUTO JSValue item = JS_GetPropertyUint32(ctx, array, *count);

		if (JS_IsException(item) || read_key(ctx, form, item, &keys[(*count)++]))
			return -1;
	}
	return 0;
}

static JSValue get(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
		   int with_metadata)
{
	struct kv_form form = { "GET", KV_GET, .with_metadata = with_metadata };
	struct weft_str keys[KV_MAX_BULK_KEYS];
	struct kv_request request = { .keys = keys };
	JSValue result = JS_EXCEPTION;
	int err;

	if (!begin(ctx, self, &request))
		return as_promise(ctx, JS_EXCEPTION);
	if (!argc)
		return as_promise(ctx,
				  throw_wrong_type(ctx, with_metadata ? "getWithMetadata" : "get",
						   1, "string or Array"));
	form.bulk = JS_IsArray(argv[0]);
	if (form.bulk) {
		form.method = "GET_BULK";
		err = read_keys(ctx, &form, argv[0], keys, &request.count);
	} else {
		err = read_key(ctx, &form, argv[0], &keys[request.count++]);
	}
	if (!err && !read_get_options(ctx, &form, js_arg(argc, argv, 1)))
		result = kv_start(ctx, &request, request.count, &form);
	for (size_t i = 0; i < request.count; i++)
		js_str_release(&keys[i]);
	return as_promise(ctx, result);
}

/* list() */

static bool is_before(struct weft_str a, struct weft_str b)
{
	int order = memcmp(a.data, b.data, min(a.len, b.len));

	return order < 0 || (!order && a.len < b.len);
}

static JSValue start_list(JSContext *ctx, JSValueConst self, JSValueConst options)
{
	static const struct kv_form form = { "GET", .verb = KV_LIST };
	JS_AUTO_STR struct weft_str prefix = { 0 }, cursor = { 0 };
	char after[KV_MAX_KEY + 1], end[KV_MAX_KEY + 1];
	struct weft_str range[2];
	struct kv_request request = { .keys = range };
	int64_t limit = 0;
	int len;

	if (!begin(ctx, self, &request))
		return JS_EXCEPTION;
	if (!js_is_nullish(options) && !JS_IsObject(options))
		return throw_wrong_type(ctx, "list", 1, "ListOptions");
	if (read_integer(ctx, options, "limit", &limit) < 0 ||
	    read_text(ctx, options, "prefix", &prefix) ||
	    read_text(ctx, options, "cursor", &cursor))
		return JS_EXCEPTION;
	if (limit > KV_MAX_PAGE)
		return kv_throw(ctx, form.method, 400,
				"Invalid key_count_limit of %" PRId64
				". Please specify an integer less than %d.",
				limit, KV_MAX_PAGE);
	if (check_length(ctx, form.method, prefix))
		return JS_EXCEPTION;
	len = kv_read_cursor(cursor, after);
	if (len < 0)
		return kv_throw(ctx, form.method, 400, "Invalid cursor.");
	/* A NUL makes the next key after any other, and UTF-8 never has the byte 0xff. */
	after[len] = '\0';
	*(char *)mempcpy(end, prefix.data ?: "", prefix.len) = '\xff';
	range[0] = (struct weft_str){ after, len ? len + 1 : 0 };
	range[1] = (struct weft_str){ end, prefix.len + 1 };
	if (is_before(range[0], (struct weft_str){ end, prefix.len }))
		range[0] = (struct weft_str){ end, prefix.len };
	request.count = (limit > 0 ? limit : KV_MAX_PAGE) + 1;
	return kv_start(ctx, &request, ARRAY_SIZE(range), &form);
}

static JSValue list(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return as_promise(ctx, start_list(ctx, self, js_arg(argc, argv, 0)));
}

/* put() */

static const struct kv_form put_form = { "PUT", .verb = KV_PUT };

/* What put() has made of its arguments besides the value. The metadata is JSON, or undefined. */
enum {
	PUT_SELF,
	PUT_KEY,
	PUT_METADATA,
	PUT_EXPIRATION,
	PUT_PARTS
};

/* Return: seconds since 1970, or 0 for never. */
static JSValue read_expiration(JSContext *ctx, JSValueConst options)
{
	int64_t now = time(NULL), expiration = 0, ttl = 0;
	int has_expiration = read_integer(ctx, options, "expiration", &expiration);
	int has_ttl = has_expiration < 0 ? -1 : read_integer(ctx, options, "expirationTtl", &ttl);

	if (has_ttl < 0)
		return JS_EXCEPTION;
	if (has_ttl && ttl < MIN_EXPIRATION_TTL)
		return kv_throw(ctx, put_form.method, 400,
				"Invalid expiration_ttl of %" PRId64 ". %s", ttl,
				ttl > 0 ? "Expiration TTL must be at least 60." :
					  "Please specify integer greater than 0.");
	if (!has_ttl && has_expiration && expiration < now + MIN_EXPIRATION_TTL)
		return kv_throw(
			ctx, put_form.method, 400, "Invalid expiration of %" PRId64 ". %s",
			expiration,
			expiration > now ?
				"Expiration times must be at least 60 seconds in the future." :
				"Please specify integer greater than the current number of "
				"seconds since the UNIX epoch.");
	return JS_NewInt64(ctx, has_ttl ? now + ttl : expiration);
}

static JSValue read_metadata(JSContext *ctx, JSValueConst options)
{
	JS_AUTO JSValue given = js_member(ctx, options, "metadata");
	JS_AUTO JSValue json = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str text = { 0 };

	if (JS_IsException(given) || js_is_nullish(given))
		return JS_IsException(given) ? JS_EXCEPTION : JS_UNDEFINED;
	json = JS_JSONStringify(ctx, given, JS_UNDEFINED, JS_UNDEFINED);
	if (!JS_IsString(json))
		return js_take(&json);
	text = js_to_usv_string(ctx, json);
	if (!text.data)
		return JS_EXCEPTION;
	if (text.len > KV_MAX_METADATA)
		return kv_throw(ctx, put_form.method, 413,
				"Metadata length of %zu exceeds limit of %d.", text.len,
				KV_MAX_METADATA);
	return js_take(&json);
}

/* The value is the argument: a buffer source, or no object. No script runs once it is borrowed. */
static JSValue store_value(JSContext *ctx, JSValueConst unused, int argc, JSValueConst *argv,
			   int magic, JSValueConst *parts)
{
	JS_AUTO_STR struct weft_str key = js_to_usv_string(ctx, parts[PUT_KEY]);
	JS_AUTO_STR struct weft_str metadata = { 0 }, text = { 0 };
	struct kv_request request = { .keys = &key };

	if (!key.data || !begin(ctx, parts[PUT_SELF], &request) ||
	    JS_ToInt64(ctx, &request.expiration, parts[PUT_EXPIRATION]))
		return JS_EXCEPTION;
	if (JS_IsString(parts[PUT_METADATA]) &&
	    !(metadata = js_to_usv_string(ctx, parts[PUT_METADATA])).data)
		return JS_EXCEPTION;
	request.metadata = metadata;
	if (JS_IsObject(argv[0]) ? js_to_bytes(ctx, argv[0], &request.value) :
				   !(request.value = text = js_to_usv_string(ctx, argv[0])).data)
		return JS_EXCEPTION;
	if (request.value.len > KV_MAX_VALUE)
		return kv_throw(ctx, put_form.method, 413,
				"Value length of %zu exceeds limit of %d.", request.value.len,
				(int)KV_MAX_VALUE);
	return kv_start(ctx, &request, 1, &put_form);
}

static JSValue store_stream(JSContext *ctx, JSValueConst stream, JSValueConst *parts)
{
	JS_AUTO JSValue store = JS_UNDEFINED;

	if (web_stream_locked(stream))
		return JS_ThrowTypeError(ctx, "The ReadableStream has been locked to a reader.");
	store = JS_NewCFunctionData(ctx, store_value, 1, 0, PUT_PARTS, parts);
	if (JS_IsException(store))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, KV_HELPERS, "putStream", 3,
			       (JSValueConst[]){ stream, JS_NewInt32(ctx, KV_MAX_VALUE), store });
}

static JSValue start_put(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValueConst options = js_arg(argc, argv, 2), parts[PUT_PARTS] = { [PUT_SELF] = self };
	JS_AUTO JSValue name = JS_UNDEFINED, metadata = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str key = { 0 };

	if (!js_this(ctx, self, &kv_namespace_class))
		return JS_EXCEPTION;
	if (argc < 2)
		return throw_wrong_type(ctx, "put", argc + 1, argc ? "string or Object" : "string");
	if (!js_is_nullish(options) && !JS_IsObject(options))
		return throw_wrong_type(ctx, "put", 3, "PutOptions");
	parts[PUT_KEY] = name = JS_ToString(ctx, argv[0]);
	if (JS_IsException(name) || read_key(ctx, &put_form, name, &key))
		return JS_EXCEPTION;
	if (JS_IsObject(argv[1]) && !js_is_buffer_source(argv[1]) && !web_is_stream(argv[1]))
		return JS_ThrowTypeError(ctx, "KV put() accepts only strings, ArrayBuffers, "
					      "ArrayBufferViews, and ReadableStreams as values.");
	parts[PUT_EXPIRATION] = read_expiration(ctx, options);
	if (JS_IsException(parts[PUT_EXPIRATION]))
		return JS_EXCEPTION;
	parts[PUT_METADATA] = metadata = read_metadata(ctx, options);
	if (JS_IsException(metadata))
		return JS_EXCEPTION;
	return web_is_stream(argv[1]) ? store_stream(ctx, argv[1], parts) :
					store_value(ctx, JS_UNDEFINED, 1, argv + 1, 0, parts);
}

static JSValue put(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return as_promise(ctx, start_put(ctx, self, argc, argv));
}

static JSValue delete (JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct kv_form form = { "DELETE", .verb = KV_DELETE };
	JS_AUTO_STR struct weft_str key = { 0 };
	struct kv_request request = { .keys = &key };

	if (!argc)
		return as_promise(ctx, throw_wrong_type(ctx, "delete", 1, "string"));
	if (!begin(ctx, self, &request) || read_key(ctx, &form, argv[0], &key))
		return as_promise(ctx, JS_EXCEPTION);
	return as_promise(ctx, kv_start(ctx, &request, 1, &form));
}

static const JSCFunctionListEntry members[] = {
	JS_METHOD_MAGIC("get", 0, get, false),
	JS_METHOD("list", 0, list),
	JS_METHOD("put", 0, put),
	JS_METHOD_MAGIC("getWithMetadata", 0, get, true),
	JS_METHOD("delete", 0, delete),
};

JS_CLASS(kv_namespace_class) = {
	.name = "KvNamespace",
	.size = sizeof(struct weft_buf),
	JS_MEMBERS(members),
	.finalize = finalize,
};

/* The binding. */

BINDING_TYPE(kv_binding);

static JSValue make_namespace(JSContext *ctx, struct weft_str config)
{
	JS_AUTO JSValue entry = JS_ParseJSON(ctx, config.data, config.len, kv_binding.field);
	JS_AUTO_STR struct weft_str id = { 0 }, binding = { 0 };
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct weft_buf *space;

	/* What script has put on Object.prototype is no part of the config. */
	if (JS_IsException(entry) || JS_SetPrototype(ctx, entry, JS_NULL) < 0 ||
	    read_text(ctx, entry, "id", &id) || read_text(ctx, entry, "binding", &binding))
		return JS_EXCEPTION;
	object = js_new(ctx, &kv_namespace_class, JS_UNDEFINED, &space);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	space->ledger = js_ledger(ctx);
	vault_put_name(space, id.len ? id : binding);
	return space->failed ? JS_ThrowOutOfMemory(ctx) : js_take(&object);
}

static const struct binding_type kv_binding = {
	.field = "kv_namespaces",
	.keys =
		(const struct binding_key[]){
			{ "binding", .required = true },
			{ .name = "id" },
			{ .name = "preview_id" },
			{ "experimental_remote", .any = true },
			{ 0 },
		},
	.make = make_namespace,
};
