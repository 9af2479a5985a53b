/* multipart/form-data, as bytes: nothing here calls the engine, but long input is preempted. */
#ifndef WEFT_WEB_MULTIPART_H
#define WEFT_WEB_MULTIPART_H

#include <weft/buf.h>

#define WEB_MULTIPART_MAX_BOUNDARY 256
#define WEB_MULTIPART_MAX_HEAD 16384
#define WEB_MULTIPART_MAX_PARTS 65536

/**
 * struct web_part - one entry of a form
 * @filename: its @data is NULL unless this is a file
 * @type:     its @data is NULL if the part states none
 * @verbatim: when it is written, its text keeps its line breaks
 */
struct web_part {
	struct weft_str name, filename, type, body;
	bool verbatim;
};

/**
 * struct web_multipart - a parser's state; all that it returns is borrowed from it or its input
 * @error: what is wrong with the input, after a failure
 */
struct web_multipart {
	struct weft_str rest, newline;
	const char *error;
	size_t parts, delimiter_len;
	char delimiter[sizeof("\r\n--") + WEB_MULTIPART_MAX_BOUNDARY];
	char head[WEB_MULTIPART_MAX_HEAD];
};

/** web_multipart_start() - find the first boundary in @body. Return: 0 or -1. */
int web_multipart_start(struct web_multipart *parser, struct weft_str body,
			struct weft_str boundary);

/** web_multipart_next() - Return: 1 with a @part that lasts until the next call, 0 at the end, or -1 */
int web_multipart_next(struct web_multipart *parser, struct web_part *part);

/** web_multipart_add() - append a part. The line breaks of its name and its text become CRLF. */
void web_multipart_add(struct weft_buf *out, struct weft_str boundary, const struct web_part *part);
void web_multipart_finish(struct weft_buf *out, struct weft_str boundary);

/** web_replace_newlines() - append @text with each CR, LF or CRLF replaced by @newline */
void web_replace_newlines(struct weft_buf *out, struct weft_str text, const char *newline);

#endif
