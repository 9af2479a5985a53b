/* "native:codec", for the compression streams; see native.d.ts. */
#include <errno.h>

#include "js/bulk.h"
#include "web/streams/streams_internal.h"
#include "web/workerd.h"

/* A chunk of output is given as soon as it is this long. */
#define CHUNK (48 * KIB)

/**
 * struct codec
 * @codec: NULL once the compressed data has ended
 * @input: a copy of the chunk that is being worked on, of which @used bytes are done
 * @busy:  that chunk may yet give output
 */
struct codec {
	struct weft_codec *codec;
	struct weft_buf input;
	size_t used;
	bool busy;
	enum weft_codec_flush flush;
};

static void codec_finalize(JSRuntime *rt, void *data)
{
	struct codec *codec = data;

	if (codec->codec)
		weft_codec_destroy(codec->codec);
	codec->codec = NULL;
	weft_buf_free(&codec->input);
}

JS_CLASS(web_codec_class) = {
	.name = "Codec",
	.size = sizeof(struct codec),
	.finalize = codec_finalize,
};

static JSValue create(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const char *const formats[] = {
		[WEFT_GZIP] = "gzip",
		[WEFT_DEFLATE] = "deflate",
		[WEFT_DEFLATE_RAW] = "deflate-raw",
		[WEFT_BROTLI] = "brotli",
		NULL,
	};
	int coding = js_to_enum(ctx, argv[0], formats, "compression format");
	JS_AUTO JSValue result = JS_EXCEPTION;
	struct codec *codec;

	if (coding >= 0)
		result = js_new(ctx, &web_codec_class, JS_UNDEFINED, &codec);
	if (coding < 0 || JS_IsException(result))
		return JS_EXCEPTION;
	codec->input.ledger = js_ledger(ctx);
	codec->codec = weft_codec_create(js_ledger(ctx), coding,
					 JS_ToBool(ctx, argv[1]) ? WEFT_ENCODE : WEFT_DECODE);
	return codec->codec ? js_take(&result) : JS_ThrowOutOfMemory(ctx);
}

static JSValue feed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct codec *codec = js_unwrap(argv[0], &web_codec_class);
	JS_AUTO_STR struct weft_str text = { 0 };
	struct weft_str chunk;

	if (JS_IsString(argv[1]) && web_like_workerd(ctx)) {
		chunk = text = js_to_usv_string(ctx, argv[1]);
		if (!text.data)
			return JS_EXCEPTION;
	} else if (js_to_bytes(ctx, argv[1], &chunk)) {
		return JS_EXCEPTION;
	}
	js_bulk_add(&codec->input, chunk);
	codec->busy = true;
	return codec->input.failed ? JS_ThrowOutOfMemory(ctx) : JS_UNDEFINED;
}

static JSValue finish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct codec *codec = js_unwrap(argv[0], &web_codec_class);

	codec->flush = WEFT_CODEC_FINISH;
	codec->busy = true;
	return JS_UNDEFINED;
}

static int step(struct codec *codec, struct weft_buf *output)
{
	struct weft_str input = { weft_buf_str(&codec->input).data + codec->used,
				  codec->input.len - codec->used };
	int result = weft_codec_step(codec->codec, &input, output, codec->flush);

	codec->used = codec->input.len - input.len;
	if (result == WEFT_CODEC_END) {
		weft_codec_destroy(codec->codec);
		codec->codec = NULL;
	}
	codec->busy = result == WEFT_CODEC_AGAIN;
	return result;
}

static JSValue next(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf output = { .ledger = js_ledger(ctx) };
	struct codec *codec = js_unwrap(argv[0], &web_codec_class);

	while (codec->codec && codec->busy && output.len < CHUNK) {
		int result = step(codec, &output);

		if (result == -ENOMEM)
			return JS_ThrowOutOfMemory(ctx);
		if (result < 0)
			return JS_ThrowTypeError(ctx, "%s", weft_codec_cause(codec->codec));
		weft_preempt_point();
	}
	if (output.len)
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)output.data, output.len);
	if (codec->used < codec->input.len)
		return JS_ThrowTypeError(ctx, "there is more input after the compressed data");
	weft_buf_free(&codec->input);
	codec->used = 0;
	return JS_UNDEFINED;
}

static JSValue destroy(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	codec_finalize(JS_GetRuntime(ctx), js_unwrap(argv[0], &web_codec_class));
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_CFUNC_DEF("createCodec", 2, create), JS_CFUNC_DEF("feed", 2, feed),
	JS_CFUNC_DEF("finish", 1, finish),	JS_CFUNC_DEF("nextChunk", 1, next),
	JS_CFUNC_DEF("destroy", 1, destroy),
};

JS_MODULE("native:codec", JS_EXPORTS(functions));
