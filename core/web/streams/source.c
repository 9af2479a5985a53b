/* Streams whose content is native: some bytes, or the reading end of a pipe. */
#include <errno.h>

#include "js/sharing.h"
#include "web/snapshot.h"
#include "web/streams/streams_internal.h"

#define LARGEST_CHUNK (256 * KIB)

/**
 * struct web_source - a stream's pipe, which it loses when its request ends
 * @stream:  not counted; NULL once that has let go, or been collected
 * @encoded: @pipe is in @coding, and has no decoder yet
 * @waiting: the stream, while something waits for its bytes
 * @sink:    what is gathering all the bytes, if anything
 */
struct web_source {
	struct js_op op;
	struct web_stream *stream;
	struct weft_pipe *pipe;
	bool encoded;
	enum weft_coding coding;
	JSValue waiting, sink;
};

/*
 * A string holds nothing but the bytes, which are mostly passed on unread. An object may hold far
 * more, as a Blob's slice does. Shared bytes are read in pieces, and a text's come as one.
 */
static bool is_worth_sharing(JSValueConst keeper, size_t len)
{
	if (JS_IsString(keeper))
		return len && len <= WEB_SNAPSHOT_SIZE;
	return JS_IsObject(keeper) && len > WEB_SNAPSHOT_SIZE;
}

JSValue web_stream_from_bytes(JSContext *ctx, struct weft_str bytes, JSValueConst keeper)
{
	struct web_stream *stream;
	JS_AUTO JSValue self = web_stream_new(ctx, JS_UNDEFINED, &stream);

	if (JS_IsException(self))
		return JS_EXCEPTION;
	stream->shared = is_worth_sharing(keeper, bytes.len);
	if (stream->shared) {
		stream->buffer = JS_DupValue(ctx, keeper);
		stream->bytes = bytes;
	} else {
		stream->buffer =
			JS_NewArrayBufferCopy(ctx, (const uint8_t *)(bytes.data ?: ""), bytes.len);
		if (JS_IsException(stream->buffer) ||
		    js_to_bytes(ctx, stream->buffer, &stream->bytes))
			return JS_EXCEPTION;
	}
	stream->content = WEB_CONTENT_BYTES;
	stream->length = (int64_t)bytes.len;
	return js_take(&self);
}

static void mark_consumed(struct web_stream *stream)
{
	stream->content = WEB_CONTENT_NONE;
	stream->locked = stream->disturbed = true;
}

bool web_stream_take_bytes(JSValueConst self, struct weft_str *bytes)
{
	struct web_stream *stream = web_stream(self);

	if (!web_stream_untouched(stream, WEB_CONTENT_BYTES))
		return false;
	*bytes = stream->bytes;
	mark_consumed(stream);
	return true;
}

void web_source_move(struct web_stream *from, struct web_stream *to)
{
	to->content = from->content;
	to->buffer = js_take(&from->buffer);
	to->bytes = from->bytes;
	to->shared = from->shared;
	to->source = from->source;
	if (to->source)
		to->source->stream = to;
	from->source = NULL;
	mark_consumed(from);
}

static void source_stop(struct js_op *op)
{
	struct web_source *source = container_of(op, struct web_source, op);

	if (source->pipe)
		weft_pipe_close(source->pipe);
	if (source->stream)
		source->stream->source = NULL;
	source->pipe = NULL;
	source->stream = NULL;
}

static void source_drop(struct js_op *op)
{
	struct web_source *source = container_of(op, struct web_source, op);

	JS_FreeValue(op->ctx, source->waiting);
	JS_FreeValue(op->ctx, source->sink);
}

void web_source_orphan(struct web_source *source)
{
	source_stop(&source->op);
	js_op_wake(&source->op);
}

void web_source_release(JSContext *ctx, struct web_stream *stream)
{
	if (stream->content == WEB_CONTENT_BYTES)
		js_assign(ctx, &stream->buffer, JS_UNDEFINED);
	stream->content = WEB_CONTENT_NONE;
	if (stream->source)
		js_op_end(&stream->source->op);
}

void web_source_stop_gathering(JSContext *ctx, struct web_stream *stream, JSValueConst *error)
{
	JS_AUTO JSValue sink = stream->source ? js_take(&stream->source->sink) : JS_UNDEFINED;

	web_source_release(ctx, stream);
	if (JS_IsObject(sink))
		web_sink_end(ctx, sink, error);
}

/* Return: the pipe, with its decoder if it needs one; NULL if there was no memory for that. */
static struct weft_pipe *plain_pipe(struct web_source *source)
{
	if (source->encoded) {
		source->encoded = false;
		source->pipe = weft_codec_filter(js_io(), source->pipe, source->coding, WEFT_DECODE,
						 js_ledger(source->op.ctx));
	}
	return source->pipe;
}

/* Return: how many bytes are there, 0 at the end, -EAGAIN, or -1 if it threw. */
static ssize_t available(JSContext *ctx, struct web_source *source)
{
	struct weft_pipe *pipe = source ? plain_pipe(source) : NULL;
	size_t len;
	int status;

	if (!source) {
		JS_ThrowTypeError(ctx, "cannot read a body whose request has ended");
		return -1;
	}
	if (!pipe) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	len = weft_pipe_peek(pipe).len;
	status = weft_pipe_status(pipe);
	if (len)
		return (ssize_t)min(len, LARGEST_CHUNK);
	if (!status || status == -EAGAIN)
		return status;
	JS_ThrowTypeError(ctx, "the body was cut short: %s", weft_pipe_cause(pipe));
	return -1;
}

/* Others may have added to the pipe since available(), but only its reader takes from it. */
static void move_bytes(struct web_source *source, uint8_t *to, size_t len)
{
	memcpy(to, weft_pipe_peek(source->pipe).data, len);
	weft_pipe_consume(source->pipe, len);
}

static void gather(JSContext *ctx, struct web_source *source)
{
	JS_AUTO JSValue error = JS_UNDEFINED;
	ssize_t len;

	while ((len = available(ctx, source)) > 0) {
		uint8_t *room = web_sink_reserve(ctx, source->sink, len);

		if (!room)
			break;
		move_bytes(source, room, len);
	}
	if (len == -EAGAIN)
		return;
	if (len)
		error = JS_GetException(ctx);
	web_source_stop_gathering(ctx, source->stream, len ? &error : NULL);
}

static void source_run(struct js_op *op)
{
	struct web_source *source = container_of(op, struct web_source, op);

	if (!source->stream) {
		js_op_end(op);
	} else if (JS_IsObject(source->sink)) {
		gather(op->ctx, source);
	} else if (JS_IsObject(source->waiting)) {
		weft_op_hold(&op->base, false);
		weft_pipe_on_readable(source->pipe, NULL, NULL);
		js_promise_settle(op->ctx, &op->promise, JS_UNDEFINED);
		js_assign(op->ctx, &source->waiting, JS_UNDEFINED);
	}
}

/* A stream that script has not begun to read fails only if it ever does. */
static void source_abandon(struct js_op *op)
{
	struct web_source *source = container_of(op, struct web_source, op);
	struct web_stream *stream = source->stream;
	JS_AUTO JSValue reason = JS_UNDEFINED, record = JS_UNDEFINED, result = JS_UNDEFINED;

	if (!stream || (!JS_IsObject(source->sink) && !JS_IsObject(stream->record)))
		return;
	reason = js_abandon_reason(op->ctx);
	if (JS_IsObject(source->sink)) {
		web_source_stop_gathering(op->ctx, stream, &reason);
		return;
	}
	record = JS_DupValue(op->ctx, stream->record);
	result = js_builtin_call(op->ctx, STREAMS_MODULE("readable"), "fail", 2,
				 (JSValueConst[]){ record, reason });
	if (JS_IsException(result))
		js_report_exception(op->ctx);
}

static const struct js_op_type source_type = {
	.size = sizeof(struct web_source),
	.source = WEFT_SOURCE_PUMP,
	.run = source_run,
	.abandon = source_abandon,
	.stop = source_stop,
	.drop = source_drop,
};

static void await_bytes(JSContext *ctx, JSValueConst self, struct web_source *source)
{
	js_depend_on(ctx, source->op.base.activity, JS_UNDEFINED);
	js_assign(ctx, &source->waiting, JS_DupValue(ctx, self));
	js_op_claim(&source->op);
	weft_op_hold(&source->op.base, true);
	if (plain_pipe(source))
		weft_pipe_on_readable(source->pipe, web_wake_op, &source->op);
	else
		js_op_wake(&source->op);
}

void web_source_gather(JSContext *ctx, JSValueConst self, JSValueConst sink)
{
	struct web_stream *stream = web_stream(self);

	mark_consumed(stream);
	stream->source->sink = JS_DupValue(ctx, sink);
	await_bytes(ctx, self, stream->source);
}

JSValue web_stream_from_pipe(JSContext *ctx, struct weft_pipe *pipe)
{
	struct web_source *source;
	struct web_stream *stream;
	JSValue self;

	/* Until the operation owns the pipe, a kill would leak it. */
	weft_preempt_disable();
	source = js_op_new(ctx, &source_type);
	weft_preempt_enable();
	if (!source) {
		weft_pipe_close(pipe);
		return JS_EXCEPTION;
	}
	source->pipe = pipe;
	weft_op_hold(&source->op.base, false);
	weft_pipe_on_readable(pipe, NULL, NULL);
	weft_pipe_charge_to(pipe, js_ledger(ctx));

	self = web_stream_new(ctx, JS_UNDEFINED, &stream);
	if (JS_IsException(self)) {
		js_op_end(&source->op);
		return self;
	}
	source->stream = stream;
	stream->source = source;
	stream->content = WEB_CONTENT_PIPE;
	stream->length = weft_pipe_length(pipe);
	return self;
}

JSValue web_stream_from_encoded_pipe(JSContext *ctx, struct weft_pipe *pipe,
				     enum weft_coding coding)
{
	JSValue self = web_stream_from_pipe(ctx, pipe);
	struct web_stream *stream = web_stream(self);

	if (stream) {
		stream->length = WEFT_LENGTH_UNKNOWN;
		stream->source->encoded = true;
		stream->source->coding = coding;
	}
	return self;
}

static struct web_source *untouched_source(JSValueConst self)
{
	struct web_stream *stream = web_stream(self);

	return web_stream_untouched(stream, WEB_CONTENT_PIPE) ? stream->source : NULL;
}

static struct weft_pipe *take(struct web_source *source)
{
	struct weft_pipe *pipe = source->pipe;

	/* The fetch that fills the pipe may be another request's. */
	js_depend_on(source->op.ctx, source->op.base.activity, JS_UNDEFINED);
	source->pipe = NULL;
	mark_consumed(source->stream);
	/* The caller has had no chance to record the pipe yet. */
	weft_preempt_disable();
	js_op_end(&source->op);
	weft_preempt_enable();
	return pipe;
}

struct weft_pipe *web_stream_take_pipe(JSValueConst stream)
{
	struct web_source *source = untouched_source(stream);

	return source && plain_pipe(source) ? take(source) : NULL;
}

struct weft_pipe *web_stream_take_encoded_pipe(JSValueConst stream, enum weft_coding coding)
{
	struct web_source *source = untouched_source(stream);

	return source && source->encoded && source->coding == coding ? take(source) : NULL;
}

static JSValue read_pipe(JSContext *ctx, struct web_stream *stream)
{
	ssize_t len = available(ctx, stream->source);
	JSValue chunk;

	if (len == -EAGAIN)
		return JS_UNDEFINED;
	if (len <= 0) {
		web_source_release(ctx, stream);
		return len ? JS_EXCEPTION : JS_UNDEFINED;
	}
	/* The pipe's bytes stay put for as long as nobody else runs. */
	weft_preempt_disable();
	chunk = JS_NewUint8ArrayCopy(
		ctx, (const uint8_t *)weft_pipe_peek(stream->source->pipe).data, len);
	weft_preempt_enable();
	weft_pipe_consume(stream->source->pipe, len);
	if (!weft_pipe_peek(stream->source->pipe).len && !weft_pipe_status(stream->source->pipe))
		web_source_release(ctx, stream);
	return chunk;
}

static JSValue read_shared(JSContext *ctx, struct web_stream *stream)
{
	size_t len = min(stream->bytes.len, WEB_SNAPSHOT_SIZE);
	JSValue chunk = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)stream->bytes.data, len);

	stream->bytes = (struct weft_str){ stream->bytes.data + len, stream->bytes.len - len };
	if (!stream->bytes.len)
		web_source_release(ctx, stream);
	return chunk;
}

JSValue web_source_read(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_stream *stream = web_stream(argv[0]);
	JSValue chunk = JS_UNDEFINED;

	if (stream->content == WEB_CONTENT_PIPE)
		return read_pipe(ctx, stream);
	if (stream->content && stream->shared)
		return read_shared(ctx, stream);
	if (stream->content && stream->bytes.len)
		chunk = JS_NewTypedArray(
			ctx, 3, (JSValueConst[]){ stream->buffer, JS_UNDEFINED, JS_UNDEFINED },
			JS_TYPED_ARRAY_UINT8);
	web_source_release(ctx, stream);
	return chunk;
}

JSValue web_source_wait(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_source *source = web_stream(argv[0])->source;
	JSValue promise = js_promise_new(ctx, &source->op.promise);

	if (!JS_IsException(promise))
		await_bytes(ctx, argv[0], source);
	return promise;
}

JSValue web_source_drained(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, !web_stream(argv[0])->content);
}

JSValue web_source_cancel(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	web_source_release(ctx, web_stream(argv[0]));
	return JS_UNDEFINED;
}
