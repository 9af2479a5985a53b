/* The assembler's labels and jumps: taking short cuts, fusing tests and inverting loops. */

/* These bound the work for one jump. */
#define JS_MAX_JUMPS_FOLLOWED 16
#define JS_MAX_LOOP_TEST 12

static int asm_label_at(const struct js_assembler *as, const uint8_t *operand)
{
	return as->labels[get_u32(operand)].alias;
}

/* Give @first, and the labels that follow it directly, the last of them as their alias. */
static void asm_merge_run(struct js_assembler *as, int first)
{
	const LabelSlot *slots = as->function->label_slots;
	int last = first, end = asm_skip_positions(as, slots[first].pos2);

	while (as->input[end] == OP_label) {
		last = get_u32(as->input + end + 1);
		if (as->labels[last].alias >= 0) {
			last = as->labels[last].alias;
			end = as->labels[last].position;
			break;
		}
		end = asm_skip_positions(as, end + opcode_info[OP_label].size);
	}
	as->labels[last].position = end;

	for (int label = first; as->labels[label].alias < 0;) {
		as->labels[label].alias = last;
		as->labels[last].references += slots[label].ref_count;
		if (label != last)
			label = get_u32(as->input + asm_skip_positions(as, slots[label].pos2) + 1);
	}
}

static void asm_merge_labels(struct js_assembler *as)
{
	for (int i = 0; i < 2 * as->label_count; i++)
		as->labels[i] = (struct js_label){ .alias = -1, .position = -1, .address = -1 };
	for (int i = 0; i < as->label_count; i++) {
		if (as->labels[i].alias >= 0)
			continue;
		if (as->function->label_slots[i].pos2 >= 0)
			asm_merge_run(as, i);
		else
			as->labels[i].alias = i;
	}
}

/* A label for @position, which is after @label with no other label between them. */
static int asm_label_after(struct js_assembler *as, int label, int position)
{
	position = asm_skip_positions(as, position);
	if (as->input[position] == OP_label)
		return asm_label_at(as, as->input + position + 1);
	as->labels[as->label_count + label].position = position;
	return as->label_count + label;
}

/* The code behind the reader has been rewritten, so only a label ahead can be looked through. */
static bool asm_is_ahead(const struct js_assembler *as, int label)
{
	return label < as->label_count && as->labels[label].position > as->next;
}

static int asm_follow_gotos(const struct js_assembler *as, int label)
{
	for (int i = 0; i < JS_MAX_JUMPS_FOLLOWED && asm_is_ahead(as, label); i++) {
		const uint8_t *pc = as->input + as->labels[label].position;

		if (*pc != OP_goto)
			break;
		label = asm_label_at(as, pc + 1);
	}
	return label;
}

static bool asm_is_plain_branch(int op)
{
	return op == OP_if_false || op == OP_if_true;
}

/*
 * `a && b` jumps to @label with `a` on the stack, whose @truth is known. If the code there only tests
 * or drops it, return where that leads, so that the value need not be kept. Otherwise return -1.
 */
static int asm_follow_truth(struct js_assembler *as, int label, bool truth)
{
	for (int i = 0; i < JS_MAX_JUMPS_FOLLOWED; i++) {
		const uint8_t *code = as->input;
		bool is_kept, is_negated;
		int at, end;

		label = asm_follow_gotos(as, label);
		if (!asm_is_ahead(as, label))
			break;
		at = as->labels[label].position;
		if (code[at] == OP_drop)
			return asm_label_after(as, label, at + 1);

		is_kept = code[at] == OP_dup;
		is_negated = code[at] == OP_lnot;
		if (is_kept || is_negated)
			at = asm_skip_positions(as, at + 1);
		if (!asm_is_plain_branch(code[at]))
			break;
		end = asm_skip_positions(as, at + opcode_info[code[at]].size);
		if (is_kept && code[end] != OP_drop)
			break;

		if ((code[at] == OP_if_true) != (truth != is_negated))
			return asm_label_after(as, label, end + is_kept);
		label = asm_label_at(as, code + at + 1);
		if (!is_kept)
			return label;
	}
	return -1;
}

static void asm_append_jump(struct js_assembler *as, struct js_instruction jump, int label)
{
	jump.operand = label;
	as->labels[label].references++;
	asm_append(as, jump);
}

static void asm_negate_branch(struct js_instruction *branch)
{
	if (asm_is_plain_branch(branch->op))
		branch->op ^= OP_if_false ^ OP_if_true;
	else if (branch->op == OP_if_type)
		branch->detail ^= JS_KIND_ANY;
	else
		branch->detail ^= JS_BRANCH_SENSE;
}

static void asm_branch_on_kinds(struct js_instruction *test)
{
	int kinds = test->operand, others = kinds ^ JS_KIND_ANY;

	test->op = OP_if_tag;
	if (kinds == JS_KIND_NULL || kinds == JS_KIND_UNDEFINED) {
		test->detail =
			JS_BRANCH_SENSE | (kinds == JS_KIND_NULL ? JS_TAG_NULL : JS_TAG_UNDEFINED);
	} else if (others == JS_KIND_NULL || others == JS_KIND_UNDEFINED) {
		test->detail = others == JS_KIND_NULL ? JS_TAG_NULL : JS_TAG_UNDEFINED;
	} else {
		test->op = OP_if_type;
		test->detail = kinds;
	}
}

/* Turn @test into a branch that is taken when it is true, if there is such a branch. */
static bool asm_turn_into_branch(struct js_instruction *test)
{
	int op = test->op;

	switch (op) {
	case OP_is_type:
		asm_branch_on_kinds(test);
		return true;
	case OP_lt:
	case OP_gte:
		test->op = OP_if_less;
		test->detail = op | (op == OP_lt ? JS_BRANCH_SENSE : 0);
		return true;
	case OP_gt:
	case OP_lte:
		test->op = OP_if_greater;
		test->detail = op | (op == OP_gt ? JS_BRANCH_SENSE : 0);
		return true;
	case OP_eq:
	case OP_strict_eq:
		test->op = OP_if_same;
		test->detail = op | JS_BRANCH_SENSE;
		return true;
	case OP_neq:
	case OP_strict_neq:
		test->op = OP_if_same;
		test->detail = op == OP_neq ? OP_eq : OP_strict_eq;
		return true;
	default:
		return false;
	}
}

/* In `dup; if; drop`, leave out the copy if the jump's target has no use for it. */
static int asm_branch_without_copy(struct js_assembler *as, bool sense, int label)
{
	int drop = asm_skip_positions(as, as->next), target;

	if (as->input[drop] != OP_drop || drop == as->pending_position)
		return label;
	target = asm_follow_truth(as, label, sense);
	if (target < 0)
		return label;
	if (drop != as->next)
		asm_add_input(as, drop - opcode_info[OP_source_loc].size);
	as->next = drop + 1;
	as->window_size--;
	return target;
}

/* Take a value from the stack, and jump if its truth is @sense. */
static void asm_add_branch(struct js_assembler *as, bool sense, int label)
{
	struct js_instruction branch = asm_make(as, OP_if_true, 0);
	int truth;

	if (asm_last_op(as, 0) == OP_dup)
		label = asm_branch_without_copy(as, sense, label);
	for (; asm_last_op(as, 0) == OP_lnot; as->window_size--)
		sense = !sense;

	truth = as->window_size ? asm_constant_truth(asm_last(as, 0)) : -1;
	if (truth >= 0) {
		as->window_size--;
		if (truth == sense)
			asm_add_goto(as, label);
		return;
	}

	if (as->window_size && asm_turn_into_branch(asm_last(as, 0)))
		branch = as->window[--as->window_size];
	if (!sense)
		asm_negate_branch(&branch);
	asm_append_jump(as, branch, asm_follow_gotos(as, label));
}

/* Jump back to a loop's test by repeating the test, so that each turn takes one branch. */
static bool asm_repeat_test(struct js_assembler *as, int header)
{
	int branch = as->labels[header].loop_branch, line = as->line, column = as->column;
	int exit = asm_label_at(as, as->input + branch + 1);

	if (!asm_is_ahead(as, exit))
		return false;
	as->line = as->labels[header].line;
	as->column = as->labels[header].column;
	for (int at = as->function->label_slots[header].pos2; at < branch;
	     at += opcode_info[as->input[at]].size)
		asm_add_input(as, at);
	asm_add_branch(as, as->input[branch] != OP_if_true, as->label_count + header);
	if (!as->is_unreachable)
		asm_append_jump(as, asm_make(as, OP_goto, 0), exit);
	as->is_unreachable = true;
	as->line = line;
	as->column = column;
	return true;
}

static void asm_add_goto(struct js_assembler *as, int label)
{
	label = asm_follow_gotos(as, label);
	if (as->labels[label].loop_branch && asm_repeat_test(as, label))
		return;

	if (asm_is_ahead(as, label)) {
		int position = as->labels[label].position, op = as->input[position];

		if (op == OP_return || op == OP_return_undef)
			return asm_simplify(as, asm_make(as, op, 0));
		/* Each arm of `a ? b : c` drops its own value, which often cancels making it. */
		if (op == OP_drop) {
			asm_simplify(as, asm_make(as, OP_drop, 0));
			label = asm_follow_gotos(as, asm_label_after(as, label, position + 1));
		}
	}
	asm_append_jump(as, asm_make(as, OP_goto, 0), label);
	as->is_unreachable = true;
}

/* Whether a copy of the instruction may stand in for it at the end of a loop. */
static bool asm_is_repeatable(int op)
{
	switch (opcode_info[op].fmt) {
	case OP_FMT_label:
	case OP_FMT_atom_label_u8:
		return false;
	}
	return op != OP_invalid && op != OP_ret && !js_ends_function(op);
}

static bool asm_skips_nothing(const struct js_assembler *as, int jump)
{
	const uint8_t *next = as->input + asm_skip_positions(as, jump + opcode_info[OP_goto].size);

	return *next == OP_label &&
	       asm_label_at(as, next + 1) == asm_label_at(as, as->input + jump + 1);
}

/* If the loop at @header starts with a short test, plan a label after that test's branch. */
static void asm_find_loop_test(struct js_assembler *as, int header)
{
	struct js_label *body = &as->labels[as->label_count + header];
	int at = as->labels[header].position, previous = OP_invalid, end;

	if (body->position >= 0)
		return;
	for (int i = 0; i < JS_MAX_LOOP_TEST && asm_is_repeatable(as->input[at]); i++) {
		previous = as->input[at];
		at = asm_skip_positions(as, at + opcode_info[previous].size);
	}
	if (!asm_is_plain_branch(as->input[at]) || previous == OP_dup)
		return;
	end = asm_skip_positions(as, at + opcode_info[as->input[at]].size);
	/* This is no test of the loop's own but `if (x) break`, which is better left to fuse. */
	if (as->input[end] == OP_goto && !asm_skips_nothing(as, end))
		return;

	as->labels[header].loop_branch = at;
	as->labels[header].line = as->line;
	as->labels[header].column = as->column;
	body->position = end;
	body->references = 1;
}

/* Undo a jump to @label that would only skip nothing, or skip another jump. */
static void asm_fall_into(struct js_assembler *as, int label)
{
	int before = asm_last_op(as, 1);

	if (asm_last_op(as, 0) != OP_goto)
		return;
	if (asm_last(as, 0)->operand != label) {
		if ((!asm_is_plain_branch(before) && !js_is_test_branch(before)) ||
		    asm_last(as, 1)->operand != label)
			return;
		asm_negate_branch(asm_last(as, 1));
		asm_last(as, 1)->operand = asm_last(as, 0)->operand;
	}
	as->window_size--;
	as->labels[label].references--;
	as->is_unreachable = false;
}

static void asm_place_label(struct js_assembler *as, int label)
{
	asm_fall_into(as, label);
	if (!as->labels[label].references)
		return;
	asm_flush(as, as->window_size);
	asm_resolve(as, &as->labels[label]);
	as->is_unreachable = false;
}

static void asm_meet_label(struct js_assembler *as, int index)
{
	const struct js_label *label = &as->labels[index];

	if (label->alias != index)
		return;
	asm_place_label(as, index);
	if (label->references > label->written)
		asm_find_loop_test(as, index);
	if (as->labels[as->label_count + index].references) {
		as->pending_label = as->label_count + index;
		as->pending_position = as->labels[as->pending_label].position;
	}
}
