/* Short forms of sljit's calls, and the machine code for tags, boxes and reference counts. */

static void jit_op1(struct jit *c, int op, struct jit_operand to, struct jit_operand from)
{
	sljit_emit_op1(c->out, op, to.kind, to.word, from.kind, from.word);
}

static void jit_move(struct jit *c, struct jit_operand to, struct jit_operand from)
{
	if (to.kind != from.kind || to.word != from.word)
		jit_op1(c, SLJIT_MOV, to, from);
}

static void jit_op2(struct jit *c, int op, struct jit_operand to, struct jit_operand left,
		    struct jit_operand right)
{
	sljit_emit_op2(c->out, op, to.kind, to.word, left.kind, left.word, right.kind, right.word);
}

static void jit_flags(struct jit *c, int op, struct jit_operand left, struct jit_operand right)
{
	sljit_emit_op2u(c->out, op, left.kind, left.word, right.kind, right.word);
}

static void jit_float_op1(struct jit *c, int op, struct jit_operand to, struct jit_operand from)
{
	sljit_emit_fop1(c->out, op, to.kind, to.word, from.kind, from.word);
}

/* x86's move of one double waits for the old value of its register, and that of a vector does not. */
static void jit_copy_float(struct jit *c, int to, int from)
{
	if (to != from)
		sljit_emit_simd_mov(c->out,
				    SLJIT_SIMD_REG_128 | SLJIT_SIMD_ELEM_64 | SLJIT_SIMD_FLOAT, to,
				    from, 0);
}

static struct sljit_jump *jit_jump(struct jit *c, int condition)
{
	return sljit_emit_jump(c->out, condition);
}

static struct sljit_jump *jit_if(struct jit *c, struct jit_operand left, int condition,
				 struct jit_operand right)
{
	return sljit_emit_cmp(c->out, condition, left.kind, left.word, right.kind, right.word);
}

static struct sljit_jump *jit_if32(struct jit *c, struct jit_operand left, int condition,
				   struct jit_operand right)
{
	if (right.kind == SLJIT_IMM)
		right.word = (int32_t)right.word;
	return jit_if(c, left, condition | SLJIT_32, right);
}

static struct sljit_jump *jit_if_bits(struct jit *c, struct jit_operand word, uint32_t mask,
				      bool are_set)
{
	jit_flags(c, SLJIT_AND32 | SLJIT_SET_Z, word, JIT_IMM((int32_t)mask));
	return jit_jump(c, are_set ? SLJIT_NOT_ZERO : SLJIT_ZERO);
}

static void jit_jump_to(struct jit *c, int kind, struct jit_operand address)
{
	sljit_emit_ijump(c->out, kind, address.kind, address.word);
}

static void *jit_address(struct sljit_label *label)
{
	return (void *)sljit_get_label_addr(label);
}

static void jit_add_jump(struct jit *c, struct jit_jumps **list, struct sljit_jump *jump)
{
	struct jit_jumps *link = jump ? sljit_alloc_memory(c->out, sizeof(*link)) : NULL;

	if (c->out == c->dry)
		*list = &c->dry_jump;
	if (!link)
		return;
	*link = (struct jit_jumps){ jump, *list };
	*list = link;
}

static void jit_join_jumps(struct jit_jumps **list, struct jit_jumps *more)
{
	/* That of a pass that makes no code. */
	if (more && !more->jump) {
		*list = more;
		return;
	}
	while (more) {
		struct jit_jumps *next = more->next;

		more->next = *list;
		*list = more;
		more = next;
	}
}

static void jit_aim(struct jit_jumps *list, struct sljit_label *label)
{
	for (; list; list = list->next)
		sljit_set_label(list->jump, label);
}

static void jit_land(struct jit *c, struct sljit_jump *jump)
{
	if (jump)
		sljit_set_label(jump, sljit_emit_label(c->out));
}

static void jit_land_all(struct jit *c, struct jit_jumps *list)
{
	if (list)
		jit_aim(list, sljit_emit_label(c->out));
}

static void jit_call_address(struct jit *c, sljit_sw address, int types)
{
	uint32_t floats = c->state ? jit_floats_in_use(c) : 0;

	jit_for_each_bit(i, floats)
		jit_float_op1(c, SLJIT_MOV_F64, JIT_SAVED(floats, i), JIT_REG(JIT_FLOAT(i)));
	sljit_emit_icall(c->out, SLJIT_CALL, types, SLJIT_IMM, address);
	jit_for_each_bit(i, floats)
		jit_float_op1(c, SLJIT_MOV_F64, JIT_REG(JIT_FLOAT(i)), JIT_SAVED(floats, i));
}

/* Jumps if whether the tag in JIT_TEMP is from @low to @high equals @sense. */
static struct sljit_jump *jit_if_tags(struct jit *c, int low, int high, bool sense)
{
	struct jit_operand tag = JIT_TEMP;

	if (low == high)
		return jit_if32(c, tag, sense ? SLJIT_EQUAL : SLJIT_NOT_EQUAL, JIT_IMM(low));
	if (high == -1)
		return jit_if32(c, tag, sense ? SLJIT_GREATER_EQUAL : SLJIT_LESS, JIT_IMM(low));
	if (low) {
		tag = JIT_SPARE;
		jit_op2(c, SLJIT_SUB32, tag, JIT_TEMP, JIT_IMM(low));
	}
	return jit_if32(c, tag, sense ? SLJIT_LESS_EQUAL : SLJIT_GREATER, JIT_IMM(high - low));
}

static void jit_if_types(struct jit *c, struct jit_operand value, int possible, int types,
			 bool sense, struct jit_jumps **list)
{
	int tested = possible & types, others = possible & ~types;
	struct jit_jumps *matched = NULL;

	if (!tested || !others) {
		if (!others == sense)
			jit_add_jump(c, list, jit_jump(c, SLJIT_JUMP));
		return;
	}
	/* Doubles have most of the tags, so the set without them is tested. */
	if ((tested & JIT_TYPE(FLOAT64)) ||
	    (others != JIT_TYPE(FLOAT64) && !(others & (others - 1)))) {
		others = tested;
		tested = possible & ~types;
		sense = !sense;
	}
	if (tested == JIT_TYPE(INT)) {
		jit_add_jump(c, list,
			     jit_if32(c, value, sense ? SLJIT_EQUAL : SLJIT_NOT_EQUAL, JIT_IMM(0)));
		return;
	}
	jit_op1(c, SLJIT_MOV32_S16, JIT_TEMP, value);
	while (tested) {
		/* The longest run of tags that has none of the others. */
		int low = __builtin_ctz(tested),
		    end = __builtin_ctz((others | 1 << 16) >> low << low);
		int high = 31 - __builtin_clz(tested & ((1 << end) - 1));

		/* A run that ends just before the integers takes one comparison. */
		if (low < high && high < -JS_TAG_FIRST && end >= -JS_TAG_FIRST)
			high = -JS_TAG_FIRST - 1;
		tested = tested >> end << end;
		jit_add_jump(
			c, tested && !sense ? &matched : list,
			jit_if_tags(c, low + JS_TAG_FIRST, high + JS_TAG_FIRST, tested || sense));
	}
	jit_land_all(c, matched);
}

static void jit_pointer_of(struct jit *c, struct jit_operand to, struct jit_operand value)
{
	if (value.kind == SLJIT_IMM)
		jit_move(c, to, JIT_IMM((uint64_t)value.word >> 16));
	else
		jit_op2(c, SLJIT_LSHR, to, value, JIT_IMM(16));
}

static void jit_box_pointer(struct jit *c, struct jit_operand to, struct jit_operand pointer,
			    int tag)
{
	jit_op2(c, SLJIT_SHL, to, pointer, JIT_IMM(16));
	jit_op2(c, SLJIT_OR, to, to, JIT_IMM((uint16_t)tag));
}

/* As __JS_NewFloat64() does. @to is a register. */
static void jit_box_double(struct jit *c, struct jit_operand to, int from)
{
	sljit_emit_fcopy(c->out, SLJIT_COPY_FROM_F64, from, to.kind);
	jit_op2(c, SLJIT_ROTL, to, to, JIT_IMM(16));
	jit_op2(c, SLJIT_ADD, to, to, JIT_IMM(JS_TAG_FLOAT64));
	jit_float_op1(c, SLJIT_CMP_F64 | SLJIT_SET_UNORDERED, JIT_REG(from), JIT_REG(from));
	sljit_emit_select(c->out, SLJIT_UNORDERED, to.kind, SLJIT_IMM, JS_NAN.bits, to.kind);
}

static void jit_unbox_double(struct jit *c, int to, struct jit_operand value)
{
	jit_op2(c, SLJIT_SUB, JIT_TEMP, value, JIT_IMM(JS_TAG_FLOAT64));
	jit_op2(c, SLJIT_ROTR, JIT_TEMP, JIT_TEMP, JIT_IMM(16));
	sljit_emit_fcopy(c->out, SLJIT_COPY_TO_F64, to, JIT_TEMP.kind);
}

static void jit_retain(struct jit *c, struct jit_operand value, int types)
{
	struct jit_jumps *uncounted = NULL;

	if (!(types & JIT_COUNTED))
		return;
	jit_if_types(c, value, types, JIT_COUNTED, false, &uncounted);
	jit_pointer_of(c, JIT_TEMP, value);
	jit_op2(c, SLJIT_ADD32, JIT_REF_COUNT(JIT_TEMP), JIT_REF_COUNT(JIT_TEMP), JIT_IMM(1));
	jit_land_all(c, uncounted);
}

static void jit_release(struct jit *c, struct jit_operand value, int types)
{
	struct jit_jumps *kept = NULL;

	if (!(types & JIT_COUNTED))
		return;
	jit_if_types(c, value, types, JIT_COUNTED, false, &kept);
	jit_pointer_of(c, JIT_TEMP, value);
	jit_op2(c, SLJIT_SUB32 | SLJIT_SET_Z, JIT_REF_COUNT(JIT_TEMP), JIT_REF_COUNT(JIT_TEMP),
		JIT_IMM(1));
	jit_add_jump(c, &kept, jit_jump(c, SLJIT_NOT_ZERO));
	jit_move(c, JIT_B, value);
	jit_move(c, JIT_A, JIT_RT);
	jit_call_c(c, js_free_value_rt, SLJIT_ARGS2V(P, W));
	jit_land_all(c, kept);
}
