/* Request and Response, for a host that answers HTTP requests with a script. */
#ifndef WEFT_WEB_FETCH_H
#define WEFT_WEB_FETCH_H

#include <weft/http.h>

#include "js/bind.h"

extern struct js_class web_headers_class, web_request_class, web_response_class;

/* Scripts are held to a browser's rules on headers and `duplex`. Set it at start-up, if at all. */
extern bool web_fetch_as_browser;

/**
 * web_request_from_http() - a Request that reads @incoming only when the script asks
 * @incoming: borrowed, with its strings, until web_request_detach() or a kill. Its pipe is taken at
 *            once, even if this throws, and the field is cleared. The pipe is closed when the
 *            current activity ends, unless the body has been passed on by then.
 * @host:     the URL's host and port, borrowed likewise. It must not be empty.
 * @secure:   the URL's scheme is https
 */
JSValue web_request_from_http(JSContext *ctx, struct weft_http_request *incoming,
			      struct weft_str host, bool secure);

/**
 * web_request_detach() - stop borrowing, and free the caller's reference to @request
 *
 * It copies only if something else still refers to the Request or its Headers. It runs no script
 * and cannot fail: without memory, they are left empty.
 */
void web_request_detach(JSContext *ctx, JSValue request);

/**
 * web_request_abort() - the client has left: abort request.signal, now or when it is first read
 *
 * Context: a task with no script under it, as listeners run. Exceptions are reported.
 */
void web_request_abort(JSContext *ctx, JSValueConst request);

/** web_request_aborted_with() - whether @error is the reason of request.signal */
bool web_request_aborted_with(JSValueConst request, JSValueConst error);

/**
 * struct web_reply - where a Response goes
 * @send:    given the response, valid only during the call, which owns its pipe or WebSocket. Its
 *           reason and headers hold no CR, LF or NUL, and its status is 101 or from 200 to 599. It
 *           must not call the engine.
 * @request: what it answers. For HEAD a stream is cancelled, and not read. A client that does not
 *           accept the coding which fetch() asked for by itself is sent the body decoded.
 * @whole_limit: a large body is given as bytes only up to this size, and otherwise through a pipe
 */
struct web_reply {
	void (*send)(void *user, const struct weft_http_response *response);
	void *user;
	const struct weft_http_request *request;
	size_t whole_limit;
};

/**
 * web_response_send() - consume a handler's result and give it to @reply
 *
 * A string, a buffer or a Blob is sent as bytes, and a body that came from a socket as the pipe it
 * came in. A script's stream is pumped, as part of the current activity; if it errors, the pipe
 * fails and the error is printed. The body is encoded as its Content-Encoding says, unless
 * encodeBody is "manual" or it is a fetched body that is still in that encoding.
 *
 * Return: 0 once @reply->send has been called. Otherwise -1, with a TypeError if @value is not a
 * Response, is Response.error(), or has a used or locked body.
 */
int web_response_send(JSContext *ctx, JSValueConst value, const struct web_reply *reply);

/**
 * web_fetch_setup() - have fetch() trust the certificates in the file that WEFT_CA_FILE names
 *
 * Call it once, at start-up. Return: 0, or -EINVAL after a message on stderr.
 */
int web_fetch_setup(void);

#endif
