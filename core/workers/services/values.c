/* What script cannot do by itself to pass a value in a method call. */
#include "web/fetch/response.h"
#include "web/messaging/clone.h"
#include "workers/services/internal.h"

/* A body up to this size goes with its call, and a larger one as a stream. */
#define INLINE_BODY MIB

static JSValue interface_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct js_class *class = js_class_of(argv[0]);

	if (JS_IsProxy(argv[0]))
		return JS_NewString(ctx, "Proxy");
	return class ? JS_NewString(ctx, class->name) : JS_UNDEFINED;
}

static JSValue take_body(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int of = js_unwrap(argv[0], &web_response_class) ? WEB_OF_RESPONSE : WEB_OF_REQUEST;
	struct web_message *message = web_message_this(ctx, argv[0], of);
	struct web_body taken = { 0 };
	JSValue buffer;

	if (!message || web_message_heed_abort(ctx, message) ||
	    web_body_check_usable(ctx, &message->body) || web_body_flatten(ctx, &message->body))
		return JS_EXCEPTION;
	if (message->body.state != WEB_BODY_BYTES || message->body.bytes.len > INLINE_BODY)
		return web_message_get_body(ctx, argv[0], of);
	if (web_body_move(ctx, &taken, &message->body))
		return JS_EXCEPTION;
	buffer = JS_NewArrayBufferCopy(ctx, (const uint8_t *)(taken.bytes.data ?: ""),
				       taken.bytes.len);
	web_body_free(JS_GetRuntime(ctx), &taken);
	return buffer;
}

static JSValue is_encoded(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_response *response = js_this(ctx, argv[0], &web_response_class);

	return response ? JS_NewBool(ctx, response->manual) : JS_EXCEPTION;
}

static JSValue copy_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone =
		web_serialize_replacing(ctx, argv[0], argv[1], SERVICE_MAX_MESSAGE);
	JSValue copy;

	if (!clone)
		return JS_EXCEPTION;
	copy = web_clone_decode_reviving(ctx, web_clone_bytes(clone), argv[2]);
	web_clone_free(clone);
	return copy;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("interfaceOf", 1, interface_of),
	JS_METHOD("takeBody", 1, take_body),
	JS_METHOD("isEncoded", 1, is_encoded),
	JS_METHOD("copy", 3, copy_value),
};

JS_MODULE("native:service-values", JS_EXPORTS(functions));
