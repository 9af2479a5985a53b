/*
 * A relay copies one pipe into another, so that a third party can cut a body short, and learn of
 * its end, wherever the reading end has gone since. Any stack of the thread may use it.
 */
#ifndef WEFT_WEB_RELAY_H
#define WEFT_WEB_RELAY_H

#include <weft/pipe.h>

/**
 * struct web_relay - all zeroes is a relay that is not running
 * @ended: called from the poll when the source has ended or the reader has left
 * @status: by then, 0 if the whole body has been copied, or else a negative errno
 */
struct web_relay {
	struct weft_pipe *source, *sink;
	void (*ended)(struct web_relay *relay);
	int status;
};

/**
 * web_relay_start() - start to copy @source, a reading end that passes to the relay in any case
 *
 * Return: the reading end of the copy, which is charged to @ledger; or NULL without memory.
 */
struct weft_pipe *web_relay_start(struct web_relay *relay, struct weft_io *io,
				  struct weft_ledger *ledger, struct weft_pipe *source,
				  void (*ended)(struct web_relay *));

/** web_relay_cut() - close the source and fail the copy with @cause, if it is running */
void web_relay_cut(struct web_relay *relay, const char *cause);

#endif
