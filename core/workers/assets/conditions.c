/* Reading If-None-Match and Range. */
#include "workers/assets/conditions.h"

#include <ctype.h>

#include "workers/assets/text.h"

/* Past the end of any file, and far from where a sum could wrap. */
#define FAR_OFFSET (INT64_MAX / 16)

bool etag_is_listed(struct weft_str list, struct weft_str etag)
{
	struct weft_str item;

	while (weft_next_item(&list, &item)) {
		weft_skip_prefix(&item, WEFT_STR("W/"));
		if (weft_str_equal(item, etag) || weft_str_equal(item, WEFT_STR("*")))
			return true;
	}
	return false;
}

/* Return: the number that all of @text is, or -1. */
static int64_t parse_offset(struct weft_str text)
{
	int64_t number = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (!isdigit((unsigned char)text.data[i]))
			return -1;
		number = min(number * 10 + (text.data[i] - '0'), FAR_OFFSET);
	}
	return text.len ? number : -1;
}

int range_parse(struct weft_str value, size_t size, size_t *offset, size_t *len)
{
	struct weft_str range, more, start;
	int64_t first, last;

	if (!size || !weft_skip_prefix(&value, WEFT_STR("bytes=")) ||
	    !weft_next_item(&value, &range) || weft_next_item(&value, &more) ||
	    !text_has(range, '-'))
		return 200;
	start = text_cut(&range, '-');
	first = parse_offset(start);
	last = start.len && !range.len ? FAR_OFFSET : parse_offset(range);
	if (last < 0 || (start.len && (first < 0 || first > last)))
		return 200;
	/* Without a start, the number is how many bytes at the end are wanted. */
	if (!start.len) {
		first = max((int64_t)size - last, (int64_t)0);
		last = FAR_OFFSET;
	}
	if (first >= (int64_t)size)
		return 416;
	*offset = first;
	*len = min((size_t)last + 1, size) - first;
	return 206;
}
