/* Runs a script in a realm and a scope of its own, within its limits of time and memory. */
#include "js/nested.h"
#include "js/js_internal.h"
#include "js/module.h"

static struct js_agent *agent_of(const struct js_run *run)
{
	return js_heap_of(run->caller)->agent;
}

bool js_run_is_aborting(const struct js_agent *agent)
{
	return agent->run && agent->run->aborting;
}

/* The realm of the run that has @scope, if that is a run in @heap. */
JSContext *js_run_context(struct js_heap *heap, weft_id scope)
{
	for (struct js_run *run = heap->agent->run; run; run = run->outer) {
		if (run->scope == scope)
			return run->heap == heap ? run->child : NULL;
	}
	return NULL;
}

void js_block(struct weft_gate *gate)
{
	struct js_agent *agent = js_agent_self();

	expect_any_agent_stack();
	agent->blocked_on = gate;
	if (!js_run_is_aborting(agent))
		weft_pause(gate);
	agent->blocked_on = NULL;
}

/* Stops @run and those inside it. Context: any stack; it touches no JS value. */
static void abort_run(struct js_run *run)
{
	struct js_agent *agent = agent_of(run);

	run->failed = true;
	if (run->aborting)
		return;
	for (struct js_run *each = agent->run; each != run->outer; each = each->outer) {
		struct weft_scope *scope = weft_scope_find(each->scope);

		each->failed = each->aborting = true;
		/* From here on, a timer that fires means that the grace period is over. */
		weft_timer_stop(js_io(), &each->timer);
		if (scope)
			weft_scope_stop(scope);
		if (each->heap->rt)
			JS_RequestInterrupt(each->heap->rt);
	}
	if (agent->blocked_on)
		weft_gate_open(agent->blocked_on);
	weft_timer_start(js_io(), &run->timer, weft_now() + JS_RUN_GRACE_NS);
}

static void fail_on_limit(struct js_run *run, const char *name, const char *what, double limit,
			  const char *unit)
{
	if (run->failed)
		return;
	abort_run(run);
	weft_buf_puts(&run->name, name);
	weft_buf_printf(&run->message, "the script exceeded its %s limit of %g %s", what, limit,
			unit);
}

static void fail_on_memory(struct js_run *run)
{
	fail_on_limit(run, "RangeError", "memory", (double)run->memory_limit / MIB, "MiB");
}

static void timer_fired(struct weft_timer *timer)
{
	struct js_run *run = container_of(timer, struct js_run, timer);

	if (run->aborting)
		weft_agent_kill(&agent_of(run)->agent, WEFT_END_CPU);
	else
		fail_on_limit(run, "TimeoutError", "time", (double)run->timeout_ns / WEFT_MSEC,
			      "ms");
}

static void own_ledger_exceeded(struct weft_ledger *ledger)
{
	fail_on_memory(container_of(ledger, struct js_run, own_ledger));
}

/* An allocation in a shared heap is not refused, since the caller's code could be making it. */
void js_run_check_memory(struct js_heap *heap)
{
	for (struct js_run *run = heap->agent->run; run; run = run->outer) {
		if (run->heap == heap && run->ceiling && heap->ledger->used > run->ceiling)
			fail_on_memory(run);
	}
}

static bool copy_property(JSContext *ctx, JSValueConst error, const char *key, struct weft_buf *out)
{
	JS_AUTO JSValue value =
		JS_IsObject(error) ? JS_GetPropertyStr(ctx, error, key) : JS_UNDEFINED;
	JS_AUTO_STR struct weft_str text = { 0 };

	if (JS_IsString(value))
		text = js_to_dom_string(ctx, value);
	JS_FreeValue(ctx, JS_GetException(ctx));
	weft_buf_add_str(out, text);
	return text.data;
}

static void fail_with(struct js_run *run, JSValueConst error)
{
	JSContext *ctx = run->child;
	WEFT_AUTO_BUF struct weft_buf name = run->name, message = run->message, stack = run->stack;

	/* Getters and the inspector run script, which may reach a limit first. */
	if (!copy_property(ctx, error, "name", &name))
		weft_buf_puts(&name, "Error");
	if (!copy_property(ctx, error, "message", &message))
		js_platform->inspect(ctx, error, &message);
	copy_property(ctx, error, "stack", &stack);
	if (run->failed)
		return;
	abort_run(run);
	weft_buf_add_str(&run->name, weft_buf_str(&name));
	weft_buf_add_str(&run->message, weft_buf_str(&message));
	weft_buf_add_str(&run->stack, weft_buf_str(&stack));
}

static void child_uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	struct js_run *run = realm->user;

	if (!run->failed)
		fail_with(run, error);
}

static void child_print(struct js_realm *realm, enum log_level level, struct weft_str text)
{
	struct js_run *run = realm->user;
	struct weft_buf *output = level >= LOG_LEVEL_WARN ? &run->err : &run->out;

	/* Its output counts against its limit, although it outlives its heap. */
	if (run->memory_limit && run->out.len + run->err.len + text.len >= run->memory_limit) {
		fail_on_memory(run);
		return;
	}
	weft_buf_add_str(output, text);
	weft_buf_putc(output, '\n');
}

/* This may be called after the run, so it goes by the realms alone. */
static JSValue child_load(struct js_realm *realm, const char *path)
{
	struct js_agent *agent = realm->heap->agent;
	struct js_realm *owner = agent->realm;
	void *user = realm->user;
	JSValue module;

	if (realm->heap != &agent->heap)
		return JS_ThrowTypeError(realm->ctx, "cannot load %s: a sandbox has no files",
					 path);
	if (!owner->ops->load)
		return js_module_load_file(realm->ctx, path);
	realm->user = owner->user;
	module = owner->ops->load(realm, path);
	realm->user = user;
	return module;
}

static int make_child(struct js_run *run)
{
	static const struct js_realm_ops ops = {
		.print = child_print,
		.uncaught = child_uncaught,
		.load = child_load,
	};
	struct js_realm *caller = js_realm(run->caller);
	struct js_agent *agent = agent_of(run);
	struct js_realm_config config = {
		.exposure = JS_IN_CHILD,
		.ops = &ops,
		.base_url = caller->settings.base_url,
		.policy = caller->settings.policy,
		.offline = caller->offline || run->sandbox,
		.user = run,
	};

	if (run->sandbox && js_heap_init(run->heap, agent, &run->own_ledger,
					 weft_cluster_new(caller->heap->cluster.isolated)))
		return -1;
	agent->current_heap = run->heap;
	run->child = js_realm_new(run->heap, &config);
	return run->child ? 0 : -1;
}

static void fail_with_exception(struct js_run *run)
{
	JS_AUTO JSValue error = JS_GetException(run->child);

	child_uncaught(js_realm(run->child), error, false);
}

static int run_child(struct weft_engine *engine, void *arg)
{
	struct js_run *run = arg;
	struct weft_script script;
	JSValue result = JS_EXCEPTION;

	run->scope = weft_scope_current()->id;
	if (make_child(run))
		return -1;

	js_enter(run->child, &script, NULL);
	if (!run->prepare(run, run->child))
		result = JS_Eval(run->child, run->source.data, run->source.len, "<runScript>",
				 JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_BACKTRACE_BARRIER |
					 JS_EVAL_FLAG_LAZY);
	if (JS_IsException(result))
		fail_with_exception(run);
	weft_script_clean_up(&script);

	weft_scope_finish();
	/* What it made stays usable: a body that is still unread, a port, an endless wait. */
	if (!run->sandbox && !weft_scope_current()->stopped)
		weft_ops_hand_over();
	/* Nothing that taking the result starts may run. */
	weft_scope_stop(weft_scope_current());
	if (!run->failed && run->collect(run, run->child, result))
		fail_with_exception(run);
	JS_FreeValue(run->child, result);
	return 0;
}

static void stop_timer(struct weft_resource *resource)
{
	weft_timer_stop(js_io(), &container_of(resource, struct js_run, resource)->timer);
}

static void set_limits(struct js_run *run, struct js_heap *heap)
{
	weft_timer_init(&run->timer, timer_fired);
	weft_ledger_own(heap->ledger, &run->resource, stop_timer);
	if (run->timeout_ns && !run->aborting)
		weft_timer_start(js_io(), &run->timer, weft_now() + run->timeout_ns);

	if (run->sandbox) {
		weft_ledger_init(&run->own_ledger, heap->ledger,
				 run->memory_limit ? run->memory_limit : SIZE_MAX);
		run->own_ledger.exceeded = own_ledger_exceeded;
	} else if (run->memory_limit) {
		run->ceiling = heap->ledger->used + run->memory_limit;
		heap->ceiling = min(heap->ceiling, run->ceiling);
	}
}

int js_run_nested(JSContext *caller, struct js_run *run)
{
	struct js_heap *heap = js_heap_of(caller);
	struct js_agent *agent = heap->agent;
	struct weft_buf empty = { .ledger = &agent->agent.ledger };
	size_t outer_ceiling = heap->ceiling;

	expect_realm_stack(caller);
	run->outer = agent->run;
	run->depth = run->outer ? run->outer->depth + 1 : 1;
	if (run->depth > JS_MAX_RUN_DEPTH) {
		JS_ThrowRangeError(caller, "runScript: runs can be nested %d deep at the most",
				   JS_MAX_RUN_DEPTH);
		return -1;
	}
	if (js_need_stack(caller))
		return -1;
	run->name = run->message = run->stack = run->out = run->err = empty;
	run->engine.ops = &js_engine_ops;
	run->caller = caller;
	run->heap = run->sandbox ? &run->own_heap : heap;
	run->failed = run->aborting = js_run_is_aborting(agent);
	set_limits(run, heap);

	agent->run = run;
	if (weft_execute(&run->engine, run_child, run))
		fail_on_memory(run);
	agent->run = run->outer;
	agent->current_heap = heap;

	heap->ceiling = outer_ceiling;
	weft_ledger_disown(&run->resource);
	stop_timer(&run->resource);
	if (run->sandbox)
		weft_ledger_release(&run->own_ledger);
	else if (run->child)
		JS_FreeContext(run->child);
	return 0;
}

void js_run_free(struct js_run *run)
{
	weft_buf_free(&run->name);
	weft_buf_free(&run->message);
	weft_buf_free(&run->stack);
	weft_buf_free(&run->out);
	weft_buf_free(&run->err);
}
