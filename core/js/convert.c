/* WebIDL's conversions of arguments and results. */
#include "js/atoms.h"
#include "js/bulk.h"
#include "js/js_internal.h"

void js_throw_missing_args(JSContext *ctx, int argc, int needed, const char *function)
{
	JS_ThrowTypeError(ctx, "%s needs %d argument%s, but got %d", function, needed,
			  needed == 1 ? "" : "s", argc);
}

JSValue js_member(JSContext *ctx, JSValueConst dictionary, const char *name)
{
	if (js_is_nullish(dictionary))
		return JS_UNDEFINED;
	if (!JS_IsObject(dictionary))
		return JS_ThrowTypeError(ctx, "the options must be an object");
	return JS_GetPropertyStr(ctx, dictionary, name);
}

int js_member_bool(JSContext *ctx, JSValueConst dictionary, const char *name)
{
	JS_AUTO JSValue value = js_member(ctx, dictionary, name);

	return JS_ToBool(ctx, value);
}

int js_to_enum(JSContext *ctx, JSValueConst value, const char *const *names, const char *what)
{
	JS_AUTO_STR struct weft_str text = js_to_dom_string(ctx, value);

	if (!text.data)
		return -1;
	for (int i = 0; names[i]; i++) {
		if (weft_str_equal(text, weft_str_of(names[i])))
			return i;
	}
	JS_ThrowTypeError(ctx, "'%.64s' is not a valid value for %s", text.data, what);
	return -1;
}

/* Returns 1 with the next item in @item, 0 at the end, or -1. */
static int iterator_step(JSContext *ctx, JSValueConst iterator, JSValueConst next, JSValue *item)
{
	JS_AUTO JSValue step = JS_Call(ctx, next, iterator, 0, NULL), done = JS_UNDEFINED;

	if (JS_IsException(step))
		return -1;
	if (!JS_IsObject(step)) {
		JS_ThrowTypeError(ctx, "an iterator's result is not an object");
		return -1;
	}
	done = JS_GetProperty(ctx, step, JS_ATOM_done);
	if (JS_IsException(done))
		return -1;
	if (JS_ToBool(ctx, done))
		return 0;
	*item = JS_GetProperty(ctx, step, JS_ATOM_value);
	return JS_IsException(*item) ? -1 : 1;
}

static int use_iterator(JSContext *ctx, JSValueConst iterable, js_item_fn *each, void *arg)
{
	JS_AUTO JSValue method = JS_IsObject(iterable) ?
					 JS_GetProperty(ctx, iterable, JS_ATOM_Symbol_iterator) :
					 JS_UNDEFINED;
	JS_AUTO JSValue iterator = JS_UNDEFINED;
	JS_AUTO JSValue next = JS_UNDEFINED;

	if (JS_IsException(method))
		return -1;
	if (!JS_IsFunction(ctx, method)) {
		JS_ThrowTypeError(ctx, "expected an iterable object");
		return -1;
	}
	iterator = JS_Call(ctx, method, iterable, 0, NULL);
	if (JS_IsException(iterator))
		return -1;
	next = JS_GetProperty(ctx, iterator, JS_ATOM_next);
	if (JS_IsException(next))
		return -1;
	for (;;) {
		JS_AUTO JSValue item = JS_UNDEFINED;
		int result = iterator_step(ctx, iterator, next, &item);

		if (result <= 0)
			return result;
		result = each(ctx, item, arg);
		if (result)
			return result;
	}
}

/* What the built-in iterator would do. @each may run script that changes the array. */
static int walk_array(JSContext *ctx, JSValueConst array, js_item_fn *each, void *arg)
{
	for (uint32_t i = 0;; i++) {
		JS_AUTO JSValue item = JS_UNDEFINED;
		int64_t length;
		int result;

		if (JS_GetLength(ctx, array, &length))
			return -1;
		if (i >= length)
			return 0;
		/* No function is called for each item, so nothing else would notice a stop. */
		if (JS_PollInterrupt(ctx))
			return -1;
		item = JS_GetPropertyUint32(ctx, array, i);
		result = JS_IsException(item) ? -1 : each(ctx, item, arg);
		if (result)
			return result;
	}
}

int js_iterate(JSContext *ctx, JSValueConst iterable, js_item_fn *each, void *arg)
{
	const JSValueConst *elements;
	uint32_t count;

	if (JS_PeekElements(ctx, iterable, &elements, &count))
		return walk_array(ctx, iterable, each, arg);
	return use_iterator(ctx, iterable, each, arg);
}

struct weft_str js_to_dom_string(JSContext *ctx, JSValueConst value)
{
	struct weft_str str = { 0 };

	str.data = JS_ToCStringLen(ctx, &str.len, value);
	return str;
}

/* Whether @utf8, the text of @value, is known without a look to be all ASCII. */
static bool has_a_byte_for_each_unit(JSValueConst value, struct weft_str utf8)
{
	size_t len;
	bool wide;

	return JS_VALUE_GET_TAG(value) == JS_TAG_STRING && JS_GetStringUnits(value, &len, &wide) &&
	       len == utf8.len;
}

/* The next two edit the text in place: unless it is all ASCII, the engine has made a copy. */

struct weft_str js_to_usv_string(JSContext *ctx, JSValueConst value)
{
	struct weft_str str = js_to_dom_string(ctx, value);
	unsigned char *at = (unsigned char *)str.data, *end = at + str.len;

	if (has_a_byte_for_each_unit(value, str))
		return str;
	/* A lone surrogate is ED A0..BF xx, as long as U+FFFD. */
	for (size_t count = 0; at && (at = js_bulk_memchr(at, 0xed, end - at)); at += 3) {
		/* Matches that are far apart would pass many pieces between two steps. */
		if (str.len > JS_BULK_PIECE && !(++count % 16))
			weft_preempt_point();
		if (at[1] >= 0xa0)
			memcpy(at, (unsigned char[]){ 0xef, 0xbf, 0xbd }, 3);
	}
	return str;
}

static size_t short_ascii_prefix(struct weft_str str)
{
	size_t i = 0;

	for (uint64_t word; i + sizeof(word) <= str.len; i += sizeof(word)) {
		memcpy(&word, str.data + i, sizeof(word));
		if (word & 0x8080808080808080)
			break;
	}
	while (i < str.len && !(str.data[i] & 0x80))
		i++;
	return i;
}

static size_t ascii_prefix(struct weft_str str)
{
	size_t done = 0;

	for (; unlikely(str.len - done > JS_BULK_PIECE); done += JS_BULK_PIECE) {
		size_t len =
			short_ascii_prefix((struct weft_str){ str.data + done, JS_BULK_PIECE });

		if (len < JS_BULK_PIECE)
			return done + len;
		weft_preempt_point();
	}
	return done + short_ascii_prefix((struct weft_str){ str.data + done, str.len - done });
}

struct weft_str js_to_byte_string(JSContext *ctx, JSValueConst value)
{
	struct weft_str str = js_to_dom_string(ctx, value);
	unsigned char *bytes = (unsigned char *)str.data;
	size_t len = has_a_byte_for_each_unit(value, str) ? str.len : ascii_prefix(str);

	if (likely(len == str.len))
		return str;
	for (size_t i = len; i < str.len; i++) {
		unsigned char byte = bytes[i];

		if (byte > 0xc3) {
			JS_FreeCString(ctx, str.data);
			JS_ThrowTypeError(ctx, "the character at index %zu is above U+00FF", len);
			return (struct weft_str){ 0 };
		}
		js_bulk_step(len);
		bytes[len++] = byte < 0x80 ? byte : byte << 6 | (bytes[++i] & 0x3f);
	}
	bytes[len] = '\0';
	return (struct weft_str){ str.data, len };
}

JSValue js_from_latin1(JSContext *ctx, struct weft_str str)
{
	return JS_NewStringUnits(ctx, str.data, str.len, false);
}

JSValue js_from_buf(JSContext *ctx, const struct weft_buf *buf)
{
	return buf->failed ? JS_ThrowOutOfMemory(ctx) : js_from_utf8(ctx, weft_buf_str(buf));
}

bool js_is_buffer_source(JSValueConst value)
{
	return JS_IsArrayBuffer(value) || JS_GetTypedArrayType(value) >= 0 ||
	       JS_IsDataView(value) || JS_IsSharedArrayBuffer(value);
}

int js_to_bytes(JSContext *ctx, JSValueConst value, struct weft_str *bytes)
{
	if (!js_is_buffer_source(value)) {
		JS_ThrowTypeError(ctx, "expected an ArrayBuffer or a view of one");
		return -1;
	}
	bytes->data = (const char *)JS_GetBufferSourceBytes(value, &bytes->len);
	if (!bytes->data)
		*bytes = WEFT_STR("");
	return 0;
}

static void release_native(struct weft_resource *resource)
{
	js_native_drop(container_of(resource, struct js_native, resource));
}

int js_native_hold(JSContext *ctx, struct js_native *native, void *ptr, void (*free)(void *),
		   size_t size)
{
	struct weft_ledger *ledger = js_ledger(ctx);

	if (!ptr || weft_ledger_charge(ledger, size)) {
		if (ptr)
			free(ptr);
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	*native = (struct js_native){ .ledger = ledger, .ptr = ptr, .free = free, .size = size };
	weft_ledger_own(ledger, &native->resource, release_native);
	js_heap_watch_growth(js_heap_of(ctx));
	return 0;
}

void js_native_drop(struct js_native *native)
{
	void *ptr = native->ptr;

	if (!ptr)
		return;
	native->ptr = NULL;
	weft_ledger_disown(&native->resource);
	weft_ledger_refund(native->ledger, native->size);
	native->free(ptr);
}

int js_copy_properties(JSContext *ctx, JSValueConst to, JSValueConst from)
{
	JSPropertyEnum *keys;
	uint32_t count;
	int err = 0;

	if (JS_GetOwnPropertyNames(ctx, &keys, &count, from, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
		return -1;
	for (uint32_t i = 0; i < count && !err; i++) {
		JSValue value = JS_GetProperty(ctx, from, keys[i].atom);

		if (JS_IsException(value) ||
		    JS_DefinePropertyValue(ctx, to, keys[i].atom, value,
					   JS_PROP_C_W_E | JS_PROP_THROW) < 0)
			err = -1;
	}
	JS_FreePropertyEnum(ctx, keys, count);
	return err;
}
