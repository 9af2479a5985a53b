/* Emitting and running the instructions for variables whose index is over 65,535. */

static no_inline void js_put_wide(DynBuf *code, int index)
{
	uint8_t op;

	if (dbuf_error(code))
		return;
	op = code->buf[--code->size];
	if (!opcode_info[op].n_pop)
		dbuf_putc(code, OP_undefined);
	dbuf_putc(code, OP_wide);
	dbuf_putc(code, op);
	dbuf_put_u32(code, index);
	if (!opcode_info[op].n_push)
		dbuf_putc(code, OP_drop);
}

static void js_put_variable(DynBuf *code, int index)
{
	if (likely(index <= UINT16_MAX))
		dbuf_put_u16(code, index);
	else
		js_put_wide(code, index);
}

static int js_check_narrow_operands(JSFunctionDef *fd)
{
	int count = fd->has_references ? fd->closure_var_count : 0;

	if (fd->has_references || fd->has_eval_call || fd->has_disposal)
		count = max_int(count, fd->var_count);
	if (count < UINT16_MAX)
		return 0;
	JS_ThrowRangeError(fd->ctx,
			   "a function that has 'with', 'using' or a direct eval may have at most "
			   "%d variables",
			   UINT16_MAX - 1);
	return -1;
}

static no_inline int js_run_wide(JSContext *ctx, JSFunctionBytecode *b, JSStackFrame *sf,
				 JSValue *locals, JSVarRef **captured, const uint8_t *pc,
				 JSValue *top)
{
	int op = pc[0], index = get_u32(pc + 1);
	bool is_captured = opcode_info[op].fmt == OP_FMT_var_ref;
	JSValue *variable = is_captured ? captured[index]->pvalue : &locals[index];

	switch (op) {
	case OP_set_loc_uninitialized:
		set_value(ctx, variable, JS_UNINITIALIZED);
		return 0;
	case OP_close_loc:
		close_lexical_var(ctx, b, sf, index);
		return 0;
	case OP_get_loc_check:
	case OP_put_loc_check:
	case OP_get_var_ref_check:
	case OP_put_var_ref_check:
		if (!JS_IsUninitialized(*variable))
			break;
		JS_ThrowReferenceErrorUninitialized2(ctx, b, index, is_captured);
		return -1;
	case OP_put_loc_check_init:
	case OP_put_var_ref_check_init:
		if (JS_IsUninitialized(*variable))
			break;
		JS_ThrowReferenceError(ctx, "'this' can be initialized only once");
		return -1;
	}
	if (opcode_info[op].n_pop)
		set_value(ctx, variable, js_dup(*top));
	else
		*top = js_dup(*variable);
	return 0;
}
