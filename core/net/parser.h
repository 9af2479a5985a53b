/*
 * HTTP/1.1 requests from bytes, on llhttp, for the server. Nothing untidy is let through, as a
 * proxy in front might have read it differently.
 *
 * For each message, call weft_parser_head() until it returns 0, then weft_parser_body() until it
 * does, even if there is no body or no input left. Each advances @input past what it used, and
 * returns -EAGAIN when it has used all of it and needs more. After any other error the connection
 * is of no more use, and weft_parser_error() says why.
 */
#ifndef WEFT_NET_PARSER_H
#define WEFT_NET_PARSER_H

#include <llhttp.h>

#include "net/head.h"

/**
 * struct weft_parser - owns no memory
 * @in_head:  some of a head has been read, but not all
 * @complete: the whole of the current message has been read
 * @line_len: of the request line, once that has been read
 * @framing_bytes: of chunk lines and trailers, since the last byte of the body
 */
struct weft_parser {
	llhttp_t llhttp;
	bool in_head, complete;
	uint32_t line_len, framing_bytes;
};

void weft_parser_init(struct weft_parser *parser);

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

/** weft_parser_error() - static text, after -EPROTO or -E2BIG */
const char *weft_parser_error(const struct weft_parser *parser);

#endif
