/* ReadableStream and WritableStream, whose methods each load the module that has their steps. */
#include "js/atoms.h"
#include "web/streams/streams_internal.h"

struct method {
	const struct js_class *class;
	const char *module, *name;
	bool returns_promise;
};

enum {
	CANCEL,
	GET_READER,
	PIPE_THROUGH,
	PIPE_TO,
	TEE,
	VALUES,
	ABORT,
	CLOSE,
	GET_WRITER
};

#define READABLE &web_readable_stream_class
#define WRITABLE &web_writable_stream_class

static const struct method methods[] = {
	[CANCEL] = { READABLE, STREAMS_MODULE("readable"), "cancel", true },
	[GET_READER] = { READABLE, STREAMS_MODULE("default-reader"), "getReader" },
	[PIPE_THROUGH] = { READABLE, STREAMS_MODULE("pipe"), "pipeThrough" },
	[PIPE_TO] = { READABLE, STREAMS_MODULE("pipe"), "pipeTo", true },
	[TEE] = { READABLE, STREAMS_MODULE("tee"), "tee" },
	[VALUES] = { READABLE, STREAMS_MODULE("iterator"), "values" },
	[ABORT] = { WRITABLE, STREAMS_MODULE("writer"), "abort", true },
	[CLOSE] = { WRITABLE, STREAMS_MODULE("writer"), "close", true },
	[GET_WRITER] = { WRITABLE, STREAMS_MODULE("writer"), "getWriter" },
};

JSValueConst web_stream_record(JSContext *ctx, JSValueConst self, struct web_stream *stream)
{
	if (!JS_IsObject(stream->record))
		js_assign(
			ctx, &stream->record,
			js_builtin_call(ctx, STREAMS_MODULE("native-source"), "adopt", 2,
					(JSValueConst[]){ self, JS_NewBool(ctx, stream->locked) }));
	return stream->record;
}

JSValue web_stream_call(JSContext *ctx, JSValueConst self, const char *module, const char *name,
			JSValueConst arg)
{
	JSValueConst record = web_stream_record(ctx, self, web_stream(self));

	if (JS_IsException(record))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, module, name, 2, (JSValueConst[]){ record, arg });
}

static JSValue call(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int which)
{
	const struct method *method = &methods[which];
	struct web_stream *stream = js_this(ctx, self, method->class);
	JSValue result = JS_EXCEPTION;

	if (stream && which == CANCEL && web_stream_untouched(stream, stream->content)) {
		web_stream_cancel(ctx, self, JS_UNDEFINED);
		return js_promise_of(ctx, JS_UNDEFINED);
	}
	if (stream && !JS_IsException(web_stream_record(ctx, self, stream)))
		result = js_builtin_call(ctx, method->module, method->name, 3,
					 (JSValueConst[]){ stream->record, js_arg(argc, argv, 0),
							   js_arg(argc, argv, 1) });
	return JS_IsException(result) && method->returns_promise ? js_promise_of(ctx, result) :
								   result;
}

JSValue web_stream_new(JSContext *ctx, JSValueConst new_target, struct web_stream **stream)
{
	JSValue self = js_new(ctx, READABLE, new_target, stream);

	if (!JS_IsException(self))
		(*stream)->length = WEFT_LENGTH_UNKNOWN;
	return self;
}

/* @self is consumed. */
static JSValue construct(JSContext *ctx, JSValue self, const char *module, int argc,
			 JSValueConst *argv)
{
	JS_AUTO JSValue held = self;
	JS_AUTO JSValue result = JS_EXCEPTION;

	if (!JS_IsException(self))
		result = js_builtin_call(
			ctx, module, "construct", 3,
			(JSValueConst[]){ self, js_arg(argc, argv, 0), js_arg(argc, argv, 1) });
	return JS_IsException(result) ? JS_EXCEPTION : js_take(&held);
}

static JSValue readable_construct(JSContext *ctx, JSValueConst new_target, int argc,
				  JSValueConst *argv)
{
	struct web_stream *stream;

	return construct(ctx, web_stream_new(ctx, new_target, &stream),
			 STREAMS_MODULE("default-controller"), argc, argv);
}

static JSValue writable_construct(JSContext *ctx, JSValueConst new_target, int argc,
				  JSValueConst *argv)
{
	struct web_stream *stream;

	return construct(ctx, js_new(ctx, WRITABLE, new_target, &stream),
			 STREAMS_MODULE("writable"), argc, argv);
}

static void stream_finalize(JSRuntime *rt, void *data)
{
	struct web_stream *stream = data;

	if (stream->source)
		web_source_orphan(stream->source);
	JS_FreeValueRT(rt, stream->record);
	JS_FreeValueRT(rt, stream->buffer);
}

static void stream_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct web_stream *stream = data;

	JS_MarkValue(rt, stream->record, mark);
	JS_MarkValue(rt, stream->buffer, mark);
}

static JSValue get_locked(JSContext *ctx, JSValueConst self, int writable)
{
	struct web_stream *stream = js_this(ctx, self, writable ? WRITABLE : READABLE);

	return stream ? JS_NewBool(ctx, stream->locked) : JS_EXCEPTION;
}

JSValue web_stream_from_iterable(JSContext *ctx, JSValueConst iterable)
{
	return js_builtin_call(ctx, STREAMS_MODULE("from"), "from", 1, &iterable);
}

static JSValue readable_from(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_stream_from_iterable(ctx, argv[0]);
}

static int readable_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	JSValue values = JS_GetPropertyStr(ctx, prototype, "values");

	if (JS_IsException(values))
		return -1;
	return min(JS_DefinePropertyValue(ctx, prototype, JS_ATOM_Symbol_asyncIterator, values,
					  JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE),
		   0);
}

static const JSCFunctionListEntry readable_members[] = {
	JS_ATTRIBUTE_MAGIC("locked", get_locked, NULL, false),
	JS_METHOD_MAGIC("cancel", 0, call, CANCEL),
	JS_METHOD_MAGIC("getReader", 0, call, GET_READER),
	JS_METHOD_MAGIC("pipeThrough", 1, call, PIPE_THROUGH),
	JS_METHOD_MAGIC("pipeTo", 1, call, PIPE_TO),
	JS_METHOD_MAGIC("tee", 0, call, TEE),
	JS_METHOD_MAGIC("values", 0, call, VALUES),
};

static const JSCFunctionListEntry readable_statics[] = {
	JS_METHOD("from", 1, readable_from),
};

JS_CLASS(web_readable_stream_class) = {
	.name = "ReadableStream",
	.size = sizeof(struct web_stream),
	.construct = readable_construct,
	.finalize = stream_finalize,
	.mark = stream_mark,
	.setup = readable_setup,
	JS_MEMBERS(readable_members),
	JS_STATICS(readable_statics),
};

static const JSCFunctionListEntry writable_members[] = {
	JS_ATTRIBUTE_MAGIC("locked", get_locked, NULL, true),
	JS_METHOD_MAGIC("abort", 0, call, ABORT),
	JS_METHOD_MAGIC("close", 0, call, CLOSE),
	JS_METHOD_MAGIC("getWriter", 0, call, GET_WRITER),
};

JS_CLASS(web_writable_stream_class) = {
	.name = "WritableStream",
	.size = sizeof(struct web_stream),
	.construct = writable_construct,
	.finalize = stream_finalize,
	.mark = stream_mark,
	JS_MEMBERS(writable_members),
};

#define SCRIPTED(name, file) JS_GLOBAL(name, JS_IN_ALL, .module = STREAMS_MODULE(file))

JS_GLOBAL("ReadableStream", JS_IN_ALL, .class = READABLE);
JS_GLOBAL("WritableStream", JS_IN_ALL, .class = WRITABLE);
SCRIPTED("ReadableStreamDefaultController", "default-controller");
SCRIPTED("ReadableStreamDefaultReader", "default-reader");
SCRIPTED("ReadableByteStreamController", "byte-controller");
SCRIPTED("ReadableStreamBYOBRequest", "byte-controller");
SCRIPTED("ReadableStreamBYOBReader", "byob-reader");
SCRIPTED("WritableStreamDefaultController", "writable");
SCRIPTED("WritableStreamDefaultWriter", "writer");
SCRIPTED("TransformStream", "transform");
SCRIPTED("TransformStreamDefaultController", "transform");
SCRIPTED("ByteLengthQueuingStrategy", "strategies");
SCRIPTED("CountQueuingStrategy", "strategies");
SCRIPTED("CompressionStream", "compression");
SCRIPTED("DecompressionStream", "compression");
SCRIPTED("IdentityTransformStream", "identity");
SCRIPTED("FixedLengthStream", "identity");
