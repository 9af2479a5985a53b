/* The calendar, and dates as text. */

#define DAYS_IN_400_YEARS 146097
#define DAYS_IN_4_YEARS 1461
/* From 1 March of the year -400,000, which is before every date, to 1970. */
#define DAYS_BEFORE_1970 (1000 * DAYS_IN_400_YEARS + 719468)

/* In years that start in March, a leap day ends its year, its century or its 400 years. */
static inline void js_civil_date(int64_t days, double fields[3])
{
	uint32_t quarters = 4 * (uint32_t)(days + DAYS_BEFORE_1970) + 3;
	uint32_t centuries = quarters / DAYS_IN_400_YEARS,
		 in_century = quarters % DAYS_IN_400_YEARS | 3;
	uint32_t years = in_century / DAYS_IN_4_YEARS, day = in_century % DAYS_IN_4_YEARS / 4;
	/* From March on, each five months have 153 days. */
	uint32_t month = (5 * day + 2) / 153, in_month = day - (153 * month + 2) / 5;

	fields[0] = (int32_t)(100 * centuries + years + (month >= 10)) - 400000;
	fields[1] = month >= 10 ? month - 10 : month + 2;
	fields[2] = in_month + 1;
}

/* These return the end of what they have written, which is followed by @after unless that is 0. */

static force_inline char *put_digits(char *to, uint32_t number, int width, char after)
{
	for (int i = width - 1; i >= 0; i--, number /= 10)
		to[i] = (char)('0' + number % 10);
	to[width] = after;
	return to + width + (after != 0);
}

static force_inline char *put_name(char *to, const char *names, int index, char after)
{
	memcpy(to, names + (size_t)index * 3, 3);
	to[3] = after;
	return to + 3 + (after != 0);
}

static char *put_year(char *to, int year, bool is_iso, char after)
{
	uint32_t size = abs(year);

	if (year >= 0 && year <= 9999)
		return put_digits(to, size, 4, after);
	if (year < 0 || is_iso)
		*to++ = year < 0 ? '-' : '+';
	return put_digits(to, size, is_iso || size > 99999 ? 6 : size > 9999 ? 5 : 4, after);
}

static char *put_date(char *to, const double *fields, int style)
{
	int year = (int)fields[0], month = (int)fields[1], day = (int)fields[2];

	if (style == JS_DATE_ISO) {
		to = put_year(to, year, true, '-');
		to = put_digits(to, month + 1, 2, '-');
		return put_digits(to, day, 2, 0);
	}
	to = put_name(to, day_names, (int)fields[7], style == JS_DATE_UTC ? ',' : 0);
	*to++ = ' ';
	if (style == JS_DATE_UTC)
		to = put_name(put_digits(to, day, 2, ' '), month_names, month, ' ');
	else
		to = put_digits(put_name(to, month_names, month, ' '), day, 2, ' ');
	return put_year(to, year, false, 0);
}

static char *put_time(char *to, const double *fields, int style)
{
	int offset = (int)fields[8];

	to = put_digits(to, (int)fields[3], 2, ':');
	to = put_digits(to, (int)fields[4], 2, ':');
	to = put_digits(to, (int)fields[5], 2, style == JS_DATE_ISO ? '.' : ' ');
	if (style == JS_DATE_ISO)
		return put_digits(to, (int)fields[6], 3, 'Z');
	if (style == JS_DATE_UTC)
		return put_name(to, "GMT", 0, 0);
	to = put_name(to, "GMT", 0, offset < 0 ? '-' : '+');
	return put_digits(put_digits(to, abs(offset) / 60, 2, 0), abs(offset) % 60, 2, 0);
}

static JSValue get_date_string(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			       int magic)
{
	int style = magic & ~(JS_DATE_PART | JS_TIME_PART), is_valid;
	char text[48], *end = text;
	double fields[9];

	is_valid = get_date_fields(ctx, this_val, fields, style == JS_DATE_LOCAL, false);
	if (is_valid < 0)
		return JS_EXCEPTION;
	if (!is_valid)
		return style == JS_DATE_ISO ? JS_ThrowRangeError(ctx, "Date value is NaN") :
					      js_new_string8(ctx, "Invalid Date");
	if (magic & JS_DATE_PART)
		end = put_date(end, fields, style);
	if ((magic & JS_DATE_PART) && (magic & JS_TIME_PART))
		*end++ = style == JS_DATE_ISO ? 'T' : ' ';
	if (magic & JS_TIME_PART)
		end = put_time(end, fields, style);
	return js_new_string8_len(ctx, text, end - text);
}
