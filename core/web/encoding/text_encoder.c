/* Implements TextEncoder. */
#include "js/module.h"
#include "web/words.h"

extern struct js_class web_text_encoder_class;

static JSValue encoder_construct(JSContext *ctx, JSValueConst new_target, int argc,
				 JSValueConst *argv)
{
	void *data;

	return js_new(ctx, &web_text_encoder_class, new_target, &data);
}

static JSValue encoder_encoding(JSContext *ctx, JSValueConst self)
{
	if (!js_this(ctx, self, &web_text_encoder_class))
		return JS_EXCEPTION;
	return JS_NewString(ctx, "utf-8");
}

static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue text = JS_ToString(ctx, argv[0]);

	return JS_IsException(text) ? JS_EXCEPTION : JS_EncodeUTF8(ctx, text);
}

static JSValue encoder_encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!js_this(ctx, self, &web_text_encoder_class))
		return JS_EXCEPTION;
	if (JS_IsUndefined(js_arg(argc, argv, 0)))
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)"", 0);
	return encode(ctx, self, argc, argv);
}

static JSValue encoder_encode_into(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue text = JS_UNDEFINED;
	JS_AUTO JSValue result = JS_UNDEFINED;
	struct weft_str room;
	size_t read, written;

	if (!js_this(ctx, self, &web_text_encoder_class) ||
	    js_need_args(ctx, argc, 2, "encodeInto"))
		return JS_EXCEPTION;
	text = JS_ToString(ctx, argv[0]);
	if (JS_IsException(text))
		return JS_EXCEPTION;
	if (JS_GetTypedArrayType(argv[1]) != JS_TYPED_ARRAY_UINT8)
		return JS_ThrowTypeError(ctx, "encodeInto: the destination is not a Uint8Array");
	if (js_to_bytes(ctx, argv[1], &room))
		return JS_EXCEPTION;

	written = JS_WriteUTF8(text, (char *)room.data, room.len, &read);
	result = JS_NewObject(ctx);
	if (JS_IsException(result) ||
	    web_word_add(ctx, result, WEB_WORD_read, JS_NewInt64(ctx, (int64_t)read)) ||
	    web_word_add(ctx, result, WEB_WORD_written, JS_NewInt64(ctx, (int64_t)written)))
		return JS_EXCEPTION;
	return js_take(&result);
}

static const JSCFunctionListEntry encoder_members[] = {
	JS_ATTRIBUTE("encoding", encoder_encoding, NULL),
	JS_METHOD("encode", 0, encoder_encode),
	JS_METHOD("encodeInto", 2, encoder_encode_into),
};

JS_CLASS(web_text_encoder_class) = {
	.name = "TextEncoder",
	.size = 1,
	.construct = encoder_construct,
	JS_MEMBERS(encoder_members),
};

static const JSCFunctionListEntry encoder_functions[] = {
	JS_CFUNC_DEF("encode", 1, encode),
};

JS_MODULE("native:text-encoder", JS_EXPORTS(encoder_functions));
JS_GLOBAL("TextEncoder", JS_IN_ALL, .class = &web_text_encoder_class);
JS_GLOBAL("TextEncoderStream", JS_IN_ALL, .module = "web/encoding/streams.js");
