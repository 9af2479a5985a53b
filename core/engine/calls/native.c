/* Calls from script to C. */

static enum js_c_entry js_c_entry_of(const JSObject *func)
{
	JSCFunctionType code = func->u.cfunc.c_function;

	if (func->u.cfunc.length > JS_FRAME_SPARE)
		return JS_C_OTHER;
	switch (func->u.cfunc.cproto) {
	case JS_CFUNC_generic:
		if (code.generic == js_string_charCodeAt)
			return JS_C_CHAR_CODE_AT;
		if (code.generic == js_array_isArray)
			return JS_C_IS_ARRAY;
		if (code.generic == js_math_imul)
			return JS_C_IMUL;
		if (code.generic == js_function_call)
			return JS_C_CALL;
		return code.generic == js_reflect_apply ? JS_C_REFLECT_APPLY : JS_C_GENERIC;
	case JS_CFUNC_generic_magic:
		if (code.generic_magic == js_array_push && !func->u.cfunc.magic)
			return JS_C_PUSH;
		if (code.generic_magic == js_array_pop && !func->u.cfunc.magic)
			return JS_C_POP;
		if (code.generic_magic == js_math_min_max)
			return JS_C_MIN_MAX;
		return code.generic_magic == js_function_apply ? JS_C_APPLY : JS_C_MAGIC;
	case JS_CFUNC_f_f:
		return code.f_f == js_math_floor ? JS_C_FLOOR : JS_C_MATH;
	default:
		return JS_C_OTHER;
	}
}

static force_inline bool js_forwards_calls(const JSObject *func)
{
	return func->u.cfunc.entry >= JS_C_CALL;
}

static force_inline bool js_is_direct_c_function(JSValueConst func)
{
	return JS_IsObject(func) && JS_VALUE_GET_OBJ(func)->class_id == JS_CLASS_C_FUNCTION &&
	       !js_forwards_calls(JS_VALUE_GET_OBJ(func));
}

static no_inline JSValue js_call_math(JSContext *ctx, const JSObject *func, JSValueConst *argv)
{
	double x, y;

	if (JS_ToFloat64(ctx, &x, argv[0]))
		return JS_EXCEPTION;
	if (func->u.cfunc.cproto == JS_CFUNC_f_f)
		return js_number(func->u.cfunc.c_function.f_f(x));
	if (JS_ToFloat64(ctx, &y, argv[1]))
		return JS_EXCEPTION;
	return js_number(func->u.cfunc.c_function.f_f_f(x, y));
}

/* A constructor is given new.target in place of `this`, so undefined if @is_new is false. */
static force_inline JSValue js_run_c_function(const JSObject *func, JSValueConst this_val, int argc,
					      JSValueConst *argv, bool is_new)
{
	JSCFunctionType code = func->u.cfunc.c_function;
	JSContext *ctx = func->u.cfunc.realm;
	int magic = func->u.cfunc.magic, done;
	JSValue result;

	switch (func->u.cfunc.cproto) {
	case JS_CFUNC_generic:
		return code.generic(ctx, this_val, argc, argv);
	case JS_CFUNC_generic_magic:
		return code.generic_magic(ctx, this_val, argc, argv, magic);
	case JS_CFUNC_constructor:
		if (is_new)
			return code.generic(ctx, this_val, argc, argv);
		break;
	case JS_CFUNC_constructor_magic:
		if (is_new)
			return code.generic_magic(ctx, this_val, argc, argv, magic);
		break;
	case JS_CFUNC_constructor_or_func:
		return code.generic(ctx, is_new ? this_val : JS_UNDEFINED, argc, argv);
	case JS_CFUNC_constructor_or_func_magic:
		return code.generic_magic(ctx, is_new ? this_val : JS_UNDEFINED, argc, argv, magic);
	case JS_CFUNC_getter:
		return code.getter(ctx, this_val);
	case JS_CFUNC_getter_magic:
		return code.getter_magic(ctx, this_val, magic);
	case JS_CFUNC_setter:
		return code.setter(ctx, this_val, argv[0]);
	case JS_CFUNC_setter_magic:
		return code.setter_magic(ctx, this_val, argv[0], magic);
	case JS_CFUNC_iterator_next:
		/* If `done` is 2, the result is the object already. */
		result = code.iterator_next(ctx, this_val, argc, argv, &done, magic);
		return JS_IsException(result) || done == 2 ?
			       result :
			       js_create_iterator_result(ctx, result, done);
	default:
		return js_call_math(ctx, func, argv);
	}
	return JS_ThrowTypeError(ctx, "must be called with new");
}

/* @argv can be read up to the function's length. */
static no_inline JSValue js_enter_c_function(JSRuntime *rt, JSValueConst func,
					     JSValueConst this_val, int argc, JSValueConst *argv,
					     bool is_new)
{
	JSStackFrame sf;
	JSValue result;

	sf.prev_frame = rt->current_stack_frame;
	sf.cur_func = func;
	sf.code = NULL;
	sf.this_val = this_val;
	sf.is_constructor = is_new;
	if (!js_forwards_calls(JS_VALUE_GET_OBJ(func)))
		rt->current_stack_frame = &sf;
	result = js_run_c_function(JS_VALUE_GET_OBJ(func), this_val, argc, argv, is_new);
	rt->current_stack_frame = sf.prev_frame;
	return result;
}

static no_inline JSValue js_pad_and_enter(JSRuntime *rt, JSValueConst func, JSValueConst this_val,
					  int argc, JSValueConst *argv, bool is_new)
{
	int length = JS_VALUE_GET_OBJ(func)->u.cfunc.length;
	JSValueConst *padded = alloca(length * sizeof(*padded));

	for (int i = 0; i < length; i++)
		padded[i] = i < argc ? argv[i] : JS_UNDEFINED;
	return js_enter_c_function(rt, func, this_val, argc, padded, is_new);
}

/* Calls a function whose entry is JS_C_GENERIC or JS_C_MAGIC, or that is called like those. */
static force_inline JSValue js_enter_generic(JSRuntime *rt, JSStackFrame *caller, JSValueConst func,
					     JSValueConst this_val, int argc, JSValueConst *argv)
{
	const JSObject *p = JS_VALUE_GET_OBJ(func);
	JSStackFrame sf;
	JSValue result;

	sf.prev_frame = caller;
	sf.cur_func = func;
	sf.code = NULL;
	sf.this_val = this_val;
	sf.is_constructor = false;
	rt->current_stack_frame = &sf;
	if (p->u.cfunc.cproto == JS_CFUNC_generic)
		result = p->u.cfunc.c_function.generic(p->u.cfunc.realm, this_val, argc, argv);
	else
		result = p->u.cfunc.c_function.generic_magic(p->u.cfunc.realm, this_val, argc, argv,
							     p->u.cfunc.magic);
	rt->current_stack_frame = caller;
	return result;
}

static no_inline JSValue js_call_generic(JSRuntime *rt, JSValueConst func, JSValueConst this_val,
					 int argc, JSValueConst *argv)
{
	return js_enter_generic(rt, rt->current_stack_frame, func, this_val, argc, argv);
}

static JSValue js_call_c_function(JSContext *ctx, JSValueConst func, JSValueConst this_val,
				  int argc, JSValueConst *argv, int flags)
{
	const JSObject *p = JS_VALUE_GET_OBJ(func);
	bool is_new = flags & JS_CALL_FLAG_CONSTRUCTOR;

	if (js_check_stack_overflow(ctx->rt, 0))
		return JS_ThrowStackOverflow(ctx);
	if (argc < p->u.cfunc.length)
		return js_pad_and_enter(ctx->rt, func, this_val, argc, argv, is_new);
	if (p->u.cfunc.entry <= JS_C_MAGIC && !is_new)
		return js_call_generic(ctx->rt, func, this_val, argc, argv);
	return js_enter_c_function(ctx->rt, func, this_val, argc, argv, is_new);
}

/* As in hasOwnProperty.call(object, key), which is common enough to go without a frame. */
static no_inline JSValue js_call_through_call(JSContext *ctx, JSValueConst func, JSValue *argv,
					      JSValue *sp)
{
	const JSObject *p = JS_VALUE_GET_OBJ(func);
	int argc = sp - argv - 1, has_own;

	if (p->u.cfunc.c_function.generic == js_object_hasOwnProperty && argc) {
		has_own = js_has_own_keyed(ctx->rt, argv[0], argv[1]);
		if (likely(has_own >= 0))
			return js_bool(has_own);
	}
	return js_call_c_function(ctx, func, argv[0], argc, argv + 1, 0);
}

static force_inline JSValue js_call_operands(JSContext *ctx, JSStackFrame *caller, JSValue *argv,
					     JSValue *sp)
{
	JSValueConst func = argv[-1], this_val = js_receiver(caller, argv);
	JSObject *p = object_or_null(func);

	if (p && p->class_id == JS_CLASS_C_FUNCTION && p->u.cfunc.entry == JS_C_CALL &&
	    argv != sp && js_is_direct_c_function(this_val))
		return js_call_through_call(ctx, this_val, argv, sp);
	return JS_Call(ctx, func, this_val, sp - argv, argv);
}

/* The cases that neither throw nor run script, and so need no frame. argv[1] is always readable. */
static force_inline bool js_call_shortcut(JSObject *func, JSValueConst this_val, int argc,
					  JSValueConst *argv, JSValue *result)
{
	int32_t left, right;
	double number;
	JSString *string;

	switch (func->u.cfunc.entry) {
	case JS_C_CHAR_CODE_AT:
		string = js_flat_or_null(this_val);
		if (!string || JS_VALUE_GET_TAG(argv[0]) != JS_TAG_INT ||
		    (uint32_t)JS_VALUE_GET_INT(argv[0]) >= (uint32_t)string->len)
			return false;
		*result = js_int32(string_get(string, JS_VALUE_GET_INT(argv[0])));
		return true;
	case JS_C_PUSH:
		*result = argc == 1 ? js_quick_push(func->u.cfunc.realm, this_val, argv[0]) :
				      JS_UNINITIALIZED;
		return !JS_IsUninitialized(*result);
	case JS_C_POP:
		*result = js_quick_pop(this_val);
		return !JS_IsUninitialized(*result);
	case JS_C_IS_ARRAY:
		left = JS_IsObject(argv[0]) ? JS_VALUE_GET_OBJ(argv[0])->class_id : 0;
		*result = js_bool(left == JS_CLASS_ARRAY);
		return left != JS_CLASS_PROXY;
	case JS_C_MIN_MAX:
		*result = argv[(js_int_order(argv[0]) < js_int_order(argv[1])) ==
			       func->u.cfunc.magic];
		return argc == 2 && JS_VALUE_IS_BOTH_INT(argv[0], argv[1]);
	case JS_C_IMUL:
		if (!js_quick_int32(argv[0], &left) || !js_quick_int32(argv[1], &right))
			return false;
		*result = js_int32((uint32_t)left * (uint32_t)right);
		return true;
	case JS_C_FLOOR:
	case JS_C_MATH:
		if (!js_quick_double(argv[0], &number))
			return false;
		if (func->u.cfunc.entry == JS_C_FLOOR && number > 0 && number <= INT32_MAX)
			*result = js_int32(number);
		else
			*result = js_number(func->u.cfunc.c_function.f_f(number));
		return true;
	default:
		return false;
	}
}

/*
 * Calls argv[-1] with the topmost operands of @caller.
 *
 * The machine stack needs no check: it is as deep as when the interpreter was entered.
 */
static force_inline JSValue js_call_c_directly(JSRuntime *rt, JSStackFrame *caller,
					       JSValueConst this_val, int argc, JSValue *argv)
{
	JSValueConst func = argv[-1];
	JSObject *p = JS_VALUE_GET_OBJ(func);
	JSValue result;

	for (int i = 0; i < JS_FRAME_SPARE; i++)
		argv[argc + i] = JS_UNDEFINED;
	if (p->u.cfunc.entry > JS_C_MAGIC) {
		if (js_call_shortcut(p, this_val, argc, argv, &result))
			return result;
		if (unlikely(p->u.cfunc.length > argc + JS_FRAME_SPARE))
			return js_pad_and_enter(rt, func, this_val, argc, argv, false);
		if (p->u.cfunc.entry < JS_C_MIN_MAX)
			return js_enter_c_function(rt, func, this_val, argc, argv, false);
	}
	return js_enter_generic(rt, caller, func, this_val, argc, argv);
}
