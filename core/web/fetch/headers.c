/* The Headers class. */
#include "web/fetch/headers.h"

#include <errno.h>

#include "js/atoms.h"
#include "web/encoding/encoding.h"
#include "web/fetch/guard.h"
#include "web/pairs.h"
#include "web/workerd.h"

#define MAX_SHOWN_NAME ((size_t)64)

/* A longer value is looked through by conversions, which can be preempted. */
#define MAX_PEEKED_VALUE (16 * KIB)

/* A record with more properties is read one property at a time. */
#define MAX_PLAIN_RECORD 32

enum change {
	APPEND,
	SET
};

/* The first value of Headers.prototype[Symbol.iterator]. */
JS_SLOT(entries_slot);

int web_check(JSContext *ctx, int err)
{
	if (likely(!err))
		return 0;
	if (err == -E2BIG)
		JS_ThrowTypeError(ctx, "headers may take at most %zu bytes", WEB_HEADERS_MAX_SIZE);
	else
		JS_ThrowOutOfMemory(ctx);
	return -1;
}

static int throw_bad_name(JSContext *ctx, struct weft_str name)
{
	JS_AUTO JSValue text =
		js_from_latin1(ctx, (struct weft_str){ name.data, min(name.len, MAX_SHOWN_NAME) });
	JS_AUTO JSValue quoted = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str shown = { 0 };

	if (JS_IsException(text))
		return -1;
	quoted = JS_JSONStringify(ctx, text, JS_UNDEFINED, JS_UNDEFINED);
	if (JS_IsException(quoted))
		return -1;
	shown = js_to_usv_string(ctx, quoted);
	if (shown.data)
		JS_ThrowTypeError(ctx, "%s is not a valid header name", shown.data);
	return -1;
}

static inline int check_name(JSContext *ctx, struct weft_str name)
{
	return likely(web_is_token(name)) ? 0 : throw_bad_name(ctx, name);
}

/* The message leaves the value out, as it may be a secret. */
static int check_value(JSContext *ctx, struct weft_str name, struct weft_str value)
{
	if (likely(web_is_header_value(value)))
		return 0;
	JS_ThrowTypeError(ctx, "the value of the header \"%.*s\" has a CR, LF or NUL",
			  (int)min(name.len, MAX_SHOWN_NAME), name.data);
	return -1;
}

/* js_to_byte_string(), borrowed from @value or else from @converted, which the caller frees. */
static inline struct weft_str to_name(JSContext *ctx, JSValueConst value,
				      struct weft_str *converted)
{
	struct weft_str name;

	if (likely(js_peek_latin1(value, &name)))
		return name;
	*converted = js_to_byte_string(ctx, value);
	return *converted;
}

static int check_mutable(JSContext *ctx, const struct web_header_list *list)
{
	if (!list->immutable)
		return 0;
	JS_ThrowTypeError(ctx, "these headers are immutable; change a copy, such as "
			       "new Request(request) or new Response(response.body, response)");
	return -1;
}

static inline bool peek_plain_value(JSValueConst value, struct weft_str *text)
{
	return js_peek_latin1(value, text) && text->len <= MAX_PEEKED_VALUE &&
	       web_is_plain_header_text(*text);
}

static int put(JSContext *ctx, struct web_header_list *list, JSValueConst name_arg,
	       JSValueConst value_arg, enum change how)
{
	JS_AUTO_STR struct weft_str converted_name = { 0 }, converted_value = { 0 };
	struct weft_str name = to_name(ctx, name_arg, &converted_name), value;

	if (!name.data)
		return -1;
	if (unlikely(!peek_plain_value(value_arg, &value))) {
		value = converted_value = web_like_workerd(ctx) ? js_to_usv_string(ctx, value_arg) :
								  js_to_byte_string(ctx, value_arg);
		if (!value.data)
			return -1;
	}
	value = web_http_trim(value);
	/* Before it is looked through, which would take long. */
	if (unlikely(name.len + value.len > WEB_HEADERS_MAX_SIZE))
		return web_check(ctx, -E2BIG);
	if (check_name(ctx, name) || (converted_value.data && check_value(ctx, name, value)) ||
	    check_mutable(ctx, list))
		return -1;
	if (unlikely(list->guard) && !web_guard_allows(list, name, value, how == APPEND))
		return 0;
	return web_check(ctx, (how == SET ? web_headers_set :
					    web_headers_append)(js_ledger(ctx), list, name, value));
}

struct pair {
	JSValue parts[2];
	unsigned int count;
};

static int throw_bad_pair(JSContext *ctx)
{
	JS_ThrowTypeError(ctx, "each header in a list must be a [name, value] pair");
	return -1;
}

static int take_part(JSContext *ctx, JSValueConst item, void *arg)
{
	struct pair *pair = arg;

	if (pair->count == ARRAY_SIZE(pair->parts))
		return throw_bad_pair(ctx);
	pair->parts[pair->count++] = JS_DupValue(ctx, item);
	return 0;
}

static int fill_pair(JSContext *ctx, JSValueConst item, void *list)
{
	struct pair pair = { { JS_UNDEFINED, JS_UNDEFINED }, 0 };
	int err = JS_IsObject(item) ? js_iterate(ctx, item, take_part, &pair) : 0;
	JS_AUTO JSValue key = pair.parts[0], value = pair.parts[1];

	if (err)
		return -1;
	if (pair.count != ARRAY_SIZE(pair.parts))
		return throw_bad_pair(ctx);
	return put(ctx, list, key, value, APPEND);
}

static int is_enumerable(JSContext *ctx, JSValueConst object, JSAtom atom)
{
	JSPropertyDescriptor property;
	int found = JS_GetOwnProperty(ctx, &property, object, atom);

	if (found <= 0)
		return found;
	JS_FreeValue(ctx, property.value);
	JS_FreeValue(ctx, property.getter);
	JS_FreeValue(ctx, property.setter);
	return !!(property.flags & JS_PROP_ENUMERABLE);
}

static int fill_property(JSContext *ctx, struct web_header_list *list, JSValueConst record,
			 JSAtom atom)
{
	JS_AUTO JSValue key = JS_UNDEFINED, value = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str converted = { 0 };
	int enumerable = is_enumerable(ctx, record, atom);

	if (enumerable <= 0)
		return enumerable;
	key = JS_AtomToValue(ctx, atom);
	/* A key that is no ByteString is refused before its value is read. */
	if (JS_IsException(key) || !to_name(ctx, key, &converted).data)
		return -1;
	value = JS_GetProperty(ctx, record, atom);
	return JS_IsException(value) ? -1 : put(ctx, list, key, value, APPEND);
}

/* Return: 0 or -1; or 1, having done nothing, if reading @record might run script. */
static int fill_plain_record(JSContext *ctx, struct web_header_list *list, JSValueConst record)
{
	JSAtom keys[MAX_PLAIN_RECORD];
	JSValue values[MAX_PLAIN_RECORD];
	int count = JS_GetPlainProperties(ctx, record, keys, values, MAX_PLAIN_RECORD);
	int result = count < 0;

	for (int i = 0; i < count; i++)
		result |= JS_IsObject(values[i]);
	for (int i = 0; i < count; i++) {
		JS_AUTO JSValue key = JS_AtomToValue(ctx, keys[i]), value = values[i];

		JS_FreeAtom(ctx, keys[i]);
		if (!result)
			result = JS_IsException(key) ? -1 : put(ctx, list, key, value, APPEND);
	}
	return result;
}

static int fill_record(JSContext *ctx, struct web_header_list *list, JSValueConst record)
{
	JSPropertyEnum *keys;
	uint32_t count;
	int err = fill_plain_record(ctx, list, record);

	if (likely(err <= 0))
		return err;
	if (JS_GetOwnPropertyNames(ctx, &keys, &count, record,
				   JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK))
		return -1;
	err = 0;
	for (uint32_t i = 0; i < count && !err; i++)
		err = fill_property(ctx, list, record, keys[i].atom);
	JS_FreePropertyEnum(ctx, keys, count);
	return err;
}

int web_headers_fill(JSContext *ctx, struct web_header_list *list, JSValueConst init)
{
	JS_AUTO JSValue method = JS_UNDEFINED;
	const struct web_headers *other;

	if (!JS_IsObject(init)) {
		JS_ThrowTypeError(ctx, "headers must be a Headers, an object or a list of pairs");
		return -1;
	}
	method = JS_GetProperty(ctx, init, JS_ATOM_Symbol_iterator);
	if (JS_IsException(method))
		return -1;
	if (js_is_nullish(method))
		return fill_record(ctx, list, init);

	other = js_unwrap(init, &web_headers_class);
	if (other && JS_IsSameValue(ctx, method, *js_slot(ctx, &entries_slot)))
		return web_check(ctx, web_headers_copy(js_ledger(ctx), list, &other->list));
	return js_iterate(ctx, init, fill_pair, list) ? -1 : 0;
}

JSValue web_headers_adopt(JSContext *ctx, struct web_header_list *list)
{
	struct web_headers *headers;
	JSValue object = js_new(ctx, &web_headers_class, JS_UNDEFINED, &headers);

	if (JS_IsException(object))
		return object;
	headers->list = *list;
	if (!list->capacity)
		headers->list.rt = JS_GetRuntime(ctx);
	*list = (struct web_header_list){ 0 };
	return object;
}

JSValue web_header_text(JSContext *ctx, struct weft_str value)
{
	if (web_like_workerd(ctx) &&
	    (value.len > MAX_PEEKED_VALUE || !web_is_plain_header_text(value)) &&
	    web_utf8_valid(value))
		return js_from_utf8(ctx, value);
	return js_from_latin1(ctx, value);
}

static JSValue get_value(JSContext *ctx, const struct web_header_list *list, struct weft_str name)
{
	WEFT_AUTO_BUF struct weft_buf joined = { .ledger = js_ledger(ctx) };
	struct weft_str value = web_headers_get(list, name, &joined);

	if (joined.failed)
		return JS_ThrowOutOfMemory(ctx);
	return value.data ? web_header_text(ctx, value) : JS_NULL;
}

static JSValue headers_construct(JSContext *ctx, JSValueConst target, int argc, JSValueConst *argv)
{
	JSValueConst init = js_arg(argc, argv, 0);
	struct web_headers *headers;
	JS_AUTO JSValue object = js_new(ctx, &web_headers_class, target, &headers);

	if (JS_IsException(object))
		return JS_EXCEPTION;
	headers->list.rt = JS_GetRuntime(ctx);
	if (!JS_IsUndefined(init) && web_headers_fill(ctx, &headers->list, init))
		return JS_EXCEPTION;
	return js_take(&object);
}

static void forget_order(struct weft_ledger *ledger, struct web_headers *headers)
{
	if (!headers->order)
		return;
	weft_ledger_free(ledger, headers->order);
	headers->order = NULL;
}

static JSValue headers_put(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int how)
{
	struct web_headers *headers = js_this(ctx, self, &web_headers_class);

	if (!headers || js_need_args(ctx, argc, 2, how == SET ? "Headers.set" : "Headers.append") ||
	    put(ctx, &headers->list, argv[0], argv[1], how))
		return JS_EXCEPTION;
	forget_order(js_ledger(ctx), headers);
	return JS_UNDEFINED;
}

enum lookup {
	GET,
	HAS,
	DELETE
};

static JSValue headers_look_up(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			       int what)
{
	static const char *const names[] = { "Headers.get", "Headers.has", "Headers.delete" };
	struct web_headers *headers = js_this(ctx, self, &web_headers_class);
	JS_AUTO_STR struct weft_str converted = { 0 };
	struct weft_str name;

	if (!headers || js_need_args(ctx, argc, 1, names[what]))
		return JS_EXCEPTION;
	name = to_name(ctx, argv[0], &converted);
	if (!name.data || check_name(ctx, name))
		return JS_EXCEPTION;
	if (what == GET)
		return get_value(ctx, &headers->list, name);
	if (what == HAS)
		return JS_NewBool(ctx, web_headers_find(&headers->list, name));

	if (check_mutable(ctx, &headers->list) ||
	    web_check(ctx, web_headers_delete(js_ledger(ctx), &headers->list, name)))
		return JS_EXCEPTION;
	forget_order(js_ledger(ctx), headers);
	return JS_UNDEFINED;
}

static JSValue headers_get_set_cookie(JSContext *ctx, JSValueConst self, int argc,
				      JSValueConst *argv)
{
	struct web_headers *headers = js_this(ctx, self, &web_headers_class);
	JS_AUTO JSValue cookies = headers ? JS_NewArray(ctx) : JS_EXCEPTION;
	uint32_t count = 0;

	if (JS_IsException(cookies))
		return JS_EXCEPTION;
	for (uint32_t i = 0; i < headers->list.count; i++) {
		const struct weft_http_header *entry = &headers->list.items[i];
		JSValue cookie;

		if (!weft_str_iequal(entry->name, WEFT_STR("set-cookie")))
			continue;
		cookie = web_header_text(ctx, entry->value);
		if (JS_IsException(cookie) ||
		    JS_DefinePropertyValueUint32(ctx, cookies, count++, cookie, JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&cookies);
}

/* workerd had this before the standard had getSetCookie(). */
static JSValue headers_get_all(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_byte_string(ctx, argv[0]);

	if (!name.data)
		return JS_EXCEPTION;
	if (!weft_str_iequal(name, WEFT_STR("set-cookie")))
		return JS_ThrowTypeError(ctx, "getAll() is only for Set-Cookie; use get()");
	return headers_get_set_cookie(ctx, self, 0, NULL);
}

static void headers_finalize(JSRuntime *rt, void *data)
{
	struct js_heap *heap = JS_GetRuntimeOpaque(rt);
	struct web_headers *headers = data;

	web_headers_free(heap->ledger, &headers->list);
	forget_order(heap->ledger, headers);
	if (headers->freed)
		*headers->freed = true;
}

WEB_PAIRS(headers_pairs, "Headers", &web_headers_class, web_headers_pair);

static int headers_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	JSValue entries;

	if (web_pairs_setup(ctx, prototype, &headers_pairs))
		return -1;
	entries = JS_GetProperty(ctx, prototype, JS_ATOM_Symbol_iterator);
	if (JS_IsException(entries))
		return -1;
	js_assign(ctx, js_slot(ctx, &entries_slot), entries);
	return 0;
}

static const JSCFunctionListEntry headers_members[] = {
	JS_METHOD_MAGIC("append", 2, headers_put, APPEND),
	JS_METHOD_MAGIC("delete", 1, headers_look_up, DELETE),
	JS_METHOD_MAGIC("get", 1, headers_look_up, GET),
	JS_METHOD("getAll", 1, headers_get_all),
	JS_METHOD("getSetCookie", 0, headers_get_set_cookie),
	JS_METHOD_MAGIC("has", 1, headers_look_up, HAS),
	JS_METHOD_MAGIC("set", 2, headers_put, SET),
};

JS_CLASS(web_headers_class) = {
	.name = "Headers",
	.size = sizeof(struct web_headers),
	.construct = headers_construct,
	JS_MEMBERS(headers_members),
	.finalize = headers_finalize,
	.setup = headers_setup,
};

JS_GLOBAL("Headers", JS_IN_MOST, .class = &web_headers_class);
