/* The native half of streams. native.d.ts describes what the JavaScript half sees of it. */
#ifndef WEFT_WEB_STREAMS_INTERNAL_H
#define WEFT_WEB_STREAMS_INTERNAL_H

#include "js/module.h"
#include "js/op.h"
#include "web/streams/streams.h"

#define STREAMS_MODULE(name) "web/streams/" name ".js"

/* What a stream has yet to give, other than through its record. */
enum web_content {
	WEB_CONTENT_NONE,
	WEB_CONTENT_BYTES,
	WEB_CONTENT_PIPE
};

/**
 * struct web_stream - a ReadableStream; a WritableStream has @record alone
 * @record: its state in JavaScript; for a native stream, made when a script first needs it
 * @buffer: the ArrayBuffer that holds @bytes; or if they are @shared, whatever keeps them
 * @source: reads its pipe; NULL if the request has ended
 * @locked: mirrors the record if there is one, as does @disturbed
 */
struct web_stream {
	JSValue record, buffer;
	struct weft_str bytes;
	struct web_source *source;
	int64_t length;
	enum web_content content;
	bool locked, disturbed, shared;
};

extern struct js_class web_writable_stream_class;

static inline struct web_stream *web_stream(JSValueConst stream)
{
	return js_unwrap(stream, &web_readable_stream_class);
}

static inline bool web_stream_untouched(const struct web_stream *stream, enum web_content content)
{
	return stream->content == content && !stream->locked && !JS_IsObject(stream->record);
}

/* A callback for either end of a pipe. */
static inline void web_wake_op(void *op)
{
	js_op_wake(op);
}

/** web_stream_new() - a ReadableStream with no content and no record, which is to say closed */
JSValue web_stream_new(JSContext *ctx, JSValueConst new_target, struct web_stream **stream);

/** web_stream_record() - its record, which is borrowed and made if need be; or JS_EXCEPTION */
JSValueConst web_stream_record(JSContext *ctx, JSValueConst self, struct web_stream *stream);

/** web_stream_call() - call an export of @module with @stream's record, and @arg */
JSValue web_stream_call(JSContext *ctx, JSValueConst stream, const char *module, const char *name,
			JSValueConst arg);

/* source.c: native content. */

/** web_source_release() - let go of the content, which closes a pipe */
void web_source_release(JSContext *ctx, struct web_stream *stream);

/** web_source_orphan() - for the stream's finalizer */
void web_source_orphan(struct web_source *source);

/** web_source_move() - give an untouched stream's content to @to, which has none */
void web_source_move(struct web_stream *from, struct web_stream *to);

/** web_source_gather() - consume an untouched stream's pipe, which is still open, into @sink */
void web_source_gather(JSContext *ctx, JSValueConst stream, JSValueConst sink);

/** web_source_stop_gathering() - close the pipe, and end its sink if it has one with *@error */
void web_source_stop_gathering(JSContext *ctx, struct web_stream *stream, JSValueConst *error);

JSCFunction web_source_read, web_source_wait, web_source_drained, web_source_cancel;

/* sink.c: native consumers. */

/** web_sink_reserve() - make room in a gathering sink, and count it as used. NULL if it threw. */
uint8_t *web_sink_reserve(JSContext *ctx, JSValueConst sink, size_t len);

/** web_sink_end() - tell its owner, unless that has been done; @error is NULL for success */
void web_sink_end(JSContext *ctx, JSValueConst sink, JSValueConst *error);

JSCFunction web_sink_write, web_sink_close, web_sink_fail;

#endif
