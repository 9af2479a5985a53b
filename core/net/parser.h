/*
 * HTTP/1.1 messages from bytes, on llhttp, for the server and the client.
 *
 * For each message, call weft_parser_head() until it returns 0, then weft_parser_body() until it
 * does, even if there is no body or no input left. Each advances @input past what it used, and
 * returns -EAGAIN when it has used all of it and needs more. After any other error the connection
 * is of no more use, and weft_parser_error() says why.
 */
#ifndef WEFT_NET_PARSER_H
#define WEFT_NET_PARSER_H

#include <llhttp.h>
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

/** weft_head_free() - free its buffers, which a head otherwise keeps for the next message */
void weft_head_free(struct weft_head *head);

/* Takes a piece of a body, without its framing. A negative errno ends the parse with that error. */
typedef int weft_body_sink(void *user, const char *data, size_t len);

/**
 * struct weft_parser - owns no memory
 * @bodiless: set by the caller before it parses the response to a HEAD request
 * @in_head:  some of a head has been read, but not all
 * @complete: the whole of the current message has been read
 * @framing_bytes: of chunk lines and trailers, since the last byte of the body
 */
struct weft_parser {
	llhttp_t llhttp;
	bool bodiless, in_head, complete;
	uint32_t framing_bytes;
};

/** weft_parser_init() - @type is HTTP_REQUEST or HTTP_RESPONSE */
void weft_parser_init(struct weft_parser *parser, llhttp_type_t type);

/**
 * weft_parser_head() - read a head into @head, which must be the same until it is complete
 *
 * Return: 0, -EAGAIN, -EPROTO, -E2BIG past WEFT_HTTP_MAX_HEAD, or -ENOMEM.
 */
int weft_parser_head(struct weft_parser *parser, struct weft_head *head, struct weft_str *input);

/**
 * weft_parser_body() - give @sink the body's bytes in @input; trailers are dropped
 *
 * Return: 0 at the end of the message, -EAGAIN, -EPROTO, or the error of @sink.
 */
int weft_parser_body(struct weft_parser *parser, struct weft_str *input, weft_body_sink *sink,
		     void *user);

/** weft_parser_ends_at_eof() - whether the peer's end of stream completes the body being read */
bool weft_parser_ends_at_eof(const struct weft_parser *parser);

/** weft_parser_error() - static text, after -EPROTO or -E2BIG */
const char *weft_parser_error(const struct weft_parser *parser);

#endif
