/* Finding a bracket's partner without parsing. */

/* A shorter span is scanned again more cheaply than it is remembered. */
#define JS_MIN_KNOWN_SPAN 96
/* The parser runs out of stack long before this. */
#define JS_MAX_OPEN_SPANS 65536

static void js_free_spans(JSContext *ctx, struct js_spans *spans)
{
	js_free(ctx, spans->known);
	js_free(ctx, spans->open);
	js_index_free(ctx, &spans->index);
}

static uint64_t js_span_key(const void *spans, int i)
{
	return ((const struct js_span *)spans)[i].start;
}

static void js_remember_span(JSParseState *s, struct js_span span)
{
	struct js_spans *spans = &s->spans;

	if (!js_resize_array(s->ctx, (void **)&spans->known, sizeof(span), &spans->known_size,
			     spans->known_count + 1))
		spans->known[spans->known_count++] = span;
}

static bool js_closes(int token, int opener)
{
	return token == (opener == '(' ? ')' : opener == '[' ? ']' : '}');
}

static struct js_span js_scan_span(JSParseState *s, struct js_scanner scanner,
				   struct js_grammar *grammar)
{
	const uint8_t *text = s->buf_start;
	struct js_span span = { .start = scanner.start - text }, closed;
	struct js_spans *spans = &s->spans;
	struct js_bracket outer = {};
	int depth = 0;

	/* Whatever stops the script here stops it again at the parser's next poll. */
	while (depth < JS_MAX_OPEN_SPANS && !js_poll_interrupts(s->ctx)) {
		js_scan(&scanner);
		js_follow_token(grammar, &scanner, &outer);
		switch (scanner.token) {
		case ')':
		case ']':
		case '}':
			if (!js_closes(scanner.token, text[span.start]))
				goto unmatched;
			closed = span;
			closed.end = scanner.at - text;
			if (!depth)
				return closed;
			if (closed.end - closed.start >= JS_MIN_KNOWN_SPAN)
				js_remember_span(s, closed);
			span = spans->open[--depth].span;
			span.bits |= closed.bits & SKIP_HAS_ASSIGNMENT;
			grammar->bracket = spans->open[depth].bracket;
			if (text[closed.start] != '$')
				break;
			js_scan_template(&scanner);
			js_follow_token(grammar, &scanner, &outer);
			/* fall through */
		case TOK_TEMPLATE:
			if (scanner.token != TOK_TEMPLATE || scanner.at[-1] == '`')
				break;
			/* A substitution's span starts at its '$'. */
			scanner.start = scanner.at - 2;
			/* fall through */
		case '(':
		case '[':
		case '{':
			if (js_resize_array(s->ctx, (void **)&spans->open, sizeof(*spans->open),
					    &spans->open_size, depth + 1))
				goto unmatched;
			spans->open[depth++] = (struct js_open_span){ span, outer };
			span = (struct js_span){ .start = scanner.start - text };
			break;
		case ';':
			span.bits |= SKIP_HAS_SEMI;
			break;
		case TOK_ELLIPSIS:
			span.bits |= SKIP_HAS_ELLIPSIS;
			break;
		case '=':
			span.bits |= SKIP_HAS_ASSIGNMENT;
			break;
		case TOK_EOF:
			goto unmatched;
		}
	}
unmatched:
	for (; depth; span = spans->open[--depth].span)
		js_remember_span(s, span);
	return span;
}

/* A wrong guess about a '/' matters only if it upsets the brackets, and then the other is tried. */
static struct js_span js_find_span(JSParseState *s, const struct js_scanner *scanner)
{
	int known_count = s->spans.known_count;

	for (bool is_contrary = false;; is_contrary = true) {
		struct js_grammar grammar = { JS_EXPECT_OPERAND, .is_contrary = is_contrary };
		struct js_span span = js_scan_span(s, *scanner, &grammar);

		if (span.end || is_contrary || !grammar.has_guessed)
			return span;
		s->spans.known_count = known_count;
	}
}

/* Moves @scanner from an opening bracket to the token after its partner. Return: SKIP_ bits. */
static int js_skip_span(JSParseState *s, struct js_scanner *scanner)
{
	struct js_spans *spans = &s->spans;
	int i = js_index_find(s->ctx, &spans->index, spans->known, spans->known_count, js_span_key,
			      scanner->start - s->buf_start, JS_INDEX_FIRST);
	struct js_span span = i < 0 ? js_find_span(s, scanner) : spans->known[i];

	scanner->at = span.end ? s->buf_start + span.end : scanner->end;
	js_scan(scanner);
	return span.bits;
}

static int js_parse_skip_parens_token(JSParseState *s, int *bits)
{
	struct js_scanner scanner;
	int found;

	js_scan_start(&scanner, s);
	found = js_skip_span(s, &scanner);
	if (bits)
		*bits = found;
	if (js_token_reads(&scanner, "in"))
		return TOK_IN;
	return js_token_reads(&scanner, "of") ? TOK_OF : scanner.token;
}

static bool js_starts_arrow(JSParseState *s, const struct js_scanner *from)
{
	struct js_scanner scanner = *from;

	/* Most parentheses show within a few tokens what they are. */
	do {
		js_scan(&scanner);
		if (scanner.token == TOK_IDENT)
			js_scan(&scanner);
	} while (scanner.token == ',');
	if (scanner.token == ')') {
		js_scan(&scanner);
	} else if (scanner.token == '=' || scanner.token == TOK_ELLIPSIS || scanner.token == '[' ||
		   scanner.token == '{') {
		scanner = *from;
		js_skip_span(s, &scanner);
	} else {
		return false;
	}
	return scanner.token == TOK_ARROW && !scanner.after_newline;
}

static bool js_parser_at_arrow(JSParseState *s)
{
	struct js_scanner scanner;

	js_scan_start(&scanner, s);
	return js_starts_arrow(s, &scanner);
}

/* True if the first element is a method or a constant, which no pattern has. */
static bool js_is_plainly_literal(struct js_scanner *scanner)
{
	if (scanner->token == '{') {
		js_scan(scanner);
		if (scanner->token != TOK_IDENT && scanner->token != TOK_STRING &&
		    scanner->token != TOK_NUMBER)
			return false;
		js_scan(scanner);
		if (scanner->token != ':')
			return scanner->token == '(' || scanner->token == TOK_IDENT;
	}
	js_scan(scanner);
	if (scanner->token != TOK_STRING && scanner->token != TOK_NUMBER)
		return false;
	js_scan(scanner);
	return scanner->token == ',' || scanner->token == ']' || scanner->token == '}';
}

static bool js_parser_at_pattern(JSParseState *s, int *bits)
{
	struct js_scanner scanner;

	js_scan_start(&scanner, s);
	return !js_is_plainly_literal(&scanner) && js_parse_skip_parens_token(s, bits) == '=';
}
