/*
 * What Buffer does to bytes: making, slicing, copying, comparing, filling and searching.
 *
 * buffer.js checks arguments as Node does. Whatever it passes, every position is clamped here.
 */
#include <math.h>

#include "js/bulk.h"
#include "js/module.h"
#include "node/buffer/buffer_internal.h"
#include "web/encoding/encoding.h"

JS_SLOT(buffer_constructor);
JS_SLOT(array_constructor);

/* Like `new Uint8Array(...)`, but with Buffer's prototype. */
static JSValue buffer_make(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_CallConstructor2(ctx, *js_slot(ctx, &array_constructor),
				   *js_slot(ctx, &buffer_constructor), argc, argv);
}

static JSValue new_buffer(JSContext *ctx, size_t len, struct buffer_span *span)
{
	JSValue size = JS_NewInt64(ctx, (int64_t)len);
	JS_AUTO JSValue buffer = buffer_make(ctx, JS_UNDEFINED, 1, &size);

	if (JS_IsException(buffer) || buffer_span_of(ctx, buffer, span))
		return JS_EXCEPTION;
	return js_take(&buffer);
}

/* Leaves @position alone if @value is undefined. It may run script. */
static inline int to_position(JSContext *ctx, JSValueConst value, int64_t *position)
{
	double number;

	if (JS_VALUE_GET_TAG(value) == JS_TAG_INT) {
		*position = JS_VALUE_GET_INT(value);
		return 0;
	}
	if (JS_IsUndefined(value))
		return 0;
	if (JS_ToFloat64(ctx, &number, value))
		return -1;
	*position = isnan(number) ? 0 : (int64_t)fmax(fmin(number, UINT32_MAX), -1.0 * UINT32_MAX);
	return 0;
}

static inline int64_t within(int64_t position, int64_t lowest, int64_t highest)
{
	return position < lowest ? lowest : position > highest ? highest : position;
}

/* Positions that have been converted, so that no script runs once bytes are borrowed. */
struct buffer_range {
	int64_t start, end;
};

static inline int to_range(JSContext *ctx, JSValueConst *bounds, struct buffer_range *range)
{
	*range = (struct buffer_range){ 0, UINT32_MAX };
	return to_position(ctx, bounds[0], &range->start) ||
	       to_position(ctx, bounds[1], &range->end);
}

static inline int borrow(JSContext *ctx, JSValueConst view, struct buffer_range range,
			 struct buffer_span *span)
{
	int64_t start;

	if (buffer_span_of(ctx, view, span))
		return -1;
	start = within(range.start, 0, (int64_t)span->len);
	*span = (struct buffer_span){ span->data + start,
				      within(range.end, start, (int64_t)span->len) - start };
	return 0;
}

/* @args are a view, a start and an end. */
static inline int borrow_one(JSContext *ctx, JSValueConst *args, struct buffer_span *span)
{
	struct buffer_range range;

	return to_range(ctx, args + 1, &range) || borrow(ctx, args[0], range, span);
}

/* @args are those three for each span. */
static int borrow_two(JSContext *ctx, JSValueConst *args, struct buffer_span *a,
		      struct buffer_span *b)
{
	struct buffer_range first;

	return to_range(ctx, args + 1, &first) || borrow_one(ctx, args + 3, b) ||
	       borrow(ctx, args[0], first, a);
}

static JSValue to_text(JSContext *ctx, JSValueConst value, struct buffer_text *text)
{
	JSValue string = JS_ToString(ctx, value);

	*text = (struct buffer_text){ "", 0, false };
	if (!JS_IsException(string))
		text->units = JS_GetStringUnits(string, &text->len, &text->wide);
	return string;
}

static enum buffer_encoding to_encoding(JSValueConst value)
{
	return within(JS_VALUE_GET_INT(value), BUFFER_UTF8, BUFFER_BASE64URL);
}

static JSValue native_decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct buffer_span bytes;

	if (borrow_one(ctx, argv, &bytes))
		return JS_EXCEPTION;
	return buffer_decode(ctx, bytes, to_encoding(argv[3]));
}

static JSValue native_encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	enum buffer_encoding encoding = to_encoding(argv[1]);
	struct buffer_span span, exact;
	struct buffer_text text;
	JS_AUTO JSValue string = to_text(ctx, argv[0], &text);
	JS_AUTO JSValue buffer = JS_UNDEFINED;
	JS_AUTO JSValue shorter = JS_UNDEFINED;
	size_t len;

	if (JS_IsException(string))
		return JS_EXCEPTION;
	buffer = new_buffer(ctx, buffer_encoded_length(text, encoding), &span);
	if (JS_IsException(buffer))
		return JS_EXCEPTION;
	len = buffer_encode(text, encoding, span);
	if (likely(len == span.len))
		return js_take(&buffer);

	/* Callers pass a new Buffer's ArrayBuffer on, so it must hold nothing more. */
	shorter = new_buffer(ctx, len, &exact);
	if (JS_IsException(shorter) || buffer_span_of(ctx, buffer, &span))
		return JS_EXCEPTION;
	js_bulk_memcpy(exact.data, span.data, min(exact.len, span.len));
	return js_take(&shorter);
}

static JSValue native_encode_into(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct buffer_span to;
	struct buffer_text text;
	JS_AUTO JSValue string = to_text(ctx, argv[3], &text);

	if (JS_IsException(string) || borrow_one(ctx, argv, &to))
		return JS_EXCEPTION;
	return JS_NewInt64(ctx, (int64_t)buffer_encode(text, to_encoding(argv[4]), to));
}

static JSValue native_encoded_length(JSContext *ctx, JSValueConst self, int argc,
				     JSValueConst *argv)
{
	struct buffer_text text;
	JS_AUTO JSValue string = to_text(ctx, argv[0], &text);

	if (JS_IsException(string))
		return JS_EXCEPTION;
	return JS_NewInt64(ctx, (int64_t)buffer_encoded_length(text, to_encoding(argv[1])));
}

static JSValue native_copy(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct buffer_span from, to;

	if (borrow_two(ctx, argv, &from, &to))
		return JS_EXCEPTION;
	js_bulk_memmove(to.data, from.data, min(from.len, to.len));
	return JS_NewInt64(ctx, (int64_t)min(from.len, to.len));
}

static JSValue native_compare(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct buffer_span a, b;
	int order;

	if (borrow_two(ctx, argv, &a, &b))
		return JS_EXCEPTION;
	order = js_bulk_memcmp(a.data, b.data, min(a.len, b.len));
	if (!order)
		order = (a.len > b.len) - (a.len < b.len);
	return JS_NewInt32(ctx, (order > 0) - (order < 0));
}

static JSValue native_repeat(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct buffer_span to, pattern;
	size_t done;

	if (borrow_one(ctx, argv, &to) || buffer_span_of(ctx, argv[3], &pattern))
		return JS_EXCEPTION;
	done = min(pattern.len, to.len);
	js_bulk_memmove(to.data, pattern.data, done);
	for (; done && done < to.len; done *= 2)
		js_bulk_memcpy(to.data + done, to.data, min(done, to.len - done));
	return JS_UNDEFINED;
}

/*
 * A rolling hash is linear where memmem() will not do: going backwards, for a match that must start
 * at a multiple of @step, and for one so long that a single call would outlast a time slice.
 */
static int64_t find_by_hash(struct buffer_span in, struct buffer_span wanted, size_t at,
			    size_t step, bool forwards)
{
	const uint64_t prime = 0x100000001b3;
	const size_t last = forwards ? in.len - wanted.len : 0;
	uint64_t target = 0, window = 0, leaving = 1;

	for (size_t count = 0; count < wanted.len; count++, leaving *= prime) {
		size_t i = forwards ? count : wanted.len - 1 - count;

		target = target * prime + wanted.data[i];
		window = window * prime + in.data[at + i];
		js_bulk_step(count);
	}
	for (;;) {
		size_t low;

		if (window == target && !(at % step)) {
			if (!js_bulk_memcmp(in.data + at, wanted.data, wanted.len))
				return (int64_t)at;
			weft_preempt_point();
		}
		if (at == last)
			return -1;
		low = forwards ? at++ : --at;
		window = window * prime + in.data[forwards ? low + wanted.len : low] -
			 leaving * in.data[forwards ? low : low + wanted.len];
		js_bulk_step(at);
	}
}

static JSValue native_find(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	bool forwards = JS_ToBool(ctx, argv[3]);
	size_t step = JS_ToBool(ctx, argv[4]) ? 2 : 1;
	uint8_t byte = (uint8_t)JS_VALUE_GET_INT(argv[1]);
	struct buffer_span in, wanted = { &byte, 1 };
	int64_t from = 0, last;
	const uint8_t *found;

	if (to_position(ctx, argv[2], &from) || buffer_span_of(ctx, argv[0], &in) ||
	    (JS_IsObject(argv[1]) && buffer_span_of(ctx, argv[1], &wanted)))
		return JS_EXCEPTION;
	if (from < 0)
		from += (int64_t)in.len;
	if (!wanted.len)
		return JS_NewInt64(ctx, within(from, 0, (int64_t)in.len));

	wanted.len -= wanted.len % step;
	last = (int64_t)in.len - (int64_t)wanted.len;
	if (!wanted.len || last < 0 || (forwards ? from > last : from < 0))
		return JS_NewInt32(ctx, -1);
	from = within(from, 0, last);
	from -= from % (int64_t)step;
	if (!forwards || step > 1 || wanted.len > JS_BULK_PIECE)
		return JS_NewInt64(ctx, find_by_hash(in, wanted, from, step, forwards));
	found = js_bulk_memmem(in.data + from, in.len - from, wanted.data, wanted.len);
	return JS_NewInt64(ctx, found ? found - in.data : -1);
}

static JSValue native_swap(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	size_t size = within(JS_VALUE_GET_INT(argv[1]), 2, sizeof(uint64_t));
	struct buffer_span span;

	if (buffer_span_of(ctx, argv[0], &span))
		return JS_EXCEPTION;
	for (size_t i = 0; i < span.len / size; i++) {
		uint8_t *low = span.data + i * size, *high = low + size - 1;

		for (; low < high; low++, high--) {
			uint8_t byte = *low;

			*low = *high;
			*high = byte;
		}
		js_bulk_step(i);
	}
	return JS_UNDEFINED;
}

static JSValue native_is_valid(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			       int encoding)
{
	struct weft_str bytes;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	if (encoding == BUFFER_UTF8)
		return JS_NewBool(ctx, web_utf8_valid(bytes));
	return JS_NewBool(ctx, buffer_is_ascii((const uint8_t *)bytes.data, bytes.len));
}

static JSValue native_is_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, JS_GetTypedArrayType(argv[0]) == JS_TYPED_ARRAY_UINT8);
}

static JSValue native_is_array_buffer(JSContext *ctx, JSValueConst self, int argc,
				      JSValueConst *argv)
{
	return JS_NewBool(ctx, JS_IsArrayBuffer(argv[0]) || JS_IsSharedArrayBuffer(argv[0]));
}

/* Parsers slice for every message, so this skips the search for a species that the engine's makes. */
static JSValue buffer_subarray(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue memory = JS_UNDEFINED;
	struct buffer_range range;
	size_t offset, size;
	int64_t start, end, len;

	if (to_range(ctx, argv, &range))
		return JS_EXCEPTION;
	memory = JS_GetTypedArrayBuffer(ctx, self, &offset, NULL, NULL);
	if (JS_IsException(memory))
		return JS_EXCEPTION;
	JS_GetBufferSourceBytes(self, &size);
	len = (int64_t)size;
	start = within(range.start < 0 ? range.start + len : range.start, 0, len);
	end = within(range.end < 0 ? range.end + len : range.end, start, len);
	return buffer_make(ctx, JS_UNDEFINED, 3,
			   (JSValueConst[]){ memory, JS_NewInt64(ctx, (int64_t)offset + start),
					     JS_NewInt64(ctx, end - start) });
}

static const JSCFunctionListEntry slice_methods[] = {
	JS_METHOD("slice", 2, buffer_subarray),
	JS_METHOD("subarray", 2, buffer_subarray),
};

static JSValue native_install(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (buffer_define_numbers(ctx, argv[1]) ||
	    JS_SetPropertyFunctionList(ctx, argv[1], slice_methods, ARRAY_SIZE(slice_methods)))
		return JS_EXCEPTION;
	js_assign(ctx, js_slot(ctx, &buffer_constructor), JS_DupValue(ctx, argv[0]));
	js_assign(ctx, js_slot(ctx, &array_constructor), JS_DupValue(ctx, argv[2]));
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry buffer_functions[] = {
	JS_CFUNC_DEF("install", 3, native_install),
	JS_CFUNC_DEF("make", 1, buffer_make),
	JS_CFUNC_DEF("decode", 4, native_decode),
	JS_CFUNC_DEF("encode", 2, native_encode),
	JS_CFUNC_DEF("encodeInto", 5, native_encode_into),
	JS_CFUNC_DEF("encodedLength", 2, native_encoded_length),
	JS_CFUNC_DEF("copy", 6, native_copy),
	JS_CFUNC_DEF("compare", 6, native_compare),
	JS_CFUNC_DEF("repeat", 4, native_repeat),
	JS_CFUNC_DEF("find", 5, native_find),
	JS_CFUNC_DEF("swap", 2, native_swap),
	JS_CFUNC_MAGIC_DEF("validUtf8", 1, native_is_valid, BUFFER_UTF8),
	JS_CFUNC_MAGIC_DEF("validAscii", 1, native_is_valid, BUFFER_ASCII),
	JS_CFUNC_DEF("isBytes", 1, native_is_bytes),
	JS_CFUNC_DEF("isAnyArrayBuffer", 1, native_is_array_buffer),
};

JS_MODULE("native:buffer", JS_EXPORTS(buffer_functions));
