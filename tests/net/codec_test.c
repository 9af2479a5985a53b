#include <errno.h>
#include <weft/codec.h>

#include "test.h"

#define FOR_EACH_CODING(coding) \
	for (enum weft_coding coding = WEFT_GZIP; coding <= WEFT_BROTLI; coding++)

static struct weft_io *io;

/* Returns the last step's result. */
static int feed(struct weft_codec *codec, struct weft_str *input, struct weft_buf *output,
		enum weft_codec_flush flush)
{
	int result;

	do {
		size_t in = input->len, out = output->len;

		result = weft_codec_step(codec, input, output, flush);
		assert_in_range(in - input->len, 0, WEFT_CODEC_STEP);
		assert_in_range(output->len - out, 0, WEFT_CODEC_STEP);
	} while (result == WEFT_CODEC_AGAIN);
	return result;
}

static void encode(enum weft_coding coding, struct weft_str input, struct weft_buf *output)
{
	struct weft_codec *codec = weft_codec_create(NULL, coding, WEFT_ENCODE);

	assert_int_equal(feed(codec, &input, output, WEFT_CODEC_FINISH), WEFT_CODEC_END);
	weft_codec_destroy(codec);
}

static struct weft_pipe *decoder_of(enum weft_coding coding, struct weft_str bytes,
				    struct weft_ledger *ledger)
{
	struct weft_pipe *source = weft_pipe_create(io, bytes.len);

	weft_pipe_write(source, bytes.data, bytes.len);
	weft_pipe_finish(source);
	return weft_codec_filter(io, source, coding, WEFT_DECODE, ledger);
}

static void settle(void)
{
	for (int i = 0; i < 32; i++)
		weft_io_poll(io, false);
}

static void expect_pipe(struct weft_pipe *pipe, const char *bytes, int status)
{
	settle();
	assert_true(weft_str_equal(weft_pipe_peek(pipe), weft_str_of(bytes)));
	assert_int_equal(weft_pipe_status(pipe), status);
	weft_pipe_consume(pipe, strlen(bytes));
	if (status != -EAGAIN)
		weft_pipe_close(pipe);
}

/* Made by Node's zlib module. */
static void streams_from_another_encoder_decode(void **state)
{
	const struct weft_str streams[] = {
		WEFT_STR(
			"\37\213\10\0\0\0\0\0\0\3\53\117\115\53\121\50\207\21\0\143\23\352\342\16\0\0\0"),
		WEFT_STR("\170\234\53\117\115\53\121\50\207\21\0\50\171\5\143"),
		WEFT_STR("\53\117\115\53\121\50\207\21\0"),
		WEFT_STR("\213\6\200\167\145\146\164\40\167\145\146\164\40\167\145\146\164\3"),
	};

	FOR_EACH_CODING(coding)
	expect_pipe(decoder_of(coding, streams[coding], NULL), "weft weft weft", 0);
}

static void any_split_round_trips_and_each_flush_is_decodable(void **state)
{
	uint64_t seed = 7;

	FOR_EACH_CODING(coding)
	{
		WEFT_AUTO_BUF struct weft_buf plain = {}, packed = {}, unpacked = {};
		struct weft_codec *encoder = weft_codec_create(NULL, coding, WEFT_ENCODE);
		struct weft_codec *decoder = weft_codec_create(NULL, coding, WEFT_DECODE);

		for (int round = 60; round >= 0; round--) {
			enum weft_codec_flush flush =
				round ? test_random(&seed) % 2 : WEFT_CODEC_FINISH;
			int expected = round ? WEFT_CODEC_HUNGRY : WEFT_CODEC_END;
			size_t start = plain.len,
			       len = test_random(&seed) % (round % 3 ? 90000 : 3);
			struct weft_str input;

			for (size_t i = 0; i < len; i++)
				weft_buf_putc(&plain, round % 2 ? test_random(&seed) : 'a');
			input = (struct weft_str){ weft_buf_str(&plain).data + start, len };
			packed.len = 0;
			assert_int_equal(feed(encoder, &input, &packed, flush), expected);
			input = weft_buf_str(&packed);
			assert_int_equal(feed(decoder, &input, &unpacked, flush), expected);
			if (flush != WEFT_CODEC_CONTINUE)
				assert_true(weft_str_equal(weft_buf_str(&unpacked),
							   weft_buf_str(&plain)));
		}
		weft_codec_destroy(encoder);
		weft_codec_destroy(decoder);
	}
}

static void input_past_the_end_is_left_and_a_missing_end_is_an_error(void **state)
{
	FOR_EACH_CODING(coding)
	{
		WEFT_AUTO_BUF struct weft_buf packed = {}, output = {};
		struct weft_codec *codec = weft_codec_create(NULL, coding, WEFT_DECODE);
		struct weft_str input;

		encode(coding, WEFT_STR("some text"), &packed);
		weft_buf_puts(&packed, "junk");
		input = weft_buf_str(&packed);
		assert_int_equal(feed(codec, &input, &output, WEFT_CODEC_CONTINUE), WEFT_CODEC_END);
		assert_true(weft_str_equal(input, WEFT_STR("junk")));
		weft_codec_destroy(codec);

		codec = weft_codec_create(NULL, coding, WEFT_DECODE);
		input = (struct weft_str){ packed.data, packed.len - strlen("junk") - 1 };
		assert_int_equal(feed(codec, &input, &output, WEFT_CODEC_FINISH), -EBADMSG);
		assert_string_equal(weft_codec_cause(codec), "unexpected end of compressed data");
		weft_codec_destroy(codec);
	}
}

static void codec_stops_at_its_ledgers_limit_and_goes_with_it(void **state)
{
	static const char zeroes[1 << 20];
	struct weft_str input = { zeroes, sizeof(zeroes) };
	WEFT_AUTO_BUF struct weft_buf output = {};
	struct weft_ledger ledger;
	struct weft_codec *codec;

	weft_ledger_init(&ledger, NULL, 64 * 1024);
	assert_null(weft_codec_create(&ledger, WEFT_GZIP, WEFT_ENCODE));
	assert_int_equal(ledger.used, 0);
	codec = weft_codec_create(&ledger, WEFT_BROTLI, WEFT_ENCODE);
	assert_int_equal(feed(codec, &input, &output, WEFT_CODEC_FINISH), -ENOMEM);
	weft_ledger_release(&ledger);
	assert_int_equal(ledger.used, 0);
}

static size_t encoder_size_after(struct weft_ledger *ledger, int64_t length)
{
	static const char zeroes[4000];
	struct weft_codec *codec = weft_codec_create(ledger, WEFT_BROTLI, WEFT_ENCODE);
	WEFT_AUTO_BUF struct weft_buf output = {};
	size_t before = ledger->used, size;

	weft_codec_expect(codec, length);
	for (int i = 0; i < 2; i++)
		feed(codec, &(struct weft_str){ zeroes, sizeof(zeroes) }, &output,
		     WEFT_CODEC_FLUSH);
	size = ledger->used - before;
	weft_codec_destroy(codec);
	return size;
}

static void brotli_state_fits_the_stream_and_the_memory_that_is_left(void **state)
{
	struct weft_ledger ledger;

	weft_ledger_init(&ledger, NULL, 16 << 20);
	assert_in_range(encoder_size_after(&ledger, WEFT_LENGTH_UNKNOWN), 1, 600 << 10);
	assert_true(encoder_size_after(&ledger, 8000) < encoder_size_after(&ledger, 8 << 20));
	assert_int_equal(weft_ledger_charge(&ledger, 8 << 20), 0);
	assert_int_equal(encoder_size_after(&ledger, WEFT_LENGTH_UNKNOWN), 0);
	weft_ledger_release(&ledger);
}

static void brotli_stream_decodes_however_often_its_encoder_was_parked(void **state)
{
	static const char words[] = "<div class=\"content\">the information and development</div>";
	uint64_t seed = 11;

	for (int run = 0; run < 40; run++) {
		WEFT_AUTO_BUF struct weft_buf plain = {}, packed = {}, unpacked = {};
		struct weft_codec *decoder = weft_codec_create(NULL, WEFT_BROTLI, WEFT_DECODE);
		struct weft_codec *encoder;
		struct weft_ledger ledger;

		weft_ledger_init(&ledger, NULL, SIZE_MAX);
		encoder = weft_codec_create(&ledger, WEFT_BROTLI, WEFT_ENCODE);
		weft_codec_expect(encoder, run % 2 ? WEFT_LENGTH_UNKNOWN : 100 * run * run);
		weft_ledger_charge(&ledger, 64 << 20);
		for (int round = 12; round >= 0; round--) {
			enum weft_codec_flush flush = round ? WEFT_CODEC_FLUSH : WEFT_CODEC_FINISH;
			int expected = round ? WEFT_CODEC_HUNGRY : WEFT_CODEC_END;
			size_t start = plain.len, len = test_random(&seed);
			struct weft_str input;

			len %= test_random(&seed) % 2 ? 4 : 50000;
			for (size_t i = 0; i < len; i++)
				weft_buf_putc(&plain, test_random(&seed) % (run % 3 ? 50 : 1) ?
							      words[i % (sizeof(words) - 1)] :
							      (char)test_random(&seed));
			ledger.limit = test_random(&seed) % 4 ? 128 << 20 : SIZE_MAX;
			input = (struct weft_str){ weft_buf_str(&plain).data + start, len };
			packed.len = 0;
			assert_int_equal(feed(encoder, &input, &packed, flush), expected);
			input = weft_buf_str(&packed);
			assert_int_equal(feed(decoder, &input, &unpacked, flush), expected);
			assert_true(weft_str_equal(weft_buf_str(&unpacked), weft_buf_str(&plain)));
		}
		weft_codec_destroy(decoder);
		weft_ledger_release(&ledger);
	}
}

static void filters_pass_each_write_on_at_once(void **state)
{
	FOR_EACH_CODING(coding)
	{
		struct weft_pipe *source = weft_pipe_create(io, WEFT_LENGTH_UNKNOWN);
		struct weft_pipe *packed = weft_codec_filter(io, source, coding, WEFT_ENCODE, NULL);
		struct weft_pipe *result = weft_codec_filter(io, packed, coding, WEFT_DECODE, NULL);

		weft_pipe_write(source, "first", 5);
		expect_pipe(result, "first", -EAGAIN);
		weft_pipe_write(source, "second", 6);
		expect_pipe(result, "second", -EAGAIN);
		weft_pipe_finish(source);
		expect_pipe(result, "", 0);
	}
}

static void filter_reads_bodies_as_browsers_do(void **state)
{
	WEFT_AUTO_BUF struct weft_buf members = {}, raw = {};

	encode(WEFT_GZIP, WEFT_STR("one "), &members);
	encode(WEFT_GZIP, WEFT_STR("two"), &members);
	weft_buf_puts(&members, "\r\n");
	expect_pipe(decoder_of(WEFT_GZIP, weft_buf_str(&members), NULL), "one two", 0);
	encode(WEFT_DEFLATE_RAW, WEFT_STR("raw"), &raw);
	expect_pipe(decoder_of(WEFT_DEFLATE, weft_buf_str(&raw), NULL), "raw", 0);
	expect_pipe(decoder_of(WEFT_BROTLI, WEFT_STR(""), NULL), "", 0);
	expect_pipe(decoder_of(WEFT_GZIP, WEFT_STR("not gzip"), NULL), "", -EBADMSG);
}

static void filter_passes_failure_down_and_cancellation_up(void **state)
{
	struct weft_pipe *source = weft_pipe_create(io, WEFT_LENGTH_UNKNOWN);
	struct weft_pipe *result = weft_codec_filter(io, source, WEFT_GZIP, WEFT_DECODE, NULL);

	weft_pipe_fail(source, -ECONNRESET, "cut off");
	settle();
	assert_string_equal(weft_pipe_cause(result), "cut off");
	expect_pipe(result, "", -ECONNRESET);

	source = weft_pipe_create(io, WEFT_LENGTH_UNKNOWN);
	weft_pipe_close(weft_codec_filter(io, source, WEFT_GZIP, WEFT_ENCODE, NULL));
	settle();
	assert_true(weft_pipe_cancelled(source));
	weft_pipe_finish(source);
}

static void bomb_expands_only_as_fast_as_it_is_read(void **state)
{
	static char zeroes[16 << 20];

	FOR_EACH_CODING(coding)
	{
		WEFT_AUTO_BUF struct weft_buf bomb = {};
		struct weft_ledger ledger;
		struct weft_pipe *result;
		size_t total = 0;

		encode(coding, (struct weft_str){ zeroes, sizeof(zeroes) }, &bomb);
		weft_ledger_init(&ledger, NULL, 2 << 20);
		result = decoder_of(coding, weft_buf_str(&bomb), &ledger);
		settle();
		while (total < sizeof(zeroes) / 2) {
			size_t len = weft_pipe_peek(result).len;

			assert_int_equal(weft_pipe_status(result), -EAGAIN);
			assert_in_range(len, 0, 8 * WEFT_CODEC_STEP);
			weft_pipe_consume(result, len);
			total += len;
			weft_io_poll(io, false);
		}
		weft_ledger_release(&ledger);
		assert_int_equal(weft_pipe_status(result), -ECANCELED);
		weft_pipe_close(result);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streams_from_another_encoder_decode),
		cmocka_unit_test(any_split_round_trips_and_each_flush_is_decodable),
		cmocka_unit_test(input_past_the_end_is_left_and_a_missing_end_is_an_error),
		cmocka_unit_test(codec_stops_at_its_ledgers_limit_and_goes_with_it),
		cmocka_unit_test(brotli_state_fits_the_stream_and_the_memory_that_is_left),
		cmocka_unit_test(brotli_stream_decodes_however_often_its_encoder_was_parked),
		cmocka_unit_test(filters_pass_each_write_on_at_once),
		cmocka_unit_test(filter_reads_bodies_as_browsers_do),
		cmocka_unit_test(filter_passes_failure_down_and_cancellation_up),
		cmocka_unit_test(bomb_expands_only_as_fast_as_it_is_read),
	};
	int failed = weft_io_create(WEFT_IO_AUTO, &io) || cmocka_run_group_tests(tests, NULL, NULL);

	weft_io_destroy(io);
	return failed;
}
