/* Filling and emptying frames, whose layout is in frame.h. */

/* The compiler would turn these loops of one or two steps into calls of memmove() and memset(). */
#define js_keep_as_loop() __asm__ volatile("")

static force_inline JSValue *js_frame_parameters(JSStackFrame *sf)
{
	return (JSValue *)sf - sf->code->arg_count;
}

static force_inline JSVarRef **js_frame_open_variables(JSStackFrame *sf)
{
	const JSFunctionBytecode *b = sf->code;

	return (JSVarRef **)(js_frame_locals(sf) + b->var_count + b->stack_size + JS_FRAME_SPARE);
}

static force_inline JSValueConst *js_frame_extra_arguments(JSStackFrame *sf)
{
	return sf->kind == JS_FRAME_ENTRY ? sf->argv + sf->code->arg_count : sf->base;
}

/* The code of @func, ready to be given a frame; NULL if it cannot be loaded. */
static force_inline JSFunctionBytecode *js_prepare_code(JSObject *func)
{
	JSFunctionBytecode *b = func->u.func.function_bytecode;

	if (likely(b->frame_size))
		return b;
	if (b->is_stub && !(b = js_load_function(func)))
		return NULL;
	b->frame_size =
		sizeof(JSStackFrame) + sizeof(JSVarRef *) * b->var_ref_count +
		sizeof(JSValue) * (b->arg_count + b->var_count + b->stack_size + JS_FRAME_SPARE);
	return b;
}

static force_inline size_t js_extra_count(const JSFunctionBytecode *b, size_t argc)
{
	return unlikely(argc > b->arg_count) ? argc - b->arg_count : 0;
}

/* Whether there is room for a frame of @b that holds @extra extra arguments. */
static force_inline bool js_frame_fits(JSRuntime *rt, const JSFunctionBytecode *b, size_t extra)
{
	return likely(b->frame_size) &&
	       likely((uintptr_t)rt->frames_top + extra * sizeof(JSValue) + b->frame_size <=
		      (uintptr_t)rt->frames_end);
}

/* Takes the room that js_frame_fits() has found, and makes the frame the running one. */
static force_inline JSStackFrame *js_frame_take(JSRuntime *rt, JSStackFrame *caller,
						const JSFunctionBytecode *b, size_t extra)
{
	JSValue *base = rt->frames_top;
	JSStackFrame *sf = (JSStackFrame *)(base + extra + b->arg_count);

	rt->frames_top = (JSValue *)((char *)(base + extra) + b->frame_size);
	rt->current_stack_frame = sf;
	sf->base = base;
	sf->prev_frame = caller;
	return sf;
}

static force_inline JSValue js_move_or_copy(JSValueConst value, bool is_moved)
{
	js_keep_as_loop();
	return is_moved ? value : js_dup(value);
}

static force_inline void js_frame_set_parameters(JSStackFrame *sf, const JSFunctionBytecode *b,
						 size_t argc, JSValueConst *argv, bool is_moved)
{
	size_t count = b->arg_count;
	JSValue *parameters = (JSValue *)sf - count;

	while (unlikely(count > argc)) {
		parameters[--count] = JS_UNDEFINED;
		js_keep_as_loop();
	}
	for (; count; count--)
		parameters[count - 1] = js_move_or_copy(argv[count - 1], is_moved);
}

static force_inline void js_frame_set_arguments(JSStackFrame *sf, const JSFunctionBytecode *b,
						size_t argc, JSValueConst *argv, bool is_moved)
{
	size_t count = b->arg_count;

	js_frame_set_parameters(sf, b, argc, argv, is_moved);
	for (size_t i = count; unlikely(i < argc); i++)
		sf->base[i - count] = js_move_or_copy(argv[i], is_moved);
}

/* Every call of a script comes through here. */
static force_inline void js_frame_init(JSStackFrame *sf, JSValue func, JSFunctionBytecode *b,
				       JSValue this_val, uint32_t argc, enum js_frame_kind kind)
{
	sf->cur_func = func;
	sf->code = b;
	sf->is_constructor = kind == JS_FRAME_NEW;
	sf->kind = kind;
	sf->returns_to = JS_TO_INTERPRETER;
	sf->argc = argc;
	sf->this_val = this_val;
	sf->closure = JS_VALUE_GET_OBJ(func)->u.func.var_refs;
	sf->cur_pc = b->byte_code_buf;
}

static force_inline void js_frame_clear_variables(JSStackFrame *sf, const JSFunctionBytecode *b)
{
	JSValue *locals = js_frame_locals(sf);

	/* There are always this many slots, so most frames need no loop. */
	_Static_assert(JS_FRAME_SPARE >= 3, "spare slots");
	locals[0] = locals[1] = locals[2] = JS_UNDEFINED;
	for (ptrdiff_t i = b->var_count; i > 3; i -= 2) {
		locals[i - 1] = locals[i - 2] = JS_UNDEFINED;
		js_keep_as_loop();
	}
	if (unlikely(b->var_ref_count)) {
		JSVarRef **open = js_frame_open_variables(sf);

		for (size_t i = b->var_ref_count; i > 0; i--) {
			open[i - 1] = NULL;
			js_keep_as_loop();
		}
	}
}

/* Frees the arguments, the locals and the operands below @sp. */
static force_inline void js_frame_release_values(JSRuntime *rt, JSStackFrame *sf, JSValue *sp)
{
	if (unlikely(sf->code->var_ref_count))
		close_var_refs(rt, sf);
	while (sp != js_frame_locals(sf))
		js_release(rt, *--sp);
	for (sp = sf->base; sp != (JSValue *)sf; sp++)
		js_release(rt, *sp);
}

static force_inline void js_frame_unlink(JSRuntime *rt, JSStackFrame *sf)
{
	rt->current_stack_frame = sf->prev_frame;
	rt->frames_top = sf->base;
}

/* Ends a frame that a script pushed. */
static force_inline void js_frame_pop(JSRuntime *rt, JSStackFrame *sf)
{
	JSValue func = sf->cur_func;

	js_release(rt, sf->this_val);
	js_frame_unlink(rt, sf);
	if (unlikely(--JS_REF_COUNT(JS_VALUE_GET_OBJ(func)) <= 0))
		js_free_value_rt(rt, func);
}

/* What `new` gives, if its constructor returned @result. */
static force_inline JSValue js_frame_finish_new(JSRuntime *rt, JSStackFrame *sf, JSValue result)
{
	JSValue made = sf->this_val;

	js_release(rt, sf->new_target);
	if (JS_IsObject(result))
		return result;
	sf->this_val = result;
	return made;
}

/* Ends a frame that an exception leaves. */
static no_inline void js_frame_unwind(JSRuntime *rt, JSStackFrame *sf, JSValue *sp)
{
	js_frame_release_values(rt, sf, sp);
	if (sf->kind == JS_FRAME_ENTRY || sf->kind == JS_FRAME_LENT) {
		js_frame_unlink(rt, sf);
		return;
	}
	if (sf->kind == JS_FRAME_NEW)
		js_release(rt, sf->new_target);
	js_frame_pop(rt, sf);
}

/* A derived constructor's result and its `this` are checked after the return to its caller's realm. */
static no_inline JSContext *js_frame_error_realm(JSStackFrame *sf)
{
	JSContext *realm = NULL;

	if (sf->code->is_derived_class_constructor && sf->prev_frame)
		realm = js_own_realm(sf->prev_frame->cur_func);
	return realm ? realm : sf->code->realm;
}
