/*
 * One compressor or decompressor of node:zlib, and the table through which it drives its library.
 *
 * A coder holds nothing of its agent's, so a step may run on a background thread. Its library takes
 * all memory from @memory, and releasing that ledger stands in for the library's own clean-up.
 */
#ifndef WEFT_NODE_ZLIB_CODER_H
#define WEFT_NODE_ZLIB_CODER_H

#include <setjmp.h>
#include <stdbool.h>
#include <weft/buf.h>

#include "lib/compiler.h"

/* As zlib.constants has them. */
enum coder_mode {
	CODER_DEFLATE = 1,
	CODER_INFLATE,
	CODER_GZIP,
	CODER_GUNZIP,
	CODER_DEFLATE_RAW,
	CODER_INFLATE_RAW,
	CODER_UNZIP,
	CODER_BROTLI_DECODE,
	CODER_BROTLI_ENCODE,
	CODER_ZSTD_ENCODE,
	CODER_ZSTD_DECODE,
};

/* The keys of zlib's settings. Brotli and zstd number their own. */
enum coder_zlib_key {
	CODER_WINDOW_BITS,
	CODER_LEVEL,
	CODER_MEMORY_LEVEL,
	CODER_STRATEGY,
};

struct coder_setting {
	int32_t key, value;
};

/* @length is that of all the input, or -1 if it is not known. */
struct coder_config {
	const struct coder_setting *settings;
	size_t count;
	int64_t length;
};

/* One step's input and its room for output, which it advances. @flush is the library's own number. */
struct coder_window {
	const uint8_t *in;
	uint8_t *out;
	size_t in_len, out_len;
	int flush;
};

/**
 * struct coder
 * @escape:  where an allocation goes if it is refused, with its size in @wanted
 * @library: the library's state
 * @slice:   the most input for one step
 * @slow:    a step may take longer than a time slice
 * @ended:   the compressed stream is complete, and no more input is used
 * @between: it is between two of zstd's frames, so the input may end here
 * @draining: zstd filled the last output, and may have more
 * @taken:   how much input it has used
 * @message: set once it has failed, with Node's @code and @number for that
 */
struct coder {
	const struct coder_ops *ops;
	struct weft_ledger memory;
	jmp_buf escape;
	size_t wanted;
	void *library;
	struct weft_str dictionary;
	enum coder_mode mode;
	size_t slice;
	bool slow, ended, between, draining;
	uint64_t taken;
	const char *message;
	char code[64];
	int number;
};

/**
 * struct coder_ops
 * @start: false if the library refuses a setting
 * @step:  one call of the library. It returns true if it has more to do with what it was given.
 */
struct coder_ops {
	bool (*start)(struct coder *coder, const struct coder_config *config);
	bool (*step)(struct coder *coder, struct coder_window *window);
};

extern const struct coder_ops coder_zlib, coder_brotli_encoder, coder_brotli_decoder,
	coder_zstd_encoder, coder_zstd_decoder;

/* For the libraries. coder_alloc() does not return if it is refused. */
void *coder_alloc(void *coder, size_t size);
void coder_free(void *coder, void *block);

/** coder_fail() - record an error whose code is @prefix and then @name. Return: false. */
bool coder_fail(struct coder *coder, const char *message, int number, const char *prefix,
		const char *name);

/** coder_cut_short() - coder_fail(), for input that ends before the compressed stream does */
bool coder_cut_short(struct coder *coder);

/** coder_zlib_tune() - change a zlib compressor's level and strategy; false if it cannot now */
bool coder_zlib_tune(struct coder *coder, int level, int strategy);

#endif
