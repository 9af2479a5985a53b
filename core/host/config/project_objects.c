/*
 * A project's Durable Object classes, from its "migrations" or its "exports".
 *
 * A class's objects are stored under its *space*, which is the name that it was first declared with.
 * So the config's history, replayed from its start, tells where a renamed class has its data.
 */
#include <errno.h>

#include "host/config/project_reader.h"
#include "workers/objects/classes.h"

#define MANUAL "docs/durable-objects.md"
#define MAX_CLASSES 500
#define MAX_CLASS_NAME 128
/* It parts a name from its number in the space of a class whose name an earlier one began with. */
#define AGAIN '~'

/* @name is NULL once it has been deleted. @former is as in &struct object_class. */
struct class
{
	const char *name, *first_name, *space;
	struct weft_buf former;
};

struct history {
	struct project_reader *reader;
	struct class *classes;
	size_t count, renames;
};

static struct class *find(struct history *history, const char *name)
{
	for (struct class *class = history->classes; class < history->classes + history->count;
	     class ++) {
		if (class->name && !strcmp(class->name, name))
			return class;
	}
	return NULL;
}

static bool is_free(struct history *history, const char *name, const struct tree_value *place)
{
	if (!*name || strlen(name) > MAX_CLASS_NAME || strchr(name, AGAIN))
		reader_fail(history->reader, place,
			    "needs the name of a class, of at most %d bytes and without '%c'",
			    MAX_CLASS_NAME, AGAIN);
	else if (find(history, name))
		reader_fail(history->reader, place, "names the class '%s', which exists already",
			    name);
	else if (history->count + history->renames >= MAX_CLASSES)
		reader_fail(history->reader, place, "is past the limit of %d classes and renames",
			    MAX_CLASSES);
	else
		return true;
	return false;
}

static void create(struct history *history, const char *name, const struct tree_value *place)
{
	unsigned int earlier = 0;
	struct class *class;

	if (!name || !is_free(history, name, place))
		return;
	for (size_t i = 0; i < history->count; i++)
		earlier += !strcmp(history->classes[i].first_name, name);
	class = &history->classes[history->count++];
	*class = (struct class){ .name = name, .first_name = name, .space = name };
	class->former.ledger = &history->reader->project->arena;
	if (earlier)
		class->space = reader_keep(history->reader, "%s%c%u", name, AGAIN, earlier + 1);
}

static struct class *require(struct history *history, const struct tree_value *place)
{
	const char *name = reader_string(history->reader, place);
	struct class *class = name ? find(history, name) : NULL;

	if (name && !class)
		reader_fail(history->reader, place,
			    "names the class '%s', which no earlier migration has made; keep "
			    "every migration, as they say where the data is",
			    name);
	return class;
}

static void rename_class(struct history *history, struct class *class, const struct tree_value *to)
{
	const char *name = reader_string(history->reader, to);

	if (!class || !name || !is_free(history, name, to))
		return;
	weft_buf_add(&class->former, class->name, strlen(class->name) + 1);
	class->name = name;
	history->renames++;
}

static void refuse_transfer(struct project_reader *reader, const struct tree_value *place)
{
	reader_fail(reader, place,
		    "is not supported, as a tenant's data stays its own; bind the class with "
		    "'script_name', or see " MANUAL);
}

/* "migrations" */

static const struct tree_value *list_of(struct project_reader *reader,
					const struct tree_value *step, const char *name)
{
	return reader_expect(reader, tree_member(step, name), TREE_ARRAY);
}

static void take_migration(struct history *history, const struct tree_value *step)
{
	static const char *const rename_keys[] = { "from", "to", NULL };
	struct project_reader *reader = history->reader;
	const struct tree_value *plain = list_of(reader, step, "new_classes");
	const struct tree_value *sql = list_of(reader, step, "new_sqlite_classes");
	const struct tree_value *renamed = list_of(reader, step, "renamed_classes");
	const struct tree_value *deleted = list_of(reader, step, "deleted_classes");

	reader_string(reader, reader_required(reader, step, "tag"));
	if (!tree_is_empty(tree_member(step, "transferred_classes")))
		refuse_transfer(reader, tree_member(step, "transferred_classes"));
	/* A name that one of these two sets free can be used again in the same step. */
	tree_for_each(name, deleted) {
		struct class *class = require(history, name);

		if (class)
			class->name = NULL;
	}
	tree_for_each(pair, renamed) {
		if (reader_object(reader, pair, rename_keys))
			rename_class(history,
				     require(history, reader_required(reader, pair, "from")),
				     reader_required(reader, pair, "to"));
	}
	tree_for_each(name, plain)
		create(history, reader_string(reader, name), name);
	tree_for_each(name, sql)
		create(history, reader_string(reader, name), name);
}

static void take_migrations(struct history *history, const struct tree_value *steps)
{
	static const char *const known[] = {
		"tag",
		"new_classes",
		"new_sqlite_classes",
		"renamed_classes",
		"deleted_classes",
		"transferred_classes",
		NULL,
	};

	tree_for_each(step, steps) {
		if (reader_object(history->reader, step, known))
			take_migration(history, step);
	}
}

/* "exports" */

enum state {
	CREATED,
	DELETED,
	RENAMED,
	TRANSFERRED,
	EXPECTING_TRANSFER
};

static bool has_text(const struct tree_value *entry, const char *key, const char *text)
{
	const struct tree_value *value = tree_member(entry, key);

	return value && value->type == TREE_STRING && !strcmp(value->text, text);
}

/* Return: the entry that says of a class that it has been renamed to @name, or NULL. */
static const struct tree_value *find_former(const struct tree_value *exports, const char *name)
{
	tree_for_each(entry, exports) {
		if (has_text(entry, "state", "renamed") && has_text(entry, "renamed_to", name))
			return entry;
	}
	return NULL;
}

static void take_live_export(struct history *history, const struct tree_value *entry)
{
	static const char *const storages[] = { "legacy-kv", "sqlite", NULL };
	struct project_reader *reader = history->reader;
	const struct tree_value *first = entry, *former;
	struct class *class;

	reader_choice(reader, reader_required(reader, entry, "storage"), storages);
	for (int left = entry->parent->count;
	     left && (former = find_former(entry->parent, first->name)); left--)
		first = former;
	create(history, first->name, first);
	class = find(history, first->name);
	for (int left = entry->parent->count; left && first && first != entry; left--) {
		const struct tree_value *to = tree_member(first, "renamed_to");

		if (!to || to->type != TREE_STRING)
			break;
		rename_class(history, class, to);
		first = tree_member(entry->parent, to->text);
	}
}

static void check_renamed_export(struct project_reader *reader, const struct tree_value *entry)
{
	const struct tree_value *to = reader_required(reader, entry, "renamed_to");

	if (!reader_string(reader, to))
		return;
	if (!tree_member(entry->parent, to->text) || !strcmp(to->text, entry->name))
		reader_fail(reader, to, "names '%s', which must be another entry of 'exports'",
			    to->text);
	else if (find_former(entry->parent, to->text) != entry)
		reader_fail(reader, to, "names '%s', to which another class is renamed too",
			    to->text);
}

static void take_export(struct history *history, const struct tree_value *entry)
{
	static const char *const types[] = { "durable-object", NULL };
	static const char *const states[] = {
		"created", "deleted", "renamed", "transferred", "expecting-transfer", NULL,
	};
	static const char *const known[] = {
		"type", "state", "storage", "renamed_to", "transferred_to", "transfer_from", NULL,
	};
	struct project_reader *reader = history->reader;
	const struct tree_value *given = tree_member(entry, "state");
	int state;

	if (!reader_object(reader, entry, known) ||
	    reader_choice(reader, reader_required(reader, entry, "type"), types) < 0)
		return;
	state = given ? reader_choice(reader, given, states) : CREATED;
	if (state == CREATED)
		take_live_export(history, entry);
	else if (state == RENAMED)
		check_renamed_export(reader, entry);
	else if (state == TRANSFERRED || state == EXPECTING_TRANSFER)
		refuse_transfer(reader, given);
}

static void take_exports(struct history *history, const struct tree_value *exports)
{
	if (exports && exports->count > MAX_CLASSES) {
		reader_fail(history->reader, exports, "has more than %d entries", MAX_CLASSES);
		return;
	}
	tree_for_each(entry, exports)
		take_export(history, entry);
}

/* Bindings. */

static bool was_known(const struct history *history, const struct tree_value *exports,
		      const char *name)
{
	for (size_t i = 0; i < history->count; i++) {
		const struct weft_buf *former = &history->classes[i].former;

		for (size_t at = 0; at < former->len; at += strlen(former->data + at) + 1) {
			if (!strcmp(former->data + at, name))
				return true;
		}
		if (!strcmp(history->classes[i].first_name, name))
			return true;
	}
	return tree_member(exports, name);
}

static void check_binding(struct history *history, const struct tree_value *exports,
			  const struct tree_value *entry)
{
	const struct tree_value *name = tree_member(entry, "class_name");
	struct project_reader *reader = history->reader;

	if (!name || name->type != TREE_STRING || find(history, name->text) ||
	    (!tree_is_empty(tree_member(entry, "script_name")) &&
	     !has_text(entry, "script_name", reader->project->name ?: "")))
		return;
	if (was_known(history, exports, name->text)) {
		reader_fail(reader, name, "names the class '%s', which has been renamed or deleted",
			    name->text);
		return;
	}
	/* wrangler runs such a project too, although it would not deploy it. */
	reader_warn(reader, name, "names the class '%s', which no migration declares; see " MANUAL,
		    name->text);
	create(history, name->text, name);
}

static void list_classes(struct history *history)
{
	struct project_reader *reader = history->reader;
	struct weft_buf *list = &reader->project->classes;

	list->ledger = &reader->project->arena;
	for (size_t i = 0; i < history->count; i++) {
		const struct class *class = &history->classes[i];

		if (class->name)
			object_classes_add(list, &(struct object_class){
							 weft_str_of(class->name),
							 weft_str_of(class->space),
							 weft_buf_str(&class->former),
						 });
		if (list->failed || class->former.failed)
			reader->status = -ENOMEM;
	}
}

void reader_take_classes(struct project_reader *reader)
{
	const struct tree_value *migrations =
		reader_expect(reader, reader_field(reader, "migrations"), TREE_ARRAY);
	const struct tree_value *exports =
		reader_expect(reader, reader_field(reader, "exports"), TREE_OBJECT);
	const struct tree_value *bindings =
		tree_member(reader_field(reader, OBJECT_FIELD), "bindings");
	struct history history = { .reader = reader };

	if (tree_is_empty(migrations) && tree_is_empty(exports) && tree_is_empty(bindings))
		return;
	history.classes = reader_alloc(reader, MAX_CLASSES, sizeof(*history.classes));
	if (!history.classes)
		return;
	if (!tree_is_empty(migrations) && !tree_is_empty(exports))
		reader_fail(reader, exports, "cannot be used with 'migrations'; keep one of them");
	else if (tree_is_empty(migrations))
		take_exports(&history, exports);
	take_migrations(&history, migrations);
	tree_for_each(entry, bindings)
		check_binding(&history, exports, entry);
	list_classes(&history);
}
