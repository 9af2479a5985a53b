/* Native code for reading a property that has a getter. An id stands for the prototypes' getters. */

static JSValue jit_ask_getter(JSContext *ctx, JSValueConst object, JSValueConst getter)
{
	JSValue value = js_simple_getter_value(JS_VALUE_GET_OBJ(getter), JS_VALUE_GET_OBJ(object));

	/* It is a buffer, which the view holds too. */
	if (JS_IsObject(value))
		JS_REF_COUNT(JS_VALUE_GET_PTR(value))--;
	return value;
}

/* Whether js_simple_getter_value() is likely to know it. */
static bool jit_is_simple_getter(const JSObject *getter)
{
	return js_is_c_getter(getter, js_typed_array_get_length) ||
	       js_is_c_getter(getter, js_typed_array_get_byteLength) ||
	       js_is_c_getter(getter, js_typed_array_get_byteOffset) ||
	       js_is_c_getter(getter, js_typed_array_get_buffer) ||
	       js_is_c_getter(getter, js_dataview_get_byteLength) ||
	       (getter->class_id == JS_CLASS_C_FUNCTION &&
		getter->u.cfunc.c_function.getter_magic == js_collection_size);
}

/* Leaves the object in JIT_A. @class_id is 0 for any. */
static void jit_guard_fields(struct jit *c, const struct jit_fields *fields, int class_id)
{
	struct jit_jumps *chosen[JIT_MAX_SHAPES] = { 0 };

	if (class_id)
		jit_guard_class(c, jit_top(c, 0), JIT_A, class_id, JS_EXIT_SHAPE);
	else
		jit_load_object(c, jit_top(c, 0));
	jit_choose_field(c, fields, jit_top(c, 0), chosen);
	jit_land_all(c, chosen[0]);
}

static void jit_push_simple_getter(struct jit *c, const struct jit_fields *fields)
{
	JSObject *getter = fields->cases[0].getter;
	struct jit_value func = { .constant = JS_MKPTR(JS_TAG_OBJECT, getter),
				  .place = JIT_IN_CONSTANT };
	bool is_in_bytes = js_is_c_getter(getter, js_typed_array_get_byteLength);
	int class_id = c->hint->kind, reg;

	if (!is_typed_array(class_id) ||
	    (!is_in_bytes && !js_is_c_getter(getter, js_typed_array_get_length))) {
		jit_guard_fields(c, fields, 0);
		jit_ask(c, jit_ask_getter, jit_top(c, 0), &func);
		jit_push_answer(c, JIT_ANY);
		return;
	}
	reg = jit_take_register(c);
	jit_guard_fields(c, fields, class_id);
	jit_op1(c, SLJIT_MOV32, JIT_VALUE(reg), JIT_IN_OBJECT(JIT_A, u.array.count));
	if (is_in_bytes && typed_array_size_log2(class_id))
		jit_op2(c, SLJIT_SHL32, JIT_VALUE(reg), JIT_VALUE(reg),
			JIT_IMM(typed_array_size_log2(class_id)));
	jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
}

/* As bundlers define a module's exports. */
static void jit_call_own_getter(struct jit *c, const struct jit_fields *fields)
{
	int reg;

	jit_guard_fields(c, fields, 0);
	jit_move(c, JIT_E, jit_own_field(c, fields->cases[0].index));
	jit_move(c, JIT_E, JIT_MEMBER(JIT_E, struct js_accessors, getter));
	jit_leave_if(c, jit_if(c, JIT_E, SLJIT_EQUAL, JIT_IMM(0)), JS_EXIT_CALLEE);
	jit_op1(c, SLJIT_MOV32_U16, JIT_TEMP, JIT_IN_OBJECT(JIT_E, class_id));
	jit_leave_if(c, jit_if32(c, JIT_TEMP, SLJIT_NOT_EQUAL, JIT_IMM(JS_CLASS_BYTECODE_FUNCTION)),
		     JS_EXIT_CALLEE);
	if (c->op == OP_get_field2)
		jit_push_copy(c, 0);
	reg = jit_take_register(c);
	jit_box_pointer(c, JIT_VALUE(reg), JIT_E, JS_TAG_OBJECT);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_TYPE(OBJECT));
	jit_call_script(c, 0, true, NULL);
}

/* No hint holds a getter's code, so a constant that it returns may be freed with it. */
static void jit_borrow_constant(struct jit *c)
{
	struct jit_value *result = jit_top(c, 0);

	if (result->place == JIT_IN_CONSTANT && (result->fact.types & JIT_COUNTED))
		jit_spill(c, result);
}

static bool jit_getter(struct jit *c, const struct jit_fields *fields)
{
	JSObject *getter = fields->cases[0].getter;

	for (int i = 1; i < fields->count; i++) {
		if (!jit_is_same_field(&fields->cases[0], &fields->cases[i]))
			return false;
	}
	if (fields->cases[0].kind == JIT_OWN_GETTER) {
		jit_call_own_getter(c, fields);
		return true;
	}
	if (jit_is_simple_getter(getter)) {
		jit_push_simple_getter(c, fields);
	} else if (getter->class_id == JS_CLASS_BYTECODE_FUNCTION) {
		jit_guard_fields(c, fields, 0);
		if (!jit_inline(c, getter, jit_top(c, 0), 0)) {
			if (c->op == OP_get_field2)
				jit_push_copy(c, 0);
			jit_push_constant(c, JS_MKPTR(JS_TAG_OBJECT, getter));
			jit_call_script(c, 0, true, getter->u.func.function_bytecode);
			return true;
		}
		jit_borrow_constant(c);
	} else {
		return false;
	}
	if (c->op != OP_get_field2)
		jit_drop(c, 1, 1);
	return true;
}
