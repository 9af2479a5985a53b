/* MIME types, as the MIME Sniffing Standard has them. All text is Latin-1, as in a header. */
#ifndef WEFT_WEB_MIME_H
#define WEFT_WEB_MIME_H

#include <weft/buf.h>

/* Parameters past this many are ignored, since each is compared with those before it. */
#define WEB_MIME_MAX_PARAMETERS 64
/* A longer type, or list of types, is not valid. */
#define WEB_MIME_MAX_LENGTH 65536

/** web_mime_trim() - @text without HTTP whitespace at either end */
struct weft_str web_mime_trim(struct weft_str text);

/** web_mime_take_until() - remove and return what @rest has before any character of @stops */
struct weft_str web_mime_take_until(struct weft_str *rest, const char *stops);

/** web_mime_skip() - remove @prefix from @rest, if it is there */
bool web_mime_skip(struct weft_str *rest, struct weft_str prefix);

/**
 * web_mime_parse() - append the serialisation of @input, such as `text/html;charset="a b"`
 *
 * Return: false, with nothing appended, if it is no MIME type.
 */
bool web_mime_parse(struct weft_str input, struct weft_buf *out);

/** web_mime_extract() - the same for Content-Type values joined by commas, by Fetch's rules */
bool web_mime_extract(struct weft_str values, struct weft_buf *out);

/** web_mime_essence() - the "type/subtype" of a serialised type */
struct weft_str web_mime_essence(struct weft_str type);

/** web_mime_parameter() - append the lower-case @name's value to any @out; false if it has none */
bool web_mime_parameter(struct weft_str type, const char *name, struct weft_buf *out);

#endif
