/*
 * The grammar of header fields, and which belong to one connection (RFC 9110, 5.6 and 7.6.1).
 *
 * These are pure functions of their arguments, for any thread.
 */
#ifndef WEFT_NET_FIELDS_H
#define WEFT_NET_FIELDS_H

#include <weft/http.h>

/* Each name is compared with each header, so only this many count. */
#define WEFT_MAX_CONNECTION_NAMES 64

static inline bool weft_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool weft_is_control(unsigned char c)
{
	return c < ' ' || c == 0x7f;
}

/** weft_trimmed() - the text from @start to @end, without spaces and tabs around it */
static inline struct weft_str weft_trimmed(const char *start, const char *end)
{
	while (start < end && weft_is_blank(*start))
		start++;
	while (start < end && weft_is_blank(end[-1]))
		end--;
	return (struct weft_str){ start, end - start };
}

static inline void weft_advance(struct weft_str *text, size_t len)
{
	text->data += len;
	text->len -= len;
}

/** weft_skip_prefix() - if @text begins with @prefix, in any case, advance past it */
static inline bool weft_skip_prefix(struct weft_str *text, struct weft_str prefix)
{
	if (text->len < prefix.len ||
	    !weft_str_iequal((struct weft_str){ text->data, prefix.len }, prefix))
		return false;
	weft_advance(text, prefix.len);
	return true;
}

/* Many usual names are of one length, and the first letter spares them a call to the library. */
static inline bool weft_name_is(struct weft_str name, struct weft_str lower_case)
{
	return name.len == lower_case.len && (name.data[0] | 0x20) == lower_case.data[0] &&
	       (!memcmp(name.data + 1, lower_case.data + 1, lower_case.len - 1) ||
		weft_str_iequal(name, lower_case));
}

#define weft_is_named(header, literal) weft_name_is((header)->name, WEFT_STR(literal))

bool weft_is_token(struct weft_str text);

/** weft_parse_length() - a plain decimal number, or WEFT_LENGTH_UNKNOWN for anything else */
int64_t weft_parse_length(struct weft_str text);

/** weft_next_item() - take an item off a comma-separated @list; empty ones are skipped */
bool weft_next_item(struct weft_str *list, struct weft_str *item);

/** weft_is_hop_by_hop() - whether a header called @name always belongs to one connection */
bool weft_is_hop_by_hop(struct weft_str name);

/**
 * struct weft_connection_options - what a message's Connection headers say
 * @names: the other headers that they claim for this connection, beyond weft_is_hop_by_hop()'s
 */
struct weft_connection_options {
	bool close, keep_alive;
	size_t count;
	struct weft_str names[WEFT_MAX_CONNECTION_NAMES];
};

void weft_connection_options_add(struct weft_connection_options *options, struct weft_str list);

/** weft_connection_options_read() - fill in @options, which then points into the headers' text */
static inline void weft_connection_options_read(struct weft_connection_options *options,
						const struct weft_http_header *headers,
						size_t count)
{
	options->close = options->keep_alive = false;
	options->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (weft_is_named(&headers[i], "connection"))
			weft_connection_options_add(options, headers[i].value);
	}
}

static inline bool weft_connection_names(const struct weft_connection_options *options,
					 struct weft_str name)
{
	for (size_t i = 0; i < options->count; i++) {
		if (weft_str_iequal(name, options->names[i]))
			return true;
	}
	return false;
}

#endif
