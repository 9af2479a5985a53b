/* Running a Durable Object's code in its own activity, and holding back the work of that. */
#include "workers/objects/object.h"
#include "js/gate.h"
#include "js/module.h"
#include "js/sharing.h"
#include "workers/function_internal.h"

JS_CLASS(object_handle_class) = { .name = "DurableObjectHandle", .size = sizeof(struct object *) };

struct object *object_of(JSValueConst handle)
{
	struct object **object = js_unwrap(handle, &object_handle_class);

	return object && *object && !(*object)->is_over ? *object : NULL;
}

/* Return: what to give leave(). */
static weft_id enter(struct object *object)
{
	struct weft_scope *root = &object->call->function->js.agent.root;
	weft_id outer = root->activity;

	root->activity = object->call->activity.id;
	return outer;
}

static void leave(struct object *object, weft_id outer)
{
	object->call->function->js.agent.root.activity = outer;
}

static void renew_cpu_limit(struct object *object)
{
	struct weft_activity *activity = &object->call->activity;

	activity->limit_ns = activity->script_ns + activity->scope->agent->task_limit_ns;
}

/* For a task with no script under it. */
static void tell_actor(struct object *object, const char *name, int argc, JSValueConst *argv)
{
	JSContext *ctx = object->call->function->ctx;
	JS_AUTO JSValue method = JS_GetPropertyStr(ctx, object->actor, name);

	if (JS_IsException(method))
		js_report_exception(ctx);
	else
		js_callback(ctx, method, object->actor, argc, argv);
}

static void take_turn(struct weft_task *task)
{
	tell_actor(container_of(task, struct object, turn), "takeTurn", 0, NULL);
}

void object_init(struct object *object, struct call *call, struct function *function)
{
	call->function = function;
	call->object = object;
	call->argument = call->context = JS_UNDEFINED;
	call->dependents.ledger = &function->js.agent.ledger;
	call->activity.document = &object->outside;
	object->call = call;
	object->actor = object->gate = object->handle = JS_UNDEFINED;
	object->outside = (struct weft_document){ .agent = &function->js.agent,
						  .parent = &function->js.realm->document };
	weft_task_init(&object->turn, WEFT_SOURCE_HOST, take_turn);
	object->turn.activity = call->activity.id;
}

static int make_handle(JSContext *ctx, struct object *object)
{
	struct object **data;
	JSValue handle = js_new(ctx, &object_handle_class, JS_UNDEFINED, &data);

	if (JS_IsException(handle))
		return -1;
	*data = object;
	object->handle = handle;
	return 0;
}

static int make_actor(JSContext *ctx, struct object *object)
{
	const struct object_address *address = &object->address;
	JS_AUTO JSValue space = js_from_utf8(ctx, address->space);
	JS_AUTO JSValue id = JS_NewStringLen(ctx, address->id, OBJECT_ID_LEN);
	JS_AUTO JSValue name = address->name.data ? js_from_utf8(ctx, address->name) : JS_UNDEFINED;
	JS_AUTO JSValue actor = JS_UNDEFINED, gate = JS_UNDEFINED;
	struct call *call = object->call;

	if (!JS_IsObject(call->context))
		call->context = context_new(ctx, call);
	if (JS_IsException(space) || JS_IsException(id) || JS_IsException(name) ||
	    JS_IsException(call->context) ||
	    (!JS_IsObject(object->handle) && make_handle(ctx, object)))
		return -1;
	actor = js_builtin_call(ctx, OBJECTS_MODULE("actor"), "makeActor", 4,
				(JSValueConst[]){ object->handle, space, id, name });
	gate = JS_IsException(actor) ? JS_EXCEPTION : JS_GetPropertyStr(ctx, actor, "output");
	if (JS_IsException(gate))
		return -1;
	object->actor = js_take(&actor);
	object->gate = js_take(&gate);
	return 0;
}

static JSValue deliver(struct call *call, JSValueConst steps)
{
	JSContext *ctx = call->function->ctx;
	struct object *object = call->object;
	JS_AUTO JSValue method = JS_UNDEFINED;

	if (!JS_IsObject(object->actor) && make_actor(ctx, object))
		return JS_EXCEPTION;
	method = JS_GetPropertyStr(ctx, object->actor, "deliver");
	if (JS_IsException(method))
		return JS_EXCEPTION;
	return JS_Call(ctx, method, object->actor, 2, (JSValueConst[]){ steps, call->argument });
}

JSValue object_run(struct call *call, const char *module, const char *name)
{
	JSContext *ctx = call->function->ctx;
	JS_AUTO JSValue steps = js_builtin(ctx, module, name);
	struct object *object = call->object;
	JSValue result;
	weft_id outer;

	if (JS_IsException(steps))
		return JS_EXCEPTION;
	if (object->is_over && !JS_IsObject(object->actor))
		return JS_ThrowPlainError(ctx,
					  "the Durable Object was reset before it had started");
	renew_cpu_limit(object);
	outer = enter(object);
	result = deliver(call, steps);
	leave(object, outer);
	return result;
}

/* Its end. */

enum object_work object_work(struct object *object)
{
	enum object_work work = object->call->promises ? OBJECT_WORK_TIMERS : OBJECT_WORK_NONE;
	struct js_op *op;

	if (object->depth || weft_task_queued(&object->turn))
		return OBJECT_WORK_IO;
	weft_list_for_each(op, &object->call->activity.ops, base.link) {
		if (!op->base.holds && !weft_task_queued(&op->base.task))
			continue;
		if (op->base.task.source != WEFT_SOURCE_TIMER)
			return OBJECT_WORK_IO;
		work = OBJECT_WORK_TIMERS;
	}
	return work;
}

bool object_is_writing(struct object *object)
{
	return js_gate_is_shut(object->call->function->ctx);
}

/* Its work is frozen at once, since script may be under this, and is cancelled in a later task. */
static void halt(struct object *object)
{
	object->is_over = true;
	object->call->activity.ending = true;
	object->outside.state = WEFT_DOCUMENT_FROZEN;
	for (unsigned int i = 0; i < object->depth; i++)
		object->sections[i].state = WEFT_DOCUMENT_FROZEN;
	weft_task_cancel(&object->turn);
}

void object_end(struct object *object, const char *summary)
{
	struct weft_list *ops = &object->call->activity.ops;
	JSContext *ctx = object->call->function->ctx;
	bool was_over = object->is_over, has_failed;

	expect_agent_stack(&object->call->function->js.agent);
	halt(object);
	has_failed = was_over || object_is_writing(object);
	if (!was_over && JS_IsObject(object->actor)) {
		JS_AUTO JSValue text = JS_NewString(ctx, summary);

		if (JS_IsException(text))
			weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
		else
			tell_actor(object, "end", 1, &text);
	}
	/* Its gate goes with its activity, so code that woke later could tell of a lost write. */
	if (has_failed)
		js_silence(ctx, object->call->activity.id);
	/* Their promises stay pending, so none of the object's code runs on account of them. */
	while (!weft_list_empty(ops)) {
		js_op_end(weft_list_first(ops, struct js_op, base.link));
		weft_preempt_point();
	}
}

void object_clear(struct object *object)
{
	struct object **data = js_unwrap(object->handle, &object_handle_class);
	JSContext *ctx = object->call->function->ctx;

	if (data)
		*data = NULL;
	call_finish(object->call);
	weft_activity_end(&object->call->activity);
	JS_FreeValue(ctx, object->handle);
	JS_FreeValue(ctx, object->gate);
	JS_FreeValue(ctx, object->actor);
	js_free(ctx, object->sections);
}

/* What its Actor calls. Once the object is over, these leave it alone. */

static JSValue run_inside(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);
	weft_id outer = object ? enter(object) : 0;
	JSValue result = JS_Call(ctx, argv[1], JS_UNDEFINED, 0, NULL);

	if (object)
		leave(object, outer);
	return result;
}

static JSValue want_turn(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);

	if (object)
		weft_task_post(weft_agent_self, &object->turn);
	return JS_UNDEFINED;
}

static JSValue renew_limit(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);

	if (object)
		renew_cpu_limit(object);
	return JS_UNDEFINED;
}

static struct weft_document *document_at(struct object *object, unsigned int depth)
{
	return depth ? &object->sections[depth - 1] : &object->outside;
}

/* What a section leaves behind is the newest of the operations, and joins the work around it. */
static void leave_section(struct object *object)
{
	struct weft_document *inner = document_at(object, object->depth--);
	struct weft_list *ops = &object->call->activity.ops;

	for (struct weft_list *at = ops->prev; at != ops; at = at->prev) {
		struct weft_task *task = &container_of(at, struct weft_op, link)->task;

		if (task->document != inner)
			break;
		task->document = document_at(object, object->depth);
	}
}

static JSValue set_depth(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);
	bool frozen = JS_ToBool(ctx, argv[2]);
	uint32_t depth;

	if (!object || JS_ToUint32(ctx, &depth, argv[1]) || depth > OBJECT_MAX_DEPTH)
		return JS_UNDEFINED;
	if (!object->sections)
		object->sections = js_malloc(ctx, OBJECT_MAX_DEPTH * sizeof(*object->sections));
	if (!object->sections)
		return JS_EXCEPTION;
	while (object->depth > depth)
		leave_section(object);
	while (object->depth < depth)
		object->sections[object->depth++] = object->outside;
	object->call->activity.document = document_at(object, depth);
	weft_document_set_state(document_at(object, depth),
				frozen ? WEFT_DOCUMENT_FROZEN : WEFT_DOCUMENT_ACTIVE);
	return JS_UNDEFINED;
}

static JSValue give_up(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);

	if (object) {
		halt(object);
		object->call->function->ops->changed(object->call);
	}
	return JS_UNDEFINED;
}

static JSValue wait_until(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct object *object = object_of(argv[0]);

	return object ? context_wait_until(ctx, object->call->context, argv[1]) : JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("runInside", 2, run_inside),	 JS_METHOD("wantTurn", 1, want_turn),
	JS_METHOD("renewLimit", 1, renew_limit), JS_METHOD("setDepth", 3, set_depth),
	JS_METHOD("giveUp", 1, give_up),	 JS_METHOD("waitUntil", 2, wait_until),
};

JS_MODULE("native:object", JS_EXPORTS(functions));
