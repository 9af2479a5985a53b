/*
 * What Request and Response share: headers and a body.
 *
 * Neither is a JS object until a script asks for it. A body that is all in memory stays bytes, or
 * even the string that it was given as, until its stream is asked for.
 */
#ifndef WEFT_WEB_BODY_H
#define WEFT_WEB_BODY_H

#include "web/fetch/headers.h"

enum web_body_state {
	WEB_BODY_NULL,
	WEB_BODY_STRING, /* @value is the string */
	WEB_BODY_BYTES,	 /* @bytes lie in @block, in what @value keeps, or in an incoming request */
	WEB_BODY_STREAM, /* @value is the stream */
	WEB_BODY_USED,	 /* it was a string or bytes */
};

/* All zeroes is a null body. @block is from the ledger. */
struct web_body {
	enum web_body_state state;
	JSValue value;
	struct weft_str bytes;
	char *block;
};

/**
 * struct web_message - begins the data of a Request and of a Response
 * @list:    the headers, until there is a @headers object, which then has them
 * @signal:  a Request's. For a fetched Response, it fails a body that is still unread.
 * @fetched: it is such a Response
 */
struct web_message {
	struct web_header_list list;
	JSValue headers, signal;
	struct web_body body;
	bool fetched;
};

static inline struct web_header_list *web_message_list(struct web_message *message)
{
	struct web_headers *headers;

	if (!JS_IsObject(message->headers))
		return &message->list;
	headers = js_unwrap(message->headers, &web_headers_class);
	return &headers->list;
}

void web_message_free(JSRuntime *rt, struct web_message *message);
void web_message_mark(JSRuntime *rt, struct web_message *message, JS_MarkFunc *mark);

/** web_message_clone() - fill the empty @to; a stream is teed */
int web_message_clone(JSContext *ctx, struct web_message *to, struct web_message *from);

/** web_message_extract() - give it the body of a BodyInit, and that body's default Content-Type */
int web_message_extract(JSContext *ctx, struct web_message *message, JSValueConst init);

/** web_message_default_type() - add the header in the static @type, unless there is one */
int web_message_default_type(JSContext *ctx, struct web_message *message,
			     const struct weft_http_header *type);

/** web_body_copy() - make the null @body a copy of @bytes; 0 or -ENOMEM. Context: any stack. */
int web_body_copy(struct weft_ledger *ledger, struct web_body *body, struct weft_str bytes);

/** web_body_adopt() - make the null @body what @buf holds, and leave that empty */
int web_body_adopt(JSContext *ctx, struct web_body *body, struct weft_buf *buf);

/** web_body_set_stream() - make @body the @stream, which is consumed and may be JS_EXCEPTION */
int web_body_set_stream(JSContext *ctx, struct web_body *body, JSValue stream);

void web_body_free(JSRuntime *rt, struct web_body *body);

/** web_body_check_usable() - a TypeError if @body has been used or is locked */
int web_body_check_usable(JSContext *ctx, const struct web_body *body);

/** web_body_stream() - turn @body, which is not null, into a stream, if it is not one already */
int web_body_stream(JSContext *ctx, struct web_body *body);

/** web_body_move() - fill the null @to, and leave the usable @from used */
int web_body_move(JSContext *ctx, struct web_body *to, struct web_body *from);

/**
 * web_body_flatten() - if all of a usable @body is in memory, make its state _BYTES
 *
 * This consumes an untouched stream of bytes. A null body and any other stream are left alone.
 */
int web_body_flatten(JSContext *ctx, struct web_body *body);

/** web_body_clone() - fill the null @to with the same body as @from; a stream is teed */
int web_body_clone(JSContext *ctx, struct web_body *to, struct web_body *from);

/* Copying a body to its connection cannot be preempted, so one over this size is fed to a pipe. */
#define WEB_LARGE_BODY (2 * MIB)

/**
 * web_body_feed() - consume @body, which is all in memory, into a pipe as fast as that is read
 *
 * Return: the reading end, which must be passed on before any call to the engine; NULL if it threw.
 */
struct weft_pipe *web_body_feed(JSContext *ctx, struct web_body *body);

enum web_body_reader {
	WEB_READ_ARRAY_BUFFER,
	WEB_READ_BLOB,
	WEB_READ_BYTES,
	WEB_READ_FORM_DATA,
	WEB_READ_JSON,
	WEB_READ_TEXT,
};

/* The members below serve both classes, so each magic says which one `this` must be. */
#define WEB_OF_REQUEST 0
#define WEB_OF_RESPONSE 0x100

JSValue web_message_get_headers(JSContext *ctx, JSValueConst self, int magic);
JSValue web_message_get_body(JSContext *ctx, JSValueConst self, int magic);
JSValue web_message_get_used(JSContext *ctx, JSValueConst self, int magic);
JSValue web_message_read(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			 int magic);

#define WEB_MESSAGE_MEMBERS(of)                                                                    \
	JS_ATTRIBUTE_MAGIC("headers", web_message_get_headers, NULL, of),                          \
		JS_ATTRIBUTE_MAGIC("body", web_message_get_body, NULL, of),                        \
		JS_ATTRIBUTE_MAGIC("bodyUsed", web_message_get_used, NULL, of),                    \
		JS_METHOD_MAGIC("arrayBuffer", 0, web_message_read, (of) | WEB_READ_ARRAY_BUFFER), \
		JS_METHOD_MAGIC("blob", 0, web_message_read, (of) | WEB_READ_BLOB),                \
		JS_METHOD_MAGIC("bytes", 0, web_message_read, (of) | WEB_READ_BYTES),              \
		JS_METHOD_MAGIC("formData", 0, web_message_read, (of) | WEB_READ_FORM_DATA),       \
		JS_METHOD_MAGIC("json", 0, web_message_read, (of) | WEB_READ_JSON),                \
		JS_METHOD_MAGIC("text", 0, web_message_read, (of) | WEB_READ_TEXT)

static inline struct web_message *web_message_this(JSContext *ctx, JSValueConst self, int magic)
{
	return js_this(ctx, self,
		       magic & WEB_OF_RESPONSE ? &web_response_class : &web_request_class);
}

/** web_message_heed_abort() - error the unread body of a fetched Response whose signal has aborted */
int web_message_heed_abort(JSContext *ctx, struct web_message *message);

#endif
