/* The Body mixin's readers: text(), json() and the rest. */
#include "web/encoding/encoding.h"
#include "web/fetch/body.h"
#include "web/files/files.h"
#include "web/streams/streams.h"

/* A read that waits for a stream. */
struct body_read {
	JSValue owner;
	int magic;
	struct js_promise promise;
};

static void read_finalize(JSRuntime *rt, void *data)
{
	struct body_read *read = data;

	JS_FreeValueRT(rt, read->owner);
	js_promise_free(rt, &read->promise);
}

static void read_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct body_read *read = data;

	JS_MarkValue(rt, read->owner, mark);
	js_promise_mark(rt, &read->promise, mark);
}

JS_CLASS(web_body_read_class) = {
	.name = "BodyRead",
	.size = sizeof(struct body_read),
	.finalize = read_finalize,
	.mark = read_mark,
};

static JSValue to_json(JSContext *ctx, struct weft_str bytes)
{
	JS_AUTO JSValue string = web_utf8_decode(ctx, bytes);
	JS_AUTO_STR struct weft_str text = { 0 };

	if (JS_IsException(string))
		return JS_EXCEPTION;
	text = js_to_usv_string(ctx, string);
	return text.data ? JS_ParseJSON(ctx, text.data, text.len, "<body>") : JS_EXCEPTION;
}

/* A Blob or a FormData, which depend on the Content-Type. */
static JSValue to_typed(JSContext *ctx, struct web_message *message, enum web_body_reader reader,
			struct weft_str bytes)
{
	WEFT_AUTO_BUF struct weft_buf joined = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf mime = { .ledger = js_ledger(ctx) };
	struct weft_str type =
		web_headers_get(web_message_list(message), WEFT_STR("content-type"), &joined);

	if (type.data)
		web_mime_extract(type, &mime);
	if (joined.failed || mime.failed)
		return JS_ThrowOutOfMemory(ctx);
	if (reader == WEB_READ_BLOB)
		return web_blob_new(ctx, bytes, weft_buf_str(&mime));
	return web_form_data_parse(ctx, bytes, weft_buf_str(&mime));
}

static JSValue convert(JSContext *ctx, struct web_message *message, enum web_body_reader reader,
		       struct weft_str bytes)
{
	switch (reader) {
	case WEB_READ_TEXT:
		return web_utf8_decode(ctx, bytes);
	case WEB_READ_JSON:
		return to_json(ctx, bytes);
	case WEB_READ_ARRAY_BUFFER:
		return JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	case WEB_READ_BYTES:
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	default:
		return to_typed(ctx, message, reader, bytes);
	}
}

static JSValue convert_buffer(JSContext *ctx, struct body_read *read, JSValueConst buffer)
{
	enum web_body_reader reader = read->magic & ~WEB_OF_RESPONSE;
	struct weft_str bytes;

	if (reader == WEB_READ_ARRAY_BUFFER)
		return JS_DupValue(ctx, buffer);
	if (reader == WEB_READ_BYTES)
		return JS_NewTypedArray(ctx, 3,
					(JSValueConst[]){ buffer, JS_UNDEFINED, JS_UNDEFINED },
					JS_TYPED_ARRAY_UINT8);
	if (js_to_bytes(ctx, buffer, &bytes))
		return JS_EXCEPTION;
	return convert(ctx, web_message_this(ctx, read->owner, read->magic), reader, bytes);
}

static void stream_was_read(JSContext *ctx, JSValueConst result, bool failed, JSValueConst data)
{
	struct body_read *read = js_unwrap(data, &web_body_read_class);

	js_promise_settle(ctx, &read->promise,
			  failed ? JS_Throw(ctx, JS_DupValue(ctx, result)) :
				   convert_buffer(ctx, read, result));
}

static JSValue read_stream(JSContext *ctx, JSValueConst owner, JSValueConst stream, int magic)
{
	struct body_read *read;
	JS_AUTO JSValue holder = js_new(ctx, &web_body_read_class, JS_UNDEFINED, &read);
	JSValue promise = JS_IsException(holder) ? holder : js_promise_new(ctx, &read->promise);

	if (JS_IsException(promise))
		return promise;
	read->owner = JS_DupValue(ctx, owner);
	read->magic = magic;
	if (web_stream_read_all(ctx, stream, stream_was_read, holder))
		js_promise_settle(ctx, &read->promise, JS_EXCEPTION);
	return promise;
}

JSValue web_message_read(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic)
{
	struct web_message *message = web_message_this(ctx, self, magic);
	struct web_body body;
	JSValue result;

	if (!message || web_body_check_usable(ctx, &message->body) ||
	    web_message_heed_abort(ctx, message))
		return js_promise_of(ctx, JS_EXCEPTION);
	if (message->body.state == WEB_BODY_STREAM)
		return read_stream(ctx, self, message->body.value, magic);
	if (web_body_flatten(ctx, &message->body))
		return js_promise_of(ctx, JS_EXCEPTION);

	/* Converting can run script, such as Error.prepareStackTrace, which must find it used. */
	body = message->body;
	message->body = (struct web_body){ .state = body.state ? WEB_BODY_USED : WEB_BODY_NULL };
	result = convert(ctx, message, magic & ~WEB_OF_RESPONSE,
			 body.state ? body.bytes : WEFT_STR(""));
	web_body_free(JS_GetRuntime(ctx), &body);
	return js_promise_of(ctx, result);
}
