/* Native code for jumps that test nothing, handlers, `finally`, and the steps of a coroutine. */

static void jit_leave_for_good(struct jit *c)
{
	jit_leave_if(c, jit_jump(c, SLJIT_JUMP), JS_EXIT_OPCODE);
	c->is_reached = false;
}

static void jit_suspend(struct jit *c, JSValueConst why)
{
	const JSOpCode *info = &short_opcode_info(c->op);

	if (c->op != OP_return_async)
		jit_admit_later(c, c->end, info->n_pop, info->n_push);
	jit_complete(c);
	jit_move(c, JIT_IN_FRAME(cur_pc), JIT_IMM(c->end));
	jit_address_of_top(c, JIT_A, 0);
	jit_move(c, JIT_IN_FRAME(cur_sp), JIT_A);
	jit_move(c, JIT_A, JIT_BITS(why));
	jit_jump_to(c, SLJIT_JUMP, JIT_IMM(c->stubs->finish));
	c->is_reached = false;
}

static void jit_call_subroutine(struct jit *c)
{
	if (c->subroutine_call_count < JIT_MAX_SUBROUTINE_CALLS && jit_is_seen(c, c->end)) {
		c->subroutine_calls[c->subroutine_call_count].offset = jit_offset(c, c->end);
		c->subroutine_calls[c->subroutine_call_count++].depth = c->state->depth;
	} else {
		jit_admit_later(c, c->end, 0, 0);
	}
	jit_push_constant(c, js_int32(jit_offset(c, c->end)));
	jit_goto(c, jit_jump_target(c->pc));
}

/* The operand says which of the calls so far it returns from. */
static void jit_return_from_subroutine(struct jit *c)
{
	for (int i = 0; i < c->subroutine_call_count; i++) {
		const uint8_t *next = c->b->byte_code_buf + c->subroutine_calls[i].offset;
		struct sljit_jump *other;

		/* OP_gosub has five bytes. A block that starts later is another one. */
		if (c->subroutine_calls[i].depth + 1 != c->state->depth ||
		    jit_jump_target(next - 5) > c->pc)
			continue;
		other = jit_if(c, jit_load(c, jit_top(c, 0), JIT_A), SLJIT_NOT_EQUAL,
			       JIT_BITS(js_int32(c->subroutine_calls[i].offset)));
		jit_start_side_way(c);
		c->state->depth--;
		jit_goto(c, next);
		jit_end_side_way(c);
		jit_land(c, other);
	}
	jit_leave_for_good(c);
}

static void jit_nip_catch(struct jit *c)
{
	int count = 1;

	while (count < c->state->depth && !(jit_top(c, count)->fact.types & JIT_TYPE(CATCH_OFFSET)))
		count++;
	if (count < c->state->depth && jit_top(c, count)->fact.types == JIT_TYPE(CATCH_OFFSET))
		jit_drop(c, count, 1);
	else
		jit_leave_for_good(c);
}

static bool jit_control(struct jit *c)
{
	switch (c->op) {
	case OP_goto:
		jit_goto(c, jit_jump_target(c->pc));
		break;
	case OP_switch:
		jit_switch(c);
		break;
	case OP_catch:
		jit_admit_later(c, jit_jump_target(c->pc), 0, 1);
		jit_push_constant(c,
				  JS_NewCatchOffset(c->ctx, jit_offset(c, jit_jump_target(c->pc))));
		break;
	case OP_nip_catch:
		jit_nip_catch(c);
		break;
	case OP_gosub:
		jit_call_subroutine(c);
		break;
	case OP_ret:
		jit_return_from_subroutine(c);
		break;
	case OP_await:
		jit_suspend(c, js_int32(FUNC_RET_AWAIT));
		break;
	case OP_yield:
		jit_suspend(c, js_int32(FUNC_RET_YIELD));
		break;
	case OP_yield_star:
	case OP_async_yield_star:
		jit_suspend(c, js_int32(FUNC_RET_YIELD_STAR));
		break;
	case OP_initial_yield:
	case OP_return_async:
		jit_suspend(c, JS_UNDEFINED);
		break;
	case OP_nop:
		break;
	default:
		return false;
	}
	return true;
}
