/* Short numbers to and from text. */

/* A decimal of no more digits than this is the only such one that rounds to its double. */
#define EXACT_DIGITS 15
/* This many always fit in 64 bits. */
#define WORD_DIGITS 19

/* All that a double holds exactly, so that dividing by one rounds only once. */
static const double powers_of_ten[] = {
	1e0,  1e1,  1e2,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,  1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

static inline int count_digits(uint64_t n)
{
	int count = 1;

	for (; n >= 10000; n /= 10000)
		count += 4;
	return count + (n >= 10) + (n >= 100) + (n >= 1000);
}

/* Writes @digits / 10 ** @places, with all those places. */
static force_inline int write_decimal(char *to, bool negative, uint64_t digits, int places)
{
	int whole = max_int(count_digits(digits) - places, 1);
	int len = negative + whole + (places ? 1 + places : 0);
	char *at = to + len;

	*to = '-';
	if (places) {
		for (; places; places--, digits /= 10)
			*--at = (char)('0' + digits % 10);
		*--at = '.';
	}
	for (; whole; whole--, digits /= 10)
		*--at = (char)('0' + digits % 10);
	return len;
}

static inline int js_format_int(char *to, int32_t n)
{
	return write_decimal(to, n < 0, n < 0 ? -(int64_t)n : n, 0);
}

static JSValue js_int_to_string(JSContext *ctx, int32_t n)
{
	JSString *p;
	char *text;

	if ((uint32_t)n < 10)
		return js_new_string_char(ctx, '0' + n);
	/* Every int fits in two words, and most in one. */
	p = js_alloc_string_rt(ctx->rt, (uint32_t)n < 10000000 ? 7 : 15, false);
	if (unlikely(!p))
		return JS_ThrowOutOfMemory(ctx);
	text = (char *)(p + 1);
	p->len = js_format_int(text, n);
	text[p->len] = '\0';
	return JS_MKPTR(JS_TAG_STRING, p);
}

static JSValue js_int_to_radix(JSContext *ctx, int32_t n, uint32_t radix)
{
	char text[JS_SHORT_NUMBER_SIZE], *end = text + sizeof(text), *at = end;
	uint32_t size = n < 0 ? -(int64_t)n : n;

	if (radix == 10)
		return js_int_to_string(ctx, n);
	do {
		*--at = "0123456789abcdefghijklmnopqrstuvwxyz"[size % radix];
		size /= radix;
	} while (size);
	if (n < 0)
		*--at = '-';
	return end - at == 1 ? js_new_string_char(ctx, *at) : js_new_string8_len(ctx, at, end - at);
}

/* Every one that is asked for is below 2 ** 53. */
static inline uint64_t power_of_five(int exponent)
{
	return (int64_t)(powers_of_ten[exponent] *
			 uint64_as_float64((uint64_t)(1023 - exponent) << 52));
}

/*
 * The fewest digits that identify @size, perhaps with zeros after them; or 0 if that is not simple.
 * *@places gives at most EXACT_DIGITS digits at first, and is raised as needed.
 *
 * @size times 10 ** places is exactly its mantissa times 5 ** places, over a power of two. On that
 * scale the doubles are 5 ** places apart, so a decimal must be nearer than half of that.
 */
static force_inline uint64_t shortest_digits(double size, int *places)
{
	uint64_t bits = float64_as_uint64(size), fraction = bits << 12 >> 12,
		 gap = power_of_five(*places);

	for (int last = *places + 2; *places <= last; ++*places, gap *= 5) {
		int shift = 1075 - (int)(bits >> 52) - *places;
		unsigned __int128 scaled = (unsigned __int128)(fraction | UINT64_C(1) << 52) * gap;
		uint64_t unit = UINT64_C(1) << shift, rest = (uint64_t)scaled & (unit - 1);
		bool rounds_up = rest > unit / 2;

		/* Two decimals may be equally near, and below a power of two the doubles are closer. */
		if (rest && (!fraction || (rest == unit / 2 && unit < gap)))
			return 0;
		if (2 * (rounds_up ? unit - rest : rest) < gap)
			return (uint64_t)(scaled >> shift) + rounds_up;
	}
	return 0;
}

static int js_format_short_number(char *to, double d)
{
	double size = fabs(d);
	uint64_t digits;
	int places;

	/* Below this range, the language asks for an exponent. */
	if (!(size >= 1e-6 && size < powers_of_ten[EXACT_DIGITS]))
		return 0;
	digits = (uint64_t)size;
	if ((double)digits == size)
		return write_decimal(to, d < 0, digits, 0);
	places = EXACT_DIGITS - (digits ? count_digits(digits) : 0);
	while (!digits && size * powers_of_ten[places] < powers_of_ten[EXACT_DIGITS - 1])
		places++;
	digits = shortest_digits(size, &places);
	if (!digits)
		return 0;
	for (; places >= 4 && digits % 10000 == 0; places -= 4)
		digits /= 10000;
	for (; places && digits % 10 == 0; places--)
		digits /= 10;
	return write_decimal(to, d < 0, digits, places);
}

/* The double is an integer over a power of two, so the rounding can be done exactly. */
static int js_format_short_fixed(char *to, double d, int places)
{
	uint64_t bits = float64_as_uint64(d), mantissa = bits << 12 >> 12 | UINT64_C(1) << 52;
	int shift = 1075 - (int)(bits >> 52 & 0x7ff);
	unsigned __int128 scaled;

	if (places > EXACT_DIGITS || shift < 1 || shift > 120)
		return 0;
	scaled = (unsigned __int128)mantissa * (uint64_t)powers_of_ten[places];
	scaled = ((scaled >> (shift - 1)) + 1) >> 1;
	return scaled >> 64 ? 0 : write_decimal(to, d < 0, scaled, places);
}

/* @digits / 10 ** @places, rounded once. Neither is zero. */
static no_inline double divide_exactly(uint64_t digits, int places)
{
	uint64_t divisor = power_of_five(places), quotient;
	/* This gives the quotient 62 or 63 bits. */
	int shift = __builtin_clzll(digits) + 62 - __builtin_clzll(divisor);
	unsigned __int128 dividend = (unsigned __int128)digits << shift;

	quotient = dividend / divisor;
	/* A remainder only has to break a tie, which the lowest bit does. */
	quotient |= quotient * divisor != (uint64_t)dividend;
	return (double)(int64_t)quotient *
	       uint64_as_float64((uint64_t)(1023 - shift - places) << 52);
}

static inline const uint8_t *js_read_short_decimal(const uint8_t *at, const uint8_t *end,
						   double *value)
{
	const uint8_t *start = at, *point;
	uint64_t digits = 0;

	for (; at < end && is_digit(*at); at++)
		digits = digits * 10 + (*at - '0');
	if (at == start || at - start > EXACT_DIGITS)
		return NULL;
	if (end - at < 2 || *at != '.' || !is_digit(at[1])) {
		*value = (double)(int64_t)digits;
		return at;
	}
	for (point = ++at; at < end && is_digit(*at); at++)
		digits = digits * 10 + (*at - '0');
	if (at - start > WORD_DIGITS + 1)
		return NULL;
	*value = digits >> 53 ? divide_exactly(digits, at - point) :
				(double)(int64_t)digits / powers_of_ten[at - point];
	return at;
}

/* Reads a sign and a decimal. Returns the character after them, 256 at the end, or -1 if it cannot. */
static force_inline int read_signed_decimal(JSValueConst string, double *value)
{
	JSString *p = js_flat_or_null(string);
	const uint8_t *start, *end, *rest;
	bool negative;

	if (!p || p->is_wide_char || !p->len)
		return -1;
	start = str8(p);
	end = start + p->len;
	negative = *start == '-';
	rest = js_read_short_decimal(start + negative, end, value);
	if (!rest)
		return -1;
	if (negative)
		*value = -*value;
	return rest == end ? 256 : *rest;
}

static bool js_string_is_short_decimal(JSValueConst string, double *value)
{
	return read_signed_decimal(string, value) == 256;
}

static bool js_quick_parse_float(JSValueConst string, double *value)
{
	int next = read_signed_decimal(string, value);

	return next >= 0 && next != '.' && next != 'e' && next != 'E';
}

static bool js_quick_parse_int(JSValueConst string, JSValueConst radix_value, double *value)
{
	uint32_t radix = JS_IsUndefined(radix_value) ? 10 : JS_VALUE_GET_INT(radix_value);
	JSString *p = js_flat_or_null(string);
	const uint8_t *start, *at;
	int64_t number = 0;
	bool negative;

	if (!p || p->is_wide_char || p->kind != JS_STRING_KIND_NORMAL || radix < 2 || radix > 36 ||
	    (!js_is_int(radix_value) && !JS_IsUndefined(radix_value)))
		return false;
	negative = *str8(p) == '-';
	start = str8(p) + negative;
	/* The string's final zero is no digit. */
	for (at = start; (uint32_t)js_to_digit(*at) < radix; at++) {
		number = number * radix + js_to_digit(*at);
		if (number > MAX_SAFE_INTEGER)
			return false;
	}
	*value = negative ? -(double)number : (double)number;
	/* It may be the start of "0x". */
	return at != start && (*at | 0x20) != 'x';
}
