/* Hidden locals that need no place of their own, since the frame's header has their value. */

/* No code assigns to any of these. */
static inline int js_header_slot_of(const JSFunctionDef *function, int index)
{
	bool is_derived = function->is_derived_class_constructor;
	int slot;

	/* Sloppy code boxes its `this`, and a derived constructor gets it from super(). */
	if (index == function->this_var_idx && function->is_strict_mode && !is_derived)
		slot = JS_HEADER_SLOT(this_val);
	else if (index == function->func_var_idx || index == function->this_active_func_var_idx)
		slot = JS_HEADER_SLOT(cur_func);
	/* Such a constructor starts by making sure that there is a new.target. */
	else if (index == function->new_target_var_idx && is_derived)
		slot = JS_HEADER_SLOT(new_target);
	else
		return 0;
	return index > UINT16_MAX || function->vars[index].is_captured || function->has_eval_call ?
		       0 :
		       slot;
}

static void js_drop_hidden_locals(JSContext *ctx, JSFunctionDef *function)
{
	while (function->var_count && js_header_slot_of(function, function->var_count - 1))
		JS_FreeAtom(ctx, function->vars[--function->var_count].var_name);
}

static JSAtom js_header_slot_name(JSContext *ctx, const JSFunctionBytecode *b, int slot)
{
	if (slot == JS_HEADER_SLOT(cur_func))
		return JS_DupAtom(ctx, b->func_name);
	return slot == JS_HEADER_SLOT(this_val) ? JS_ATOM_this : JS_ATOM_new_target;
}
