/* The tools for reading a project's config: its files and paths, typed values, and messages. */
#include "host/config/project_reader.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unicode/utf8.h>

#include "host/config/ini.h"
#include "lib/options.h"

#define BOM "\xEF\xBB\xBF"
#define LONGEST_NOTE 1000

struct note {
	const char *file, *text;
	int line;
	size_t order;
};

static const char *finish(struct project_reader *reader, struct weft_buf *text)
{
	if (!weft_buf_cstr(text))
		reader->status = -ENOMEM;
	return weft_buf_cstr(text) ?: "";
}

void *reader_alloc(struct project_reader *reader, size_t count, size_t size)
{
	void *block = weft_ledger_zalloc(&reader->project->arena, count * size);

	if (!block)
		reader->status = -ENOMEM;
	return block;
}

const char *reader_keep(struct project_reader *reader, const char *format, ...)
{
	struct weft_buf text = { .ledger = &reader->project->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	return finish(reader, &text);
}

int reader_compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void reader_free_nothing(void *node)
{
}

/* Files and paths. */

/* A config that was written or generated on Windows has backslashes. */
const char *reader_path(struct project_reader *reader, const char *folder, const char *path)
{
	struct weft_buf out = { .ledger = &reader->project->arena };

	weft_buf_puts(&out, *path == '/' ? "" : folder);
	while (*path) {
		struct weft_str name = { path, strcspn(path, "/\\") };

		path += name.len + !!path[name.len];
		if (weft_str_equal(name, WEFT_STR(".."))) {
			while (out.len && out.data[--out.len] != '/')
				;
		} else if (name.len && !weft_str_equal(name, WEFT_STR("."))) {
			weft_buf_putc(&out, '/');
			weft_buf_add_str(&out, name);
		}
	}
	return finish(reader, &out);
}

const char *reader_shown(struct project_reader *reader, const char *path)
{
	const char *folder = reader->source->folder, *shown = reader->source->shown;
	size_t len = strlen(folder);

	if (strncmp(path, folder, len) != 0 || path[len] != '/')
		return path;
	return reader_keep(reader, "%s%s", shown, path + len + !*shown);
}

static const char *to_plain_text(struct project_reader *reader, const char *path,
				 struct weft_str bytes)
{
	struct weft_buf text = { .ledger = &reader->project->arena };

	if (bytes.len >= strlen(BOM) && !memcmp(bytes.data, BOM, strlen(BOM)))
		bytes = (struct weft_str){ bytes.data + strlen(BOM), bytes.len - strlen(BOM) };
	for (int number = 1; bytes.len; number++) {
		struct weft_str line = ini_take_line(&bytes);

		if (!is_utf8_text(line)) {
			reader_note(reader, &reader->errors, reader_shown(reader, path), number,
				    "this is not UTF-8 text; save the file as UTF-8");
			return "";
		}
		if (number > 1)
			weft_buf_putc(&text, '\n');
		weft_buf_add_str(&text, line);
	}
	return finish(reader, &text);
}

const char *reader_read(struct project_reader *reader, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf bytes = { 0 };
	const char *why = "unknown error";
	int err = reader->source->read(reader->source, path, PROJECT_MAX_FILE_SIZE, &bytes, &why);

	/* A folder called .env is usually Python's. */
	if (err == -ENOENT || err == -ENOTDIR || err == -EISDIR)
		return NULL;
	if (!err)
		return to_plain_text(reader, path, weft_buf_str(&bytes));
	if (err == -EFBIG)
		why = reader_keep(reader, "it is larger than %zu MiB", PROJECT_MAX_FILE_SIZE >> 20);
	reader_note(reader, &reader->errors, reader_shown(reader, path), 0, "cannot read it: %s",
		    why);
	reader->status = reader->status ?: err;
	return "";
}

/* Messages. */

/* Names come from the config, so they may be long, or have line breaks and terminal escapes. */
static const char *to_one_line(struct project_reader *reader, struct weft_buf *raw)
{
	struct weft_buf line = { .ledger = &reader->project->arena };

	for (const char *c = finish(reader, raw); *c; c++) {
		if (line.len >= LONGEST_NOTE && !U8_IS_TRAIL(*c)) {
			weft_buf_puts(&line, "...");
			break;
		}
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			weft_buf_printf(&line, "\\x%02x", *c);
		else
			weft_buf_putc(&line, *c);
	}
	return finish(reader, &line);
}

static PRINTF_LIKE(5, 0) void add_note(struct project_reader *reader, struct project_notes *notes,
				       struct note note, const struct tree_value *value,
				       const char *format, va_list args)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	note.order = notes->count++;
	if (note.order >= PROJECT_MAX_FAULTS)
		return;
	weft_buf_puts(&text, note.file);
	if (note.line)
		weft_buf_printf(&text, ":%d", note.line);
	weft_buf_puts(&text, ": ");
	if (value) {
		weft_buf_putc(&text, '\'');
		tree_put_path(value, &text);
		weft_buf_puts(&text, "' ");
	}
	weft_buf_vprintf(&text, format, args);
	note.text = to_one_line(reader, &text);
	notes->notes.ledger = &reader->project->arena;
	weft_buf_add(&notes->notes, &note, sizeof(note));
}

void reader_note(struct project_reader *reader, struct project_notes *notes, const char *file,
		 int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_note(reader, notes, (struct note){ .file = file, .line = line }, NULL, format, args);
	va_end(args);
}

void reader_note_on(struct project_reader *reader, struct project_notes *notes,
		    const struct tree_value *value, const char *format, ...)
{
	struct note note = { .file = reader->project->shown, .line = value->line };
	va_list args;

	va_start(args, format);
	add_note(reader, notes, note, value, format, args);
	va_end(args);
}

static int compare_notes(const void *first, const void *second)
{
	const struct note *a = first, *b = second;

	return strcmp(a->file, b->file) ?: (a->line - b->line ?: (int)a->order - (int)b->order);
}

const char *reader_join(struct project_reader *reader, struct project_notes *notes)
{
	struct weft_buf text = { .ledger = &reader->project->arena, .failed = notes->notes.failed };
	struct note *list = (struct note *)notes->notes.data;
	size_t kept = notes->notes.len / sizeof(*list);

	if (!notes->count)
		return NULL;
	if (!kept)
		return finish(reader, &text);
	qsort(list, kept, sizeof(*list), compare_notes);
	for (size_t i = 0; i < kept; i++)
		weft_buf_printf(&text, "%s%s", i ? "\n" : "", list[i].text);
	if (notes->count > kept)
		weft_buf_printf(&text, " (and %zu more)", notes->count - kept);
	return finish(reader, &text);
}

/* Typed values. */

const struct tree_value *reader_expect(struct project_reader *reader,
				       const struct tree_value *value, enum tree_type type)
{
	static const char *const names[] = {
		[TREE_NULL] = "null",	    [TREE_BOOL] = "true or false",
		[TREE_NUMBER] = "a number", [TREE_STRING] = "a string",
		[TREE_ARRAY] = "an array",  [TREE_OBJECT] = "an object",
	};
	const char *way_out = "";

	if (!value || value->type == type)
		return value;
	if (type == TREE_STRING && value->type != TREE_ARRAY && value->type != TREE_OBJECT)
		way_out = "; put it in quotes";
	else if (type == TREE_BOOL && value->type == TREE_STRING)
		way_out = "; write it without quotes";
	else if (type == TREE_ARRAY)
		way_out = "; put it in square brackets";
	reader_fail(reader, value, "must be %s, not %s%s", names[type],
		    value->type == TREE_FOREIGN ? value->text : names[value->type], way_out);
	return NULL;
}

const char *reader_string(struct project_reader *reader, const struct tree_value *value)
{
	if (!reader_expect(reader, value, TREE_STRING))
		return NULL;
	if (strlen(value->text) == value->len)
		return value->text;
	reader_fail(reader, value, "cannot have \\u0000 in it");
	return NULL;
}

bool reader_bool(struct project_reader *reader, const struct tree_value *value, bool absent)
{
	return reader_expect(reader, value, TREE_BOOL) ? value->number != 0 : absent;
}

const char **reader_strings(struct project_reader *reader, const struct tree_value *array,
			    size_t *count)
{
	const char **strings = NULL;

	*count = 0;
	if (reader_expect(reader, array, TREE_ARRAY))
		strings = reader_alloc(reader, array->count, sizeof(*strings));
	if (!strings)
		return NULL;
	tree_for_each(item, array) {
		strings[*count] = reader_string(reader, item);
		*count += !!strings[*count];
	}
	return strings;
}

int reader_choice(struct project_reader *reader, const struct tree_value *value,
		  const char *const *choices)
{
	WEFT_AUTO_BUF struct weft_buf list = { 0 };
	const char *text = reader_string(reader, value);

	if (!text)
		return -1;
	for (int i = 0; choices[i]; i++) {
		const char *before = choices[i + 1] ? ", " : " or ";

		if (!strcmp(choices[i], text))
			return i;
		weft_buf_printf(&list, "%s'%s'", i ? before : "", choices[i]);
	}
	reader_fail(reader, value, "must be %s, not '%s'", finish(reader, &list), text);
	return -1;
}

const struct tree_value *reader_required(struct project_reader *reader,
					 const struct tree_value *object, const char *name)
{
	const struct tree_value *member = tree_member(object, name);

	if (!member)
		reader_fail(reader, object, "needs '%s'", name);
	return member;
}

static void warn_if_unknown(struct project_reader *reader, const struct tree_value *member,
			    const char *const *known)
{
	unsigned int best = UINT_MAX;
	const char *nearest = NULL;

	for (size_t i = 0; known[i]; i++) {
		if (!strcmp(known[i], member->name))
			return;
	}
	for (size_t i = 0; known[i] && reader->warnings.count < PROJECT_MAX_FAULTS; i++) {
		if (weft_is_nearer(member->name, known[i], &best))
			nearest = known[i];
	}
	if (nearest)
		reader_warn(reader, member, "is unknown, and is ignored; did you mean '%s'?",
			    nearest);
	else
		reader_warn(reader, member, "is unknown, and is ignored");
}

static void warn_if_repeated(struct project_reader *reader, const struct tree_value *object,
			     const char *name)
{
	const struct tree_value *earlier = NULL;

	tree_for_each(member, object) {
		if (strcmp(member->name, name) != 0)
			continue;
		if (earlier)
			reader_warn(reader, earlier, "is ignored, as line %d has it again",
				    member->line);
		earlier = member;
	}
}

void reader_check_names(struct project_reader *reader, const struct tree_value *object,
			const char *const *known)
{
	tree_for_each(member, object)
		warn_if_unknown(reader, member, known);
	for (size_t i = 0; known[i]; i++)
		warn_if_repeated(reader, object, known[i]);
}

const struct tree_value *reader_object(struct project_reader *reader,
				       const struct tree_value *value, const char *const *known)
{
	value = reader_expect(reader, value, TREE_OBJECT);
	reader_check_names(reader, value, known);
	return value;
}
