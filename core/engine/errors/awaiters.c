/*
 * The async frames of a stack trace.
 *
 * Nothing is recorded at an await. When an error is made, the promise of the running async function
 * or then() callback is followed to whoever waits for it, and so on, for as long as each promise has
 * a single reaction.
 */

/* Promises may form a long chain, or a ring, with no function in it. */
#define JS_MAX_SILENT_LINKS 256
#define JS_MAX_ASYNC_FRAMES 10000

/* What js_promise_all() gives to js_promise_all_resolve_element(). */
enum {
	JS_ELEMENT_INDEX = 1,
	JS_ELEMENT_SETTLE = 3
};

static const JSCFunctionDataRecord *js_data_function(JSValueConst value, JSCFunctionData *function)
{
	const JSObject *p = object_or_null(value);

	if (!p || p->class_id != JS_CLASS_C_FUNCTION_DATA ||
	    p->u.c_function_data_record->func != function)
		return NULL;
	return p->u.c_function_data_record;
}

/* The promise that @function resolves or rejects, or undefined. */
static JSValueConst js_promise_settled_by(JSValueConst function)
{
	const JSObject *p = object_or_null(function);

	if (!p || (p->class_id != JS_CLASS_PROMISE_RESOLVE_FUNCTION &&
		   p->class_id != JS_CLASS_PROMISE_REJECT_FUNCTION))
		return JS_UNDEFINED;
	return p->u.promise_function_data->promise;
}

/* The promise of the request that an async generator is working on, or undefined. */
static JSValueConst js_generator_promise(const JSAsyncGeneratorData *generator)
{
	if (!generator || generator->queue.next == &generator->queue)
		return JS_UNDEFINED;
	return list_entry(generator->queue.next, JSAsyncGeneratorRequest, link)->promise;
}

static const JSPromiseReactionData *js_only_reaction(JSValueConst promise)
{
	const JSPromiseData *data =
		JS_IsPromise(promise) ? JS_VALUE_GET_OBJ(promise)->u.promise_data : NULL;
	const struct list_head *list = data ? &data->promise_reactions : NULL;

	if (!list || data->promise_state != JS_PROMISE_PENDING || list->next == list ||
	    list->next != list->prev)
		return NULL;
	return list_entry(list->next, JSPromiseReactionData, link);
}

/* The promise that then() returned, or undefined; see js_new_private_capability(). */
static JSValueConst js_derived_promise(const JSPromiseReactionData *reaction)
{
	if (JS_IsUninitialized(reaction->resolving_funcs[1]))
		return reaction->resolving_funcs[0];
	return js_promise_settled_by(reaction->resolving_funcs[0]);
}

/* Adds the frame that @reaction stands for, if any, and returns the promise that waits for that. */
static JSValueConst js_trace_reaction(struct js_tracer *tracer,
				      const JSPromiseReactionData *reaction)
{
	const JSCFunctionDataRecord *handler;
	JSValueConst promise;

	if (reaction->awaiter) {
		js_trace_call(tracer, reaction->awaiter->func_state.frame, JS_TRACE_IS_ASYNC);
		return reaction->awaiter->promise;
	}
	handler = js_data_function(reaction->handlers[0], js_async_generator_resolve_function);
	if (handler) {
		const JSAsyncGeneratorData *generator =
			JS_VALUE_GET_OBJ(handler->data[0])->u.async_generator_data;

		if (generator && generator->state == JS_ASYNC_GENERATOR_STATE_EXECUTING)
			js_trace_call(tracer, generator->func_state.frame, JS_TRACE_IS_ASYNC);
		return js_generator_promise(generator);
	}
	handler = js_data_function(reaction->handlers[0], js_promise_all_resolve_element) ?:
			  js_data_function(reaction->handlers[1], js_promise_all_resolve_element);
	if (handler) {
		JSValueConst index = handler->data[JS_ELEMENT_INDEX];

		/* Promise.allKeyed() has a key there, for which V8 has no form of frame. */
		if (JS_VALUE_GET_TAG(index) == JS_TAG_INT)
			js_trace_add(tracer, js_int32(handler->magic & 3), index, JS_UNDEFINED);
		return js_promise_settled_by(handler->data[JS_ELEMENT_SETTLE]);
	}
	promise = js_promise_settled_by(reaction->handlers[0]);
	return JS_IsUndefined(promise) ? js_derived_promise(reaction) : promise;
}

/* @outermost is the oldest frame of script. */
static no_inline void js_trace_awaiters(struct js_tracer *tracer, const JSStackFrame *outermost)
{
	const JSGCObjectHeader *owner = js_frame_owner(outermost);
	const JSPromiseReactionData *reaction;
	JSValueConst promise = JS_UNDEFINED;
	int silent_links = 0;

	if (owner && outermost->code->func_kind == JS_FUNC_ASYNC)
		promise = ((const JSAsyncFunctionData *)owner)->promise;
	else if (owner && outermost->code->func_kind == JS_FUNC_ASYNC_GENERATOR)
		promise = js_generator_promise(((const JSObject *)owner)->u.async_generator_data);
	if (tracer->ctx->rt->running_reaction && !js_only_reaction(promise))
		promise = js_derived_promise(tracer->ctx->rt->running_reaction);

	/* The bound on frames ends a ring of functions that await each other. */
	tracer->frames_left = min_int(tracer->frames_left, JS_MAX_ASYNC_FRAMES);
	while (tracer->frames_left && silent_links < JS_MAX_SILENT_LINKS &&
	       (reaction = js_only_reaction(promise))) {
		int frames_left = tracer->frames_left;

		promise = js_trace_reaction(tracer, reaction);
		silent_links += tracer->frames_left == frames_left;
	}
}
