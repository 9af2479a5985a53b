#include "host/instance.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "host/request.h"
#include "js/module.h"

static struct instance *instance_of(struct weft_agent *agent)
{
	return container_of(agent, struct instance, js.agent);
}

/* The realm's owner. */

static struct request *request_of(struct instance *instance, struct weft_activity *activity)
{
	struct weft_scope *root = &instance->js.agent.root;

	if (activity->scope != root || activity == &root->own || activity == &instance->loading)
		return NULL;
	return container_of(activity, struct request, activity);
}

static struct request *current_request(struct instance *instance)
{
	return request_of(instance, weft_activity_current(&instance->js.agent.root));
}

static uint64_t current_request_id(struct instance *instance)
{
	struct request *request = current_request(instance);

	return request ? request->id : 0;
}

static void print(struct js_realm *realm, enum log_level level, struct weft_str text)
{
	struct instance *instance = realm->user;

	site_log(instance->site, instance->code, level, current_request_id(instance), text);
}

void instance_log_error(struct instance *instance, uint64_t request_id, const char *prefix,
			JSValueConst error)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(instance->ctx) };

	/* What a limit throws says less than the line that its kill will log. */
	if (instance->js.agent.dying)
		return;
	weft_buf_puts(&text, prefix);
	js_format_error(instance->ctx, error, &text);
	site_log(instance->site, instance->code, LOG_LEVEL_ERROR, request_id, weft_buf_str(&text));
}

void instance_check_error(struct instance *instance, JSValueConst error)
{
	if (JS_IsUncatchableError(error))
		weft_agent_kill(&instance->js.agent, WEFT_END_MEMORY);
}

static void uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	struct instance *instance = realm->user;

	instance_log_error(instance, current_request_id(instance),
			   is_rejection ? "Uncaught (in promise) " : "Uncaught ", error);
	if (!is_rejection)
		instance_check_error(instance, error);
}

static JSValue load(struct js_realm *realm, const char *path)
{
	struct instance *instance = realm->user;

	return code_load(instance->code, realm->ctx, path);
}

static unsigned int hops(struct js_realm *realm, struct weft_str authority)
{
	struct instance *instance = realm->user;
	const struct request *request = current_request(instance);
	const struct client *client = request ? request->client : NULL;
	const struct routes *routes = shard_routes(instance->site->shard);
	const struct weft_http_header *header;

	if (!client || !(weft_str_iequal(authority, client->host) ||
			 (!routes->only && routes_find(routes, authority))))
		return 0;
	header = weft_http_find(&client->http->content, WEFT_STR(JS_HOPS_HEADER));
	if (!header || !header->value.len || !isdigit((unsigned char)*header->value.data))
		return 1;
	return *header->value.data - '0' + 1;
}

static void depends(struct js_realm *realm, struct weft_activity *other, JSValueConst promise)
{
	struct instance *instance = realm->user;
	struct request *request = request_of(instance, other), *current = current_request(instance);

	if (request && current && request != current)
		linger_add_dependent(request, current, promise);
}

static const struct js_realm_ops realm_ops = {
	.print = print,
	.uncaught = uncaught,
	.load = load,
	.hops = hops,
	.depends = depends,
};

/* Loading. */

static PRINTF_LIKE(3, 4) void fail_to_load(struct instance *instance, int status,
					   const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf cause = { 0 }, text = { 0 };
	struct site *site = instance->site;
	size_t first_line;
	va_list args;

	if (instance->failure || instance->retired)
		return;
	instance->failure = status;
	weft_agent_kill(&instance->js.agent, WEFT_END_KILLED);
	va_start(args, format);
	weft_buf_vprintf(&cause, format, args);
	va_end(args);
	if (!weft_buf_cstr(&cause))
		return;
	first_line = strcspn(cause.data, "\n");
	weft_buf_printf(&text, "%s: %.*s%s%s", instance->code->entry, (int)first_line, cause.data,
			instance->trial && site->tenant->code ? STILL_SERVING : "",
			cause.data + first_line);
	site_log(site, instance->code, LOG_LEVEL_ERROR, 0, weft_buf_str(&text));
}

static void fail_with_error(struct instance *instance, JSValueConst error)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(instance->ctx) };

	js_format_error(instance->ctx, error, &text);
	if (!instance->js.agent.dying)
		fail_to_load(instance, 500, "%.*s", (int)min(text.len, LOG_MAX_MESSAGE),
			     weft_buf_str(&text).data);
}

static void fail_with_exception(struct instance *instance)
{
	JS_AUTO JSValue error = JS_GetException(instance->ctx);

	fail_with_error(instance, error);
}

static JSValue make_env(JSContext *ctx, const struct weft_buf *pairs)
{
	JS_AUTO JSValue env = JS_NewObject(ctx);

	for (size_t at = 0; at < pairs->len && !JS_IsException(env);) {
		const char *pair = pairs->data + at, *text = strchr(pair, '=') + 1;
		JSAtom key = JS_NewAtomLen(ctx, pair, text - 1 - pair);
		JSValue value = key ? JS_NewString(ctx, text) : JS_EXCEPTION;

		if (JS_IsException(value) ||
		    JS_DefinePropertyValue(ctx, env, key, value, JS_PROP_C_W_E) < 0)
			js_assign(ctx, &env, JS_EXCEPTION);
		JS_FreeAtom(ctx, key);
		at += strlen(pair) + 1;
	}
	return js_take(&env);
}

/* A task of its own, so that it counts as loaded only once its last microtask has run. */
static void become_ready(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);

	instance->loading.limit_ns = WEFT_NEVER;
	instance->loaded = true;
	weft_timer_start(instance->site->shard->io, &instance->timer, 0);
}

static void take_exports(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst unused)
{
	struct instance *instance = js_realm(ctx)->user;

	if (rejected) {
		fail_with_error(instance, result);
		return;
	}
	instance->exports = JS_GetPropertyStr(ctx, result, "default");
	if (JS_IsObject(instance->exports))
		instance->handler = JS_GetPropertyStr(ctx, instance->exports, "fetch");
	if (JS_IsException(instance->exports) || JS_IsException(instance->handler)) {
		fail_with_exception(instance);
	} else if (!JS_IsFunction(ctx, instance->handler)) {
		fail_to_load(instance, 500,
			     "%s; expected export default { fetch(request, env, ctx) { ... } }",
			     JS_IsUndefined(instance->exports) ?
				     "it has no default export" :
				     "its default export has no fetch() method");
	} else {
		instance->chore.run = become_ready;
		weft_task_post(&instance->js.agent, &instance->chore);
	}
}

static JSContext *boot(struct instance *instance)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = &instance->js.agent.ledger };
	struct js_realm_config config = {
		.exposure = JS_IN_FUNCTION,
		.ops = &realm_ops,
		.policy = &instance->policy,
		.user = instance,
	};

	instance->policy = instance->settings->policy;
	instance->policy.owner = instance->site->tenant;
	js_path_to_url(instance->code->entry, &url);
	config.base_url = weft_buf_cstr(&url);
	return js_agent_boot(&instance->js, &config);
}

static void evaluate(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);
	JSContext *ctx = instance->ctx = boot(instance);
	JS_AUTO JSValue promise = JS_EXCEPTION;
	struct weft_script script;

	if (!ctx)
		return;
	js_enter(ctx, &script, NULL);
	instance->env = make_env(ctx, &instance->settings->env);
	if (!JS_IsException(instance->env))
		promise = js_module_import(ctx, instance->code->entry);
	if (JS_IsException(promise) || js_await(ctx, promise, take_exports, JS_UNDEFINED))
		fail_with_exception(instance);
	weft_script_clean_up(&script);
}

/* A nested run that waits takes no CPU time, but nothing else of its instance runs until it ends. */
static uint64_t nested_deadline(const struct instance *instance)
{
	const struct weft_agent *agent = &instance->js.agent;

	if (agent->top == &agent->root)
		return WEFT_NEVER;
	return agent->report.start + instance->settings->limits.wall_ms * WEFT_MSEC;
}

static void watch_nested_run(struct instance *instance)
{
	uint64_t deadline = nested_deadline(instance);

	if (unlikely(deadline != WEFT_NEVER) && instance->ready)
		weft_timer_start(instance->site->shard->io, &instance->timer, deadline);
}

static void end_if_blocked(struct instance *instance)
{
	if (nested_deadline(instance) > weft_now())
		return;
	counter_add(&instance->site->counters.wall_kills, 1);
	site_error(instance->site, current_request_id(instance),
		   "runScript() went over the wall limit of %" PRIu64 " ms: replacing the instance",
		   instance->settings->limits.wall_ms);
	weft_agent_kill(&instance->js.agent, WEFT_END_KILLED);
}

static void on_timer(struct weft_timer *timer)
{
	struct instance *instance = container_of(timer, struct instance, timer);
	struct site *site = instance->site;

	if (instance->js.agent.dying)
		return;
	if (instance->ready) {
		end_if_blocked(instance);
		return;
	}
	if (!instance->loaded) {
		fail_to_load(instance, 504,
			     "its top-level await took more than the wall limit of %" PRIu64 " ms",
			     instance->settings->limits.wall_ms);
		return;
	}
	instance->ready = true;
	residency_touch(instance);
	watch_nested_run(instance);
	if (instance->trial)
		rollout_trial_over(site, instance, 200);
	else
		site_advance(site);
}

/* The agent's owner. */

static void on_idle(struct weft_agent *agent)
{
	struct instance *instance = instance_of(agent);
	struct request *request, *next;

	if (unlikely(!instance->loaded))
		fail_to_load(instance, 500, "its top-level await can never finish");
	weft_list_for_each_safe(request, next, &instance->waiting, in_instance)
		request_stuck(request);
}

static void on_ran(struct weft_agent *agent)
{
	residency_count(instance_of(agent));
	watch_nested_run(instance_of(agent));
}

static void on_closing(struct weft_agent *agent)
{
	struct instance *instance = instance_of(agent);

	JS_FreeValue(instance->ctx, instance->exports);
	JS_FreeValue(instance->ctx, instance->handler);
	JS_FreeValue(instance->ctx, instance->env);
	js_agent_closing(agent);
}

/* The request that was running when it was killed, or 0. Their activities have ended by now. */
static uint64_t culprit(struct instance *instance)
{
	struct request *request;

	weft_list_for_each(request, &instance->waiting, in_instance) {
		if (request->task.activity == instance->js.agent.root.task_activity)
			return request->id;
	}
	return 0;
}

static void report_kill(struct instance *instance, enum weft_end why)
{
	const struct limits *limits = &instance->settings->limits;
	struct site *site = instance->site;
	char cause[64];

	if (why == WEFT_END_CPU) {
		counter_add(&site->counters.cpu_kills, 1);
		snprintf(cause, sizeof(cause), "CPU limit of %" PRIu64 " ms", limits->cpu_ms);
	} else {
		counter_add(&site->counters.memory_kills, 1);
		snprintf(cause, sizeof(cause), "memory limit of %" PRIu64 " MiB",
			 limits->memory_mb);
	}
	if (instance->ready)
		site_error(site, culprit(instance), "over the %s: replacing the instance", cause);
	else
		fail_to_load(instance, 503, "loading it went over the %s", cause);
}

static void end_requests(struct weft_list *requests)
{
	while (!weft_list_empty(requests))
		request_orphan(weft_list_first(requests, struct request, in_instance));
}

static void on_ended(struct weft_agent *agent, enum weft_end why)
{
	struct instance *instance = instance_of(agent);
	struct site *site = instance->site;
	bool was_current = site->instance == instance;

	if (why == WEFT_END_CPU || why == WEFT_END_MEMORY)
		report_kill(instance, why);
	weft_timer_stop(site->shard->io, &instance->timer);
	residency_forget(instance);
	instance->retired = true;
	if (was_current)
		site->instance = NULL;
	end_requests(&instance->waiting);
	end_requests(&instance->sending);

	if (!instance->ready && instance->trial)
		rollout_trial_over(site, instance, instance->failure ?: 503);
	else if (!instance->ready && was_current)
		site_fail_queue(site, instance->failure ?: 503);
	site_advance(site);

	shared_put(instance->code);
	shared_put(instance->settings);
	free(instance);
	site_release(site);
}

static const struct weft_agent_ops agent_ops = {
	.idle = on_idle,
	.ran = on_ran,
	.closing = on_closing,
	.ended = on_ended,
};

struct instance *instance_new(struct site *site, struct code *code, bool trial)
{
	const struct limits *limits = &site->settings->limits;
	const struct weft_agent_config config = {
		.kind = WEFT_AGENT_SERVICE_WORKER,
		.ops = &agent_ops,
		.memory_limit = limits->memory_mb * MIB,
		.task_limit_ns = limits->cpu_ms * WEFT_MSEC,
		.ledgered = true,
	};
	struct instance *instance;

	/* A deploy is let in regardless: nothing would try it again, and it frees the old instance. */
	if (!residency_admit(site->shard) && !(trial && site->tenant->code)) {
		counter_add(&site->counters.shed, 1);
		site_error(site, 0, "cannot start: busy instances fill the memory budget");
		return NULL;
	}
	instance = calloc(1, sizeof(*instance));
	if (!instance || weft_agent_init(&instance->js.agent, &config)) {
		site_error(site, 0, "cannot start: out of memory");
		free(instance);
		return NULL;
	}
	site_hold(site);
	counter_add(&site->counters.cold_starts, 1);
	instance->site = site;
	instance->code = shared_get(code);
	instance->settings = shared_get(site->settings);
	instance->trial = trial;
	instance->js.work_owner = site->tenant;
	weft_list_init(&instance->waiting);
	weft_list_init(&instance->sending);
	weft_list_init(&instance->resident);
	output_init(instance);
	residency_touch(instance);
	weft_timer_init(&instance->timer, on_timer);
	weft_timer_start(site->shard->io, &instance->timer,
			 weft_now() + limits->wall_ms * WEFT_MSEC);

	if (weft_activity_begin(&instance->js.agent, &instance->loading, config.task_limit_ns))
		weft_agent_kill(&instance->js.agent, WEFT_END_MEMORY);
	weft_task_init(&instance->chore, WEFT_SOURCE_HOST, evaluate);
	instance->chore.activity = instance->loading.id;
	weft_task_post(&instance->js.agent, &instance->chore);
	return instance;
}

void instance_retire(struct instance *instance)
{
	instance->retired = true;
	if (instance_busy(instance))
		return;
	residency_forget(instance);
	if (!instance->ready) {
		weft_agent_kill(&instance->js.agent, WEFT_END_KILLED);
	} else if (!instance->js.agent.dying) {
		weft_document_set_state(&instance->js.realm->document, WEFT_DOCUMENT_EVICTED);
		weft_agent_close(&instance->js.agent);
	}
}
