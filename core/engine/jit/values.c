/* The compiler's picture of the operands and variables, and the code that moves them about. */

static inline size_t jit_state_size(int depth)
{
	return sizeof(struct jit_state) + depth * sizeof(struct jit_value);
}

static inline struct jit_value *jit_top(struct jit *c, int below)
{
	return &c->state->stack[c->state->depth - 1 - below];
}

static struct jit_operand jit_slot(int slot)
{
	return JIT_AT(JIT_FRAME, (sljit_sw)(JS_FRAME_SLOTS + slot) * (sljit_sw)sizeof(JSValue));
}

static struct jit_operand jit_home(struct jit *c, int index)
{
	int in_frame = c->b->stack_size + JS_FRAME_SPARE;

	return index < in_frame ? jit_slot(c->b->var_count + index) :
				  JIT_SAVED(inlined, index - in_frame);
}

static struct jit_operand jit_home_of(struct jit *c, const struct jit_value *value)
{
	return jit_home(c, value - c->state->stack);
}

/* The facts are of `this`, the parameters and the locals, in that order. */
static int jit_slot_of_fact(const JSFunctionBytecode *b, int index)
{
	if (!index)
		return JS_HEADER_SLOT(this_val);
	return index > b->arg_count ? index - 1 - b->arg_count :
				      js_argument_slot(b->arg_count, index - 1);
}

/* An index into vardefs, or -1 for a value in the header. */
static int jit_variable_of(const JSFunctionBytecode *b, int slot)
{
	if (slot >= 0)
		return b->arg_count + slot;
	return slot < -JS_FRAME_SLOTS ? slot + JS_FRAME_SLOTS + b->arg_count : -1;
}

static struct jit_fact *jit_fact_of(struct jit *c, int slot)
{
	int index = 1 + jit_variable_of(c->b, slot);

	if (index >= c->fact_count || (!index && slot != JS_HEADER_SLOT(this_val)))
		return NULL;
	return &c->state->facts[index];
}

static bool jit_is_captured(struct jit *c, int slot)
{
	int index = jit_variable_of(c->b, slot);

	return c->b->var_ref_count && index >= 0 && c->b->vardefs[index].is_captured;
}

static int jit_float_of(struct jit *c, int slot)
{
	jit_for_each_bit(i, c->state->floats) {
		if (c->float_slots[i] == slot)
			return i;
	}
	return -1;
}

static uint32_t jit_floats_in_use(struct jit *c)
{
	uint32_t floats = c->state->floats;

	jit_for_each_value(value, c) {
		if (value->place == JIT_IN_FLOAT)
			floats |= 1 << value->reg;
	}
	return floats;
}

static int jit_float_register(struct jit *c, const struct jit_value *value)
{
	if (value->place == JIT_IN_SLOT)
		return jit_float_of(c, value->slot);
	return value->place == JIT_IN_FLOAT ? value->reg : -1;
}

static void jit_box_int64(struct jit *c, struct jit_operand to, struct jit_operand number)
{
	struct sljit_jump *fits;

	/* A result may be boxed in the register that it is in. */
	if (to.kind == number.kind) {
		jit_move(c, JIT_SPARE, number);
		number = JIT_SPARE;
	}
	jit_op2(c, SLJIT_SHL, to, number, JIT_IMM(32));
	jit_op1(c, SLJIT_MOV_S32, JIT_TEMP, number);
	fits = jit_if(c, JIT_TEMP, SLJIT_EQUAL, number);
	jit_float_op1(c, SLJIT_CONV_F64_FROM_SW, JIT_REG(JIT_Y), number);
	jit_box_double(c, to, JIT_Y);
	jit_land(c, fits);
}

static struct jit_operand jit_read(struct jit *c, const struct jit_value *value,
				   struct jit_operand scratch)
{
	int as_float = jit_float_register(c, value);

	if (as_float >= 0) {
		jit_box_double(c, scratch, JIT_FLOAT(as_float));
		return scratch;
	}
	switch (value->place) {
	case JIT_IN_CONSTANT:
		return JIT_BITS(value->constant);
	case JIT_IN_SLOT:
		return jit_slot(value->slot);
	case JIT_IN_REGISTER:
		return JIT_VALUE(value->reg);
	case JIT_IN_INT32:
		jit_op2(c, SLJIT_SHL, scratch, JIT_VALUE(value->reg), JIT_IMM(32));
		return scratch;
	case JIT_IN_INT64:
		jit_box_int64(c, scratch, JIT_VALUE(value->reg));
		return scratch;
	default:
		return jit_home_of(c, value);
	}
}

static struct jit_operand jit_load(struct jit *c, const struct jit_value *value,
				   struct jit_operand scratch)
{
	struct jit_operand boxed = jit_read(c, value, scratch);

	if (SLJIT_IS_REG(boxed.kind))
		return boxed;
	jit_move(c, scratch, boxed);
	return scratch;
}

static void jit_copy(struct jit *c, struct jit_operand to, const struct jit_value *value)
{
	jit_move(c, to, jit_read(c, value, SLJIT_IS_REG(to.kind) ? to : JIT_SPARE));
}

static struct jit_operand jit_read_int(struct jit *c, const struct jit_value *value,
				       struct jit_operand scratch)
{
	struct jit_operand boxed;

	if (value->place == JIT_IN_INT32 || value->place == JIT_IN_INT64)
		return JIT_VALUE(value->reg);
	boxed = jit_read(c, value, scratch);
	if (boxed.kind == SLJIT_IMM)
		return JIT_IMM(JS_VALUE_GET_INT(value->constant));
	if (SLJIT_IS_MEM(boxed.kind))
		return (struct jit_operand){ boxed.kind, boxed.word + 4 };
	jit_op2(c, SLJIT_ASHR, scratch, boxed, JIT_IMM(32));
	return scratch;
}

static int jit_read_double(struct jit *c, const struct jit_value *value, int scratch)
{
	int as_float = jit_float_register(c, value), types = value->fact.types;
	struct jit_jumps *is_double = NULL;
	struct sljit_jump *done = NULL;

	if (as_float >= 0)
		return JIT_FLOAT(as_float);
	if (value->place == JIT_IN_CONSTANT) {
		sljit_emit_fset64(c->out, scratch, JS_VALUE_GET_INT(value->constant));
		return scratch;
	}
	if (types & JIT_TYPE(INT)) {
		bool is_wide = value->place == JIT_IN_INT64;

		if (!is_wide)
			jit_if_value(c, value, JIT_TYPE(INT), false, &is_double);
		/* x86 converts into a part of the register, and so would wait for the rest. */
		sljit_emit_fset64(c->out, scratch, 0);
		jit_float_op1(c, is_wide ? SLJIT_CONV_F64_FROM_SW : SLJIT_CONV_F64_FROM_S32,
			      JIT_REG(scratch), jit_read_int(c, value, JIT_TEMP));
		if (is_wide || types == JIT_TYPE(INT))
			return scratch;
		done = jit_jump(c, SLJIT_JUMP);
		jit_land_all(c, is_double);
	}
	jit_unbox_double(c, scratch, jit_read(c, value, JIT_SPARE));
	jit_land(c, done);
	return scratch;
}

static void jit_if_value(struct jit *c, const struct jit_value *value, int types, bool sense,
			 struct jit_jumps **list)
{
	int possible = value->fact.types;
	bool is_known = !(possible & types) || jit_is_within(possible, types);

	jit_if_types(c, is_known ? JIT_SPARE : jit_read(c, value, JIT_SPARE), possible, types,
		     sense, list);
}

static bool jit_uses_register(const struct jit_value *value)
{
	return value->place >= JIT_IN_REGISTER && value->place <= JIT_IN_INT64;
}

static void jit_spill(struct jit *c, struct jit_value *value)
{
	jit_copy(c, jit_home_of(c, value), value);
	value->place = JIT_IN_HOME;
}

/* If all are in use, that of the lowest operand is freed. */
static int jit_take(struct jit *c, bool is_float, int count)
{
	uint32_t used = 0;
	int lowest = -1;

	jit_for_each_value(value, c) {
		if (is_float ? value->place == JIT_IN_FLOAT : jit_uses_register(value)) {
			used |= 1 << value->reg;
			lowest = lowest < 0 ? value->reg : lowest;
		}
	}
	if (__builtin_ctz(~used) < count)
		return __builtin_ctz(~used);
	jit_for_each_value(value, c) {
		if ((is_float ? value->place == JIT_IN_FLOAT : jit_uses_register(value)) &&
		    value->reg == lowest)
			jit_spill(c, value);
	}
	return lowest;
}

static int jit_take_register(struct jit *c)
{
	return jit_take(c, false, JIT_VALUE_REGISTERS);
}

static int jit_take_float(struct jit *c)
{
	return jit_take(c, true, JIT_FLOAT_OPERANDS);
}

static struct jit_value *jit_push(struct jit *c, enum jit_place place, int reg, int types)
{
	assert(c->state->depth < c->b->stack_size + JS_FRAME_SPARE + JIT_INLINED_SLOTS);
	c->state->depth++;
	*jit_top(c, 0) = (struct jit_value){ .reg = reg, .fact.types = types, .place = place };
	return jit_top(c, 0);
}

static void jit_push_owned(struct jit *c, int reg, int types)
{
	jit_push(c, JIT_IN_REGISTER, reg, types)->is_owned = true;
}

/* A double is never one, as a script should not choose eight bytes of machine code. */
static void jit_push_constant(struct jit *c, JSValueConst constant)
{
	assert(jit_type_of(constant) != JIT_TYPE(FLOAT64));
	jit_push(c, JIT_IN_CONSTANT, 0, jit_type_of(constant))->constant = constant;
}

static void jit_push_slot(struct jit *c, int slot)
{
	const struct jit_fact *fact = jit_fact_of(c, slot);
	struct jit_value *value = jit_push(c, JIT_IN_SLOT, slot, JIT_ANY);

	if (fact)
		value->fact = *fact;
}

static void jit_push_copy(struct jit *c, int below)
{
	struct jit_value copy = *jit_top(c, below);

	/* An integer that could be added to itself could grow past what a double holds. */
	if (copy.place == JIT_IN_HOME || copy.place == JIT_IN_INT64) {
		copy.reg = jit_take_register(c);
		copy.place = JIT_IN_REGISTER;
		jit_copy(c, JIT_VALUE(copy.reg), jit_top(c, below));
	}
	copy.is_owned = false;
	*jit_push(c, JIT_IN_HOME, 0, 0) = copy;
}

static void jit_permute(struct jit *c, const char *order)
{
	int count = strlen(order), base = c->state->depth - count;
	struct jit_value *stack = &c->state->stack[base], old[5];

	memcpy(old, stack, count * sizeof(*old));
	for (int i = 0; i < count; i++) {
		stack[i] = old[order[i] - '0'];
		if (stack[i].place == JIT_IN_HOME && order[i] - '0' != i)
			jit_move(c, JIT_REG(SLJIT_R(i)), jit_home(c, base + order[i] - '0'));
	}
	for (int i = 0; i < count; i++) {
		if (stack[i].place == JIT_IN_HOME && order[i] - '0' != i)
			jit_move(c, jit_home(c, base + i), JIT_REG(SLJIT_R(i)));
	}
}

static inline bool jit_holds(const struct jit_value *value)
{
	return value->is_owned && (value->fact.types & JIT_COUNTED);
}

static void jit_own(struct jit *c, struct jit_value *value)
{
	if (value->is_owned || value->place == JIT_IN_CONSTANT || value->place == JIT_IN_SLOT)
		return;
	if (value->fact.types & JIT_COUNTED)
		jit_retain(c, jit_read(c, value, JIT_SPARE), value->fact.types);
	value->is_owned = true;
}

static void jit_own_borrowed(struct jit *c)
{
	jit_for_each_value(value, c)
		jit_own(c, value);
}

static void jit_drop(struct jit *c, int count, int kept)
{
	struct jit_value *end = jit_top(c, kept - 1), *first = end - count;
	bool releases = false;

	for (struct jit_value *value = first; value != end; value++) {
		releases |= jit_holds(value);
		if (!jit_holds(value))
			*value = (struct jit_value){ .place = JIT_IN_CONSTANT };
	}
	if (releases)
		jit_own_borrowed(c);
	for (struct jit_value *value = first; value != end; value++) {
		if (jit_holds(value))
			jit_release(c, jit_read(c, value, JIT_B), value->fact.types);
	}
	for (int i = 0; i < kept; i++) {
		if (end[i].place == JIT_IN_HOME)
			jit_move(c, jit_home_of(c, first + i), jit_home_of(c, end + i));
		first[i] = end[i];
	}
	c->state->depth -= count;
}

static bool jit_is_same_value(const struct jit_value *a, const struct jit_value *b)
{
	if (a->place != b->place || a->place == JIT_IN_HOME || a->place == JIT_IN_CONSTANT)
		return a == b;
	return a->reg == b->reg;
}

static void jit_learn(struct jit *c, struct jit_value *value, int types, int shape)
{
	struct jit_fact fact = { value->fact.types & types, shape ?: value->fact.shape };
	struct jit_fact *of_slot = value->place == JIT_IN_SLOT ? jit_fact_of(c, value->slot) : NULL;

	/* What follows cannot be reached, but must be compiled as if it could. */
	if (!fact.types)
		return;
	if (of_slot)
		*of_slot = fact;
	jit_for_each_value(other, c) {
		if (jit_is_same_value(other, value))
			other->fact = fact;
	}
	value->fact = fact;
}

static void jit_store(struct jit *c, struct jit_operand to, struct jit_value *value)
{
	struct jit_operand boxed;

	if (value->is_owned || !(value->fact.types & JIT_COUNTED)) {
		jit_copy(c, to, value);
	} else {
		boxed = jit_load(c, value, SLJIT_IS_REG(to.kind) ? to : JIT_C);
		jit_retain(c, boxed, value->fact.types);
		jit_move(c, to, boxed);
	}
}

static void jit_assign(struct jit *c, struct jit_operand to, int old_types, struct jit_value *value)
{
	bool releases = old_types & JIT_COUNTED;

	if (releases)
		jit_move(c, JIT_B, to);
	jit_store(c, to, value);
	*value = (struct jit_value){ .place = JIT_IN_CONSTANT };
	if (releases) {
		jit_own_borrowed(c);
		jit_release(c, JIT_B, old_types);
	}
}

static bool jit_is_at_home(const struct jit_value *value)
{
	return value->place == JIT_IN_HOME &&
	       (value->is_owned || !(value->fact.types & JIT_COUNTED));
}

static void jit_flush(struct jit *c, int count)
{
	for (int i = c->inlining.floor; i < count; i++) {
		struct jit_value *value = &c->state->stack[i];

		if (c->inlining.is_pure) {
			jit_spill(c, value);
			continue;
		}
		jit_store(c, jit_home_of(c, value), value);
		value->place = JIT_IN_HOME;
		value->is_owned = true;
	}
}

static bool jit_is_flushed(struct jit *c, int count)
{
	for (int i = c->inlining.floor; i < count; i++) {
		const struct jit_value *value = &c->state->stack[i];

		if (c->inlining.is_pure ? value->place != JIT_IN_HOME : !jit_is_at_home(value))
			return false;
	}
	return true;
}

static void jit_write_floats(struct jit *c, uint32_t floats)
{
	jit_for_each_bit(i, floats & c->state->floats) {
		jit_box_double(c, JIT_SPARE, JIT_FLOAT(i));
		jit_move(c, jit_slot(c->float_slots[i]), JIT_SPARE);
	}
	c->state->floats &= ~floats;
}

static void jit_spill_captured(struct jit *c)
{
	jit_for_each_value(value, c) {
		if (value->place == JIT_IN_SLOT && jit_is_captured(c, value->slot))
			jit_spill(c, value);
	}
}

static void jit_prepare_call_out(struct jit *c)
{
	jit_refuse_inlining(c);
	jit_spill_captured(c);
	jit_for_each_value(value, c) {
		if (value->place == JIT_IN_FLOAT)
			jit_spill(c, value);
	}
	jit_write_floats(c, ~0u);
	jit_own_borrowed(c);
	jit_move(c, JIT_IN_FRAME(cur_pc), JIT_IMM(c->end));
}

/* With 0, all of them. */
static void jit_forget_shape(struct jit *c, int shape)
{
	for (int i = 0; i < c->fact_count; i++) {
		if (!shape || c->state->facts[i].shape == shape)
			c->state->facts[i].shape = 0;
	}
	jit_for_each_value(value, c) {
		if (!shape || value->fact.shape == shape)
			value->fact.shape = 0;
	}
}

static void jit_forget(struct jit *c)
{
	jit_forget_shape(c, 0);
	for (int i = 1; c->b->var_ref_count && i < c->fact_count; i++) {
		if (c->b->vardefs[i - 1].is_captured)
			c->state->facts[i].types = JIT_ANY;
	}
}

/* No operand may name a slot. */
static void jit_forget_slots(struct jit *c)
{
	jit_forget_shape(c, 0);
	for (int i = 0; i < c->fact_count; i++)
		c->state->facts[i].types = JIT_ANY;
}
