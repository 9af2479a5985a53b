/* What the parsers of requests and of responses hand to their callers. */
#ifndef WEFT_NET_HEAD_H
#define WEFT_NET_HEAD_H

#include <weft/http.h>

/**
 * struct weft_head - a start line and its headers, with their own copy of the bytes
 * @method, @target: of a request, as they came
 * @status, @reason: of a response. One below 200 is a whole message; the next one follows it.
 * @minor:      0 or 1, from the version
 * @keep_alive: another message may follow this one
 * @length:     of the body that follows: 0 if there is none, or WEFT_LENGTH_UNKNOWN
 *
 * All zeroes is an empty head. Set the ledgers of @text and @fields to have it charged.
 */
struct weft_head {
	struct weft_str method, target, reason;
	int status, minor;
	bool keep_alive;
	int64_t length;
	struct weft_http_header *headers;
	size_t header_count;
	struct weft_buf text, fields;
};

/** weft_head_add() - append a header, whose text is not copied; it may move @head->headers */
static inline void weft_head_add(struct weft_head *head, struct weft_str name,
				 struct weft_str value)
{
	struct weft_http_header header = { name, value };

	head->fields.len = head->header_count * sizeof(header);
	weft_buf_add(&head->fields, &header, sizeof(header));
	head->headers = (struct weft_http_header *)head->fields.data;
	head->header_count = head->fields.len / sizeof(header);
}

/** weft_head_free() - free its buffers, which a head otherwise keeps for the next message */
static inline void weft_head_free(struct weft_head *head)
{
	weft_buf_free(&head->text);
	weft_buf_free(&head->fields);
}

/* Takes a piece of a body, without its framing. A negative errno ends the parse with that error. */
typedef int weft_body_sink(void *user, const char *data, size_t len);

#endif
