/*
 * JSON with comments and trailing commas, as a tree.
 *
 * json-c keeps no places, which every message about a config needs. So the brackets are walked
 * here, and json-c reads each string, number and literal between them.
 */
#include <json-c/json_tokener.h>
#include <math.h>
#include <stdlib.h>
#include <weft/buf.h>

#include "host/config/tree.h"
#include "lib/compiler.h"

#define LONGEST_SHOWN 40

/* @token is the last that json-c was given, with a NUL after it. */
struct scanner {
	struct tree *tree;
	const char *at;
	int line;
	struct json_tokener *tokener;
	struct weft_buf token;
};

static bool parse_value(struct scanner *scanner, struct tree_value *value);

static void advance(struct scanner *scanner, const char *to)
{
	for (; scanner->at < to; scanner->at++)
		scanner->line += *scanner->at == '\n';
}

/* Return: false if a comment has no end. */
static bool skip_blanks(struct scanner *scanner)
{
	for (;;) {
		const char *end;

		advance(scanner, scanner->at + strspn(scanner->at, " \t\n"));
		if (!strncmp(scanner->at, "//", 2)) {
			scanner->at = strchrnul(scanner->at, '\n');
			continue;
		}
		if (strncmp(scanner->at, "/*", 2) != 0)
			return true;
		end = strstr(scanner->at + 2, "*/");
		if (!end)
			return tree_fail(scanner->tree, scanner->line, "this comment has no '*/'");
		advance(scanner, end + 2);
	}
}

static bool take(struct scanner *scanner, char mark)
{
	if (*scanner->at != mark)
		return false;
	scanner->at++;
	return true;
}

/* The length of the string or the word that starts at @text. A string ends with its line at most. */
static size_t token_len(const char *text)
{
	size_t len = 1;

	if (*text != '"')
		return strcspn(text, " \t\n,:[]{}\"/");
	while (text[len] && text[len] != '"' && text[len] != '\n')
		len += text[len] == '\\' && text[len + 1] && text[len + 1] != '\n' ? 2 : 1;
	return len + (text[len] == '"');
}

/* A string may be a secret, and so may what follows an equals sign, so neither is shown. */
static bool expected(struct scanner *scanner, const char *what)
{
	size_t len = min(token_len(scanner->at), strcspn(scanner->at, "=")) ?: 1;

	if (!*scanner->at)
		return tree_fail(scanner->tree, scanner->line, "expected %s, but the file ends",
				 what);
	if (*scanner->at == '"' || len > LONGEST_SHOWN)
		return tree_fail(scanner->tree, scanner->line, "expected %s", what);
	return tree_fail(scanner->tree, scanner->line, "expected %s, not '%.*s'", what, (int)len,
			 scanner->at);
}

/* @scalar, which is NULL for null, is the caller's to put. */
static bool take_scalar(struct scanner *scanner, struct json_object **scalar)
{
	size_t len = token_len(scanner->at);
	enum json_tokener_error error;

	scanner->token.len = 0;
	weft_buf_add(&scanner->token, scanner->at, len);
	if (!weft_buf_cstr(&scanner->token)) {
		scanner->tree->out_of_memory = true;
		return false;
	}
	json_tokener_reset(scanner->tokener);
	*scalar = json_tokener_parse_ex(scanner->tokener, scanner->token.data, (int)len + 1);
	error = json_tokener_get_error(scanner->tokener);
	if (error == json_tokener_success) {
		scanner->at += len;
		return true;
	}
	if (*scanner->at != '"')
		return expected(scanner, "a value, such as a string in double quotes");
	return tree_fail(scanner->tree, scanner->line, "%s",
			 error == json_tokener_error_parse_eof ?
				 "this string has no closing quote on its line" :
				 "this string has a bad escape; write '\\\\' for a backslash");
}

static bool parse_scalar(struct scanner *scanner, struct tree_value *value)
{
	struct json_object *scalar;
	bool ok = true;

	if (!take_scalar(scanner, &scalar))
		return false;
	if (json_object_is_type(scalar, json_type_string)) {
		ok = tree_set_text(scanner->tree, value, json_object_get_string(scalar),
				   json_object_get_string_len(scalar));
	} else if (json_object_is_type(scalar, json_type_boolean)) {
		value->type = TREE_BOOL;
		value->number = json_object_get_boolean(scalar);
	} else if (scalar) {
		/* json-c would clamp a long integer to 64 bits, where JavaScript rounds it. */
		value->type = TREE_NUMBER;
		value->number = strtod(scanner->token.data, NULL);
		ok = isfinite(value->number) ||
		     tree_fail(scanner->tree, scanner->line, "a number must be finite");
	}
	json_object_put(scalar);
	return ok;
}

static struct tree_value *begin_member(struct scanner *scanner, struct tree_value *object)
{
	struct tree_value *member;
	struct json_object *name;

	if (*scanner->at != '"') {
		expected(scanner, "a name in double quotes, or '}'");
		return NULL;
	}
	if (!take_scalar(scanner, &name))
		return NULL;
	member = tree_add(scanner->tree, object, json_object_get_string(name),
			  json_object_get_string_len(name), scanner->line);
	json_object_put(name);
	if (!member || !skip_blanks(scanner))
		return NULL;
	return take(scanner, ':') || expected(scanner, "':' after the name") ? member : NULL;
}

static bool parse_children(struct scanner *scanner, struct tree_value *parent, char closer)
{
	parent->type = closer == '}' ? TREE_OBJECT : TREE_ARRAY;
	while (skip_blanks(scanner)) {
		struct tree_value *child;

		if (take(scanner, closer))
			return true;
		child = closer == '}' ? begin_member(scanner, parent) :
					tree_add(scanner->tree, parent, NULL, 0, scanner->line);
		if (!child || !parse_value(scanner, child) || !skip_blanks(scanner))
			return false;
		if (!take(scanner, ',') && *scanner->at != closer)
			return expected(scanner, closer == '}' ? "',' or '}' after the last value" :
								 "',' or ']' after the last value");
	}
	return false;
}

static bool parse_value(struct scanner *scanner, struct tree_value *value)
{
	if (!skip_blanks(scanner))
		return false;
	if (take(scanner, '{'))
		return parse_children(scanner, value, '}');
	if (take(scanner, '['))
		return parse_children(scanner, value, ']');
	return parse_scalar(scanner, value);
}

bool tree_parse_jsonc(struct tree *tree, const char *text)
{
	struct scanner scanner = { tree, text, .line = 1, .tokener = json_tokener_new() };
	bool ok;

	if (!scanner.tokener) {
		tree->out_of_memory = true;
		return false;
	}
	json_tokener_set_flags(scanner.tokener, JSON_TOKENER_STRICT);
	ok = skip_blanks(&scanner) && tree_add(tree, NULL, NULL, 0, scanner.line) &&
	     parse_value(&scanner, tree->root) && skip_blanks(&scanner) &&
	     (!*scanner.at || expected(&scanner, "the end of the file"));
	json_tokener_free(scanner.tokener);
	weft_buf_free(&scanner.token);
	return ok;
}
