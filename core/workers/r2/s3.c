/* "native:r2-s3": requests to the operator's S3 store, for s3.js. See native.d.ts. */
#include <errno.h>

#include "js/bulk.h"
#include "js/gate.h"
#include "js/module.h"
#include "store/s3/exchange.h"
#include "store/s3/names.h"
#include "store/s3/xml.h"
#include "web/fetch/network.h"
#include "web/fetch/turn.h"
#include "web/streams/streams.h"
#include "workers/r2/fields.h"
#include "workers/storage/job.h"

/* Expat reads this much in a small part of a slice. */
#define XML_PIECE (16 * KIB)
#define XML_MEMORY (64 * KIB)

/* clang-format off */
static const char *const action_names[] = {
	[S3_HEAD] = "head", [S3_GET] = "get", [S3_LIST] = "list", [S3_LIST_PARTS] = "listParts",
	[S3_PUT] = "put", [S3_DELETE] = "delete", [S3_CREATE_UPLOAD] = "createUpload",
	[S3_PUT_PART] = "putPart", [S3_COMPLETE] = "complete", [S3_ABORT] = "abort", NULL,
};

static const char *const sent_fields[S3_SENT_HEADERS] = {
	[S3_IF_MATCH] = "ifMatch", [S3_IF_NONE_MATCH] = "ifNoneMatch", [S3_RANGE] = "range",
	[S3_METADATA] = "metadata",
};

static const char *const kept_fields[S3_KEPT_HEADERS] = {
	[S3_ETAG] = "etag", [S3_LENGTH] = "length", [S3_CONTENT_RANGE] = "range",
	[S3_MODIFIED] = "modified", [S3_KEPT_METADATA] = "metadata",
};
/* clang-format on */

/* It takes one of the turns of fetch(), which bounds its realm's connections. */
struct s3_op {
	struct js_op op;
	struct s3_exchange exchange;
	struct web_turn turn;
	struct vault *vault;
	bool started, replied;
};

/* The reply. */

static int parse_answer(JSContext *ctx, struct s3_exchange *exchange, struct weft_buf *elements)
{
	__attribute__((cleanup(js_native_drop))) struct js_native xml = { 0 };
	struct weft_str rest = weft_buf_str(&exchange->body);
	int err = 0;

	if (js_native_hold(ctx, &xml, s3_xml_new(weft_buf_str(&exchange->folder), elements),
			   s3_xml_free, XML_MEMORY))
		return -1;
	while (!err && rest.len) {
		struct weft_str piece = { rest.data, min(rest.len, XML_PIECE) };

		rest = (struct weft_str){ rest.data + piece.len, rest.len - piece.len };
		err = s3_xml_feed(xml.ptr, piece, !rest.len);
		weft_preempt_point();
	}
	if (err == -ENOMEM) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	/* What a malformed answer lacks is then missed, and its status still tells of an error. */
	if (err)
		elements->len = 0;
	return 0;
}

static int set_item(JSContext *ctx, JSValueConst list, uint32_t index, struct weft_str text)
{
	JSValue value = js_from_utf8(ctx, text);

	return JS_IsException(value) ||
	       JS_DefinePropertyValueUint32(ctx, list, index, value, JS_PROP_C_W_E) < 0;
}

static JSValue to_elements(JSContext *ctx, struct s3_exchange *exchange)
{
	WEFT_AUTO_BUF struct weft_buf elements = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue list = JS_NewArray(ctx);
	struct s3_element element;

	if (JS_IsException(list) || (exchange->body.len && parse_answer(ctx, exchange, &elements)))
		return JS_EXCEPTION;
	for (uint32_t i = 0, at = 0; at < elements.len; i += 2, at += element.len) {
		memcpy(&element, elements.data + at, sizeof(element));
		at += sizeof(element);
		if (set_item(ctx, list, i, weft_str_of(s3_element_names[element.name])) ||
		    set_item(ctx, list, i + 1,
			     (struct weft_str){ elements.data + at, element.len }))
			return JS_EXCEPTION;
		js_bulk_slow_step(i / 2);
	}
	return js_take(&list);
}

static JSValue to_body(JSContext *ctx, struct s3_exchange *exchange)
{
	struct weft_pipe *pipe = exchange->download;

	exchange->download = NULL;
	return pipe ? web_stream_from_pipe(ctx, pipe) :
		      web_stream_from_bytes(ctx, weft_buf_str(&exchange->body), JS_UNDEFINED);
}

static JSValue to_reply(JSContext *ctx, struct s3_exchange *exchange)
{
	bool has_body = exchange->action == S3_GET && exchange->status / 100 == 2;
	JS_AUTO JSValue reply = JS_UNDEFINED;

	if (exchange->error)
		return JS_ThrowPlainError(ctx, "%s", exchange->cause);
	reply = JS_NewObjectProto(ctx, JS_NULL);
	if (JS_IsException(reply) ||
	    r2_set_field(ctx, reply, "status", JS_NewInt32(ctx, exchange->status)) ||
	    r2_set_field(ctx, reply, has_body ? "body" : "elements",
			 has_body ? to_body(ctx, exchange) : to_elements(ctx, exchange)))
		return JS_EXCEPTION;
	for (int i = 0; i < S3_KEPT_HEADERS; i++) {
		if (r2_set_field(ctx, reply, kept_fields[i], js_from_buf(ctx, &exchange->kept[i])))
			return JS_EXCEPTION;
	}
	return js_take(&reply);
}

/* The operation. */

static void changed(struct s3_exchange *exchange)
{
	struct s3_op *s3 = container_of(exchange, struct s3_op, exchange);

	if (exchange->ended)
		web_turn_end(&s3->turn);
	js_op_wake(&s3->op);
}

static void start(struct s3_op *s3)
{
	s3->started = true;
	if (s3->turn.granted)
		s3_exchange_start(&s3->exchange, web_http_client());
	else
		s3_exchange_fail(&s3->exchange, -EBUSY,
				 "the function has too many fetches and R2 operations under way");
}

static void run(struct js_op *op)
{
	struct s3_op *s3 = container_of(op, struct s3_op, op);
	struct s3_exchange *exchange = &s3->exchange;

	if (!s3->started)
		start(s3);
	if (exchange->answered && !s3->replied) {
		s3->replied = true;
		vault_count(s3->vault, STORE_R2, exchange->action >= S3_PUT,
			    exchange->error || exchange->status >= 500 || exchange->status == 403);
		weft_op_hold(&op->base, false);
		js_promise_settle(op->ctx, &op->promise, to_reply(op->ctx, exchange));
	}
	if (exchange->ended)
		js_op_end(op);
}

static void stop(struct js_op *op)
{
	struct s3_op *s3 = container_of(op, struct s3_op, op);

	s3_exchange_stop(&s3->exchange);
	web_turn_end(&s3->turn);
}

static void drop(struct js_op *op)
{
	s3_exchange_clear(&container_of(op, struct s3_op, op)->exchange);
}

static const struct js_op_type s3_op_type = {
	.size = sizeof(struct s3_op),
	.source = WEFT_SOURCE_PUMP,
	.run = run,
	.stop = stop,
	.drop = drop,
};

/* The request. */

static int throw_bad_target(JSContext *ctx, int error)
{
	if (error == -ENOMEM)
		JS_ThrowOutOfMemory(ctx);
	else if (error == -ENAMETOOLONG)
		JS_ThrowRangeError(ctx, "its name in the object store would have over %d bytes",
				   S3_MAX_NAME);
	else if (error == -ENOENT)
		JS_ThrowSyntaxError(ctx, "no upload can have that identifier");
	else
		JS_ThrowTypeError(ctx, "the request cannot be sent to the object store");
	return -1;
}

static int aim(JSContext *ctx, struct s3_op *s3, enum s3_action action, JSValueConst given)
{
	struct weft_ledger *ledger = js_ledger(ctx);
	WEFT_AUTO_BUF struct weft_buf bucket = { .ledger = ledger }, key = { .ledger = ledger };
	WEFT_AUTO_BUF struct weft_buf upload = { .ledger = ledger }, after = { .ledger = ledger };
	struct s3_target target = { .action = action,
				    .tenant = weft_str_of(vault_name(s3->vault)) };
	int has_after = r2_text_field(ctx, given, "after", 4 * KIB, &after), err;
	int64_t beyond = 0;

	if (has_after < 0 || r2_text_field(ctx, given, "bucket", KIB, &bucket) < 0 ||
	    r2_text_field(ctx, given, "key", KIB, &key) < 0 ||
	    r2_text_field(ctx, given, "upload", KIB, &upload) < 0 ||
	    r2_number_field(ctx, given, "beyond", &beyond) ||
	    r2_number_field(ctx, given, "number", &target.number))
		return -1;
	for (int i = 0; i < S3_SENT_HEADERS; i++) {
		if (r2_text_field(ctx, given, sent_fields[i], R2_MAX_TEXT, &s3->exchange.sent[i]) <
		    0)
			return -1;
	}
	target.bucket = weft_buf_str(&bucket);
	target.key = weft_buf_str(&key);
	target.upload = weft_buf_str(&upload);
	target.after = has_after ? weft_buf_str(&after) : (struct weft_str){ 0 };
	target.beyond = beyond;
	err = s3_exchange_aim(&s3->exchange, &target);
	return err ? throw_bad_target(ctx, err) : 0;
}

static int take_body(JSContext *ctx, struct s3_exchange *exchange, JSValueConst body, int64_t size)
{
	struct weft_str bytes;

	if (JS_IsUndefined(body))
		return 0;
	if (web_is_stream(body)) {
		exchange->from = weft_pipe_create(js_io(), max(size, 0));
		return exchange->from ?
			       web_stream_pump(ctx, body, exchange->from, NULL, JS_UNDEFINED) :
			       throw_bad_target(ctx, -ENOMEM);
	}
	if (r2_borrow_piece(ctx, body, &bytes))
		return -1;
	js_bulk_add(&exchange->body, bytes);
	return exchange->body.failed ? throw_bad_target(ctx, -ENOMEM) : 0;
}

static JSValue prepare(JSContext *ctx, struct s3_op *s3, enum s3_action action, JSValueConst *argv)
{
	JS_AUTO JSValue promise = js_promise_new(ctx, &s3->op.promise);
	int64_t size = 0;

	if (JS_IsException(promise) || r2_number_field(ctx, argv[1], "size", &size) ||
	    aim(ctx, s3, action, argv[1]) || take_body(ctx, &s3->exchange, argv[2], size) ||
	    web_turn_ask(&s3->turn, &s3->op))
		return JS_EXCEPTION;
	if (s3->turn.granted)
		start(s3);
	return js_take(&promise);
}

static JSValue ask_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int action = js_to_enum(ctx, argv[0], action_names, "the action");
	struct vault *vault = action < 0 ? NULL : storage_vault(ctx);
	JSValue promise;
	struct s3_op *s3;

	if (!vault)
		return JS_EXCEPTION;
	/* A kill stops the exchange, which must be set up by then. */
	weft_preempt_disable();
	s3 = js_op_new(ctx, &s3_op_type);
	if (s3)
		s3_exchange_init(&s3->exchange, s3_chosen(), js_ledger(ctx), changed);
	weft_preempt_enable();
	if (!s3)
		return JS_EXCEPTION;
	s3->vault = vault;
	promise = prepare(ctx, s3, action, argv);
	if (JS_IsException(promise))
		js_op_end(&s3->op);
	return promise;
}

static JSValue ask_store(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_gate_call(ctx, ask_now, self, argc, argv);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("askStore", 3, ask_store),
};

JS_MODULE("native:r2-s3", JS_EXPORTS(functions));
