/* A statement's parameters and rows, as a script's values. */
#include "workers/storage/sql.h"

#include "js/bulk.h"
#include "store/sql.h"

/* Parameters. */

static int put(JSContext *ctx, struct weft_buf *to, struct sql_value value)
{
	uint32_t len;

	if (value.type < SQL_TEXT) {
		char bytes[1 + sizeof(value.real)];

		js_bulk_add(to, (struct weft_str){ bytes, sql_write_value(bytes, &value) - bytes });
	} else if (value.bytes.len > SQL_MAX_VALUE) {
		JS_ThrowPlainError(ctx, "string or blob too big: SQLITE_TOOBIG");
		return -1;
	} else {
		len = value.bytes.len;
		js_bulk_putc(to, (char)value.type);
		js_bulk_add(to, (struct weft_str){ (const char *)&len, sizeof(len) });
		js_bulk_add(to, value.bytes);
	}
	if (!to->failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

int sql_put_parameter(JSContext *ctx, struct weft_buf *to, JSValueConst value)
{
	JS_AUTO_STR struct weft_str text = { 0 };
	struct sql_value parameter = { .type = SQL_NULL };

	if (JS_IsNumber(value)) {
		parameter.type = SQL_REAL;
		JS_ToFloat64(ctx, &parameter.real, value);
	} else if (js_is_buffer_source(value)) {
		parameter.type = SQL_BLOB;
		if (js_to_bytes(ctx, value, &parameter.bytes))
			return -1;
	} else if (!js_is_nullish(value)) {
		text = js_to_usv_string(ctx, value);
		if (!text.data)
			return -1;
		parameter = (struct sql_value){ SQL_TEXT, .bytes = text };
	}
	return put(ctx, to, parameter);
}

/* Rows. */

static JSValue byte_array(JSContext *ctx, struct weft_str bytes)
{
	JS_AUTO JSValue array = JS_NewArray(ctx);

	for (uint32_t i = 0; !JS_IsException(array) && i < bytes.len; i++) {
		if (JS_DefinePropertyValueUint32(ctx, array, i,
						 JS_NewInt32(ctx, (uint8_t)bytes.data[i]),
						 JS_PROP_C_W_E | JS_PROP_THROW) < 0)
			return JS_EXCEPTION;
		js_bulk_slow_step(i);
	}
	return js_take(&array);
}

static JSValue take_cell(JSContext *ctx, const char **at, unsigned int shape)
{
	struct sql_value value = sql_take_value(at);

	switch (value.type) {
	case SQL_INTEGER:
		return JS_NewInt64(ctx, value.integer);
	case SQL_REAL:
		return JS_NewNumber(ctx, value.real);
	case SQL_TEXT:
		return js_from_utf8(ctx, value.bytes);
	case SQL_BLOB:
		return shape & SQL_BYTE_ARRAYS ?
			       byte_array(ctx, value.bytes) :
			       JS_NewArrayBufferCopy(ctx, (const uint8_t *)value.bytes.data,
						     value.bytes.len);
	default:
		return JS_NULL;
	}
}

static JSValue take_array(JSContext *ctx, const char **at, uint32_t count, unsigned int shape)
{
	JSValue cells[SQL_MAX_COLUMNS];

	for (uint32_t i = 0; i < count; i++) {
		cells[i] = take_cell(ctx, at, shape);
		if (!JS_IsException(cells[i]))
			continue;
		while (i--)
			JS_FreeValue(ctx, cells[i]);
		return JS_EXCEPTION;
	}
	return JS_NewArrayFrom(ctx, (int)count, cells);
}

static JSValue take_object(JSContext *ctx, const char **at, const JSAtom *names, uint32_t count,
			   unsigned int shape)
{
	JS_AUTO JSValue object = JS_NewObject(ctx);

	for (uint32_t i = 0; !JS_IsException(object) && i < count; i++) {
		JSValue cell = take_cell(ctx, at, shape);

		if (JS_IsException(cell) ||
		    JS_DefinePropertyValue(ctx, object, names[i], cell,
					   JS_PROP_C_W_E | JS_PROP_THROW) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&object);
}

JSValue sql_names(JSContext *ctx, const struct sql_result *result, const char *at)
{
	return take_array(ctx, &at, result->columns, 0);
}

static JSValue take_rows(JSContext *ctx, const struct sql_result *result, const char *at,
			 const JSAtom *names, unsigned int shape)
{
	JS_AUTO JSValue rows = JS_NewArray(ctx);

	for (uint32_t i = 0; !JS_IsException(rows) && i < result->rows; i++) {
		JSValue row = shape & SQL_OBJECTS ?
				      take_object(ctx, &at, names, result->columns, shape) :
				      take_array(ctx, &at, result->columns, shape);

		if (JS_IsException(row) ||
		    JS_DefinePropertyValueUint32(ctx, rows, i, row, JS_PROP_C_W_E | JS_PROP_THROW) <
			    0)
			return JS_EXCEPTION;
		weft_preempt_point();
	}
	return js_take(&rows);
}

JSValue sql_rows(JSContext *ctx, const struct sql_result *result, const char *at,
		 unsigned int shape)
{
	JSAtom names[SQL_MAX_COLUMNS] = { JS_ATOM_NULL };
	bool named = true;
	JSValue rows;

	for (uint32_t i = 0; named && i < result->columns; i++) {
		struct weft_str text = sql_take_value(&at).bytes;
		JS_AUTO JSValue name = JS_UNDEFINED;

		if (!(shape & SQL_OBJECTS) || !result->rows)
			continue;
		name = js_from_utf8(ctx, text);
		names[i] = JS_IsException(name) ? JS_ATOM_NULL : JS_ValueToAtom(ctx, name);
		named = names[i] != JS_ATOM_NULL;
	}
	rows = named ? take_rows(ctx, result, at, names, shape) : JS_EXCEPTION;
	for (uint32_t i = 0; i < result->columns; i++)
		JS_FreeAtom(ctx, names[i]);
	return rows;
}
