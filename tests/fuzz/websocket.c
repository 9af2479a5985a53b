/* Frames read the same however they are cut up, and what is read can be written and read again. */
#include <errno.h>

#include "fuzz.h"
#include "net/fields.h"
#include "net/websocket_frames.h"

#define MAX_MESSAGE 2000

static struct weft_ws_codec *spares;

/* Appends each message to @out, as a frame for a client. Return: the fault that ended them, or NULL. */
static const struct weft_ws_message *rewrite(struct weft_str input, size_t piece, bool as_client,
					     struct weft_buf *out)
{
	const struct ws_framing reading = { &spares, MAX_MESSAGE, as_client };
	const struct ws_framing writing = { &spares, MAX_MESSAGE, false };
	const struct weft_ws_message *fault = NULL;
	struct weft_ws_message *message;
	struct ws_reader reader = {};
	struct ws_writer writer = {};

	while (input.len && !fault) {
		struct weft_str part = { input.data, min(piece, input.len) };

		weft_advance(&input, part.len);
		while (!(fault = weft_ws_read(&reader, &reading, &part, &message)) && message) {
			assert(message->data.len <= MAX_MESSAGE);
			while (weft_ws_write(&writer, &writing, message, piece, out) == -EAGAIN)
				;
			free(message);
		}
		assert(fault || !part.len);
	}
	weft_ws_reader_free(&reader);
	return fault;
}

static void check(struct weft_str input, bool as_client)
{
	WEFT_AUTO_BUF struct weft_buf whole = {}, cut = {}, again = {};
	const struct weft_ws_message *fault = rewrite(input, input.len, as_client, &whole);
	const struct weft_ws_message *cut_fault =
		rewrite(input, 1 + input.len % 7, as_client, &cut);

	assert(fault == cut_fault && weft_str_equal(weft_buf_str(&whole), weft_buf_str(&cut)));
	fault = rewrite(weft_buf_str(&whole), whole.len, true, &again);
	assert(!fault && weft_str_equal(weft_buf_str(&whole), weft_buf_str(&again)));
}

static void fuzz(struct weft_str input)
{
	check(input, true);
	check(input, false);
	weft_ws_free_codecs(&spares);
}
