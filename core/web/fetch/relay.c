/* Copies one pipe into another, until either ends or the relay is cut. */
#include "web/fetch/relay.h"

#include <errno.h>

#include "lib/compiler.h"

/* One poll can bring megabytes from a socket, and each pipe after this one would hold them too. */
#define STEP (128 * KIB)

static void stop(struct web_relay *relay, int status, const char *cause)
{
	if (status)
		weft_pipe_fail(relay->sink, status, cause);
	else
		weft_pipe_finish(relay->sink);
	weft_pipe_close(relay->source);
	relay->status = status;
	relay->source = NULL;
	relay->sink = NULL;
}

/* Returns true once the relay has stopped. */
static bool copy(struct web_relay *relay)
{
	int status = weft_pipe_status(relay->source);
	struct weft_str bytes;

	if (weft_pipe_cancelled(relay->sink)) {
		stop(relay, -EPIPE, NULL);
		return true;
	}
	while ((bytes = weft_pipe_peek(relay->source)).len) {
		size_t len = min(bytes.len, STEP);

		/* The last step goes in even so: a fetch whose body has all arrived is over. */
		if (weft_pipe_full(relay->sink) && (status == -EAGAIN || len < bytes.len))
			return false;
		if (weft_pipe_write(relay->sink, bytes.data, len)) {
			stop(relay, -ENOMEM, NULL);
			return true;
		}
		weft_pipe_consume(relay->source, len);
	}
	if (status == -EAGAIN)
		return false;
	stop(relay, status, status ? weft_pipe_cause(relay->source) : NULL);
	return true;
}

static void on_ready(void *user)
{
	struct web_relay *relay = user;

	if (copy(relay))
		relay->ended(relay);
}

struct weft_pipe *web_relay_start(struct web_relay *relay, struct weft_io *io,
				  struct weft_ledger *ledger, struct weft_pipe *source,
				  void (*ended)(struct web_relay *))
{
	struct weft_pipe *sink = weft_pipe_create(io, weft_pipe_length(source));

	if (!sink) {
		weft_pipe_close(source);
		return NULL;
	}
	*relay = (struct web_relay){ source, sink, ended, -EAGAIN };
	weft_pipe_charge_to(sink, ledger);
	weft_pipe_on_writable(sink, on_ready, relay);
	weft_pipe_on_readable(source, on_ready, relay);
	return sink;
}

void web_relay_cut(struct web_relay *relay, const char *cause)
{
	if (relay->source)
		stop(relay, -ECANCELED, cause);
}
