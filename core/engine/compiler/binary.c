/* Parsing chains of operators. */

#define JS_RELATIONAL_PRECEDENCE 5

static inline struct js_binary_operator js_binary_operator(int token)
{
	/* clang-format off */
	static const struct js_binary_operator operators[256] = {
		['|'] = { 1, OP_or },
		['^'] = { 2, OP_xor },
		['&'] = { 3, OP_and },
		[(uint8_t)TOK_EQ] = { 4, OP_eq },
		[(uint8_t)TOK_NEQ] = { 4, OP_neq },
		[(uint8_t)TOK_STRICT_EQ] = { 4, OP_strict_eq },
		[(uint8_t)TOK_STRICT_NEQ] = { 4, OP_strict_neq },
		['<'] = { 5, OP_lt },
		['>'] = { 5, OP_gt },
		[(uint8_t)TOK_LTE] = { 5, OP_lte },
		[(uint8_t)TOK_GTE] = { 5, OP_gte },
		[(uint8_t)TOK_INSTANCEOF] = { 5, OP_instanceof },
		[(uint8_t)TOK_IN] = { 5, OP_in },
		[(uint8_t)TOK_SHL] = { 6, OP_shl },
		[(uint8_t)TOK_SAR] = { 6, OP_sar },
		[(uint8_t)TOK_SHR] = { 6, OP_shr },
		['+'] = { 7, OP_add },
		['-'] = { 7, OP_sub },
		['*'] = { 8, OP_mul },
		['/'] = { 8, OP_div },
		['%'] = { 8, OP_mod },
	};
	/* clang-format on */

	return operators[(uint8_t)token];
}

static no_inline int js_parse_private_in(JSParseState *s, int parse_flags)
{
	JSAtom name = JS_DupAtom(s->ctx, s->token.u.ident.atom);
	int line = s->token.line_num, column = s->token.col_num;
	int failed = next_token(s) || js_parse_expect(s, TOK_IN) ||
		     js_parse_expr_binary(s, JS_RELATIONAL_PRECEDENCE, parse_flags);

	if (!failed) {
		emit_source_loc_at(s, line, column);
		emit_op(s, OP_scope_in_private_field);
		emit_atom(s, name);
		emit_scope(s, s->cur_func->scope_level);
	}
	JS_FreeAtom(s->ctx, name);
	return -failed;
}

static int js_parse_expr_binary(JSParseState *s, int above, int parse_flags)
{
	bool allows_in = parse_flags & PF_IN_ACCEPTED;

	if (unlikely(s->token.val == TOK_PRIVATE_NAME) && allows_in &&
	    above < JS_RELATIONAL_PRECEDENCE) {
		if (js_parse_private_in(s, parse_flags))
			return -1;
	} else if (js_parse_unary(s, PF_POW_ALLOWED)) {
		return -1;
	}
	for (;;) {
		struct js_binary_operator op = js_binary_operator(s->token.val);

		if (op.precedence <= above || (s->token.val == TOK_IN && !allows_in))
			return 0;
		if (next_token(s))
			return -1;
		emit_source_loc(s);
		if (js_parse_expr_binary(s, op.precedence, parse_flags))
			return -1;
		emit_op(s, op.opcode);
	}
}

/* The arms of a chain of `?:` share one label, since later passes step over a run of them often. */
static void js_land_jump(JSParseState *s, int position, int label)
{
	JSFunctionDef *fd = s->cur_func;
	int shared;

	if (label < 0 || get_prev_opcode(fd) != OP_label) {
		emit_label(s, label);
		return;
	}
	shared = get_u32(fd->byte_code.buf + fd->last_opcode_pos + 1);
	put_u32(fd->byte_code.buf + position + 1, shared);
	update_label(fd, label, -1);
	update_label(fd, shared, 1);
}
