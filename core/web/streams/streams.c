/* What other APIs do to a ReadableStream, short of making one or consuming it. */
#include "web/streams/streams_internal.h"

bool web_stream_locked(JSValueConst stream)
{
	return web_stream(stream)->locked;
}

bool web_stream_disturbed(JSValueConst stream)
{
	return web_stream(stream)->disturbed;
}

int64_t web_stream_length(JSValueConst self)
{
	const struct web_stream *stream = web_stream(self);

	return stream->disturbed ? WEFT_LENGTH_UNKNOWN : stream->length;
}

/* @result is consumed. */
static int status_of(JSContext *ctx, JSValue result)
{
	JS_FreeValue(ctx, result);
	return JS_IsException(result) ? -1 : 0;
}

int web_stream_tee(JSContext *ctx, JSValueConst self, JSValue branches[2])
{
	struct web_stream *stream = web_stream(self);
	JS_AUTO JSValue first = JS_UNDEFINED;
	JS_AUTO JSValue second = JS_UNDEFINED;
	JS_AUTO JSValue both = JS_UNDEFINED;

	if (web_stream_untouched(stream, WEB_CONTENT_BYTES)) {
		second = web_stream_from_bytes(ctx, stream->bytes,
					       stream->shared ? stream->buffer : JS_UNDEFINED);
		first = JS_IsException(second) ? second : web_stream_proxy(ctx, self);
	} else {
		both = web_stream_call(ctx, self, STREAMS_MODULE("tee"), "teeWithClones",
				       JS_UNDEFINED);
		first = JS_IsException(both) ? both : JS_GetPropertyUint32(ctx, both, 0);
		second = JS_IsException(both) ? both : JS_GetPropertyUint32(ctx, both, 1);
	}
	if (JS_IsException(first))
		return -1;
	branches[0] = js_take(&first);
	branches[1] = js_take(&second);
	return 0;
}

JSValue web_stream_proxy(JSContext *ctx, JSValueConst self)
{
	struct web_stream *stream = web_stream(self), *heir;
	int64_t length = web_stream_length(self);
	JSValue proxy;

	if (web_stream_untouched(stream, stream->content)) {
		proxy = web_stream_new(ctx, JS_UNDEFINED, &heir);
		if (!JS_IsException(proxy))
			web_source_move(stream, heir);
	} else {
		proxy = web_stream_call(ctx, self, STREAMS_MODULE("consume"), "proxy",
					JS_UNDEFINED);
	}
	if (!JS_IsException(proxy))
		web_stream(proxy)->length = length;
	return proxy;
}

int web_stream_cancel(JSContext *ctx, JSValueConst self, JSValueConst reason)
{
	struct web_stream *stream = web_stream(self);

	if (JS_IsObject(stream->record))
		return status_of(ctx, web_stream_call(ctx, self, STREAMS_MODULE("readable"),
						      "cancelQuietly", reason));
	stream->disturbed = true;
	web_source_stop_gathering(ctx, stream, NULL);
	return 0;
}

int web_stream_error(JSContext *ctx, JSValueConst self, JSValueConst reason)
{
	struct web_stream *stream = web_stream(self);
	int status = 0;

	if (JS_IsObject(stream->record) || (stream->content && !stream->locked))
		status = status_of(ctx, web_stream_call(ctx, self, STREAMS_MODULE("readable"),
							"fail", reason));
	stream->length = WEFT_LENGTH_UNKNOWN;
	web_source_stop_gathering(ctx, stream, &reason);
	return status;
}
