/* Checking statements and declarations. */

static void js_check_statement(struct js_checker *c);

static void js_check_semicolon(struct js_checker *c)
{
	if (!js_check_take(c, ';'))
		js_check_require(c, c->scanner.token == '}' || c->scanner.after_newline);
}

static void js_check_bound_name(struct js_checker *c, enum js_binding_kind kind)
{
	js_check_require(c, c->scanner.token == TOK_IDENT);
	js_check_declare(c, c->name, kind);
	js_check_next(c);
}

static void js_check_default(struct js_checker *c)
{
	if (js_check_take(c, '='))
		js_check_assignment(c, true);
}

static void js_check_bound_property(struct js_checker *c, enum js_binding_kind kind)
{
	bool is_variable = c->scanner.token == TOK_IDENT;
	int name = js_check_key(c);

	if (js_check_take(c, ':'))
		js_check_binding(c, kind);
	else if (is_variable)
		js_check_declare(c, name, kind);
	else
		js_check_give_up(c);
}

/* A name or a pattern that declares. */
static void js_check_binding(struct js_checker *c, enum js_binding_kind kind)
{
	int closer = c->scanner.token == '[' ? ']' : c->scanner.token == '{' ? '}' : 0;

	if (!closer)
		return js_check_bound_name(c, kind);
	if (!js_check_enter(c))
		return;
	js_check_next(c);
	while (js_check_before(c, closer)) {
		if (closer == ']' && js_check_take(c, ','))
			continue;
		if (js_check_take(c, TOK_ELLIPSIS)) {
			js_check_require(c, closer == ']' || c->scanner.token == TOK_IDENT);
			js_check_binding(c, kind);
			break;
		}
		if (closer == ']')
			js_check_binding(c, kind);
		else
			js_check_bound_property(c, kind);
		js_check_default(c);
		if (!js_check_take(c, ','))
			break;
	}
	js_check_expect(c, closer);
	c->depth--;
}

static bool js_check_at_enumeration(struct js_checker *c)
{
	return c->scanner.token == TOK_IN || js_check_at_word(c, JS_NAME_OF);
}

/* Return: true if it is the head of a for-in or for-of, whose keyword comes next. */
static bool js_check_variables(struct js_checker *c, bool is_in_for)
{
	int keyword = c->scanner.token;

	js_check_next(c);
	for (bool is_first = true;; is_first = false) {
		bool needs_value = keyword == TOK_CONST || c->scanner.token != TOK_IDENT;

		js_check_binding(c, keyword == TOK_VAR ? JS_BIND_VAR : JS_BIND_LEXICAL);
		if (is_in_for && is_first && js_check_at_enumeration(c))
			return true;
		if (js_check_take(c, '='))
			js_check_assignment(c, !is_in_for);
		else
			js_check_require(c, !needs_value);
		if (!js_check_take(c, ','))
			return false;
	}
}

/* Up to a '}' or the next clause of a switch. @functions is how a function is declared here. */
static void js_check_statements(struct js_checker *c, enum js_binding_kind functions)
{
	struct js_scanner after;

	for (;;) {
		switch (c->scanner.token) {
		case '}':
		case TOK_CASE:
		case TOK_DEFAULT:
		case TOK_EOF:
			return;
		case TOK_LET:
		case TOK_CONST:
			js_check_variables(c, false);
			js_check_semicolon(c);
			break;
		case TOK_CLASS:
			js_check_class(c, true);
			break;
		default:
			if (c->scanner.token == TOK_FUNCTION ||
			    (js_check_at_word(c, JS_NAME_ASYNC) && js_check_at_async(c, &after)))
				js_check_function_keyword(c, true, functions);
			else
				js_check_statement(c);
		}
	}
}

/* The block may not declare again the last @reserved lexical names. */
static void js_check_block(struct js_checker *c, int reserved)
{
	struct js_check_scope outer = js_check_open_scope(c);

	c->scope.distinct -= reserved;
	js_check_expect(c, '{');
	js_check_statements(c, JS_BIND_LEXICAL);
	js_check_close_scope(c, outer);
	js_check_expect(c, '}');
}

static void js_check_condition(struct js_checker *c)
{
	js_check_expect(c, '(');
	js_check_expression(c, true);
	js_check_expect(c, ')');
}

static void js_check_loop_body(struct js_checker *c)
{
	int may = c->frame.may;

	c->frame.may |= JS_MAY_BREAK | JS_MAY_CONTINUE;
	js_check_statement(c);
	c->frame.may = may;
}

static bool js_check_for_head(struct js_checker *c)
{
	enum js_form form;

	switch (c->scanner.token) {
	case ';':
		return false;
	case TOK_VAR:
	case TOK_LET:
	case TOK_CONST:
		return js_check_variables(c, true);
	}
	js_check_require(c, !js_check_at_word(c, JS_NAME_ASYNC));
	form = js_check_expression(c, false);
	return form >= JS_FORM_PATTERN && js_check_at_enumeration(c);
}

static void js_check_for(struct js_checker *c)
{
	struct js_check_scope outer = js_check_open_scope(c);
	bool is_async, is_enumeration;

	js_check_next(c);
	is_async = js_check_take(c, TOK_AWAIT);
	js_check_expect(c, '(');
	is_enumeration = js_check_for_head(c);
	if (is_async)
		js_check_require(c, (c->frame.may & JS_MAY_AWAIT) && is_enumeration &&
					    c->scanner.token != TOK_IN);
	if (!is_enumeration) {
		js_check_expect(c, ';');
		if (c->scanner.token != ';')
			js_check_expression(c, true);
		js_check_expect(c, ';');
		if (c->scanner.token != ')')
			js_check_expression(c, true);
	} else if (js_check_take(c, TOK_IN)) {
		js_check_expression(c, true);
	} else {
		js_check_next(c);
		js_check_assignment(c, true);
	}
	js_check_expect(c, ')');
	js_check_loop_body(c);
	js_check_close_scope(c, outer);
}

static void js_check_switch(struct js_checker *c)
{
	struct js_check_scope outer;
	int may = c->frame.may, defaults = 0;

	js_check_next(c);
	js_check_condition(c);
	outer = js_check_open_scope(c);
	js_check_expect(c, '{');
	c->frame.may |= JS_MAY_BREAK;
	while (js_check_before(c, '}')) {
		if (js_check_take(c, TOK_CASE)) {
			js_check_expression(c, true);
		} else {
			js_check_require(c, !defaults++);
			js_check_expect(c, TOK_DEFAULT);
		}
		js_check_expect(c, ':');
		js_check_statements(c, JS_BIND_LEXICAL);
	}
	c->frame.may = may;
	js_check_close_scope(c, outer);
	js_check_expect(c, '}');
}

static void js_check_try(struct js_checker *c)
{
	js_check_next(c);
	js_check_block(c, 0);
	js_check_require(c, c->scanner.token == TOK_CATCH || c->scanner.token == TOK_FINALLY);
	if (js_check_take(c, TOK_CATCH)) {
		struct js_check_scope outer = js_check_open_scope(c);

		if (js_check_take(c, '(')) {
			js_check_binding(c, JS_BIND_LEXICAL);
			js_check_expect(c, ')');
		}
		js_check_block(c, c->lexicals.count - c->scope.lexicals);
		js_check_close_scope(c, outer);
	}
	if (js_check_take(c, TOK_FINALLY))
		js_check_block(c, 0);
}

static const struct js_check_label *js_check_find_label(struct js_checker *c)
{
	const struct js_check_label *label = c->frame.labels;

	while (label && label->name != c->name)
		label = label->outer;
	return label;
}

static void js_check_labelled(struct js_checker *c)
{
	struct js_check_label label = { .outer = c->frame.labels, .name = c->name };

	js_check_require(c, !js_check_find_label(c));
	js_check_next(c);
	js_check_next(c);
	label.is_loop = c->scanner.token == TOK_FOR || c->scanner.token == TOK_WHILE ||
			c->scanner.token == TOK_DO;
	c->frame.labels = &label;
	js_check_statement(c);
	c->frame.labels = label.outer;
}

static void js_check_jump(struct js_checker *c)
{
	bool is_break = c->scanner.token == TOK_BREAK;

	js_check_next(c);
	if (c->scanner.token == TOK_IDENT && !c->scanner.after_newline) {
		const struct js_check_label *label = js_check_find_label(c);

		js_check_require(c, label && (is_break || label->is_loop));
		js_check_next(c);
	} else {
		js_check_require(c, c->frame.may & (is_break ? JS_MAY_BREAK : JS_MAY_CONTINUE));
	}
	js_check_semicolon(c);
}

static void js_check_if(struct js_checker *c)
{
	while (js_check_take(c, TOK_IF)) {
		js_check_condition(c);
		js_check_statement(c);
		if (!js_check_take(c, TOK_ELSE))
			return;
	}
	js_check_statement(c);
}

static inline void js_check_any_statement(struct js_checker *c)
{
	struct js_scanner after;

	switch (c->scanner.token) {
	case TOK_IDENT:
		if (c->scanner.at[*c->scanner.at == ' '] == ':')
			return js_check_labelled(c);
		js_check_require(c, c->name != JS_NAME_ASYNC || !js_check_at_async(c, &after));
		js_check_expression(c, true);
		break;
	case '{':
		return js_check_block(c, 0);
	case ';':
		break;
	case TOK_VAR:
		js_check_variables(c, false);
		break;
	case TOK_IF:
		return js_check_if(c);
	case TOK_FOR:
		return js_check_for(c);
	case TOK_WHILE:
		js_check_next(c);
		js_check_condition(c);
		return js_check_loop_body(c);
	case TOK_DO:
		js_check_next(c);
		js_check_loop_body(c);
		js_check_expect(c, TOK_WHILE);
		js_check_condition(c);
		js_check_take(c, ';');
		return;
	case TOK_SWITCH:
		return js_check_switch(c);
	case TOK_TRY:
		return js_check_try(c);
	case TOK_BREAK:
	case TOK_CONTINUE:
		return js_check_jump(c);
	case TOK_RETURN:
		js_check_require(c, c->frame.may & JS_MAY_RETURN);
		js_check_next(c);
		if (c->scanner.token != ';' && c->scanner.token != '}' && !c->scanner.after_newline)
			js_check_expression(c, true);
		break;
	case TOK_THROW:
		js_check_next(c);
		js_check_require(c, !c->scanner.after_newline);
		js_check_expression(c, true);
		break;
	case TOK_DEBUGGER:
		js_check_next(c);
		break;
	case TOK_FUNCTION:
	case TOK_CLASS:
		return js_check_give_up(c);
	default:
		/* A function's first statement is not seen here if it is this directive. */
		js_check_require(c, !js_check_at_use_strict(c));
		js_check_expression(c, true);
	}
	js_check_semicolon(c);
}

static void js_check_statement(struct js_checker *c)
{
	if (!js_check_enter(c))
		return;
	js_check_any_statement(c);
	c->depth--;
}
