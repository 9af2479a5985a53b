/* Conditional and partial requests (RFC 9110, 13 and 14). These are pure functions, for any thread. */
#ifndef WEFT_WORKERS_ASSETS_CONDITIONS_H
#define WEFT_WORKERS_ASSETS_CONDITIONS_H

#include <weft/buf.h>

/** etag_is_listed() - whether the value of If-None-Match is "*" or has @etag, weak or strong */
bool etag_is_listed(struct weft_str list, struct weft_str etag);

/**
 * range_parse() - which part of @size bytes the value of Range asks for
 *
 * Return: 206, with @offset and @len set; 416 if there is no such part; or 200 if the header is to
 * be ignored, as it is malformed or asks for several parts.
 */
int range_parse(struct weft_str value, size_t size, size_t *offset, size_t *len);

#endif
