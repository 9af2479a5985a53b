/*
 * Finding the let, const and class variables that are initialised on every path to each of their
 * uses, and so need no check.
 */

/* The search gives up after reading the code this many times, which keeps it linear. */
#define JS_MAX_FLOW_SWEEPS 8

/* What is known where the search stands, or at a label. */
struct js_flow {
	js_local_set initialised;
	bool is_reached;
};

/* Allocations are aligned for less than a js_local_set wants. */
struct js_label_flow {
	struct js_flow flow;
} __attribute__((packed));

static js_local_set asm_local_bit(int index)
{
	return index < JS_LOCAL_SET_SIZE ? (js_local_set)1 << index : 0;
}

/* Return true if the path teaches something new about the label. */
static bool asm_join_flow(struct js_label_flow *label, struct js_flow path)
{
	struct js_flow known = label->flow;

	if (!path.is_reached || (known.is_reached && !(known.initialised & ~path.initialised)))
		return false;
	if (known.is_reached)
		path.initialised &= known.initialised;
	label->flow = path;
	return true;
}

/* Apply an instruction that is reached to @flow, and return the locals that it may use too soon. */
static js_local_set asm_step_flow(struct js_flow *flow, const uint8_t *pc)
{
	switch (*pc) {
	case OP_put_loc:
	case OP_set_loc:
	case OP_put_loc_check_init:
		flow->initialised |= asm_local_bit(get_u16(pc + 1));
		return 0;
	case OP_set_loc_uninitialized:
		flow->initialised &= ~asm_local_bit(get_u16(pc + 1));
		return 0;
	case OP_get_loc:
	case OP_get_loc_check:
	case OP_put_loc_check:
		return asm_local_bit(get_u16(pc + 1)) & ~flow->initialised;
	case OP_using_dispose:
	case OP_using_dispose_async:
		return asm_local_bit(get_u16(pc + 1));
	default:
		flow->is_reached = *pc != OP_goto && *pc != OP_ret && !js_ends_function(*pc);
		return 0;
	}
}

/*
 * A handler, and the code after a finally block, are given what is known on entering the block. That
 * holds throughout, because a block can reset only the variables that are declared inside it.
 */
static js_local_set asm_search_flow(struct js_assembler *as, struct js_label_flow *labels)
{
	int64_t budget = (int64_t)JS_MAX_FLOW_SWEEPS * as->input_size;
	struct js_flow flow = { .is_reached = true };
	js_local_set checked = 0;

	for (int position = 0; position < as->input_size;) {
		const uint8_t *pc = as->input + position;
		const JSOpCode *info = &opcode_info[*pc];
		int label;

		position += info->size;
		if (info->fmt != OP_FMT_label && info->fmt != OP_FMT_atom_label_u8) {
			if (flow.is_reached)
				checked |= asm_step_flow(&flow, pc);
			continue;
		}

		label = asm_label_at(as, pc + (info->fmt == OP_FMT_label ? 1 : 5));
		if (asm_join_flow(&labels[label], flow) && *pc != OP_label &&
		    as->labels[label].position < position) {
			budget -= position - as->labels[label].position;
			if (budget < 0 || as->labels[label].position < 0)
				return ~(js_local_set)0;
			position = as->labels[label].position;
			flow = labels[label].flow;
		} else if (*pc == OP_label) {
			flow = labels[label].flow;
		} else if (*pc == OP_goto) {
			flow.is_reached = false;
		}
	}
	return checked;
}

static js_local_set asm_find_checked_locals(struct js_assembler *as)
{
	int count = min_int(as->function->var_count, JS_LOCAL_SET_SIZE), first = 0;
	js_local_set checked = ~(js_local_set)0;
	struct js_label_flow *labels;

	while (first < count && !as->function->vars[first].is_lexical)
		first++;
	if (first == count)
		return checked;

	/* Without the memory, every check stays. */
	labels = js_mallocz_rt(as->ctx->rt, (as->label_count + 1) * sizeof(*labels));
	if (labels)
		checked = asm_search_flow(as, labels);
	js_free_rt(as->ctx->rt, labels);
	return checked;
}
