/* Finding where tokens lie. Lines are counted exactly as next_token() counts them. */

static inline const uint8_t *js_skip_spaces(const uint8_t *p, const uint8_t *end)
{
	while (end - p >= 8 && !is_be()) {
		uint64_t others = get_u64(p) ^ 0x2020202020202020;

		if (others)
			return p + __builtin_ctzll(others) / 8;
		p += 8;
	}
	while (*p == ' ')
		p++;
	return p;
}

static inline const uint8_t *js_skip_word(const uint8_t *p)
{
#pragma GCC unroll 4
	while (js_char_kinds[*p] & JS_CHAR_WORD)
		p++;
	return p;
}

static inline const uint8_t *js_skip_to(const uint8_t *p, int kinds)
{
#pragma GCC unroll 4
	while (!(js_char_kinds[*p] & kinds))
		p++;
	return p;
}

static void js_scan_start(struct js_scanner *scanner, const JSParseState *s)
{
	*scanner = (struct js_scanner){
		.at = s->token.ptr,
		.end = s->buf_end,
		.line = s->token.line_num,
		.line_start = s->token.line_start,
		.has_html_comments = s->allow_html_comments,
	};
	js_scan(scanner);
}

static void js_scanned(struct js_scanner *scanner, int token, const uint8_t *end)
{
	scanner->token = token;
	scanner->at = end;
}

static inline __attribute__((always_inline)) bool js_token_reads(const struct js_scanner *scanner,
								 const char *word)
{
	return scanner->at - scanner->start == (ptrdiff_t)strlen(word) &&
	       !memcmp(scanner->start, word, strlen(word));
}

static void js_scan_fail(struct js_scanner *scanner)
{
	scanner->is_odd = true;
	js_scanned(scanner, TOK_EOF, scanner->end);
}

/* @p is at a CR or LF. */
static inline const uint8_t *js_scan_newline(struct js_scanner *scanner, const uint8_t *p)
{
	p += 1 + (p[0] == '\r' && p[1] == '\n');
	scanner->line++;
	return scanner->line_start = p;
}

/* The separators of lines and paragraphs end a line in some places only, so they are odd. */
static uint32_t js_scan_character(struct js_scanner *scanner, const uint8_t **pp)
{
	const uint8_t *p = *pp;
	uint32_t c = utf8_decode(p, pp);

	scanner->is_odd |= (*p >= 0x80 && *pp == p + 1) || c == CP_LS || c == CP_PS;
	return c;
}

static const uint8_t *js_scan_line_comment(struct js_scanner *scanner, const uint8_t *p)
{
	for (;;) {
		uint32_t c;

		p = js_skip_to(p, JS_CHAR_BREAK);
		if (*p == '\n' || *p == '\r' || p == scanner->end)
			return p;
		c = js_scan_character(scanner, &p);
		if (c == CP_LS || c == CP_PS)
			return p;
	}
}

static const uint8_t *js_scan_block_comment(struct js_scanner *scanner, const uint8_t *p)
{
	for (;;) {
		while (*p != '*' && !(js_char_kinds[*p] & JS_CHAR_BREAK))
			p++;
		if (*p == '*') {
			if (*++p == '/')
				return p + 1;
		} else if (*p == '\n' || *p == '\r') {
			scanner->is_odd |= p[0] == '\r' && p[1] != '\n';
			scanner->after_newline = true;
			p = js_scan_newline(scanner, p);
		} else if (p == scanner->end) {
			scanner->is_odd = true;
			return p;
		} else {
			js_scan_character(scanner, &p);
		}
	}
}

/* @p is after a backslash, and not at the end of the text. */
static const uint8_t *js_scan_escape(struct js_scanner *scanner, const uint8_t *p)
{
	const uint8_t *after = p;

	if (*p == '\n' || *p == '\r')
		return js_scan_newline(scanner, p);
	if (*p == 'x' || *p == 'u') {
		if (lre_parse_escape(&after, true) >= 0)
			return after;
		scanner->is_odd = true;
	}
	scanner->is_odd |= is_digit(*p) && (*p != '0' || is_digit(p[1]));
	js_scan_character(scanner, &p);
	return p;
}

static void js_scan_quoted(struct js_scanner *scanner, const uint8_t *p, int quote)
{
	for (;;) {
		p = js_skip_to(p, JS_CHAR_QUOTING);
		if (*p == quote)
			return js_scanned(scanner, quote == '`' ? TOK_TEMPLATE : TOK_STRING, p + 1);
		if (p == scanner->end)
			return js_scan_fail(scanner);
		if (*p == '\\' && p + 1 < scanner->end) {
			p = js_scan_escape(scanner, p + 1);
		} else if (*p == '\n' || *p == '\r') {
			if (quote != '`')
				return js_scan_fail(scanner);
			p = js_scan_newline(scanner, p);
		} else if (quote == '`' && p[0] == '$' && p[1] == '{') {
			return js_scanned(scanner, TOK_TEMPLATE, p + 2);
		} else {
			js_scan_character(scanner, &p);
		}
	}
}

static void js_scan_template(struct js_scanner *scanner)
{
	js_scan_quoted(scanner, scanner->at, '`');
}

/* The rest of a word, which may have escapes and any script's letters. */
static no_inline const uint8_t *js_scan_rare_word(struct js_scanner *scanner, const uint8_t *p)
{
	for (;;) {
		const uint8_t *next = p + 1;
		int c;

		if (p[0] == '\\' && p[1] == 'u') {
			c = lre_parse_escape(&next, true);
			scanner->is_odd = true;
		} else {
			c = utf8_decode(p, &next);
		}
		if (c < 0 || !lre_js_is_ident_next(c))
			return p;
		p = next;
	}
}

static inline const uint8_t *js_scan_word(struct js_scanner *scanner, const uint8_t *p)
{
	p = js_skip_word(p);
	return unlikely(*p >= 0x80 || *p == '\\') ? js_scan_rare_word(scanner, p) : p;
}

static const uint8_t *js_scan_regexp(struct js_scanner *scanner)
{
	const uint8_t *p = scanner->start + 1;
	bool in_class = false;

	while (*p != '/' || in_class) {
		if (*p == '\\')
			p++;
		else if (*p == '[' || *p == ']')
			in_class = *p == '[';
		if (!(js_char_kinds[*p] & JS_CHAR_BREAK)) {
			p++;
		} else if (*p == '\n' || *p == '\r' || p == scanner->end) {
			js_scan_fail(scanner);
			return scanner->end;
		} else {
			js_scan_character(scanner, &p);
		}
	}
	js_scanned(scanner, TOK_REGEXP, js_scan_word(scanner, p + 1));
	return p + 1;
}

/* At least one digit is due. */
static const uint8_t *js_scan_digits(struct js_scanner *scanner, const uint8_t *p, int radix)
{
	scanner->is_odd |= js_to_digit(*p) >= radix;
	while (js_to_digit(*p) < radix)
		p += 1 + (p[1] == '_' && js_to_digit(p[2]) < radix);
	return p;
}

static void js_scan_number(struct js_scanner *scanner, const uint8_t *p)
{
	/* A BigInt that is longer may be too large. */
	const int max_digits = 1000;
	int mark = *p == '0' ? p[1] | 0x20 : 0;
	int radix = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
	const uint8_t *whole;

	if (radix != 10) {
		p = whole = js_scan_digits(scanner, p + 2, radix);
	} else {
		scanner->is_odd |= *p == '0' && (is_digit(p[1]) || p[1] == '_');
		p = whole = *p == '.' ? p : js_scan_digits(scanner, p, 10);
		if (*p == '.')
			p = is_digit(p[1]) ? js_scan_digits(scanner, p + 1, 10) : p + 1;
		if ((*p | 0x20) == 'e')
			p = js_scan_digits(scanner, p + 1 + (p[1] == '+' || p[1] == '-'), 10);
	}
	p += p == whole && *p == 'n';
	js_scanned(scanner, TOK_NUMBER, js_scan_word(scanner, p));
	scanner->is_odd |= scanner->at != p || p - scanner->start > max_digits ||
			   (*p == '.' && (radix != 10 || p[-1] == 'n'));
}

/* An operator that @p ends, unless a '=' follows. */
static inline void js_scan_operator(struct js_scanner *scanner, const uint8_t *p, int alone,
				    int with_equals)
{
	js_scanned(scanner, p[1] == '=' ? with_equals : alone, p + 1 + (p[1] == '='));
}

static bool js_is_html_comment(const struct js_scanner *scanner, const uint8_t *p)
{
	return scanner->has_html_comments &&
	       (p[0] == '<' ? p[1] == '!' && p[2] == '-' && p[3] == '-' :
			      p[1] == '-' && p[2] == '>' && scanner->after_newline);
}

/* Return: NULL once there is a token, or else the end of the blank that was at @p. */
static no_inline const uint8_t *js_scan_other(struct js_scanner *scanner, const uint8_t *p)
{
	const uint8_t *next = p;
	uint32_t c = *p;

	switch (c) {
	case '\r':
		scanner->after_newline = true;
		return js_scan_newline(scanner, p);
	case '\t':
	case '\v':
	case '\f':
		while (*++p == '\t')
			;
		return p;
	case '"':
	case '\'':
	case '`':
		js_scan_quoted(scanner, p + 1, c);
		break;
	case '0' ... '9':
		js_scan_number(scanner, p);
		break;
	case '.':
		if (is_digit(p[1]))
			js_scan_number(scanner, p);
		else if (p[1] == '.' && p[2] == '.')
			js_scanned(scanner, TOK_ELLIPSIS, p + 3);
		else
			js_scanned(scanner, c, p + 1);
		break;
	case '/':
		if (p[1] == '/')
			return js_scan_line_comment(scanner, p + 2);
		if (p[1] == '*')
			return js_scan_block_comment(scanner, p + 2);
		js_scan_operator(scanner, p, c, TOK_DIV_ASSIGN);
		break;
	case '=':
		if (p[1] == '=')
			js_scan_operator(scanner, p + 1, TOK_EQ, TOK_STRICT_EQ);
		else
			js_scanned(scanner, p[1] == '>' ? TOK_ARROW : '=', p + 1 + (p[1] == '>'));
		break;
	case '!':
		if (p[1] == '=')
			js_scan_operator(scanner, p + 1, TOK_NEQ, TOK_STRICT_NEQ);
		else
			js_scanned(scanner, c, p + 1);
		break;
	case '-':
	case '<':
		if (unlikely(js_is_html_comment(scanner, p))) {
			scanner->is_odd = true;
			return js_scan_line_comment(scanner, p);
		}
		if (c == '-' && p[1] == '-')
			js_scanned(scanner, TOK_DEC, p + 2);
		else if (c == '-')
			js_scan_operator(scanner, p, c, TOK_MINUS_ASSIGN);
		else if (p[1] == '<')
			js_scan_operator(scanner, p + 1, TOK_SHL, TOK_SHL_ASSIGN);
		else
			js_scan_operator(scanner, p, c, TOK_LTE);
		break;
	case '+':
		if (p[1] == '+')
			js_scanned(scanner, TOK_INC, p + 2);
		else
			js_scan_operator(scanner, p, c, TOK_PLUS_ASSIGN);
		break;
	case '>':
		if (p[1] != '>')
			js_scan_operator(scanner, p, c, TOK_GTE);
		else if (p[2] != '>')
			js_scan_operator(scanner, p + 1, TOK_SAR, TOK_SAR_ASSIGN);
		else
			js_scan_operator(scanner, p + 2, TOK_SHR, TOK_SHR_ASSIGN);
		break;
	case '*':
		if (p[1] == '*')
			js_scan_operator(scanner, p + 1, TOK_POW, TOK_POW_ASSIGN);
		else
			js_scan_operator(scanner, p, c, TOK_MUL_ASSIGN);
		break;
	case '&':
		if (p[1] == '&')
			js_scan_operator(scanner, p + 1, TOK_LAND, TOK_LAND_ASSIGN);
		else
			js_scan_operator(scanner, p, c, TOK_AND_ASSIGN);
		break;
	case '|':
		if (p[1] == '|')
			js_scan_operator(scanner, p + 1, TOK_LOR, TOK_LOR_ASSIGN);
		else
			js_scan_operator(scanner, p, c, TOK_OR_ASSIGN);
		break;
	case '%':
		js_scan_operator(scanner, p, c, TOK_MOD_ASSIGN);
		break;
	case '^':
		js_scan_operator(scanner, p, c, TOK_XOR_ASSIGN);
		break;
	case '?':
		if (p[1] == '?')
			js_scan_operator(scanner, p + 1, TOK_DOUBLE_QUESTION_MARK,
					 TOK_DOUBLE_QUESTION_MARK_ASSIGN);
		else if (p[1] == '.' && !is_digit(p[2]))
			js_scanned(scanner, TOK_QUESTION_MARK_DOT, p + 2);
		else
			js_scanned(scanner, c, p + 1);
		break;
	case '#':
		scanner->is_odd |= !lre_js_is_ident_first(utf8_decode(p + 1, &next));
		js_scanned(scanner, TOK_PRIVATE_NAME, js_scan_word(scanner, p + 1));
		break;
	default:
		if (p == scanner->end) {
			js_scanned(scanner, TOK_EOF, p);
			break;
		}
		c = js_scan_character(scanner, &next);
		scanner->after_newline |= c == CP_LS || c == CP_PS;
		if (c >= 0x80 && lre_is_space(c))
			return next;
		js_scanned(scanner, TOK_IDENT, js_scan_rare_word(scanner, p));
		scanner->is_odd |= !lre_js_is_ident_first(c);
		if (scanner->at == p)
			js_scan_fail(scanner);
	}
	return NULL;
}

static inline __attribute__((always_inline)) void js_scan_inline(struct js_scanner *scanner)
{
	const uint8_t *p = scanner->at;

	scanner->after_newline = false;
	do {
		int kinds;

		p += *p == ' ';
		kinds = js_char_kinds[*p];
		scanner->start = p;
		if (kinds & JS_CHAR_SINGLE)
			return js_scanned(scanner, *p, p + 1);
		if ((kinds & (JS_CHAR_WORD | JS_CHAR_DIGIT)) == JS_CHAR_WORD)
			return js_scanned(scanner, TOK_IDENT, js_scan_word(scanner, p + 1));
		if (*p == '\n') {
			scanner->after_newline = true;
			p = js_skip_spaces(js_scan_newline(scanner, p), scanner->end);
		} else if (*p != ' ') {
			p = js_scan_other(scanner, p);
		}
	} while (p);
}

static void js_scan(struct js_scanner *scanner)
{
	js_scan_inline(scanner);
}
