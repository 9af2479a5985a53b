/*
 * Numbers to and from text, for those that need no exponent and are below 10 ** 15: nearly all that
 * programs print or read. Any other is left to dtoa.c, which works with big integers.
 */
#ifndef WEFT_ENGINE_STRINGS_NUMBERS_H
#define WEFT_ENGINE_STRINGS_NUMBERS_H

#include "engine/types.h"

/* Enough for what any of these writes. */
#define JS_SHORT_NUMBER_SIZE 48

/* Each returns the length written, or 0 if it leaves the number to dtoa.c. */
static inline int js_format_int(char *to, int32_t n);
static int js_format_short_number(char *to, double d);
static int js_format_short_fixed(char *to, double d, int places);

static JSValue js_int_to_string(JSContext *ctx, int32_t n);
static JSValue js_int_to_radix(JSContext *ctx, int32_t n, uint32_t radix);

/*
 * Reads digits, and perhaps a point and more digits, up to @end at most. Returns where they stop,
 * or NULL if there are none or too many.
 */
static inline const uint8_t *js_read_short_decimal(const uint8_t *at, const uint8_t *end,
						   double *value);
/* Whether all of @string is such a decimal, with perhaps a minus sign. */
static bool js_string_is_short_decimal(JSValueConst string, double *value);

/* parseInt() and parseFloat() of a string that starts with a short number; false for any other. */
static bool js_quick_parse_int(JSValueConst string, JSValueConst radix, double *value);
static bool js_quick_parse_float(JSValueConst string, double *value);

#endif
