/* Calls from C, and the blocks of the machine stack that hold frames. */

/* Past the end of a block, a call comes through here, as one from C does, and starts a new block. */
#define JS_FRAME_BLOCK_SIZE (16 * 1024)

/* Returns what @run returns, which has a new block with @size bytes to spare. */
static no_inline JSValue js_run_with_block(JSContext *ctx, size_t size,
					   JSValue (*run)(JSContext *ctx, void *opaque),
					   void *opaque)
{
	JSRuntime *rt = ctx->rt;
	JSValue *top = rt->frames_top, *end = rt->frames_end, result;

	size += JS_FRAME_BLOCK_SIZE;
	if (js_check_stack_overflow(rt, size))
		return JS_ThrowStackOverflow(ctx);
	rt->frames_top = alloca(size + JIT_MAX_DIRECT_ARGUMENTS * sizeof(JSValue));
	rt->frames_end = rt->frames_top + size / sizeof(JSValue);
	result = run(ctx, opaque);
	rt->frames_top = top;
	rt->frames_end = end;
	return result;
}

struct js_invocation {
	JSValueConst func, this_val, new_target;
	JSValueConst *argv;
	int argc;
};

/* The frame must fit. */
static force_inline JSValue js_enter(JSRuntime *rt, JSFunctionBytecode *b,
				     const struct js_invocation call)
{
	JSStackFrame *sf = js_frame_take(rt, rt->current_stack_frame, b, 0);

	js_frame_init(sf, call.func, b, call.this_val, call.argc, JS_FRAME_ENTRY);
	sf->argv = call.argv;
	js_frame_set_parameters(sf, b, call.argc, call.argv, false);
	js_frame_clear_variables(sf, b);
	if (!JS_IsUndefined(call.new_target)) {
		sf->is_constructor = true;
		sf->new_target = call.new_target;
	}
	return js_run_new_frame(rt, sf);
}

static JSValue js_enter_loaded(JSContext *ctx, void *opaque)
{
	const struct js_invocation *call = opaque;

	return js_enter(ctx->rt, JS_VALUE_GET_OBJ(call->func)->u.func.function_bytecode, *call);
}

/* Calls or constructs with a function of JS_CLASS_BYTECODE_FUNCTION. */
static no_inline JSValue js_invoke(JSContext *ctx, JSValueConst func, JSValueConst this_val,
				   JSValueConst new_target, int argc, JSValueConst *argv)
{
	struct js_invocation call = { func, this_val, new_target, argv, argc };
	JSFunctionBytecode *b;

	if (js_check_stack_overflow(ctx->rt, 0))
		return JS_ThrowStackOverflow(ctx);
	b = js_prepare_code(JS_VALUE_GET_OBJ(func));
	if (!b)
		return JS_EXCEPTION;
	if (js_frame_fits(ctx->rt, b, 0))
		return js_enter_loaded(ctx, &call);
	return js_run_with_block(ctx, b->frame_size, js_enter_loaded, &call);
}

static no_inline JSValue js_call_script(JSContext *ctx, JSValueConst func, JSValueConst this_val,
					int argc, JSValueConst *argv)
{
	JSFunctionBytecode *b = JS_VALUE_GET_OBJ(func)->u.func.function_bytecode;
	JSRuntime *rt = ctx->rt;

	if (unlikely(!js_frame_fits(rt, b, 0) || js_check_stack_overflow(rt, 0)))
		return js_invoke(ctx, func, this_val, JS_UNDEFINED, argc, argv);
	return js_enter(rt, b, (struct js_invocation){ func, this_val, JS_UNDEFINED, argv, argc });
}

static force_inline JSValue js_dispatch_call(JSContext *ctx, JSValueConst func,
					     JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSClassCall *call;

	if (js_is_plain_function(func))
		return js_call_script(ctx, func, this_val, argc, argv);
	call = JS_IsObject(func) ? ctx->rt->class_array[JS_VALUE_GET_OBJ(func)->class_id].call :
				   NULL;
	if (unlikely(!call))
		return JS_ThrowTypeErrorNotAFunction(ctx);
	return call(ctx, func, this_val, argc, argv, 0);
}

static no_inline JSValue js_poll_and_call(JSContext *ctx, JSValueConst func, JSValueConst this_val,
					  int argc, JSValueConst *argv)
{
	if (__js_poll_interrupts(ctx))
		return JS_EXCEPTION;
	return js_dispatch_call(ctx, func, this_val, argc, argv);
}

/* Every path ends in a jump, so it saves no registers. */
JSValue JS_Call(JSContext *ctx, JSValueConst func, JSValueConst this_val, int argc,
		JSValueConst *argv)
{
	if (unlikely(--ctx->rt->interrupt_counter < 0))
		return js_poll_and_call(ctx, func, this_val, argc, argv);
	return js_dispatch_call(ctx, func, this_val, argc, argv);
}

JSValue JS_CallConstructor2(JSContext *ctx, JSValueConst func, JSValueConst new_target, int argc,
			    JSValueConst *argv)
{
	JSValue made, result;
	JSClassCall *call;
	JSObject *p;

	if (js_poll_interrupts(ctx))
		return JS_EXCEPTION;
	if (unlikely(!JS_IsObject(func)))
		return JS_ThrowTypeErrorNotAFunction(ctx);
	p = JS_VALUE_GET_OBJ(func);
	if (unlikely(!p->is_constructor))
		return JS_ThrowTypeErrorNotAConstructor(ctx, func);
	if (p->class_id != JS_CLASS_BYTECODE_FUNCTION) {
		call = ctx->rt->class_array[p->class_id].call;
		if (unlikely(!call))
			return JS_ThrowTypeErrorNotAFunction(ctx);
		return call(ctx, func, new_target, argc, argv, JS_CALL_FLAG_CONSTRUCTOR);
	}
	if (p->u.func.function_bytecode->is_derived_class_constructor)
		return js_invoke(ctx, func, JS_UNDEFINED, new_target, argc, argv);
	made = js_create_from_ctor(ctx, new_target, JS_CLASS_OBJECT);
	if (JS_IsException(made))
		return made;
	result = js_invoke(ctx, func, made, new_target, argc, argv);
	if (JS_IsObject(result) || JS_IsException(result)) {
		JS_FreeValue(ctx, made);
		return result;
	}
	JS_FreeValue(ctx, result);
	return made;
}

static JSValue js_call_bound_function(JSContext *ctx, JSValueConst func, JSValueConst this_val,
				      int argc, JSValueConst *argv, int flags)
{
	JSBoundFunction *bound = JS_VALUE_GET_OBJ(func)->u.bound_function;
	JSValueConst few[JS_FEW_ARGUMENTS], *many = NULL;
	int count = bound->argc + argc;
	JSValue result;

	if (js_check_stack_overflow(ctx->rt, 0))
		return JS_ThrowStackOverflow(ctx);
	if (count > JS_MAX_ARGUMENTS)
		return js_throw_too_many_arguments(ctx);
	if (bound->argc) {
		if (count > JS_FEW_ARGUMENTS && !(many = js_malloc(ctx, count * sizeof(*many))))
			return JS_EXCEPTION;
		argv = js_join_arguments(many ? many : few, bound, argc, argv);
	}
	if (!(flags & JS_CALL_FLAG_CONSTRUCTOR))
		result = JS_Call(ctx, bound->func_obj, bound->this_val, count, argv);
	else if (js_same_value(ctx, func, this_val))
		result = JS_CallConstructor(ctx, bound->func_obj, count, argv);
	else
		result = JS_CallConstructor2(ctx, bound->func_obj, this_val, count, argv);
	js_free(ctx, many);
	return result;
}
