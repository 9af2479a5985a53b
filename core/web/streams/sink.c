/* Native consumers of a stream: one gathers all its bytes, and one pumps them into a pipe. */
#include <errno.h>

#include "js/bulk.h"
#include "js/gate.h"
#include "js/sharing.h"
#include "web/snapshot.h"
#include "web/streams/streams_internal.h"
#include "web/workerd.h"

/* How many chunks a pump takes before it lets the loop turn, however small they are. */
#define BATCH 256
/* A pipe outlives a kill, and copying into it cannot be preempted, so it gets no more at once. */
#define LARGE_CHUNK (256 * KIB)
/* What it gets of a larger chunk at a time: enough to fill it, and no more. */
#define PIECE (64 * KIB)

/**
 * struct sink - what consume.js writes to
 * @done:  cleared once it has been called, or must not be
 * @pump:  NULL if the sink gathers, or has ended
 * @bytes: from the engine's allocator, to become an ArrayBuffer without a copy
 */
struct sink {
	js_settled_fn *done;
	JSValue data, buffer;
	struct pump *pump;
	bool gathers;
	uint8_t *bytes;
	size_t len, capacity;
};

/**
 * struct pump
 * @resume: a function that reads on; given a reason, it cancels the stream instead
 * @paused: no read is under way
 * @gated:  @rest, or the body's end, waits for an output gate
 * @rest:   what the pipe has yet to get of a large chunk; it points into @snapshot
 */
struct pump {
	struct js_op op;
	struct weft_pipe *pipe;
	struct sink *sink;
	JSValue sink_object, resume, snapshot;
	struct weft_str rest;
	unsigned int batched;
	bool paused, gated;
};

static void sink_finalize(JSRuntime *rt, void *data)
{
	struct sink *sink = data;

	JS_FreeValueRT(rt, sink->data);
	JS_FreeValueRT(rt, sink->buffer);
	js_free_rt(rt, sink->bytes);
}

static void sink_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct sink *sink = data;

	JS_MarkValue(rt, sink->data, mark);
	JS_MarkValue(rt, sink->buffer, mark);
}

JS_CLASS(web_sink_class) = {
	.name = "StreamSink",
	.size = sizeof(struct sink),
	.finalize = sink_finalize,
	.mark = sink_mark,
};

static JSValue sink_new(JSContext *ctx, js_settled_fn *done, JSValueConst data, struct sink **sink)
{
	JSValue self = js_new(ctx, &web_sink_class, JS_UNDEFINED, sink);

	if (!JS_IsException(self)) {
		(*sink)->done = done;
		(*sink)->data = JS_DupValue(ctx, data);
	}
	return self;
}

uint8_t *web_sink_reserve(JSContext *ctx, JSValueConst self, size_t len)
{
	struct sink *sink = js_unwrap(self, &web_sink_class);

	if (len > sink->capacity - sink->len) {
		size_t capacity = max(sink->len + len, sink->capacity + sink->capacity / 4);
		uint8_t *bytes;

		if (sink->len + len > INT32_MAX) {
			JS_ThrowRangeError(ctx, "the body is too large for an ArrayBuffer (2 GiB)");
			return NULL;
		}
		bytes = js_realloc(ctx, sink->bytes, capacity);
		if (!bytes)
			return NULL;
		sink->bytes = bytes;
		sink->capacity = capacity;
	}
	sink->len += len;
	return sink->bytes + sink->len - len;
}

static void *resize_bytes(JSRuntime *rt, void *opaque, void *bytes, size_t size)
{
	return js_realloc_rt(rt, bytes, size);
}

static JSValue gathered(JSContext *ctx, struct sink *sink)
{
	JSValue buffer;

	if (JS_IsObject(sink->buffer))
		return js_take(&sink->buffer);
	if (!sink->len)
		return JS_NewArrayBufferCopy(ctx, (const uint8_t *)"", 0);
	buffer = JS_NewArrayBuffer(ctx, sink->bytes, sink->len, 0, resize_bytes, NULL, false);
	if (!JS_IsException(buffer))
		sink->bytes = NULL;
	return buffer;
}

static void finish_pump(struct pump *pump, bool failed)
{
	if (failed)
		weft_pipe_fail(pump->pipe, -EIO, "its stream errored");
	else
		weft_pipe_finish(pump->pipe);
	pump->pipe = NULL;
	js_op_end(&pump->op);
}

void web_sink_end(JSContext *ctx, JSValueConst self, JSValueConst *error)
{
	struct sink *sink = js_unwrap(self, &web_sink_class);
	js_settled_fn *done = sink->done;
	JS_AUTO JSValue data = js_take(&sink->data);
	JS_AUTO JSValue result = error ? JS_DupValue(ctx, *error) : JS_UNDEFINED;
	bool failed = error;

	sink->done = NULL;
	if (sink->pump)
		finish_pump(sink->pump, failed);
	if (sink->gathers && !failed)
		result = gathered(ctx, sink);
	if (JS_IsException(result)) {
		result = JS_GetException(ctx);
		failed = true;
	}
	sink->gathers = false;
	js_free(ctx, sink->bytes);
	sink->bytes = NULL;
	if (done)
		done(ctx, result, failed, data);
}

static void end_after_gate(struct js_op *op, JSValueConst *error)
{
	web_sink_end(op->ctx, container_of(op, struct pump, op)->sink_object, error);
}

JSValue web_sink_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct sink *sink = js_unwrap(argv[0], &web_sink_class);

	/* That the body is whole may tell its reader of a write too. */
	if (sink->pump && js_gate_is_shut(ctx) && sink->pump) {
		sink->pump->gated = true;
		return js_gate_op(&sink->pump->op, end_after_gate) ? JS_EXCEPTION : JS_UNDEFINED;
	}
	web_sink_end(ctx, argv[0], NULL);
	return JS_UNDEFINED;
}

JSValue web_sink_fail(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	web_sink_end(ctx, argv[0], &argv[1]);
	return JS_UNDEFINED;
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	struct pump *pump = container_of(op, struct pump, op);

	pump->gated = false;
	if (error)
		web_sink_end(op->ctx, pump->sink_object, error);
	else
		js_op_wake(op);
}

/* @snapshot, which is consumed, keeps @pump->rest. */
static JSValue pump_in_pieces(struct pump *pump, JSValue snapshot)
{
	if (JS_IsException(snapshot)) {
		pump->rest.len = 0;
		return JS_EXCEPTION;
	}
	js_assign(pump->op.ctx, &pump->snapshot, snapshot);
	/* The stream has most likely queued its next chunk too. */
	pump->op.output = 2 * pump->rest.len;
	pump->paused = true;
	if (unlikely(pump->gated))
		return js_gate_op(&pump->op, pass_gate) ? JS_EXCEPTION : JS_FALSE;
	js_op_wake(&pump->op);
	return JS_FALSE;
}

/* The CPU limit applies to each task, so a task must not take on many chunks that are slow to make. */
static bool batch_is_over(struct pump *pump)
{
	return ++pump->batched >= BATCH || weft_agent_self->task_ns > WEFT_SLICE_NS / 2;
}

static JSValue pump_write(JSContext *ctx, struct pump *pump, struct weft_str chunk)
{
	int error;

	if (unlikely(chunk.len > LARGE_CHUNK || pump->gated)) {
		pump->rest = chunk;
		return pump_in_pieces(pump, web_snapshot(ctx, &pump->rest));
	}
	pump->op.output = 1 + chunk.len;
	error = weft_pipe_write(pump->pipe, chunk.data, chunk.len);
	if (error == -ENOMEM)
		return JS_ThrowOutOfMemory(ctx);
	pump->paused = error || batch_is_over(pump);
	if (pump->paused)
		js_op_wake(&pump->op);
	pump->paused |= weft_pipe_full(pump->pipe);
	return JS_NewBool(ctx, !pump->paused);
}

/* workerd takes any buffer or view as a chunk, and text too if the body is being sent. */
static JSValue to_chunk(JSContext *ctx, const struct sink *sink, JSValueConst given)
{
	JS_AUTO_STR struct weft_str text = { 0 };

	if (JS_GetTypedArrayType(given) == JS_TYPED_ARRAY_UINT8 ||
	    (web_like_workerd(ctx) && js_is_buffer_source(given)))
		return JS_DupValue(ctx, given);
	if (!web_like_workerd(ctx) || !JS_IsString(given) || sink->gathers)
		return JS_ThrowTypeError(ctx, "a body's stream must give Uint8Array chunks; "
					      "encode text with TextEncoder");
	text = js_to_usv_string(ctx, given);
	return text.data ? JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text.data, text.len) :
			   JS_EXCEPTION;
}

JSValue web_sink_write(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct sink *sink = js_unwrap(argv[0], &web_sink_class);
	JS_AUTO JSValue view = JS_UNDEFINED;
	struct weft_str chunk;
	bool gated = sink->pump && js_gate_is_shut(ctx);
	uint8_t *room;

	if (sink->pump) {
		sink->pump->gated = gated;
		js_note_served(ctx, sink->pump->op.base.activity->id);
	}
	if (sink->pump && web_like_workerd(ctx) && web_is_long_text(ctx, argv[1]))
		return pump_in_pieces(sink->pump,
				      web_snapshot_text(ctx, argv[1], &sink->pump->rest));
	view = to_chunk(ctx, sink, argv[1]);
	if (JS_IsException(view) || js_to_bytes(ctx, view, &chunk))
		return JS_EXCEPTION;
	if (sink->pump)
		return pump_write(ctx, sink->pump, chunk);
	if (!sink->gathers)
		return JS_ThrowTypeError(ctx, "the request that was reading this stream has ended");
	if (!chunk.len)
		return JS_TRUE;
	room = web_sink_reserve(ctx, argv[0], chunk.len);
	if (!room)
		return JS_EXCEPTION;
	js_bulk_memcpy(room, chunk.data, chunk.len);
	return JS_TRUE;
}

static void end_later(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst sink)
{
	web_sink_end(ctx, sink, NULL);
}

int web_stream_read_all(JSContext *ctx, JSValueConst self, js_settled_fn *done, JSValueConst data)
{
	struct web_stream *stream = web_stream(self);
	struct sink *sink;
	JS_AUTO JSValue sink_object = sink_new(ctx, done, data, &sink);
	JS_AUTO JSValue resume = JS_UNDEFINED;
	struct weft_str bytes;

	if (JS_IsException(sink_object))
		return -1;
	sink->gathers = true;
	if (web_stream_take_bytes(self, &bytes)) {
		sink->buffer = js_take(&stream->buffer);
		if (stream->shared)
			js_assign(
				ctx, &sink->buffer,
				JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len));
		if (JS_IsException(sink->buffer))
			return -1;
		return js_await(ctx, JS_UNDEFINED, end_later, sink_object);
	}
	if (web_stream_untouched(stream, WEB_CONTENT_PIPE) && stream->source) {
		web_source_gather(ctx, self, sink_object);
		return 0;
	}
	resume = web_stream_call(ctx, self, STREAMS_MODULE("consume"), "drain", sink_object);
	return JS_IsException(resume) ? -1 : 0;
}

static void write_rest(struct pump *pump)
{
	size_t len = min(pump->rest.len, PIECE);
	JS_AUTO JSValue error = JS_UNDEFINED;
	JSContext *ctx = pump->op.ctx;

	if (weft_pipe_write(pump->pipe, pump->rest.data, len)) {
		JS_ThrowOutOfMemory(ctx);
		error = JS_GetException(ctx);
		web_sink_end(ctx, pump->sink_object, &error);
		return;
	}
	pump->rest = (struct weft_str){ pump->rest.data + len, pump->rest.len - len };
	js_op_wake(&pump->op);
	if (!pump->rest.len)
		js_assign(ctx, &pump->snapshot, JS_UNDEFINED);
}

static void pump_run(struct js_op *op)
{
	struct pump *pump = container_of(op, struct pump, op);
	JS_AUTO JSValue reason = JS_UNDEFINED;
	JSContext *ctx = op->ctx;

	pump->batched = 0;
	if (weft_pipe_cancelled(pump->pipe)) {
		JS_ThrowDOMException(ctx, "AbortError", "the reader of this body has gone");
		reason = JS_GetException(ctx);
		js_callback(ctx, pump->resume, JS_UNDEFINED, 1, &reason);
		web_sink_end(ctx, pump->sink_object, NULL);
	} else if (pump->gated || weft_pipe_full(pump->pipe)) {
		return;
	} else if (pump->rest.len) {
		write_rest(pump);
	} else if (pump->paused) {
		pump->paused = false;
		js_callback(ctx, pump->resume, JS_UNDEFINED, 0, NULL);
	}
}

static void pump_abandon(struct js_op *op)
{
	JS_AUTO JSValue reason = js_abandon_reason(op->ctx);

	js_op_end(op);
	js_callback(op->ctx, container_of(op, struct pump, op)->resume, JS_UNDEFINED, 1, &reason);
}

static void pump_stop(struct js_op *op)
{
	struct pump *pump = container_of(op, struct pump, op);

	if (pump->pipe)
		weft_pipe_fail(pump->pipe, -ECANCELED, "the request that was writing it ended");
	if (pump->sink) {
		pump->sink->pump = NULL;
		pump->sink->done = NULL;
	}
}

static void pump_drop(struct js_op *op)
{
	struct pump *pump = container_of(op, struct pump, op);

	JS_FreeValue(op->ctx, pump->sink_object);
	JS_FreeValue(op->ctx, pump->resume);
	JS_FreeValue(op->ctx, pump->snapshot);
}

static const struct js_op_type pump_type = {
	.size = sizeof(struct pump),
	.source = WEFT_SOURCE_NETWORK,
	.run = pump_run,
	.abandon = pump_abandon,
	.stop = pump_stop,
	.drop = pump_drop,
};

int web_stream_pump(JSContext *ctx, JSValueConst stream, struct weft_pipe *pipe,
		    js_settled_fn *done, JSValueConst data)
{
	JS_AUTO JSValue sink_object = JS_UNDEFINED;
	JS_AUTO JSValue resume = JS_EXCEPTION;
	struct pump *pump;
	struct sink *sink;

	/* Until the operation owns the pipe, a kill would leak it. */
	weft_preempt_disable();
	pump = js_op_new(ctx, &pump_type);
	weft_preempt_enable();
	if (!pump) {
		weft_pipe_fail(pipe, -ENOMEM, NULL);
		return -1;
	}
	pump->pipe = pipe;
	pump->op.output = 1;
	weft_pipe_on_writable(pipe, web_wake_op, &pump->op);
	weft_pipe_charge_to(pipe, js_ledger(ctx));

	sink_object = sink_new(ctx, done, data, &sink);
	if (JS_IsException(sink_object)) {
		js_op_end(&pump->op);
		return -1;
	}
	pump->sink_object = JS_DupValue(ctx, sink_object);
	pump->sink = sink;
	sink->pump = pump;
	resume = web_stream_call(ctx, stream, STREAMS_MODULE("consume"), "drain", sink_object);
	if (JS_IsException(resume)) {
		if (sink->pump)
			js_op_end(&pump->op);
		return -1;
	}
	if (sink->pump)
		pump->resume = js_take(&resume);
	return 0;
}
