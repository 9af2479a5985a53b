/*
 * Responses read the same however they are cut up, and their headers are safe to pass on. Where
 * llhttp also finds a first response whole, the two agree about its body.
 */
#include <llhttp.h>

#include "fuzz.h"
#include "net/fields.h"
#include "net/response_description.h"

static void check_pieces(struct weft_str input, size_t piece, bool to_head)
{
	WEFT_AUTO_BUF struct weft_buf whole = {}, cut = {};

	describe_responses(&whole, input, input.len, to_head);
	describe_responses(&cut, input, piece, to_head);
	assert(weft_str_equal(weft_buf_str(&whole), weft_buf_str(&cut)));
}

static bool is_one_line(struct weft_str text)
{
	return !memchr(text.data, '\r', text.len) && !memchr(text.data, '\n', text.len) &&
	       !memchr(text.data, '\0', text.len);
}

static int on_body(llhttp_t *llhttp, const char *data, size_t len)
{
	return add_body(llhttp->data, data, len);
}

static int on_complete(llhttp_t *llhttp)
{
	return HPE_PAUSED;
}

static void compare_with_llhttp(struct weft_str input, struct weft_str body)
{
	static const llhttp_settings_t settings = { .on_body = on_body,
						    .on_message_complete = on_complete };
	WEFT_AUTO_BUF struct weft_buf theirs = {};
	llhttp_t llhttp;

	llhttp_init(&llhttp, HTTP_RESPONSE, &settings);
	llhttp.data = &theirs;
	if (llhttp_execute(&llhttp, input.data, input.len) == HPE_PAUSED && theirs.len)
		assert(weft_str_equal(weft_buf_str(&theirs), body));
}

static void fuzz(struct weft_str input)
{
	struct weft_response_parser parser = {};
	WEFT_AUTO_BUF struct weft_buf body = {};
	struct weft_str rest = input;
	struct weft_head head = {};

	check_pieces(input, 1, false);
	check_pieces(input, 2 + input.len % 13, input.len % 2);
	if (!weft_response_head(&parser, &head, &rest)) {
		assert(head.status >= 100 && head.status <= 999 && is_one_line(head.reason));
		for (size_t i = 0; i < head.header_count; i++)
			assert(weft_is_token(head.headers[i].name) &&
			       is_one_line(head.headers[i].value));
		if (!weft_response_body(&parser, &rest, add_body, &body) && head.length) {
			assert(head.length < 0 || (size_t)head.length == body.len);
			compare_with_llhttp(input, weft_buf_str(&body));
		}
	}
	weft_head_free(&head);
}
