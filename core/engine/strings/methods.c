/*
 * The methods of String.prototype that libraries call most.
 *
 * Each is written for a flat receiver, which it borrows. STRING_METHOD() makes the function that
 * first converts any other.
 */

typedef JSValue string_method(JSContext *ctx, JSString *p, int argc, JSValueConst *argv, int magic);

static no_inline JSValue call_on_converted(JSContext *ctx, JSValueConst this_val, int argc,
					   JSValueConst *argv, int magic, string_method *method)
{
	JSValue string = JS_ToStringCheckObject(ctx, this_val), result;

	if (JS_IsException(string))
		return string;
	result = method(ctx, JS_VALUE_GET_STRING(string), argc, argv, magic);
	JS_FreeValue(ctx, string);
	return result;
}

static force_inline JSValue call_on_string(JSContext *ctx, JSValueConst this_val, int argc,
					   JSValueConst *argv, int magic, string_method *method)
{
	JSString *p = js_flat_or_null(this_val);

	if (likely(p))
		return method(ctx, p, argc, argv, magic);
	return call_on_converted(ctx, this_val, argc, argv, magic, method);
}

#define STRING_METHOD(name, method)                                                              \
	static JSValue name(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv) \
	{                                                                                        \
		return call_on_string(ctx, this_val, argc, argv, 0, method);                     \
	}

/*
 * The same for a method that takes @count positions. Its inlined copy has nothing to convert, so it
 * calls nothing until its last step, and saves no registers.
 */
#define POSITION_METHOD(name, method, count)                                                     \
	static JSValue name(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv) \
	{                                                                                        \
		JSString *p = js_flat_or_null(this_val);                                         \
                                                                                                 \
		if (unlikely(!p || !js_is_int(argv[0]) ||                                        \
			     ((count) > 1 && !js_is_int(argv[1]) && !JS_IsUndefined(argv[1]))))  \
			return call_on_converted(ctx, this_val, argc, argv, 0, method);          \
		return method(ctx, p, argc, argv, 0);                                            \
	}

/* What to_position() gives if it has thrown. */
#define NO_POSITION INT64_MIN

static no_inline int64_t convert_position(JSContext *ctx, JSValueConst value)
{
	int position;

	return JS_ToInt32Sat(ctx, &position, value) ? NO_POSITION : position;
}

/* ToIntegerOrInfinity(), held to what an int can hold; but @absent for undefined. */
static force_inline int64_t to_position(JSContext *ctx, JSValueConst value, int absent)
{
	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_INT))
		return JS_VALUE_GET_INT(value);
	return JS_IsUndefined(value) ? absent : convert_position(ctx, value);
}

static inline int clamp_position(int64_t position, int len)
{
	return position < 0 ? 0 : position > len ? len : position;
}

/* One that is negative counts from the end. */
static inline int relative_position(int64_t position, int len)
{
	return clamp_position(position < 0 ? position + len : position, len);
}

static force_inline JSValue string_at(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
				      int magic)
{
	int64_t at = to_position(ctx, argv[0], 0);

	if (at == NO_POSITION)
		return JS_EXCEPTION;
	if (at < 0)
		at += p->len;
	return at >= 0 && at < p->len ? js_new_string_char(ctx, string_get(p, at)) : JS_UNDEFINED;
}
POSITION_METHOD(js_string_at, string_at, 1)

static force_inline JSValue char_at(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
				    int magic)
{
	int64_t at = to_position(ctx, argv[0], 0);

	if (likely(at >= 0 && at < p->len))
		return js_new_string_char(ctx, string_get(p, at));
	return at == NO_POSITION ? JS_EXCEPTION : js_empty_string(ctx->rt);
}
POSITION_METHOD(js_string_charAt, char_at, 1)

static force_inline JSValue char_code_at(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
					 int magic)
{
	int64_t at = to_position(ctx, argv[0], 0);

	if (at >= 0 && at < p->len)
		return js_int32(string_get(p, at));
	return at == NO_POSITION ? JS_EXCEPTION : JS_NAN;
}
POSITION_METHOD(js_string_charCodeAt, char_code_at, 1)

static force_inline JSValue code_point_at(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
					  int magic)
{
	int64_t at = to_position(ctx, argv[0], 0);
	int index = at, c;

	if (unlikely(at < 0 || at >= p->len))
		return at == NO_POSITION ? JS_EXCEPTION : JS_UNDEFINED;
	c = string_get(p, index);
	return js_int32(is_hi_surrogate(c) ? string_getc(p, &index) : c);
}
POSITION_METHOD(js_string_codePointAt, code_point_at, 1)

/* Converts the first two arguments, in order. Returns false if it has thrown. */
static force_inline bool to_two_positions(JSContext *ctx, JSString *p, JSValueConst *argv,
					  int64_t *first, int64_t *second)
{
	*first = to_position(ctx, argv[0], 0);
	if (*first == NO_POSITION)
		return false;
	*second = to_position(ctx, argv[1], p->len);
	return *second != NO_POSITION;
}

static force_inline JSValue string_slice(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
					 int magic)
{
	int64_t start, end;

	if (!to_two_positions(ctx, p, argv, &start, &end))
		return JS_EXCEPTION;
	return js_sub_string(ctx, p, relative_position(start, p->len),
			     relative_position(end, p->len));
}
POSITION_METHOD(js_string_slice, string_slice, 2)

static force_inline JSValue string_substring(JSContext *ctx, JSString *p, int argc,
					     JSValueConst *argv, int magic)
{
	int64_t a, b;

	if (!to_two_positions(ctx, p, argv, &a, &b))
		return JS_EXCEPTION;
	return js_sub_string(ctx, p, clamp_position(min_int64(a, b), p->len),
			     clamp_position(max_int64(a, b), p->len));
}
POSITION_METHOD(js_string_substring, string_substring, 2)

static force_inline JSValue string_substr(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
					  int magic)
{
	int64_t start, count;

	if (!to_two_positions(ctx, p, argv, &start, &count))
		return JS_EXCEPTION;
	start = relative_position(start, p->len);
	return js_sub_string(ctx, p, start, start + clamp_position(count, p->len - start));
}
POSITION_METHOD(js_string_substr, string_substr, 2)

/* A new reference, or NULL if it has thrown. */
static force_inline JSString *to_flat_string(JSContext *ctx, JSValueConst value)
{
	JSValue string = JS_VALUE_GET_TAG(value) == JS_TAG_STRING ?
				 js_dup_string(JS_VALUE_GET_STRING(value)) :
				 JS_ToString(ctx, value);

	return JS_IsException(string) ? NULL : JS_VALUE_GET_STRING(string);
}

static inline JSValue index_of(JSContext *ctx, JSString *p, int argc, JSValueConst *argv, int magic)
{
	JSString *wanted = to_flat_string(ctx, argv[0]);
	JSValue result = JS_EXCEPTION;
	int64_t from;

	if (!wanted)
		return JS_EXCEPTION;
	from = argc > 1 ? to_position(ctx, argv[1], 0) : 0;
	if (from != NO_POSITION)
		result = js_int32(string_indexof(p, wanted, clamp_position(from, p->len)));
	js_free_string(ctx->rt, wanted);
	return result;
}

/* Whether the receiver and the first argument are flat strings, which need no converting. */
static force_inline bool are_flat(JSValueConst this_val, JSValueConst *argv)
{
	return likely(JS_VALUE_GET_TAG(this_val) == JS_TAG_STRING &&
		      JS_VALUE_GET_TAG(argv[0]) == JS_TAG_STRING);
}

static JSValue js_string_indexOf(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv)
{
	JSString *p = JS_VALUE_GET_PTR(this_val);
	JSValueConst from = argc > 1 ? argv[1] : js_int32(0);

	if (!are_flat(this_val, argv) || !js_is_int(from))
		return call_on_converted(ctx, this_val, argc, argv, 0, index_of);
	return js_int32(string_indexof(p, JS_VALUE_GET_STRING(argv[0]),
				       clamp_position(JS_VALUE_GET_INT(from), p->len)));
}

static JSValue last_index_of(JSContext *ctx, JSString *p, int argc, JSValueConst *argv, int magic)
{
	JSString *wanted = to_flat_string(ctx, argv[0]);
	JSValue result = js_int32(-1);
	double from = NAN;
	int last;

	if (!wanted)
		return JS_EXCEPTION;
	last = p->len - wanted->len;
	if (argc > 1 && JS_ToFloat64(ctx, &from, argv[1]))
		result = JS_EXCEPTION;
	else if (last >= 0)
		result = js_int32(js_string_last_index(p, wanted,
						       from <= 0   ? 0 :
						       from < last ? (int)from :
								     last));
	js_free_string(ctx->rt, wanted);
	return result;
}
STRING_METHOD(js_string_lastIndexOf, last_index_of)

static force_inline bool passes_test(JSString *p, JSString *wanted, int at,
				     enum js_string_test test)
{
	if (test == JS_STRING_INCLUDES)
		return string_indexof(p, wanted, at) >= 0;
	if (test == JS_STRING_ENDS_WITH)
		at -= wanted->len;
	return at >= 0 && wanted->len <= p->len - at &&
	       js_string_part_eq(p, at, wanted, 0, wanted->len);
}

static inline JSValue string_includes(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
				      int test)
{
	int is_regexp = JS_IsObject(argv[0]) ? js_is_regexp(ctx, argv[0]) : 0;
	int64_t at = test == JS_STRING_ENDS_WITH ? p->len : 0;
	JSValue result = JS_EXCEPTION;
	JSString *wanted;

	if (is_regexp)
		return is_regexp < 0 ? JS_EXCEPTION :
				       JS_ThrowTypeError(ctx, "regexp not supported");
	wanted = to_flat_string(ctx, argv[0]);
	if (!wanted)
		return JS_EXCEPTION;
	if (argc > 1)
		at = to_position(ctx, argv[1], at);
	if (at != NO_POSITION)
		result = js_bool(passes_test(p, wanted, clamp_position(at, p->len), test));
	js_free_string(ctx->rt, wanted);
	return result;
}

static JSValue js_string_includes(JSContext *ctx, JSValueConst this_val, int argc,
				  JSValueConst *argv, int test)
{
	JSString *p = JS_VALUE_GET_PTR(this_val);

	if (!are_flat(this_val, argv) || argc > 1)
		return call_on_converted(ctx, this_val, argc, argv, test, string_includes);
	return js_bool(passes_test(p, JS_VALUE_GET_STRING(argv[0]),
				   test == JS_STRING_ENDS_WITH ? p->len : 0, test));
}

static inline bool is_white_space(uint32_t c)
{
	return c < 0x80 ? c == ' ' || c - '\t' <= '\r' - '\t' : lre_is_space(c);
}

static inline JSValue string_trim(JSContext *ctx, JSString *p, int argc, JSValueConst *argv,
				  int ends)
{
	int start = 0, end = p->len;

	while ((ends & JS_STRING_START) && start < end && is_white_space(string_get(p, start)))
		start++;
	while ((ends & JS_STRING_END) && start < end && is_white_space(string_get(p, end - 1)))
		end--;
	return js_sub_string(ctx, p, start, end);
}

static JSValue js_string_trim(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			      int ends)
{
	return call_on_string(ctx, this_val, argc, argv, ends, string_trim);
}

static JSValue js_change_ascii_case(JSContext *ctx, JSString *p, bool to_lower)
{
	uint8_t first = to_lower ? 'A' : 'a', *to;
	const uint8_t *from = strv(p);
	size_t len = p->len, at = 0;
	js_u8x16 bytes, all, changes;
	JSString *changed;

	if (p->is_wide_char || !len)
		return JS_UNDEFINED;
	all = len < 16 ? js_load_short(from, len) : js_load128(from + len - 16);
	for (changes = js_case_bits(all, first); at + 16 < len; at += 16) {
		all |= js_load128(from + at);
		changes |= js_case_bits(js_load128(from + at), first);
	}
	if (js_fold128(all) & JS_EACH_BYTE(0x80))
		return JS_UNDEFINED;
	if (!js_fold128(changes))
		return js_dup_string(p);
	changed = js_alloc_string(ctx, len, false);
	if (!changed)
		return JS_EXCEPTION;
	to = (uint8_t *)(changed + 1);
	for (at = 0; at + 16 <= len; at += 16) {
		bytes = js_load128(from + at);
		bytes ^= js_case_bits(bytes, first);
		memcpy(to + at, &bytes, sizeof(bytes));
	}
	for (; at < len; at++)
		to[at] = from[at] ^ ((uint8_t)(from[at] - first) < 26) << 5;
	to[len] = '\0';
	return JS_MKPTR(JS_TAG_STRING, changed);
}

/* A rope is left as it is, since a transpiled template is a chain of these calls. */
static JSValue js_string_concat(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSValue all =
		JS_IsString(this_val) ? js_dup(this_val) : JS_ToStringCheckObject(ctx, this_val);

	for (int i = 0; i < argc && !JS_IsException(all); i++)
		all = JS_ConcatString(ctx, all, js_dup(argv[i]));
	return all;
}

static JSValue js_join_strings(JSContext *ctx, JSValueConst array, int64_t count,
			       JSString *separator)
{
	int separator_len = separator ? separator->len : 1;
	bool separator_wide = separator && separator->is_wide_char, wide = separator_wide;
	const void *between = separator ? strv(separator) : ",";
	int64_t len = -separator_len;
	JSValue *parts;
	JSString *all;
	uint32_t dense;
	uint8_t *to;

	if (!count || !js_get_fast_array(ctx, array, &parts, &dense) || dense != count)
		return JS_UNDEFINED;
	for (uint32_t i = 0; i < dense; i++) {
		if (!JS_IsString(parts[i]))
			return JS_UNDEFINED;
		len += js_string_length(parts[i]) + separator_len;
		wide |= is_wide_string(parts[i]);
	}
	if (count == 1)
		return js_dup(parts[0]);
	if (len > JS_STRING_LEN_MAX)
		return js_throw_string_too_long(ctx);
	all = js_alloc_string(ctx, len, wide && len);
	if (!all)
		return JS_EXCEPTION;
	to = (uint8_t *)(all + 1);
	for (uint32_t i = 0; i < dense; i++) {
		int part_len = js_string_length(parts[i]);
		JSString *flat = js_flat_or_null(parts[i]);

		if (i && separator_len) {
			js_copy_units(to, wide, between, separator_wide, separator_len);
			to += (size_t)separator_len << wide;
		}
		if (likely(flat))
			js_copy_units(to, wide, strv(flat), flat->is_wide_char, part_len);
		else
			js_write_string(to, wide, parts[i], part_len);
		to += (size_t)part_len << wide;
	}
	*to = '\0';
	return JS_MKPTR(JS_TAG_STRING, all);
}
