/* Inside a worker: running its script, its global's own members, and reports to its creator. */
#include <unistd.h>

#include "js/module.h"
#include "web/messaging/worker.h"
#include "web/url/url.h"

/* A hidden MessagePort on the worker's end of its channel. */
JS_SLOT(inside_port);

static struct web_worker *worker_of(JSContext *ctx)
{
	return js_realm(ctx)->user;
}

struct web_clone *web_report_new(JSContext *ctx, JSValueConst error, bool is_rejection)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	JSValue fields[WEB_REPORT_FIELDS] = { [WEB_REPORT_IS_REJECTION] =
						      JS_NewBool(ctx, is_rejection) };
	JS_AUTO JSValue report = JS_UNDEFINED;

	web_error_describe(ctx, error, fields);
	js_format_error(ctx, error, &text);
	fields[WEB_REPORT_TEXT] = js_from_buf(ctx, &text);
	if (JS_IsException(fields[WEB_REPORT_TEXT]))
		fields[WEB_REPORT_TEXT] = JS_GetException(ctx);
	report = JS_NewArrayFrom(ctx, ARRAY_SIZE(fields), fields);
	return JS_IsException(report) ? NULL :
					web_serialize_for(ctx, report, JS_UNDEFINED, JS_UNDEFINED);
}

/* @report is NULL if making it threw, and then that is all there is to say. */
static void send_report(JSContext *ctx, struct web_clone *report, enum web_purpose purpose)
{
	if (!report) {
		JS_AUTO JSValue failure = JS_GetException(ctx);

		js_print_uncaught(ctx, failure, false);
		return;
	}
	/* A shared worker's errors are not events for those who connect to it. */
	report->purpose =
		purpose == WEB_FOR_ERROR && worker_of(ctx)->is_shared ? WEB_FOR_UNCAUGHT : purpose;
	web_port_send(ctx, js_unwrap(*js_slot(ctx, &inside_port), &web_port_class), report);
}

static void uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	send_report(realm->ctx, web_report_new(realm->ctx, error, is_rejection),
		    is_rejection ? WEB_FOR_UNCAUGHT : WEB_FOR_ERROR);
}

void web_worker_pass_on(JSContext *ctx, JSValueConst report, enum web_purpose purpose)
{
	JS_AUTO JSValue text = JS_GetPropertyUint32(ctx, report, WEB_REPORT_TEXT);
	int is_rejection =
		JS_ToBool(ctx, JS_GetPropertyUint32(ctx, report, WEB_REPORT_IS_REJECTION));
	struct js_realm *realm = js_realm(ctx);

	if (realm->ops->uncaught == uncaught)
		send_report(ctx, web_serialize_for(ctx, report, JS_UNDEFINED, JS_UNDEFINED),
			    purpose);
	else if (realm->ops->uncaught)
		realm->ops->uncaught(realm, text, is_rejection);
	else
		js_print_uncaught(ctx, text, is_rejection);
}

static void refuse_connections(struct web_worker *worker, const struct web_clone *report)
{
	struct web_clone *connections;

	web_shared_worker_retire(worker);
	connections = web_inbox_drain(&worker->connections, NULL);
	for (struct web_clone *each = connections; each; each = each->next) {
		struct web_clone *copy = web_attachment_count(each) > WEB_CONNECTION_ERRORS ?
						 web_clone_copy(report) :
						 NULL;

		if (!copy)
			continue;
		copy->purpose = WEB_FOR_LOAD_ERROR;
		web_end_send(web_attachment(each, WEB_CONNECTION_ERRORS)->ptr, copy);
	}
	web_clones_free(connections);
}

static void script_failed(JSContext *ctx, JSValueConst error)
{
	struct web_worker *worker = worker_of(ctx);
	struct web_clone *report;

	if (!worker->load_failed) {
		js_report(ctx, error);
		return;
	}
	report = web_report_new(ctx, error, false);
	if (report && worker->is_shared)
		refuse_connections(worker, report);
	send_report(ctx, report, WEB_FOR_LOAD_ERROR);
	weft_agent_close(weft_agent_self);
}

static JSValue load_module(struct js_realm *realm, const char *path)
{
	JSValue module = js_module_load_file(realm->ctx, path);

	worker_of(realm->ctx)->load_failed = JS_IsException(module);
	return module;
}

static void module_settled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data)
{
	if (rejected)
		js_report(ctx, result);
}

/* Return: anything but JS_EXCEPTION, unless it failed before its first `await`. */
static JSValue run_script(JSContext *ctx, struct web_worker *worker)
{
	JS_AUTO JSValue promise = JS_UNDEFINED;

	if (!worker->is_module) {
		WEFT_AUTO_BUF struct weft_buf path = { .ledger = js_ledger(ctx) };

		worker->load_failed =
			js_path_resolve(worker->path, "", &path) || access(path.data, R_OK);
		return js_script_run(ctx, worker->path);
	}
	promise = js_module_import(ctx, worker->path);
	if (JS_IsException(promise))
		return JS_EXCEPTION;
	if (JS_PromiseState(ctx, promise) == JS_PROMISE_FULFILLED)
		return JS_UNDEFINED;
	if (JS_PromiseState(ctx, promise) == JS_PROMISE_PENDING)
		return js_await(ctx, promise, module_settled, JS_UNDEFINED) ? JS_EXCEPTION :
									      JS_UNDEFINED;
	JS_PromiseMarkAsHandled(ctx, promise);
	return JS_Throw(ctx, JS_PromiseResult(ctx, promise));
}

static void receive(JSContext *ctx, JSValueConst port, struct web_clone *clone)
{
	web_fire_message(ctx, JS_UNDEFINED, clone);
}

static JSContext *boot(struct web_worker *worker)
{
	static const struct js_realm_ops ops = { .uncaught = uncaught, .load = load_module };
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = &worker->agent.agent.ledger };
	struct js_realm_config config = {
		.exposure = worker->is_shared ? JS_IN_SHARED_WORKER : JS_IN_DEDICATED_WORKER,
		.ops = &ops,
		.policy = worker->policy,
		.user = worker,
	};
	JSContext *ctx;
	JSValue port;

	js_path_to_url(worker->path, &url);
	config.base_url = weft_buf_cstr(&url);
	ctx = js_agent_boot(&worker->agent, &config);
	port = ctx ? web_port_new(ctx, &web_port_class, &worker->inside) : JS_EXCEPTION;
	if (JS_IsException(port))
		return NULL;
	*js_slot(ctx, &inside_port) = port;
	js_realm(ctx)->settings.origin = worker->has_origin ? &worker->origin : NULL;
	return ctx;
}

void web_worker_start(struct weft_task *task)
{
	struct web_worker *worker = container_of(task, struct web_worker, start);
	JSContext *ctx = boot(worker);
	struct weft_script script;
	JSValue result;

	if (!ctx) {
		weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
		return;
	}
	js_enter(ctx, &script, NULL);
	result = run_script(ctx, worker);
	if (JS_IsException(result)) {
		result = JS_GetException(ctx);
		script_failed(ctx, result);
	}
	JS_FreeValue(ctx, result);
	weft_script_clean_up(&script);
	if (worker->is_shared ? web_inbox_start(ctx, &worker->connections, JS_UNDEFINED, receive) :
				web_port_start(ctx, *js_slot(ctx, &inside_port), receive))
		js_report_exception(ctx);
}

static JSValue scope_post(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_port_post(ctx, *js_slot(ctx, &inside_port), argc, argv);
}

static JSValue scope_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (worker_of(ctx)->is_shared)
		web_shared_worker_retire(worker_of(ctx));
	weft_agent_close(weft_agent_self);
	return JS_UNDEFINED;
}

static JSValue import_script(JSContext *ctx, JSValueConst argument)
{
	WEFT_AUTO_BUF struct weft_buf path = { .ledger = js_ledger(ctx) };
	JS_AUTO_STR struct weft_str url = js_to_usv_string(ctx, argument);

	if (!url.data)
		return JS_EXCEPTION;
	if (js_path_resolve(worker_of(ctx)->path, url.data, &path))
		return JS_ThrowDOMException(ctx, "SyntaxError",
					    "importScripts: '%.100s' is not a local file",
					    url.data);
	if (access(path.data, R_OK))
		return JS_ThrowDOMException(ctx, "NetworkError", "importScripts: %.200s: %m",
					    path.data);
	return js_script_run(ctx, path.data);
}

static JSValue import_scripts(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (worker_of(ctx)->is_module)
		return JS_ThrowTypeError(ctx, "importScripts: a module worker must use import");
	for (int i = 0; i < argc; i++) {
		JS_AUTO JSValue result = import_script(ctx, argv[i]);

		if (JS_IsException(result))
			return JS_EXCEPTION;
	}
	return JS_UNDEFINED;
}

static JSValue make_name(JSContext *ctx)
{
	return JS_NewString(ctx, worker_of(ctx)->name);
}

static JSValue make_location(JSContext *ctx)
{
	JS_AUTO JSValue constructor = js_constructor(ctx, &web_url_class);
	JS_AUTO JSValue href = JS_NewString(ctx, js_realm(ctx)->settings.base_url);

	if (JS_IsException(constructor) || JS_IsException(href))
		return JS_EXCEPTION;
	return JS_CallConstructor(ctx, constructor, 1, &href);
}

static int scope_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	web_global_inherit(ctx, prototype);
	return 0;
}

#define SCOPE_CLASS(variable, name_, parent_, exposure)                                       \
	JS_CLASS(variable) = { .name = (name_), .parent = &(parent_), .setup = scope_setup }; \
	JS_GLOBAL(name_, exposure, .class = &(variable))

SCOPE_CLASS(web_scope_class, "WorkerGlobalScope", web_target_class, JS_IN_WORKER);
SCOPE_CLASS(web_dedicated_scope_class, "DedicatedWorkerGlobalScope", web_scope_class,
	    JS_IN_DEDICATED_WORKER);
SCOPE_CLASS(web_shared_scope_class, "SharedWorkerGlobalScope", web_scope_class,
	    JS_IN_SHARED_WORKER);

JS_GLOBAL("postMessage", JS_IN_DEDICATED_WORKER, .function = scope_post, .length = 1);
JS_GLOBAL("close", JS_IN_WORKER, .function = scope_close);
JS_GLOBAL("importScripts", JS_IN_WORKER, .function = import_scripts);
JS_GLOBAL("name", JS_IN_WORKER, .make = make_name);
JS_GLOBAL("location", JS_IN_WORKER, .make = make_location);
WEB_GLOBAL_HANDLER("onmessage", JS_IN_DEDICATED_WORKER, WEB_MESSAGE);
WEB_GLOBAL_HANDLER("onmessageerror", JS_IN_DEDICATED_WORKER, WEB_MESSAGEERROR);
WEB_GLOBAL_HANDLER("onconnect", JS_IN_SHARED_WORKER, WEB_CONNECT);
