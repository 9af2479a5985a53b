/*
 * Compression and decompression in bounded steps, on zlib and brotli.
 *
 * A codec belongs to one thread. Its memory is charged to a ledger (NULL: nobody's), and goes
 * with that ledger if it has not been destroyed by then.
 */
#ifndef WEFT_CODEC_H
#define WEFT_CODEC_H

#include <weft/pipe.h>

/* The most that one step takes in, and the most that it gives out. */
#define WEFT_CODEC_STEP ((size_t)16 * 1024)

enum weft_coding {
	WEFT_GZIP,
	WEFT_DEFLATE,
	WEFT_DEFLATE_RAW,
	WEFT_BROTLI
};
enum weft_codec_direction {
	WEFT_DECODE,
	WEFT_ENCODE
};

/** weft_coding_parse() - read one token of Content-Encoding, in any case; false if unknown */
bool weft_coding_parse(struct weft_str token, enum weft_coding *coding);

/* What follows the input. Keep passing the same one for as long as steps return _AGAIN. */
enum weft_codec_flush {
	WEFT_CODEC_CONTINUE, /* more input; an encoder may hold output back */
	WEFT_CODEC_FLUSH,    /* more input, but all so far must be decodable now */
	WEFT_CODEC_FINISH,   /* nothing; a decoder fails if the stream is incomplete */
};

enum weft_codec_result {
	WEFT_CODEC_HUNGRY, /* all input is used, and no output is waiting */
	WEFT_CODEC_AGAIN,  /* the step's bound was reached: call again, even with no input left */
	WEFT_CODEC_END,	   /* the stream is complete; any input that is left lies beyond it */
};

struct weft_codec;

struct weft_codec *weft_codec_create(struct weft_ledger *ledger, enum weft_coding coding,
				     enum weft_codec_direction direction);
void weft_codec_destroy(struct weft_codec *codec);

/**
 * weft_codec_expect() - before the first step, say how long the input is, to size the codec's state
 *
 * A first step that finishes the stream says so by itself.
 */
void weft_codec_expect(struct weft_codec *codec, int64_t length);

/**
 * weft_codec_step() - do a bounded amount of work
 * @input:  advanced past what was used
 * @output: appended to
 *
 * Return: an &enum weft_codec_result; or -ENOMEM or -EBADMSG, which weft_codec_cause() explains.
 */
int weft_codec_step(struct weft_codec *codec, struct weft_str *input, struct weft_buf *output,
		    enum weft_codec_flush flush);
const char *weft_codec_cause(const struct weft_codec *codec);

/**
 * weft_codec_filter() - encode or decode an HTTP body on its way through
 * @source: a reading end, which passes to the filter even on failure
 * @ledger: optional; pays for the codec and the new pipe. If it is released, the body fails.
 *          Given on an agent's stack, it must go with that agent, which then pays for the time.
 *
 * The filter does a bounded amount in each poll, stops while the new pipe is full, flushes when
 * @source runs dry, and passes failure and cancellation on. As browsers do, it decodes an empty
 * body, a series of gzip members, and "deflate" that lacks its zlib wrapper.
 *
 * Return: the reading end of the result, or NULL if there is no memory.
 */
struct weft_pipe *weft_codec_filter(struct weft_io *io, struct weft_pipe *source,
				    enum weft_coding coding, enum weft_codec_direction direction,
				    struct weft_ledger *ledger);

#endif
