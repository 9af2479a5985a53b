/* Making, copying and moving bodies. body_read.c consumes them. */
#include "web/fetch/body.h"

#include <errno.h>

#include "js/atoms.h"
#include "js/bulk.h"
#include "web/events/abort.h"
#include "web/fetch/fetch.h"
#include "web/files/files.h"
#include "web/snapshot.h"
#include "web/streams/streams.h"
#include "web/url/url.h"

static const struct weft_http_header text_type = {
	WEB_LITERAL("Content-Type"),
	WEB_LITERAL("text/plain;charset=UTF-8"),
};

static const struct weft_http_header urlencoded_type = {
	WEB_LITERAL("Content-Type"),
	WEB_LITERAL("application/x-www-form-urlencoded;charset=UTF-8"),
};

void web_body_free(JSRuntime *rt, struct web_body *body)
{
	if (body->block) {
		struct js_heap *heap = JS_GetRuntimeOpaque(rt);

		weft_ledger_free(heap->ledger, body->block);
	}
	if (JS_VALUE_HAS_REF_COUNT(body->value))
		JS_FreeValueRT(rt, body->value);
	*body = (struct web_body){ .state = body->state ? WEB_BODY_USED : WEB_BODY_NULL };
}

void web_message_free(JSRuntime *rt, struct web_message *message)
{
	if (message->list.capacity) {
		struct js_heap *heap = JS_GetRuntimeOpaque(rt);

		web_headers_free(heap->ledger, &message->list);
	}
	if (JS_IsObject(message->headers))
		JS_FreeValueRT(rt, message->headers);
	if (JS_IsObject(message->signal))
		JS_FreeValueRT(rt, message->signal);
	if (message->body.state)
		web_body_free(rt, &message->body);
}

void web_message_mark(JSRuntime *rt, struct web_message *message, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, message->headers, mark);
	JS_MarkValue(rt, message->signal, mark);
	JS_MarkValue(rt, message->body.value, mark);
}

int web_body_copy(struct weft_ledger *ledger, struct web_body *body, struct weft_str bytes)
{
	char *block = weft_ledger_alloc(ledger, bytes.len);

	if (!block)
		return -ENOMEM;
	if (bytes.len)
		js_bulk_memcpy(block, bytes.data, bytes.len);
	*body = (struct web_body){ .state = WEB_BODY_BYTES,
				   .bytes = { block, bytes.len },
				   .block = block };
	return 0;
}

static int copy_or_throw(JSContext *ctx, struct web_body *body, struct weft_str bytes)
{
	return web_check(ctx, web_body_copy(js_ledger(ctx), body, bytes));
}

int web_body_adopt(JSContext *ctx, struct web_body *body, struct weft_buf *buf)
{
	if (buf->failed)
		return web_check(ctx, -ENOMEM);
	*body = (struct web_body){ .state = WEB_BODY_BYTES,
				   .bytes = weft_buf_str(buf),
				   .block = buf->data };
	*buf = (struct weft_buf){ .ledger = buf->ledger };
	return 0;
}

int web_body_set_stream(JSContext *ctx, struct web_body *body, JSValue stream)
{
	if (JS_IsException(stream))
		return -1;
	web_body_free(JS_GetRuntime(ctx), body);
	body->state = WEB_BODY_STREAM;
	body->value = stream;
	return 0;
}

static bool is_used(const struct web_body *body)
{
	if (body->state == WEB_BODY_STREAM)
		return web_stream_disturbed(body->value);
	return body->state == WEB_BODY_USED;
}

int web_body_check_usable(JSContext *ctx, const struct web_body *body)
{
	if (is_used(body))
		JS_ThrowTypeError(ctx,
				  "the body has been used already; clone() it to use it twice");
	else if (body->state == WEB_BODY_STREAM && web_stream_locked(body->value))
		JS_ThrowTypeError(ctx, "the body's stream is locked to a reader");
	else
		return 0;
	return -1;
}

/* @keeper is consumed, and may be JS_EXCEPTION. It keeps *@bytes valid. */
static int set_shared(JSContext *ctx, struct web_body *body, JSValue keeper,
		      const struct weft_str *bytes)
{
	if (JS_IsException(keeper))
		return -1;
	web_body_free(JS_GetRuntime(ctx), body);
	*body = (struct web_body){ WEB_BODY_BYTES, keeper, *bytes, NULL };
	return 0;
}

static int share_if_long_text(JSContext *ctx, struct web_body *body)
{
	struct weft_str bytes;

	if (body->state != WEB_BODY_STRING || !web_is_long_text(ctx, body->value))
		return 0;
	return set_shared(ctx, body, web_snapshot_text(ctx, body->value, &bytes), &bytes);
}

int web_body_stream(JSContext *ctx, struct web_body *body)
{
	bool used = body->state == WEB_BODY_USED;
	JS_AUTO_STR struct weft_str text = { 0 };
	struct weft_str bytes;
	JSValueConst keeper;

	if (body->state == WEB_BODY_STREAM)
		return 0;
	if (share_if_long_text(ctx, body))
		return -1;
	bytes = used ? WEFT_STR("") : body->bytes;
	if (body->state == WEB_BODY_STRING) {
		bytes = text = js_to_usv_string(ctx, body->value);
		if (!text.data)
			return -1;
	}
	keeper = text.data ? JS_GetCStringHolder(text.data) : body->value;
	if (web_body_set_stream(ctx, body, web_stream_from_bytes(ctx, bytes, keeper)))
		return -1;
	if (used)
		web_stream_take_bytes(body->value, &bytes);
	return 0;
}

int web_body_flatten(JSContext *ctx, struct web_body *body)
{
	JS_AUTO_STR struct weft_str text = { 0 };
	JS_AUTO JSValue string = JS_UNDEFINED;

	if (body->state == WEB_BODY_STREAM && web_stream_take_bytes(body->value, &body->bytes))
		body->state = WEB_BODY_BYTES;
	if (share_if_long_text(ctx, body))
		return -1;
	if (body->state != WEB_BODY_STRING)
		return 0;
	string = js_take(&body->value);
	body->state = WEB_BODY_USED;
	text = js_to_usv_string(ctx, string);
	return text.data ? copy_or_throw(ctx, body, text) : -1;
}

static bool borrows(const struct web_body *body)
{
	return body->state == WEB_BODY_BYTES && !body->block && !JS_IsObject(body->value);
}

int web_body_move(JSContext *ctx, struct web_body *to, struct web_body *from)
{
	if (from->state == WEB_BODY_STREAM)
		return web_body_set_stream(ctx, to, web_stream_proxy(ctx, from->value));
	if (!borrows(from))
		*to = *from;
	else if (copy_or_throw(ctx, to, from->bytes))
		return -1;
	*from = (struct web_body){ .state = from->state ? WEB_BODY_USED : WEB_BODY_NULL };
	return 0;
}

int web_body_clone(JSContext *ctx, struct web_body *to, struct web_body *from)
{
	JSValue branches[2];

	if (from->state == WEB_BODY_STREAM) {
		if (web_stream_tee(ctx, from->value, branches))
			return -1;
		web_body_set_stream(ctx, from, branches[0]);
		return web_body_set_stream(ctx, to, branches[1]);
	}
	if (from->block || borrows(from))
		return copy_or_throw(ctx, to, from->bytes);
	*to = *from;
	JS_DupValue(ctx, to->value);
	return 0;
}

int web_message_clone(JSContext *ctx, struct web_message *to, struct web_message *from)
{
	const struct web_header_list *list = web_message_list(from);

	if (web_body_check_usable(ctx, &from->body) ||
	    web_check(ctx, web_headers_copy(js_ledger(ctx), &to->list, list)))
		return -1;
	to->list.guard = list->guard;
	to->list.immutable = list->immutable;
	return web_body_clone(ctx, &to->body, &from->body);
}

int web_message_default_type(JSContext *ctx, struct web_message *message,
			     const struct weft_http_header *type)
{
	struct web_header_list *list = &message->list;

	if (list->count || list->capacity)
		return web_check(
			ctx, web_headers_default(js_ledger(ctx), list, type->name, type->value));
	web_headers_borrow(list, type, 1);
	return 0;
}

static int copy_default_type(JSContext *ctx, struct web_message *message, struct weft_str type)
{
	/* That of a File from a multipart body is whatever its sender wrote. */
	if (!type.len || !web_is_header_value(type))
		return 0;
	return web_check(ctx, web_headers_default(js_ledger(ctx), &message->list, text_type.name,
						  web_http_trim(type)));
}

static int extract_string(JSContext *ctx, struct web_message *message, JSValueConst init)
{
	JSValue string = JS_IsString(init) ? JS_DupValue(ctx, init) : JS_ToString(ctx, init);

	if (JS_IsException(string))
		return -1;
	message->body.state = WEB_BODY_STRING;
	message->body.value = string;
	return web_message_default_type(ctx, message, &text_type);
}

/* Node.js and workerd take an async iterable, such as a Node stream, of which the standard makes text. */
static int extract_other(JSContext *ctx, struct web_message *message, JSValueConst init)
{
	JS_AUTO JSValue method = JS_GetProperty(ctx, init, JS_ATOM_Symbol_asyncIterator);

	if (JS_IsException(method))
		return -1;
	if (!JS_IsFunction(ctx, method))
		return extract_string(ctx, message, init);
	return web_body_set_stream(ctx, &message->body, web_stream_from_iterable(ctx, init));
}

static int extract_buffer(JSContext *ctx, struct web_body *body, JSValueConst init)
{
	struct weft_str bytes;

	if (js_to_bytes(ctx, init, &bytes))
		return -1;
	if (bytes.len <= WEB_SNAPSHOT_SIZE)
		return copy_or_throw(ctx, body, bytes);
	return set_shared(ctx, body, web_snapshot(ctx, &bytes), &bytes);
}

static int extract_object(JSContext *ctx, struct web_message *message, JSValueConst init)
{
	WEFT_AUTO_BUF struct weft_buf encoded = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf form_type = { .ledger = js_ledger(ctx) };
	struct web_body *body = &message->body;
	struct weft_str bytes, type;

	if (web_is_stream(init)) {
		web_body_set_stream(ctx, body, JS_DupValue(ctx, init));
		return web_body_check_usable(ctx, body);
	}
	if (js_is_buffer_source(init))
		return extract_buffer(ctx, body, init);
	if (web_blob_get(init, &bytes, &type)) {
		*body = (struct web_body){ WEB_BODY_BYTES, JS_DupValue(ctx, init), bytes, NULL };
		return copy_default_type(ctx, message, type);
	}
	if (web_is_form_data(init)) {
		if (web_form_data_encode(ctx, init, &encoded, &form_type) ||
		    web_body_adopt(ctx, body, &encoded))
			return -1;
		return copy_default_type(ctx, message, weft_buf_str(&form_type));
	}
	if (web_search_params_serialize(init, &encoded)) {
		if (web_body_adopt(ctx, body, &encoded))
			return -1;
		return web_message_default_type(ctx, message, &urlencoded_type);
	}
	return extract_other(ctx, message, init);
}

int web_message_extract(JSContext *ctx, struct web_message *message, JSValueConst init)
{
	if (JS_IsObject(init))
		return extract_object(ctx, message, init);
	return js_is_nullish(init) ? 0 : extract_string(ctx, message, init);
}

int web_message_heed_abort(JSContext *ctx, struct web_message *message)
{
	JS_AUTO JSValue signal = JS_UNDEFINED;

	if (!message->fetched || !JS_IsObject(message->signal) ||
	    !web_signal_aborted(message->signal))
		return 0;
	signal = js_take(&message->signal);
	if (!message->body.state || is_used(&message->body))
		return 0;
	if (web_body_stream(ctx, &message->body))
		return -1;
	return web_stream_error(ctx, message->body.value, web_signal_reason(signal));
}

bool web_request_aborted_with(JSValueConst request, JSValueConst error)
{
	const struct web_message *message = js_unwrap(request, &web_request_class);

	return message && JS_IsObject(message->signal) && web_signal_aborted(message->signal) &&
	       JS_IsObject(error) && JS_VALUE_IS_SAME(web_signal_reason(message->signal), error);
}

JSValue web_message_get_headers(JSContext *ctx, JSValueConst self, int magic)
{
	struct web_message *message = web_message_this(ctx, self, magic);

	if (!message)
		return JS_EXCEPTION;
	if (!JS_IsObject(message->headers)) {
		JSValue headers = web_headers_adopt(ctx, &message->list);

		if (JS_IsException(headers))
			return headers;
		message->headers = headers;
	}
	return JS_DupValue(ctx, message->headers);
}

JSValue web_message_get_body(JSContext *ctx, JSValueConst self, int magic)
{
	struct web_message *message = web_message_this(ctx, self, magic);

	if (message && !message->body.state)
		return JS_NULL;
	if (!message || web_message_heed_abort(ctx, message) ||
	    web_body_stream(ctx, &message->body))
		return JS_EXCEPTION;
	return JS_DupValue(ctx, message->body.value);
}

JSValue web_message_get_used(JSContext *ctx, JSValueConst self, int magic)
{
	struct web_message *message = web_message_this(ctx, self, magic);

	return message ? JS_NewBool(ctx, is_used(&message->body)) : JS_EXCEPTION;
}
