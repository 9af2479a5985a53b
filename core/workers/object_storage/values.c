/* Values on their way to and from an object's jobs. A stored one is held as a string of bytes. */
#include "js/bulk.h"
#include "js/module.h"
#include "web/messaging/clone.h"
#include "workers/object_storage/internal.h"
#include "workers/storage/sql.h"

static JSValue value_of(JSContext *ctx, struct sql_value value)
{
	switch (value.type) {
	case SQL_INTEGER:
		return JS_NewInt64(ctx, value.integer);
	case SQL_TEXT:
		return js_from_utf8(ctx, value.bytes);
	case SQL_BLOB:
		return JS_NewStringUnits(ctx, value.bytes.data, value.bytes.len, false);
	default:
		return JS_NULL;
	}
}

JSValue values_read(JSContext *ctx, struct weft_str packed)
{
	JS_AUTO JSValue array = JS_NewArray(ctx);
	const char *at = packed.data;

	for (uint32_t i = 0; !JS_IsException(array) && at < packed.data + packed.len; i++) {
		JSValue value = value_of(ctx, sql_take_value(&at));

		if (JS_IsException(value) ||
		    JS_AddPlainProperty(ctx, array, JS_NewAtomUInt32(ctx, i), value,
					JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
		js_bulk_slow_step(i);
	}
	return js_take(&array);
}

int values_pack(JSContext *ctx, struct weft_buf *to, JSValueConst values)
{
	int64_t length;

	if (JS_GetLength(ctx, values, &length))
		return -1;
	for (uint32_t i = 0; i < length; i++) {
		JS_AUTO JSValue value = JS_GetPropertyUint32(ctx, values, i);

		if (JS_IsException(value) || sql_put_parameter(ctx, to, value))
			return -1;
		js_bulk_slow_step(i);
	}
	return 0;
}

static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str key = js_to_usv_string(ctx, argv[0]);
	struct web_clone *clone = key.data ? web_serialize_stored(ctx, argv[1]) : NULL;
	struct weft_str bytes;
	JSValue encoded;

	if (!clone)
		return JS_EXCEPTION;
	bytes = web_clone_bytes(clone);
	if (key.len + bytes.len <= OBJECT_MAX_ENTRY)
		encoded = JS_NewStringUnits(ctx, bytes.data, bytes.len, false);
	else
		encoded = JS_ThrowPlainError(ctx,
					     "string or blob too big: SQLITE_TOOBIG: a key and its "
					     "value may take %d bytes, and these take %zu",
					     OBJECT_MAX_ENTRY, key.len + bytes.len);
	web_clone_free(clone);
	return encoded;
}

static JSValue decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;

	return web_clone_decode_stored(ctx, js_peek_latin1(argv[0], &bytes) ? bytes : WEFT_STR(""));
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("encode", 2, encode),
	JS_METHOD("decode", 1, decode),
};

JS_MODULE("native:object-values", JS_EXPORTS(functions));
