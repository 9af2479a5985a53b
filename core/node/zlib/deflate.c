/* The coder of deflate, gzip and raw deflate, on zlib. */
#define ZLIB_CONST
#include <zlib.h>

#include "node/zlib/coder.h"

#define GZIP_WRAPPER 16
#define EITHER_WRAPPER 32
#define GZIP_FIRST_BYTE 0x1f
#define LAST_QUICK_LEVEL 6

static bool compresses(const struct coder *coder)
{
	return coder->mode == CODER_DEFLATE || coder->mode == CODER_GZIP ||
	       coder->mode == CODER_DEFLATE_RAW;
}

static void *alloc_array(void *coder, unsigned int count, unsigned int size)
{
	return coder_alloc(coder, (size_t)count * size);
}

/* The highest levels may look at thousands of matches for each byte. */
static size_t slice_for(int level)
{
	return level > LAST_QUICK_LEVEL ? KIB : 16 * KIB;
}

static int wrapped_bits(enum coder_mode mode, int bits)
{
	switch (mode) {
	case CODER_GZIP:
	case CODER_GUNZIP:
		return bits + GZIP_WRAPPER;
	case CODER_UNZIP:
		return bits + EITHER_WRAPPER;
	case CODER_DEFLATE_RAW:
	case CODER_INFLATE_RAW:
		return -bits;
	default:
		return bits;
	}
}

static bool start(struct coder *coder, const struct coder_config *config)
{
	const Bytef *dictionary = (const Bytef *)coder->dictionary.data;
	z_stream *z = coder_alloc(coder, sizeof(*z));
	size_t length = coder->dictionary.len;
	int value[CODER_STRATEGY + 1] = { 0 }, bits;

	for (size_t i = 0; i < config->count; i++)
		if ((size_t)config->settings[i].key < ARRAY_SIZE(value))
			value[config->settings[i].key] = config->settings[i].value;
	bits = wrapped_bits(coder->mode, value[CODER_WINDOW_BITS]);
	*z = (z_stream){ .zalloc = alloc_array, .zfree = coder_free, .opaque = coder };
	coder->library = z;
	if (!compresses(coder))
		return inflateInit2(z, bits) == Z_OK &&
		       (!length || coder->mode != CODER_INFLATE_RAW ||
			inflateSetDictionary(z, dictionary, length) == Z_OK);
	coder->slice = slice_for(value[CODER_LEVEL]);
	return deflateInit2(z, value[CODER_LEVEL], Z_DEFLATED, bits, value[CODER_MEMORY_LEVEL],
			    value[CODER_STRATEGY]) == Z_OK &&
	       (!length || coder->mode == CODER_GZIP ||
		deflateSetDictionary(z, dictionary, length) == Z_OK);
}

static bool supply_dictionary(struct coder *coder)
{
	struct weft_str dictionary = coder->dictionary;

	if (dictionary.len && inflateSetDictionary(coder->library, (const Bytef *)dictionary.data,
						   dictionary.len) == Z_OK)
		return true;
	return coder_fail(coder, dictionary.len ? "Bad dictionary" : "Missing dictionary",
			  Z_NEED_DICT, "", "Z_NEED_DICT");
}

/* A gzip file is a series of members, and may be padded with zeroes. */
static bool after_stream(struct coder *coder, const struct coder_window *window)
{
	if (coder->mode == CODER_GUNZIP && !window->in_len)
		return false;
	if (coder->mode == CODER_GUNZIP && window->in[0])
		return inflateReset(coder->library) == Z_OK;
	coder->ended = true;
	return false;
}

static bool step(struct coder *coder, struct coder_window *window)
{
	z_stream *z = coder->library;
	int status;

	if (coder->mode == CODER_UNZIP && window->in_len)
		coder->mode = window->in[0] == GZIP_FIRST_BYTE ? CODER_GUNZIP : CODER_INFLATE;
	z->next_in = window->in;
	z->avail_in = window->in_len;
	z->next_out = window->out;
	z->avail_out = window->out_len;
	status = compresses(coder) ? deflate(z, window->flush) : inflate(z, Z_NO_FLUSH);
	*window = (struct coder_window){ z->next_in, z->next_out, z->avail_in, z->avail_out,
					 window->flush };

	switch (status) {
	case Z_STREAM_END:
		return after_stream(coder, window);
	case Z_NEED_DICT:
		return supply_dictionary(coder);
	case Z_OK:
	case Z_BUF_ERROR:
		if (window->out_len && window->flush == Z_FINISH)
			return coder_cut_short(coder);
		return !window->out_len;
	default:
		return coder_fail(coder, z->msg ? z->msg : zError(status), status, "",
				  status == Z_DATA_ERROR ? "Z_DATA_ERROR" : "Z_STREAM_ERROR");
	}
}

const struct coder_ops coder_zlib = { start, step };

bool coder_zlib_tune(struct coder *coder, int level, int strategy)
{
	z_stream *z = coder->library;
	Bytef unused;

	if (!compresses(coder))
		return true;
	/* It gets no room, so it refuses if there is input that has not been flushed. */
	z->avail_in = z->avail_out = 0;
	z->next_out = &unused;
	if (deflateParams(z, level, strategy) != Z_OK)
		return false;
	coder->slice = slice_for(level);
	return true;
}
