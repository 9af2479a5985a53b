/* What the HTTP/1.1 server and client share. */
#ifndef WEFT_HTTP_H
#define WEFT_HTTP_H

#include <weft/pipe.h>

/* The most that a start line and its headers may take. */
#define WEFT_HTTP_MAX_HEAD (64 * 1024)

struct weft_http_header {
	struct weft_str name, value;
};

/**
 * struct weft_http_content - a message's headers and body
 * @headers: when received, as they came: in order, in any case, with values trimmed. When sent,
 *           the connection writes the framing headers itself. It leaves out any given here, and
 *           the other hop-by-hop headers: Connection, those that it names, Upgrade and the like.
 * @bytes:   the whole body, if @pipe is NULL
 * @pipe:    the reading end of a streamed body, which passes to whoever is given this struct
 */
struct weft_http_content {
	const struct weft_http_header *headers;
	size_t header_count;
	struct weft_str bytes;
	struct weft_pipe *pipe;
};

/* @target is the path and query. */
struct weft_http_request {
	struct weft_str method, target;
	struct weft_http_content content;
};

/**
 * struct weft_http_response
 * @reason:  if it is empty, the status's usual one is sent
 * @encoded: the sender has encoded the body, so a Content-Length among the headers is out of date
 * @websocket: with the status 101 and no body, a loose end (see <weft/websocket.h>). Like a pipe, it
 *           passes to whoever is given this struct; unlike one, it may be carried to any thread.
 */
struct weft_http_response {
	int status;
	struct weft_str reason;
	struct weft_http_content content;
	bool encoded;
	struct weft_ws *websocket;
};

/** weft_http_find() - the first header named @name, in any case, or NULL */
static inline const struct weft_http_header *weft_http_find(const struct weft_http_content *content,
							    struct weft_str name)
{
	for (size_t i = 0; i < content->header_count; i++) {
		if (weft_str_iequal(content->headers[i].name, name))
			return &content->headers[i];
	}
	return NULL;
}

/** weft_http_wants_websocket() - whether its Upgrade header lists `websocket` */
bool weft_http_wants_websocket(const struct weft_http_content *content);

#endif
