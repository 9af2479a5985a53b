/* Service bindings: their part of a config, whom each one calls, and its fetch(). */
#include "workers/binding.h"

#include <errno.h>

#include "js/bulk.h"
#include "web/fetch/carrier.h"
#include "web/messaging/clone.h"
#include "workers/objects/classes.h"
#include "workers/services/internal.h"

#define MAX_PROPS MIB

BINDING_TYPE(service_binding);

static JSValue make_binding(JSContext *ctx, struct weft_str config)
{
	JS_AUTO JSValue entry = JS_ParseJSON(ctx, config.data, config.len, SERVICE_FIELD);

	if (JS_IsException(entry))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, SERVICES_MODULE("fetcher"), "makeBinding", 1, &entry);
}

static const struct binding_type service_binding = {
	.field = SERVICE_FIELD,
	.keys =
		(const struct binding_key[]){
			{ "binding", .required = true },
			{ "service", .required = true },
			{ .name = "entrypoint" },
			{ "props", .any = true },
			{ 0 },
		},
	.make = make_binding,
};

/* As in &struct service_request, on the ledger. @object counts if it has an identifier. */
struct service_address {
	struct weft_buf service, entrypoint, props, object_texts;
	struct object_address object;
};

static void address_finalize(JSRuntime *rt, void *data)
{
	struct service_address *address = data;

	weft_buf_free(&address->service);
	weft_buf_free(&address->entrypoint);
	weft_buf_free(&address->props);
	weft_buf_free(&address->object_texts);
}

JS_CLASS(service_address_class) = {
	.name = "ServiceAddress",
	.size = sizeof(struct service_address),
	.finalize = address_finalize,
};

static int keep_bytes(JSContext *ctx, struct weft_buf *field, struct weft_str bytes)
{
	field->ledger = js_ledger(ctx);
	js_bulk_add(field, bytes);
	if (!field->failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

static int keep_text(JSContext *ctx, struct weft_buf *field, JSValueConst value)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, value);

	return text.data ? keep_bytes(ctx, field, text) : -1;
}

static int keep_props(JSContext *ctx, struct weft_buf *field, JSValueConst props)
{
	struct web_clone *clone = web_serialize_replacing(ctx, props, JS_UNDEFINED, MAX_PROPS);
	int err = clone ? keep_bytes(ctx, field, web_clone_bytes(clone)) : -1;

	web_clone_free(clone);
	return err;
}

static JSValue new_address(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_address *address;
	JS_AUTO JSValue object = js_new(ctx, &service_address_class, JS_UNDEFINED, &address);

	if (JS_IsException(object) || keep_text(ctx, &address->service, argv[0]) ||
	    keep_text(ctx, &address->entrypoint, argv[1]) ||
	    (!js_is_nullish(argv[2]) && keep_props(ctx, &address->props, argv[2])))
		return JS_EXCEPTION;
	return js_take(&object);
}

/* It takes a service; a space, or for another function the name of a class; an identifier; a name. */
static JSValue new_object_address(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_address *address;
	JS_AUTO JSValue object = js_new(ctx, &service_address_class, JS_UNDEFINED, &address);
	JS_AUTO_STR struct weft_str id = js_to_usv_string(ctx, argv[2]);
	struct weft_buf *texts;
	size_t split;

	if (JS_IsException(object) || !id.data ||
	    (JS_ToBool(ctx, argv[0]) && keep_text(ctx, &address->service, argv[0])))
		return JS_EXCEPTION;
	if (!object_id_is_well_formed(id))
		return JS_ThrowTypeError(ctx, "Invalid Durable Object ID: must be 64 hex digits");
	texts = &address->object_texts;
	if (keep_text(ctx, texts, argv[1]))
		return JS_EXCEPTION;
	split = texts->len;
	if (JS_IsString(argv[3]) && keep_text(ctx, texts, argv[3]))
		return JS_EXCEPTION;
	*(address->service.len ? &address->object.class_name : &address->object.space) =
		(struct weft_str){ texts->data, split };
	/* As on Cloudflare, an object does not learn a name that is longer. */
	if (JS_IsString(argv[3]) && texts->len - split <= OBJECT_MAX_NAME)
		address->object.name = (struct weft_str){ texts->data + split, texts->len - split };
	memcpy(address->object.id, id.data, OBJECT_ID_LEN);
	return js_take(&object);
}

struct service_call *service_start(JSContext *ctx, const void *data,
				   struct service_request *request,
				   const struct weft_http_call_ops *ops, void *user)
{
	const struct service_address *address = data;
	struct function *function = function_of(ctx);
	struct call *from = function_current_call(function);

	/* A call is limited as a part of its request, and a module that loads would wait for itself. */
	if (!from) {
		if (request->http.content.pipe)
			weft_pipe_close(request->http.content.pipe);
		web_clone_free(request->message);
		ops->failed(user, -EPERM, "a service binding needs a request; use it in a handler");
		return NULL;
	}
	request->service = weft_buf_str(&address->service);
	request->entrypoint = weft_buf_str(&address->entrypoint);
	request->props = weft_buf_str(&address->props);
	request->object = address->object.id[0] ? &address->object : NULL;
	return function->source.services->start(from, request, ops, user);
}

void service_feed(JSContext *ctx, struct service_call *call, struct weft_pipe *pipe)
{
	function_of(ctx)->source.services->feed(call, pipe);
}

void service_leave(JSContext *ctx, struct service_call *call, int error)
{
	function_of(ctx)->source.services->leave(call, error);
}

void service_throw(JSContext *ctx, int error, struct weft_str message)
{
	JS_AUTO JSValue text = js_from_utf8(ctx, message);
	JSValue thrown;

	if (JS_IsException(text))
		return;
	thrown = js_builtin_call(ctx, SERVICES_MODULE("errors"),
				 error == -EREMOTE ? "thrownByHandler" : "failedCall", 1, &text);
	if (!JS_IsException(thrown))
		JS_Throw(ctx, thrown);
}

static void *carry(JSContext *ctx, JSValueConst address, const struct web_cargo *cargo,
		   const struct weft_http_call_ops *ops, void *user)
{
	struct service_request request = {
		.http = cargo->request,
		.host = cargo->host,
		.cf = cargo->cf,
		.secure = cargo->secure,
	};

	return service_start(ctx, js_unwrap(address, &service_address_class), &request, ops, user);
}

static void leave(JSContext *ctx, void *call, int error)
{
	service_leave(ctx, call, error);
}

static JSValue fetch_from(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct web_carrier carrier = { carry, leave, service_throw };

	if (!js_this(ctx, argv[0], &service_address_class))
		return JS_EXCEPTION;
	return web_fetch_via(ctx, &carrier, argv[0], argc - 1, argv + 1);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("newAddress", 3, new_address),
	JS_METHOD("newObjectAddress", 4, new_object_address),
	JS_METHOD("fetchFrom", 1, fetch_from),
};

JS_MODULE("native:services", JS_EXPORTS(functions));
