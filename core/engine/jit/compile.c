/* The passes of a compile, and putting its result together. */

/* Each loop inside another may take a pass or two more. */
#define JIT_MAX_PASSES 32
/* From this pass on, nothing is assumed of a slot at the head of a loop. */
#define JIT_PATIENT_PASSES 8
/* Operands that may be out of the frame, as each costs at every exit and branch. */
#define JIT_MAX_PENDING 16
/* A function whose labels and exits take more bytes is not compiled. */
#define JIT_MAX_TABLES (4 << 20)

static inline bool jit_has_hint(struct jit *c, int flags)
{
	return c->hint->flags & flags;
}

static int jit_expected(struct jit *c, const struct jit_value *value, int saw)
{
	static const uint16_t types[8] = {
		JIT_TYPE(INT),	  JIT_TYPE(FLOAT64), JIT_TYPE(STRING), JIT_TYPE(STRING_ROPE),
		JIT_TYPE(OBJECT), JIT_SIMPLE,	     JIT_TYPE(SYMBOL), JIT_ANY,
	};
	int expected = 0;

	if (jit_has_hint(c, JIT_GENERIC))
		return value->fact.types;
	/* An instruction that has not run is taken to be for integers. */
	jit_for_each_bit(i, saw ?: JIT_SAW_INT)
		expected |= types[i];
	/* Native code may have a double where the interpreter has an integer. */
	if (value->place == JIT_IN_INT64 && (expected & JIT_TYPE(FLOAT64)))
		return value->fact.types;
	return (expected & value->fact.types) ?: value->fact.types;
}

static bool jit_stores(int op)
{
	return op == OP_put_field || op == OP_define_field || op == OP_put_private_field ||
	       op == OP_define_private_field || op == OP_put_array_el || op == OP_put_var ||
	       (short_opcode_info(op).fmt == OP_FMT_var_ref && op != OP_get_var_ref &&
		op != OP_get_var_ref_check);
}

static void jit_instruction(struct jit *c)
{
	if (!c->inlining.callee && c->state->depth > JIT_MAX_PENDING)
		jit_flush(c, c->state->depth - JIT_MAX_PENDING);
	c->has_failed |= c->states_size + c->records.size > JIT_MAX_TABLES;
	if (!jit_variable(c) && !jit_field(c) && !jit_test(c) && !jit_call(c) && !jit_number(c) &&
	    !jit_element(c) && !jit_control(c) && !jit_by_question(c) && !jit_concatenate(c) &&
	    !jit_literal(c))
		jit_by_helper(c);
	if (!c->inlining.callee)
		return;
	c->inlining.has_effects |= jit_stores(c->op);
	if (--c->inlining.room < 0)
		jit_refuse_inlining(c);
}

static void jit_instructions(struct jit *c)
{
	const uint8_t *end = c->code->byte_code_buf + c->code->byte_code_len;

	for (c->pc = c->code->byte_code_buf;
	     c->pc < end && !c->has_failed && !c->inlining.is_refused; c->pc = c->end) {
		struct jit_label *label = jit_label_of(c, c->pc);

		c->end = c->pc + jit_instruction_size(c->pc);
		if (!jit_is_seen(c, c->pc)) {
			if (c->is_reached)
				jit_goto(c, c->pc);
			continue;
		}
		if (label)
			jit_arrive(c, label);
		if (!c->is_reached)
			continue;
		c->op = js_plain_opcode(*c->pc);
		c->hint = &c->code->warm->hints[jit_offset(c, c->pc)];
		jit_instruction(c);
	}
}

static void jit_assume_frame(struct jit *c, JSStackFrame *sf, const JSValue *sp)
{
	const JSValue *locals = js_frame_locals(sf);

	c->state->depth = c->state->floats = 0;
	for (int i = 0; i < c->fact_count; i++)
		c->state->facts[i] =
			(struct jit_fact){ jit_type_of(locals[jit_slot_of_fact(c->b, i)]), 0 };
	for (const JSValue *value = locals + c->b->var_count; value != sp; value++)
		jit_push(c, JIT_IN_HOME, 0, jit_type_of(*value))->is_owned = true;
}

static void jit_assume_new_frame(struct jit *c)
{
	c->state->depth = c->state->floats = 0;
	for (int i = 0; i < c->fact_count; i++)
		c->state->facts[i] =
			(struct jit_fact){ i > c->b->arg_count ? JIT_TYPE(UNDEFINED) : JIT_ANY, 0 };
}

static void jit_assume_nothing_at_entries(struct jit *c)
{
	for (struct jit_label *label = c->labels; label != c->labels + c->label_count; label++) {
		label->banned = ~0;
		for (int i = 0; label->is_entry && label->is_reached && i < c->fact_count; i++)
			label->state->facts[i].types = JIT_ANY;
	}
}

static void jit_check_closure(struct jit *c)
{
	struct jit_jumps *is_other = NULL;

	jit_add_jump(c, &is_other,
		     jit_if(c, JIT_IN_FRAME(cur_func), SLJIT_NOT_EQUAL,
			    JIT_ADDRESS(&c->b->warm->closure)));
	jit_leave_at(c, is_other, 0, JS_EXIT_CALLEE);
}

static void jit_pass(struct jit *c, JSStackFrame *sf, uint32_t offset, const JSValue *sp)
{
	struct sljit_label *filled = NULL;
	struct sljit_jump *odd = NULL;

	c->exits.size = c->records.size = 0;
	c->subroutine_call_count = c->inlined_count = 0;
	c->has_changed = false;
	c->pc = NULL;
	memset(c->rungs, 0, sizeof(c->rungs));
	jit_start_labels(c);
	jit_assume_frame(c, sf, sp);
	jit_admit(c, c->b->byte_code_buf + offset);

	sljit_set_context(c->out, JIT_MACHINE_FRAME);
	if (c->b->func_kind == JS_FUNC_NORMAL)
		odd = jit_emit_prologue(c, &filled);
	jit_assume_new_frame(c);
	c->body = sljit_emit_label(c->out);
	if (c->closure)
		jit_check_closure(c);
	c->is_reached = true;
	jit_instructions(c);
	jit_emit_returns(c);
	if (odd)
		jit_emit_odd_arguments(c, odd, filled);
}

/* Passes make no code until one has changed nothing. */
static bool jit_passes(struct jit *c, JSStackFrame *sf, uint32_t offset, const JSValue *sp)
{
	c->has_changed = c->has_loops;
	for (int pass = 0; pass < JIT_MAX_PASSES && !c->has_failed; pass++) {
		if (c->out && c->out != c->dry)
			sljit_free_compiler(c->out);
		c->out = c->has_changed ? c->dry : js_native_begin(c->rt);
		if (!c->out)
			return false;
		if (pass >= JIT_PATIENT_PASSES)
			jit_assume_nothing_at_entries(c);
		jit_pass(c, sf, offset, sp);
		if (c->out != c->dry && !c->has_changed)
			return !c->has_failed && !dbuf_error(&c->exits) && !dbuf_error(&c->records);
	}
	return false;
}

#define jit_for_each_entry(label, c)                                                         \
	for (struct jit_label *label = (c)->labels; label != (c)->labels + (c)->label_count; \
	     label++)                                                                        \
		if (label->is_entry && label->is_reached)

/* Returns how many there are, and writes them unless @checks is NULL. */
static int jit_list_checks(struct jit *c, const struct jit_label *label, struct jit_check *checks)
{
	int count = 0;

	jit_take_state(c, label);
	for (int i = 0; i < c->fact_count; i++) {
		int slot = jit_slot_of_fact(c->b, i), types = c->state->facts[i].types;

		if (jit_is_within(JIT_ANY, types))
			continue;
		if (checks)
			checks[count] =
				(struct jit_check){ slot, jit_float_of(c, slot) < 0 ? types :
										      JIT_NUMBER };
		count++;
	}
	return count;
}

static struct jit_code *jit_new_code(struct jit *c)
{
	size_t entry_count = 0, check_count = 0;
	struct jit_code *code;

	jit_for_each_entry(label, c) {
		entry_count++;
		check_count += jit_list_checks(c, label, NULL);
	}
	code = jit_allocate(c->rt, sizeof(*code) + entry_count * sizeof(*code->entries) +
					   c->records.size + check_count * sizeof(*code->checks));
	if (!code)
		return NULL;
	code->entries = (void *)(code + 1);
	code->records = (void *)(code->entries + entry_count);
	code->checks = (void *)((char *)code->records + c->records.size);
	if (c->records.size)
		memcpy(code->records, c->records.buf, c->records.size);
	memcpy(code->float_slots, c->float_slots, sizeof(c->float_slots));
	return code;
}

/* Until the code is placed, an entry's address is its label. */
static void jit_emit_entries(struct jit *c, struct jit_code *code)
{
	uint32_t check_count = 0;

	jit_for_each_entry(label, c) {
		struct jit_entry *entry = &code->entries[code->entry_count++];

		*entry = (struct jit_entry){
			.address = label->start,
			.offset = label->offset,
			.first_check = check_count,
			.check_count = jit_list_checks(c, label, code->checks + check_count),
			.depth = label->state->depth,
		};
		check_count += entry->check_count;
		if (!c->state->floats)
			continue;
		entry->address = sljit_emit_label(c->out);
		jit_for_each_bit(i, c->state->floats)
			jit_fact_of(c, c->float_slots[i])->types = JIT_NUMBER;
		c->state->floats = 0;
		jit_load_floats(c, jit_floats_at(label));
		sljit_set_label(jit_jump(c, SLJIT_JUMP), label->start);
	}
}

/* Most functions get their names only as objects. */
static JSAtom jit_function_name(JSStackFrame *sf)
{
	JSProperty *name;
	JSShapeProperty *entry =
		find_own_property(&name, JS_VALUE_GET_OBJ(sf->cur_func), JS_ATOM_name);

	if (entry && !(entry->flags & JS_PROP_TMASK) &&
	    JS_VALUE_GET_TAG(name->u.value) == JS_TAG_STRING &&
	    JS_VALUE_GET_STRING(name->u.value)->atom)
		return JS_VALUE_GET_STRING(name->u.value)->atom;
	return sf->code->func_name ?: JS_ATOM_empty_string;
}

static struct jit_code *jit_finish(struct jit *c, JSStackFrame *sf)
{
	char function[ATOM_GET_STR_BUF_SIZE], file[ATOM_GET_STR_BUF_SIZE], name[160];
	struct jit_code *code = jit_new_code(c);

	if (!code)
		return NULL;
	jit_emit_entries(c, code);
	jit_emit_exits(c, code);
	for (uint32_t i = 0; i < c->label_count; i++)
		jit_aim(c->labels[i].jumps, c->labels[i].start);
	snprintf(name, sizeof(name), "%s %s:%d",
		 JS_AtomGetStrRT(c->rt, function, sizeof(function), jit_function_name(sf)),
		 JS_AtomGetStrRT(c->rt, file, sizeof(file), c->b->filename), c->b->line_num);
	code->entry = code->text = js_native_finish(c->rt, c->out, name);
	if (!code->text) {
		jit_free_code(c->rt, code);
		return NULL;
	}
	for (uint32_t i = 0; i < code->entry_count; i++)
		code->entries[i].address = jit_address(code->entries[i].address);
	code->body = jit_address(c->body);
	code->is_for_one_closure = c->closure;
	return code;
}

static bool jit_begin(struct jit *c, JSStackFrame *sf)
{
	JSFunctionBytecode *b = sf->code;
	size_t state_size = jit_state_size(b->stack_size + JS_FRAME_SPARE + JIT_INLINED_SLOTS);

	c->b = c->code = b;
	if (b->closure_var_count && !b->warm->has_many_closures &&
	    JS_VALUE_IS_SAME(sf->cur_func, b->warm->closure))
		c->closure = JS_VALUE_GET_OBJ(sf->cur_func);
	c->ctx = b->realm;
	c->rt = b->realm->rt;
	c->fact_count = min_int(1 + b->arg_count + b->var_count, JIT_MAX_FACTS);
	c->assumes_seen = js_native_mode(c->rt) == JS_NATIVE_EAGER;
	c->shape_id_count = 1;
	c->float_count = JIT_FLOAT_OPERANDS;
	dbuf_init2(&c->exits, c->rt, js_backend_realloc);
	dbuf_init2(&c->records, c->rt, js_backend_realloc);
	c->stubs = jit_get_stubs(c->rt);
	c->state = jit_allocate(c->rt, state_size);
	c->kept = jit_allocate(c->rt, state_size);
	c->dry = js_native_begin(c->rt);
	/* sljit ignores every call once it has failed. */
	if (c->dry)
		sljit_set_compiler_memory_error(c->dry);
	return c->stubs && c->state && c->kept && c->dry && jit_find_labels(c);
}

static void jit_end(struct jit *c)
{
	if (c->out && c->out != c->dry)
		sljit_free_compiler(c->out);
	if (c->dry)
		sljit_free_compiler(c->dry);
	jit_free_labels(c);
	dbuf_free(&c->exits);
	dbuf_free(&c->records);
	js_free_rt(c->rt, c->state);
	js_free_rt(c->rt, c->kept);
	js_free_rt(c->rt, c);
}

static struct jit_code *jit_compile(JSStackFrame *sf, uint32_t offset, const JSValue *sp)
{
	JSFunctionBytecode *b = sf->code;
	struct jit *c = jit_allocate(b->realm->rt, sizeof(*c));
	struct jit_code *code = NULL;

	if (!c)
		return NULL;
	b->warm->hints[0].flags |= JIT_SEEN;
	b->warm->hints[offset].flags |= JIT_SEEN;
	if (jit_begin(c, sf) && jit_passes(c, sf, offset, sp))
		code = jit_finish(c, sf);
	jit_end(c);
	return code;
}
