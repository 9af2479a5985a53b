/* Taking a response's body out of its framing: a length, chunks, or the end of the connection. */
#include <ctype.h>

#include "lib/compiler.h"
#include "net/fields.h"
#include "net/response_parser.h"

static int end_line(struct weft_response_parser *parser, bool with_cr)
{
	switch (parser->part) {
	case WEFT_PART_BEFORE_SIZE:
		return weft_response_refuse(parser, "Missing chunk size");
	case WEFT_PART_AFTER_CHUNK:
		if (parser->needs_cr && !with_cr)
			return weft_response_refuse(parser, "Chunk is not of its stated size");
		parser->part = WEFT_PART_BEFORE_SIZE;
		return 0;
	case WEFT_PART_BEFORE_TRAILER:
		parser->part = WEFT_PART_NONE;
		parser->framing_bytes = 0;
		return 0;
	case WEFT_PART_TRAILER:
		parser->part = WEFT_PART_BEFORE_TRAILER;
		return 0;
	default:
		parser->part = parser->left ? WEFT_PART_CHUNK : WEFT_PART_BEFORE_TRAILER;
		parser->needs_cr = with_cr;
		return 0;
	}
}

static int read_size(struct weft_response_parser *parser, unsigned char c)
{
	bool begun = parser->part != WEFT_PART_BEFORE_SIZE;

	if (isxdigit(c) && parser->part != WEFT_PART_AFTER_SIZE) {
		if (parser->left > INT64_MAX / 16)
			return weft_response_refuse(parser, "Chunk size is too large");
		parser->left = parser->left * 16 + (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
		parser->part = WEFT_PART_SIZE;
	} else if (weft_is_blank((char)c)) {
		parser->part = begun ? WEFT_PART_AFTER_SIZE : WEFT_PART_BEFORE_SIZE;
	} else if (c == ';' && begun) {
		parser->part = WEFT_PART_EXTENSION;
	} else {
		return weft_response_refuse(parser, "Invalid character in chunk size");
	}
	return 0;
}

static int read_framing_byte(struct weft_response_parser *parser, unsigned char c)
{
	bool after_cr = parser->after_cr;

	if (++parser->framing_bytes > WEFT_HTTP_MAX_HEAD)
		return weft_response_refuse(parser, "Chunk extensions or trailers are over 64 KiB");
	parser->after_cr = c == '\r';
	if (c == '\n')
		return end_line(parser, after_cr);
	if (after_cr)
		return weft_response_refuse(parser, "Bare CR between chunks");
	if (c == '\r')
		return 0;

	switch (parser->part) {
	case WEFT_PART_AFTER_CHUNK:
		return weft_response_refuse(parser, "Chunk is not of its stated size");
	case WEFT_PART_BEFORE_TRAILER:
	case WEFT_PART_TRAILER:
		parser->part = WEFT_PART_TRAILER;
		return 0;
	case WEFT_PART_EXTENSION:
		return 0;
	default:
		return read_size(parser, c);
	}
}

/* Takes what @input has of the body or the chunk, which is at least a byte. */
static struct weft_str take_content(struct weft_response_parser *parser, struct weft_str *input)
{
	struct weft_str piece = *input;

	if (parser->part != WEFT_PART_BODY_UNTIL_EOF) {
		piece.len = min((uint64_t)piece.len, parser->left);
		parser->left -= piece.len;
	}
	if (parser->part == WEFT_PART_SIZED_BODY && !parser->left) {
		parser->part = WEFT_PART_NONE;
	} else if (parser->part == WEFT_PART_CHUNK && !parser->left) {
		parser->part = WEFT_PART_AFTER_CHUNK;
		parser->needs_cr &= piece.data[piece.len - 1] == '\r';
		parser->framing_bytes = 0;
	}
	weft_advance(input, piece.len);
	return piece;
}

static bool in_content(const struct weft_response_parser *parser)
{
	return parser->part == WEFT_PART_SIZED_BODY || parser->part == WEFT_PART_CHUNK ||
	       parser->part == WEFT_PART_BODY_UNTIL_EOF;
}

int weft_response_body(struct weft_response_parser *parser, struct weft_str *input,
		       weft_body_sink *sink, void *user)
{
	int error = 0;

	while (!error && parser->part != WEFT_PART_NONE) {
		if (!input->len)
			return -EAGAIN;
		if (in_content(parser)) {
			struct weft_str piece = take_content(parser, input);

			error = sink(user, piece.data, piece.len);
		} else {
			error = read_framing_byte(parser, *input->data);
			weft_advance(input, 1);
		}
	}
	return error;
}
