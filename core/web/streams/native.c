/*
 * "native:streams"; see native.d.ts.
 *
 * The modules load on first use, by which time a script may have replaced Promise.prototype.then
 * and the like, so they take their promise operations from here.
 */
#include "web/streams/streams_internal.h"

static JSValue load(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str module = js_to_dom_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[1]);

	return module.data && name.data ? js_builtin(ctx, module.data, name.data) : JS_EXCEPTION;
}

static JSValue call(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_Call(ctx, argv[0], argv[1], max(argc - 2, 0), argv + 2);
}

static JSValue later(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_EnqueueCall(ctx, argv[0]);
	return JS_UNDEFINED;
}

static JSValue deferred(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const char *names[] = { "promise", "resolve", "reject" };
	JSValue parts[ARRAY_SIZE(names)];

	parts[0] = JS_NewPromiseCapability(ctx, parts + 1);
	if (JS_IsException(parts[0]))
		return JS_EXCEPTION;
	return JS_NewObjectFromStr(ctx, ARRAY_SIZE(names), names, parts);
}

static JSValue settled(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int reject)
{
	return JS_NewSettledPromise(ctx, reject, argv[0]);
}

static JSValue react(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_PromiseThen(ctx, argv[0], argv[1], argv[2]);
}

static JSValue mark_handled(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_PromiseMarkAsHandled(ctx, argv[0]);
	return JS_UNDEFINED;
}

static struct web_stream *either_stream(JSValueConst value)
{
	return web_stream(value) ?: js_unwrap(value, &web_writable_stream_class);
}

static JSValue create(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int writable)
{
	struct web_stream *stream;

	return writable ? js_new(ctx, &web_writable_stream_class, JS_UNDEFINED, &stream) :
			  web_stream_new(ctx, JS_UNDEFINED, &stream);
}

static JSValue attach(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	js_assign(ctx, &either_stream(argv[0])->record, JS_DupValue(ctx, argv[1]));
	return JS_UNDEFINED;
}

static JSValue readable_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!web_is_stream(argv[0]))
		return JS_UNDEFINED;
	return JS_DupValue(ctx, web_stream_record(ctx, argv[0], web_stream(argv[0])));
}

static JSValue writable_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_stream *stream = js_unwrap(argv[0], &web_writable_stream_class);

	return stream ? JS_DupValue(ctx, stream->record) : JS_UNDEFINED;
}

static JSValue set_locked(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	either_stream(argv[0])->locked = JS_ToBool(ctx, argv[1]);
	return JS_UNDEFINED;
}

static JSValue set_disturbed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	web_stream(argv[0])->disturbed = true;
	return JS_UNDEFINED;
}

static JSValue is_disturbed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, web_is_stream(argv[0]) && web_stream_disturbed(argv[0]));
}

static JSValue set_length(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_ToInt64(ctx, &web_stream(argv[0])->length, argv[1]) ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue length_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_is_stream(argv[0]) ? JS_NewInt64(ctx, web_stream_length(argv[0])) : JS_UNDEFINED;
}

static JSValue copy_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)(bytes.data ?: ""), bytes.len);
}

static const JSCFunctionListEntry functions[] = {
	JS_CFUNC_DEF("load", 2, load),
	JS_CFUNC_DEF("call", 2, call),
	JS_CFUNC_DEF("later", 1, later),
	JS_CFUNC_DEF("deferred", 0, deferred),
	JS_CFUNC_MAGIC_DEF("toPromise", 1, settled, false),
	JS_CFUNC_MAGIC_DEF("rejected", 1, settled, true),
	JS_CFUNC_DEF("react", 3, react),
	JS_CFUNC_DEF("markHandled", 1, mark_handled),
	JS_CFUNC_DEF("copyBytes", 1, copy_bytes),
	JS_CFUNC_MAGIC_DEF("newReadable", 0, create, false),
	JS_CFUNC_MAGIC_DEF("newWritable", 0, create, true),
	JS_CFUNC_DEF("attach", 2, attach),
	JS_CFUNC_DEF("readableOf", 1, readable_of),
	JS_CFUNC_DEF("writableOf", 1, writable_of),
	JS_CFUNC_DEF("setLocked", 2, set_locked),
	JS_CFUNC_DEF("setDisturbed", 1, set_disturbed),
	JS_CFUNC_DEF("isDisturbed", 1, is_disturbed),
	JS_CFUNC_DEF("setLength", 2, set_length),
	JS_CFUNC_DEF("lengthOf", 1, length_of),
	JS_CFUNC_DEF("sourceRead", 1, web_source_read),
	JS_CFUNC_DEF("sourceWait", 1, web_source_wait),
	JS_CFUNC_DEF("sourceDrained", 1, web_source_drained),
	JS_CFUNC_DEF("sourceCancel", 1, web_source_cancel),
	JS_CFUNC_DEF("sinkWrite", 2, web_sink_write),
	JS_CFUNC_DEF("sinkClose", 1, web_sink_close),
	JS_CFUNC_DEF("sinkFail", 2, web_sink_fail),
};

JS_MODULE("native:streams", JS_EXPORTS(functions));
