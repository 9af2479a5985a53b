/* All that the response parser makes of some bytes, as text, for its tests and its fuzzer. */
#ifndef WEFT_TEST_RESPONSE_DESCRIPTION_H
#define WEFT_TEST_RESPONSE_DESCRIPTION_H

#include "lib/compiler.h"
#include "net/response_parser.h"

#define STR(text) (int)(text).len, (text).data

static int add_body(void *user, const char *data, size_t len)
{
	weft_buf_add(user, data, len);
	return 0;
}

static void describe_head(struct weft_buf *out, const struct weft_head *head)
{
	weft_buf_printf(out, "%d <%.*s> %s", head->status, STR(head->reason),
			head->keep_alive ? "keep" : "close");
	for (size_t i = 0; i < head->header_count; i++)
		weft_buf_printf(out, " %.*s=<%.*s>", STR(head->headers[i].name),
				STR(head->headers[i].value));
	weft_buf_puts(out, " [");
}

/* Gives the parser @piece bytes at a time. A body is in brackets, and an error follows a "!". */
static void describe_responses(struct weft_buf *out, struct weft_str text, size_t piece,
			       bool to_head)
{
	struct weft_response_parser parser = { .bodiless = to_head };
	struct weft_head head = {};
	bool in_body = false;
	int result = -EAGAIN;

	for (size_t at = 0; at < text.len && result == -EAGAIN; at += piece) {
		struct weft_str input = { text.data + at, min(piece, text.len - at) };

		while (!(result = in_body ? weft_response_body(&parser, &input, add_body, out) :
					    weft_response_head(&parser, &head, &input))) {
			if (in_body)
				weft_buf_puts(out, "]");
			else
				describe_head(out, &head);
			in_body = !in_body;
		}
	}
	if (result != -EAGAIN)
		weft_buf_printf(out, "!%s", parser.error);
	else if (weft_response_ends_at_eof(&parser))
		weft_buf_puts(out, "...");
	weft_head_free(&head);
}

#endif
