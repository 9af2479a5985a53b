/*
 * The variables in .dev.vars, .env and their relatives, with the meaning that the dotenv and
 * dotenv-expand packages give them in wrangler. A value may be a secret, so no message shows one.
 */
#include <errno.h>
#include <search.h>

#include "host/config/project_reader.h"

#define BLANKS " \t\f\v"
#define SPACES BLANKS "\n"
#define QUOTES "'\"`"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

/* @index is a tsearch() tree of the variables. Expanding has copied @copied bytes. */
struct dotenv {
	struct project_reader *reader;
	struct dotenv_variable *first, **end;
	void *index;
	size_t copied;
};

static struct dotenv_variable *find(const struct dotenv *dotenv, const char *name)
{
	struct dotenv_variable **found = tfind(&name, &dotenv->index, reader_compare_names);

	return found ? *found : NULL;
}

static void add_to_index(struct dotenv *dotenv, struct dotenv_variable *variable)
{
	if (!tsearch(variable, &dotenv->index, reader_compare_names))
		dotenv->reader->status = -ENOMEM;
}

/* A name that comes again keeps its first place in the list, and takes the later value. */
static void set(struct dotenv *dotenv, struct dotenv_variable given)
{
	struct dotenv_variable *variable = find(dotenv, given.name);

	if (variable) {
		given.next = variable->next;
		*variable = given;
		return;
	}
	variable = reader_alloc(dotenv->reader, 1, sizeof(*variable));
	if (!variable)
		return;
	*variable = given;
	*dotenv->end = variable;
	dotenv->end = &variable->next;
	add_to_index(dotenv, variable);
}

/* Syntax. */

/* Skips the @marks and no-break spaces, which come with text that is pasted from a page. */
static const char *skip(const char *at, const char *marks)
{
	for (at += strspn(at, marks); !strncmp(at, "\u00a0", 2); at += strspn(at, marks))
		at += 2;
	return at;
}

static bool ends_line(const char *at)
{
	return strchr("#\n", *skip(at, BLANKS));
}

/* Return: where the value starts, if @at has a name and its '=' or ': '; or NULL. */
static const char *take_name(const char *at, struct weft_str *name)
{
	*name = (struct weft_str){ at, strspn(at, LETTERS DIGITS ".-") };
	at += name->len;
	if (!name->len)
		return NULL;
	if (*skip(at, BLANKS) == '=')
		return skip(at, BLANKS) + 1;
	return *at == ':' && strchr(SPACES, at[1]) ? at + 1 : NULL;
}

/* A quote after a backslash closes the value only if no later one does. */
static const char *find_closing_quote(const char *open)
{
	const char *best = NULL;

	for (const char *at = strchr(open + 1, *open); at; at = strchr(at + 1, *open)) {
		if (ends_line(at + 1))
			best = at;
		if (at[-1] != '\\')
			break;
	}
	return best;
}

static struct weft_str find_value(const char *start)
{
	const char *close = *start && strchr(QUOTES, *start) ? find_closing_quote(start) : NULL;
	const char *end = start;

	if (close)
		return (struct weft_str){ start, close + 1 - start };
	while (!ends_line(end))
		end = skip(end, BLANKS) + 1;
	return (struct weft_str){ start, end - start };
}

static const char *unquote(struct project_reader *reader, struct weft_str raw)
{
	bool escapes = raw.len && raw.data[0] == '"';
	char *value = reader_alloc(reader, raw.len + 1, 1), *out = value;

	if (!value)
		return "";
	if (raw.len > 1 && strchr(QUOTES, raw.data[0]) && raw.data[raw.len - 1] == raw.data[0])
		raw = (struct weft_str){ raw.data + 1, raw.len - 2 };
	for (size_t i = 0; i < raw.len; i++) {
		if (escapes && raw.data[i] == '\\' && i + 1 < raw.len &&
		    strchr("nr", raw.data[i + 1]))
			*out++ = raw.data[++i] == 'n' ? '\n' : '\r';
		else
			*out++ = raw.data[i];
	}
	return value;
}

/* Return: a place in the last line of what starts at @at. */
static const char *take_line(struct dotenv *dotenv, const char *at, const char *file, int line)
{
	struct project_reader *reader = dotenv->reader;
	struct weft_str name, raw;
	const char *value = take_name(at, &name);

	if (!value && weft_str_equal(name, WEFT_STR("export")))
		value = take_name(skip(at + name.len, BLANKS), &name);
	if (!value) {
		reader_note(reader, &reader->warnings, file, line,
			    "this line is not NAME=VALUE, and is ignored");
		return at;
	}
	raw = find_value(skip(value, BLANKS));
	set(dotenv, (struct dotenv_variable){
			    .name = reader_keep(reader, "%.*s", (int)name.len, name.data),
			    .value = unquote(reader, raw),
			    .file = file,
			    .line = line,
		    });
	if (raw.data[raw.len] == '#' && raw.len && !strchr(QUOTES, raw.data[raw.len - 1]))
		reader_note(
			reader, &reader->warnings, file, line,
			"the value of '%.*s' ends at its '#'; put it in quotes to keep the rest",
			(int)name.len, name.data);
	return raw.data + raw.len;
}

/* Return: whether there is such a file. */
static bool take_file(struct dotenv *dotenv, const char *name)
{
	struct project_reader *reader = dotenv->reader;
	const char *path = reader_path(reader, reader->source->folder, name);
	const char *at = reader_read(reader, path), *file = reader_shown(reader, path);

	for (int line = 1; at && *at;) {
		const char *end = skip(at, BLANKS);

		if (!ends_line(end))
			end = take_line(dotenv, end, file, line);
		end = strchrnul(end, '\n');
		for (end += !!*end; at < end; at++)
			line += *at == '\n';
	}
	return at;
}

/* Expansion, which only .env has. */

/*
 * Replaces the expression that @out has from @start on with its result. It is NAME, or NAME and
 * then "-DEFAULT" or "+ALTERNATIVE", with or without a colon before the sign.
 */
static void evaluate(struct dotenv *dotenv, const struct dotenv_variable *user,
		     struct weft_buf *out, size_t start)
{
	struct project_reader *reader = dotenv->reader;
	const struct dotenv_variable *found;
	const char *result, *rest;
	char *name, *end, sign;

	if (!weft_buf_cstr(out))
		return;
	name = out->data + start;
	end = name + strcspn(name, "+-");
	sign = *end;
	rest = end + !!sign;
	end[sign && end > name && end[-1] == ':' ? -1 : 0] = '\0';
	found = find(dotenv, name);
	result = found ? found->value : "";
	if (!found && !sign)
		reader_note(
			reader, &reader->warnings, user->file, user->line,
			"'%s' uses a variable that is not set before it; write \\$ for a dollar sign",
			user->name);
	out->len = start;
	if (sign == '+' ? *result : !*result) {
		out->len += strlen(rest);
		memmove(name, rest, out->len - start);
	} else {
		weft_buf_puts(out, result);
	}
	dotenv->copied += out->len - start;
}

/* Return: false if that took too much. */
static bool expand(struct dotenv *dotenv, struct dotenv_variable *variable)
{
	struct weft_buf out = { .ledger = &dotenv->reader->project->arena };
	size_t opened[TREE_MAX_DEPTH], depth = 0;

	for (const char *at = variable->value; *at && !out.failed; at++) {
		size_t start = out.len;

		if (!strncmp(at, "\\$", 2)) {
			weft_buf_putc(&out, *++at);
		} else if (!strncmp(at, "${", 2) && at[2] != '}') {
			if (depth == ARRAY_SIZE(opened))
				return false;
			opened[depth++] = start;
			weft_buf_add(&out, at++, 2);
		} else if (*at == '$' && strspn(at + 1, LETTERS)) {
			weft_buf_add(&out, at + 1, strspn(at + 1, LETTERS DIGITS));
			at += out.len - start;
			evaluate(dotenv, variable, &out, start);
		} else if (*at == '}' && depth) {
			start = opened[--depth];
			out.len -= 2;
			memmove(out.data + start, out.data + start + 2, out.len - start);
			evaluate(dotenv, variable, &out, start);
		} else {
			depth = *at == '{' ? 0 : depth;
			weft_buf_putc(&out, *at);
		}
		if (dotenv->copied > PROJECT_MAX_FILE_SIZE)
			return false;
	}
	if (!weft_buf_cstr(&out))
		dotenv->reader->status = -ENOMEM;
	variable->value = weft_buf_cstr(&out) ?: "";
	return true;
}

/* A variable sees only those before it, so the index is made anew as they are expanded. */
static void expand_all(struct dotenv *dotenv)
{
	struct project_reader *reader = dotenv->reader;

	tdestroy(dotenv->index, reader_free_nothing);
	dotenv->index = NULL;
	for (struct dotenv_variable *variable = dotenv->first; variable;
	     variable = variable->next) {
		if (strchr(variable->value, '$') && !expand(dotenv, variable)) {
			reader_note(reader, &reader->errors, variable->file, variable->line,
				    "expanding '%s' passes the limit of %zu MiB, or of %d levels",
				    variable->name, PROJECT_MAX_FILE_SIZE >> 20, TREE_MAX_DEPTH);
			return;
		}
		add_to_index(dotenv, variable);
	}
}

const struct dotenv_variable *reader_dotenv(struct project_reader *reader)
{
	const char *environment = reader->project->environment;
	struct dotenv dotenv = { .reader = reader, .end = &dotenv.first };

	if (!(environment &&
	      take_file(&dotenv, reader_keep(reader, ".dev.vars.%s", environment))) &&
	    !take_file(&dotenv, ".dev.vars")) {
		take_file(&dotenv, ".env");
		take_file(&dotenv, ".env.local");
		if (environment) {
			take_file(&dotenv, reader_keep(reader, ".env.%s", environment));
			take_file(&dotenv, reader_keep(reader, ".env.%s.local", environment));
		}
		expand_all(&dotenv);
	}
	tdestroy(dotenv.index, reader_free_nothing);
	return dotenv.first;
}
