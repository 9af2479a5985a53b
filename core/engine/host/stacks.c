/* Running one runtime on several machine stacks, and forcing its next poll. */

typedef struct JSStackState {
	JSStackFrame *frame;
	JSValue *frames_top, *frames_end;
	JSValueLink *parent_promise;
	JSPromiseReactionData *reaction;
	uintptr_t stack_top, stack_limit;
	JSValue exception;
	bool in_out_of_memory, in_build_stack_trace, in_prepare_stack_trace;
} JSStackState;

_Static_assert(sizeof(JSStackState) <= JS_STACK_STATE_SIZE, "stack state");

/* From a signal, this may be lost to a poll that is under way; but the signal comes again. */
void JS_RequestInterrupt(JSRuntime *rt)
{
	rt->interrupt_counter = 0;
}

void JS_SetStackLimit(JSRuntime *rt, void *lowest)
{
	rt->stack_limit = (uintptr_t)lowest;
}

void JS_SaveStackState(JSRuntime *rt, void *state)
{
	*(JSStackState *)state = (JSStackState){
		rt->current_stack_frame,
		rt->frames_top,
		rt->frames_end,
		rt->parent_promise,
		rt->running_reaction,
		rt->stack_top,
		rt->stack_limit,
		rt->current_exception,
		rt->in_out_of_memory,
		rt->in_build_stack_trace,
		rt->in_prepare_stack_trace,
	};
	rt->tiers.saved_stacks++;
	rt->current_stack_frame = NULL;
	rt->frames_top = rt->frames_end = NULL;
	rt->parent_promise = NULL;
	rt->running_reaction = NULL;
	rt->current_exception = JS_UNINITIALIZED;
	rt->in_out_of_memory = false;
	rt->in_build_stack_trace = false;
	rt->in_prepare_stack_trace = false;
}

void JS_RestoreStackState(JSRuntime *rt, const void *state)
{
	const JSStackState *s = state;

	JS_FreeValueRT(rt, rt->current_exception);
	rt->tiers.saved_stacks--;
	rt->current_stack_frame = s->frame;
	rt->frames_top = s->frames_top;
	rt->frames_end = s->frames_end;
	rt->parent_promise = s->parent_promise;
	rt->running_reaction = s->reaction;
	rt->stack_top = s->stack_top;
	rt->stack_limit = s->stack_limit;
	rt->current_exception = s->exception;
	rt->in_out_of_memory = s->in_out_of_memory;
	rt->in_build_stack_trace = s->in_build_stack_trace;
	rt->in_prepare_stack_trace = s->in_prepare_stack_trace;
}
