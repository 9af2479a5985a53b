/* Reading SQL by its tokens. */
#include "store/sql_text.h"

#include "lib/compiler.h"

#define SPACES " \t\n\f\r"
#define DIGITS "0123456789"
#define BOM "\xef\xbb\xbf"
/* SQLite's parser gives up sooner. */
#define MAX_DEPTH 128

static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, SPACES);
		if (at[0] == '-' && at[1] == '-') {
			at = strchrnul(at, '\n');
		} else if (at[0] == '/' && at[1] == '*' && at[2]) {
			const char *end = strstr(at + 2, "*/");

			at = end ? end + 2 : at + strlen(at);
		} else if (!strncmp(at, BOM, strlen(BOM))) {
			at += strlen(BOM);
		} else {
			return at;
		}
	}
}

const char *sql_next_statement(const char *at)
{
	for (at = skip_blanks(at); *at == ';';)
		at = skip_blanks(at + 1);
	return at;
}

static bool is_in_word(char c)
{
	unsigned char lower = c | 0x20;

	return lower >= 0x80 || (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$';
}

static const char *skip_word(const char *at)
{
	while (is_in_word(*at))
		at++;
	return at;
}

static bool is_quote(char c)
{
	return c == '\'' || c == '"' || c == '`' || c == '[';
}

static const char *skip_quoted(const char *at)
{
	char close = *at == '[' ? ']' : *at;

	do {
		at = strchrnul(at + 1, close);
		at += !!*at;
	} while (close != ']' && *at == close);
	return at;
}

/* As in Tcl, a parameter's name may end with anything in parentheses. */
static const char *skip_parameter(const char *at)
{
	for (at = skip_word(at + 1); at[0] == ':' && at[1] == ':';)
		at = skip_word(at + 2);
	if (*at != '(')
		return at;
	at += strcspn(at, SPACES "\v)");
	return at + (*at == ')');
}

static const char *skip_token(const char *at)
{
	if (is_quote(*at))
		return skip_quoted(at);
	if (strchr("$@:#", *at))
		return skip_parameter(at);
	if (*at == '?')
		return at + 1 + strspn(at + 1, DIGITS);
	if (at[0] == '0' && (at[1] | 0x20) == 'x')
		return at + 2 + strspn(at + 2, DIGITS "abcdefABCDEF");
	return is_in_word(*at) ? skip_word(at) : at + 1;
}

static bool is(struct weft_str token, const char *word)
{
	return weft_str_iequal(token, weft_str_of(word));
}

static bool ends_tables(struct weft_str token)
{
	static const char *const words[] = { "WHERE",  "GROUP",	 "ORDER", "HAVING",    "LIMIT",
					     "SELECT", "VALUES", "SET",	  "RETURNING", ";" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (is(token, words[i]))
			return true;
	}
	return false;
}

/* A virtual table called "_cf" would keep its data in "_cf_data". */
static bool is_reserved(struct weft_str token)
{
	bool quoted = is_quote(*token.data);

	return sql_is_reserved(token.data + quoted) ||
	       (token.len == 3 + 2U * quoted && !strncasecmp(token.data + quoted, "_cf", 3));
}

bool sql_names_reserved(const char *at, const char *end)
{
	/* For each open parenthesis, whether a comma there is followed by a table. */
	bool in_tables[MAX_DEPTH] = { false }, wants_table = false;
	struct weft_str token, before = { 0 };
	size_t depth = 0;

	for (; (at = skip_blanks(at)) < end && *at; at += token.len, before = token) {
		bool is_table = wants_table;

		token = (struct weft_str){ at, skip_token(at) - at };
		if (is_table && is_reserved(token))
			return true;
		wants_table = false;
		if (is(token, "(")) {
			if (++depth == MAX_DEPTH)
				return true;
			wants_table = in_tables[depth] = is_table;
		} else if (is(token, ")")) {
			depth -= !!depth;
		} else if (is(token, ",") || is(token, ".")) {
			wants_table = in_tables[depth];
		} else if ((is(token, "FROM") && !is(before, "DISTINCT")) || is(token, "JOIN")) {
			wants_table = in_tables[depth] = true;
		} else if (is(token, "REFERENCES") || (is(token, "TO") && is(before, "RENAME"))) {
			wants_table = true;
		} else if (ends_tables(token)) {
			in_tables[depth] = false;
		}
	}
	return false;
}
