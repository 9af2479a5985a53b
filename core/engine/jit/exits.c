/*
 * Leaving native code. An exit is only a jump with the number of a record. The record says where the
 * operands are that the frame does not have yet, and C puts them there.
 */

/* A head is followed by its values, and a constant's value by the constant. */
union jit_record {
	struct {
		uint64_t offset : 24, depth : 12, floats : 12, size : 11, reason : 4,
			is_inlined : 1;
	} head;
	struct {
		int32_t where;
		uint16_t index;
		uint8_t place;
		bool is_owned;
	} value;
	JSValue constant;
};

struct jit_exit {
	struct jit_jumps *jumps;
	uint32_t record;
};

static void jit_put_record(struct jit *c, union jit_record record)
{
	dbuf_put(&c->records, &record, sizeof(record));
}

static void jit_record_state(struct jit *c, uint32_t offset, int reason)
{
	bool is_inlined = c->inlining.callee;
	int depth = is_inlined ? c->inlining.depth : c->state->depth;
	size_t start = c->records.size;

	jit_put_record(
		c, (union jit_record){ .head = { is_inlined ? c->inlining.offset : offset, depth,
						 c->state->floats, 0, reason, is_inlined } });
	for (struct jit_value *value = c->state->stack; value != c->state->stack + depth; value++) {
		bool is_constant = value->place == JIT_IN_CONSTANT;

		if (jit_is_at_home(value))
			continue;
		jit_put_record(c, (union jit_record){ .value = { is_constant ? 0 : value->reg,
								 value - c->state->stack,
								 value->place, value->is_owned } });
		if (is_constant)
			jit_put_record(c, (union jit_record){ .constant = value->constant });
	}
	if (!dbuf_error(&c->records))
		((union jit_record *)(c->records.buf + start))->head.size =
			(c->records.size - start) / sizeof(union jit_record);
}

static bool jit_can_undo_call(struct jit *c)
{
	for (int i = c->inlining.depth; i < c->state->depth; i++) {
		if (jit_holds(&c->state->stack[i]))
			return false;
	}
	return !c->inlining.has_effects;
}

static void jit_leave_at(struct jit *c, struct jit_jumps *jumps, uint32_t offset, int reason)
{
	struct jit_exit *last = NULL, exit = { jumps, c->records.size / sizeof(union jit_record) };
	size_t start = c->records.size, size;

	if (jumps && c->inlining.callee && !jit_can_undo_call(c))
		jit_refuse_inlining(c);
	if (!jumps || c->out == c->dry)
		return;
	jit_record_state(c, offset, reason);
	if (dbuf_error(&c->records) || dbuf_error(&c->exits))
		return;
	size = c->records.size - start;
	if (c->exits.size)
		last = (struct jit_exit *)(c->exits.buf + c->exits.size) - 1;
	if (last && last->record * sizeof(union jit_record) + size == start &&
	    !memcmp(c->records.buf + start - size, c->records.buf + start, size)) {
		c->records.size = start;
		jit_join_jumps(&last->jumps, jumps);
	} else {
		dbuf_put(&c->exits, &exit, sizeof(exit));
	}
}

static void jit_leave_all(struct jit *c, struct jit_jumps *jumps, enum js_native_exit reason)
{
	jit_leave_at(c, jumps, jit_offset(c, reason == JS_EXIT_EXCEPTION ? c->end : c->pc), reason);
}

static void jit_leave_if(struct jit *c, struct sljit_jump *jump, enum js_native_exit reason)
{
	struct jit_jumps *jumps = NULL;

	jit_add_jump(c, &jumps, jump);
	jit_leave_all(c, jumps, reason);
}

static void jit_guard(struct jit *c, struct jit_value *value, int types, enum js_native_exit reason)
{
	struct jit_jumps *failed = NULL;

	if (jit_is_within(value->fact.types, types))
		return;
	jit_if_value(c, value, types, false, &failed);
	jit_leave_all(c, failed, reason);
	jit_learn(c, value, types, 0);
}

static void jit_guard_class(struct jit *c, struct jit_value *value, struct jit_operand pointer,
			    int class_id, enum js_native_exit reason)
{
	jit_guard(c, value, JIT_TYPE(OBJECT), reason);
	jit_pointer_of(c, pointer, jit_read(c, value, pointer));
	jit_op1(c, SLJIT_MOV32_U16, JIT_TEMP, JIT_IN_OBJECT(pointer, class_id));
	jit_leave_if(c, jit_if32(c, JIT_TEMP, SLJIT_NOT_EQUAL, JIT_IMM(class_id)), reason);
}

static void jit_emit_exits(struct jit *c, const struct jit_code *code)
{
	const struct jit_exit *exits = (struct jit_exit *)c->exits.buf;
	struct sljit_label *common = sljit_emit_label(c->out);

	jit_move(c, JIT_B, JIT_IMM(code));
	jit_jump_to(c, SLJIT_JUMP, JIT_IMM(c->stubs->leave));
	for (size_t i = 0; i < c->exits.size / sizeof(*exits); i++) {
		jit_land_all(c, exits[i].jumps);
		jit_op1(c, SLJIT_MOV32, JIT_C, JIT_IMM(exits[i].record));
		sljit_set_label(jit_jump(c, SLJIT_JUMP), common);
	}
}

static JSValue jit_recorded_value(const union jit_record *record, JSValue *locals,
				  JSValueConst at_home, const struct jit_saved *saved)
{
	int32_t where = record->value.where;

	switch (record->value.place) {
	case JIT_IN_CONSTANT:
		return record[1].constant;
	case JIT_IN_SLOT:
		return locals[where];
	case JIT_IN_REGISTER:
		return (JSValue){ saved->values[where] };
	case JIT_IN_INT32:
		return js_int32(saved->values[where]);
	case JIT_IN_INT64:
		return js_int64(saved->values[where]);
	case JIT_IN_FLOAT:
		return js_float64(saved->floats[where]);
	default:
		return at_home;
	}
}

static JSValue jit_poll(JSContext *ctx)
{
	if (__js_poll_interrupts(ctx))
		return JS_EXCEPTION;
	/* The host may ask again at once, and native code would then never get past the poll. */
	ctx->rt->tiers.has_just_left = ctx->rt->interrupt_counter <= 0;
	return JS_LEFT_NATIVE;
}

static JSValue jit_complete_frame(JSStackFrame *sf, const struct jit_code *code, uint32_t index)
{
	const union jit_record *head = &code->records[index], *record = head + 1;
	JSFunctionBytecode *b = sf->code;
	JSValue *locals = js_frame_locals(sf), *stack = locals + b->var_count;
	JSRuntime *rt = b->realm->rt;
	const struct jit_saved *saved = &rt->tiers.saved;

	jit_for_each_bit(i, head->head.floats)
		locals[code->float_slots[i]] = js_float64(saved->floats[i]);
	for (; record != head + head->head.size; record++) {
		JSValue *home = &stack[record->value.index];

		*home = jit_recorded_value(record, locals, *home, saved);
		if (!record->value.is_owned)
			js_dup(*home);
		record += record->value.place == JIT_IN_CONSTANT;
	}
	sf->cur_pc = b->byte_code_buf + head->head.offset;
	sf->cur_sp = stack + head->head.depth;
	if (head->head.reason == JIT_EXIT_POLL)
		return jit_poll(b->realm);
	if (head->head.reason == JS_EXIT_EXCEPTION)
		return JS_EXCEPTION;
	jit_note_exit(rt, b, head->head.offset, head->head.reason, head->head.is_inlined);
	return JS_LEFT_NATIVE;
}
