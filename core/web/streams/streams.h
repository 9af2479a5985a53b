/*
 * ReadableStream, for the APIs that make and consume bodies.
 *
 * A ReadableStream is a C object. One that is made here holds only its bytes or its pipe until a
 * script reads it, so a body that is passed on untouched loads no JavaScript. The standard's
 * algorithms are the modules beside this file.
 *
 * Each @stream must be one for which web_is_stream() holds. Those functions that consume a stream
 * throw a TypeError if it is locked, and leave it locked and disturbed.
 */
#ifndef WEFT_WEB_STREAMS_H
#define WEFT_WEB_STREAMS_H

#include <weft/codec.h>

#include "js/bind.h"

extern struct js_class web_readable_stream_class;

static inline bool web_is_stream(JSValueConst value)
{
	return js_unwrap(value, &web_readable_stream_class);
}

bool web_stream_locked(JSValueConst stream);
bool web_stream_disturbed(JSValueConst stream);

/**
 * web_stream_from_bytes() - a byte stream of @bytes
 * @keeper: an object or a string that keeps them valid and unchanged, so that they need not be
 *          copied until script reads them; or any other value, and they are copied now
 */
JSValue web_stream_from_bytes(JSContext *ctx, struct weft_str bytes, JSValueConst keeper);

/**
 * web_stream_from_pipe() - a byte stream that reads @pipe only as fast as it is read itself
 * @pipe: a reading end, which passes to the stream even if this throws. Cancelling the stream
 *        closes it, as do collecting it and the end of the request for which it was made.
 *
 * It holds its scope open only while a read is waiting. If the pipe fails, the stream errors with
 * a TypeError that has the pipe's cause.
 */
JSValue web_stream_from_pipe(JSContext *ctx, struct weft_pipe *pipe);

/** web_stream_from_encoded_pipe() - the same, decoded; the decoder is made when it is needed */
JSValue web_stream_from_encoded_pipe(JSContext *ctx, struct weft_pipe *pipe,
				     enum weft_coding coding);

/**
 * web_stream_take_pipe() - consume an untouched stream of web_stream_from_pipe()
 *
 * Return: its reading end; or NULL, with no throw and no change, for any other stream.
 */
struct weft_pipe *web_stream_take_pipe(JSValueConst stream);

/** web_stream_take_encoded_pipe() - the same, not decoded, if the pipe is in @coding */
struct weft_pipe *web_stream_take_encoded_pipe(JSValueConst stream, enum weft_coding coding);

/**
 * web_stream_take_bytes() - the same for web_stream_from_bytes()
 * @bytes: valid for as long as @stream is
 */
bool web_stream_take_bytes(JSValueConst stream, struct weft_str *bytes);

/** web_stream_length() - the bytes to come, if untouched or a FixedLengthStream's; or _UNKNOWN */
int64_t web_stream_length(JSValueConst stream);

/**
 * web_stream_pump() - consume a stream of Uint8Arrays into @pipe, with backpressure
 * @pipe: a writing end, which passes to the pump even if this throws. It is finished when the
 *        stream closes; it fails if the stream errors, or if the request ends first. If its reader
 *        leaves or the request ends, the stream is cancelled.
 * @done: optional; called when the pipe has been closed, with the stream's error if that is why.
 *        It is not called if the request ends first.
 * @data: for @done, and kept alive until then
 *
 * A stream that never waits is read in bounded batches, with a turn of the loop between them.
 */
int web_stream_pump(JSContext *ctx, JSValueConst stream, struct weft_pipe *pipe,
		    js_settled_fn *done, JSValueConst data);

/**
 * web_stream_read_all() - consume a stream of Uint8Arrays
 * @done: called later, with an ArrayBuffer or the error
 * @data: for @done, and kept alive until then
 */
int web_stream_read_all(JSContext *ctx, JSValueConst stream, js_settled_fn *done,
			JSValueConst data);

/** web_stream_from_iterable() - ReadableStream.from() */
JSValue web_stream_from_iterable(JSContext *ctx, JSValueConst iterable);

/** web_stream_tee() - two streams with the contents of @stream, which is left locked */
int web_stream_tee(JSContext *ctx, JSValueConst stream, JSValue branches[2]);

/** web_stream_proxy() - consume @stream into a new one, as `new Request(request)` does */
JSValue web_stream_proxy(JSContext *ctx, JSValueConst stream);

/** web_stream_cancel() - cancel it, locked or not, and ignore how that turns out */
int web_stream_cancel(JSContext *ctx, JSValueConst stream, JSValueConst reason);

/** web_stream_error() - error it, unless it has ended, and close any pipe that it reads */
int web_stream_error(JSContext *ctx, JSValueConst stream, JSValueConst reason);

#endif
