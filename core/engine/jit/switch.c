/* Native code for a `switch` on constants: a binary search of its cases (interpreter/switch.h). */

/* A longer one is left to its chain. */
#define JIT_MAX_CASES 1024
/* So few are compared one by one. */
#define JIT_LINEAR_CASES 3

/* What stands for a value that no case has, and for one that only the chain can tell. */
#define JIT_NO_CASE STRING_CASE
#define JIT_UNKNOWN_CASE 0

struct jit_case {
	uint64_t key;
	const uint8_t *target;
	struct jit_jumps *jumps;
	uint32_t order;
};

/* Each case is a way to its target, whether or not the chain has run. */
static void jit_count_cases(struct jit *c, const uint8_t *pc)
{
	struct switch_case found;
	int count = 0;

	pc += jit_instruction_size(pc);
	for (; count++ <= JIT_MAX_CASES && read_case(c->rt, c->code, pc, &found);
	     pc = found.otherwise)
		jit_count_edge(c, found.if_equal);
	jit_count_edge(c, pc);
}

static uint64_t jit_case_key(JSContext *ctx, JSValueConst value)
{
	JSString *string = js_flat_or_null(value);

	if (string)
		return STRING_CASE | js_string_known_atom(ctx->rt, string);
	if (JS_IsString(value))
		return JIT_UNKNOWN_CASE;
	if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value)))
		value = js_number(JS_VALUE_GET_FLOAT64(value) + 0.0);
	return js_is_int(value) ? INTEGER_CASE | (uint32_t)JS_VALUE_GET_INT(value) : JIT_NO_CASE;
}

/* Leaves the key in JIT_A. Returns the kind of case, if that is certain and not in the key. */
static uint64_t jit_emit_case_key(struct jit *c)
{
	struct jit_value *value = jit_top(c, 0);
	int expected = jit_expected(c, value, c->hint->top);
	struct sljit_jump *has_atom = NULL;
	struct jit_jumps *is_other = NULL;

	if (expected == JIT_TYPE(INT)) {
		jit_to_index(c, value, expected, JIT_A);
		return INTEGER_CASE;
	}
	if (expected == JIT_TYPE(STRING)) {
		jit_guard(c, value, expected, JS_EXIT_TYPE);
		jit_pointer_of(c, JIT_A, jit_read(c, value, JIT_A));
		jit_op1(c, SLJIT_MOV_U32, JIT_A, JIT_MEMBER(JIT_A, JSString, atom));
		has_atom = jit_if(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(0));
	} else if (expected & JIT_TYPE(INT)) {
		jit_if_value(c, value, JIT_TYPE(INT), false, &is_other);
		jit_op1(c, SLJIT_MOV_U32, JIT_A, jit_read_int(c, value, JIT_A));
		jit_op2(c, SLJIT_OR, JIT_A, JIT_A, JIT_IMM(INTEGER_CASE));
		has_atom = jit_jump(c, SLJIT_JUMP);
		jit_land_all(c, is_other);
	}
	jit_copy(c, JIT_B, value);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_call_c(c, jit_case_key, SLJIT_ARGS2(W, P, W));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(JIT_UNKNOWN_CASE)), JS_EXIT_TYPE);
	jit_land(c, has_atom);
	return expected == JIT_TYPE(STRING) ? STRING_CASE : 0;
}

static int jit_compare_cases(const void *left, const void *right, void *unused)
{
	const struct jit_case *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

/* Sorts them, and keeps the first of each key that is of @kind. */
static int jit_sort_cases(struct jit_case *cases, int count, uint64_t kind)
{
	int kept = 0;

	rqsort(cases, count, sizeof(*cases), jit_compare_cases, NULL);
	for (int i = 0; i < count; i++) {
		if ((cases[i].key & kind) == kind && (!kept || cases[kept - 1].key != cases[i].key))
			cases[kept++] = cases[i];
	}
	return kept;
}

static struct sljit_jump *jit_if_key(struct jit *c, int condition, uint64_t key, bool is_short)
{
	return (is_short ? jit_if32 : jit_if)(c, JIT_A, condition, JIT_IMM(key));
}

static void jit_search_cases(struct jit *c, struct jit_case *cases, int count, bool is_short,
			     struct jit_jumps **otherwise)
{
	while (count > JIT_LINEAR_CASES) {
		int half = count / 2;
		struct sljit_jump *is_above =
			jit_if_key(c, SLJIT_GREATER_EQUAL, cases[half].key, is_short);

		jit_search_cases(c, cases, half, is_short, otherwise);
		jit_land(c, is_above);
		cases += half;
		count -= half;
	}
	for (int i = 0; i < count; i++)
		jit_add_jump(c, &cases[i].jumps,
			     jit_if_key(c, SLJIT_EQUAL, cases[i].key, is_short));
	jit_add_jump(c, otherwise, jit_jump(c, SLJIT_JUMP));
}

static void jit_go_to_case(struct jit *c, struct jit_jumps *jumps, const uint8_t *target,
			   struct jit_jumps **unseen)
{
	if (!jit_is_seen(c, target)) {
		jit_join_jumps(unseen, jumps);
		return;
	}
	jit_start_side_way(c);
	if (jit_is_direct(c, target, 0)) {
		jit_branch(c, jumps, target);
	} else {
		jit_land_all(c, jumps);
		jit_goto(c, target);
	}
	jit_end_side_way(c);
}

static void jit_switch(struct jit *c)
{
	struct jit_jumps *otherwise = NULL, *unseen = NULL;
	const uint8_t *end = c->end, *pc = c->end;
	size_t count = count_cases(c->rt, c->code, &end);
	struct switch_case found;
	struct jit_case *cases;
	uint64_t kind;

	if (!count || count > JIT_MAX_CASES || jit_has_hint(c, JIT_GENERIC))
		return;
	cases = jit_allocate(c->rt, count * sizeof(*cases));
	if (!cases) {
		c->has_failed = true;
		return;
	}
	for (size_t i = 0; i < count; i++, pc = found.otherwise) {
		/* It can differ from the count only for want of memory for an atom. */
		if (!read_case(c->rt, c->code, pc, &found) || !jit_label_of(c, found.if_equal))
			goto failed;
		cases[i] = (struct jit_case){ found.key, found.if_equal, NULL, i };
	}
	if (!jit_label_of(c, end))
		goto failed;
	jit_flush(c, c->state->depth);
	kind = jit_emit_case_key(c);
	count = jit_sort_cases(cases, count, kind);
	jit_search_cases(c, cases, count, kind, &otherwise);
	for (size_t i = 0; i < count; i++)
		jit_go_to_case(c, cases[i].jumps, cases[i].target, &unseen);
	jit_go_to_case(c, otherwise, end, &unseen);
	jit_leave_all(c, unseen, JS_EXIT_UNSEEN);
	c->is_reached = false;
	js_free_rt(c->rt, cases);
	return;
failed:
	c->has_failed = true;
	js_free_rt(c->rt, cases);
}
