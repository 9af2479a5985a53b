/* Native code for `object[key]`, and for the loops that walk an array. */

/* The move that reads or writes an element of each kind of typed array, and its size as a shift. */
static const struct {
	int16_t move;
	uint8_t shift;
} jit_typed_elements[] = {
	[JS_CLASS_UINT8C_ARRAY] = { SLJIT_MOV32_U8, 0 },
	[JS_CLASS_INT8_ARRAY] = { SLJIT_MOV32_S8, 0 },
	[JS_CLASS_UINT8_ARRAY] = { SLJIT_MOV32_U8, 0 },
	[JS_CLASS_INT16_ARRAY] = { SLJIT_MOV32_S16, 1 },
	[JS_CLASS_UINT16_ARRAY] = { SLJIT_MOV32_U16, 1 },
	[JS_CLASS_INT32_ARRAY] = { SLJIT_MOV32, 2 },
	[JS_CLASS_UINT32_ARRAY] = { SLJIT_MOV_U32, 2 },
	[JS_CLASS_FLOAT32_ARRAY] = { SLJIT_MOV_F32, 2 },
	[JS_CLASS_FLOAT64_ARRAY] = { SLJIT_MOV_F64, 3 },
};

static bool jit_has_elements(int class_id)
{
	return class_id == JS_CLASS_ARRAY ||
	       (is_typed_array(class_id) && jit_typed_elements[class_id].move);
}

/*
 * Leaves the object in JIT_A and the index in JIT_B. Returns the jump for one that is out of bounds.
 * The count is zero for an array that is sparse, and for a typed one that has lost its memory.
 */
static struct sljit_jump *jit_check_element(struct jit *c, struct jit_value *object,
					    struct jit_value *key, int key_types)
{
	jit_guard_class(c, object, JIT_A, c->hint->kind, JS_EXIT_TYPE);
	jit_to_index(c, key, key_types, JIT_B);
	return jit_if32(c, JIT_B, SLJIT_GREATER_EQUAL, JIT_IN_OBJECT(JIT_A, u.array.count));
}

static struct jit_operand jit_element_place(struct jit *c)
{
	int class_id = c->hint->kind;

	jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_A, u.array.u.ptr));
	return JIT_INDEXED(JIT_D, JIT_B,
			   class_id == JS_CLASS_ARRAY ? 3 : jit_typed_elements[class_id].shift);
}

/* The cases that run no script and make nothing. The result is borrowed. */
static JSValue jit_search_element(JSContext *ctx, JSValueConst object, JSValueConst key)
{
	JSProperty *property;
	JSValue element;

	if (!JS_IsNumber(key)) {
		property = js_get_keyed(ctx->rt, object, key);
		return property ? property->u.value : JS_UNINITIALIZED;
	}
	if (!js_quick_element(ctx, object, js_index_as_int(key), &element))
		return JS_UNINITIALIZED;
	/* The object has it too, or the runtime does. */
	if (JS_VALUE_HAS_REF_COUNT(element))
		JS_REF_COUNT(JS_VALUE_GET_PTR(element))--;
	return element;
}

static void jit_push_typed_element(struct jit *c, struct jit_value *object, struct jit_value *key,
				   int key_types)
{
	int class_id = c->hint->kind, move = jit_typed_elements[class_id].move;
	bool is_float = class_id >= JS_CLASS_FLOAT32_ARRAY;
	int reg = is_float ? jit_take_float(c) : jit_take_register(c);

	jit_leave_if(c, jit_check_element(c, object, key, key_types), JS_EXIT_BOUNDS);
	if (is_float) {
		jit_float_op1(c, move == SLJIT_MOV_F32 ? SLJIT_CONV_F64_FROM_F32 : move,
			      JIT_REG(JIT_FLOAT(reg)), jit_element_place(c));
		jit_push(c, JIT_IN_FLOAT, reg, JIT_TYPE(FLOAT64));
		return;
	}
	jit_op1(c, move, JIT_VALUE(reg), jit_element_place(c));
	if (class_id == JS_CLASS_UINT32_ARRAY)
		jit_push(c, JIT_IN_INT64, reg, JIT_NUMBER);
	else
		jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
}

static void jit_push_array_element(struct jit *c, struct jit_value *object, struct jit_value *key,
				   int key_types)
{
	int reg = jit_take_register(c);
	struct sljit_jump *is_outside = jit_check_element(c, object, key, key_types), *done;

	if (jit_has_hint(c, JIT_UNUSUAL)) {
		jit_move(c, JIT_A, jit_element_place(c));
		done = jit_jump(c, SLJIT_JUMP);
		jit_land(c, is_outside);
		jit_ask(c, jit_search_element, object, key);
		jit_land(c, done);
		jit_move(c, JIT_VALUE(reg), JIT_A);
	} else {
		jit_leave_if(c, is_outside, JS_EXIT_BOUNDS);
		jit_move(c, JIT_VALUE(reg), jit_element_place(c));
	}
	jit_push(c, JIT_IN_REGISTER, reg, JIT_ANY);
}

static bool jit_get_element(struct jit *c)
{
	struct jit_value *object = jit_top(c, 1), *key = jit_top(c, 0);
	int key_types = jit_expected(c, key, c->hint->top), class_id = c->hint->kind;
	bool is_index = jit_is_within(key_types, JIT_NUMBER) && !jit_has_hint(c, JIT_WARY);

	if (jit_has_hint(c, JIT_GENERIC))
		return false;
	if (is_index && class_id == JS_CLASS_ARRAY) {
		jit_push_array_element(c, object, key, key_types);
	} else if (is_index && jit_has_elements(class_id) && !jit_has_hint(c, JIT_UNUSUAL)) {
		jit_push_typed_element(c, object, key, key_types);
	} else {
		jit_ask(c, jit_search_element, object, key);
		jit_push_answer(c, JIT_ANY);
	}
	jit_drop(c, c->op == OP_get_array_el ? 2 : 1, 1);
	return true;
}

/* As typed_array_is_immutable(). */
static void jit_guard_mutable(struct jit *c)
{
	jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_A, u.typed_array));
	jit_move(c, JIT_D, JIT_MEMBER(JIT_D, JSTypedArray, buffer));
	jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_D, u.array_buffer));
	jit_op1(c, SLJIT_MOV32_U8, JIT_D, JIT_MEMBER(JIT_D, JSArrayBuffer, immutable));
	jit_leave_if(c, jit_if32(c, JIT_D, SLJIT_NOT_EQUAL, JIT_IMM(0)), JS_EXIT_TYPE);
}

static void jit_store_typed_element(struct jit *c, struct jit_value *value)
{
	int move = jit_typed_elements[c->hint->kind].move;
	struct jit_operand number;

	jit_guard_mutable(c);
	if (c->hint->kind < JS_CLASS_FLOAT32_ARRAY) {
		number = jit_to_int32(c, value, JIT_C);
		jit_op1(c, move == SLJIT_MOV_U32 ? SLJIT_MOV32 : move, jit_element_place(c),
			number);
		return;
	}
	number = JIT_REG(jit_read_double(c, value, JIT_X));
	jit_float_op1(c, move == SLJIT_MOV_F32 ? SLJIT_CONV_F32_FROM_F64 : move,
		      jit_element_place(c), number);
}

static bool jit_put_element(struct jit *c)
{
	struct jit_value *object = jit_top(c, 2), *key = jit_top(c, 1), *value = jit_top(c, 0);
	int key_types = jit_expected(c, key, c->hint->second), class_id = c->hint->kind;
	int types = jit_expected(c, value, c->hint->top);

	if (jit_has_hint(c, JIT_WARY | JIT_GENERIC | JIT_UNUSUAL) || !jit_has_elements(class_id) ||
	    !jit_is_within(key_types, JIT_NUMBER) || class_id == JS_CLASS_UINT8C_ARRAY ||
	    (class_id != JS_CLASS_ARRAY && !jit_is_within(types, JIT_NUMBER)))
		return false;
	if (class_id != JS_CLASS_ARRAY)
		jit_guard_number(c, value, types);
	jit_leave_if(c, jit_check_element(c, object, key, key_types), JS_EXIT_BOUNDS);
	if (class_id == JS_CLASS_ARRAY) {
		jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_A, u.array.u.values));
		jit_move(c, JIT_A, JIT_B);
		jit_assign(c, JIT_INDEXED(JIT_D, JIT_A, 3), JIT_ANY, value);
	} else {
		jit_store_typed_element(c, value);
	}
	jit_drop(c, 3, 0);
	return true;
}

static bool jit_next_slowly(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	sf->cur_pc = (uint8_t *)pc;
	sf->cur_sp = sp;
	return js_next_of_record(sf->code->realm, sp - 3 - pc[-1], sp);
}

/* As js_quick_next(). */
static bool jit_next_element(struct jit *c)
{
	int depth = c->state->depth, record = depth - 3 - c->pc[1];
	struct jit_operand cursor = jit_home(c, record + 1);
	struct jit_jumps *slowly = NULL;
	struct sljit_jump *done;

	if (c->pc[1] == JS_FOR_AWAIT_NEXT)
		return false;
	jit_complete(c);
	jit_move(c, JIT_C, cursor);
	jit_if_types(c, JIT_C, JIT_ANY, JIT_TYPE(UNINITIALIZED), false, &slowly);
	jit_pointer_of(c, JIT_A, jit_home(c, record));
	jit_op2(c, SLJIT_LSHR, JIT_B, JIT_C, JIT_IMM(32));
	jit_add_jump(c, &slowly,
		     jit_if32(c, JIT_B, SLJIT_GREATER_EQUAL, JIT_IN_OBJECT(JIT_A, u.array.count)));
	jit_op2(c, SLJIT_ADD, cursor, JIT_C, JIT_BITS(js_int32(1)));
	jit_move(c, JIT_A, JIT_IN_OBJECT(JIT_A, u.array.u.values));
	jit_move(c, JIT_VALUE(0), JIT_INDEXED(JIT_A, JIT_B, 3));
	jit_retain(c, JIT_VALUE(0), JIT_ANY);
	jit_move(c, JIT_VALUE(1), JIT_BITS(JS_FALSE));
	done = jit_jump(c, SLJIT_JUMP);
	jit_land_all(c, slowly);
	jit_call_helper(c, jit_next_slowly, c->end);
	jit_move(c, JIT_VALUE(0), jit_home(c, depth));
	jit_move(c, JIT_VALUE(1), jit_home(c, depth + 1));
	jit_land(c, done);
	jit_forget(c);
	jit_push_owned(c, 0, JIT_ANY);
	jit_push_owned(c, 1, JIT_TYPE(BOOL));
	return true;
}

static bool jit_element(struct jit *c)
{
	switch (c->op) {
	case OP_get_array_el:
	case OP_get_array_el2:
		return jit_get_element(c);
	case OP_put_array_el:
		return jit_put_element(c);
	case OP_for_of_next:
		return jit_next_element(c);
	default:
		return false;
	}
}
