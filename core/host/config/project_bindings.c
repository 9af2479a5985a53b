/* Gathering a project's bindings: its variables, its secrets, and each type that is registered. */
#include <errno.h>
#include <search.h>
#include <time.h>

#include "host/config/project_reader.h"
#include "lib/civil.h"
#include "lib/random.h"
#include "workers/binding.h"
#include "workers/variables.h"

/* Only a variable or a secret may be given a value by .dev.vars or .env, and is then @filled. */
struct binding_name {
	const char *name;
	const struct tree_value *place;
	bool is_variable, filled;
};

static void check(struct project_reader *reader, int err)
{
	reader->status = err ?: reader->status;
}

static struct binding_name *find_name(struct project_reader *reader, const char *name)
{
	struct binding_name **found = tfind(&name, &reader->names, reader_compare_names);

	return found ? *found : NULL;
}

static bool has_room(struct project_reader *reader, const char *file, int line)
{
	if (reader->binding_count++ == PROJECT_MAX_BINDINGS)
		reader_note(reader, &reader->errors, file, line,
			    "there are more than %d variables and bindings", PROJECT_MAX_BINDINGS);
	return reader->binding_count <= PROJECT_MAX_BINDINGS;
}

/* Return: whether @name, which the config gives at @place, is now that binding's. */
static bool claim(struct project_reader *reader, const char *name, const struct tree_value *place,
		  bool is_variable)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };
	struct binding_name *taken = find_name(reader, name), *entry;

	if (!*name) {
		reader_fail(reader, place, "needs a name that is not empty");
		return false;
	}
	if (taken && taken->place->parent == place->parent) {
		reader_warn(reader, taken->place, "is ignored, as line %d has it again",
			    place->line);
		taken->place = place;
		return true;
	}
	if (taken) {
		tree_put_path(taken->place, &path);
		reader_fail(reader, place,
			    "binds the name '%s', as does '%s' on line %d; rename one of them",
			    name, weft_buf_cstr(&path) ?: "", taken->place->line);
		return false;
	}
	if (!has_room(reader, reader->project->shown, place->line))
		return false;
	entry = reader_alloc(reader, 1, sizeof(*entry));
	if (!entry)
		return false;
	*entry = (struct binding_name){ .name = name, .place = place, .is_variable = is_variable };
	check(reader, tsearch(entry, &reader->names, reader_compare_names) ? 0 : -ENOMEM);
	return true;
}

static bool put_json(struct project_reader *reader, const struct tree_value *value,
		     struct weft_buf *json)
{
	const struct tree_value *foreign = tree_put_json(value, json);

	if (foreign)
		reader_fail(reader, foreign, "is %s, which JSON lacks; put it in quotes",
			    foreign->text);
	check(reader, json->failed ? -ENOMEM : 0);
	return !foreign;
}

static void take_variable(struct project_reader *reader, const struct tree_value *value)
{
	struct weft_buf *list = &reader->project->bindings;
	WEFT_AUTO_BUF struct weft_buf json = { 0 };

	if (!claim(reader, value->name, value, true))
		return;
	if (value->type == TREE_STRING)
		check(reader, variables_add_text(list, value->name,
						 (struct weft_str){ value->text, value->len }));
	else if (put_json(reader, value, &json))
		check(reader, variables_add_json(list, value->name, weft_buf_str(&json)));
}

/* Return: false after a fault. */
static bool put_key(struct project_reader *reader, const struct tree_value *entry,
		    const struct binding_key *key, struct weft_buf *json)
{
	const struct tree_value *value = key->required ? reader_required(reader, entry, key->name) :
							 tree_member(entry, key->name);

	if (!value)
		return !key->required;
	if (!key->any && !reader_string(reader, value))
		return false;
	weft_buf_printf(json, "%s\"%s\":", json->len > 1 ? "," : "", key->name);
	return put_json(reader, value, json);
}

static void take_entry(struct project_reader *reader, const struct binding_type *type,
		       const struct tree_value *entry)
{
	const struct tree_value *name = tree_member(entry, type->keys[0].name);
	WEFT_AUTO_BUF struct weft_buf json = { 0 };
	bool ok = true;

	weft_buf_putc(&json, '{');
	for (const struct binding_key *key = type->keys; key->name; key++)
		ok &= put_key(reader, entry, key, &json);
	weft_buf_putc(&json, '}');
	check(reader, json.failed ? -ENOMEM : 0);
	if (name && name->type == TREE_STRING && claim(reader, name->text, name, false) && ok)
		check(reader, bindings_add(&reader->project->bindings, type,
					   weft_str_of(name->text), weft_buf_str(&json)));
}

static void take_entries(struct project_reader *reader, const struct binding_type *type)
{
	const struct tree_value *entries = reader_field(reader, type->field);
	const char *const members[] = { type->member, NULL };
	size_t count = 0;
	const char **known;

	if (type->member)
		entries = tree_member(reader_object(reader, entries, members), type->member);
	entries = reader_expect(reader, entries, TREE_ARRAY);
	while (type->keys[count].name)
		count++;
	known = reader_alloc(reader, count + 2, sizeof(*known));
	if (!known)
		return;
	for (size_t i = 0; i < count; i++)
		known[i] = type->keys[i].name;
	/* It tells `wrangler dev` to use Cloudflare's resource in place of a local one. */
	known[count] = "remote";
	tree_for_each(entry, entries) {
		if (reader_object(reader, entry, known))
			take_entry(reader, type, entry);
	}
}

static void put_version(struct project_reader *reader, struct weft_buf *json)
{
	struct tm now = civil_time(time(NULL));
	uint16_t id[8] = { 0 };

	check(reader, weft_random_fill(id, sizeof(id)));
	weft_buf_printf(json, "{\"id\":\"%04x%04x-%04x-4%03x-%04x-%04x%04x%04x\",\"tag\":\"\",",
			id[0], id[1], id[2], id[3] >> 4, 0x8000 | id[4] >> 2, id[5], id[6], id[7]);
	weft_buf_printf(json, "\"timestamp\":\"%04d-%02d-%02dT%02d:%02d:%02d.000Z\"}",
			now.tm_year + 1900, now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min,
			now.tm_sec);
}

static void take_version_metadata(struct project_reader *reader)
{
	static const char *const known[] = { "binding", NULL };
	const struct tree_value *field =
		reader_object(reader, reader_field(reader, "version_metadata"), known);
	const struct tree_value *name =
		tree_is_empty(field) ? NULL : reader_required(reader, field, "binding");
	WEFT_AUTO_BUF struct weft_buf json = { 0 };

	if (!name || !reader_string(reader, name) || !claim(reader, name->text, name, false))
		return;
	put_version(reader, &json);
	check(reader, json.failed ? -ENOMEM :
				    variables_add_json(&reader->project->bindings, name->text,
						       weft_buf_str(&json)));
}

/* A config that lists its secrets takes no others from the files. */
static void take_dotenv(struct project_reader *reader, bool only_declared)
{
	for (const struct dotenv_variable *variable = reader_dotenv(reader); variable;
	     variable = variable->next) {
		struct binding_name *declared = find_name(reader, variable->name);

		if (only_declared && (!declared || !declared->is_variable))
			continue;
		if (declared && !declared->is_variable) {
			reader_note(
				reader, &reader->errors, variable->file, variable->line,
				"'%s' is also the name of a binding, at %s:%d; rename one of them",
				variable->name, reader->project->shown, declared->place->line);
			continue;
		}
		if (declared)
			declared->filled = true;
		else if (!has_room(reader, variable->file, variable->line))
			return;
		check(reader, variables_add_text(&reader->project->bindings, variable->name,
						 weft_str_of(variable->value)));
	}
}

static void take_secrets(struct project_reader *reader)
{
	static const char *const known[] = { "required", NULL };
	const struct tree_value *field =
		reader_object(reader, reader_field(reader, "secrets"), known);
	const struct tree_value *required = tree_member(field, "required");
	struct project *project = reader->project;
	size_t count;
	const char **names = reader_strings(reader, required, &count);

	tree_for_each(name, names ? required : NULL) {
		if (name->type == TREE_STRING)
			claim(reader, name->text, name, true);
	}
	take_dotenv(reader, field);
	if (!names)
		return;
	for (size_t i = 0; i < count; i++) {
		const struct binding_name *secret = find_name(reader, names[i]);

		if (secret && !secret->filled)
			names[project->secret_count++] = names[i];
	}
	project->secrets = names;
	project->secrets_line = required->line;
}

void reader_take_bindings(struct project_reader *reader)
{
	const struct tree_value *variables =
		reader_expect(reader, reader_field(reader, "vars"), TREE_OBJECT);
	const char *assets = reader->project->assets.binding;

	tree_for_each(variable, variables)
		take_variable(reader, variable);
	if (assets)
		claim(reader, assets, tree_member(reader_field(reader, "assets"), "binding"),
		      false);
	for_each_registered(type, binding_type) {
		if ((*type)->field)
			take_entries(reader, *type);
	}
	take_version_metadata(reader);
	take_secrets(reader);
}
