/* Opening and closing captured variables. */

/* eval() may ask for a variable that the compiler did not expect to be captured. */
static no_inline JSVarRef *js_copy_variable(JSContext *ctx, JSValueConst value)
{
	JSVarRef *variable = js_create_var_ref(ctx, true);

	if (variable)
		variable->value = js_dup(value);
	return variable;
}

/* A frame on the stack outlives its open variables. One on the heap is held by them. */
static force_inline void js_hold_frame(JSRuntime *rt, JSVarRef *variable)
{
	variable->is_coro = true;
	JS_REF_COUNT(variable->stack_frame->cur_gc_obj)++;
	add_gc_object(rt, &variable->header, JS_GC_OBJ_TYPE_VAR_REF);
}

static force_inline const JSVarDef *js_definition_of(const JSStackFrame *sf, size_t index,
						     bool is_parameter)
{
	return &sf->code->vardefs[is_parameter ? index : sf->code->arg_count + index];
}

static force_inline JSValue *js_variable_in(JSStackFrame *sf, size_t index, bool is_parameter)
{
	return (is_parameter ? js_frame_parameters(sf) : js_frame_locals(sf)) + index;
}

static force_inline void js_open_variable(JSVarRef *variable, JSStackFrame *sf, JSValue *value,
					  uint32_t open_index)
{
	JS_REF_COUNT(variable) = 1;
	variable->is_detached = variable->is_lexical = variable->is_const = variable->is_coro =
		false;
	variable->pvalue = value;
	variable->var_ref_idx = open_index;
	variable->stack_frame = sf;
}

static force_inline JSVarRef *js_capture_at_hand(JSRuntime *rt, JSStackFrame *sf, size_t index,
						 bool is_parameter)
{
	const JSVarDef *definition = js_definition_of(sf, index, is_parameter);
	JSVarRef **open, *variable;

	if (unlikely(!definition->is_captured))
		return NULL;
	open = js_frame_open_variables(sf) + definition->var_ref_idx;
	if (*open) {
		JS_REF_COUNT(*open)++;
		return *open;
	}
	if (unlikely(js_frame_owner(sf)))
		return NULL;
	variable = js_take_ready_block(rt, sizeof(*variable));
	if (likely(variable))
		js_open_variable(variable, sf, js_variable_in(sf, index, is_parameter),
				 definition->var_ref_idx);
	return *open = variable;
}

static force_inline JSVarRef *get_var_ref(JSContext *ctx, JSStackFrame *sf, int index,
					  bool is_parameter)
{
	const JSVarDef *definition = js_definition_of(sf, index, is_parameter);
	JSValue *value = js_variable_in(sf, index, is_parameter);
	JSVarRef **open, *variable;

	if (unlikely(!definition->is_captured))
		return js_copy_variable(ctx, *value);
	open = js_frame_open_variables(sf) + definition->var_ref_idx;
	if (*open) {
		JS_REF_COUNT(*open)++;
		return *open;
	}
	variable = js_take_block(ctx->rt, sizeof(*variable));
	if (unlikely(!variable)) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	js_open_variable(variable, sf, value, definition->var_ref_idx);
	if (unlikely(js_frame_owner(sf)))
		js_hold_frame(ctx->rt, variable);
	return *open = variable;
}

static no_inline void js_free_open_variable(JSRuntime *rt, JSVarRef *variable)
{
	JSStackFrame *sf = variable->stack_frame;
	bool holds_frame = variable->is_coro;

	assert(js_frame_open_variables(sf)[variable->var_ref_idx] == variable);
	js_frame_open_variables(sf)[variable->var_ref_idx] = NULL;
	remove_gc_object(&variable->header);
	js_give_block(rt, variable);
	if (holds_frame)
		js_release_coro(rt, sf->cur_gc_obj);
}

/* Returns whether that was the last reference to a closed variable, whose @value the caller gets. */
static force_inline bool js_unref_variable(JSRuntime *rt, JSVarRef *variable, JSValue *value)
{
	assert(JS_REF_COUNT(variable) > 0);
	if (--JS_REF_COUNT(variable))
		return false;
	if (!variable->is_detached) {
		js_free_open_variable(rt, variable);
		return false;
	}
	*value = variable->value;
	remove_gc_object(&variable->header);
	js_give_block(rt, variable);
	return true;
}

static force_inline void js_drop_variable(JSRuntime *rt, JSVarRef *variable)
{
	JSValue value;

	if (js_unref_variable(rt, variable, &value))
		js_drop_child(rt, value);
}

static void free_var_ref(JSRuntime *rt, JSVarRef *variable)
{
	JSValue value;

	if (variable && js_unref_variable(rt, variable, &value))
		js_release(rt, value);
}

static void js_frame_set_owner(JSRuntime *rt, JSStackFrame *sf, JSGCObjectHeader *owner)
{
	JSVarRef **open = js_frame_open_variables(sf), **end = open + sf->code->var_ref_count;

	sf->cur_gc_obj = owner;
	for (; open != end; open++)
		if (*open)
			js_hold_frame(rt, *open);
}

static no_inline void close_var_refs(JSRuntime *rt, JSStackFrame *sf)
{
	JSVarRef **open = js_frame_open_variables(sf), **end = open + sf->code->var_ref_count;

	for (; open != end; open++)
		if (*open)
			close_var_ref(rt, *open);
}
