/* Checking functions and classes, and judging which functions are worth compiling at once. */

/* Functions that are mostly other functions, and have this much of them or nest this deep. */
#define JS_WRAPPER_MIN_BYTES 4096
#define JS_WRAPPER_MIN_HEIGHT 4

/* A checker that knows more names is replaced between functions, to stay within the cache. */
#define JS_CHECK_STALE_NAMES 4096

#define JS_MAY_INHERIT (JS_MAY_NEW_TARGET | JS_MAY_ARGUMENTS | JS_MAY_SUPER | JS_MAY_SUPER_CALL)

/* Puts the next token in @after. Return: true if the two are `async function`. */
static bool js_check_at_async(struct js_checker *c, struct js_scanner *after)
{
	if (!js_check_at_word(c, JS_NAME_ASYNC))
		return false;
	*after = c->scanner;
	js_scan(after);
	return js_token_reads(after, "function") && !after->after_newline;
}

static inline bool js_check_at_use_strict(struct js_checker *c)
{
	return js_token_reads(&c->scanner, "'use strict'") ||
	       js_token_reads(&c->scanner, "\"use strict\"");
}

static void js_check_parameters(struct js_checker *c, int type, struct js_checked *function)
{
	bool is_counting = true, has_rest = false;
	int count = 0;

	function->has_simple_parameters = true;
	if (type == JS_PARSE_FUNC_ARROW && c->scanner.token != '(') {
		function->length = 1;
		return js_check_binding(c, JS_BIND_PARAMETER);
	}
	js_check_expect(c, '(');
	while (js_check_before(c, ')') && count++ < JS_CHECK_MAX_LIST) {
		has_rest = js_check_take(c, TOK_ELLIPSIS);
		js_check_require(c, !has_rest || c->scanner.token == TOK_IDENT);
		function->has_simple_parameters &= c->scanner.token == TOK_IDENT;
		js_check_binding(c, JS_BIND_PARAMETER);
		if (!has_rest && js_check_take(c, '=')) {
			js_check_assignment(c, true);
			is_counting = false;
		}
		is_counting &= !has_rest;
		function->has_simple_parameters &= is_counting;
		function->length += is_counting;
		if (has_rest || !js_check_take(c, ','))
			break;
	}
	if (type == JS_PARSE_FUNC_GETTER || type == JS_PARSE_FUNC_SETTER)
		js_check_require(c, count == (type == JS_PARSE_FUNC_SETTER) && !has_rest);
	js_check_expect(c, ')');
}

static bool js_check_use_strict(struct js_checker *c)
{
	if (!js_check_at_use_strict(c))
		return false;
	js_check_next(c);
	switch (c->scanner.token) {
	case ';':
	case '}':
	case TOK_IDENT:
	case TOK_VAR:
	case TOK_LET:
	case TOK_CONST:
	case TOK_FUNCTION:
	case TOK_IF:
	case TOK_RETURN:
		js_check_semicolon(c);
		break;
	default:
		js_check_give_up(c);
	}
	return true;
}

/* Before any other token, the parser might see more of an arrow's body than the checker has. */
static bool js_ends_arrow(const struct js_scanner *scanner)
{
	switch (scanner->token) {
	case ')':
	case ']':
	case '}':
	case ',':
	case ';':
	case ':':
	case TOK_EOF:
		return true;
	default:
		return scanner->after_newline && scanner->token != TOK_ARROW;
	}
}

static void js_check_body(struct js_checker *c, int type, struct js_checked *function)
{
	struct js_check_scope parameters = js_check_open_scope(c);
	bool is_block = true;

	c->scope.distinct = parameters.lexicals;
	if (type == JS_PARSE_FUNC_ARROW) {
		js_check_require(c, !c->scanner.after_newline);
		js_check_expect(c, TOK_ARROW);
		is_block = c->scanner.token == '{';
	}
	if (is_block) {
		js_check_expect(c, '{');
		function->has_use_strict = js_check_use_strict(c);
		js_check_require(c, !function->has_use_strict || function->has_simple_parameters);
		js_check_statements(c, JS_BIND_VAR);
		js_check_expect(c, '}');
	} else {
		js_check_assignment(c, true);
		js_check_require(c, js_ends_arrow(&c->scanner));
	}
	js_check_close_vars(c);
	js_check_close_scope(c, parameters);
}

/* Return: the outer frame. */
static struct js_check_frame js_check_open_frame(struct js_checker *c, int may)
{
	struct js_check_frame outer = c->frame;

	c->frame = (struct js_check_frame){ .may = may,
					    .lexicals = c->lexicals.count,
					    .vars = c->vars.count };
	return outer;
}

/* Drops the uses of what a function binds unless it is an arrow. */
static void js_check_bind_this(struct js_checker *c, struct js_checked *function)
{
	int kept = c->scope.uses;

	for (int i = kept; i < c->uses.count; i++) {
		int name = c->uses.all[i];

		function->uses_home_object |= name == JS_NAME_HOME_OBJECT;
		if (name > JS_NAME_ARGUMENTS)
			c->uses.all[kept++] = name;
	}
	c->uses.count = kept;
}

static int js_check_rights(struct js_checker *c, int type)
{
	int may = JS_MAY_NEW_TARGET | JS_MAY_ARGUMENTS;

	switch (type) {
	case JS_PARSE_FUNC_ARROW:
		return c->frame.may & JS_MAY_INHERIT;
	case JS_PARSE_FUNC_STATEMENT:
	case JS_PARSE_FUNC_VAR:
	case JS_PARSE_FUNC_EXPR:
		return may;
	case JS_PARSE_FUNC_DERIVED_CLASS_CONSTRUCTOR:
		return may | JS_MAY_SUPER | JS_MAY_SUPER_CALL;
	default:
		return may | JS_MAY_SUPER;
	}
}

static bool js_is_called_at_once(const struct js_checker *c, int type)
{
	const char *p = (const char *)c->scanner.start + (c->scanner.token == ')');

	if (type != JS_PARSE_FUNC_EXPR && type != JS_PARSE_FUNC_ARROW)
		return false;
	return *p == '(' || !strncmp(p, ".call(", strlen(".call(")) ||
	       !strncmp(p, ".apply(", strlen(".apply("));
}

/*
 * Compiling a function checks those within it again. That is cheap only if they are small or at
 * most three quarters of it: then no byte is checked more than a few times, however they nest.
 */
static bool js_is_wrapper(const struct js_check_frame *frame, uint32_t bytes)
{
	return frame->inner_bytes > bytes / 4 * 3 && (frame->inner_bytes >= JS_WRAPPER_MIN_BYTES ||
						      frame->height >= JS_WRAPPER_MIN_HEIGHT);
}

/* The token starts the parameters. @own_name is that of a function expression. */
static void js_check_function(struct js_checker *c, int type, int kind, int own_name)
{
	struct js_checked function = { .start = c->scanner.start - c->parser->buf_start };
	struct js_checked *listed = js_check_push(c, c->functions);
	int position = c->functions.count - 1;
	struct js_check_scope outer, own;
	struct js_check_frame frame;

	if (!listed)
		return;
	*listed = function;
	if (!js_check_enter(c))
		return;
	frame = js_check_open_frame(c, js_check_rights(c, type));
	outer = js_check_open_scope(c);
	if (own_name)
		js_check_declare(c, own_name, JS_BIND_PARAMETER);
	if (type == JS_PARSE_FUNC_CLASS_CONSTRUCTOR)
		js_check_use(c, JS_NAME_FIELDS_INIT);
	own = js_check_open_scope(c);
	js_check_parameters(c, type, &function);
	c->frame.may |= JS_MAY_RETURN | (kind & JS_FUNC_ASYNC ? JS_MAY_AWAIT : 0) |
			(kind & JS_FUNC_GENERATOR ? JS_MAY_YIELD : 0);
	js_check_body(c, type, &function);
	js_check_close_scope(c, own);
	if (type != JS_PARSE_FUNC_ARROW)
		js_check_bind_this(c, &function);
	js_check_list_free(c, &function);
	js_check_close_scope(c, outer);

	function.end = c->previous.at - c->parser->buf_start;
	function.end_line = c->previous.line;
	function.end_line_start = c->previous.line_start;
	function.is_eager = js_is_called_at_once(c, type) ||
			    js_is_wrapper(&c->frame, function.end - function.start);
	if (!c->scanner.is_odd)
		c->functions.all[position] = function;
	frame.inner_bytes += function.end - function.start;
	frame.height = max_int(frame.height, c->frame.height + 1);
	c->frame = frame;
	c->depth--;
}

/* The token is `function`, or the `async` before it. */
static void js_check_function_keyword(struct js_checker *c, bool is_declaration,
				      enum js_binding_kind binding)
{
	int kind = js_check_take(c, TOK_IDENT) ? JS_FUNC_ASYNC : JS_FUNC_NORMAL;
	int name = JS_NAME_NONE;

	js_check_next(c);
	if (js_check_take(c, '*'))
		kind |= JS_FUNC_GENERATOR;
	if (is_declaration)
		js_check_require(c, c->scanner.token == TOK_IDENT);
	if (c->scanner.token == TOK_IDENT) {
		if (is_declaration)
			js_check_declare(c, c->name, binding);
		else
			name = c->name;
		js_check_next(c);
	}
	js_check_function(c, is_declaration ? JS_PARSE_FUNC_STATEMENT : JS_PARSE_FUNC_EXPR, kind,
			  name);
}

static bool js_ends_key(int token)
{
	return token == ':' || token == ',' || token == '}' || token == '(' || token == '=' ||
	       token == ';';
}

/*
 * Steps over a member's modifiers and key; a modifier makes sure that a '(' is next.
 * Return: as js_check_key(), or a private name negated.
 */
static int js_check_method_head(struct js_checker *c, int *type, int *kind)
{
	int name = c->scanner.token == TOK_IDENT ? c->name : JS_NAME_NONE;

	*type = JS_PARSE_FUNC_METHOD;
	*kind = JS_FUNC_NORMAL;
	if (name >= JS_NAME_ASYNC && name <= JS_NAME_SET) {
		js_check_next(c);
		if (js_ends_key(c->scanner.token))
			return name;
		js_check_require(c, !c->scanner.after_newline);
		if (name == JS_NAME_ASYNC)
			*kind = JS_FUNC_ASYNC;
		else
			*type = name == JS_NAME_GET ? JS_PARSE_FUNC_GETTER : JS_PARSE_FUNC_SETTER;
	}
	if (*type == JS_PARSE_FUNC_METHOD && js_check_take(c, '*'))
		*kind |= JS_FUNC_GENERATOR;
	if (c->scanner.token == TOK_PRIVATE_NAME) {
		name = -c->name;
		js_check_next(c);
	} else {
		name = js_check_key(c);
	}
	if (*type != JS_PARSE_FUNC_METHOD || *kind != JS_FUNC_NORMAL)
		js_check_require(c, c->scanner.token == '(');
	return name;
}

/* A field's value or a static block: code with a `this` of its own, compiled with its class. */
static void js_check_initializer(struct js_checker *c)
{
	struct js_check_frame frame = js_check_open_frame(c, JS_MAY_NEW_TARGET | JS_MAY_SUPER);
	struct js_check_scope outer = js_check_open_scope(c);
	struct js_checked unused = { .has_simple_parameters = true };

	if (js_check_take(c, '='))
		js_check_assignment(c, true);
	else
		js_check_body(c, JS_PARSE_FUNC_CLASS_STATIC_INIT, &unused);
	js_check_bind_this(c, &unused);
	js_check_close_scope(c, outer);
	frame.inner_bytes += c->frame.inner_bytes;
	frame.height = max_int(frame.height, c->frame.height);
	c->frame = frame;
}

/* @constructor is the type that the class's constructor has, and is zeroed when one is met. */
static void js_check_member(struct js_checker *c, int *constructor)
{
	bool is_static = js_check_take(c, TOK_STATIC);
	int type, kind, name;

	if (is_static && c->scanner.token == '{')
		return js_check_initializer(c);
	name = js_check_method_head(c, &type, &kind);
	js_check_require(c, name != JS_NAME_PROTOTYPE && name != JS_NAME_EVAL &&
				    abs(name) != JS_NAME_PRIVATE_CONSTRUCTOR);
	if (name == JS_NAME_CONSTRUCTOR) {
		js_check_require(c, *constructor && !is_static && c->scanner.token == '(' &&
					    type == JS_PARSE_FUNC_METHOD && kind == JS_FUNC_NORMAL);
		type = *constructor;
		*constructor = 0;
	} else if (name < 0 && type == JS_PARSE_FUNC_METHOD) {
		js_check_declare(c, -name, JS_BIND_LEXICAL);
	} else if (name < 0) {
		js_check_declare(c, -name,
				 JS_BIND_ACCESSOR + (type == JS_PARSE_FUNC_SETTER) + 2 * is_static);
	}
	if (c->scanner.token == '(')
		return js_check_function(c, type, kind, JS_NAME_NONE);
	if (c->scanner.token == '=')
		js_check_initializer(c);
	js_check_semicolon(c);
}

static void js_check_class(struct js_checker *c, bool is_declaration)
{
	int constructor = JS_PARSE_FUNC_CLASS_CONSTRUCTOR;
	struct js_check_scope outer, own;

	if (!js_check_enter(c))
		return;
	js_check_next(c);
	if (is_declaration) {
		js_check_require(c, c->scanner.token == TOK_IDENT);
		js_check_declare(c, c->name, JS_BIND_LEXICAL);
	}
	outer = js_check_open_scope(c);
	if (c->scanner.token == TOK_IDENT)
		js_check_binding(c, JS_BIND_LEXICAL);
	if (js_check_take(c, TOK_EXTENDS)) {
		js_check_postfix(c, true);
		constructor = JS_PARSE_FUNC_DERIVED_CLASS_CONSTRUCTOR;
	}
	own = js_check_open_scope(c);
	js_check_declare(c, JS_NAME_FIELDS_INIT, JS_BIND_LEXICAL);
	js_check_expect(c, '{');
	while (js_check_before(c, '}')) {
		if (!js_check_take(c, ';'))
			js_check_member(c, &constructor);
	}
	js_check_close_scope(c, own);
	js_check_close_scope(c, outer);
	js_check_expect(c, '}');
	c->depth--;
}

static void js_free_checker(JSContext *ctx, struct js_checker *c)
{
	if (!c)
		return;
	for (int i = 0; i < c->names.count; i++)
		JS_FreeAtom(ctx, c->names.all[i].atom);
	js_free(ctx, c->slots);
	js_free(ctx, c->names.all);
	js_free(ctx, c->lexicals.all);
	js_free(ctx, c->vars.all);
	js_free(ctx, c->uses.all);
	js_free(ctx, c->free.all);
	js_free(ctx, c->functions.all);
	js_free(ctx, c);
}

static struct js_checker *js_new_checker(JSParseState *s)
{
	struct js_checker *c = js_mallocz(s->ctx, sizeof(*c));

	if (!c)
		return NULL;
	c->parser = s;
	if (js_check_init_names(c))
		return c;
	js_free_checker(s->ctx, c);
	JS_ThrowOutOfMemory(s->ctx);
	return NULL;
}

static void js_check_afresh(struct js_checker *c, JSFunctionDef *fd)
{
	c->functions.count = c->next_function = c->free.count = c->uses.count = 0;
	c->frame.may = (fd->new_target_allowed ? JS_MAY_NEW_TARGET : 0) |
		       (fd->arguments_allowed ? JS_MAY_ARGUMENTS : 0) |
		       (fd->super_allowed ? JS_MAY_SUPER : 0) |
		       (fd->super_call_allowed ? JS_MAY_SUPER_CALL : 0);
	js_scan_start(&c->scanner, c->parser);
	if (c->scanner.token == TOK_IDENT)
		js_check_name_token(c);
	js_check_function(c, fd->func_type, fd->func_kind, JS_NAME_NONE);
}

static const struct js_checked *js_check(JSParseState *s, JSFunctionDef *fd)
{
	static const struct js_checked unknown;
	uint32_t start = s->token.ptr - s->buf_start;
	struct js_checker *c = s->checker;

	while (c && c->next_function < c->functions.count &&
	       c->functions.all[c->next_function].start < start)
		c->next_function++;
	if (!c || c->next_function == c->functions.count) {
		if (!c || c->names.count > JS_CHECK_STALE_NAMES) {
			js_free_checker(s->ctx, c);
			c = s->checker = js_new_checker(s);
		}
		if (!c)
			return NULL;
		js_check_afresh(c, fd);
	}
	if (c->threw)
		return NULL;
	if (!c->functions.count || c->functions.all[c->next_function].start != start)
		return &unknown;
	return &c->functions.all[c->next_function];
}
