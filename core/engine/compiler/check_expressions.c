/* Checking expressions. Nothing is built, so precedence matters only where it forbids a mixture. */

static enum js_form js_check_variable(struct js_checker *c, int name)
{
	js_check_use(c, name);
	if (likely(name > JS_NAME_EVAL))
		return JS_FORM_NAME;
	js_check_require(c, name == JS_NAME_ARGUMENTS && (c->frame.may & JS_MAY_ARGUMENTS));
	return JS_FORM_FIXED;
}

static void js_check_template(struct js_checker *c)
{
	for (int count = 0; c->scanner.token == TOK_TEMPLATE && c->scanner.at[-1] == '{'; count++) {
		js_check_next(c);
		js_check_expression(c, true);
		if (c->scanner.token != '}' || count == JS_CHECK_MAX_LIST)
			return js_check_give_up(c);
		js_scan_template(&c->scanner);
	}
	js_check_expect(c, TOK_TEMPLATE);
}

static no_inline void js_check_regexp(struct js_checker *c)
{
	const char *start = (const char *)c->scanner.start + 1;
	const char *end = (const char *)js_scan_regexp(&c->scanner);
	JSContext *ctx = c->parser->ctx;
	JSValue pattern, flags;
	int status = -1;

	if (c->scanner.is_odd)
		return js_check_give_up(c);
	pattern = JS_NewStringLen(ctx, start, end - 1 - start);
	flags = JS_NewStringLen(ctx, end, (const char *)c->scanner.at - end);
	if (!JS_IsException(pattern) && !JS_IsException(flags))
		status = js_parse_regexp_flags(ctx, flags);
	if (status >= 0)
		status = js_check_pattern(ctx, JS_VALUE_GET_STRING(pattern), status);
	JS_FreeValue(ctx, pattern);
	JS_FreeValue(ctx, flags);
	if (status < 0) {
		c->threw = JS_IsUncatchableError(ctx->rt->current_exception);
		if (!c->threw)
			JS_FreeValue(ctx, JS_GetException(ctx));
		return js_check_give_up(c);
	}
	js_check_next(c);
}

/*
 * Steps over a property's name. Return: the name, if it is one of those that have rules of their
 * own. A string with escapes might be any, and is JS_NAME_EVAL if it is long enough.
 */
static int js_check_key(struct js_checker *c)
{
	const uint8_t *text = c->scanner.start + 1;
	int length = c->scanner.at - text - 1, name = JS_NAME_NONE;

	if (c->scanner.token == '[') {
		js_check_next(c);
		js_check_assignment(c, true);
		js_check_expect(c, ']');
		return name;
	}
	if (c->scanner.token == TOK_STRING && length >= (int)strlen("prototype")) {
		if (memchr(text, '\\', length))
			name = JS_NAME_EVAL;
		else if (length <= (int)strlen("#constructor"))
			name = js_check_intern(c, text, length);
	} else if (token_is_ident(c->scanner.token)) {
		name = c->name;
	} else {
		js_check_require(c,
				 c->scanner.token == TOK_STRING || c->scanner.token == TOK_NUMBER);
	}
	js_check_next(c);
	return name;
}

static enum js_form js_check_array(struct js_checker *c)
{
	bool is_pattern = true;

	js_check_next(c);
	while (js_check_before(c, ']')) {
		if (js_check_take(c, ','))
			continue;
		if (js_check_take(c, TOK_ELLIPSIS)) {
			is_pattern &= js_check_assignment(c, true) >= JS_FORM_PATTERN;
			is_pattern &= c->scanner.token == ']';
		} else {
			is_pattern &= js_check_assignment(c, true) >= JS_FORM_DEFAULTED;
		}
		if (!js_check_take(c, ','))
			break;
	}
	js_check_expect(c, ']');
	return is_pattern ? JS_FORM_PATTERN : JS_FORM_VALUE;
}

static enum js_form js_check_object(struct js_checker *c)
{
	bool is_pattern = true, is_only_pattern = false;
	int protos = 0;

	js_check_next(c);
	while (js_check_before(c, '}')) {
		bool is_variable = c->scanner.token == TOK_IDENT;
		int name, type, kind;

		if (js_check_take(c, TOK_ELLIPSIS)) {
			is_pattern &= js_check_assignment(c, true) >= JS_FORM_MEMBER;
			is_pattern &= c->scanner.token == '}';
		} else {
			js_check_require(c, c->scanner.token != TOK_PRIVATE_NAME);
			name = js_check_method_head(c, &type, &kind);
			if (c->scanner.token == '(') {
				js_check_require(c, name >= 0);
				js_check_function(c, type, kind, JS_NAME_NONE);
				is_pattern = false;
			} else if (js_check_take(c, ':')) {
				protos += name == JS_NAME_PROTO || name == JS_NAME_EVAL;
				is_pattern &= js_check_assignment(c, true) >= JS_FORM_DEFAULTED;
			} else if (is_variable && name > 0) {
				is_pattern &= js_check_variable(c, name) == JS_FORM_NAME;
				if (js_check_take(c, '=')) {
					js_check_assignment(c, true);
					is_only_pattern = true;
				}
			} else {
				js_check_give_up(c);
			}
		}
		if (!js_check_take(c, ','))
			break;
	}
	js_check_expect(c, '}');
	js_check_require(c, protos < 2 && (!is_only_pattern || c->scanner.token == '='));
	return is_pattern ? JS_FORM_PATTERN : JS_FORM_VALUE;
}

static void js_check_arguments(struct js_checker *c)
{
	js_check_next(c);
	for (int count = 0; js_check_before(c, ')') && count < JS_CHECK_MAX_LIST; count++) {
		js_check_take(c, TOK_ELLIPSIS);
		js_check_assignment(c, true);
		if (!js_check_take(c, ','))
			break;
	}
	js_check_expect(c, ')');
}

static void js_check_expect_word(struct js_checker *c, int name)
{
	js_check_require(c, js_check_at_word(c, name));
	js_check_next(c);
}

static void js_check_new(struct js_checker *c)
{
	js_check_next(c);
	if (js_check_take(c, '.')) {
		js_check_require(c, c->frame.may & JS_MAY_NEW_TARGET);
		js_check_use(c, JS_NAME_NEW_TARGET);
		js_check_expect_word(c, JS_NAME_TARGET);
	} else if (js_check_enter(c)) {
		js_check_postfix(c, false);
		c->depth--;
		if (c->scanner.token == '(')
			js_check_arguments(c);
	}
}

static void js_check_super(struct js_checker *c, bool allows_call)
{
	js_check_next(c);
	js_check_use(c, JS_NAME_THIS);
	if (c->scanner.token == '(') {
		js_check_require(c, allows_call && (c->frame.may & JS_MAY_SUPER_CALL));
		js_check_use(c, JS_NAME_NEW_TARGET);
		js_check_use(c, JS_NAME_ACTIVE_FUNCTION);
		js_check_use(c, JS_NAME_FIELDS_INIT);
		return;
	}
	js_check_use(c, JS_NAME_HOME_OBJECT);
	js_check_require(c, c->frame.may & JS_MAY_SUPER);
	if (c->scanner.token == '.')
		js_check_require(c, js_char_kinds[*c->scanner.at] & JS_CHAR_WORD);
	else
		js_check_require(c, c->scanner.token == '[');
}

static void js_check_import(struct js_checker *c, bool allows_call)
{
	js_check_next(c);
	if (js_check_take(c, '.')) {
		js_check_require(c, c->parser->is_module);
		js_check_expect_word(c, JS_NAME_META);
		return;
	}
	js_check_require(c, allows_call);
	js_check_expect(c, '(');
	js_check_assignment(c, true);
	if (js_check_take(c, ',') && c->scanner.token != ')') {
		js_check_assignment(c, true);
		js_check_take(c, ',');
	}
	js_check_expect(c, ')');
}

static no_inline enum js_form js_check_primary(struct js_checker *c, bool allows_call)
{
	struct js_scanner after;
	enum js_form form;

	switch (c->scanner.token) {
	case TOK_THIS:
		js_check_use(c, JS_NAME_THIS);
		/* fall through */
	case TOK_NUMBER:
	case TOK_STRING:
	case TOK_NULL:
	case TOK_TRUE:
	case TOK_FALSE:
		js_check_next(c);
		break;
	case TOK_IDENT:
		if (!js_check_at_async(c, &after)) {
			form = js_check_variable(c, c->name);
			js_check_next(c);
			return form;
		}
		/* fall through */
	case TOK_FUNCTION:
		js_check_function_keyword(c, false, JS_BIND_LEXICAL);
		break;
	case '(':
		js_check_next(c);
		form = js_check_expression(c, true);
		js_check_expect(c, ')');
		return form >= JS_FORM_MEMBER || form == JS_FORM_FIXED ? form : JS_FORM_VALUE;
	case '[':
		return js_check_array(c);
	case '{':
		return js_check_object(c);
	case TOK_TEMPLATE:
		js_check_template(c);
		break;
	case '/':
	case TOK_DIV_ASSIGN:
		js_check_regexp(c);
		break;
	case TOK_CLASS:
		js_check_class(c, false);
		break;
	case TOK_NEW:
		js_check_new(c);
		break;
	case TOK_SUPER:
		js_check_super(c, allows_call);
		break;
	case TOK_IMPORT:
		js_check_import(c, allows_call);
		break;
	default:
		js_check_give_up(c);
	}
	return JS_FORM_VALUE;
}

/* The token follows a '.' or '?.'. */
static inline enum js_form js_check_property(struct js_checker *c)
{
	bool is_private = c->scanner.token == TOK_PRIVATE_NAME;

	if (is_private)
		js_check_use(c, c->name);
	else
		js_check_require(c, c->scanner.token == TOK_IDENT);
	js_check_next(c);
	return is_private ? JS_FORM_NAME : JS_FORM_MEMBER;
}

static inline __attribute__((always_inline)) enum js_form
js_check_postfix_inline(struct js_checker *c, bool allows_call)
{
	enum js_form form = JS_FORM_NAME;
	bool is_optional = false;

	if (c->scanner.token == TOK_IDENT && c->name > JS_NAME_ASYNC) {
		js_check_use(c, c->name);
		js_check_next(c);
	} else {
		form = js_check_primary(c, allows_call);
	}
	for (;;) {
		if (c->scanner.token == '.') {
			js_check_next_property(c);
			form = js_check_property(c);
		} else if (c->scanner.token == '(' && allows_call) {
			js_check_arguments(c);
			form = JS_FORM_VALUE;
		} else if (js_check_take(c, '[')) {
			js_check_expression(c, true);
			js_check_expect(c, ']');
			form = JS_FORM_MEMBER;
		} else if (c->scanner.token == TOK_QUESTION_MARK_DOT) {
			js_check_require(c, allows_call);
			js_check_next_property(c);
			is_optional = true;
			if (c->scanner.token != '(' && c->scanner.token != '[')
				form = js_check_property(c);
		} else if (c->scanner.token == TOK_TEMPLATE) {
			js_check_require(c, !is_optional);
			js_check_template(c);
			form = JS_FORM_VALUE;
		} else if (is_optional) {
			return form == JS_FORM_NAME ? JS_FORM_FIXED : JS_FORM_VALUE;
		} else {
			return form;
		}
	}
}

static enum js_form js_check_postfix(struct js_checker *c, bool allows_call)
{
	return js_check_postfix_inline(c, allows_call);
}

static enum js_form js_check_prefixed(struct js_checker *c);

static inline __attribute__((always_inline)) enum js_form js_check_unary(struct js_checker *c)
{
	enum js_form form;

	switch (c->scanner.token) {
	case '+':
	case '-':
	case '!':
	case '~':
	case TOK_VOID:
	case TOK_TYPEOF:
	case TOK_DELETE:
	case TOK_AWAIT:
	case TOK_INC:
	case TOK_DEC:
		return js_check_prefixed(c);
	}
	form = js_check_postfix_inline(c, true);
	if ((c->scanner.token != TOK_INC && c->scanner.token != TOK_DEC) ||
	    c->scanner.after_newline)
		return form;
	js_check_require(c, form >= JS_FORM_MEMBER);
	js_check_next(c);
	return JS_FORM_VALUE;
}

static no_inline enum js_form js_check_prefixed(struct js_checker *c)
{
	int prefix = c->scanner.token;
	enum js_form form;

	if (!js_check_enter(c))
		return JS_FORM_VALUE;
	js_check_next(c);
	form = js_check_unary(c);
	c->depth--;
	if (prefix == TOK_INC || prefix == TOK_DEC) {
		js_check_require(c, form >= JS_FORM_MEMBER);
		return JS_FORM_VALUE;
	}
	if (prefix == TOK_DELETE)
		js_check_require(c, form != JS_FORM_NAME && form != JS_FORM_FIXED);
	if (prefix == TOK_AWAIT)
		js_check_require(c, c->frame.may & JS_MAY_AWAIT);
	return JS_FORM_UNARY;
}

static inline __attribute__((always_inline)) enum js_form js_check_binary(struct js_checker *c,
									  bool allows_in)
{
	bool is_logical = false, is_coalescing = false;

	for (int last = 0;;) {
		enum js_form form = JS_FORM_VALUE;
		int token;

		if (unlikely(c->scanner.token == TOK_PRIVATE_NAME)) {
			js_check_property(c);
			js_check_require(c, c->scanner.token == TOK_IN && allows_in &&
						    !js_binary_operator(last).precedence &&
						    last != TOK_POW);
		} else {
			form = js_check_unary(c);
		}
		token = c->scanner.token;
		if (js_binary_operator(token).precedence && (token != TOK_IN || allows_in)) {
			/* These mix freely. */
		} else if (token == TOK_LAND || token == TOK_LOR) {
			is_logical = true;
		} else if (token == TOK_DOUBLE_QUESTION_MARK) {
			is_coalescing = true;
		} else if (token != TOK_POW || form == JS_FORM_UNARY) {
			js_check_require(c, token != TOK_POW && !(is_logical && is_coalescing));
			return last ? JS_FORM_VALUE : form;
		}
		last = token;
		js_check_next(c);
	}
}

static no_inline void js_check_yield(struct js_checker *c, bool allows_in)
{
	js_check_require(c, c->frame.may & JS_MAY_YIELD);
	js_check_next(c);
	switch (c->scanner.after_newline ? ';' : c->scanner.token) {
	case ';':
	case ')':
	case ']':
	case '}':
	case ',':
	case ':':
		return;
	}
	js_check_take(c, '*');
	js_check_assignment(c, allows_in);
}

/* A comment before the arrow hides it, and then the checker gives up at the arrow. */
static inline bool js_arrow_follows(const uint8_t *p)
{
	p += *p == ' ';
	return p[0] == '=' && p[1] == '>';
}

static no_inline bool js_check_async_arrow(struct js_checker *c)
{
	struct js_scanner after;

	js_check_at_async(c, &after);
	if (after.after_newline ||
	    !(after.token == '(' ? js_starts_arrow(c->parser, &after) :
				   after.token == TOK_IDENT && js_arrow_follows(after.at)))
		return false;
	js_check_next(c);
	js_check_function(c, JS_PARSE_FUNC_ARROW, JS_FUNC_ASYNC, JS_NAME_NONE);
	return true;
}

static inline bool js_check_arrow(struct js_checker *c)
{
	if (c->scanner.token == '(' ?
		    js_starts_arrow(c->parser, &c->scanner) :
		    c->scanner.token == TOK_IDENT && js_arrow_follows(c->scanner.at)) {
		js_check_function(c, JS_PARSE_FUNC_ARROW, JS_FUNC_NORMAL, JS_NAME_NONE);
		return true;
	}
	return js_check_at_word(c, JS_NAME_ASYNC) && js_check_async_arrow(c);
}

static inline enum js_form js_check_conditional(struct js_checker *c, bool allows_in)
{
	enum js_form form = js_check_binary(c, allows_in);
	int token = c->scanner.token;

	if (token == '?') {
		js_check_next(c);
		js_check_assignment(c, true);
		js_check_expect(c, ':');
	} else if (token == '=') {
		js_check_require(c, form >= JS_FORM_PATTERN);
		js_check_next(c);
	} else if (token >= TOK_MUL_ASSIGN && token <= TOK_DOUBLE_QUESTION_MARK_ASSIGN) {
		js_check_require(c, form >= JS_FORM_MEMBER);
		js_check_next(c);
	} else {
		return form;
	}
	js_check_assignment(c, allows_in);
	/* The parser lets the value of a pattern take an `in` wherever it stands. */
	js_check_require(c, c->scanner.token != TOK_IN);
	return token == '=' ? JS_FORM_DEFAULTED : JS_FORM_VALUE;
}

static enum js_form js_check_assignment(struct js_checker *c, bool allows_in)
{
	enum js_form form = JS_FORM_VALUE;

	if (!js_check_enter(c))
		return form;
	if (c->scanner.token == TOK_YIELD)
		js_check_yield(c, allows_in);
	else if (!js_check_arrow(c))
		form = js_check_conditional(c, allows_in);
	c->depth--;
	return form;
}

static enum js_form js_check_expression(struct js_checker *c, bool allows_in)
{
	enum js_form form = js_check_assignment(c, allows_in);

	for (; js_check_take(c, ','); form = JS_FORM_VALUE)
		js_check_assignment(c, allows_in);
	return form;
}
