/* Which responses the client reads, and as what. Each must read the same however it is cut up. */
#include "net/response_description.h"
#include "test.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define LENGTH "Content-Length: 4\r\n"
#define SIZED LENGTH "\r\nfine"
#define CODED(codings) "Transfer-Encoding:" codings "\r\n\r\n"
#define CHUNKED OK CODED("chunked")
#define CHUNKS "4\r\nfine\r\n0\r\n\r\n"

#define AS_SIZED "200 <OK> keep Content-Length=<4> [fine]"
#define AS_CODED(codings) "200 <OK> keep Transfer-Encoding=<" codings "> [fine]"

static void assert_reads(struct weft_str text, const char *expected)
{
	for (size_t piece = 1; piece <= text.len; piece = piece < 200 ? piece + 1 : piece * 2) {
		WEFT_AUTO_BUF struct weft_buf out = {};

		describe_responses(&out, text, piece, false);
		assert_string_equal(weft_buf_cstr(&out), expected);
	}
}

static void assert_each_reads(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_reads(weft_str_of(cases[i][0]), cases[i][1]);
}

static void responses_follow_one_another(void **state)
{
	assert_reads(
		WEFT_STR("HTTP/1.1 100 Continue\r\n\r\n"
			 "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"
			 "HTTP/1.1 204\r\n\r\n" CHUNKED
			 "2;x=y\r\nfi\r\n02\r\nne\r\n0\r\nTrailer: t\r\n\r\n"
			 "HTTP/1.0 200 \r\nConnection: Keep-Alive\r\n" SIZED
			 "HTTP/1.1 200 Very well\r\n\r\nto the end"),
		"100 <Continue> keep []"
		"304 <Not Modified> keep Content-Length=<9> []"
		"204 <> keep []" AS_CODED(
			"chunked") "200 <> keep Connection=<Keep-Alive> Content-Length=<4> [fine]"
				   "200 <Very well> close [to the end...");
}

static void untidy_heads_are_read(void **state)
{
	static const char *const cases[][2] = {
		{ "HTTP/1.1 200 OK\nContent-Length: 4\n\nfine", AS_SIZED },
		{ "HTTP/1.1 200 OK\nContent-Length: 4\r\r\n\r\nfine", AS_SIZED },
		{ "\r\n http/1.1 \t200  OK \r\n" SIZED, AS_SIZED },
		{ "HTTP/2 200OK\r\n" SIZED, AS_SIZED },
		{ "HTTP/1.1 200 OK\x01\r\n" SIZED, AS_SIZED },
		{ OK "Content-Length \t:\t4\t\r\n\r\nfine", AS_SIZED },
		{ OK " a: b\r\nno colon\r\n more\r\n: b\r\na b: c\r\n" OK SIZED, AS_SIZED },
		{ OK "A: b\r\n \tc \r\n \r\n d\r\nE:\r\n f\r\n" SIZED,
		  "200 <OK> keep A=<b c d> E=<f> Content-Length=<4> [fine]" },
		{ "HTTP/1.1 103 Early\r\nConnection: close\r\n" CODED("chunked") OK SIZED,
		  "103 <Early> close Connection=<close> Transfer-Encoding=<chunked> []"
		  "200 <OK> close Content-Length=<4> [fine]" },
	};

	assert_each_reads(cases, ARRAY_SIZE(cases));
}

static void untidy_framing_is_read(void **state)
{
	static const char *const cases[][2] = {
		{ OK LENGTH SIZED, AS_SIZED },
		{ OK "Content-Length: 4, 04,\r\n" SIZED, AS_SIZED },
		{ OK CODED("chunked\t") CHUNKS, AS_CODED("chunked") },
		{ OK CODED("\r\n CHUNKED") CHUNKS, AS_CODED("CHUNKED") },
		{ OK CODED("identity, chunked,") CHUNKS, AS_CODED("identity, chunked,") },
		{ OK "Transfer-Encoding : chunked\r\n\r\n" CHUNKS, AS_CODED("chunked") },
		{ CHUNKED " 3 \t \r\nfin\r\n00000000000000000001 ; a = \"b\"\r\ne\r\n0 \r\n\r\n",
		  AS_CODED("chunked") },
		{ CHUNKED "4\nfine\n0\nno colon\n\n", AS_CODED("chunked") },
		{ CHUNKED "4\r\nfine\n0\r\n\n", AS_CODED("chunked") },
		{ "HTTP/1.1 304 Same\r\nContent-Length: x\r\n\r\n", "304 <Same> keep []" },
	};

	assert_each_reads(cases, ARRAY_SIZE(cases));
}

static void doubtful_framing_is_the_last_on_its_connection(void **state)
{
	static const char *const cases[][2] = {
		{ OK "Content-Length: 2\r\n" CODED("chunked") CHUNKS,
		  "200 <OK> close Transfer-Encoding=<chunked> [fine]" },
		{ "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\n" CODED("chunked") CHUNKS,
		  "200 <OK> close Connection=<keep-alive> Transfer-Encoding=<chunked> [fine]" },
		{ OK LENGTH CODED("identity") "fine",
		  "200 <OK> close Content-Length=<4> Transfer-Encoding=<identity> [fine]" },
		{ "HTTP/1.1 204 None\r\n" LENGTH "\r\n", "204 <None> close Content-Length=<4> []" },
		{ "HTTP/1.1 204 None\r\nContent-Length: 0\r\n" LENGTH "\r\n",
		  "204 <None> close []" },
		{ OK CODED("identity, chunked,chunked,") CHUNKS,
		  "200 <OK> close Transfer-Encoding=<identity, chunked,chunked,> [fine]" },
		{ OK CODED("chunked, identity") CHUNKS,
		  "200 <OK> close Transfer-Encoding=<chunked, identity> [fine]" },
	};

	assert_each_reads(cases, ARRAY_SIZE(cases));
}

static void ambiguous_responses_are_refused(void **state)
{
#define BAD_LENGTH "!Invalid or conflicting Content-Length"
#define BAD_CODING "!Transfer-Encoding other than chunked"
#define IN_CHUNKS "200 <OK> keep Transfer-Encoding=<chunked> ["
	static const char *const cases[][2] = {
		{ "SSH-2.0", "!Not HTTP" },
		{ "HTTP/1.1 2000 OK\r\n\r\n", "!Invalid status line" },
		{ "HTTP/1.1 099 OK\r\n\r\n", "!Invalid status line" },
		{ "HTTP/\n\n", "!Invalid status line" },
		{ "HTTP/1.1 200 OK\r" SIZED, "!Invalid status line" },
		{ OK "A: b\r" SIZED, "!Bare CR in a header" },
		{ OK "\r\r\n" SIZED, "!Bare CR in a header" },
		{ OK "Content-Length: 3\r\n" SIZED, BAD_LENGTH },
		{ OK "Content-Length: 4, 3\r\n\r\nfine", BAD_LENGTH },
		{ OK "Content-Length: 4\r\n 4\r\n\r\nfine", BAD_LENGTH },
		{ OK "Content-Length: -4\r\n\r\nfine", BAD_LENGTH },
		{ OK "Content-Length:\r\n" SIZED, BAD_LENGTH },
		{ OK "Content-Length: 18446744073709551620\r\n\r\nfine", BAD_LENGTH },
		{ OK CODED("gzip, chunked") CHUNKS, BAD_CODING },
		{ OK CODED("chunked, gzip") CHUNKS, BAD_CODING },
		{ OK CODED("chunked\x0b") CHUNKS, BAD_CODING },
		{ OK " " CODED("chunked") CHUNKS, "!Invalid framing header" },
		{ OK "Transfer-Encoding chunked\r\n\r\n" CHUNKS, "!Invalid framing header" },
		{ "HTTP/1.0 200 OK\r\n" LENGTH CODED("chunked") CHUNKS,
		  "!Both chunks and a length in HTTP/1.0" },
		{ CHUNKED "0x4\r\nfine", IN_CHUNKS "!Invalid character in chunk size" },
		{ CHUNKED "0 4\r\nfine", IN_CHUNKS "!Invalid character in chunk size" },
		{ CHUNKED "\r\n" CHUNKS, IN_CHUNKS "!Missing chunk size" },
		{ CHUNKED "10000000000000004\r\nfine", IN_CHUNKS "!Chunk size is too large" },
		{ CHUNKED "4\rfine", IN_CHUNKS "!Bare CR between chunks" },
		{ CHUNKED "3\r\nfine\r\n", IN_CHUNKS "fin!Chunk is not of its stated size" },
		{ CHUNKED "5\r\nfine\r\n0\r\n\r\n",
		  IN_CHUNKS "fine\r!Chunk is not of its stated size" },
	};

	assert_each_reads(cases, ARRAY_SIZE(cases));
	assert_reads(WEFT_STR(OK "A: b\0c\r\n" SIZED), "!NUL in the head");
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
	const char *over = IN_CHUNKS "!Chunk extensions or trailers are over 64 KiB";
	WEFT_AUTO_BUF struct weft_buf text = {};

	assert_reads(padded(&text, OK, WEFT_HTTP_MAX_HEAD), "200 <OK> close [...");
	assert_reads(padded(&text, OK, WEFT_HTTP_MAX_HEAD + 1), "!Head is larger than 64 KiB");
	assert_reads(padded(&text, CHUNKED "0\r\nA: ", 70 * KIB), over);
	assert_reads(padded(&text, CHUNKED "1;", 70 * KIB), over);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(responses_follow_one_another),
		cmocka_unit_test(untidy_heads_are_read),
		cmocka_unit_test(untidy_framing_is_read),
		cmocka_unit_test(doubtful_framing_is_the_last_on_its_connection),
		cmocka_unit_test(ambiguous_responses_are_refused),
		cmocka_unit_test(heads_and_trailers_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
