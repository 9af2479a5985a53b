/* Reading a function's code for the last pass. assembler.h describes the whole. */

static int asm_skip_positions(const struct js_assembler *as, int position)
{
	while (as->input[position] == OP_source_loc)
		position += opcode_info[OP_source_loc].size;
	return position;
}

static void asm_add(struct js_assembler *as, int op, int operand)
{
	asm_simplify(as, asm_make(as, op, operand));
}

/* What js_put_variable() writes for a local past 65,535. */
static void asm_add_wide(struct js_assembler *as, int op, int index)
{
	/* No index needs its last byte, which is all that does not fit the operand. */
	static const uint8_t zeros[6];
	struct js_instruction wide = asm_make(as, OP_wide, op | index << 8);

	wide.source = zeros;
	if (!opcode_info[op].n_pop)
		asm_add(as, OP_undefined, 0);
	asm_append(as, wide);
	if (!opcode_info[op].n_push)
		asm_add(as, OP_drop, 0);
}

static void asm_add_local(struct js_assembler *as, int op, int index)
{
	int header_slot = js_header_slot_of(as->function, index);

	assert(!header_slot || op == OP_get_loc);
	if (header_slot)
		asm_add(as, OP_get_slot, header_slot);
	else if (index <= INT8_MAX && op != OP_set_loc_uninitialized)
		asm_add(as, OP_get_slot + op - OP_get_loc, index);
	else if (index <= UINT16_MAX)
		asm_add(as, op, index);
	else
		asm_add_wide(as, op, index);
}

static void asm_add_argument(struct js_assembler *as, int op, int index)
{
	int slot = js_argument_slot(as->function->arg_count, index);

	if (slot >= INT8_MIN)
		asm_add(as, OP_get_slot + op - OP_get_arg, slot);
	else
		asm_add(as, op, index);
}

static bool asm_is_checked(const struct js_assembler *as, int index)
{
	return index >= JS_LOCAL_SET_SIZE || (as->checked >> index & 1);
}

/* Add the instruction at @position, which is not a label and does not jump. */
static void asm_add_input(struct js_assembler *as, int position)
{
	static const uint32_t masks[] = { 0, 0, 0xff, 0xffff, 0xffffff };
	const uint8_t *pc = as->input + position;
	int op = *pc, size = opcode_info[op].size;
	uint32_t operand = get_u32(pc + 1) & (size > 4 ? UINT32_MAX : masks[size]);
	struct js_instruction instruction;

	switch (op) {
	case OP_source_loc:
		as->line = operand;
		as->column = get_u32(pc + 5);
		return;
	case OP_get_loc:
	case OP_put_loc:
	case OP_set_loc:
		return asm_add_local(as, op, operand);
	case OP_get_arg:
	case OP_put_arg:
	case OP_set_arg:
		return asm_add_argument(as, op, operand);
	case OP_get_loc_check:
	case OP_put_loc_check:
		if (!asm_is_checked(as, operand))
			return asm_add_local(as, OP_get_loc + op - OP_get_loc_check, operand);
		break;
	case OP_set_loc_uninitialized:
		/* A closure makes checks of its own. */
		if (!asm_is_checked(as, operand) && !as->function->vars[operand].is_captured)
			return;
		break;
	}
	instruction = asm_make(as, op, operand);
	instruction.source = pc;
	asm_simplify(as, instruction);
}

static void asm_read_jump(struct js_assembler *as, const uint8_t *pc, const uint8_t *operand)
{
	int label = asm_label_at(as, operand);
	struct js_instruction instruction;

	as->labels[label].references--;
	if (as->is_unreachable)
		return;

	switch (*pc) {
	case OP_goto:
		return asm_add_goto(as, label);
	case OP_if_false:
	case OP_if_true:
		return asm_add_branch(as, *pc == OP_if_true, label);
	}
	instruction = asm_make(as, *pc, operand == pc + 1 ? label : (int)get_u32(pc + 1));
	instruction.source = pc;
	as->labels[label].references++;
	asm_append(as, instruction);
}

static void asm_read_code(struct js_assembler *as)
{
	for (int position = 0; position < as->input_size; position = as->next) {
		const uint8_t *pc = as->input + position;
		const JSOpCode *info = &opcode_info[*pc];

		if (position == as->pending_position) {
			as->pending_position = -1;
			asm_place_label(as, as->pending_label);
		}
		as->next = position + info->size;

		if (*pc == OP_label)
			asm_meet_label(as, get_u32(pc + 1));
		else if (info->fmt == OP_FMT_label)
			asm_read_jump(as, pc, pc + 1);
		else if (info->fmt == OP_FMT_atom_label_u8)
			asm_read_jump(as, pc, pc + 5);
		else if (!as->is_unreachable || *pc == OP_source_loc)
			asm_add_input(as, position);
	}
}

static void asm_bind_special(struct js_assembler *as, int kind, int index)
{
	if (index < 0 || js_header_slot_of(as->function, index))
		return;
	asm_add(as, OP_special_object, kind);
	asm_add_local(as, OP_put_loc, index);
}

static void asm_bind_arguments(struct js_assembler *as)
{
	JSFunctionDef *function = as->function;
	bool is_mapped = !function->is_strict_mode && function->has_simple_parameter_list;

	for (int i = 0; is_mapped && i < function->arg_count; i++)
		capture_var(function, &function->args[i]);
	asm_add(as, OP_special_object,
		is_mapped ? OP_SPECIAL_OBJECT_MAPPED_ARGUMENTS : OP_SPECIAL_OBJECT_ARGUMENTS);
	if (function->arguments_arg_idx >= 0)
		asm_add_local(as, OP_set_loc, function->arguments_arg_idx);
	asm_add_local(as, OP_put_loc, function->arguments_var_idx);
}

/* Fill the hidden locals that the function has turned out to need. */
static void asm_add_prologue(struct js_assembler *as)
{
	JSFunctionDef *function = as->function;

	asm_bind_special(as, OP_SPECIAL_OBJECT_HOME_OBJECT, function->home_object_var_idx);
	asm_bind_special(as, OP_SPECIAL_OBJECT_THIS_FUNC, function->this_active_func_var_idx);
	asm_bind_special(as, OP_SPECIAL_OBJECT_NEW_TARGET, function->new_target_var_idx);
	if (function->this_var_idx >= 0 && function->is_derived_class_constructor) {
		asm_add_local(as, OP_set_loc_uninitialized, function->this_var_idx);
	} else if (function->this_var_idx >= 0 &&
		   !js_header_slot_of(function, function->this_var_idx)) {
		asm_add(as, OP_push_this, 0);
		asm_add_local(as, OP_put_loc, function->this_var_idx);
	}
	if (function->arguments_var_idx >= 0)
		asm_bind_arguments(as);
	asm_bind_special(as, OP_SPECIAL_OBJECT_THIS_FUNC, function->func_var_idx);
	asm_bind_special(as, OP_SPECIAL_OBJECT_VAR_OBJECT, function->var_object_idx);
	asm_bind_special(as, OP_SPECIAL_OBJECT_VAR_OBJECT, function->arg_var_object_idx);
}

static int asm_check_result(struct js_assembler *as)
{
	if (dbuf_error(as->output) || dbuf_error(&as->function->pc2line)) {
		JS_ThrowOutOfMemory(as->ctx);
		return -1;
	}
	for (int i = 0; i < 2 * as->label_count; i++) {
		if (as->labels[i].last_use) {
			JS_ThrowInternalError(as->ctx, "jump to a label that was left out");
			return -1;
		}
	}
	return 0;
}

static int js_assemble(JSContext *ctx, JSFunctionDef *function)
{
	/* Lets the reader look past any instruction, and load four bytes of any operand. */
	static const uint8_t padding[8] = { OP_invalid };
	DynBuf *input = &function->byte_code, output;
	struct js_assembler as;
	int result;

	if (dbuf_put(input, padding, sizeof(padding))) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	input->size -= sizeof(padding);

	as.labels = js_malloc(ctx, (2 * (size_t)function->label_count + 1) * sizeof(*as.labels));
	if (!as.labels)
		return -1;
	as.label_count = function->label_count;
	as.ctx = ctx;
	as.function = function;
	as.input = input->buf;
	as.input_size = input->size;
	as.line = as.noted_line = function->line_num;
	as.column = as.noted_column = function->col_num;
	as.is_unreachable = as.expects_char_code = false;
	as.pending_position = -1;
	as.next = as.window_size = as.noted_address = 0;
	as.recent[0].op = as.recent[1].op = OP_invalid;
	as.recent[0].address = as.recent[1].address = 0;
	as.output = &output;
	js_dbuf_init(ctx, &output);
	js_dbuf_init(ctx, &function->pc2line);

	asm_merge_labels(&as);
	as.checked = asm_find_checked_locals(&as);
	asm_add_prologue(&as);
	asm_read_code(&as);
	asm_flush(&as, as.window_size);
	result = asm_check_result(&as);
	js_drop_hidden_locals(ctx, function);

	js_free(ctx, as.labels);
	js_free(ctx, function->label_slots);
	function->label_slots = NULL;
	free_bytecode_atoms(ctx->rt, input->buf, input->size, false);
	dbuf_free(input);
	function->byte_code = output;
	function->use_short_opcodes = true;
	return result;
}
