/* The coders of Zstandard. */
#define ZSTD_STATIC_LINKING_ONLY /* for an allocator of our own */
#include <zstd.h>
#include <zstd_errors.h>

#include "node/zlib/coder.h"

#define ERROR_NAME(name) [ZSTD_error_##name] = #name

static bool fail(struct coder *coder, size_t result)
{
	static const char *const names[ZSTD_error_maxCode] = {
		ERROR_NAME(prefix_unknown),
		ERROR_NAME(version_unsupported),
		ERROR_NAME(frameParameter_unsupported),
		ERROR_NAME(frameParameter_windowTooLarge),
		ERROR_NAME(corruption_detected),
		ERROR_NAME(checksum_wrong),
		ERROR_NAME(dictionary_corrupted),
		ERROR_NAME(dictionary_wrong),
		ERROR_NAME(dstSize_tooSmall),
		ERROR_NAME(srcSize_wrong),
	};
	ZSTD_ErrorCode error = ZSTD_getErrorCode(result);
	bool named = error < ZSTD_error_maxCode && names[error];

	return coder_fail(coder, ZSTD_getErrorString(error), (int)error, "ZSTD_error_",
			  named ? names[error] : "GENERIC");
}

static void advance(struct coder_window *window, size_t used, size_t made)
{
	window->in += used;
	window->in_len -= used;
	window->out += made;
	window->out_len -= made;
}

static bool is_quick(struct coder_setting setting)
{
	if (setting.key == ZSTD_c_compressionLevel)
		return setting.value <= ZSTD_CLEVEL_DEFAULT;
	return setting.key >= ZSTD_c_contentSizeFlag && setting.key <= ZSTD_c_dictIDFlag;
}

static bool start_encoder(struct coder *coder, const struct coder_config *config)
{
	ZSTD_CCtx *encoder =
		ZSTD_createCCtx_advanced((ZSTD_customMem){ coder_alloc, coder_free, coder });

	coder->library = encoder;
	coder->slow = coder->dictionary.len;
	coder->slice = 64 * KIB;
	for (size_t i = 0; i < config->count; i++) {
		struct coder_setting setting = config->settings[i];

		/* A script starts no threads. Any number of them makes a valid frame. */
		if (setting.key >= ZSTD_c_nbWorkers)
			continue;
		if (ZSTD_isError(ZSTD_CCtx_setParameter(encoder, setting.key, setting.value)))
			return false;
		coder->slow |= !is_quick(setting);
	}
	return (config->length < 0 ||
		!ZSTD_isError(ZSTD_CCtx_setPledgedSrcSize(encoder, config->length))) &&
	       !ZSTD_isError(ZSTD_CCtx_loadDictionary_byReference(encoder, coder->dictionary.data,
								  coder->dictionary.len));
}

static bool encode(struct coder *coder, struct coder_window *window)
{
	ZSTD_inBuffer in = { window->in, window->in_len, 0 };
	ZSTD_outBuffer out = { window->out, window->out_len, 0 };
	size_t waiting = ZSTD_compressStream2(coder->library, &out, &in, window->flush);

	advance(window, in.pos, out.pos);
	if (ZSTD_isError(waiting))
		return fail(coder, waiting);
	coder->ended = !waiting && window->flush == ZSTD_e_end;
	return waiting && (window->flush != ZSTD_e_continue || !window->out_len);
}

const struct coder_ops coder_zstd_encoder = { start_encoder, encode };

static bool start_decoder(struct coder *coder, const struct coder_config *config)
{
	ZSTD_DCtx *decoder =
		ZSTD_createDCtx_advanced((ZSTD_customMem){ coder_alloc, coder_free, coder });

	coder->library = decoder;
	for (size_t i = 0; i < config->count; i++)
		if (ZSTD_isError(ZSTD_DCtx_setParameter(decoder, config->settings[i].key,
							config->settings[i].value)))
			return false;
	return !ZSTD_isError(ZSTD_DCtx_loadDictionary_byReference(decoder, coder->dictionary.data,
								  coder->dictionary.len));
}

/*
 * The library decodes the formats from before version 0.8 too, in memory from malloc() that no ledger
 * knows of. They differ from the standard's in a frame's first byte.
 */
static bool begins_frame(uint8_t byte)
{
	return byte == (uint8_t)ZSTD_MAGICNUMBER ||
	       (byte & (uint8_t)ZSTD_MAGIC_SKIPPABLE_MASK) == (uint8_t)ZSTD_MAGIC_SKIPPABLE_START;
}

static bool decode(struct coder *coder, struct coder_window *window)
{
	ZSTD_inBuffer in = { window->in, window->in_len, 0 };
	ZSTD_outBuffer out = { window->out, window->out_len, 0 };
	size_t expected = 1;

	if (coder->between && (!in.size || !begins_frame(*window->in))) {
		coder->ended = in.size;
		return false;
	}
	if (!coder->taken && in.size && !begins_frame(*window->in))
		return fail(coder, -(size_t)ZSTD_error_prefix_unknown);
	/* It takes a series of calls that give it nothing to do for an error. */
	if (in.size || coder->draining)
		expected = ZSTD_decompressStream(coder->library, &out, &in);
	advance(window, in.pos, out.pos);
	if (ZSTD_isError(expected))
		return fail(coder, expected);
	coder->between = !expected;
	coder->draining = expected && !window->out_len;
	if (expected && window->out_len && !window->in_len && window->flush == ZSTD_e_end)
		return coder_cut_short(coder);
	return coder->draining;
}

const struct coder_ops coder_zstd_decoder = { start_decoder, decode };
