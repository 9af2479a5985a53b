/* Naming the callee of a call that has failed, from the bytecode before it. */

typedef struct JSValueNamer {
	JSContext *ctx;
	JSFunctionBytecode *b;
	JSCodePoint *points;
	StringBuffer out;
} JSValueNamer;

/* the variable that the instruction at 'pc' reads, if it reads one; the caller frees it */
static JSAtom js_variable_read(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc)
{
	int op = js_plain_opcode(*pc), i;

	switch (op) {
	case OP_get_var:
	case OP_get_var_undef:
		return JS_DupAtom(ctx, js_operand_atom(b, pc + 1));
	case OP_push_this:
		return JS_ATOM_this;
	case OP_get_var_ref:
	case OP_set_var_ref:
	case OP_get_var_ref_check:
		return js_closure_name(ctx, b, get_u16(pc + 1));
	case OP_get_arg:
	case OP_set_arg:
		i = get_u16(pc + 1);
		break;
	case OP_get_loc:
	case OP_set_loc:
	case OP_get_loc_check:
		i = b->arg_count + get_u16(pc + 1);
		break;
	case OP_get_slot:
	case OP_set_slot:
		i = get_i8(pc + 1);
		if (i < 0 && i >= -JS_FRAME_SLOTS)
			return js_header_slot_name(ctx, b, i);
		i = i < 0 ? i - js_argument_slot(b->arg_count, 0) : b->arg_count + i;
		break;
	default:
		return JS_ATOM_NULL;
	}
	return js_variable_name(ctx, b, i);
}

/* Return the instruction that made what '*pslot' of the stack holds before the
   one at 'pos', and set '*pslot' to where it put it; or -1 if paths differ. */
static int js_find_producer(JSValueNamer *s, int pos, int *pslot)
{
	for (;;) {
		JSCodePoint *after = &s->points[pos];
		int top = after->stack_len - 1, op;

		if (after->from < 0 || *pslot < 0 || (after->is_join && *pslot == top))
			return -1;
		pos = after->from;
		op = js_plain_opcode(s->b->byte_code_buf[pos]);
		if (*pslot <= top - short_opcode_info(op).n_push)
			continue;
		switch (op) {
		case OP_dup:
			*pslot = top - 1;
			break;
		case OP_swap:
			*pslot = 2 * top - 1 - *pslot;
			break;
		case OP_perm3:
			if (*pslot != top)
				*pslot = 2 * top - 3 - *pslot;
			break;
		case OP_get_field2:
		case OP_get_array_el2:
			if (*pslot == top)
				return pos;
			break;
		case OP_check_brand:
			break;
		default:
			return pos;
		}
	}
}

static void js_name_atom(JSValueNamer *s, const char *before, JSAtom atom)
{
	string_buffer_puts8(&s->out, before);
	string_buffer_concat_value_free(&s->out, JS_AtomToString(s->ctx, atom));
}

/* write the expression whose value 'slot' holds before the instruction at 'pos' */
static void js_name_value(JSValueNamer *s, int pos, int slot, int depth)
{
	const uint8_t *pc;
	JSAtom variable;
	int top;

	pos = depth < 16 ? js_find_producer(s, pos, &slot) : -1;
	if (pos < 0)
		goto unknown;
	pc = s->b->byte_code_buf + pos;
	top = s->points[pos].stack_len - 1;
	switch (js_plain_opcode(*pc)) {
	case OP_get_field:
	case OP_get_field2:
	case OP_get_length:
		js_name_value(s, pos, top, depth + 1);
		return js_name_atom(s, ".",
				    *pc == OP_get_length ? JS_ATOM_length :
							   js_operand_atom(s->b, pc + 1));
	case OP_get_private_field:
		js_name_value(s, pos, top - 1, depth + 1);
		string_buffer_putc8(&s->out, '.');
		return js_name_value(s, pos, top, depth + 1);
	case OP_get_array_el:
	case OP_get_array_el2:
		js_name_value(s, pos, top - 1, depth + 1);
		string_buffer_putc8(&s->out, '[');
		js_name_value(s, pos, top, depth + 1);
		string_buffer_putc8(&s->out, ']');
		return;
	case OP_call:
	case OP_call_method:
		js_name_value(s, pos, slot + (*pc != OP_call), depth + 1);
		string_buffer_puts8(&s->out, "(...)");
		return;
	case OP_push_atom_value:
		js_name_atom(s, "\"", js_operand_atom(s->b, pc + 1));
		string_buffer_putc8(&s->out, '"');
		return;
	case OP_push_i16:
		string_buffer_concat_value(&s->out, js_int32(get_i16(pc + 1)));
		return;
	}
	variable = js_variable_read(s->ctx, s->b, pc);
	if (variable) {
		js_name_atom(s, "", variable);
		JS_FreeAtom(s->ctx, variable);
		return;
	}
unknown:
	string_buffer_puts8(&s->out, "(intermediate value)");
}

/* The call at 'pc' threw. If that is because '*callee' cannot be called, say
   which expression that was. */
static no_inline void js_name_callee(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
				     const JSValue *stack, const JSValue *callee, bool is_new)
{
	JSValueNamer s = { .ctx = ctx, .b = b };
	JSValue message;
	int stack_size;

	if ((is_new ? JS_IsConstructor(ctx, *callee) : JS_IsFunction(ctx, *callee)) ||
	    !JS_IsError(ctx->rt->current_exception) ||
	    JS_IsUncatchableError(ctx->rt->current_exception))
		return;
	s.points = js_malloc(ctx, sizeof(*s.points) * b->byte_code_len);
	if (s.points &&
	    !compute_stack_size(ctx, b->byte_code_buf, b->byte_code_len, &stack_size, s.points)) {
		string_buffer_init(ctx, &s.out, 0);
		js_name_value(&s, pc - b->byte_code_buf, callee - stack, 0);
		string_buffer_puts8(&s.out,
				    is_new ? " is not a constructor" : " is not a function");
		message = string_buffer_end(&s.out);
		if (!JS_IsException(message)) {
			JSValue error = JS_MakeError2(ctx, JS_TYPE_ERROR, false, "");
			if (JS_IsException(error)) {
				JS_FreeValue(ctx, message);
			} else {
				JS_DefinePropertyValue(ctx, error, JS_ATOM_message, message,
						       JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
				JS_Throw(ctx, error);
			}
		}
	}
	js_free(ctx, s.points);
}
