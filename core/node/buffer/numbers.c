/* A Buffer's methods that read and write numbers. refusals.js words their errors. */
#include <math.h>

#include "js/module.h"
#include "node/buffer/buffer_internal.h"

/* A method's magic. A size of 0 means that an argument gives it. */
#define SIZE_MASK 0x0f
#define BIG_END 0x10
#define SIGNED 0x20
#define FLOATING 0x40

#define MAX_GIVEN_SIZE 6

static int refuse(JSContext *ctx, const char *refusal, JSValueConst value, int64_t a, int64_t b)
{
	JSValueConst args[] = { value, JS_NewInt64(ctx, a), JS_NewInt64(ctx, b) };
	JSValue error =
		js_builtin_call(ctx, "node/buffer/refusals.js", refusal, ARRAY_SIZE(args), args);

	if (!JS_IsException(error))
		JS_Throw(ctx, error);
	return -1;
}

/* A number that is a whole one from 0 to INT32_MAX, or else a negative one. */
static inline int whole_number(JSValueConst value)
{
	double number;

	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_INT))
		return JS_VALUE_GET_INT(value);
	if (!JS_IsNumber(value))
		return -1;
	number = JS_VALUE_GET_FLOAT64(value);
	return number >= 0 && number <= INT32_MAX && number == floor(number) ? (int)number : -1;
}

static int size_of(JSContext *ctx, int magic, JSValueConst given)
{
	int size = magic & SIZE_MASK;

	if (likely(size))
		return size;
	size = whole_number(given);
	if (size < 1 || size > MAX_GIVEN_SIZE)
		return refuse(ctx, "badSize", given, MAX_GIVEN_SIZE, 0);
	return size;
}

/* Returns the offset, and sets @place to its byte; or returns -1. */
static inline int locate(JSContext *ctx, JSValueConst self, JSValueConst offset, int size,
			 bool optional, uint8_t **place)
{
	int at = optional && JS_IsUndefined(offset) ? 0 : whole_number(offset);
	struct buffer_span span;

	span.data = JS_GetBufferSourceBytes(self, &span.len);
	if (likely(at >= 0 && (size_t)at + size <= span.len)) {
		*place = span.data + at;
		return at;
	}
	if (buffer_span_of(ctx, self, &span))
		return -1;
	refuse(ctx, "badOffset", at ? offset : JS_NewInt32(ctx, 0), (int64_t)span.len - size, 0);
	return -1;
}

static JSValue read_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int magic)
{
	int size = size_of(ctx, magic, js_arg(argc, argv, 1)), unused = 64 - 8 * size;
	uint64_t bits = 0;
	uint8_t *place;

	if (size <= 0 ||
	    locate(ctx, self, js_arg(argc, argv, 0), size, magic & SIZE_MASK, &place) < 0)
		return JS_EXCEPTION;
	for (int i = 0; i < size; i++)
		bits = bits << 8 | place[magic & BIG_END ? i : size - 1 - i];

	if (magic & FLOATING) {
		union {
			uint64_t bits;
			float narrow;
			double wide;
		} number = { bits };

		return JS_NewNumber(ctx, size == sizeof(float) ? number.narrow : number.wide);
	}
	if (size == sizeof(bits))
		return magic & SIGNED ? JS_NewBigInt64(ctx, (int64_t)bits) :
					JS_NewBigUint64(ctx, bits);
	return JS_NewInt64(ctx,
			   magic & SIGNED ? (int64_t)(bits << unused) >> unused : (int64_t)bits);
}

/* The conversion wraps around, so a value fits if it comes back the same. */
static int bigint_bits(JSContext *ctx, JSValueConst value, int magic, uint64_t *bits)
{
	JS_AUTO JSValue back = JS_UNDEFINED;

	if (!JS_IsBigInt(value))
		return refuse(ctx, "badValue", value, sizeof(*bits), magic & SIGNED);
	if (JS_ToBigUint64(ctx, bits, value))
		return -1;
	back = magic & SIGNED ? JS_NewBigInt64(ctx, (int64_t)*bits) : JS_NewBigUint64(ctx, *bits);
	if (JS_IsException(back))
		return -1;
	if (JS_IsStrictEqual(ctx, back, value))
		return 0;
	return refuse(ctx, "badValue", value, sizeof(*bits), magic & SIGNED);
}

static int number_bits(JSContext *ctx, JSValueConst value, int magic, int size, uint64_t *bits)
{
	double number, lowest, range;

	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_INT))
		number = JS_VALUE_GET_INT(value);
	else if (JS_ToFloat64(ctx, &number, value))
		return -1;

	if (magic & FLOATING) {
		float narrow = (float)number;

		*bits = 0;
		memcpy(bits, size == sizeof(narrow) ? (void *)&narrow : (void *)&number, size);
		return 0;
	}
	range = (double)(1ULL << 8 * size);
	lowest = magic & SIGNED ? -range / 2 : 0;
	if (number < lowest || number > lowest + range - 1)
		return refuse(ctx, "badValue", JS_NewNumber(ctx, number), size, magic & SIGNED);
	*bits = isnan(number) ? 0 : (uint64_t)(int64_t)number;
	return 0;
}

static JSValue write_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			    int magic)
{
	int size = size_of(ctx, magic, js_arg(argc, argv, 2)), at;
	uint8_t *place;
	uint64_t bits;

	/* Converting the value may run script, so it comes before the bytes are borrowed. */
	if (size <= 0 || (size == sizeof(bits) && !(magic & FLOATING) ?
				  bigint_bits(ctx, argv[0], magic, &bits) :
				  number_bits(ctx, argv[0], magic, size, &bits)))
		return JS_EXCEPTION;
	at = locate(ctx, self, js_arg(argc, argv, 1), size, magic & SIZE_MASK, &place);
	if (at < 0)
		return JS_EXCEPTION;
	for (int i = 0; i < size; i++, bits >>= 8)
		place[magic & BIG_END ? size - 1 - i : i] = (uint8_t)bits;
	return JS_NewInt32(ctx, at + size);
}

#define METHODS(type, magic)                                 \
	JS_METHOD_MAGIC("read" type, 0, read_number, magic), \
		JS_METHOD_MAGIC("write" type, 1, write_number, magic)
#define BOTH_ENDS(type, magic) METHODS(type "LE", magic), METHODS(type "BE", (magic) | BIG_END)

static const JSCFunctionListEntry number_methods[] = {
	METHODS("UInt8", 1),
	METHODS("Int8", 1 | SIGNED),
	BOTH_ENDS("UInt16", 2),
	BOTH_ENDS("Int16", 2 | SIGNED),
	BOTH_ENDS("UInt32", 4),
	BOTH_ENDS("Int32", 4 | SIGNED),
	BOTH_ENDS("UInt", 0),
	BOTH_ENDS("Int", SIGNED),
	BOTH_ENDS("BigUInt64", 8),
	BOTH_ENDS("BigInt64", 8 | SIGNED),
	BOTH_ENDS("Float", 4 | FLOATING),
	BOTH_ENDS("Double", 8 | FLOATING),
};

int buffer_define_numbers(JSContext *ctx, JSValueConst prototype)
{
	return JS_SetPropertyFunctionList(ctx, prototype, number_methods,
					  ARRAY_SIZE(number_methods));
}
