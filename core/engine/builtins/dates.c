/* The calendar, and dates as text. */

#define DAYS_IN_400_YEARS 146097
#define DAYS_IN_4_YEARS 1461
/* From 1 March of the year -400,000, which is before every date, to 1970. */
#define DAYS_BEFORE_1970 (1000 * DAYS_IN_400_YEARS + 719468)
#define MS_IN_DAY 86400000

/* In years that start in March, a leap day ends its year, its century or its 400 years. */
static force_inline void split_days(uint32_t days, int *fields)
{
	uint32_t quarters = 4 * days + 3;
	uint32_t centuries = quarters / DAYS_IN_400_YEARS,
		 in_century = quarters % DAYS_IN_400_YEARS | 3;
	uint32_t years = in_century / DAYS_IN_4_YEARS, day = in_century % DAYS_IN_4_YEARS / 4;
	/* From March on, each five months have 153 days. */
	uint32_t month = (5 * day + 2) / 153;

	fields[JS_YEAR] = (int)(100 * centuries + years + (month >= 10)) - 400000;
	fields[JS_MONTH] = month >= 10 ? month - 10 : month + 2;
	fields[JS_DAY] = day - (153 * month + 2) / 5 + 1;
	fields[JS_WEEKDAY] = (days + 3) % 7;
}

/* As get_date_fields(). */
static force_inline int split_date(JSContext *ctx, JSValueConst date, int *fields, bool is_local,
				   bool force)
{
	uint64_t since_start = (uint64_t)DAYS_BEFORE_1970 * MS_IN_DAY;
	int offset = 0;
	uint32_t ms;
	double time;

	if (JS_ThisTimeValue(ctx, &time, date))
		return -1;
	if (!isnan(time)) {
		offset = is_local ? js_local_offset(ctx, time, false) : 0;
		since_start += (int64_t)time + offset;
	} else if (!force) {
		return 0;
	}
	split_days(since_start / MS_IN_DAY, fields);
	ms = since_start % MS_IN_DAY;
	fields[JS_HOURS] = ms / 3600000;
	fields[JS_MINUTES] = ms / 60000 % 60;
	fields[JS_SECONDS] = ms / 1000 % 60;
	fields[JS_MILLISECONDS] = ms % 1000;
	fields[JS_OFFSET] = offset / 60000;
	return 1;
}

static int get_date_fields(JSContext *ctx, JSValueConst date, double *fields, int is_local,
			   int force)
{
	int whole[JS_DATE_FIELD_COUNT], is_valid = split_date(ctx, date, whole, is_local, force);

	for (int i = 0; is_valid > 0 && i < JS_DATE_FIELD_COUNT; i++)
		fields[i] = whole[i];
	return is_valid;
}

static JSValue get_date_field(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			      int magic)
{
	int fields[JS_DATE_FIELD_COUNT],
		is_valid = split_date(ctx, this_val, fields, magic & 1, false);

	if (is_valid <= 0)
		return is_valid ? JS_EXCEPTION : JS_NAN;
	return js_int32(magic & 0x100 ? fields[JS_YEAR] - 1900 : fields[magic >> 4]);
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

static char *put_date(char *to, const int *fields, int style)
{
	int year = fields[JS_YEAR], month = fields[JS_MONTH], day = fields[JS_DAY];

	if (style == JS_DATE_ISO) {
		to = put_year(to, year, true, '-');
		to = put_digits(to, month + 1, 2, '-');
		return put_digits(to, day, 2, 0);
	}
	to = put_name(to, day_names, fields[JS_WEEKDAY], style == JS_DATE_UTC ? ',' : 0);
	*to++ = ' ';
	if (style == JS_DATE_UTC)
		to = put_name(put_digits(to, day, 2, ' '), month_names, month, ' ');
	else
		to = put_digits(put_name(to, month_names, month, ' '), day, 2, ' ');
	return put_year(to, year, false, 0);
}

static char *put_time(char *to, const int *fields, int style)
{
	int offset = fields[JS_OFFSET];

	to = put_digits(to, fields[JS_HOURS], 2, ':');
	to = put_digits(to, fields[JS_MINUTES], 2, ':');
	to = put_digits(to, fields[JS_SECONDS], 2, style == JS_DATE_ISO ? '.' : ' ');
	if (style == JS_DATE_ISO)
		return put_digits(to, fields[JS_MILLISECONDS], 3, 'Z');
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
	int fields[JS_DATE_FIELD_COUNT];

	is_valid = split_date(ctx, this_val, fields, style == JS_DATE_LOCAL, false);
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
