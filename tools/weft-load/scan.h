/*
 * What the parsers of values share. A take_*() function advances @text past what it reads, and past
 * any spaces after that.
 */
#ifndef WEFT_LOAD_SCAN_H
#define WEFT_LOAD_SCAN_H

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <weft/buf.h>

static inline int expected(struct weft_buf *why, const char *what)
{
	weft_buf_printf(why, "expected %s", what);
	return -EINVAL;
}

static inline const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

/** is_among() - whether @word, in any case, is one of @names, which spaces separate */
static inline bool is_among(struct weft_str word, const char *names)
{
	for (; *names; names = skip_spaces(strchrnul(names, ' '))) {
		if (weft_str_iequal(word, (struct weft_str){ names, strcspn(names, " ") }))
			return true;
	}
	return false;
}

static inline bool take_word(const char **text, const char *word)
{
	if (strncasecmp(*text, word, strlen(word)) != 0)
		return false;
	*text = skip_spaces(*text + strlen(word));
	return true;
}

static inline bool take_number(const char **text, double *number)
{
	char *end;

	if (!isdigit((unsigned char)**text) && **text != '.')
		return false;
	*number = strtod(*text, &end);
	if (end == *text || !isfinite(*number))
		return false;
	*text = skip_spaces(end);
	return true;
}

#endif
