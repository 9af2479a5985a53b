/* The assembler's window, and writing instructions out of it with their source positions. */

/* The instruction that is @back before the latest in the window. */
static inline struct js_instruction *asm_last(struct js_assembler *as, int back)
{
	return &as->window[as->window_size - 1 - back];
}

/* Its opcode, or OP_invalid if the window does not reach so far. */
static inline int asm_last_op(const struct js_assembler *as, int back)
{
	return back < as->window_size ? as->window[as->window_size - 1 - back].op : OP_invalid;
}

static inline struct js_instruction asm_make(const struct js_assembler *as, int op, int operand)
{
	return (struct js_instruction){
		.op = op, .operand = operand, .line = as->line, .column = as->column
	};
}

static inline void asm_append(struct js_assembler *as, struct js_instruction instruction)
{
	if (as->window_size == JS_WINDOW_SIZE)
		asm_flush(as, JS_WINDOW_SIZE * 3 / 4);
	as->window[as->window_size++] = instruction;
}

/* Extend the table that find_line_num() reads. */
static void asm_note_position(struct js_assembler *as, const struct js_instruction *instruction)
{
	DynBuf *table = &as->function->pc2line;
	int distance = as->output->size - as->noted_address;
	int lines = instruction->line - as->noted_line;

	if (lines >= PC2LINE_BASE && lines < PC2LINE_BASE + PC2LINE_RANGE &&
	    distance <= PC2LINE_DIFF_PC_MAX) {
		dbuf_putc(table,
			  PC2LINE_OP_FIRST + distance * PC2LINE_RANGE + lines - PC2LINE_BASE);
	} else {
		dbuf_putc(table, 0);
		dbuf_put_leb128(table, distance);
		dbuf_put_sleb128(table, lines);
	}
	dbuf_put_sleb128(table, instruction->column - as->noted_column);
	as->noted_address = as->output->size;
	as->noted_line = instruction->line;
	as->noted_column = instruction->column;
}

static bool asm_needs_position(const struct js_assembler *as,
			       const struct js_instruction *instruction)
{
	if (instruction->line == as->noted_line && instruction->column == as->noted_column)
		return false;
	/* No stack trace can point at an instruction that neither throws nor calls. */
	return instruction->line >= 0 && !asm_is_plain_push(instruction->op) &&
	       instruction->op != OP_put_slot && instruction->op != OP_drop;
}

static int asm_shortest_form(const struct js_instruction *instruction)
{
	switch (instruction->op) {
	case OP_push_i32:
		return instruction->operand == (int16_t)instruction->operand ? OP_push_i16 :
									       OP_push_i32;
	case OP_push_const:
		return instruction->operand <= UINT8_MAX ? OP_push_const8 : OP_push_const;
	case OP_fclosure:
		return instruction->operand <= UINT8_MAX ? OP_fclosure8 : OP_fclosure;
	default:
		return instruction->op;
	}
}

/* A distance is counted from the operand that holds it. */
static void asm_write_distance(struct js_assembler *as, uint8_t *operand, int index)
{
	struct js_label *label = &as->labels[index];
	int address = operand - as->output->buf;

	label->written++;
	if (label->address >= 0) {
		put_u32(operand, label->address - address);
	} else {
		put_u32(operand, label->last_use);
		label->last_use = address;
	}
}

static void asm_resolve(struct js_assembler *as, struct js_label *label)
{
	label->address = as->output->size;
	while (label->last_use) {
		uint8_t *operand = as->output->buf + label->last_use;
		int distance = label->address - label->last_use;

		label->last_use = get_u32(operand);
		put_u32(operand, distance);
	}
}

/* If @op ends a sequence that has an opcode of its own, give that to the sequence's start. */
static void asm_fuse(struct js_assembler *as, int op)
{
	int pair = js_fused_pair(as->recent[0].op, op);
	int triple = js_fused_triple(as->recent[1].op, as->recent[0].op, op);
	uint8_t *code = as->output->buf;

	if (pair)
		code[as->recent[0].address] = pair;
	if (triple)
		code[as->recent[1].address] = triple;
	/* Pushing two values at once saves less than using the second where it is. */
	else if (pair && op != OP_get_slot && as->recent[0].op == OP_get_slot &&
		 (as->recent[1].op == OP_get_slot || as->recent[1].op == OP_get_var_ref))
		code[as->recent[1].address] = as->recent[1].op;
	as->recent[1] = as->recent[0];
	as->recent[0].op = op;
	as->recent[0].address = as->output->size;
}

/* Only a guess, which the handler checks. Parsers make this call for every character. */
static int asm_guess_callee(struct js_assembler *as, int op, int operand)
{
	bool expected = as->expects_char_code;

	if (op == OP_get_field2 || op == OP_call_method)
		as->expects_char_code = op == OP_get_field2 && operand == JS_ATOM_charCodeAt;
	return expected && op == OP_call_method && operand == 1 ? OP_call_char_code : op;
}

static void asm_write(struct js_assembler *as, const struct js_instruction *instruction)
{
	int op = asm_shortest_form(instruction);
	const JSOpCode *info = &short_opcode_info(op);
	DynBuf *output = as->output;
	uint8_t *pc;

	if (output->allocated_size - output->size < info->size + sizeof(uint32_t) &&
	    dbuf_claim(output, as->input_size / 4 + info->size + sizeof(uint32_t)))
		return;
	if (asm_needs_position(as, instruction))
		asm_note_position(as, instruction);

	/* A site is left unwritten, for js_number_sites(). */
	pc = output->buf + output->size;
	pc[0] = asm_guess_callee(as, op, instruction->operand);
	put_u32(pc + 1, instruction->operand);
	if (op < OP_TEMP_START && opcode_info[op].size > 5)
		memcpy(pc + 5, instruction->source + 5, opcode_info[op].size - 5);

	if (js_format_has_atom(info->fmt))
		JS_DupAtom(as->ctx, instruction->operand);
	if (info->fmt == OP_FMT_label_u16)
		put_u16(pc + 5, instruction->detail);
	if (info->fmt == OP_FMT_label || info->fmt == OP_FMT_label_u16)
		asm_write_distance(as, pc + 1, instruction->operand);
	else if (info->fmt == OP_FMT_atom_label_u8)
		asm_write_distance(as, pc + 5, asm_label_at(as, pc + 5));

	asm_fuse(as, op);
	output->size += info->size;
}

/* Write out the oldest @count instructions of the window. */
static void asm_flush(struct js_assembler *as, int count)
{
	for (int i = 0; i < count; i++)
		asm_write(as, &as->window[i]);
	as->window_size -= count;
	for (int i = 0; i < as->window_size; i++)
		as->window[i] = as->window[count + i];
}
