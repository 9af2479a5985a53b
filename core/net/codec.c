/* Drives zlib and brotli in bounded steps, with their memory on a ledger. */
#define ZLIB_CONST
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <errno.h>
#include <weft/codec.h>
#include <zlib.h>

#include "lib/compiler.h"

#define ZLIB_MEMORY_LEVEL 8
#define GZIP_WRAPPER 16
/*
 * For bodies made on the fly. With these, brotli is about as fast as gzip, and takes up to 3 MiB.
 * An open-ended stream may be one of hundreds, so it gets the small ones, which take under 1 MiB.
 */
#define BROTLI_QUALITY 4
#define BROTLI_WINDOW_BITS 18
#define SMALL_QUALITY 3
#define SMALL_WINDOW_BITS 16
/* A ledger is short of memory once it has used this part of its limit. */
#define SHORT_SHARE 4

/**
 * struct weft_codec
 * @state:   holds the library's blocks, and has no limit, because brotli's encoder exits the
 *           process if it is refused memory. @ledger pays for it after each step.
 * @charged: what @ledger has paid
 * @error:   final once set
 * @length:  of all the input, if that is known
 * @taken:   how much of it has been used
 * @encoder: NULL until there is input, and again while it is parked
 */
struct weft_codec {
	struct weft_ledger *ledger, state;
	struct weft_resource resource;
	size_t charged;
	int64_t length;
	uint64_t taken;
	unsigned int quality, window_bits;
	enum weft_coding coding;
	bool encodes, ended;
	int error;
	const char *cause;
	union {
		z_stream zlib;
		BrotliEncoderState *encoder;
		BrotliDecoderState *decoder;
	};
};

/* What is left of one step's input and of the room for its output. */
struct window {
	const uint8_t *in;
	uint8_t *out;
	size_t in_len, out_len;
};

bool weft_coding_parse(struct weft_str token, enum weft_coding *coding)
{
	if (weft_str_iequal(token, WEFT_STR("gzip")) || weft_str_iequal(token, WEFT_STR("x-gzip")))
		*coding = WEFT_GZIP;
	else if (weft_str_iequal(token, WEFT_STR("deflate")))
		*coding = WEFT_DEFLATE;
	else if (weft_str_iequal(token, WEFT_STR("br")))
		*coding = WEFT_BROTLI;
	else
		return false;
	return true;
}

static void *state_alloc(void *state, size_t size)
{
	return weft_ledger_alloc(state, size);
}

static void *state_alloc_array(void *state, unsigned int count, unsigned int size)
{
	return weft_ledger_alloc(state, (size_t)count * size);
}

static void state_free(void *state, void *block)
{
	weft_ledger_free(state, block);
}

static int fail(struct weft_codec *codec, int error, const char *cause)
{
	codec->error = error;
	codec->cause = error == -ENOMEM ? "out of memory" : cause;
	return error;
}

static int settle_charge(struct weft_codec *codec)
{
	size_t used = codec->state.used;

	if (used <= codec->charged)
		weft_ledger_refund(codec->ledger, codec->charged - used);
	else if (weft_ledger_charge(codec->ledger, used - codec->charged))
		return -ENOMEM;
	codec->charged = used;
	return 0;
}

/* The libraries hold nothing but memory, so this stands in for their own clean-up. */
static void release_state(struct weft_resource *resource)
{
	struct weft_codec *codec = container_of(resource, struct weft_codec, resource);

	weft_ledger_release(&codec->state);
	settle_charge(codec);
	fail(codec, -ENOMEM, NULL);
}

static bool start_zlib(struct weft_codec *codec)
{
	int bits = codec->coding == WEFT_DEFLATE_RAW ? -MAX_WBITS : MAX_WBITS;

	if (codec->coding == WEFT_GZIP)
		bits += GZIP_WRAPPER;
	codec->zlib.zalloc = state_alloc_array;
	codec->zlib.zfree = state_free;
	codec->zlib.opaque = &codec->state;
	if (!codec->encodes)
		return inflateInit2(&codec->zlib, bits) == Z_OK;
	return deflateInit2(&codec->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, bits,
			    ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
}

static bool start_brotli(struct weft_codec *codec)
{
	if (!codec->encodes)
		codec->decoder =
			BrotliDecoderCreateInstance(state_alloc, state_free, &codec->state);
	return codec->encodes || codec->decoder;
}

static bool short_of_memory(const struct weft_codec *codec)
{
	return codec->ledger && codec->ledger->used > codec->ledger->limit / SHORT_SHARE;
}

static void size_encoder(struct weft_codec *codec)
{
	bool small = codec->length == WEFT_LENGTH_UNKNOWN || short_of_memory(codec);

	codec->quality = small ? SMALL_QUALITY : BROTLI_QUALITY;
	codec->window_bits = small ? SMALL_WINDOW_BITS : BROTLI_WINDOW_BITS;
	while (codec->window_bits > BROTLI_MIN_WINDOW_BITS &&
	       (uint64_t)codec->length < UINT64_C(1) << (codec->window_bits - 1))
		codec->window_bits--;
}

/* One that follows a parked encoder carries its stream on, and must have the same settings. */
static bool start_encoder(struct weft_codec *codec)
{
	BrotliEncoderState *encoder =
		BrotliEncoderCreateInstance(state_alloc, state_free, &codec->state);

	if (!codec->window_bits)
		size_encoder(codec);
	codec->encoder = encoder;
	return encoder &&
	       BrotliEncoderSetParameter(encoder, BROTLI_PARAM_QUALITY, codec->quality) &&
	       BrotliEncoderSetParameter(encoder, BROTLI_PARAM_LGWIN, codec->window_bits) &&
	       BrotliEncoderSetParameter(encoder, BROTLI_PARAM_STREAM_OFFSET,
					 min(codec->taken, UINT64_C(1) << codec->window_bits));
}

/* After a flush its state only helps to compress better, and a stream may now be idle for long. */
static void park_encoder(struct weft_codec *codec)
{
	BrotliEncoderDestroyInstance(codec->encoder);
	codec->encoder = NULL;
}

struct weft_codec *weft_codec_create(struct weft_ledger *ledger, enum weft_coding coding,
				     enum weft_codec_direction direction)
{
	struct weft_codec *codec = weft_ledger_zalloc(ledger, sizeof(*codec));

	if (!codec)
		return NULL;
	codec->ledger = ledger;
	codec->coding = coding;
	codec->length = WEFT_LENGTH_UNKNOWN;
	codec->encodes = direction == WEFT_ENCODE;
	weft_ledger_init(&codec->state, NULL, SIZE_MAX);
	weft_ledger_own(ledger, &codec->resource, release_state);
	if ((coding == WEFT_BROTLI ? start_brotli(codec) : start_zlib(codec)) &&
	    !settle_charge(codec))
		return codec;
	weft_codec_destroy(codec);
	return NULL;
}

void weft_codec_expect(struct weft_codec *codec, int64_t length)
{
	codec->length = length;
}

void weft_codec_destroy(struct weft_codec *codec)
{
	if (!codec)
		return;
	weft_ledger_disown(&codec->resource);
	release_state(&codec->resource);
	weft_ledger_free(codec->ledger, codec);
}

static int step_zlib(struct weft_codec *codec, struct window *w, enum weft_codec_flush flush)
{
	static const int modes[] = { [WEFT_CODEC_CONTINUE] = Z_NO_FLUSH,
				     [WEFT_CODEC_FLUSH] = Z_SYNC_FLUSH,
				     [WEFT_CODEC_FINISH] = Z_FINISH };
	z_stream *z = &codec->zlib;
	int status;

	z->next_in = w->in;
	z->avail_in = w->in_len;
	z->next_out = w->out;
	z->avail_out = w->out_len;
	status = codec->encodes ? deflate(z, modes[flush]) : inflate(z, Z_NO_FLUSH);
	w->in_len = z->avail_in;
	w->out_len = z->avail_out;

	if (status == Z_STREAM_END)
		return WEFT_CODEC_END;
	if (status == Z_OK || status == Z_BUF_ERROR)
		return w->out_len ? WEFT_CODEC_HUNGRY : WEFT_CODEC_AGAIN;
	return fail(codec, status == Z_MEM_ERROR ? -ENOMEM : -EBADMSG,
		    z->msg ? z->msg : zError(status));
}

static int step_brotli_encoder(struct weft_codec *codec, struct window *w,
			       enum weft_codec_flush flush)
{
	static const BrotliEncoderOperation modes[] = {
		[WEFT_CODEC_CONTINUE] = BROTLI_OPERATION_PROCESS,
		[WEFT_CODEC_FLUSH] = BROTLI_OPERATION_FLUSH,
		[WEFT_CODEC_FINISH] = BROTLI_OPERATION_FINISH,
	};
	size_t none = 0, offered = w->in_len;

	if (!codec->encoder && !offered && flush != WEFT_CODEC_FINISH)
		return WEFT_CODEC_HUNGRY;
	if (!codec->encoder && !start_encoder(codec))
		return fail(codec, -ENOMEM, NULL);
	/* It refuses input while a flush is half done, so let it finish any output first. */
	if (BrotliEncoderHasMoreOutput(codec->encoder)) {
		BrotliEncoderCompressStream(codec->encoder, BROTLI_OPERATION_PROCESS, &none, &w->in,
					    &w->out_len, &w->out, NULL);
		return WEFT_CODEC_AGAIN;
	}
	if (!BrotliEncoderCompressStream(codec->encoder, modes[flush], &w->in_len, &w->in,
					 &w->out_len, &w->out, NULL))
		return fail(codec, -EBADMSG, "brotli encoding failed");
	if (BrotliEncoderIsFinished(codec->encoder))
		return WEFT_CODEC_END;
	codec->taken += offered - w->in_len;
	if (BrotliEncoderHasMoreOutput(codec->encoder) || w->in_len)
		return WEFT_CODEC_AGAIN;
	if (flush == WEFT_CODEC_FLUSH && short_of_memory(codec))
		park_encoder(codec);
	return WEFT_CODEC_HUNGRY;
}

static int step_brotli_decoder(struct weft_codec *codec, struct window *w)
{
	switch (BrotliDecoderDecompressStream(codec->decoder, &w->in_len, &w->in, &w->out_len,
					      &w->out, NULL)) {
	case BROTLI_DECODER_RESULT_SUCCESS:
		return WEFT_CODEC_END;
	case BROTLI_DECODER_RESULT_ERROR:
		return fail(codec, -EBADMSG, "invalid brotli data");
	default:
		return BrotliDecoderHasMoreOutput(codec->decoder) || !w->out_len ?
			       WEFT_CODEC_AGAIN :
			       WEFT_CODEC_HUNGRY;
	}
}

int weft_codec_step(struct weft_codec *codec, struct weft_str *input, struct weft_buf *output,
		    enum weft_codec_flush flush)
{
	size_t offered = min(input->len, WEFT_CODEC_STEP);
	struct window w = { (const uint8_t *)input->data, NULL, offered, WEFT_CODEC_STEP };
	int result;

	if (codec->error)
		return codec->error;
	if (codec->ended)
		return WEFT_CODEC_END;
	w.out = (uint8_t *)weft_buf_reserve(output, WEFT_CODEC_STEP);
	if (!w.out)
		return fail(codec, -ENOMEM, NULL);
	if (flush == WEFT_CODEC_FINISH && !codec->taken)
		codec->length = (int64_t)input->len;
	if (offered < input->len)
		flush = WEFT_CODEC_CONTINUE;

	if (codec->coding != WEFT_BROTLI)
		result = step_zlib(codec, &w, flush);
	else if (codec->encodes)
		result = step_brotli_encoder(codec, &w, flush);
	else
		result = step_brotli_decoder(codec, &w);
	if (offered > w.in_len) {
		input->data += offered - w.in_len;
		input->len -= offered - w.in_len;
	}
	output->len += WEFT_CODEC_STEP - w.out_len;

	if (settle_charge(codec))
		return fail(codec, -ENOMEM, NULL);
	codec->ended = result == WEFT_CODEC_END;
	if (result == WEFT_CODEC_HUNGRY && input->len)
		return WEFT_CODEC_AGAIN;
	if (result == WEFT_CODEC_HUNGRY && flush == WEFT_CODEC_FINISH)
		return fail(codec, -EBADMSG, "unexpected end of compressed data");
	return result;
}

const char *weft_codec_cause(const struct weft_codec *codec)
{
	return codec->cause;
}
