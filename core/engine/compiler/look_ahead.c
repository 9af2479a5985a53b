/* Finding a bracket's partner without parsing, and so guessing where a '/' starts a pattern. */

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

static bool js_add_span(JSContext *ctx, struct js_span **array, int *size, int count,
			struct js_span span)
{
	if (js_resize_array(ctx, (void **)array, sizeof(span), size, count + 1))
		return false;
	(*array)[count] = span;
	return true;
}

static void js_remember_span(JSParseState *s, struct js_span span)
{
	struct js_spans *spans = &s->spans;

	spans->known_count +=
		js_add_span(s->ctx, &spans->known, &spans->known_size, spans->known_count, span);
}

static bool js_word_is_among(const uint8_t *word, const char *words)
{
	const char *text = (const char *)word;

	while (*words) {
		size_t i = 0;

		while (words[i] != ' ' && words[i] == text[i])
			i++;
		if (words[i] == ' ' && !(js_char_kinds[word[i]] & JS_CHAR_WORD))
			return true;
		while (*words++ != ' ')
			;
	}
	return false;
}

static bool js_keyword_is_among(const JSParseState *s, const uint8_t *word, const char *words)
{
	return (word == s->buf_start || word[-1] != '.') && js_word_is_among(word, words);
}

/* @last starts the token before a '/'. If that closed a span, @before came before the span. */
static bool js_regexp_may_follow(const JSParseState *s, int token, const uint8_t *last,
				 const uint8_t *before)
{
	switch (token) {
	case TOK_IDENT:
		return js_keyword_is_among(s, last,
					   "return typeof case in of delete void throw new yield "
					   "await else do instanceof extends ");
	case ')':
		return js_keyword_is_among(s, before, "if while for with ");
	case '}':
		return *before == ')' || *before == ';' || *before == '{' || *before == '}' ||
		       js_keyword_is_among(s, before, "else finally ");
	case TOK_TEMPLATE:
	case TOK_NUMBER:
	case TOK_STRING:
	case TOK_REGEXP:
	case TOK_DEC:
	case TOK_INC:
	case TOK_PRIVATE_NAME:
	case ']':
		return false;
	default:
		return true;
	}
}

static bool js_closes(int token, int opener)
{
	return token == (opener == '(' ? ')' : opener == '[' ? ']' : '}');
}

static struct js_span js_scan_span(JSParseState *s, struct js_scanner *scanner)
{
	const uint8_t *text = s->buf_start, *last = scanner->start;
	struct js_span span = { .start = last - text, .before = last - text }, closed = span;
	struct js_spans *spans = &s->spans;
	int depth = 0, last_token = scanner->token;

	for (;; last = scanner->start, last_token = scanner->token) {
		/* Whatever stops the script here stops it again at the parser's next poll. */
		if (depth == JS_MAX_OPEN_SPANS || js_poll_interrupts(s->ctx))
			goto unmatched;
		js_scan(scanner);
		switch (scanner->token) {
		case ')':
		case ']':
		case '}':
			if (!js_closes(scanner->token, text[span.start]))
				goto unmatched;
			closed = span;
			closed.end = scanner->at - text;
			if (!depth)
				return closed;
			if (closed.end - closed.start >= JS_MIN_KNOWN_SPAN)
				js_remember_span(s, closed);
			span = spans->open[--depth];
			span.bits |= closed.bits & SKIP_HAS_ASSIGNMENT;
			if (text[closed.start] != '$')
				break;
			js_scan_template(scanner);
			/* fall through */
		case TOK_TEMPLATE:
			if (scanner->token != TOK_TEMPLATE || scanner->at[-1] == '`')
				break;
			/* A substitution's span starts at its '$'. */
			scanner->start = scanner->at - 2;
			scanner->token = '{';
			/* fall through */
		case '(':
		case '[':
		case '{':
			if (!js_add_span(s->ctx, &spans->open, &spans->open_size, depth, span))
				goto unmatched;
			depth++;
			span = (struct js_span){ .start = scanner->start - text,
						 .before = last - text };
			break;
		case '/':
		case TOK_DIV_ASSIGN:
			if (js_regexp_may_follow(s, last_token, last, text + closed.before))
				js_scan_regexp(scanner);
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
	for (; depth; span = spans->open[--depth])
		js_remember_span(s, span);
	return span;
}

/* Moves @scanner from an opening bracket to the token after its partner. Return: SKIP_ bits. */
static int js_skip_span(JSParseState *s, struct js_scanner *scanner)
{
	struct js_spans *spans = &s->spans;
	int i = js_index_find(s->ctx, &spans->index, spans->known, spans->known_count, js_span_key,
			      scanner->start - s->buf_start, JS_INDEX_FIRST);
	struct js_span span = i < 0 ? js_scan_span(s, scanner) : spans->known[i];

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
	if (scanner.token == TOK_IDENT && js_word_is_among(scanner.start, "in of "))
		return *scanner.start == 'i' ? TOK_IN : TOK_OF;
	return scanner.token;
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
