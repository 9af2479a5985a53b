/*
 * Between WebSocket messages and the bytes of a connection.
 *
 * wslay does the frames. Its state takes over 4 KiB, so a connection has one, a *codec*, only while it
 * is in the middle of a frame. The others wait in a list of spares, which many connections share.
 */
#ifndef WEFT_NET_WEBSOCKET_FRAMES_H
#define WEFT_NET_WEBSOCKET_FRAMES_H

#include "net/websocket.h"

/* Two more types of message, which never leave a connection. */
#define WS_PING ((enum weft_ws_type)(WEFT_WS_LOST + 1))
#define WS_PONG ((enum weft_ws_type)(WEFT_WS_LOST + 2))

void weft_ws_free_codecs(struct weft_ws_codec **spares);

/**
 * struct ws_framing
 * @spares:    for one value of @is_client alone: once wslay has masked a frame, it masks every payload
 * @is_client: this side masks its frames, and the other must not
 */
struct ws_framing {
	struct weft_ws_codec **spares;
	size_t max_message;
	bool is_client;
};

/**
 * struct ws_reader - starts as all zeroes
 * @message: the text or bytes so far, with room for @capacity; @checked of them are whole characters
 * @control: the control frame so far
 */
struct ws_reader {
	struct weft_ws_codec *codec;
	struct weft_ws_message *message, *control;
	uint32_t capacity, checked;
};

/**
 * weft_ws_read() - advance through @input until a message is complete; call it until it gives none
 * @message: set to that, for the caller to free; or to NULL, and then all of @input has been taken
 *
 * Return: NULL; or the fault for which the socket must be closed, and then the reader is of no more use.
 */
const struct weft_ws_message *weft_ws_read(struct ws_reader *reader,
					   const struct ws_framing *framing, struct weft_str *input,
					   struct weft_ws_message **message);

/** weft_ws_reader_size() - the memory that it holds */
size_t weft_ws_reader_size(const struct ws_reader *reader);
void weft_ws_reader_free(struct ws_reader *reader);

/* Starts as all zeroes. It has a @codec while only the first @done bytes of a frame are written. */
struct ws_writer {
	struct weft_ws_codec *codec;
	size_t done;
};

/**
 * weft_ws_write() - append the frame of @message to @out, or the next @most bytes of it
 *
 * Return: 0 once it is whole; -EAGAIN if it must be given again; or another negative errno.
 */
int weft_ws_write(struct ws_writer *writer, const struct ws_framing *framing,
		  const struct weft_ws_message *message, size_t most, struct weft_buf *out);
void weft_ws_writer_free(struct ws_writer *writer);

#endif
