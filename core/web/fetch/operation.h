/* One fetch, which fetch.c steps, send.c sends and receive.c makes a Response for. */
#ifndef WEFT_WEB_OPERATION_H
#define WEFT_WEB_OPERATION_H

#include "web/events/abort.h"
#include "web/fetch/carrier.h"
#include "web/fetch/network.h"
#include "web/fetch/relay.h"
#include "web/fetch/turn.h"

enum fetch_stage {
	AWAITING_TURN,
	AWAITING_HEAD,
	RELAYING_BODY
};

/**
 * struct fetch_result - what the client's callback was given
 * @text: the message of @error, or else an unusual reason phrase
 */
struct fetch_result {
	int error, status;
	bool usual_text;
	struct weft_buf text;
	struct web_header_list list;
	struct web_body body;
	struct weft_pipe *pipe;
	struct weft_ws *websocket;
};

/**
 * struct carriage - for a fetch that has a carrier
 * @call:  until the carrier has been told that it is over
 * @whole: all of that call's response has been taken
 */
struct carriage {
	const struct web_carrier *carrier;
	JSValue target;
	struct weft_buf cf;
	void *call;
	bool whole;
};

/**
 * struct fetch
 * @upload: an object whose `cause` is the error of the request's stream, once it has one
 * @websockets: set if it asks the network for a WebSocket
 * @stream: the response's body, kept only if there is a signal to abort it
 */
struct fetch {
	struct js_op op;
	enum fetch_stage stage;
	struct web_request request;
	struct web_parsed_url url;
	struct web_turn turn;
	struct weft_http_call *call;
	struct carriage carriage;
	struct fetch_result answer;
	struct web_relay relay;
	struct web_abort_algorithm abort;
	struct weft_ws_account *websockets;
	JSValue upload, stream;
	unsigned int redirects;
};

/* The signal that aborts it, or NULL. A client's leaving aborts only a fetch that asks for that. */
static inline JSValueConst *web_fetch_signal(struct fetch *fetch)
{
	JSValueConst *follows = &fetch->request.follows;

	return JS_IsObject(*follows) && web_is_signal(*follows) ? follows : NULL;
}

static inline bool web_fetch_wants_websocket(const struct fetch *fetch)
{
	const struct web_message *message = &fetch->request.message;

	return message->list.count && weft_str_equal(fetch->request.method, WEFT_STR("GET")) &&
	       weft_http_wants_websocket(&(struct weft_http_content){
		       .headers = message->list.items, .header_count = message->list.count });
}

/* send.c. The first two return 0, or -1 if they threw. */

/** web_fetch_prepare() - once for each fetch, give its request what the network or its carrier needs */
int web_fetch_prepare(struct fetch *fetch);

/** web_fetch_send() - start a call; the operation is woken when that is answered or fails */
int web_fetch_send(struct fetch *fetch);

/** web_fetch_leave_carrier() - tell the carrier, if it has a call, that the call is over */
void web_fetch_leave_carrier(struct fetch *fetch);

/* receive.c */

/* A call's callbacks, which fill in the answer of the fetch that is their user. */
extern const struct weft_http_call_ops web_fetch_call_ops;

/** web_fetch_close_answer() - close its pipe or its WebSocket, if it has one. Context: any stack. */
void web_fetch_close_answer(struct fetch_result *answer);

/** web_fetch_free_answer() - close and free it, and leave it ready for another call */
void web_fetch_free_answer(JSContext *ctx, struct fetch_result *answer);

/** web_fetch_network_response() - a Response that takes over the answer */
JSValue web_fetch_network_response(struct fetch *fetch);

/** web_fetch_data_response() - a Response for the fetch's data: URL */
JSValue web_fetch_data_response(struct fetch *fetch);

#endif
