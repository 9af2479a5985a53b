/* The frame of a generator or an async function, which is on the heap and runs in steps. */

/* With less room than this for the frames of its callees, a step starts a new block. */
#define JS_STEP_ROOM 1024

static int async_func_init(JSContext *ctx, JSAsyncFunctionState *s, JSValueConst func,
			   JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSFunctionBytecode *b = js_prepare_code(JS_VALUE_GET_OBJ(func));
	JSStackFrame *sf;
	JSValue *base;
	size_t extra;

	if (!b)
		return -1;
	extra = js_extra_count(b, argc);
	base = js_malloc(ctx, extra * sizeof(*base) + b->frame_size);
	if (!base)
		return -1;
	sf = (JSStackFrame *)(base + extra + b->arg_count);
	sf->base = base;
	js_frame_init(sf, js_dup(func), b, js_dup(this_val), argc, JS_FRAME_COROUTINE);
	js_frame_set_arguments(sf, b, argc, argv, false);
	js_frame_clear_variables(sf, b);
	sf->cur_sp = js_frame_locals(sf) + b->var_count;
	sf->cur_gc_obj = NULL;
	/* The collector may free the function first, and emptying the frame needs its sizes. */
	JS_REF_COUNT(b)++;
	*s = (JSAsyncFunctionState){ .frame = sf };
	return 0;
}

static force_inline JSValue js_step(JSContext *ctx, JSAsyncFunctionState *s)
{
	JSRuntime *rt = ctx->rt;
	JSStackFrame *sf = s->frame;
	JSValue result;

	sf->prev_frame = rt->current_stack_frame;
	rt->current_stack_frame = sf;
	s->is_running = true;
	result = js_resume_frame(rt, sf, s->throw_flag);
	s->is_running = false;
	rt->current_stack_frame = sf->prev_frame;
	return result;
}

static JSValue js_step_in_block(JSContext *ctx, void *state)
{
	return js_step(ctx, state);
}

static JSValue async_func_resume(JSContext *ctx, JSAsyncFunctionState *s)
{
	JSRuntime *rt = ctx->rt;

	if (js_poll_interrupts(ctx))
		return JS_EXCEPTION;
	if ((uintptr_t)rt->frames_top + JS_STEP_ROOM > (uintptr_t)rt->frames_end ||
	    js_check_stack_overflow(rt, 0))
		return js_run_with_block(ctx, 0, js_step_in_block, s);
	return js_step(ctx, s);
}

static void async_func_mark(JSRuntime *rt, JSAsyncFunctionState *s, JS_MarkFunc *mark)
{
	JSStackFrame *sf = s->frame;
	JSValue *value;

	JS_MarkValue(rt, sf->cur_func, mark);
	JS_MarkValue(rt, sf->this_val, mark);
	mark(rt, &sf->code->header);
	/* Its sp is unknown while it runs, but then it is no garbage either. */
	if (s->is_running)
		return;
	for (value = sf->base; value != (JSValue *)sf; value++)
		JS_MarkValue(rt, *value, mark);
	for (value = js_frame_locals(sf); value != sf->cur_sp; value++)
		JS_MarkValue(rt, *value, mark);
}

static void async_func_free(JSRuntime *rt, JSAsyncFunctionState *s)
{
	JSStackFrame *sf = s->frame;

	assert(!s->is_running);
	js_frame_release_values(rt, sf, sf->cur_sp);
	js_release(rt, sf->this_val);
	js_release(rt, sf->cur_func);
	js_release(rt, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, sf->code));
	js_free_rt(rt, sf->base);
}
