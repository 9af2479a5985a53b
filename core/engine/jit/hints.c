/* Watching a warm function: noting the types, shapes and callees that its instructions meet. */

/* A function past one of these stays in the interpreter. */
#define JIT_MAX_BYTECODE (256 * 1024)
#define JIT_MAX_OPERANDS 512
#define JIT_MAX_VARIABLES 8192

/* So many compiles may be spent on shapes that come and go as a program starts. */
#define JIT_EARLY_COMPILES 4

static force_inline int jit_instruction_size(const uint8_t *pc)
{
	int size = short_opcode_info(*pc).size;

	return *pc == OP_literal ? size + (int)get_u16(pc + 1) * JS_LITERAL_KEY_SIZE : size;
}

static const uint8_t *jit_jump_target(const uint8_t *pc)
{
	int format = short_opcode_info(*pc).fmt;

	return format == OP_FMT_label || format == OP_FMT_label_u16 ? pc + 1 + get_i32(pc + 1) :
								      NULL;
}

static bool jit_suspends(int op)
{
	return op == OP_initial_yield || op == OP_yield || op == OP_yield_star ||
	       op == OP_async_yield_star || op == OP_await;
}

static JSWarmCode *jit_new_hints(JSRuntime *rt, JSFunctionBytecode *b)
{
	const uint8_t *start = b->byte_code_buf, *end = start + b->byte_code_len;
	JSWarmCode *warm;

	if (b->byte_code_len > JIT_MAX_BYTECODE || b->stack_size > JIT_MAX_OPERANDS ||
	    b->arg_count + b->var_count > JIT_MAX_VARIABLES)
		return NULL;
	warm = jit_allocate(rt, sizeof(*warm) + (b->byte_code_len + 1) * sizeof(warm->hints[0]));
	if (!warm)
		return NULL;
	/* Native code has the addresses of sites in it. */
	if (js_is_cold(b) && !js_make_sites(rt, b)) {
		js_free_rt(rt, warm);
		return NULL;
	}
	warm->sighting_count = 1;
	warm->closure = JS_EXCEPTION;
	warm->hints[0].flags = JIT_ENTRY;
	for (const uint8_t *pc = start; pc < end; pc += jit_instruction_size(pc)) {
		const uint8_t *target = jit_jump_target(pc);

		if (short_opcode_info(*pc).fmt == OP_FMT_atom_label_u8) {
			/* The lookups of `with`, and of variables that eval() may declare. */
			js_free_rt(rt, warm);
			return NULL;
		}
		if (target && (target <= pc || *pc == OP_catch))
			warm->hints[target - start].flags = JIT_ENTRY;
		if (jit_suspends(*pc) || *pc == OP_gosub)
			warm->hints[pc + jit_instruction_size(pc) - start].flags = JIT_ENTRY;
	}
	return warm;
}

static force_inline uint8_t jit_saw(JSValueConst value)
{
	static const uint8_t saw[JS_TAG_FLOAT64 - JS_TAG_FIRST + 1] = {
		[JS_TAG_INT - JS_TAG_FIRST] = JIT_SAW_INT,
		[JS_TAG_FLOAT64 - JS_TAG_FIRST] = JIT_SAW_DOUBLE,
		[JS_TAG_STRING - JS_TAG_FIRST] = JIT_SAW_STRING,
		[JS_TAG_STRING_ROPE - JS_TAG_FIRST] = JIT_SAW_ROPE,
		[JS_TAG_OBJECT - JS_TAG_FIRST] = JIT_SAW_OBJECT,
		[JS_TAG_BOOL - JS_TAG_FIRST] = JIT_SAW_SIMPLE,
		[JS_TAG_NULL - JS_TAG_FIRST] = JIT_SAW_SIMPLE,
		[JS_TAG_UNDEFINED - JS_TAG_FIRST] = JIT_SAW_SIMPLE,
		[JS_TAG_SYMBOL - JS_TAG_FIRST] = JIT_SAW_SYMBOL,
	};

	return saw[JS_VALUE_GET_NORM_TAG(value) - JS_TAG_FIRST] ?: JIT_SAW_OTHER;
}

/* Adds to the list of @hint, which holds up to @limit. */
static void jit_sight(JSRuntime *rt, JSWarmCode *warm, union jit_hint *hint, uint64_t what,
		      bool is_value, int limit)
{
	for (uint32_t at = hint[1].word; at; at = warm->sightings[at].next, limit--) {
		if (warm->sightings[at].what == what)
			return;
	}
	if (limit <= 0) {
		hint->flags |= JIT_MANY;
		return;
	}
	if (warm->sighting_count >= warm->sighting_room) {
		uint32_t room = max_int(8, warm->sighting_room * 2);
		struct jit_sighting *grown =
			js_backend_realloc(rt, warm->sightings, room * sizeof(*grown));

		if (!grown)
			return;
		warm->sightings = grown;
		warm->sighting_room = room;
	}
	if (is_value)
		js_dup((JSValue){ what });
	warm->sightings[warm->sighting_count] =
		(struct jit_sighting){ what, hint[1].word, is_value };
	hint[1].word = warm->sighting_count++;
	hint->flags |= JIT_LEARNED;
}

static JSObject *jit_receiver(JSContext *ctx, JSValueConst value, JSAtom atom)
{
	JSObject *p = object_or_null(value);

	if (!p)
		return js_primitive_holder(ctx, value, atom);
	return js_has_hooks(ctx->rt, p->class_id) ? NULL : p;
}

static void jit_observe_shape(JSFunctionBytecode *b, union jit_hint *hint, JSValueConst value,
			      JSAtom atom)
{
	JSRuntime *rt = b->realm->rt;
	JSObject *p;
	uint64_t id;

	if (hint->flags & JIT_MANY)
		return;
	p = jit_receiver(b->realm, value, atom);
	id = p ? js_guard_object(rt, p) : 0;
	if (id)
		jit_sight(rt, b->warm, hint, id, false, JIT_MAX_SHAPES);
	else if (JS_IsObject(value))
		hint->flags |= JIT_MANY;
}

/* Each evaluation of a class has its own names. */
static void jit_observe_private(JSFunctionBytecode *b, union jit_hint *hint, JSValueConst object,
				JSValueConst name)
{
	JSAtom atom = js_private_atom(name);

	if (!atom || !JS_IsObject(object) || (hint[2].word && hint[2].word != atom))
		hint->flags |= JIT_MANY;
	hint[2].word = atom;
	jit_observe_shape(b, hint, object, atom);
}

static void jit_observe_class(union jit_hint *hint, JSValueConst value)
{
	const JSObject *p = object_or_null(value);
	int kind = p && p->class_id < JIT_MIXED_CLASSES ? p->class_id : JIT_MIXED_CLASSES;

	hint->kind = !hint->kind || hint->kind == kind ? kind : JIT_MIXED_CLASSES;
}

static void jit_observe_element(union jit_hint *hint, JSValueConst object, JSValueConst key)
{
	const JSObject *p = object_or_null(object);
	JSValueConst index = js_index_as_int(key);

	jit_observe_class(hint, object);
	if (!p || !p->fast_array || !js_is_int(index) ||
	    (uint32_t)JS_VALUE_GET_INT(index) >= p->u.array.count)
		hint->flags |= JIT_UNUSUAL;
}

static void jit_observe_length(JSFunctionBytecode *b, union jit_hint *hint, JSValueConst value)
{
	if (!JS_IsObject(value))
		return;
	jit_observe_class(hint, value);
	if (hint->kind != JS_CLASS_ARRAY)
		jit_observe_shape(b, hint, value, JS_ATOM_length);
}

static void jit_observe_callee(JSFunctionBytecode *b, union jit_hint *hint, JSValueConst func)
{
	JSFunctionBytecode *code = js_code_of(func);

	if (code->is_stub || (hint->flags & JIT_MANY))
		return;
	/* A callee that is held keeps its realm alive. */
	if (code->realm != b->realm ||
	    (code->warm &&
	     (code->warm->has_many_closures || !JS_IsException(code->warm->closure)) &&
	     !JS_VALUE_IS_SAME(code->warm->closure, func)))
		hint->flags |= JIT_MANY;
	else
		jit_sight(b->realm->rt, b->warm, hint,
			  JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, code).bits, true, 1);
}

/* The types are those of the first two arguments. */
static void jit_observe_call(JSFunctionBytecode *b, union jit_hint *hint, JSValue *argv, int argc)
{
	if (argc > 0)
		hint->top |= jit_saw(argv[0]);
	if (argc > 1)
		hint->second |= jit_saw(argv[1]);
	if (js_is_plain_function(argv[-1])) {
		hint->kind |=
			JS_VALUE_IS_SAME(argv[-1], b->realm->rt->current_stack_frame->cur_func) ?
				JIT_CALLS_ITSELF :
				JIT_CALLS_SCRIPT;
		jit_observe_callee(b, hint, argv[-1]);
	} else if (js_is_direct_c_function(argv[-1])) {
		hint->kind |= JIT_CALLS_C;
		jit_sight(b->realm->rt, b->warm, hint, argv[-1].bits, true,
			  JS_VALUE_GET_OBJ(argv[-1])->u.cfunc.realm == b->realm);
	} else {
		hint->kind |= JIT_CALLS_OTHER;
	}
}

static bool jit_is_int32(double number)
{
	return js_is_int(js_number(number));
}

static void jit_observe_arithmetic(union jit_hint *hint, int op, JSValueConst first,
				   JSValueConst second)
{
	bool are_ints = JS_VALUE_IS_BOTH_INT(first, second), is_usual = true;
	int32_t bits = 0, count = 0;
	double left = 0, right = 0;

	if (!js_quick_double(first, &left) || !js_quick_double(second, &right))
		return;
	/* A double counts for more, as an integer is easily made one. */
	hint->kind = max_int(min_int((int8_t)hint->kind + (are_ints ? -1 : 3), 100), -100);
	if (op == OP_shr && js_quick_int32(first, &bits) && js_quick_int32(second, &count))
		is_usual = bits >= 0 || (count & 31);
	else if (op == OP_div)
		is_usual = jit_is_int32(left / right);
	else if (op == OP_mod)
		is_usual = left >= 0 && right > 0;
	else if (are_ints)
		is_usual = jit_is_int32(op == OP_add ? left + right :
					op == OP_sub ? left - right :
						       left * right);
	if (!is_usual)
		hint->flags |= JIT_UNUSUAL;
}

static void jit_observe_append(JSFunctionBytecode *b, union jit_hint *hint, const uint8_t *pc,
			       JSValue *sp)
{
	const JSValue *place = jit_place_of_sum(b->realm->rt->current_stack_frame, sp, pc + 1);

	if (!place || !JS_VALUE_IS_SAME(*place, sp[-2]))
		hint->flags |= JIT_UNUSUAL;
}

static force_inline void jit_observe_operands(JSFunctionBytecode *b, union jit_hint *hint,
					      const uint8_t *pc, JSValue *sp)
{
	int op = js_plain_opcode(*pc), count = short_opcode_info(op).n_pop;

	if (op == OP_call || op == OP_call_method) {
		jit_observe_call(b, hint, sp - get_u16(pc + 1), get_u16(pc + 1));
		return;
	}
	if (count > 0)
		hint->top |= jit_saw(sp[-1]);
	if (count > 1)
		hint->second |= jit_saw(sp[-2]);
	switch (op) {
	case OP_get_field:
	case OP_get_field2:
		jit_observe_class(hint, sp[-1]);
		jit_observe_shape(b, hint, sp[-1], js_operand_atom(b, pc + 1));
		break;
	case OP_put_field:
	case OP_define_field:
		jit_observe_shape(b, hint, sp[-2], js_operand_atom(b, pc + 1));
		break;
	case OP_set_name:
		if (!js_name_slot(b->realm, sp[-1]))
			hint->flags |= JIT_UNUSUAL;
		break;
	case OP_get_length:
		jit_observe_length(b, hint, sp[-1]);
		break;
	case OP_get_private_field:
		jit_observe_private(b, hint, sp[-2], sp[-1]);
		break;
	case OP_put_private_field:
		jit_observe_private(b, hint, sp[-3], sp[-1]);
		break;
	case OP_define_private_field:
		jit_observe_private(b, hint, sp[-3], sp[-2]);
		break;
	case OP_get_array_el:
	case OP_get_array_el2:
		jit_observe_element(hint, sp[-2], sp[-1]);
		break;
	case OP_put_array_el:
		jit_observe_element(hint, sp[-3], sp[-2]);
		break;
	case OP_add:
		if (JS_IsString(sp[-2]))
			jit_observe_append(b, hint, pc, sp);
		/* fall through */
	case OP_sub:
	case OP_mul:
	case OP_div:
	case OP_mod:
	case OP_shr:
		jit_observe_arithmetic(hint, op, sp[-2], sp[-1]);
		break;
	case OP_neg:
		jit_observe_arithmetic(hint, OP_mul, sp[-1], js_int32(-1));
		break;
	}
}

static force_inline void jit_observe_frame(JSStackFrame *sf)
{
	JSWarmCode *warm = sf->code->warm;

	warm->has_extra_arguments |= sf->argc > sf->code->arg_count;
	if (warm->has_many_closures || JS_VALUE_IS_SAME(warm->closure, sf->cur_func))
		return;
	if (JS_IsException(warm->closure))
		warm->closure = sf->cur_func;
	else
		warm->has_many_closures = true;
}

static force_inline void jit_observe(JSStackFrame *sf, const uint8_t *pc, JSValue *sp)
{
	JSFunctionBytecode *b = sf->code;
	union jit_hint *hint = &b->warm->hints[pc - b->byte_code_buf], before = *hint;
	int op = js_plain_opcode(*pc);

	jit_observe_operands(b, hint, pc, sp);
	/* The lead of doubles changes all the time. */
	if (op == OP_neg || (op >= OP_mul && op <= OP_shr))
		before.kind = hint->kind;
	if (unlikely(hint->word != before.word || !(before.flags & JIT_SEEN))) {
		b->warm->seen += !(before.flags & JIT_SEEN);
		hint->flags |= JIT_SEEN | JIT_LEARNED;
	}
}

static bool jit_lists_shapes(int op)
{
	return op == OP_get_length || (op >= OP_get_field && op <= OP_define_private_field) ||
	       op == OP_define_field;
}

static void jit_forget_lost_shapes(JSRuntime *rt, JSWarmCode *warm, uint32_t *link)
{
	while (*link) {
		struct jit_sighting *sighting = &warm->sightings[*link];

		if (js_shape_of_id(rt, sighting->what))
			link = &sighting->next;
		else
			*link = sighting->next;
	}
}

static void jit_settle_hints(JSRuntime *rt, JSFunctionBytecode *b)
{
	const uint8_t *start = b->byte_code_buf, *end = start + b->byte_code_len;

	for (const uint8_t *pc = start; pc < end; pc += jit_instruction_size(pc)) {
		union jit_hint *hint = &b->warm->hints[pc - start];

		if ((hint->flags & (JIT_LEFT | JIT_LEARNED)) == JIT_LEFT)
			hint->flags |= hint->flags & (JIT_WARY | JIT_MANY) ? JIT_GENERIC : JIT_WARY;
		hint->flags &= ~(JIT_LEFT | JIT_LEARNED);
		if (jit_lists_shapes(*pc) && b->warm->compiles < JIT_EARLY_COMPILES)
			jit_forget_lost_shapes(rt, b->warm, &hint[1].word);
	}
}
