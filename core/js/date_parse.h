/* Date.parse(), which accepts and refuses what V8 does. Any thread; it has preemption points. */
#ifndef WEFT_JS_DATE_PARSE_H
#define WEFT_JS_DATE_PARSE_H

#include <stdbool.h>
#include <stddef.h>

/**
 * js_date_parse() - read a date
 * @chars:    @len characters of Latin-1, or of UTF-16 if @is_wide
 * @is_local: set to whether the result is on the local clock, as the text has no offset
 *
 * Return: milliseconds from 1970, which may be too many for a Date; or NaN.
 */
double js_date_parse(const void *chars, size_t len, bool is_wide, bool *is_local);

#endif
