/* Implements TextDecoder. */
#include "js/bulk.h"
#include "js/module.h"
#include "web/encoding/decoder.h"
#include "web/encoding/encoding.h"

/* A converter's own memory; its table is shared and mapped from ICU's library. */
#define CONVERTER_SIZE 512

/**
 * struct text_decoder
 * @streaming: the latest call left its stream open
 * @started:   the stream has given some text, so a byte order mark is no longer one
 * @held:      the start of a sequence that the next call may complete
 */
struct text_decoder {
	struct web_decoder decoder;
	bool fatal, ignore_bom, streaming, started;
	uint8_t held[4], held_len;
};

extern struct js_class web_text_decoder_class;

static void close_converter(void *converter)
{
	ucnv_close(converter);
}

static int open_tables(JSContext *ctx, struct web_decoder *decoder)
{
	const char *const *names = decoder->encoding->tables;

	for (size_t i = 0; i < ARRAY_SIZE(decoder->tables) && names[i]; i++) {
		UErrorCode status = U_ZERO_ERROR;
		UConverter *converter = ucnv_open(names[i], &status);

		if (!converter) {
			JS_ThrowRangeError(ctx, "TextDecoder: ICU cannot open its %s table: %s",
					   names[i], u_errorName(status));
			return -1;
		}
		ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
		if (js_native_hold(ctx, &decoder->tables[i], converter, close_converter,
				   CONVERTER_SIZE))
			return -1;
	}
	return 0;
}

static JSValue decoder_construct(JSContext *ctx, JSValueConst new_target, int argc,
				 JSValueConst *argv)
{
	const struct web_encoding *encoding = &web_utf8_encoding;
	JS_AUTO_STR struct weft_str label = { 0 };
	JS_AUTO JSValue self = JS_UNDEFINED;
	struct text_decoder *text;
	int fatal, ignore_bom;

	if (!JS_IsUndefined(js_arg(argc, argv, 0))) {
		label = js_to_dom_string(ctx, argv[0]);
		if (!label.data)
			return JS_EXCEPTION;
		encoding = web_encoding_find(label);
	}
	fatal = js_member_bool(ctx, js_arg(argc, argv, 1), "fatal");
	ignore_bom = fatal < 0 ? -1 : js_member_bool(ctx, js_arg(argc, argv, 1), "ignoreBOM");
	if (ignore_bom < 0)
		return JS_EXCEPTION;
	if (!encoding)
		return JS_ThrowRangeError(ctx, "TextDecoder: '%.64s' is not a supported encoding",
					  label.data);

	self = js_new(ctx, &web_text_decoder_class, new_target, &text);
	if (JS_IsException(self))
		return JS_EXCEPTION;
	text->decoder.encoding = encoding;
	text->fatal = fatal;
	text->ignore_bom = ignore_bom;
	return open_tables(ctx, &text->decoder) ? JS_EXCEPTION : js_take(&self);
}

static void decoder_finalize(JSRuntime *rt, void *data)
{
	struct text_decoder *text = data;

	for (size_t i = 0; i < ARRAY_SIZE(text->decoder.tables); i++)
		js_native_drop(&text->decoder.tables[i]);
}

static struct weft_str name_of(const struct web_encoding *encoding)
{
	return (struct weft_str){ encoding->labels + 1, strcspn(encoding->labels + 1, " ") };
}

static bool may_have_bom(const struct web_encoding *encoding)
{
	return encoding->next == web_decode_utf8 || encoding->next == web_decode_utf16be ||
	       encoding->next == web_decode_utf16le;
}

static JSValue give(JSContext *ctx, struct text_decoder *text, struct weft_str utf8)
{
	if (utf8.len && !text->started) {
		text->started = true;
		if (!text->ignore_bom && may_have_bom(text->decoder.encoding))
			utf8 = web_strip_bom(utf8);
	}
	return js_from_utf8(ctx, utf8);
}

/* Return: false at an error that is fatal. */
static bool transcode(struct text_decoder *text, struct weft_str input, struct weft_buf *out)
{
	const uint8_t *bytes = (const uint8_t *)input.data;
	struct web_decoder *decoder = &text->decoder;
	size_t at = 0, pause = WEB_DECODE_BATCH;

	while (at < input.len && !out->failed) {
		size_t left = input.len - at;
		struct web_sequence next = decoder->encoding->next(decoder, bytes + at, left);

		if (!next.len && !decoder->last) {
			memcpy(text->held, bytes + at, left);
			text->held_len = left;
			break;
		}
		if (next.code == WEB_DECODE_ERROR && text->fatal)
			return false;
		if (next.code != WEB_DECODE_NOTHING)
			web_utf8_put(out, next.code == WEB_DECODE_ERROR ? 0xfffd : next.code);
		if (next.mark)
			web_utf8_put(out, next.mark);
		at += next.len ?: left;
		if (at >= pause) {
			pause = at + WEB_DECODE_BATCH;
			weft_preempt_point();
		}
	}
	return true;
}

static JSValue decode(JSContext *ctx, struct text_decoder *text, struct weft_str input, bool stream)
{
	WEFT_AUTO_BUF struct weft_buf joined = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	struct weft_str name;

	if (!text->streaming) {
		text->started = text->decoder.escaped = false;
		text->decoder.mode = 0;
	}
	text->streaming = stream;
	text->decoder.last = !stream;

	if (text->held_len) {
		weft_buf_add(&joined, text->held, text->held_len);
		js_bulk_add(&joined, input);
		text->held_len = 0;
		if (joined.failed)
			return JS_ThrowOutOfMemory(ctx);
		input = weft_buf_str(&joined);
	}
	if (text->decoder.encoding == &web_utf8_encoding) {
		size_t valid = web_utf8_span(input);

		if (likely(valid == input.len))
			return give(ctx, text, input);
		js_bulk_add(&out, (struct weft_str){ input.data, valid });
		input = (struct weft_str){ input.data + valid, input.len - valid };
	}
	if (transcode(text, input, &out))
		return out.failed ? JS_ThrowOutOfMemory(ctx) : give(ctx, text, weft_buf_str(&out));

	name = name_of(text->decoder.encoding);
	return JS_ThrowTypeError(ctx, "TextDecoder: the data is not valid %.*s", (int)name.len,
				 name.data);
}

static JSValue decoder_decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct text_decoder *text = js_this(ctx, self, &web_text_decoder_class);
	struct weft_str input = WEFT_STR("");
	int stream;

	if (!text)
		return JS_EXCEPTION;
	/* Reading the options may detach the input. */
	stream = js_member_bool(ctx, js_arg(argc, argv, 1), "stream");
	if (stream < 0)
		return JS_EXCEPTION;
	if (!JS_IsUndefined(js_arg(argc, argv, 0)) && js_to_bytes(ctx, argv[0], &input))
		return JS_EXCEPTION;
	return decode(ctx, text, input, stream);
}

enum {
	ATTRIBUTE_ENCODING,
	ATTRIBUTE_FATAL,
	ATTRIBUTE_IGNORE_BOM
};

static JSValue decoder_get(JSContext *ctx, JSValueConst self, int attribute)
{
	struct text_decoder *text = js_this(ctx, self, &web_text_decoder_class);

	if (!text)
		return JS_EXCEPTION;
	if (attribute == ATTRIBUTE_ENCODING)
		return js_from_utf8(ctx, name_of(text->decoder.encoding));
	return JS_NewBool(ctx, attribute == ATTRIBUTE_FATAL ? text->fatal : text->ignore_bom);
}

static const JSCFunctionListEntry decoder_members[] = {
	JS_ATTRIBUTE_MAGIC("encoding", decoder_get, NULL, ATTRIBUTE_ENCODING),
	JS_ATTRIBUTE_MAGIC("fatal", decoder_get, NULL, ATTRIBUTE_FATAL),
	JS_ATTRIBUTE_MAGIC("ignoreBOM", decoder_get, NULL, ATTRIBUTE_IGNORE_BOM),
	JS_METHOD("decode", 0, decoder_decode),
};

JS_CLASS(web_text_decoder_class) = {
	.name = "TextDecoder",
	.size = sizeof(struct text_decoder),
	.construct = decoder_construct,
	.finalize = decoder_finalize,
	JS_MEMBERS(decoder_members),
};

static JSValue native_create(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return decoder_construct(ctx, JS_UNDEFINED, argc, argv);
}

static JSValue native_decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct text_decoder *text = js_this(ctx, argv[0], &web_text_decoder_class);
	struct weft_str input;

	if (!text || js_to_bytes(ctx, argv[1], &input))
		return JS_EXCEPTION;
	return decode(ctx, text, input, true);
}

static JSValue native_flush(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return decoder_decode(ctx, argv[0], 0, NULL);
}

static const JSCFunctionListEntry decoder_functions[] = {
	JS_CFUNC_DEF("createDecoder", 2, native_create),
	JS_CFUNC_DEF("decode", 2, native_decode),
	JS_CFUNC_DEF("flush", 1, native_flush),
};

JS_MODULE("native:text-decoder", JS_EXPORTS(decoder_functions));
JS_GLOBAL("TextDecoder", JS_IN_ALL, .class = &web_text_decoder_class);
JS_GLOBAL("TextDecoderStream", JS_IN_ALL, .module = "web/encoding/streams.js");
