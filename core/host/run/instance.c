/* An instance's life: loading its module, hearing from its agent, and ending. */
#include "host/run/instance.h"

#include <inttypes.h>
#include <stdlib.h>

#include "host/run/hibernation.h"
#include "host/run/object_life.h"
#include "host/run/residency.h"
#include "host/run/sockets.h"
#include "host/run/trial.h"

static struct instance *instance_of(struct weft_agent *agent)
{
	return container_of(agent, struct instance, function.js.agent);
}

static uint64_t id_of(struct call *call)
{
	return call ? invocation_of(call)->id : 0;
}

/* Loading. */

static PRINTF_LIKE(3, 4) void fail_to_load(struct instance *instance, enum outcome outcome,
					   const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf cause = { 0 }, text = { 0 };
	struct seat *seat = instance->seat;
	size_t first_line;
	va_list args;

	if (instance->failure || instance->retired)
		return;
	instance->failure = outcome;
	weft_agent_kill(instance_agent(instance), WEFT_END_KILLED);
	va_start(args, format);
	weft_buf_vprintf(&cause, format, args);
	va_end(args);
	if (!weft_buf_cstr(&cause))
		return;
	first_line = strcspn(cause.data, "\n");
	weft_buf_printf(&text, "%s: %.*s%s%s", instance->code->shown, (int)first_line, cause.data,
			seat->trial == instance && seat_deployment(seat)->code ? STILL_SERVING : "",
			cause.data + first_line);
	seat_log(seat, instance->code, LOG_LEVEL_ERROR, 0, weft_buf_str(&text));
}

static void evaluate(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);
	const struct function_source source = {
		.entry = instance->code->entry,
		.policy = &instance->policy,
		.bindings = &instance->code->bindings,
		.overrides = &instance->settings->bindings,
		.classes = &instance->code->classes,
		.compatibility = &instance->code->compatibility,
		.assets = instance->code->assets,
		.services = instance->seat->shard->services,
		.cache = &instance->seat->tenant->cache,
		.cache_limit = instance->settings->limits.cache_mb * MIB,
		.data_name = tenant_data_name(instance->seat->tenant, instance->code),
		.data_limits = tenant_data_limits(instance->settings),
	};

	function_load(&instance->function, &source);
}

/* This is a task of its own, so that the module counts as loaded only after its last microtask. */
static void become_loaded(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);

	instance->function.loading.limit_ns = WEFT_NEVER;
	instance->loaded = true;
	weft_timer_start(instance->seat->shard->io, &instance->timer, 0);
}

/* What its function says. */

static void print(struct function *function, struct call *call, enum log_level level,
		  struct weft_str text)
{
	struct instance *instance = container_of(function, struct instance, function);

	seat_log(instance->seat, instance->code, level, id_of(call), text);
}

static bool find_module(struct function *function, const char *path, size_t index,
			struct function_module *found)
{
	const struct code *code = container_of(function, struct instance, function)->code;
	const struct code_module *module = path ? code_find_module(code, path) : NULL;

	if (!path && index < code->module_count)
		module = &code->modules[index];
	if (module)
		*found = (struct function_module){ module->path, module->error, module->kind,
						   module->image, module->bytes };
	return module;
}

static void on_loaded(struct function *function)
{
	struct instance *instance = container_of(function, struct instance, function);

	instance->chore.run = become_loaded;
	weft_task_post(instance_agent(instance), &instance->chore);
}

static void on_failed(struct function *function, struct weft_str cause)
{
	fail_to_load(container_of(function, struct instance, function), OUTCOME_BROKEN, "%.*s",
		     (int)min(cause.len, LOG_MAX_MESSAGE), cause.data);
}

static struct weft_ws_account *find_sockets(struct function *function)
{
	return sockets_account(container_of(function, struct instance, function)->seat);
}

static const struct function_ops function_ops = {
	.print = print,
	.module = find_module,
	.loaded = on_loaded,
	.failed = on_failed,
	.sockets = find_sockets,
	.held_sockets = hibernation_set_of,
	.hops = invocation_hops,
	.expects = invocation_expects,
	.answered = invocation_answered,
	.threw = invocation_threw,
	.changed = invocation_changed,
	.served = linger_note_service,
};

/* Its timer. */

/* A nested run that waits takes no CPU time, but nothing else of its instance runs until it ends. */
static uint64_t nested_deadline(struct instance *instance)
{
	const struct weft_agent *agent = instance_agent(instance);

	if (agent->top == &agent->root)
		return WEFT_NEVER;
	return agent->report.start + instance->settings->limits.wall_ms * WEFT_MSEC;
}

static void watch_nested_run(struct instance *instance)
{
	uint64_t deadline = nested_deadline(instance);

	if (unlikely(deadline != WEFT_NEVER) && instance->ready)
		weft_timer_start(instance->seat->shard->io, &instance->timer, deadline);
}

static void end_if_blocked(struct instance *instance)
{
	if (nested_deadline(instance) > weft_now())
		return;
	counter_add(&instance->seat->counters.wall_kills, 1);
	seat_error(instance->seat, id_of(function_current_call(&instance->function)),
		   "runScript() went over the wall limit of %" PRIu64 " ms: replacing the instance",
		   instance->settings->limits.wall_ms);
	weft_agent_kill(instance_agent(instance), WEFT_END_KILLED);
}

static void on_timer(struct weft_timer *timer)
{
	struct instance *instance = container_of(timer, struct instance, timer);
	struct seat *seat = instance->seat;

	if (instance_agent(instance)->dying)
		return;
	if (instance->ready) {
		end_if_blocked(instance);
		return;
	}
	if (!instance->loaded) {
		fail_to_load(instance, OUTCOME_OVER_WALL,
			     "its top-level await took more than the wall limit of %" PRIu64 " ms",
			     instance->settings->limits.wall_ms);
		return;
	}
	instance->ready = true;
	residency_touch(instance);
	watch_nested_run(instance);
	if (seat->trial == instance)
		trial_over(seat, OUTCOME_OK);
	else
		seat_advance(seat);
}

/* What its agent says. */

static void on_idle(struct weft_agent *agent)
{
	struct instance *instance = instance_of(agent);
	struct invocation *invocation, *next;

	if (unlikely(!instance->loaded))
		fail_to_load(instance, OUTCOME_BROKEN, "its top-level await can never finish");
	/* An object's event may wait for a later one, and anything may wait for that. */
	if (unlikely(instance->object_count))
		return;
	weft_list_for_each_safe(invocation, next, &instance->waiting, in_instance)
		invocation_stuck(invocation);
}

static void on_ran(struct weft_agent *agent)
{
	residency_count(instance_of(agent));
	watch_nested_run(instance_of(agent));
}

static void on_closing(struct weft_agent *agent)
{
	function_closing(&instance_of(agent)->function);
}

/* The invocation that was running when it was killed, or 0. Their activities have ended by now. */
static uint64_t culprit(struct instance *instance)
{
	struct weft_list *lists[] = { &instance->waiting, &instance->connected };
	weft_id running = instance_agent(instance)->root.task_activity;
	struct invocation *invocation;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		weft_list_for_each(invocation, lists[i], in_instance) {
			if (invocation->task.activity == running)
				return invocation->id;
		}
	}
	return 0;
}

static enum outcome outcome_of(enum weft_end why)
{
	if (why == WEFT_END_CPU)
		return OUTCOME_OVER_CPU;
	return why == WEFT_END_MEMORY ? OUTCOME_OVER_MEMORY : OUTCOME_UNAVAILABLE;
}

static void report_kill(struct instance *instance, enum weft_end why)
{
	const struct limits *limits = &instance->settings->limits;
	struct seat *seat = instance->seat;
	char cause[64];

	if (why == WEFT_END_CPU) {
		counter_add(&seat->counters.cpu_kills, 1);
		snprintf(cause, sizeof(cause), "CPU limit of %" PRIu64 " ms", limits->cpu_ms);
	} else {
		counter_add(&seat->counters.memory_kills, 1);
		snprintf(cause, sizeof(cause), "memory limit of %" PRIu64 " MiB",
			 limits->memory_mb);
	}
	if (instance->ready)
		seat_error(seat, culprit(instance), "over the %s: replacing the instance", cause);
	else
		fail_to_load(instance, outcome_of(why), "loading it went over the %s", cause);
}

static void end_invocations(struct weft_list *invocations, enum outcome outcome)
{
	while (!weft_list_empty(invocations))
		invocation_orphan(weft_list_first(invocations, struct invocation, in_instance),
				  outcome);
}

static void on_ended(struct weft_agent *agent, enum weft_end why)
{
	struct instance *instance = instance_of(agent);
	struct seat *seat = instance->seat;
	bool was_current = seat->instance == instance;

	if (why == WEFT_END_CPU || why == WEFT_END_MEMORY)
		report_kill(instance, why);
	weft_timer_stop(seat->shard->io, &instance->timer);
	residency_forget(instance);
	instance->retired = true;
	if (was_current)
		seat->instance = NULL;
	end_invocations(&instance->waiting, outcome_of(why));
	end_invocations(&instance->sending, outcome_of(why));
	end_invocations(&instance->connected, outcome_of(why));
	objects_orphan(instance);

	if (seat->trial == instance)
		trial_over(seat, instance->failure ?: OUTCOME_UNAVAILABLE);
	else if (!instance->ready && was_current)
		seat_fail_queue(seat, instance->failure ?: OUTCOME_UNAVAILABLE);
	seat_advance(seat);

	ref_put(instance->code);
	ref_put(instance->settings);
	weft_list_del(&instance->in_shard);
	free(instance);
	seat_release(seat);
}

static const struct weft_agent_ops agent_ops = {
	.idle = on_idle,
	.ran = on_ran,
	.closing = on_closing,
	.ended = on_ended,
};

struct instance *instance_new(struct seat *seat, struct code *code, bool replaces)
{
	const struct limits *limits = &seat->settings->limits;
	const struct weft_agent_config config = {
		.kind = WEFT_AGENT_SERVICE_WORKER,
		.ops = &agent_ops,
		.memory_limit = limits->memory_mb * MIB,
		.task_limit_ns = limits->cpu_ms * WEFT_MSEC,
		.ledgered = true,
	};
	struct instance *instance;

	expect_scheduler_stack(seat->shard->thread);
	/* A deploy is let in regardless: nothing would try it again, and it frees the old instance. */
	if (!budget_admit(seat->shard) && !replaces) {
		counter_add(&seat->counters.shed, 1);
		seat_error(seat, 0, "cannot start: busy instances fill the memory budget");
		return NULL;
	}
	instance = calloc(1, sizeof(*instance));
	if (!instance || weft_agent_init(instance_agent(instance), &config)) {
		seat_error(seat, 0, "cannot start: out of memory");
		free(instance);
		return NULL;
	}
	seat_hold(seat);
	counter_add(&seat->counters.cold_starts, 1);
	instance->seat = seat;
	instance->code = ref_get(code);
	instance->settings = ref_get(seat->settings);
	instance->policy = instance->settings->policy;
	instance->policy.owner = seat->tenant;
	instance->function.ops = &function_ops;
	instance->function.js.work_owner = seat->tenant;
	instance->function.js.code.jit = instance->settings->jit;
	instance->function.js.code.name = seat_deployment(seat)->name;
	weft_list_init(&instance->waiting);
	weft_list_init(&instance->sending);
	weft_list_init(&instance->connected);
	weft_list_init(&instance->objects);
	weft_list_init(&instance->resident);
	weft_list_add_tail(&instance->in_shard, &seat->shard->instances);
	output_init(instance);
	residency_touch(instance);
	weft_timer_init(&instance->timer, on_timer);
	weft_timer_start(seat->shard->io, &instance->timer,
			 weft_now() + limits->wall_ms * WEFT_MSEC);

	if (weft_activity_begin(instance_agent(instance), &instance->function.loading,
				config.task_limit_ns))
		weft_agent_kill(instance_agent(instance), WEFT_END_MEMORY);
	weft_task_init(&instance->chore, WEFT_SOURCE_HOST, evaluate);
	instance->chore.activity = instance->function.loading.id;
	weft_task_post(instance_agent(instance), &instance->chore);
	return instance;
}

void instance_retire(struct instance *instance)
{
	expect_thread(instance->seat->shard->thread);
	if (!instance->retired)
		objects_retire(instance);
	instance->retired = true;
	sockets_review(instance);
	if (instance_busy(instance))
		return;
	residency_forget(instance);
	if (instance->object_count)
		return;
	if (!instance->ready) {
		weft_agent_kill(instance_agent(instance), WEFT_END_KILLED);
	} else if (!instance_agent(instance)->dying) {
		function_set_state(&instance->function, WEFT_DOCUMENT_EVICTED);
		weft_agent_close(instance_agent(instance));
	}
}
