/*
 * SQL functions of our own: those of later SQLites that users expect, and those of SQLite's whose time
 * grows with the product of their arguments' lengths while nothing can stop them.
 */
#include "store/sql_guard.h"

enum {
	TRIM_LEFT = 1,
	TRIM_RIGHT = 2
};

/* Return: false if @value is NULL, or @call has failed for want of memory. */
static bool text_of(sqlite3_context *call, sqlite3_value *value, struct weft_str *text)
{
	if (sqlite3_value_type(value) == SQLITE_NULL)
		return false;
	text->data = (const char *)sqlite3_value_text(value);
	text->len = sqlite3_value_bytes(value);
	if (!text->data)
		sqlite3_result_error_nomem(call);
	return text->data;
}

static sqlite3_str *new_text(sqlite3_context *call)
{
	return sqlite3_str_new(sqlite3_context_db_handle(call));
}

static void add(sqlite3_str *out, struct weft_str text)
{
	sqlite3_str_append(out, text.data, (int)text.len);
}

/* It frees @out. */
static void give(sqlite3_context *call, sqlite3_str *out)
{
	int code = sqlite3_str_errcode(out), len = sqlite3_str_length(out);
	char *text = sqlite3_str_finish(out);

	if (code == SQLITE_TOOBIG)
		sqlite3_result_error_toobig(call);
	else if (code || (len && !text))
		sqlite3_result_error_nomem(call);
	else
		sqlite3_result_text(call, text ?: "", len, SQLITE_TRANSIENT);
	sqlite3_free(text);
}

static bool continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* In place of SQLite's. */

/* Reading a blob as text would turn it into text, and a constant would stay that for later rows. */
static bool bytes_of(sqlite3_context *call, sqlite3_value *value, struct weft_str *bytes)
{
	if (sqlite3_value_type(value) != SQLITE_BLOB)
		return text_of(call, value, bytes);
	bytes->len = sqlite3_value_bytes(value);
	bytes->data = bytes->len ? sqlite3_value_blob(value) : "";
	if (!bytes->data)
		sqlite3_result_error_nomem(call);
	return bytes->data;
}

static void instr(sqlite3_context *call, int count, sqlite3_value **values)
{
	bool bytes = sqlite3_value_type(values[0]) == SQLITE_BLOB &&
		     sqlite3_value_type(values[1]) == SQLITE_BLOB;
	struct weft_str text, wanted;
	const char *found;
	int position = 0;

	if (!bytes_of(call, values[0], &text) || !bytes_of(call, values[1], &wanted) ||
	    (text.len > 8 * KIB && sql_interrupted(call)))
		return;
	/* In text, a match begins at the start or where a character does. */
	if (!bytes && wanted.len && continues(*wanted.data))
		text.len = min(text.len, wanted.len);
	found = memmem(text.data, text.len, wanted.data, wanted.len);
	for (const char *at = text.data; found && at <= found; at++)
		position += bytes || at == text.data || !continues(*at);
	sqlite3_result_int(call, position);
}

static void replace(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct weft_str text, old, new;
	const char *found;
	sqlite3_str *out;

	if (!text_of(call, values[0], &text) || !text_of(call, values[1], &old))
		return;
	if (!old.data[0]) {
		sqlite3_result_text(call, text.data, (int)text.len, SQLITE_TRANSIENT);
		return;
	}
	if (!text_of(call, values[2], &new))
		return;
	out = new_text(call);
	for (size_t i = 1; (found = memmem(text.data, text.len, old.data, old.len)); i++) {
		size_t before = found - text.data;

		if (!(i % 1024) && sql_interrupted(call)) {
			sqlite3_free(sqlite3_str_finish(out));
			return;
		}
		add(out, (struct weft_str){ text.data, before });
		add(out, new);
		text = (struct weft_str){ found + old.len, text.len - before - old.len };
	}
	add(out, text);
	give(call, out);
}

static size_t character_len(const char *at)
{
	size_t len = 1;

	while ((unsigned char)*at >= 0xc0 && continues(at[len]))
		len++;
	return len;
}

/* Return: the length of the character of @set with which @text begins, or at its @right ends; or 0. */
static size_t edge_len(struct weft_str text, const char *set, bool right)
{
	for (size_t len; *set; set += len) {
		len = character_len(set);
		if (len <= text.len && !memcmp(text.data + (right ? text.len - len : 0), set, len))
			return len;
	}
	return 0;
}

static void trim(sqlite3_context *call, int count, sqlite3_value **values)
{
	uintptr_t sides = (uintptr_t)sqlite3_user_data(call);
	struct weft_str text, set;
	size_t len, work = 0;

	if (!text_of(call, values[0], &text) || !text_of(call, values[1], &set))
		return;
	for (int side = TRIM_LEFT; side <= TRIM_RIGHT; side++) {
		while ((sides & side) && (len = edge_len(text, set.data, side == TRIM_RIGHT))) {
			text.data += side == TRIM_LEFT ? len : 0;
			text.len -= len;
			work += set.len;
			if (work < 8 * KIB)
				continue;
			if (sql_interrupted(call))
				return;
			work = 0;
		}
	}
	sqlite3_result_text(call, text.data, (int)text.len, SQLITE_TRANSIENT);
}

/* Newer than SQLite 3.40. */

static void join(sqlite3_context *call, struct weft_str separator, int count,
		 sqlite3_value **values)
{
	sqlite3_str *out = new_text(call);
	struct weft_str text;
	bool first = true;

	for (int i = 0; i < count; i++) {
		if (!text_of(call, values[i], &text))
			continue;
		if (!first)
			add(out, separator);
		add(out, text);
		first = false;
	}
	give(call, out);
}

static void concat(sqlite3_context *call, int count, sqlite3_value **values)
{
	if (count < 1)
		sqlite3_result_error(call, "wrong number of arguments to function concat()", -1);
	else
		join(call, WEFT_STR(""), count, values);
}

static void concat_ws(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct weft_str separator;

	if (count < 2)
		sqlite3_result_error(call, "wrong number of arguments to function concat_ws()", -1);
	else if (text_of(call, values[0], &separator))
		join(call, separator, count - 1, values + 1);
}

static void octet_length(sqlite3_context *call, int count, sqlite3_value **values)
{
	if (sqlite3_value_type(values[0]) != SQLITE_NULL)
		sqlite3_result_int(call, sqlite3_value_bytes(values[0]));
}

static int hex_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static void unhex(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct weft_str text, ignored = WEFT_STR("");
	size_t size = 0, len;
	unsigned char *bytes;
	const char *at;

	if (!text_of(call, values[0], &text) || (count > 1 && !text_of(call, values[1], &ignored)))
		return;
	bytes = sqlite3_malloc64(text.len / 2 + 1);
	if (!bytes) {
		sqlite3_result_error_nomem(call);
		return;
	}
	for (at = text.data; *at; at += len) {
		bool digit = hex_value(at[0]) >= 0;

		len = digit ? 2 : character_len(at);
		if (digit && hex_value(at[1]) >= 0)
			bytes[size++] = hex_value(at[0]) * 16 + hex_value(at[1]);
		else if (digit || !memmem(ignored.data, ignored.len, at, len) ||
			 sql_interrupted(call))
			break;
	}
	if (!*at)
		sqlite3_result_blob(call, bytes, (int)size, SQLITE_TRANSIENT);
	sqlite3_free(bytes);
}

/* string_agg() keeps each separator and value as a text value, so that a window can drop the first. */
struct pieces {
	char *data;
	size_t start, end, capacity;
};

static void string_agg_step(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct pieces *pieces = sqlite3_aggregate_context(call, sizeof(*pieces));
	struct sql_value text = { .type = SQL_TEXT }, separator = { .type = SQL_TEXT };
	size_t end;

	if (!pieces || !text_of(call, values[0], &text.bytes))
		return;
	text_of(call, values[1], &separator.bytes);
	end = pieces->end + sql_value_size(&separator) + sql_value_size(&text);
	if (end > pieces->capacity) {
		char *data = sqlite3_realloc64(pieces->data, 2 * end);

		if (!data) {
			sqlite3_result_error_nomem(call);
			return;
		}
		pieces->data = data;
		pieces->capacity = 2 * end;
	}
	sql_write_value(sql_write_value(pieces->data + pieces->end, &separator), &text);
	pieces->end = end;
}

static void string_agg_inverse(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct pieces *pieces = sqlite3_aggregate_context(call, 0);
	const char *at;

	if (!pieces || pieces->start == pieces->end || sqlite3_value_type(values[0]) == SQLITE_NULL)
		return;
	at = pieces->data + pieces->start;
	sql_take_value(&at);
	sql_take_value(&at);
	pieces->start = at - pieces->data;
	if (pieces->start < pieces->end / 2)
		return;
	pieces->end -= pieces->start;
	pieces->start = 0;
	memmove(pieces->data, at, pieces->end);
}

static void string_agg_value(sqlite3_context *call)
{
	struct pieces *pieces = sqlite3_aggregate_context(call, 0);
	const char *at;
	sqlite3_str *out;

	if (!pieces || pieces->start == pieces->end)
		return;
	out = new_text(call);
	at = pieces->data + pieces->start;
	for (sql_take_value(&at); at < pieces->data + pieces->end;)
		add(out, sql_take_value(&at).bytes);
	give(call, out);
}

static void string_agg_final(sqlite3_context *call)
{
	struct pieces *pieces = sqlite3_aggregate_context(call, 0);

	string_agg_value(call);
	if (pieces)
		sqlite3_free(pieces->data);
}

int sql_add_functions(struct sql_guard *guard)
{
	static const struct {
		const char *name;
		int count;
		void (*call)(sqlite3_context *call, int count, sqlite3_value **values);
		uintptr_t sides;
	} functions[] = {
		{ "instr", 2, instr, 0 },
		{ "replace", 3, replace, 0 },
		{ "ltrim", 2, trim, TRIM_LEFT },
		{ "rtrim", 2, trim, TRIM_RIGHT },
		{ "trim", 2, trim, TRIM_LEFT | TRIM_RIGHT },
		{ "concat", -1, concat, 0 },
		{ "concat_ws", -1, concat_ws, 0 },
		{ "octet_length", 1, octet_length, 0 },
		{ "unhex", 1, unhex, 0 },
		{ "unhex", 2, unhex, 0 },
	};
	sqlite3 *sql = guard->database->sql;
	int code = sqlite3_create_window_function(sql, "string_agg", 2, SQL_PURE, NULL,
						  string_agg_step, string_agg_final,
						  string_agg_value, string_agg_inverse, NULL);

	for (size_t i = 0; !code && i < ARRAY_SIZE(functions); i++)
		code = sqlite3_create_function(sql, functions[i].name, functions[i].count, SQL_PURE,
					       (void *)functions[i].sides, functions[i].call, NULL,
					       NULL);
	return code;
}
