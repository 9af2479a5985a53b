/*
 * A function's fetch(), called without the network, in one agent for each worker.
 *
 * The agent may be set aside in any engine call, and a request cancelled meanwhile. So script holds
 * a request only by a serial number, and what it finds is reported from the scheduler's stack.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "js/module.h"
#include "traffic.h"
#include "web/fetch/fetch.h"

#define MEMORY_LIMIT (128 * MIB)

/**
 * struct js_request
 * @pending: its place in &js_state.pending while the handler's answer is wanted
 * @error:   the handler failed, and @message says how
 */
struct js_request {
	struct exchange exchange;
	struct weft_task call;
	struct weft_defer report;
	struct weft_list pending;
	int64_t serial;
	bool error;
	char message[MESSAGE_SIZE];
};

/* @loaded reports the end of the import, which failed if there is a @load_error. */
struct js_state {
	struct js_agent agent;
	struct worker *worker;
	struct traffic traffic;
	struct weft_task load;
	struct weft_defer loaded;
	struct weft_timer load_timeout;
	struct weft_list pending;
	int64_t serials;
	JSValue exported, handler, env, context;
	bool alive;
	char load_error[MESSAGE_SIZE];
};

/* Which request a response is for. */
struct ticket {
	struct js_state *state;
	int64_t serial;
};

static struct js_state *state_of(JSContext *ctx)
{
	return container_of(js_realm(ctx)->heap->agent, struct js_state, agent);
}

static void describe(JSContext *ctx, JSValueConst error, char message[MESSAGE_SIZE])
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };

	js_format_error(ctx, error, &text);
	snprintf(message, MESSAGE_SIZE, "%s", weft_buf_cstr(&text) ?: strerror(ENOMEM));
}

/* The request, whose report is now queued; or NULL if it was cancelled. */
static struct js_request *claim(struct ticket ticket)
{
	struct js_request *js;

	weft_list_for_each(js, &ticket.state->pending, pending) {
		if (js->serial != ticket.serial)
			continue;
		weft_list_del(&js->pending);
		weft_defer(ticket.state->worker->io, &js->report);
		return js;
	}
	return NULL;
}

static void take_response(void *user, const struct weft_http_response *response)
{
	struct js_request *js = claim(*(struct ticket *)user);

	if (js)
		exchange_take(&js->exchange, response);
	else if (response->content.pipe)
		weft_pipe_close(response->content.pipe);
}

static void take_error(JSContext *ctx, struct ticket ticket, JSValueConst error)
{
	char message[MESSAGE_SIZE];
	struct js_request *js;

	describe(ctx, error, message);
	js = claim(ticket);
	if (!js)
		return;
	js->error = true;
	memcpy(js->message, message, sizeof(message));
}

static void take_exception(JSContext *ctx, struct ticket ticket)
{
	JS_AUTO JSValue error = JS_GetException(ctx);

	take_error(ctx, ticket, error);
}

static void handled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst serial)
{
	struct ticket ticket = { .state = state_of(ctx) };
	struct web_reply reply = { .send = take_response,
				   .user = &ticket,
				   .request = &ticket.state->traffic.message };

	JS_ToInt64(ctx, &ticket.serial, serial);
	if (rejected)
		take_error(ctx, ticket, result);
	else if (web_response_send(ctx, result, &reply))
		take_exception(ctx, ticket);
}

static void call_handler(struct weft_task *task)
{
	struct js_request *js = container_of(task, struct js_request, call);
	struct js_state *state = js->exchange.request.worker->engine_state;
	struct weft_http_request *message = traffic_next(&state->traffic);
	struct ticket ticket = { state, js->serial };
	JSContext *ctx = state->agent.realm->ctx;
	JSValue argv[] = { web_request_from_http(ctx, message, message->content.headers[0].value,
						 state->worker->job->url.https),
			   state->env, state->context };
	JS_AUTO JSValue result = JS_EXCEPTION;

	if (!JS_IsException(argv[0]))
		result = js_call(ctx, state->handler, state->exported, ARRAY_SIZE(argv), argv);
	if (JS_IsException(result) ||
	    js_await(ctx, result, handled, JS_NewInt64(ctx, ticket.serial)))
		take_exception(ctx, ticket);
	if (!JS_IsException(argv[0]))
		web_request_detach(ctx, argv[0]);
}

static void report(struct weft_defer *defer)
{
	struct js_request *js = container_of(defer, struct js_request, report);

	if (js->error)
		request_failed(&js->exchange.request, ERROR_SCRIPT, -EIO, js->message);
	else
		exchange_finish(&js->exchange);
}

/* Nothing ends a request's work here, so there is nothing to hold open. */
static JSValue ignore(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_UNDEFINED;
}

static bool find_handler(JSContext *ctx, struct js_state *state, JSValueConst exports)
{
	static const JSCFunctionListEntry methods[] = {
		JS_CFUNC_DEF("waitUntil", 1, ignore),
		JS_CFUNC_DEF("passThroughOnException", 0, ignore),
	};

	state->exported = JS_GetPropertyStr(ctx, exports, "default");
	if (JS_IsObject(state->exported))
		state->handler = JS_GetPropertyStr(ctx, state->exported, "fetch");
	state->env = JS_NewObject(ctx);
	state->context = JS_NewObject(ctx);
	return JS_IsFunction(ctx, state->handler) && JS_IsObject(state->env) &&
	       JS_IsObject(state->context) &&
	       !JS_SetPropertyFunctionList(ctx, state->context, methods, ARRAY_SIZE(methods));
}

static void imported(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data)
{
	struct js_state *state = state_of(ctx);

	if (rejected)
		describe(ctx, result, state->load_error);
	else if (!find_handler(ctx, state, result))
		snprintf(state->load_error, MESSAGE_SIZE, "%s: expected `export default { fetch }`",
			 state->worker->job->filename);
	if (state->alive)
		weft_defer(state->worker->io, &state->loaded);
}

static void discard_output(struct js_realm *realm, enum log_level level, struct weft_str text)
{
}

static void load(struct weft_task *task)
{
	static const struct js_realm_ops ops = { .print = discard_output };
	struct js_state *state = container_of(task, struct js_state, load);
	struct js_realm_config config = { .exposure = JS_IN_FUNCTION,
					  .ops = &ops,
					  .offline = true };
	JSContext *ctx = js_agent_boot(&state->agent, &config);
	const char *filename = state->worker->job->filename;
	JSValue promise;

	if (!ctx)
		return;
	promise = js_module_import(ctx, realpath(filename, keep(PATH_MAX)) ?: filename);
	if (JS_IsException(promise) || js_await(ctx, promise, imported, JS_UNDEFINED))
		imported(ctx, JS_GetException(ctx), true, JS_UNDEFINED);
	JS_FreeValue(ctx, promise);
}

static void loaded(struct weft_defer *defer)
{
	struct js_state *state = container_of(defer, struct js_state, loaded);

	weft_timer_stop(state->worker->io, &state->load_timeout);
	if (*state->load_error)
		worker_abort(state->worker, ERROR_SCRIPT, -ENOEXEC, state->load_error);
	else
		worker_ready(state->worker);
}

static void load_timed_out(struct weft_timer *timer)
{
	worker_abort(container_of(timer, struct js_state, load_timeout)->worker, ERROR_TIMEOUT,
		     -ETIMEDOUT, "the module did not finish loading within request_timeout");
}

static void agent_ended(struct weft_agent *agent, enum weft_end why)
{
	struct js_state *state = container_of(agent, struct js_state, agent.agent);

	if (state->alive)
		worker_abort(state->worker, ERROR_SCRIPT, why == WEFT_END_MEMORY ? -ENOMEM : -ETIME,
			     why == WEFT_END_MEMORY ?
				     "the function used more than 128 MiB" :
				     "the function ran for longer than request_timeout");
	state->alive = false;
}

static int js_check(const struct job *job, struct weft_buf *error)
{
	static bool set_up;

	if (!job->filename) {
		weft_buf_puts(error, "the js engine needs a filename");
		return -EINVAL;
	}
	if (access(job->filename, R_OK)) {
		weft_buf_printf(error, "%s: %s", job->filename, strerror(errno));
		return -EINVAL;
	}
	if (!set_up)
		js_setup(JS_JIT_ON);
	set_up = true;
	return 0;
}

static void js_open(struct worker *worker)
{
	static const struct weft_agent_ops ops = { .ended = agent_ended };
	struct weft_agent_config config = {
		.kind = WEFT_AGENT_SERVICE_WORKER,
		.ops = &ops,
		.memory_limit = MEMORY_LIMIT,
		.task_limit_ns = worker->job->request_timeout,
		.ledgered = true,
	};
	struct js_state *state = keep(sizeof(*state));
	int err = weft_agent_init(&state->agent.agent, &config);

	worker->engine_state = state;
	state->worker = worker;
	state->handler = JS_UNDEFINED;
	state->alive = !err;
	traffic_init(&state->traffic, worker);
	weft_list_init(&state->pending);
	weft_defer_init(&state->loaded, loaded);
	weft_timer_init(&state->load_timeout, load_timed_out);
	if (err) {
		worker_abort(worker, ERROR_LOCAL, err, strerror(-err));
		return;
	}
	weft_timer_start(worker->io, &state->load_timeout, weft_now() + config.task_limit_ns);
	weft_task_init(&state->load, WEFT_SOURCE_HOST, load);
	weft_task_post(&state->agent.agent, &state->load);
}

static void js_submit(struct request *request)
{
	struct js_request *js = container_of(request, struct js_request, exchange.request);
	struct js_state *state = request->worker->engine_state;

	js->serial = ++state->serials;
	js->error = false;
	weft_list_add_tail(&js->pending, &state->pending);
	weft_defer_init(&js->report, report);
	weft_task_init(&js->call, WEFT_SOURCE_HOST, call_handler);
	weft_task_post(&state->agent.agent, &js->call);
}

static void js_cancel(struct request *request)
{
	struct js_request *js = container_of(request, struct js_request, exchange.request);

	weft_list_del(&js->pending);
	weft_task_cancel(&js->call);
	weft_defer_cancel(&js->report);
	exchange_cancel(&js->exchange);
}

static void js_close(struct worker *worker)
{
	struct js_state *state = worker->engine_state;

	weft_timer_stop(worker->io, &state->load_timeout);
	weft_defer_cancel(&state->loaded);
	if (state->alive)
		weft_agent_kill(&state->agent.agent, WEFT_END_KILLED);
	state->alive = false;
}

const struct engine js_engine = {
	.name = "js",
	.request_size = sizeof(struct js_request),
	.check = js_check,
	.open = js_open,
	.submit = js_submit,
	.cancel = js_cancel,
	.close = js_close,
};
