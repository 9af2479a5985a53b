/* Calls from script to script, which only push a frame. */

static force_inline bool js_is_plain_function(JSValueConst func)
{
	return likely(JS_IsObject(func)) &&
	       JS_VALUE_GET_OBJ(func)->class_id == JS_CLASS_BYTECODE_FUNCTION;
}

static force_inline JSFunctionBytecode *js_code_of(JSValueConst func)
{
	return JS_VALUE_GET_OBJ(func)->u.func.function_bytecode;
}

static force_inline JSValueConst js_receiver(const JSStackFrame *caller, const JSValue *argv)
{
	return caller->cur_sp == argv - 2 ? argv[-2] : JS_UNDEFINED;
}

static force_inline bool js_call_is_usual(JSRuntime *rt, JSValueConst func, size_t argc)
{
	const JSFunctionBytecode *b = js_code_of(func);

	return (likely(argc <= b->arg_count) || b->ignores_extra_arguments) &&
	       js_frame_fits(rt, b, 0);
}

static force_inline JSStackFrame *js_push_usual_call(JSRuntime *rt, JSStackFrame *caller,
						     JSValue func, JSValue this_val, size_t argc,
						     JSValue *argv)
{
	JSFunctionBytecode *b = js_code_of(func);
	JSStackFrame *sf = js_frame_take(rt, caller, b, 0);

	js_frame_init(sf, func, b, this_val, argc, JS_FRAME_CALL);
	js_frame_set_parameters(sf, b, argc, argv, true);
	while (unlikely(argc > b->arg_count))
		js_release(rt, argv[--argc]);
	js_frame_clear_variables(sf, b);
	return sf;
}

static force_inline bool js_call_fits(JSRuntime *rt, JSValueConst func, size_t argc)
{
	return likely(js_is_plain_function(func) &&
		      js_frame_fits(rt, js_code_of(func), js_extra_count(js_code_of(func), argc)));
}

/* The frame must fit. It takes over @func and @this_val. */
static force_inline JSStackFrame *js_push_frame(JSRuntime *rt, JSValue func, JSValue this_val,
						size_t argc, JSValue *argv, enum js_frame_kind kind,
						bool is_moved)
{
	JSFunctionBytecode *b = js_code_of(func);
	JSStackFrame *sf = js_frame_take(rt, rt->current_stack_frame, b, js_extra_count(b, argc));

	js_frame_init(sf, func, b, this_val, argc, kind);
	js_frame_set_arguments(sf, b, argc, argv, is_moved);
	js_frame_clear_variables(sf, b);
	return sf;
}

static force_inline JSStackFrame *js_push_call(JSRuntime *rt, JSValue func, JSValue this_val,
					       size_t argc, JSValue *argv, enum js_frame_kind kind)
{
	if (!js_call_fits(rt, func, argc))
		return NULL;
	return js_push_frame(rt, func, this_val, argc, argv, kind, true);
}

/* The object that a base constructor starts with, or undefined if making it might run script. */
static JSValue js_new_this(JSContext *ctx, JSValueConst new_target)
{
	JSValueConst proto = js_own_prototype(new_target);
	JSValue made;

	if (unlikely(!JS_IsObject(proto)))
		return JS_UNDEFINED;
	made = js_new_instance(ctx, proto);
	if (likely(!JS_IsException(made)))
		return made;
	/* The slow way runs out of memory too, and reports it. */
	JS_FreeValue(ctx, JS_GetException(ctx));
	return JS_UNDEFINED;
}

static force_inline JSStackFrame *js_push_constructor(JSContext *ctx, JSValue func,
						      JSValue new_target, size_t argc,
						      JSValue *argv, bool is_moved)
{
	JSValue this_val = JS_UNDEFINED;
	JSStackFrame *sf;

	if (!js_call_fits(ctx->rt, func, argc) || unlikely(!JS_VALUE_GET_OBJ(func)->is_constructor))
		return NULL;
	if (!js_code_of(func)->is_derived_class_constructor) {
		this_val = js_new_this(ctx, new_target);
		if (unlikely(!JS_IsObject(this_val)))
			return NULL;
	}
	sf = js_push_frame(ctx->rt, js_move_or_copy(func, is_moved), this_val, argc, argv,
			   JS_FRAME_NEW, is_moved);
	sf->new_target = js_move_or_copy(new_target, is_moved);
	return sf;
}

static force_inline JSStackFrame *js_push_new(JSContext *ctx, JSValue func, JSValue new_target,
					      size_t argc, JSValue *argv)
{
	return js_push_constructor(ctx, func, new_target, argc, argv, true);
}

static JSStackFrame *js_push_new_copy(JSContext *ctx, JSValueConst func, JSValueConst new_target,
				      size_t argc, JSValueConst *argv)
{
	return js_push_constructor(ctx, func, new_target, argc, argv, false);
}

static JSStackFrame *js_push_copy(JSRuntime *rt, JSValueConst func, JSValueConst this_val,
				  size_t argc, JSValueConst *argv)
{
	if (!js_call_fits(rt, func, argc))
		return NULL;
	return js_push_frame(rt, js_dup(func), js_dup(this_val), argc, argv, JS_FRAME_CALL, false);
}

static JSStackFrame *js_push_apply(JSRuntime *rt, JSValueConst func, JSValueConst this_val,
				   JSValueConst list)
{
	JSObject *p = js_dense_argument_list(list);

	return p ? js_push_copy(rt, func, this_val, p->u.array.count, p->u.array.u.values) : NULL;
}

static JSStackFrame *js_push_bound(JSRuntime *rt, JSBoundFunction *bound, size_t argc,
				   JSValueConst *argv)
{
	JSValueConst joined[JS_FEW_ARGUMENTS];

	if (bound->argc) {
		if (bound->argc + argc > countof(joined))
			return NULL;
		argv = js_join_arguments(joined, bound, argc, argv);
	}
	return js_push_copy(rt, bound->func_obj, bound->this_val, bound->argc + argc, argv);
}

static JSStackFrame *js_release_operands(JSRuntime *rt, JSStackFrame *callee, JSValue *sp)
{
	if (callee)
		for (JSValue *value = callee->prev_frame->cur_sp; value != sp; value++)
			js_release(rt, *value);
	return callee;
}

/* For a call with extra arguments, and for one through bind(), call() or apply(). */
static no_inline JSStackFrame *js_push_other_call(JSRuntime *rt, JSStackFrame *caller,
						  JSValue *argv, JSValue *sp)
{
	JSValue this_val = js_receiver(caller, argv);
	JSStackFrame *callee = NULL;
	size_t argc = sp - argv;
	JSObject *p;

	if (!JS_IsObject(argv[-1]))
		return NULL;
	p = JS_VALUE_GET_OBJ(argv[-1]);
	if (p->class_id == JS_CLASS_BYTECODE_FUNCTION)
		return js_push_call(rt, argv[-1], this_val, argc, argv, JS_FRAME_CALL);
	if (p->class_id == JS_CLASS_BOUND_FUNCTION)
		callee = js_push_bound(rt, p->u.bound_function, argc, argv);
	else if (p->class_id != JS_CLASS_C_FUNCTION ||
		 (p->u.cfunc.entry == JS_C_CALL && !js_is_plain_function(this_val)))
		return NULL;
	else if (p->u.cfunc.entry == JS_C_CALL && argc >= 1)
		callee = js_push_copy(rt, this_val, argv[0], argc - 1, argv + 1);
	else if (p->u.cfunc.entry == JS_C_APPLY && argc >= 2)
		callee = js_push_apply(rt, this_val, argv[0], argv[1]);
	else if (p->u.cfunc.entry == JS_C_REFLECT_APPLY && argc >= 3)
		callee = js_push_apply(rt, argv[0], argv[1], argv[2]);
	return js_release_operands(rt, callee, sp);
}

/* The operands are the function, `this` or new.target, and an array. */
static no_inline JSStackFrame *js_push_spread_call(JSContext *ctx, JSValue *sp, bool is_new)
{
	JSObject *list = js_dense_argument_list(sp[-1]);
	JSStackFrame *callee;

	if (!list)
		return NULL;
	if (is_new)
		callee = js_push_new_copy(ctx, sp[-3], sp[-2], list->u.array.count,
					  list->u.array.u.values);
	else
		callee = js_push_copy(ctx->rt, sp[-3], sp[-2], list->u.array.count,
				      list->u.array.u.values);
	return js_release_operands(ctx->rt, callee, sp);
}

/* For the constructor of a derived class that declares none, whose frame is @sf. */
static no_inline JSStackFrame *js_push_default_super(JSContext *ctx, JSStackFrame *sf)
{
	JSObject *parent = JS_VALUE_GET_OBJ(sf->cur_func)->shape->proto;

	assert(sf->code->arg_count == 0);
	if (!parent)
		return NULL;
	return js_push_new_copy(ctx, JS_MKPTR(JS_TAG_OBJECT, parent), sf->new_target, sf->argc,
				js_frame_extra_arguments(sf));
}
