/* Reading and writing frames, and all that RFC 6455 demands of those that are read. */
#include "net/websocket_frames.h"

#include <errno.h>
#include <stdlib.h>
#include <wslay/wslay.h>

#include "lib/random.h"
#include "net/fields.h"

/* With wslay's own block. */
#define CODEC_SIZE (5 * KIB)
/* A length is only a claim, so room for a message starts at most this large, and grows with it. */
#define FIRST_ROOM (64 * KIB)
#define GROWTH 4

/**
 * struct weft_ws_codec
 * @fed: the bytes that wslay has been given, less those of the frames that are complete
 * @got: how much of this frame's payload it has given back
 */
struct weft_ws_codec {
	struct weft_ws_codec *next;
	wslay_frame_context_ptr wslay;
	struct weft_str *input;
	struct weft_buf *output;
	uint64_t fed, got;
};

static const struct weft_ws_message
	malformed = WS_FATE(WEFT_WS_PROTOCOL_ERROR, "Malformed frame"),
	reserved = WS_FATE(WEFT_WS_PROTOCOL_ERROR, "Reserved bit or opcode in a frame"),
	wrong_mask = WS_FATE(WEFT_WS_PROTOCOL_ERROR, "Only a client's frames are masked, and all"),
	out_of_turn = WS_FATE(WEFT_WS_PROTOCOL_ERROR, "Fragments out of order"),
	wrong_code = WS_FATE(WEFT_WS_PROTOCOL_ERROR, "Invalid close code"),
	invalid_text = WS_FATE(WEFT_WS_INVALID_TEXT, "Text is not valid UTF-8"),
	too_big = WS_FATE(WEFT_WS_TOO_BIG, "Message is too large");

/* Codecs. */

static ssize_t give_input(uint8_t *to, size_t len, int flags, void *user)
{
	struct weft_ws_codec *codec = user;

	len = min(len, codec->input->len);
	if (!len)
		return -1;
	memcpy(to, codec->input->data, len);
	weft_advance(codec->input, len);
	codec->fed += len;
	return (ssize_t)len;
}

/* The buffer remembers a failure. */
static ssize_t take_output(const uint8_t *data, size_t len, int flags, void *user)
{
	weft_buf_add(((struct weft_ws_codec *)user)->output, data, len);
	return (ssize_t)len;
}

static int make_mask(uint8_t *mask, size_t len, void *user)
{
	return weft_random_fill(mask, len) ? -1 : 0;
}

static struct weft_ws_codec *codec_get(struct weft_ws_codec **spares)
{
	static const struct wslay_frame_callbacks callbacks = { take_output, give_input,
								make_mask };
	struct weft_ws_codec *codec = *spares;

	if (likely(codec)) {
		*spares = codec->next;
		return codec;
	}
	codec = calloc(1, sizeof(*codec));
	if (codec && !wslay_frame_context_init(&codec->wslay, &callbacks, codec))
		return codec;
	free(codec);
	return NULL;
}

static void codec_free(struct weft_ws_codec *codec)
{
	if (codec)
		wslay_frame_context_free(codec->wslay);
	free(codec);
}

/* Two are enough to read a frame and answer it. */
static void codec_put(struct weft_ws_codec **spares, struct weft_ws_codec **codec)
{
	if (unlikely(*spares && (*spares)->next)) {
		codec_free(*codec);
	} else {
		(*codec)->next = *spares;
		*spares = *codec;
	}
	*codec = NULL;
}

void weft_ws_free_codecs(struct weft_ws_codec **spares)
{
	while (*spares)
		codec_free(codec_get(spares));
}

/* Text. */

/* Return: how long the character is that @p begins, which may be more than @left; 0 if it is invalid. */
static size_t character_length(const uint8_t *p, size_t left)
{
	size_t len = *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : 2;
	/* The second byte rules out overlong forms, surrogates and what is beyond Unicode. */
	uint8_t low = *p == 0xe0 ? 0xa0 : *p == 0xf0 ? 0x90 : 0x80;
	uint8_t high = *p == 0xed ? 0x9f : *p == 0xf4 ? 0x8f : 0xbf;

	if (*p < 0xc2 || *p > 0xf4)
		return 0;
	for (size_t i = 1; i < min(len, left); i++, low = 0x80, high = 0xbf) {
		if (p[i] < low || p[i] > high)
			return 0;
	}
	return len;
}

/* Moves *@checked past the whole characters of @text. Return: false if no more bytes could mend it. */
static bool check_text(struct weft_str text, uint32_t *checked)
{
	const uint8_t *bytes = (const uint8_t *)text.data;
	size_t at = *checked, len;

	for (; at < text.len; at += len) {
		uint64_t word = UINT64_MAX;

		if (text.len - at >= sizeof(word))
			memcpy(&word, bytes + at, sizeof(word));
		if (!(word & 0x8080808080808080))
			len = sizeof(word);
		else
			len = bytes[at] < 0x80 ? 1 : character_length(bytes + at, text.len - at);
		if (!len)
			return false;
		if (len > text.len - at)
			break;
	}
	*checked = at;
	return true;
}

/* Reading. Each function that returns a message returns a fault, or NULL. */

static void append(struct weft_ws_message *message, const struct wslay_frame_iocb *frame)
{
	if (frame->data_length)
		memcpy((char *)(message + 1) + message->data.len, frame->data, frame->data_length);
	message->data.len += frame->data_length;
}

static struct weft_ws_message *begin_message(enum weft_ws_type type, size_t capacity)
{
	char *room;
	struct weft_ws_message *message = weft_ws_message_new(type, capacity, &room);

	if (message)
		message->data.len = 0;
	return message;
}

static bool resize(struct ws_reader *reader, size_t capacity)
{
	struct weft_ws_message *message = realloc(reader->message, sizeof(*message) + capacity);

	if (!message)
		return false;
	message->data.data = (char *)(message + 1);
	reader->message = message;
	reader->capacity = capacity;
	return true;
}

static const struct weft_ws_message *begin_data(struct ws_reader *reader,
						const struct ws_framing *framing,
						const struct wslay_frame_iocb *frame)
{
	size_t so_far = reader->message ? reader->message->data.len : 0;

	if ((frame->opcode == WSLAY_CONTINUATION_FRAME) != !!reader->message)
		return &out_of_turn;
	if (so_far + frame->payload_length > framing->max_message)
		return &too_big;
	if (reader->message)
		return NULL;
	reader->capacity = min(frame->payload_length, FIRST_ROOM);
	reader->checked = 0;
	reader->message =
		begin_message(frame->opcode == WSLAY_TEXT_FRAME ? WEFT_WS_TEXT : WEFT_WS_BINARY,
			      reader->capacity);
	return reader->message ? NULL : &weft_ws_no_memory;
}

static const struct weft_ws_message *begin_frame(struct ws_reader *reader,
						 const struct ws_framing *framing,
						 const struct wslay_frame_iocb *frame)
{
	static const enum weft_ws_type controls[] = { WEFT_WS_CLOSE, WS_PING, WS_PONG };

	/* No extension is ever agreed on. */
	if (frame->rsv || (frame->opcode & 7) > 2)
		return &reserved;
	if (frame->mask == framing->is_client)
		return &wrong_mask;
	if (!wslay_is_ctrl_frame(frame->opcode))
		return begin_data(reader, framing, frame);
	/* wslay has checked that it is short, and no fragment. */
	reader->control = begin_message(controls[frame->opcode & 7], frame->payload_length);
	return reader->control ? NULL : &weft_ws_no_memory;
}

static const struct weft_ws_message *add_data(struct ws_reader *reader,
					      const struct ws_framing *framing,
					      const struct wslay_frame_iocb *frame)
{
	size_t len = reader->message->data.len, needed = len + frame->data_length;

	if (unlikely(needed > reader->capacity)) {
		size_t most = frame->fin ? len + frame->payload_length - reader->codec->got :
					   framing->max_message;

		if (!resize(reader, max(needed, min((size_t)reader->capacity * GROWTH, most))))
			return &weft_ws_no_memory;
	}
	append(reader->message, frame);
	if (reader->message->type == WEFT_WS_TEXT &&
	    !check_text(reader->message->data, &reader->checked))
		return &invalid_text;
	return NULL;
}

static bool may_be_sent(unsigned int code)
{
	return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
	       (code >= 3000 && code <= 4999);
}

static const struct weft_ws_message *parse_close(struct weft_ws_message *close)
{
	const uint8_t *body = (const uint8_t *)close->data.data;
	uint32_t checked = 0;

	close->code = WEFT_WS_NO_CODE;
	if (!close->data.len)
		return NULL;
	if (close->data.len == 1 || !may_be_sent(close->code = body[0] << 8 | body[1]))
		return &wrong_code;
	weft_advance(&close->data, 2);
	return check_text(close->data, &checked) && checked == close->data.len ? NULL :
										 &invalid_text;
}

/* wslay refuses a length that is not in its shortest form, so this is exact. */
static uint64_t frame_size(const struct wslay_frame_iocb *frame)
{
	uint64_t len = frame->payload_length;

	return 2 + (len > UINT16_MAX ? 8 : len > 125 ? 2 : 0) + (frame->mask ? 4 : 0) + len;
}

static const struct weft_ws_message *end_frame(struct ws_reader *reader,
					       const struct wslay_frame_iocb *frame,
					       struct weft_ws_message **message)
{
	const struct weft_ws_message *fault = NULL;
	struct weft_ws_message **complete = &reader->message;

	reader->codec->fed -= frame_size(frame);
	reader->codec->got = 0;
	if (!frame->fin)
		return NULL;
	if (reader->control) {
		complete = &reader->control;
		if (reader->control->type == WEFT_WS_CLOSE)
			fault = parse_close(reader->control);
	} else if (reader->message->type == WEFT_WS_TEXT &&
		   reader->checked != reader->message->data.len) {
		fault = &invalid_text;
	} else if (unlikely(reader->capacity > reader->message->data.len)) {
		/* From here on only its length is charged. */
		resize(reader, reader->message->data.len);
	}
	if (!fault) {
		*message = *complete;
		*complete = NULL;
	}
	return fault;
}

static const struct weft_ws_message *take_piece(struct ws_reader *reader,
						const struct ws_framing *framing,
						const struct wslay_frame_iocb *frame,
						struct weft_ws_message **message)
{
	struct weft_ws_codec *codec = reader->codec;
	const struct weft_ws_message *fault = NULL;

	/* wslay gives an empty piece only of an empty frame. */
	if (!codec->got && (fault = begin_frame(reader, framing, frame)))
		return fault;
	if (reader->control)
		append(reader->control, frame);
	else if ((fault = add_data(reader, framing, frame)))
		return fault;
	codec->got += frame->data_length;
	return codec->got == frame->payload_length ? end_frame(reader, frame, message) : NULL;
}

const struct weft_ws_message *weft_ws_read(struct ws_reader *reader,
					   const struct ws_framing *framing, struct weft_str *input,
					   struct weft_ws_message **message)
{
	const struct weft_ws_message *fault = NULL;

	*message = NULL;
	while (!*message && !fault && (input->len || reader->codec)) {
		struct wslay_frame_iocb frame;
		ssize_t result;

		if (!reader->codec && !(reader->codec = codec_get(framing->spares)))
			return &weft_ws_no_memory;
		reader->codec->input = input;
		result = wslay_frame_recv(reader->codec->wslay, &frame);
		if (result == WSLAY_ERR_WANT_READ && !input->len)
			break;
		if (result >= 0)
			fault = take_piece(reader, framing, &frame, message);
		else if (result != WSLAY_ERR_WANT_READ)
			fault = &malformed;
		if (!fault && !reader->codec->fed)
			codec_put(framing->spares, &reader->codec);
	}
	return fault;
}

size_t weft_ws_reader_size(const struct ws_reader *reader)
{
	return (reader->codec ? CODEC_SIZE : 0) + (reader->message ? reader->capacity : 0);
}

void weft_ws_reader_free(struct ws_reader *reader)
{
	codec_free(reader->codec);
	weft_free(reader->message);
	free(reader->control);
	*reader = (struct ws_reader){ 0 };
}

/* Writing. */

int weft_ws_write(struct ws_writer *writer, const struct ws_framing *framing,
		  const struct weft_ws_message *message, size_t most, struct weft_buf *out)
{
	static const uint8_t opcodes[] = {
		[WEFT_WS_TEXT] = WSLAY_TEXT_FRAME,
		[WEFT_WS_BINARY] = WSLAY_BINARY_FRAME,
		[WEFT_WS_CLOSE] = WSLAY_CONNECTION_CLOSE,
		[WEFT_WS_LOST] = WSLAY_CONNECTION_CLOSE,
		[WS_PING] = WSLAY_PING,
		[WS_PONG] = WSLAY_PONG,
	};
	struct wslay_frame_iocb frame = { .fin = 1,
					  .opcode = opcodes[message->type],
					  .mask = framing->is_client };
	struct weft_str payload = message->data;
	char body[2 + WEFT_WS_MAX_REASON];

	if (unlikely(frame.opcode == WSLAY_CONNECTION_CLOSE) && message->code != WEFT_WS_NO_CODE) {
		body[0] = (char)(message->code >> 8);
		body[1] = (char)message->code;
		memcpy(body + 2, payload.data, payload.len);
		payload = (struct weft_str){ body, 2 + payload.len };
	}
	if (!writer->codec && !(writer->codec = codec_get(framing->spares)))
		return -ENOMEM;
	writer->codec->output = out;
	frame.payload_length = payload.len;
	frame.data = (const uint8_t *)payload.data + writer->done;
	frame.data_length = min(payload.len - writer->done, most);
	/* One allocation, and not one for the header and another for the payload. */
	weft_buf_reserve(out, frame_size(&frame) - payload.len + frame.data_length);
	if (wslay_frame_send(writer->codec->wslay, &frame) < 0)
		return -EIO;
	writer->done += frame.data_length;
	if (writer->done < payload.len)
		return -EAGAIN;
	writer->done = 0;
	codec_put(framing->spares, &writer->codec);
	return 0;
}

void weft_ws_writer_free(struct ws_writer *writer)
{
	codec_free(writer->codec);
	*writer = (struct ws_writer){ 0 };
}
