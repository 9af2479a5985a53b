/*
 * HTTP/1.1 responses from bytes, for the client. It reads what browsers read, provided that there
 * is no doubt about where the body begins and ends.
 *
 * For each message, call weft_response_head() until it returns 0, then weft_response_body() until
 * it does, even if there is no input left; an interim response has no body to ask for. Each
 * advances @input past what it used, and returns -EAGAIN when it has used all of it and needs more.
 * After any other error the connection is of no more use.
 */
#ifndef WEFT_NET_RESPONSE_PARSER_H
#define WEFT_NET_RESPONSE_PARSER_H

#include <errno.h>

#include "net/head.h"

/* What the next byte belongs to. */
enum weft_response_part {
	WEFT_PART_NONE, /* the message is complete */
	WEFT_PART_HEAD,
	WEFT_PART_SIZED_BODY,
	WEFT_PART_BODY_UNTIL_EOF,
	WEFT_PART_BEFORE_SIZE,
	WEFT_PART_SIZE,
	WEFT_PART_AFTER_SIZE,
	WEFT_PART_EXTENSION,
	WEFT_PART_CHUNK,
	WEFT_PART_AFTER_CHUNK,
	WEFT_PART_BEFORE_TRAILER,
	WEFT_PART_TRAILER,
};

/**
 * struct weft_response_parser - all zeroes is a new one; it owns no memory
 * @bodiless:      set by the caller before it parses the response to a HEAD request
 * @closing:       a response, perhaps an interim one, has ruled out another exchange
 * @after_cr:      the last byte of a chunk's framing was a CR
 * @needs_cr:      a bare LF after this chunk would mean that its size took in the line's CR
 * @framing_bytes: of chunk lines and trailers, since the last byte of the body
 * @left:          of the body or the chunk
 * @error:         static text, after -EPROTO or -E2BIG
 */
struct weft_response_parser {
	enum weft_response_part part;
	bool bodiless, closing, after_cr, needs_cr;
	uint32_t framing_bytes;
	uint64_t left;
	const char *error;
};

/**
 * weft_response_head() - read a head into @head, which must be the same until it is complete
 *
 * Folded lines are joined, and lines that are no header are skipped. At most one Content-Length is
 * left, and none that is invalid or that Transfer-Encoding overrides.
 *
 * Return: 0, -EAGAIN, -EPROTO, -E2BIG past WEFT_HTTP_MAX_HEAD, or -ENOMEM.
 */
int weft_response_head(struct weft_response_parser *parser, struct weft_head *head,
		       struct weft_str *input);

/**
 * weft_response_body() - give @sink the body's bytes in @input; trailers are dropped
 *
 * Return: 0 at the end of the message, -EAGAIN, -EPROTO, or the error of @sink.
 */
int weft_response_body(struct weft_response_parser *parser, struct weft_str *input,
		       weft_body_sink *sink, void *user);

/** weft_response_ends_at_eof() - whether the peer's end of stream completes the body being read */
static inline bool weft_response_ends_at_eof(const struct weft_response_parser *parser)
{
	return parser->part == WEFT_PART_BODY_UNTIL_EOF;
}

/* For the parser's own files. */
static inline int weft_response_refuse(struct weft_response_parser *parser, const char *error)
{
	parser->error = error;
	return -EPROTO;
}

#endif
