/* Telling a pattern from a division by the tokens before it. */

static inline enum js_expectation js_settle_expectation(enum js_expectation expected,
							const struct js_scanner *scanner)
{
	switch (expected) {
	case JS_EXPECT_AFTER_ARROW:
		return scanner->token == '{' ? JS_EXPECT_STATEMENT : JS_EXPECT_OPERAND;
	case JS_EXPECT_AFTER_ASYNC:
		return js_token_reads(scanner, "function") && !scanner->after_newline ?
			       JS_EXPECT_OPERAND :
			       JS_EXPECT_OPERATOR;
	case JS_EXPECT_AFTER_AWAIT:
		return JS_EXPECT_OPERAND;
	case JS_EXPECT_AFTER_LET:
		return scanner->token == TOK_IDENT ? JS_EXPECT_OPERAND : JS_EXPECT_OPERATOR;
	case JS_EXPECT_AFTER_RETURN:
	case JS_EXPECT_AFTER_YIELD:
		return scanner->after_newline ? JS_EXPECT_STATEMENT : JS_EXPECT_OPERAND;
	default:
		return expected;
	}
}

static inline enum js_expectation js_follow_word(const struct js_scanner *scanner,
						 enum js_expectation expected,
						 struct js_bracket *bracket)
{
#define IS(word) js_token_reads(scanner, word)
	if (expected == JS_EXPECT_PROPERTY || scanner->at - scanner->start == 1)
		return JS_EXPECT_OPERATOR;
	if (IS("in") || IS("new") || IS("var") || IS("case") || IS("void") || IS("const") ||
	    IS("throw") || IS("delete") || IS("typeof") || IS("extends") || IS("instanceof"))
		return JS_EXPECT_OPERAND;
	if (IS("do") || IS("else") || IS("break") || IS("continue") || IS("debugger"))
		return JS_EXPECT_STATEMENT;
	if (IS("if") || IS("for") || IS("with") || IS("while"))
		return JS_EXPECT_CONDITION;
	if (IS("of") && expected == JS_EXPECT_OPERATOR && !bracket->has_statements)
		return JS_EXPECT_OPERAND;
	if (IS("async") && expected == JS_EXPECT_OPERAND)
		return JS_EXPECT_AFTER_ASYNC;
	if (IS("await"))
		return expected == JS_EXPECT_CONDITION ? expected : JS_EXPECT_AFTER_AWAIT;
	if (IS("let"))
		return JS_EXPECT_AFTER_LET;
	if (IS("return"))
		return JS_EXPECT_AFTER_RETURN;
	if (IS("yield"))
		return JS_EXPECT_AFTER_YIELD;
	bracket->bodies += expected == JS_EXPECT_OPERAND && (IS("function") || IS("class"));
	return JS_EXPECT_OPERATOR;
#undef IS
}

static inline enum js_expectation js_bracket_start(const struct js_bracket *bracket)
{
	return bracket->has_statements ? JS_EXPECT_STATEMENT : JS_EXPECT_OPERAND;
}

static inline struct js_bracket js_open_bracket(int token, enum js_expectation expected,
						struct js_bracket *outer)
{
	struct js_bracket bracket = { .after = JS_EXPECT_OPERATOR };

	if (token == '(' && expected == JS_EXPECT_CONDITION)
		bracket.after = JS_EXPECT_STATEMENT;
	if (token != '{' || expected == JS_EXPECT_OPERAND)
		return bracket;
	bracket.has_statements = true;
	if (expected == JS_EXPECT_OPERATOR && outer->bodies)
		outer->bodies--;
	else
		bracket.after = JS_EXPECT_STATEMENT;
	return bracket;
}

static bool js_starts_pattern(struct js_grammar *grammar, const struct js_scanner *scanner,
			      enum js_expectation expected)
{
	/* No division can follow `var a` or `break a`, so a pattern on the next line may. */
	bool may_start_statement = expected == JS_EXPECT_OPERATOR && scanner->after_newline &&
				   grammar->bracket.has_statements;
	bool is_guess = may_start_statement || grammar->expected == JS_EXPECT_AFTER_AWAIT ||
			grammar->expected == JS_EXPECT_AFTER_YIELD;

	grammar->has_guessed |= is_guess;
	return (expected != JS_EXPECT_OPERATOR) != (is_guess && grammar->is_contrary);
}

static inline void js_follow_token(struct js_grammar *grammar, struct js_scanner *scanner,
				   struct js_bracket *outer)
{
	enum js_expectation expected = js_settle_expectation(grammar->expected, scanner);
	enum js_expectation next = JS_EXPECT_OPERAND;
	struct js_bracket *bracket = &grammar->bracket;

	switch (scanner->token) {
	case TOK_IDENT:
		next = js_follow_word(scanner, expected, bracket);
		break;
	case TOK_TEMPLATE:
		if (scanner->at[-1] == '`') {
			next = JS_EXPECT_OPERATOR;
			break;
		}
		/* fall through */
	case '(':
	case '[':
	case '{':
		*outer = *bracket;
		*bracket = js_open_bracket(scanner->token, expected, outer);
		next = js_bracket_start(bracket);
		break;
	case ')':
	case ']':
	case '}':
		next = bracket->after;
		break;
	case '/':
	case TOK_DIV_ASSIGN:
		if (!js_starts_pattern(grammar, scanner, expected))
			break;
		js_scan_regexp(scanner);
		/* fall through */
	case TOK_NUMBER:
	case TOK_STRING:
	case TOK_PRIVATE_NAME:
		next = JS_EXPECT_OPERATOR;
		break;
	case TOK_INC:
	case TOK_DEC:
		if (expected == JS_EXPECT_OPERATOR && !scanner->after_newline)
			next = expected;
		break;
	case '.':
	case TOK_QUESTION_MARK_DOT:
		next = JS_EXPECT_PROPERTY;
		break;
	case TOK_ARROW:
		next = JS_EXPECT_AFTER_ARROW;
		break;
	case '?':
		bracket->questions++;
		break;
	case ':':
		if (bracket->questions)
			bracket->questions--;
		else
			next = js_bracket_start(bracket);
		break;
	case ';':
		next = js_bracket_start(bracket);
		break;
	}
	grammar->expected = next;
}
