/* The states of an invocation, and what moves it from each to the next. */
#include "host/run/invocation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "host/run/asset_hit.h"
#include "host/run/object_life.h"
#include "host/run/residency.h"
#include "host/run/sockets.h"

#define MAX_SPARE 1024
/* A smaller answer goes straight to the kernel, so it is not worth waiting for. */
#define LARGE_ANSWER (64 * KIB)
#define CANCEL_GRACE_NS (50 * WEFT_MSEC)
/* About what a thread spends on sending a KiB. */
#define KIB_LOAD_NS 400

/* Allocation: finished invocations are kept for reuse. */

static void on_timer(struct weft_timer *timer);

static struct invocation *allocate(struct shard *shard)
{
	struct invocation *invocation = shard->spare_invocations;

	if (likely(invocation)) {
		shard->spare_invocations = invocation->next_spare;
		shard->spare_count--;
		return invocation;
	}
	invocation = malloc(sizeof(*invocation));
	if (!invocation)
		return NULL;
	weft_task_init(&invocation->task, WEFT_SOURCE_HOST, NULL);
	weft_timer_init(&invocation->timer, on_timer);
	weft_list_init(&invocation->helpers);
	weft_list_init(&invocation->in_helpers);
	return invocation;
}

struct invocation *invocation_new(struct seat *seat, struct caller *caller)
{
	struct shard *shard = seat->shard;
	struct invocation *invocation = allocate(shard);

	if (unlikely(!invocation))
		return NULL;
	memset(&invocation->instance, 0,
	       sizeof(*invocation) - offsetof(struct invocation, instance));
	invocation->id = shard->last_id += shard->set->count;
	invocation->arrived = caller->arrived;
	invocation->seat = seat;
	invocation->call.object = NULL;
	invocation->caller = caller;
	invocation->service = caller->address ? caller : NULL;
	caller->invocation = invocation;
	weft_list_add_tail(&invocation->in_seat, &seat->queue);
	seat->invocations++;
	shard_work_begin(shard);
	return invocation;
}

/* This needs the agent's stack, unless the invocation has not started or the agent has ended. */
static void leave_instance(struct invocation *invocation)
{
	struct instance *instance = invocation->instance;

	weft_activity_end(&invocation->call.activity);
	weft_task_cancel(&invocation->task);
	weft_list_del(&invocation->in_instance);
	if (unlikely(invocation->call.object))
		objects_dismiss(invocation);
	if (unlikely(invocation->state == INVOCATION_LINGERING))
		weft_list_del(&invocation->in_helpers);
	if (unlikely(!weft_list_empty(&invocation->helpers)))
		linger_wake_helpers(invocation);
	invocation->instance = NULL;
	if (unlikely(instance->retired))
		instance_retire(instance);
	else if (unlikely(weft_io_now(invocation->seat->shard->io) - instance->used_at > TOUCH_NS))
		residency_touch(instance);
}

/* It has its outcome, and its call holds no value any more. */
static void invocation_free(struct invocation *invocation)
{
	struct seat *seat = invocation->seat;
	struct shard *shard = seat->shard;

	if (invocation->caller)
		invocation->caller->ops->release(invocation->caller);
	if (invocation->instance)
		leave_instance(invocation);
	if (unlikely(invocation->service)) {
		objects_dismiss(invocation);
		invocation->service->ops->finished(invocation->service);
	}
	if (unlikely(weft_timer_pending(&invocation->timer)))
		weft_timer_stop(shard->io, &invocation->timer);
	if (unlikely(invocation->connected))
		sockets_let_go(invocation);
	/* A sanitizer can only see a use after this if the block is really freed. */
	if (WEFT_SANITIZE || shard->spare_count == MAX_SPARE) {
		free(invocation);
	} else {
		invocation->next_spare = shard->spare_invocations;
		shard->spare_invocations = invocation;
		shard->spare_count++;
	}
	seat->invocations--;
	seat_release(seat);
	shard_work_done(shard);
}

void invocation_free_spares(struct shard *shard)
{
	while (shard->spare_count)
		free(allocate(shard));
}

/* Changing the state. */

static bool is_dying(struct invocation *invocation)
{
	return instance_agent(invocation->instance)->dying;
}

static void start_timer(struct invocation *invocation, uint64_t deadline)
{
	weft_timer_start(invocation->seat->shard->io, &invocation->timer, deadline);
}

static uint64_t wall_ns(const struct invocation *invocation)
{
	return invocation->instance->settings->limits.wall_ms * WEFT_MSEC;
}

static void enter(struct invocation *invocation, enum invocation_state state)
{
	weft_expect(state > invocation->state, "an invocation in an earlier state");
	invocation->state = state;
}

static void move_to_list(struct invocation *invocation, struct weft_list *list)
{
	struct instance *instance = invocation->instance;
	struct weft_agent *agent = instance_agent(instance);

	weft_list_del(&invocation->in_instance);
	weft_list_add_tail(&invocation->in_instance, list);
	/* If the instance is overdrawn on account of its output, output.c must look at that again. */
	if (unlikely(agent->ledger.limit > instance->settings->limits.memory_mb * MIB))
		weft_task_post(agent, &instance->relief);
}

static void begin_delivery(struct invocation *invocation)
{
	enter(invocation, INVOCATION_DELIVERING);
	move_to_list(invocation, &invocation->instance->sending);
}

static void end_delivery(struct invocation *invocation)
{
	enter(invocation, INVOCATION_ANSWERED);
	move_to_list(invocation, &invocation->instance->waiting);
}

/* The stream that made the body learns through its pipe that nobody reads, and must get to cancel. */
static void give_time_to_cancel(struct invocation *invocation)
{
	start_timer(invocation, weft_now() + CANCEL_GRACE_NS);
}

/* The handler of an unawaited invocation has settled, or is no longer waited for. */
static void end_unawaited(struct invocation *invocation, bool has_stream)
{
	weft_timer_stop(invocation->seat->shard->io, &invocation->timer);
	if (has_stream) {
		begin_delivery(invocation);
		give_time_to_cancel(invocation);
	} else {
		enter(invocation, INVOCATION_ANSWERED);
	}
}

/* Outcomes. */

static int conclude(struct invocation *invocation, enum outcome outcome,
		    const struct answer *answer)
{
	struct conclusion conclusion = { outcome, answer, invocation->seat, invocation->id };

	weft_expect(invocation->outcome == OUTCOME_PENDING, "an invocation without an outcome");
	invocation->outcome = outcome;
	weft_list_del(&invocation->in_seat);
	return seat_conclude(invocation->caller, &conclusion);
}

static void fail_running(struct invocation *invocation, enum outcome outcome)
{
	conclude(invocation, outcome, NULL);
	enter(invocation, INVOCATION_ANSWERED);
}

void invocation_fail(struct invocation *invocation, enum outcome outcome)
{
	expect_thread(invocation->seat->shard->thread);
	if (invocation->state == INVOCATION_QUEUED) {
		conclude(invocation, outcome, NULL);
		invocation_free(invocation);
	} else {
		fail_running(invocation, outcome);
		invocation_wake(invocation);
	}
}

/* What the function says of its call, on the agent's stack. */

unsigned int invocation_hops(struct call *call, struct weft_str authority)
{
	struct caller *caller = invocation_of(call)->caller ?: invocation_of(call)->service;

	return caller && caller->ops->hops ? caller->ops->hops(caller, authority) : 0;
}

bool invocation_expects(struct call *call, size_t *whole_limit)
{
	struct invocation *invocation = invocation_of(call);

	if (unlikely(invocation->state > INVOCATION_UNAWAITED))
		return false;
	/* Garbage is no reason to refuse an answer. */
	if (unlikely(output_overdrawn(invocation->instance)))
		function_collect_garbage(call->function);
	*whole_limit = output_whole_limit(invocation->instance);
	return true;
}

static void refuse_answer(struct invocation *invocation)
{
	counter_add(&invocation->seat->counters.shed, 1);
	seat_error(invocation->seat, invocation->id,
		   "refusing a response: those that clients have not taken fill the memory limit");
	fail_running(invocation, OUTCOME_OVERLOADED);
}

static void refuse_socket(struct invocation *invocation)
{
	counter_add(&invocation->seat->counters.shed, 1);
	seat_error(
		invocation->seat, invocation->id,
		"refusing a WebSocket: as many are open as max-websockets and the descriptors allow");
	fail_running(invocation, OUTCOME_OVERLOADED);
}

static void discard_answer(struct invocation *invocation, const struct answer *answer)
{
	if (answer->pipe)
		weft_pipe_close(answer->pipe);
	weft_ws_drop(answer->websocket);
	if (invocation->state == INVOCATION_UNAWAITED)
		end_unawaited(invocation, answer->pipe);
}

void invocation_answered(struct call *call, const struct answer *answer)
{
	struct invocation *invocation = invocation_of(call);
	bool takes_time = answer->pipe || answer->lasts || answer->size > LARGE_ANSWER;
	int err;

	if (unlikely(takes_time) && invocation->state == INVOCATION_RUNNING &&
	    !is_dying(invocation) && output_overdrawn(invocation->instance))
		refuse_answer(invocation);
	if (unlikely(answer->websocket) && invocation->state == INVOCATION_RUNNING &&
	    !is_dying(invocation) && !sockets_admit(invocation, answer->websocket))
		refuse_socket(invocation);
	/* A script that caught the error of a limit may get this far before it is ended. */
	if (unlikely(invocation->state != INVOCATION_RUNNING || is_dying(invocation))) {
		discard_answer(invocation, answer);
		return;
	}
	err = conclude(invocation, answer->threw ? OUTCOME_EXCEPTION : OUTCOME_OK, answer);
	if (unlikely(err))
		invocation->caller->size = 0;
	if (err || likely(!takes_time)) {
		enter(invocation, INVOCATION_ANSWERED);
		return;
	}
	begin_delivery(invocation);
	if (answer->pipe || answer->lasts) {
		/* A stream may last for days, so only the limit on each task applies to it. */
		call->activity.limit_ns = WEFT_NEVER;
		invocation->streamed = answer->pipe;
	} else {
		invocation->unsent = answer->size;
		invocation->instance->unsent += answer->size;
	}
}

void invocation_threw(struct call *call)
{
	struct invocation *invocation = invocation_of(call);

	if (invocation->state == INVOCATION_UNAWAITED)
		end_unawaited(invocation, false);
	else if (invocation->state == INVOCATION_RUNNING && !is_dying(invocation))
		fail_running(invocation, OUTCOME_EXCEPTION);
}

void invocation_changed(struct call *call)
{
	invocation_wake(invocation_of(call));
}

/* Events that arrive on the scheduler's stack. */

/* Other invocations may share what it has begun, so it is not cut off half way. */
static void become_unawaited(struct invocation *invocation)
{
	conclude(invocation, OUTCOME_CANCELLED, NULL);
	enter(invocation, INVOCATION_UNAWAITED);
	start_timer(invocation, invocation->arrived + wall_ns(invocation));
}

void caller_done(struct caller *caller, int error)
{
	struct invocation *invocation = caller->invocation;

	expect_scheduler_stack(invocation->seat->shard->thread);
	if (error)
		caller->size = 0;
	invocation->caller_state =
		error && invocation->state <= INVOCATION_DELIVERING ? CALLER_LEFT : CALLER_DONE;
	if (invocation->state == INVOCATION_QUEUED) {
		/* Programs notify objects without awaiting that, and workerd delivers it. */
		if (!caller->address || !caller->address->object)
			invocation_fail(invocation, OUTCOME_CANCELLED);
		return;
	}
	if (invocation->state == INVOCATION_RUNNING) {
		become_unawaited(invocation);
	} else if (invocation->state == INVOCATION_DELIVERING) {
		if (error && invocation->streamed)
			give_time_to_cancel(invocation);
		else
			end_delivery(invocation);
	}
	invocation_wake(invocation);
}

static void log_over_wall(struct invocation *invocation, const char *what)
{
	seat_error(invocation->seat, invocation->id, "%s within the wall limit of %" PRIu64 " ms",
		   what, invocation->instance->settings->limits.wall_ms);
}

static void on_timer(struct weft_timer *timer)
{
	struct invocation *invocation = container_of(timer, struct invocation, timer);

	switch (invocation->state) {
	case INVOCATION_UNAWAITED:
		log_over_wall(invocation, "no response");
		end_unawaited(invocation, false);
		break;
	case INVOCATION_DELIVERING:
		end_delivery(invocation);
		break;
	case INVOCATION_EXTENDED:
		/* What its timers do over days must not add up to the CPU limit. */
		if (invocation->connected) {
			invocation_renew_limits(invocation);
			return;
		}
		if (invocation->call.promises)
			log_over_wall(invocation, "waitUntil() did not finish");
		enter(invocation, INVOCATION_FINISHED);
		break;
	case INVOCATION_LINGERING:
		invocation->lingering.overdue = true;
		break;
	default:
		break;
	}
	invocation_wake(invocation);
}

/* One that lingers is left alone: it may be relaying a body, and ends with the one that it serves. */
void invocation_stuck(struct invocation *invocation)
{
	const char *what = "the handler's promise";

	expect_scheduler_stack(invocation->seat->shard->thread);
	if (invocation->state == INVOCATION_EXTENDED)
		what = "a promise given to waitUntil()";
	else if (invocation->state != INVOCATION_RUNNING &&
		 invocation->state != INVOCATION_UNAWAITED)
		return;
	seat_error(invocation->seat, invocation->id, "%s will never settle, as nothing is pending",
		   what);
	if (invocation->state == INVOCATION_RUNNING)
		fail_running(invocation, OUTCOME_STUCK);
	else if (invocation->state == INVOCATION_UNAWAITED)
		end_unawaited(invocation, false);
	else
		enter(invocation, INVOCATION_FINISHED);
	invocation_wake(invocation);
}

void invocation_orphan(struct invocation *invocation, enum outcome outcome)
{
	expect_scheduler_stack(invocation->seat->shard->thread);
	if (invocation->state == INVOCATION_QUEUED) {
		leave_instance(invocation);
		return;
	}
	if (invocation->state == INVOCATION_RUNNING)
		conclude(invocation, outcome, NULL);
	/* An unsent answer would outlive the ledger that counts it, and kills could pile those up. */
	else if (invocation->unsent && invocation->caller_state == CALLER_WAITING)
		invocation->caller->ops->abort(invocation->caller);
	invocation_free(invocation);
}

/* Its task. Any step of the call may let the scheduler's stack run, and change the state. */

static void forget_unsent(struct invocation *invocation)
{
	weft_ledger_refund(&instance_agent(invocation->instance)->ledger, invocation->charged);
	invocation->instance->unsent -= invocation->unsent;
	invocation->charged = invocation->unsent = 0;
}

static void charge_unsent(struct invocation *invocation)
{
	struct weft_ledger *ledger = &instance_agent(invocation->instance)->ledger;

	if (invocation->unsent && !invocation->charged &&
	    !weft_ledger_charge(ledger, invocation->unsent))
		invocation->charged = invocation->unsent;
}

void invocation_cut(struct invocation *invocation)
{
	expect_agent_stack(instance_agent(invocation->instance));
	invocation->cut = true;
	if (invocation->caller_state == CALLER_WAITING)
		invocation->caller->ops->abort(invocation->caller);
	forget_unsent(invocation);
	call_abandon_output(&invocation->call);
}

static void renew_cpu_limit(struct invocation *invocation)
{
	struct weft_activity *activity = &invocation->call.activity;

	activity->limit_ns =
		activity->script_ns + invocation->instance->settings->limits.cpu_ms * WEFT_MSEC;
}

void invocation_renew_limits(struct invocation *invocation)
{
	renew_cpu_limit(invocation);
	invocation->lingering.overdue = false;
	start_timer(invocation, weft_now() + wall_ns(invocation));
}

static void release_caller(struct invocation *invocation)
{
	call_detach(&invocation->call);
	if (unlikely(invocation->unsent))
		forget_unsent(invocation);
	/* Bytes count as load only now that they have left, as it costs nothing to announce them. */
	if (unlikely(invocation->caller->size >= KIB))
		seat_add_load(invocation->seat, invocation->caller->size / KIB * KIB_LOAD_NS);
	invocation->caller->ops->release(invocation->caller);
	invocation->caller = NULL;
	/* What waitUntil() still has to do after a stream gets the limit once more. */
	if (unlikely(invocation->call.activity.limit_ns == WEFT_NEVER))
		renew_cpu_limit(invocation);
	enter(invocation, INVOCATION_EXTENDED);
	if (unlikely(invocation->call.promises))
		start_timer(invocation, weft_now() + wall_ns(invocation));
}

/* Return: false if its work must go on for another invocation. */
static bool let_go_of_work(struct invocation *invocation)
{
	if (!linger_for_others(invocation)) {
		call_abandon_work(&invocation->call);
		return true;
	}
	if (invocation->state != INVOCATION_LINGERING) {
		enter(invocation, INVOCATION_LINGERING);
		start_timer(invocation, weft_now() + wall_ns(invocation));
	}
	return false;
}

/* Goes through the states for as long as there is nothing to wait for. */
static void advance(struct weft_task *task)
{
	struct invocation *invocation = container_of(task, struct invocation, task);
	struct call *call = &invocation->call;

	if (unlikely(invocation->caller_state == CALLER_LEFT)) {
		invocation->caller_state = CALLER_DONE;
		call_abort(call);
	}
	/* Microtasks may yet call waitUntil(), or start what should end with the invocation. */
	if (unlikely(weft_jobs_pending()))
		weft_checkpoint();
	/* If the caller has left meanwhile, this task has been posted again. */
	if (unlikely(invocation->caller_state == CALLER_LEFT))
		return;
	if (unlikely(invocation->state == INVOCATION_DELIVERING))
		charge_unsent(invocation);
	if (invocation->state < INVOCATION_ANSWERED)
		return;
	if (invocation->state == INVOCATION_ANSWERED)
		release_caller(invocation);
	if (invocation->state == INVOCATION_EXTENDED) {
		if (unlikely(!call_is_tidy(call) || invocation->connected) &&
		    sockets_keep(invocation))
			return;
		if (unlikely(call->promises))
			return;
		enter(invocation, INVOCATION_FINISHED);
	}
	call_finish(call);
	if (likely(call_is_tidy(call) && invocation->state != INVOCATION_LINGERING) ||
	    let_go_of_work(invocation))
		invocation_free(invocation);
}

static void start(struct weft_task *task)
{
	struct invocation *invocation = container_of(task, struct invocation, task);
	struct caller *caller = invocation->caller;

	enter(invocation, INVOCATION_RUNNING);
	task->run = advance;
	weft_list_del(&invocation->in_seat);
	weft_list_add_tail(&invocation->in_seat, &invocation->seat->awaited);
	if (unlikely(invocation->caller_state != CALLER_WAITING))
		become_unawaited(invocation);
	call_start(&invocation->call, &invocation->instance->function, caller->trigger,
		   caller->input, caller->address);
	advance(task);
}

/* It may have come before this version did, or from a source that knows nothing of assets. */
static bool leave_to_assets(struct invocation *invocation, const struct assets *assets)
{
	if (!asset_hit(invocation->seat, assets, invocation->caller, invocation->id))
		return false;
	weft_list_del(&invocation->in_seat);
	invocation_free(invocation);
	return true;
}

void invocation_assign(struct invocation *invocation, struct instance *instance)
{
	struct weft_agent *agent = instance_agent(instance);

	if (unlikely(invocation->service) && invocation->service->address->object) {
		if (!objects_admit(invocation, instance))
			return;
	} else if (unlikely(instance->function.source.assets) &&
		   leave_to_assets(invocation, instance->function.source.assets)) {
		return;
	}
	if (unlikely(weft_activity_begin(agent, &invocation->call.activity,
					 instance->settings->limits.cpu_ms * WEFT_MSEC))) {
		invocation_fail(invocation, OUTCOME_UNAVAILABLE);
		return;
	}
	if (unlikely(instance->frozen))
		residency_touch(instance);
	if (likely(!invocation->queued_at))
		invocation->queued_at = weft_io_now(invocation->seat->shard->io);
	invocation->instance = instance;
	weft_list_add_tail(&invocation->in_instance, &instance->waiting);
	invocation->task.run = start;
	invocation->task.activity = invocation->call.activity.id;
	weft_task_post(agent, &invocation->task);
}
