/* The C side of native code's calls: those that may push a frame, and ending an unusual frame. */

static force_inline JSValue jit_start_frame(JSRuntime *rt, JSStackFrame *callee)
{
	JSFunctionBytecode *b = callee->code;

	callee->returns_to =
		callee->base == js_frame_parameters(callee) ? JS_TO_NATIVE : JS_TO_NATIVE_SLOWLY;
	if (unlikely(b->tier != JS_TIER_NATIVE)) {
		callee->cur_sp = js_frame_locals(callee) + b->var_count;
		js_heat(rt, b);
	}
	return JS_LEFT_NATIVE;
}

/* The operands are from the frame's cur_sp to @sp. After an exception they stay. */
static force_inline JSValue jit_finish_call(JSRuntime *rt, JSStackFrame *sf, JSValue *sp,
					    JSValue result)
{
	if (unlikely(JS_IsException(result))) {
		sf->cur_sp = sp;
		return result;
	}
	while (sp != sf->cur_sp)
		js_release(rt, *--sp);
	return result;
}

/* Returns true for an exception. */
static force_inline bool jit_start_call(JSStackFrame *sf, JSValue *operands, const uint8_t *pc)
{
	sf->cur_pc = (uint8_t *)pc;
	sf->cur_sp = operands;
	return js_poll_interrupts(sf->code->realm);
}

static JSValue *jit_operands(JSStackFrame *sf)
{
	return js_frame_locals(sf) + sf->code->var_count;
}

/* @below operands lie under the arguments. */
static JSValue jit_call_any(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, uint32_t below)
{
	JSContext *ctx = sf->code->realm;
	JSValue *argv = sp - get_u16(pc - 2), result;
	JSRuntime *rt = ctx->rt;
	JSStackFrame *callee;

	if (unlikely(jit_start_call(sf, argv - below, pc)))
		return jit_finish_call(rt, sf, sp, JS_EXCEPTION);
	if (js_is_direct_c_function(argv[-1])) {
		result = js_call_c_directly(rt, sf, js_receiver(sf, argv), sp - argv, argv);
		return jit_finish_call(rt, sf, sp, result);
	}
	callee = js_push_other_call(rt, sf, argv, sp);
	if (callee)
		return jit_start_frame(rt, callee);
	result = js_call_operands(ctx, sf, argv, sp);
	if (unlikely(JS_IsException(result)))
		js_name_callee(ctx, sf->code, pc - 3, jit_operands(sf), argv - 1, false);
	return jit_finish_call(rt, sf, sp, result);
}

static JSValue jit_call_new(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, uint32_t argc)
{
	JSContext *ctx = sf->code->realm;
	JSValue *argv = sp - argc, result;
	JSStackFrame *callee;

	if (unlikely(jit_start_call(sf, argv - 2, pc)))
		return jit_finish_call(ctx->rt, sf, sp, JS_EXCEPTION);
	callee = js_push_new(ctx, argv[-2], argv[-1], argc, argv);
	if (likely(callee))
		return jit_start_frame(ctx->rt, callee);
	result = JS_CallConstructor2(ctx, argv[-2], argv[-1], argc, argv);
	if (unlikely(JS_IsException(result)))
		js_name_callee(ctx, sf->code, pc - 3, jit_operands(sf), argv - 2, true);
	else if (unlikely(!JS_IsObject(result)))
		abort(); /* native code takes it for one */
	return jit_finish_call(ctx->rt, sf, sp, result);
}

static JSValue jit_call_spread(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, uint32_t magic)
{
	JSContext *ctx = sf->code->realm;
	JSStackFrame *callee;
	JSValue result;

	if (unlikely(jit_start_call(sf, sp - 3, pc)))
		return jit_finish_call(ctx->rt, sf, sp, JS_EXCEPTION);
	callee = js_push_spread_call(ctx, sp, magic == 1);
	if (callee)
		return jit_start_frame(ctx->rt, callee);
	result = js_function_apply(ctx, sp[-3], 2, sp - 2, magic);
	if (unlikely(JS_IsException(result)))
		js_name_callee(ctx, sf->code, pc - 3, jit_operands(sf), sp - 3, magic == 1);
	return jit_finish_call(ctx->rt, sf, sp, result);
}

/* The call that a derived class makes if it declares no constructor. */
static JSValue jit_call_super(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, uint32_t unused)
{
	JSContext *ctx = sf->code->realm;
	JSValue parent, result;
	JSStackFrame *callee;

	sf->cur_pc = (uint8_t *)pc;
	sf->cur_sp = sp;
	callee = js_push_default_super(ctx, sf);
	if (callee)
		return jit_start_frame(ctx->rt, callee);
	parent = JS_GetPrototype(ctx, sf->cur_func);
	if (JS_IsException(parent))
		return parent;
	result = JS_CallConstructor2(ctx, parent, sf->new_target, sf->argc,
				     js_frame_extra_arguments(sf));
	JS_FreeValue(ctx, parent);
	return result;
}

/* The object is at @operands, and for a setter the value is above it. */
static JSValue jit_call_accessor(JSStackFrame *sf, JSValue *operands, JSObject *accessor, int argc)
{
	JSValue func = JS_MKPTR(JS_TAG_OBJECT, accessor), *sp = operands + 1 + argc, result;
	JSContext *ctx = sf->code->realm;
	JSStackFrame *callee;

	if (unlikely(jit_start_call(sf, operands, sf->cur_pc)))
		return jit_finish_call(ctx->rt, sf, sp, JS_EXCEPTION);
	callee =
		js_push_call(ctx->rt, js_dup(func), operands[0], argc, operands + 1, JS_FRAME_CALL);
	if (callee)
		return jit_start_frame(ctx->rt, callee);
	result = JS_CallFree(ctx, func, operands[0], argc, operands + 1);
	return jit_finish_call(ctx->rt, sf, sp, result);
}

static JSValue jit_call_get(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, JSAtom atom)
{
	JSFunctionBytecode *b = sf->code;
	JSContext *ctx = b->realm;
	JSObject *getter;
	JSProperty *pr;
	JSValue length;

	/* The site of a length may be an array's, which says nothing of other objects. */
	if (atom == JS_ATOM_length && js_cached_length(js_site(b, pc), sp[-1], &length)) {
		js_release(ctx->rt, sp[-1]);
		return length;
	}
	pr = js_cached_field(js_site(b, pc), sp[-1]);
	if (pr) {
		js_replace(ctx->rt, &sp[-1], js_dup(pr->u.value));
		return sp[-1];
	}
	sf->cur_pc = (uint8_t *)pc;
	getter = js_get_field(ctx, b, pc, atom, sp);
	if (getter)
		return jit_call_accessor(sf, sp - 1, getter, 0);
	sf->cur_sp = sp - 1;
	return sp[-1];
}

/* The result is what a setter returns. */
static JSValue jit_call_put(JSStackFrame *sf, JSValue *sp, const uint8_t *pc, JSAtom atom)
{
	JSFunctionBytecode *b = sf->code;
	JSContext *ctx = b->realm;
	JSObject *setter;

	if (js_cached_put(ctx->rt, js_site(b, pc), sp[-2], sp[-1])) {
		js_release(ctx->rt, sp[-2]);
		return JS_UNDEFINED;
	}
	sf->cur_pc = (uint8_t *)pc;
	setter = js_put_field(ctx, b, pc, atom, sp);
	if (setter)
		return jit_call_accessor(sf, sp - 2, setter, 1);
	sf->cur_sp = sp - 2;
	return sp[-2];
}

/* A call that was set up for a prologue, with its arguments where the frame would start. */
static JSValue jit_call_slowly(JSValueConst func, JSValueConst this_val, uint32_t argc,
			       JSStackFrame *sf)
{
	JSValue argv[JIT_MAX_DIRECT_ARGUMENTS], result = JS_EXCEPTION;
	JSContext *ctx = sf->code->realm;
	JSRuntime *rt = ctx->rt;

	for (uint32_t i = 0; i < argc; i++)
		argv[i] = js_move_or_copy(rt->frames_top[i], true);
	if (likely(!js_poll_interrupts(ctx))) {
		if (js_call_fits(rt, func, argc))
			return jit_start_frame(rt, js_push_call(rt, js_dup(func), js_dup(this_val),
								argc, argv, JS_FRAME_CALL));
		result = JS_Call(ctx, func, this_val, argc, argv);
	}
	while (argc)
		js_release(rt, argv[--argc]);
	return result;
}

/* The operands are borrowed, and in their homes. */
static JSValue jit_call_c_function(JSStackFrame *sf, JSValueConst this_val, uint32_t argc,
				   JSValue *argv)
{
	return js_call_c_directly(sf->code->realm->rt, sf, this_val, argc, argv);
}

/* Returns the result if the caller is native code, and otherwise gives it to the interpreter's frame. */
static JSValue jit_pop_other_frame(JSStackFrame *sf, JSValue result)
{
	JSRuntime *rt = sf->code->realm->rt;

	for (JSValue *extra = sf->base; extra != js_frame_parameters(sf); extra++)
		js_release(rt, *extra);
	if (sf->kind == JS_FRAME_NEW)
		result = js_frame_finish_new(rt, sf, result);
	js_frame_pop(rt, sf);
	if (sf->returns_to != JS_TO_INTERPRETER)
		return result;
	if (sf->kind == JS_FRAME_SETTER)
		js_release(rt, result);
	else
		*sf->prev_frame->cur_sp++ = result;
	return JS_LEFT_NATIVE;
}
