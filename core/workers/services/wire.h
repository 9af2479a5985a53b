/* What the two halves of a wire share; wire.c says what one is. */
#ifndef WEFT_WORKERS_SERVICES_WIRE_H
#define WEFT_WORKERS_SERVICES_WIRE_H

#include "js/op.h"
#include "workers/services/internal.h"

/* Oldest first. */
struct messages {
	struct web_clone *first, *last;
};

/**
 * struct service_wire
 * @handle:  the data of its @object, which is cleared when the operation ends
 * @address: at the caller's end, until its first message has started the @call
 * @input:   at the target's end, while the caller listens; @first is its message, until that is taken
 * @gated:   messages that wait for an output gate
 * @backlog: messages to send; @sent bytes of the first have gone, after its length
 * @heard:   something has come from the other end, so a pipe can be opened to that
 * @frame:   what has come of the next message, which has @wanted bytes in all; 0 until that is known
 * @error:   the session has failed, as &weft_http_call_ops.failed says with this and @cause
 */
struct service_wire {
	struct js_op op;
	struct weft_agent *agent;
	JSValue object, address;
	struct service_wire **handle;
	struct service_call *call;
	struct session_input *input;
	struct weft_str first;
	struct weft_pipe *in, *out;
	struct messages gated, backlog;
	bool heard, is_of_object;
	size_t sent;
	struct weft_buf frame;
	uint32_t wanted;
	int error;
	struct weft_buf cause;
};

/* wire.c. All but the first are for any stack. */

/** wire_of() - NULL once the session has ended */
struct service_wire *wire_of(JSValueConst object);

void wire_wake(void *wire);

/** wire_has_news() - whether its script has a message to take, or a failure to hear of */
bool wire_has_news(const struct service_wire *wire);

/* Its &struct weft_http_call_ops. Only the first failure counts. */
void wire_on_response(void *user, const struct weft_http_response *response);
void wire_fail(void *user, int error, const char *message);

/* wire_send.c */

/** wire_flush() - write as much of the backlog as the pipe has room for */
void wire_flush(struct service_wire *wire);

JSValue wire_send_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

#endif
