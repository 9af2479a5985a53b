/* Records an error's stack trace, and keeps it until it is read. */

#define JS_USUAL_TRACE_FRAMES 10

void JS_UseOwnErrorStacks(JSContext *ctx)
{
	ctx->own_error_stacks = true;
}

/* Takes the values over. The trace ends here if there is no memory. */
static force_inline void js_trace_add(struct js_tracer *tracer, JSValue first, JSValue second,
				      JSValue third)
{
	JSObject *trace = tracer->trace;
	uint32_t count = trace->u.array.count + JS_TRACE_FRAME_VALUES;
	JSValue *values;

	if (unlikely(count > trace->u.array.u1.size) &&
	    expand_fast_array(tracer->ctx, trace, count)) {
		JS_FreeValue(tracer->ctx, first);
		JS_FreeValue(tracer->ctx, second);
		tracer->frames_left = 0;
		return;
	}
	values = trace->u.array.u.values + trace->u.array.count;
	values[0] = first;
	values[1] = second;
	values[2] = third;
	trace->u.array.count = count;
	tracer->frames_left--;
}

static force_inline void js_trace_call(struct js_tracer *tracer, const JSStackFrame *sf,
				       unsigned flags)
{
	const JSFunctionBytecode *b = sf->code;
	uint32_t offset = b ? sf->cur_pc - b->byte_code_buf : 0;

	/* As in V8, strict code also hides those who called it. */
	if (b && b->is_strict_mode)
		tracer->inherited_flags = JS_TRACE_IS_PRIVATE;
	flags |= b ? tracer->inherited_flags : JS_TRACE_IS_PRIVATE;
	if (sf->is_constructor)
		flags |= JS_TRACE_IS_CONSTRUCTOR;
	js_trace_add(tracer, js_dup(sf->cur_func),
		     sf->is_constructor ? JS_UNDEFINED : js_dup(sf->this_val),
		     js_int32(offset << JS_TRACE_FLAG_BITS | flags));
}

static const JSStackFrame *js_first_traced_frame(JSRuntime *rt, JSValueConst filter, int flags)
{
	const JSStackFrame *first = rt->current_stack_frame;

	if (flags & JS_BACKTRACE_FLAG_FILTER_FUNC && JS_IsObject(filter)) {
		const JSStackFrame *sf = first;

		while (sf && !JS_VALUE_IS_SAME(sf->cur_func, filter))
			sf = sf->prev_frame;
		first = sf ?: first;
	}
	return first && flags & JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL ? first->prev_frame : first;
}

static void js_trace_frames(struct js_tracer *tracer, const JSStackFrame *sf)
{
	const JSStackFrame *outermost = NULL;

	for (; sf && tracer->frames_left; sf = sf->prev_frame) {
		/* Below this are only the engine's own functions, which resume async code. */
		if (outermost && outermost->kind == JS_FRAME_COROUTINE && !sf->prev_frame &&
		    JS_VALUE_GET_OBJ(sf->cur_func)->class_id == JS_CLASS_C_FUNCTION_DATA)
			break;
		js_trace_call(tracer, sf, 0);
		if (sf->code && sf->code->backtrace_barrier)
			return;
		if (sf->code)
			outermost = sf;
	}
	if (outermost && tracer->frames_left)
		js_trace_awaiters(tracer, outermost);
}

/* An error's name or message, or undefined. Errors are made where no getter may run. */
static JSValueConst js_peek_error_text(JSObject *error, JSAtom key)
{
	if (error->class_id == JS_CLASS_DOM_EXCEPTION && error->u.opaque) {
		JSSlots slots;

		JS_GetSlots(JS_MKPTR(JS_TAG_OBJECT, error), &slots);
		return key == JS_ATOM_name ? slots.value : slots.message;
	}
	for (JSObject *p = error; p; p = p->shape->proto) {
		JSProperty *property;
		JSShapeProperty *entry = find_own_property(&property, p, key);

		if (entry && !(entry->flags & JS_PROP_TMASK))
			return JS_IsString(property->u.value) ? property->u.value : JS_UNDEFINED;
	}
	return JS_UNDEFINED;
}

static int js_trace_limit(JSContext *ctx)
{
	JSValueConst limit = ctx->error_stack_trace_limit;
	double number;

	if (JS_VALUE_GET_TAG(limit) == JS_TAG_INT)
		return max_int(JS_VALUE_GET_INT(limit), 0);
	number = JS_IsNumber(limit) ? JS_VALUE_GET_FLOAT64(limit) : 0;
	return number >= INT32_MAX ? INT32_MAX : number > 0 ? (int)number : 0;
}

static JSValue js_record_trace(JSContext *ctx, JSObject *error, const JSStackFrame *first,
			       const char *filename, int line, int column)
{
	struct js_tracer tracer = { .ctx = ctx, .frames_left = js_trace_limit(ctx) };
	int expected = min_int(tracer.frames_left, JS_USUAL_TRACE_FRAMES);

	tracer.trace = js_new_array(ctx, JS_TRACE_FRAMES + expected * JS_TRACE_FRAME_VALUES);
	if (!tracer.trace)
		return JS_EXCEPTION;
	tracer.trace->u.array.u.values[JS_TRACE_NAME] = JS_UNDEFINED;
	tracer.trace->u.array.u.values[JS_TRACE_MESSAGE] =
		js_dup(js_peek_error_text(error, JS_ATOM_message));
	tracer.trace->u.array.count = JS_TRACE_FRAMES;
	if (filename && tracer.frames_left) {
		JSValue file = JS_NewString(ctx, filename);

		if (!JS_IsException(file))
			js_trace_add(&tracer, file, js_int32(line), js_int32(column));
	}
	js_trace_frames(&tracer, first);
	return js_finish_array(tracer.trace, tracer.trace->u.array.count);
}

/* Takes @trace over, and returns what to keep of the call of Error.prepareStackTrace. */
static no_inline JSValue js_prepare_trace(JSContext *ctx, JSValueConst error, JSValue trace)
{
	JSValue prepare = js_dup(ctx->error_prepare_stack), answer = JS_EXCEPTION;
	JSValue arguments[] = { error, js_new_call_sites(ctx, JS_VALUE_GET_OBJ(trace)) };
	JSRuntime *rt = ctx->rt;
	bool was_in_compiler = rt->in_compiler;

	/* The host refuses the compiler no memory, and script must not share in that. */
	rt->in_compiler = rt->in_build_stack_trace = false;
	rt->in_prepare_stack_trace = true;
	if (!JS_IsException(arguments[1]))
		answer = JS_Call(ctx, prepare, ctx->error_ctor, countof(arguments), vc(arguments));
	rt->in_prepare_stack_trace = false;
	rt->in_build_stack_trace = true;
	rt->in_compiler = was_in_compiler;

	if (!JS_IsException(answer)) {
		set_value(ctx, &trace, JS_NewArrayFrom(ctx, 1, &answer));
	} else if (JS_VALUE_GET_OBJ(error)->class_id == JS_CLASS_ERROR && JS_HasException(ctx) &&
		   !JS_IsUncatchableError(rt->current_exception)) {
		JSValue failure[] = { js_dup(prepare), JS_GetException(ctx), trace };

		trace = JS_NewArrayFrom(ctx, JS_FAILED_VALUES, failure);
	}
	JS_FreeValue(ctx, arguments[1]);
	JS_FreeValue(ctx, prepare);
	return trace;
}

/* The JS_FAILED_* values, if that is what @stored holds. */
static const JSValue *js_hook_failure(JSValueConst stored)
{
	const JSObject *p = object_or_null(stored);

	if (p && p->u.array.count == JS_FAILED_VALUES &&
	    JS_IsObject(p->u.array.u.values[JS_FAILED_HOOK]))
		return p->u.array.u.values;
	return NULL;
}

static void js_forget_failed_hook(JSContext *ctx, JSObject *object)
{
	const JSValue *failure =
		object->class_id == JS_CLASS_ERROR ? js_hook_failure(object->u.object_data) : NULL;

	if (failure)
		set_value(ctx, &object->u.object_data, js_dup(failure[JS_FAILED_TRACE]));
}

/* The value of @error's `stack`, given a trace or what it has been turned into. */
static JSValue js_stack_value(JSContext *ctx, JSObject *error, JSValueConst stored)
{
	const JSValue *failure = js_hook_failure(stored);
	const JSObject *trace = object_or_null(failure ? failure[JS_FAILED_TRACE] : stored);

	if (!trace)
		return js_dup(stored);
	if (trace->u.array.count < JS_TRACE_FRAMES)
		return js_dup(trace->u.array.u.values[0]);
	/* A subclass's constructor sets the name after the error has been made. */
	set_value(ctx, &trace->u.array.u.values[JS_TRACE_NAME],
		  js_dup(js_peek_error_text(error, JS_ATOM_name)));
	return js_format_trace(ctx, trace);
}

static JSValue js_error_stack(JSContext *ctx, JSObject *error)
{
	const JSValue *failure = js_hook_failure(error->u.object_data);
	JSValue stack;

	/* V8 calls the hook when the stack is read, so that is when it is heard to throw. */
	if (failure && JS_VALUE_IS_SAME(failure[JS_FAILED_HOOK], ctx->error_prepare_stack))
		return JS_Throw(ctx, js_dup(failure[JS_FAILED_THROWN]));
	stack = js_stack_value(ctx, error, error->u.object_data);
	if (JS_IsString(stack))
		set_value(ctx, &error->u.object_data, js_dup(stack));
	return stack;
}

static JSValue js_make_lazy_stack(JSContext *ctx, JSObject *error, JSAtom name, void *opaque)
{
	return js_error_stack(ctx, error);
}

/* Takes @trace over. Only an Error has room to keep it, so any other object gets its text at once. */
static void js_store_trace(JSContext *ctx, JSValueConst error, JSValue trace, bool wants_property)
{
	const int flags = JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE;
	JSObject *p = JS_VALUE_GET_OBJ(error);
	JSShapeProperty *own = find_own_property1(p, JS_ATOM_stack);
	bool may_wait = own ? (own->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT :
			      p->extensible || !wants_property;
	JSValue stack;

	if (p->class_id == JS_CLASS_ERROR && may_wait) {
		set_value(ctx, &p->u.object_data, trace);
		if (!own && p->extensible && (wants_property || ctx->own_error_stacks))
			JS_DefineAutoInitProperty(ctx, error, JS_ATOM_stack, JS_AUTOINIT_ID_STACK,
						  NULL, flags);
		return;
	}
	if (wants_property || can_add_backtrace(error)) {
		stack = js_stack_value(ctx, p, trace);
		JS_DefinePropertyValue(ctx, error, JS_ATOM_stack,
				       JS_IsException(stack) ? JS_NULL : stack, flags);
	}
	JS_FreeValue(ctx, trace);
}

static void build_backtrace(JSContext *ctx, JSValueConst error_value, JSValueConst filter,
			    const char *filename, int line, int column, int flags)
{
	JSRuntime *rt = ctx->rt;
	const JSStackFrame *first = NULL;
	JSValue error, pending, trace;

	if (rt->in_build_stack_trace || !JS_IsObject(error_value))
		return;
	rt->in_build_stack_trace = true;
	error = js_dup(error_value);
	pending = JS_GetException(ctx);

	if (!filename || !(flags & JS_BACKTRACE_FLAG_SINGLE_LEVEL))
		first = js_first_traced_frame(rt, filter, flags);
	trace = js_record_trace(ctx, JS_VALUE_GET_OBJ(error), first, filename, line, column);
	if (unlikely(JS_IsObject(ctx->error_prepare_stack)) && !JS_IsException(trace) &&
	    !rt->in_prepare_stack_trace && JS_IsFunction(ctx, ctx->error_prepare_stack))
		trace = js_prepare_trace(ctx, error, trace);
	js_store_trace(ctx, error, JS_IsException(trace) ? JS_NULL : trace,
		       flags & JS_BACKTRACE_FLAG_OWN_PROPERTY);

	JS_Throw(ctx, pending);
	JS_FreeValue(ctx, error);
	rt->in_build_stack_trace = false;
}
