/* The grammar of header fields, and which of them belong to one connection. */
#include "net/fields.h"

#include "lib/compiler.h"

bool weft_is_token(struct weft_str text)
{
	static const bool is_token_char[256] = {
		['!'] = 1,	   ['#' ... '\''] = 1, ['*'] = 1,	  ['+'] = 1,
		['-'] = 1,	   ['.'] = 1,	       ['0' ... '9'] = 1, ['A' ... 'Z'] = 1,
		['^' ... 'z'] = 1, ['|'] = 1,	       ['~'] = 1,
	};
	const unsigned char *at = (const unsigned char *)text.data;
	size_t left = text.len;

	for (; left >= 4; left -= 4, at += 4) {
		if (!(is_token_char[at[0]] & is_token_char[at[1]] & is_token_char[at[2]] &
		      is_token_char[at[3]]))
			return false;
	}
	while (left--) {
		if (!is_token_char[*at++])
			return false;
	}
	return text.len;
}

int64_t weft_parse_length(struct weft_str text)
{
	int64_t length = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] < '0' || text.data[i] > '9' ||
		    __builtin_mul_overflow(length, 10, &length) ||
		    __builtin_add_overflow(length, text.data[i] - '0', &length))
			return WEFT_LENGTH_UNKNOWN;
	}
	return text.len ? length : WEFT_LENGTH_UNKNOWN;
}

bool weft_next_item(struct weft_str *list, struct weft_str *item)
{
	while (list->len) {
		const char *comma = memchr(list->data, ',', list->len);
		size_t len = comma ? (size_t)(comma - list->data) : list->len;

		*item = weft_trimmed(list->data, list->data + len);
		weft_advance(list, comma ? len + 1 : len);
		if (item->len)
			return true;
	}
	return false;
}

/* Trailer is here because trailers are dropped, so the promise of them must be too. */
bool weft_is_hop_by_hop(struct weft_str name)
{
	return weft_name_is(name, WEFT_STR("connection")) ||
	       weft_name_is(name, WEFT_STR("http2-settings")) ||
	       weft_name_is(name, WEFT_STR("keep-alive")) ||
	       weft_name_is(name, WEFT_STR("proxy-connection")) ||
	       weft_name_is(name, WEFT_STR("te")) || weft_name_is(name, WEFT_STR("trailer")) ||
	       weft_name_is(name, WEFT_STR("transfer-encoding")) ||
	       weft_name_is(name, WEFT_STR("upgrade"));
}

/*
 * The message depends on these. A proxy that adds X-Forwarded-For and passes Connection on would
 * otherwise let its client take the header away again.
 */
static bool cannot_be_claimed(struct weft_str name)
{
	return weft_name_is(name, WEFT_STR("host")) ||
	       weft_name_is(name, WEFT_STR("content-length")) ||
	       weft_name_is(name, WEFT_STR("content-encoding")) ||
	       weft_skip_prefix(&name, WEFT_STR("x-forwarded-"));
}

void weft_connection_options_add(struct weft_connection_options *options, struct weft_str list)
{
	struct weft_str item;

	while (weft_next_item(&list, &item)) {
		if (weft_name_is(item, WEFT_STR("keep-alive")))
			options->keep_alive = true;
		else if (weft_name_is(item, WEFT_STR("close")))
			options->close = true;
		else if (options->count < ARRAY_SIZE(options->names) && !weft_is_hop_by_hop(item) &&
			 !cannot_be_claimed(item))
			options->names[options->count++] = item;
	}
}
