/* Jump tables for `switch`. */

/* A shorter chain is as quick as a table. */
#define SWITCH_MIN_CASES 4
/* A shorter function warms so soon that its chains are not worth measuring. */
#define SWITCH_MEASURED_CODE_BYTES 2048
#define SWITCH_CASES_IN_MISS 4

/* A key is an integer's 32 bits or a string's atom, with one of these above. Zero is no key. */
#define INTEGER_CASE (UINT64_C(1) << 32)
#define STRING_CASE (UINT64_C(2) << 32)

struct switch_slot {
	uint64_t key;
	uint32_t distance; /* in an empty slot, to where the chain ends */
};

/* Open addressing, at most half full. The function keeps the atoms alive. */
struct switch_table {
	uint32_t mask;
	int longest; /* string */
	struct switch_slot slots[];
};

struct switch_case {
	uint64_t key;
	int len;
	const uint8_t *if_equal, *otherwise;
};

static void js_note_case(JSParseState *s, struct js_case_run *run)
{
	DynBuf *code = &s->cur_func->byte_code;

	if (s->token.val != TOK_STRING && s->token.val != TOK_NUMBER && s->token.val != '-') {
		run->length = 0;
		return;
	}
	if (!run->length) {
		run->position = code->size;
		emit_op(s, OP_nop);
	}
	if (++run->length == SWITCH_MIN_CASES && !dbuf_error(code))
		code->buf[run->position] = OP_switch;
}

/* The integer or string that the instruction at @pc pushes, borrowed; or else undefined. */
static JSValueConst pushed_constant(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t *pc)
{
	switch (js_plain_opcode(*pc)) {
	case OP_push_i16:
		return js_int32(get_i16(pc + 1));
	case OP_push_i32:
		return js_int32(get_i32(pc + 1));
	case OP_push_atom_value:
		return JS_MKPTR(JS_TAG_STRING, rt->atom_array[js_operand_atom(b, pc + 1)]);
	case OP_push_empty_string:
		return JS_MKPTR(JS_TAG_STRING, rt->atom_array[JS_ATOM_empty_string]);
	case OP_push_const8:
		return b->cpool[pc[1]];
	case OP_push_const:
		return b->cpool[get_u32(pc + 1)];
	default:
		return JS_UNDEFINED;
	}
}

/* Whether @pc is at `dup; push constant; if_same` with a way on that leads forwards. */
static bool read_case(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t *pc,
		      struct switch_case *found)
{
	const uint8_t *test, *next, *target;
	JSValueConst constant;
	JSAtom atom;

	while (*pc == OP_goto && get_i32(pc + 1) > 0)
		pc += 1 + get_i32(pc + 1);
	if (js_plain_opcode(*pc) != OP_dup)
		return false;
	constant = pushed_constant(rt, b, pc + 1);
	if (JS_VALUE_GET_TAG(constant) == JS_TAG_INT) {
		found->key = INTEGER_CASE | (uint32_t)JS_VALUE_GET_INT(constant);
		found->len = 0;
	} else if (JS_VALUE_GET_TAG(constant) == JS_TAG_STRING &&
		   (atom = js_string_atom(rt, JS_VALUE_GET_STRING(constant)))) {
		found->key = STRING_CASE | atom;
		found->len = js_string_length(constant);
	} else {
		return false;
	}
	test = pc + 1 + short_opcode_info(pc[1]).size;
	if (js_plain_opcode(*test) != OP_if_same || test[5] != OP_strict_eq)
		return false;
	next = test + short_opcode_info(*test).size;
	target = test + 1 + get_i32(test + 1);
	found->if_equal = get_u16(test + 5) & JS_BRANCH_SENSE ? target : next;
	found->otherwise = get_u16(test + 5) & JS_BRANCH_SENSE ? next : target;
	/* A jump backwards polls for interrupts, so it is left to its own instruction. */
	return target > test;
}

static force_inline struct switch_slot *find_case(struct switch_table *table, uint64_t key)
{
	uint32_t at = key * GOLDEN_RATIO >> 32;

	while (table->slots[at & table->mask].key != key && table->slots[at & table->mask].key)
		at++;
	return &table->slots[at & table->mask];
}

/* Moves *@pc to the end of its chain. */
static size_t count_cases(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t **pc)
{
	struct switch_case found;
	size_t count = 0;

	for (; read_case(rt, b, *pc, &found); *pc = found.otherwise)
		count++;
	return count;
}

static struct switch_table *make_switch_table(JSRuntime *rt, JSFunctionBytecode *b,
					      const uint8_t *start)
{
	const uint8_t *end = start, *pc = start;
	struct switch_table *table;
	struct switch_case found;
	size_t count = count_cases(rt, b, &end), size = 2;

	while (size < 2 * count)
		size *= 2;
	table = js_malloc_rt(rt, sizeof(*table) + size * sizeof(table->slots[0]));
	if (!table)
		return NULL;
	table->mask = size - 1;
	table->longest = 0;
	for (size_t i = 0; i < size; i++)
		table->slots[i] = (struct switch_slot){ 0, end - start };
	for (; count-- && read_case(rt, b, pc, &found); pc = found.otherwise) {
		struct switch_slot *slot = find_case(table, found.key);

		if (!slot->key)
			*slot = (struct switch_slot){ found.key, found.if_equal - start };
		table->longest = max_int(table->longest, found.len);
	}
	return table;
}

/* Zero leaves it to the chain. */
static no_inline uint32_t unusual_switch_distance(JSRuntime *rt, JSFunctionBytecode *b,
						  const uint8_t *pc, JSValueConst value)
{
	struct switch_table **site = js_site_to_fill(rt, b, pc);
	JSString *string = js_flat_or_null(value);
	JSAtom atom;

	if (js_is_cold(b) && b->byte_code_len >= SWITCH_MEASURED_CODE_BYTES) {
		js_count_misses(b, count_cases(rt, b, &pc) / SWITCH_CASES_IN_MISS);
		return 0;
	}
	if (site && !*site)
		*site = make_switch_table(rt, b, pc);
	if (!site || !*site || JS_IsNumber(value))
		return 0;
	/* No case has the atom zero. */
	if (!JS_IsString(value) || js_string_length(value) > (*site)->longest)
		atom = JS_ATOM_NULL;
	else if (string)
		atom = js_string_known_atom(rt, string);
	else
		return 0;
	return find_case(*site, STRING_CASE | atom)->distance;
}

static force_inline uint32_t js_switch_distance(JSRuntime *rt, JSFunctionBytecode *b,
						const uint8_t *pc, JSValueConst value)
{
	struct switch_table *table = *(struct switch_table *const *)js_site(b, pc);
	uint64_t key;

	if (table && JS_VALUE_GET_TAG(value) == JS_TAG_INT)
		key = INTEGER_CASE | (uint32_t)JS_VALUE_GET_INT(value);
	else if (table && JS_VALUE_GET_TAG(value) == JS_TAG_STRING &&
		 JS_VALUE_GET_STRING(value)->atom)
		key = STRING_CASE | JS_VALUE_GET_STRING(value)->atom;
	else
		return unusual_switch_distance(rt, b, pc, value);
	return find_case(table, key)->distance;
}

static void js_free_switch_tables(JSRuntime *rt, JSFunctionBytecode *b)
{
	const uint8_t *pc = b->byte_code_buf, *end = pc + b->byte_code_len;

	while (pc < end) {
		int op = *pc;

		pc += short_opcode_info(op).size;
		if (op == OP_switch)
			js_free_rt(rt, *(void *const *)js_site(b, pc));
	}
}
