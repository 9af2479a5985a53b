/* The coders of Brotli. */
#include <brotli/decode.h>
#include <brotli/encode.h>

#include "node/zlib/coder.h"

#define LAST_QUICK_QUALITY 4

/* The encoder gathers up to 16 MiB, and then writes all of that in one call. */
#define QUICK_LENGTH (256 * KIB)

/* A block is searched in one go, which nothing can stop. The library chooses none that is larger. */
#define LARGEST_BLOCK_BITS 18U

static bool start_encoder(struct coder *coder, const struct coder_config *config)
{
	uint32_t quality = BROTLI_DEFAULT_QUALITY;

	coder->library = BrotliEncoderCreateInstance(coder_alloc, coder_free, coder);
	for (size_t i = 0; i < config->count; i++) {
		struct coder_setting setting = config->settings[i];

		if (setting.key == BROTLI_PARAM_LGBLOCK)
			setting.value = (int32_t)min((uint32_t)setting.value, LARGEST_BLOCK_BITS);
		if (!BrotliEncoderSetParameter(coder->library, setting.key, setting.value))
			return false;
		if (setting.key == BROTLI_PARAM_QUALITY)
			quality = setting.value;
	}
	coder->slow = quality > LAST_QUICK_QUALITY;
	coder->slice = 64 * KIB;
	return true;
}

static bool encode(struct coder *coder, struct coder_window *window)
{
	if (!BrotliEncoderCompressStream(coder->library, window->flush, &window->in_len,
					 &window->in, &window->out_len, &window->out, NULL))
		return coder_fail(coder, "Compression failed", -1, "",
				  "ERR_BROTLI_COMPRESSION_FAILED");
	coder->slow |= coder->taken >= QUICK_LENGTH;
	coder->ended = BrotliEncoderIsFinished(coder->library);
	return BrotliEncoderHasMoreOutput(coder->library);
}

const struct coder_ops coder_brotli_encoder = { start_encoder, encode };

static bool start_decoder(struct coder *coder, const struct coder_config *config)
{
	coder->library = BrotliDecoderCreateInstance(coder_alloc, coder_free, coder);
	for (size_t i = 0; i < config->count; i++)
		if (!BrotliDecoderSetParameter(coder->library, config->settings[i].key,
					       config->settings[i].value))
			return false;
	return true;
}

static bool decode(struct coder *coder, struct coder_window *window)
{
	BrotliDecoderErrorCode error;

	switch (BrotliDecoderDecompressStream(coder->library, &window->in_len, &window->in,
					      &window->out_len, &window->out, NULL)) {
	case BROTLI_DECODER_RESULT_SUCCESS:
		coder->ended = true;
		return false;
	case BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT:
		return true;
	case BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT:
		if (window->out_len && window->flush == BROTLI_OPERATION_FINISH)
			return coder_cut_short(coder);
		return !window->out_len;
	default:
		error = BrotliDecoderGetErrorCode(coder->library);
		return coder_fail(coder, "Decompression failed", error, "ERR_",
				  BrotliDecoderErrorString(error));
	}
}

const struct coder_ops coder_brotli_decoder = { start_decoder, decode };
