/* Each request must read the same however it is cut into pieces. */
#include <errno.h>

#include "lib/compiler.h"
#include "net/parser.h"
#include "test.h"

static int add_body(void *user, const char *data, size_t len)
{
	weft_buf_add(user, data, len);
	return 0;
}

#define STR(text) (int)(text).len, (text).data

static void describe_head(struct weft_buf *out, const struct weft_head *head)
{
	weft_buf_printf(out, "%.*s %.*s", STR(head->method), STR(head->target));
	weft_buf_printf(out, " 1.%d %s %ld", head->minor, head->keep_alive ? "keep" : "close",
			(long)head->length);
	for (size_t i = 0; i < head->header_count; i++)
		weft_buf_printf(out, " %.*s=<%.*s>", STR(head->headers[i].name),
				STR(head->headers[i].value));
	weft_buf_puts(out, " [");
}

/* Returns 0 if all of @text was read. */
static int describe(struct weft_buf *out, struct weft_str text, size_t piece)
{
	struct weft_head head = {};
	struct weft_parser parser;
	bool in_body = false;
	int result = -EAGAIN;

	weft_parser_init(&parser);
	for (size_t at = 0; at < text.len && result == -EAGAIN; at += piece) {
		struct weft_str input = { text.data + at, min(piece, text.len - at) };

		while (!(result = in_body ? weft_parser_body(&parser, &input, add_body, out) :
					    weft_parser_head(&parser, &head, &input))) {
			if (in_body)
				weft_buf_puts(out, "]");
			else
				describe_head(out, &head);
			in_body = !in_body;
		}
	}
	weft_head_free(&head);
	return result == -EAGAIN ? 0 : result;
}

static void assert_reads(const char *text, const char *expected)
{
	for (size_t piece = 1; piece <= strlen(text); piece++) {
		WEFT_AUTO_BUF struct weft_buf out = {};

		assert_int_equal(describe(&out, weft_str_of(text), piece), 0);
		assert_string_equal(weft_buf_cstr(&out), expected);
	}
}

static void assert_refused(struct weft_str text, int error)
{
	for (size_t piece = 1; piece < 2 * text.len; piece *= 2) {
		WEFT_AUTO_BUF struct weft_buf out = {};
		int result = describe(&out, text, piece);

		if (result != error)
			fail_msg("%d for %.*s", result, (int)min(text.len, (size_t)200), text.data);
	}
}

static void requests_follow_one_another(void **state)
{
	assert_reads("\r\nGET /a?b HTTP/1.1\r\nHost: \t x \t\r\nEmpty:\r\nHigh: \xe9:\r\n\r\n"
		     "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc\r\n"
		     "PUT / HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n"
		     "2;x=y\r\nde\r\n01\r\nf\r\n0\r\nTrailer: t\r\n\r\n"
		     "GET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n"
		     "PROPFIND / HTTP/1.0\r\n\r\n",
		     "GET /a?b 1.1 keep 0 Host=<x> Empty=<> High=<\xe9:> []"
		     "POST / 1.1 keep 3 Content-Length=<3> [abc]"
		     "PUT / 1.1 keep -1 Transfer-Encoding=<Chunked> [def]"
		     "GET / 1.1 keep 0 Connection=<upgrade> Upgrade=<h2c> []"
		     "PROPFIND / 1.0 close 0 []");
}

static void any_token_is_a_method_and_a_target_may_hold_any_letter(void **state)
{
	assert_reads("QUERY /?city=Z\xc3\xbcrich HTTP/1.1\r\nContent-Length: 1\r\n\r\nq"
		     "get /\xff HTTP/1.1\r\n\r\n"
		     "!#$%&'*+-.^_`|~09  /  HTTP/1.0\r\n\r\n",
		     "QUERY /?city=Z\xc3\xbcrich 1.1 keep 1 Content-Length=<1> [q]"
		     "get /\xff 1.1 keep 0 []"
		     "!#$%&'*+-.^_`|~09 / 1.0 close 0 []");
}

static void ambiguous_requests_are_refused(void **state)
{
#define POST "POST / HTTP/1.1\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
	static const char *const texts[] = {
		"GET /\r\n\r\n",
		"GET / HTTP/2.0\r\n\r\n",
		"GET / HTTP/0.9\r\n\r\n",
		"OPTIONS / RTSP/1.0\r\n\r\n",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		"GET /a b HTTP/1.1\r\n\r\n",
		"GET / HTTP/1.2\r\n\r\n",
		"GET / http/1.1\r\n\r\n",
		"GET / HTTP/1.1 \r\n\r\n",
		"GET / HTTP/1.1\r\r\n\r\n",
		"GET   HTTP/1.1\r\n\r\n",
		" / HTTP/1.1\r\n\r\n",
		"G(T / HTTP/1.1\r\n\r\n",
		"G\xc3\x89T / HTTP/1.1\r\n\r\n",
		"GET\t/ HTTP/1.1\r\n\r\n",
		"GET /\rA HTTP/1.1\r\n\r\n",
		"GET /\x7f HTTP/1.1\r\n\r\n",
		"\x16\x03\x01",
		"GET / HTTP/1.1\nA: b\r\n\r\n",
		POST "A: b\nC: d\r\n\r\n",
		POST "A:\nC: d\r\n\r\n",
		POST "A: b\rC: d\r\n\r\n",
		POST "A:\rC: d\r\n\r\n",
		POST "A: b\r\n\n",
		POST "A: b\r\n c\r\n\r\n",
		POST "A:\r\n\tc: d\r\n\r\n",
		POST " A: b\r\n\r\n",
		POST "A : b\r\n\r\n",
		POST "A b: c\r\n\r\n",
		POST ": b\r\n\r\n",
		POST "A: \x01\r\n\r\n",
		POST "Content-Length : 1\r\n\r\nx",
		POST "Content-Length:\r\n\r\n",
		POST "Content-Length: +1\r\n\r\nx",
		POST "Content-Length: 1 1\r\n\r\nx",
		POST "Content-Length: 1, 1\r\n\r\nx",
		POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\nx",
		POST "Content-Length: 9223372036854775808\r\n\r\n",
		POST "Content-Length: 18446744073709551617\r\n\r\nx",
		POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
		POST "Transfer-Encoding: chunked, gzip\r\n\r\n0\r\n\r\n",
		POST "Transfer-Encoding: xchunked\r\n\r\n0\r\n\r\n",
		POST "Transfer-Encoding: chunked\x0b\r\n\r\n0\r\n\r\n",
		POST "Transfer-Encoding: chunked\t\r\n\r\n",
		CHUNKED "1  \r\nx\r\n0\r\n\r\n",
		CHUNKED "1\nx\r\n0\r\n\r\n",
		CHUNKED "1\rxx\r\n0\r\n\r\n",
		CHUNKED "1\r\nx\n0\r\n\r\n",
		CHUNKED "1\r\nxyz0\r\n\r\n",
		CHUNKED "1;a\nb\r\nx\r\n0\r\n\r\n",
		CHUNKED "1;a=\"\n\"\r\nx\r\n0\r\n\r\n",
		CHUNKED "\r\n\r\n",
		CHUNKED "10000000000000001\r\nx\r\n0\r\n\r\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refused(weft_str_of(texts[i]), -EPROTO);
	assert_refused(WEFT_STR(POST "A: b\0c\r\n\r\n"), -EPROTO);
}

static struct weft_str padded(struct weft_buf *text, const char *start, size_t len)
{
	text->len = 0;
	weft_buf_puts(text, start);
	while (text->len < len - 4)
		weft_buf_putc(text, 'x');
	weft_buf_puts(text, "\r\n\r\n");
	return weft_buf_str(text);
}

static void heads_and_trailers_are_bounded(void **state)
{
	WEFT_AUTO_BUF struct weft_buf text = {};

	assert_refused(padded(&text, POST "A: ", WEFT_HTTP_MAX_HEAD), 0);
	assert_refused(padded(&text, POST "A: ", WEFT_HTTP_MAX_HEAD + 1), -E2BIG);
	assert_refused(padded(&text, "GET /", 100 * KIB), -E2BIG);
	assert_refused(padded(&text, CHUNKED "0\r\nA: ", 100 * KIB), -EPROTO);
	assert_refused(padded(&text, CHUNKED "1;", 100 * KIB), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_follow_one_another),
		cmocka_unit_test(any_token_is_a_method_and_a_target_may_hold_any_letter),
		cmocka_unit_test(ambiguous_requests_are_refused),
		cmocka_unit_test(heads_and_trailers_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
