#include "host/request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "js/op.h"
#include "web/fetch/fetch.h"

#define MAX_SPARE 1024
/* A smaller body goes straight to the kernel, so it is not worth waiting for. */
#define LARGE_BODY (64 * KIB)
#define CANCEL_GRACE_NS (50 * WEFT_MSEC)
/* What the logs and the metrics say of a client that left first. */
#define STATUS_DEPARTED 499

/* Allocation: finished requests are kept for reuse. */

static void on_client_done(void *user, int error);
static void on_timer(struct weft_timer *timer);

static struct request *allocate(struct shard *shard)
{
	struct request *request = shard->spare_requests;

	if (likely(request)) {
		shard->spare_requests = request->next_spare;
		shard->spare_count--;
		return request;
	}
	request = malloc(sizeof(*request));
	if (!request)
		return NULL;
	weft_task_init(&request->task, WEFT_SOURCE_HOST, NULL);
	weft_timer_init(&request->timer, on_timer);
	weft_list_init(&request->helpers);
	weft_list_init(&request->in_helpers);
	return request;
}

struct request *request_new(struct site *site, struct client *client)
{
	struct shard *shard = site->shard;
	struct request *request = allocate(shard);

	if (unlikely(!request))
		return NULL;
	memset(&request->instance, 0, sizeof(*request) - offsetof(struct request, instance));
	request->id = shard->last_request_id += shard->host->threads;
	request->arrived = client->arrived;
	request->site = site;
	request->client = client;
	client->done = on_client_done;
	client->user = request;
	weft_list_add_tail(&request->in_site, &site->queue);
	site->requests++;
	shard->work++;
	return request;
}

/* Any stack will do if it has not started, or its instance has ended. */
static void leave_instance(struct request *request)
{
	struct instance *instance = request->instance;

	weft_activity_end(&request->activity);
	weft_task_cancel(&request->task);
	weft_list_del(&request->in_instance);
	if (unlikely(request->lingering))
		weft_list_del(&request->in_helpers);
	if (unlikely(!weft_list_empty(&request->helpers)))
		linger_wake_helpers(request);
	request->instance = NULL;
	if (unlikely(instance->retired))
		instance_retire(instance);
	else if (unlikely(weft_io_now(request->site->shard->io) - instance->used_at > TOUCH_NS))
		residency_touch(instance);
}

/* It has been answered, and holds no JS value. */
static void request_free(struct request *request)
{
	struct site *site = request->site;
	struct shard *shard = site->shard;

	if (request->client)
		client_release(request->client);
	if (request->instance)
		leave_instance(request);
	if (unlikely(weft_timer_pending(&request->timer)))
		weft_timer_stop(shard->io, &request->timer);
	/* A sanitizer can only see a use after this if the block is really freed. */
	if (WEFT_SANITIZE || shard->spare_count == MAX_SPARE) {
		free(request);
	} else {
		request->next_spare = shard->spare_requests;
		shard->spare_requests = request;
		shard->spare_count++;
	}
	site->requests--;
	site_release(site);
	shard_work_done(shard);
}

void request_free_spares(struct shard *shard)
{
	while (shard->spare_count)
		free(allocate(shard));
}

/* Answering. */

static void log_access(struct request *request, int status)
{
	const struct weft_http_request *http = request->client->http;
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	weft_buf_printf(&text, "%.*s %.*s %d %.1f ms", (int)http->method.len, http->method.data,
			(int)http->target.len, http->target.data, status,
			(double)(weft_now() - request->arrived) / WEFT_MSEC);
	log_write(&(struct log_line){ LOG_LEVEL_INFO, request->site->tenant->name, request->id,
				      weft_buf_str(&text) });
}

static void mark_answered(struct request *request, int status)
{
	struct site *site = request->site;

	request->answered = true;
	weft_list_del(&request->in_site);
	site_count_response(site, status, request->arrived);
	if (unlikely(site->shard->host->server->access_log))
		log_access(request, status);
}

static void send_error(struct request *request, int status)
{
	mark_answered(request, status);
	client_send_error(request->client, status, request->id);
}

static void move_on(struct request *request)
{
	if (request->started)
		request_wake(request);
	else
		request_free(request);
}

void request_fail(struct request *request, int status)
{
	send_error(request, status);
	move_on(request);
}

static void set_sending(struct request *request, bool sending)
{
	struct instance *instance = request->instance;

	request->sending = sending;
	weft_list_del(&request->in_instance);
	weft_list_add_tail(&request->in_instance,
			   sending ? &instance->sending : &instance->waiting);
	/* The instance may have been let off for the memory that this was about to free. */
	if (unlikely(instance->js.agent.ledger.limit > instance->settings->limits.memory_mb * MIB))
		weft_task_post(&instance->js.agent, &instance->relief);
}

static void start_timer(struct request *request, uint64_t deadline)
{
	weft_timer_start(request->site->shard->io, &request->timer, deadline);
}

static uint64_t wall_ns(const struct request *request)
{
	return request->instance->settings->limits.wall_ms * WEFT_MSEC;
}

/* The stream that made the body learns of it through its pipe, and must get to cancel. */
static void give_time_to_cancel(struct request *request)
{
	start_timer(request, weft_now() + CANCEL_GRACE_NS);
}

static void stop_running_on(struct request *request)
{
	request->runs_on = false;
	weft_timer_stop(request->site->shard->io, &request->timer);
}

static void discard_response(struct request *request, struct weft_pipe *pipe)
{
	if (pipe)
		weft_pipe_close(pipe);
	if (!request->runs_on)
		return;
	stop_running_on(request);
	if (pipe) {
		set_sending(request, true);
		give_time_to_cancel(request);
	}
}

static void refuse_response(struct request *request)
{
	counter_add(&request->site->counters.shed, 1);
	site_error(request->site, request->id,
		   "refusing a response: those that clients have not taken fill the memory limit");
	send_error(request, 503);
}

static void send_response(void *user, const struct weft_http_response *response)
{
	const struct weft_http_content *content = &response->content;
	bool waits = content->pipe || content->bytes.len > LARGE_BODY;
	struct request *request = user;
	struct instance *instance = request->instance;

	if (unlikely(waits) && !request->answered && !instance->js.agent.dying &&
	    output_overdrawn(instance))
		refuse_response(request);
	/* A script that caught the error of a limit may get this far before its end. */
	if (unlikely(request->answered || instance->js.agent.dying)) {
		discard_response(request, content->pipe);
		return;
	}
	mark_answered(request, response->status);
	if (request->client->ops->respond(request->client, response) || likely(!waits))
		return;
	set_sending(request, true);
	if (content->pipe) {
		/* A stream may last for days, so only the limit on each task applies to it. */
		request->activity.limit_ns = WEFT_NEVER;
		request->streamed = true;
	} else {
		request->unsent = content->bytes.len;
		instance->unsent += request->unsent;
	}
}

static void reject(struct request *request, JSValueConst error)
{
	/* A handler that gives up because its client has left does as it should. */
	if (!web_request_aborted_with(request->object, error))
		instance_log_error(request->instance, request->id, "Uncaught ", error);
	instance_check_error(request->instance, error);
	if (request->runs_on)
		stop_running_on(request);
	if (!request->answered && !request->instance->js.agent.dying)
		send_error(request, 500);
}

static void reject_with_exception(struct request *request)
{
	JS_AUTO JSValue error = JS_GetException(request->instance->ctx);

	reject(request, error);
}

static void deliver(struct request *request, JSValueConst result, bool rejected)
{
	struct instance *instance = request->instance;
	struct web_reply reply = { .send = send_response, .user = request };

	if (unlikely(rejected)) {
		reject(request, result);
		return;
	}
	if (unlikely(request->answered && !request->runs_on))
		return;
	/* Garbage is no reason to refuse a response. */
	if (unlikely(output_overdrawn(instance)))
		JS_RunGC(instance->js.heap.rt);
	reply.request = request->client->http;
	reply.whole_limit = output_whole_limit(instance);
	if (unlikely(web_response_send(instance->ctx, result, &reply)))
		reject_with_exception(request);
}

/* What the scheduler's stack hears. */

static void on_client_done(void *user, int error)
{
	struct request *request = user;

	request->client_done = true;
	request->departed = error && (!request->answered || request->sending);
	if (!request->answered) {
		mark_answered(request, STATUS_DEPARTED);
		/* Other requests may share what it has begun, so it is not cut off half way. */
		request->runs_on = request->started;
		if (request->runs_on)
			start_timer(request, request->arrived + wall_ns(request));
	}
	if (request->sending && error && !request->unsent)
		give_time_to_cancel(request);
	else if (request->sending)
		set_sending(request, false);
	move_on(request);
}

static void on_timer(struct weft_timer *timer)
{
	struct request *request = container_of(timer, struct request, timer);
	uint64_t wall_ms = request->instance->settings->limits.wall_ms;

	if (request->lingering) {
		request->lingered = true;
	} else if (request->runs_on) {
		request->runs_on = false;
		site_error(request->site, request->id,
			   "no response within the wall limit of %" PRIu64 " ms", wall_ms);
	} else if (request->sending) {
		set_sending(request, false);
	} else if (request->promises) {
		request->expired = true;
		site_error(request->site, request->id,
			   "waitUntil() did not finish within the wall limit of %" PRIu64 " ms",
			   wall_ms);
	}
	request_wake(request);
}

void request_stuck(struct request *request)
{
	bool in_handler = !request->answered || request->runs_on;

	/* It may be relaying a body, and ends anyway with the request that it lingers for. */
	if (request->lingering)
		return;
	site_error(request->site, request->id, "%s will never settle, as nothing is pending",
		   in_handler ? "the handler's promise" : "a promise given to waitUntil()");
	if (request->runs_on)
		stop_running_on(request);
	else if (in_handler)
		send_error(request, 500);
	else
		request->expired = true;
	request_wake(request);
}

void request_orphan(struct request *request)
{
	if (!request->started) {
		leave_instance(request);
		return;
	}
	if (!request->answered)
		send_error(request, 503);
	else if (request->unsent && request->client && !request->client_done)
		request->client->ops->abort(
			request->client); /* or kills would let output pile up */
	request_free(request);
}

/* Its task. Any call to the engine may let the scheduler's stack run, and note something new. */

static void forget_unsent(struct request *request)
{
	weft_ledger_refund(&request->instance->js.agent.ledger, request->charged);
	request->instance->unsent -= request->unsent;
	request->charged = request->unsent = 0;
}

static void renew_cpu_limit(struct request *request)
{
	request->activity.limit_ns = request->activity.script_ns +
				     request->instance->settings->limits.cpu_ms * WEFT_MSEC;
}

void request_renew_limits(struct request *request)
{
	renew_cpu_limit(request);
	request->lingered = false;
	start_timer(request, weft_now() + wall_ns(request));
}

static void release_client(struct request *request)
{
	web_request_detach(request->instance->ctx, js_take(&request->object));
	if (unlikely(request->unsent))
		forget_unsent(request);
	client_release(request->client);
	request->client = NULL;
	/* What waitUntil() still has to do after a stream gets the limit once more. */
	if (unlikely(request->activity.limit_ns == WEFT_NEVER))
		renew_cpu_limit(request);
}

void request_cut(struct request *request)
{
	struct weft_scope *root = &request->instance->js.agent.root;
	weft_id outer = root->activity;

	request->cut = true;
	if (!request->client_done)
		request->client->ops->abort(request->client);
	forget_unsent(request);
	root->activity = request->activity.id;
	js_abandon_output(&request->activity);
	root->activity = outer;
}

static void charge_output(struct request *request)
{
	if (request->unsent && !request->charged &&
	    !weft_ledger_charge(&request->instance->js.agent.ledger, request->unsent))
		request->charged = request->unsent;
}

/* Return: false if its operations must go on for another request. */
static bool let_go_of_work(struct request *request)
{
	bool was_lingering = request->lingering;

	if (linger(request)) {
		if (!was_lingering)
			start_timer(request, weft_now() + wall_ns(request));
		return false;
	}
	js_abandon_ops(&request->activity);
	return true;
}

static void settle(struct request *request)
{
	struct instance *instance = request->instance;

	if (unlikely(request->departed && !request->aborted)) {
		request->aborted = true;
		web_request_abort(instance->ctx, request->object);
	}
	/* Microtasks may yet call waitUntil(), or start what should end with the request. */
	if (unlikely(weft_jobs_pending()))
		weft_checkpoint();
	if (!request->answered || unlikely(request->runs_on) ||
	    unlikely(request->departed && !request->aborted))
		return;
	if (unlikely(request->sending)) {
		charge_output(request);
		return;
	}
	if (request->client)
		release_client(request);
	if (unlikely(request->promises && !request->expired)) {
		if (!weft_timer_pending(&request->timer))
			start_timer(request, weft_now() + wall_ns(request));
		return;
	}
	context_free(instance->ctx, js_take(&request->context));
	if (unlikely(!weft_list_empty(&request->activity.ops) || request->dependents.data ||
		     request->lingering) &&
	    !let_go_of_work(request))
		return;
	request_free(request);
}

static void resume(struct weft_task *task)
{
	settle(container_of(task, struct request, task));
}

static void on_settled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst context)
{
	struct request *request = context_request(context);

	if (!request)
		return;
	deliver(request, result, rejected);
	request_wake(request);
}

static JSValue call_handler(struct request *request)
{
	struct instance *instance = request->instance;
	struct client *client = request->client;
	JSContext *ctx = instance->ctx;

	request->context = JS_UNDEFINED;
	request->object = web_request_from_http(ctx, client->http, client->host, client->secure);
	if (unlikely(JS_IsException(request->object))) {
		request->object = JS_UNDEFINED;
		return JS_EXCEPTION;
	}
	request->context = context_new(ctx, request);
	if (unlikely(JS_IsException(request->context)))
		return JS_EXCEPTION;
	return JS_Call(ctx, instance->handler, instance->exports, 3,
		       (JSValueConst[]){ request->object, instance->env, request->context });
}

/* Most promises have settled by the end of the first checkpoint, and need no reaction. */
static void take_result(struct request *request, JSValueConst result)
{
	JSContext *ctx = request->instance->ctx;
	JSPromiseStateEnum state = JS_PromiseState(ctx, result);

	if (state == JS_PROMISE_FULFILLED || state == JS_PROMISE_REJECTED) {
		JS_AUTO JSValue outcome = JS_PromiseResult(ctx, result);

		deliver(request, outcome, state == JS_PROMISE_REJECTED);
	} else if (state != JS_PROMISE_PENDING && js_unwrap(result, &web_response_class)) {
		deliver(request, result, false);
	} else if (js_await(ctx, result, on_settled, request->context)) {
		reject_with_exception(request);
	}
}

static void start(struct weft_task *task)
{
	struct request *request = container_of(task, struct request, task);
	JSContext *ctx = request->instance->ctx;
	struct weft_script script;
	JSValue result;

	request->started = true;
	request->task.run = resume;
	weft_list_del(&request->in_site);
	weft_list_add_tail(&request->in_site, &request->site->awaited);

	js_enter(ctx, &script, NULL);
	result = call_handler(request);
	if (unlikely(JS_IsException(result)))
		reject_with_exception(request);
	else if (JS_IsPromise(result))
		JS_PromiseMarkAsHandled(ctx, result);
	weft_script_clean_up(&script);

	if (likely(!JS_IsException(result)))
		take_result(request, result);
	JS_FreeValue(ctx, result);
	settle(request);
}

void request_assign(struct request *request, struct instance *instance)
{
	struct weft_agent *agent = &instance->js.agent;

	if (unlikely(weft_activity_begin(agent, &request->activity,
					 instance->settings->limits.cpu_ms * WEFT_MSEC))) {
		request_fail(request, 503);
		return;
	}
	if (unlikely(instance->frozen))
		residency_touch(instance);
	if (likely(!request->queued_at))
		request->queued_at = weft_io_now(request->site->shard->io);
	request->instance = instance;
	weft_list_add_tail(&request->in_instance, &instance->waiting);
	request->task.run = start;
	request->task.activity = request->activity.id;
	weft_task_post(agent, &request->task);
}
