/* Finding a project's config, choosing its environment, and having each of its parts read. */
#include <errno.h>
#include <search.h>

#include "host/config/project_reader.h"

const char *const project_config_names[] = { "wrangler.json", "wrangler.jsonc", "wrangler.toml",
					     NULL };

static bool has_extension(const char *name, const char *extension)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcasecmp(dot, extension);
}

bool project_is_config_name(const char *name)
{
	return has_extension(name, ".json") || has_extension(name, ".jsonc") ||
	       has_extension(name, ".toml");
}

/* Return: the top level; or NULL after a fault, also if reading the file had one. */
static const struct tree_value *parse(struct project_reader *reader, const char *path,
				      const char *text)
{
	struct tree tree = { .arena = &reader->project->arena };
	const char *shown = reader_shown(reader, path);

	if (reader->errors.count)
		return NULL;
	if (has_extension(path, ".toml") ? tree_parse_toml(&tree, text) :
					   tree_parse_jsonc(&tree, text)) {
		if (tree.root->type == TREE_OBJECT)
			return tree.root;
		tree_fail(&tree, tree.root->line, "expected an object, between '{' and '}'");
	}
	if (tree.out_of_memory)
		reader->status = -ENOMEM;
	else
		reader_note(reader, &reader->errors, shown, tree.line, "%s", tree.fault);
	return NULL;
}

static const char *read_user_config(struct project_reader *reader)
{
	const char *const chosen[] = { reader->source->config, NULL };

	for (const char *const *name = chosen[0] ? chosen : project_config_names; *name; name++) {
		const char *path = reader_path(reader, reader->source->folder, *name);
		const char *text = reader_read(reader, path);

		if (text) {
			reader->project->user_config = path;
			return text;
		}
	}
	return NULL;
}

/* A framework's build starts from the usual config, so its output stands for no other. */
static bool follows_pointer(const struct project_source *source)
{
	for (const char *const *name = project_config_names; source->config && *name; name++) {
		if (!strcmp(*name, source->config))
			return true;
	}
	return !source->config;
}

static void use_config(struct project_reader *reader, const char *path)
{
	reader->project->config = path;
	reader->project->shown = reader_shown(reader, path);
	reader->folder = reader_path(reader, path, "..");
}

/* Return: the text of the config that the pointer names, or NULL after a fault. */
static const char *follow_pointer(struct project_reader *reader, const char *text)
{
	const struct tree_value *pointer = parse(reader, reader->project->config, text);
	const struct tree_value *target = tree_member(pointer, "configPath");
	const struct tree_value *others = tree_member(pointer, "auxiliaryWorkers");
	const char *path = reader_string(reader, target);

	if (pointer && !target)
		reader_note(
			reader, &reader->errors, reader->project->shown, pointer->line,
			"'configPath' is missing; build the project again, or remove this file");
	if (!path)
		return NULL;
	if (!tree_is_empty(others))
		reader_warn(reader, others,
			    "are not served with it; make each a tenant of its own");
	/* An error in the syntax of another file, such as .dev.vars, would show a part of it. */
	if (!project_is_config_name(path)) {
		reader_fail(reader, target, "must name a .json, .jsonc or .toml file");
		return NULL;
	}
	path = reader_path(reader, reader->folder, path);
	text = reader_read(reader, path);
	if (text)
		use_config(reader, path);
	else
		reader_fail(
			reader, target,
			"leads to %s, which is missing; build the project again, or remove this file",
			reader_shown(reader, path));
	return text;
}

/* Return: false if there is none. */
static bool find_config(struct project_reader *reader)
{
	const char *pointer = reader_path(reader, reader->source->folder, PROJECT_POINTER);
	const char *text = read_user_config(reader);
	const char *pointed = follows_pointer(reader->source) ? reader_read(reader, pointer) : NULL;

	if (!text && !pointed)
		return false;
	use_config(reader, pointed ? pointer : reader->project->user_config);
	if (pointed)
		text = follow_pointer(reader, pointed);
	if (text)
		reader->top = parse(reader, reader->project->config, text);
	return true;
}

/* A generated config has had its environment applied, and says which that was. */
static void check_built_environment(struct project_reader *reader)
{
	const struct tree_value *target = tree_member(reader->top, "targetEnvironment");
	const char *built = reader_string(reader, target), *wanted = reader->source->environment;

	if (built && wanted && strcmp(built, wanted) != 0 && !reader->source->lenient)
		reader_fail(
			reader, target,
			"says that this was built for '%s'; build it again with CLOUDFLARE_ENV=%s",
			built, wanted);
	reader->project->environment = built ?: reader->project->environment;
}

static void refuse_environment(struct project_reader *reader, const struct tree_value *all)
{
	WEFT_AUTO_BUF struct weft_buf names = { 0 };

	tree_for_each(environment, all)
		weft_buf_printf(&names, "%s'%s'", environment->index ? ", " : "",
				environment->name);
	reader_fail(reader, all, "has no '%s'; add it, or choose one of %s",
		    reader->source->environment, weft_buf_cstr(&names) ?: "the others");
}

static void choose_environment(struct project_reader *reader)
{
	const struct tree_value *all =
		reader_expect(reader, tree_member(reader->top, "env"), TREE_OBJECT);
	const char *wanted = reader->source->environment;
	const struct tree_value *chosen = wanted ? tree_member(all, wanted) : NULL;
	struct project *project = reader->project;

	project->environment = wanted ? reader_keep(reader, "%s", wanted) : NULL;
	reader->environment = reader_expect(reader, chosen, TREE_OBJECT) ?: reader->top;
	if (project->config != project->user_config ||
	    tree_member(reader->top, "targetEnvironment"))
		check_built_environment(reader);
	else if (wanted && !chosen && !reader->source->lenient && all && all->count)
		refuse_environment(reader, all);
	else if (wanted && !chosen && !reader->source->lenient)
		reader_note(reader, &reader->warnings, project->shown, reader->top->line,
			    "there is no 'env.%s', so the top level is used", wanted);
}

static void take_name(struct project_reader *reader)
{
	const struct tree_value *name = reader_field(reader, "name");
	struct project *project = reader->project;

	project->name = reader_string(reader, name);
	if (project->name && name->parent != reader->environment)
		project->name = reader_keep(reader, "%s-%s", project->name, project->environment);
}

static uint32_t take_date(struct project_reader *reader)
{
	const struct tree_value *value = reader_field(reader, "compatibility_date");
	const char *text = reader_string(reader, value);
	const uint32_t latest = COMPATIBILITY_LATEST_DATE;
	uint32_t date = text ? compatibility_parse_date(text) : 0;
	struct project *project = reader->project;

	project->compatibility_date = date ? text :
					     reader_keep(reader, "%04u-%02u-%02u", latest / 10000,
							 latest / 100 % 100, latest % 100);
	if (text && !date)
		reader_fail(reader, value, "must be a date in the form YYYY-MM-DD, not '%s'", text);
	if (!value && project->main.path)
		reader_note(reader, &reader->warnings, project->shown, reader->top->line,
			    "there is no 'compatibility_date', so %s is used; add it to keep that",
			    project->compatibility_date);
	return date ?: latest;
}

static void take_flag(struct project_reader *reader, const struct tree_value *flag,
		      struct compatibility_choices *choices)
{
	const char *other = NULL;

	switch (compatibility_choose(choices, flag->text, &other)) {
	case COMPATIBILITY_ACCEPTED:
		break;
	case COMPATIBILITY_IN_VAIN:
		reader_warn(reader, flag, "is '%s', which changes nothing in weft", flag->text);
		break;
	case COMPATIBILITY_UNKNOWN:
		if (other)
			reader_fail(reader, flag, "is '%s', which is no flag; did you mean '%s'?",
				    flag->text, other);
		else
			reader_fail(reader, flag, "is '%s', which is no flag; remove it",
				    flag->text);
		break;
	case COMPATIBILITY_CONTRADICTS:
		reader_fail(reader, flag, "is '%s', the opposite of '%s'; remove one of them",
			    flag->text, other);
		break;
	case COMPATIBILITY_UNSUPPORTED:
		reader_fail(reader, flag, "is '%s', which is not supported; remove it", flag->text);
		break;
	}
}

static void take_compatibility(struct project_reader *reader)
{
	const struct tree_value *flags = reader_field(reader, "compatibility_flags");
	struct compatibility_choices choices = { 0 };
	struct project *project = reader->project;

	project->compatibility_flags =
		reader_strings(reader, flags, &project->compatibility_flag_count);
	tree_for_each(flag, project->compatibility_flags ? flags : NULL) {
		if (flag->index == 2 * COMPATIBILITY_MAX_SWITCHES) {
			reader_fail(reader, flags, "has more than %d flags", flag->index);
			break;
		}
		if (flag->type == TREE_STRING)
			take_flag(reader, flag, &choices);
	}
	project->compatibility = compatibility_resolve(take_date(reader), &choices);
}

int project_read(struct project *project, const struct project_source *source)
{
	struct project_reader reader = { .project = project, .source = source };

	weft_ledger_init(&project->arena, NULL, SIZE_MAX);
	project->bindings.ledger = &project->arena;
	if (!find_config(&reader))
		return reader.status ?: -ENOENT;
	if (reader.top) {
		choose_environment(&reader);
		reader_check_fields(&reader);
		take_name(&reader);
		reader_take_modules(&reader);
		take_compatibility(&reader);
		reader_take_assets(&reader);
		reader_take_classes(&reader);
		reader_take_triggers(&reader);
		reader_take_bindings(&reader);
		tdestroy(reader.names, reader_free_nothing);
	}
	project->errors = reader_join(&reader, &reader.errors);
	project->warnings = reader_join(&reader, &reader.warnings);
	return reader.status ?: (project->errors ? -EINVAL : 0);
}

/* NAME/index.js may be the bundle of sources that are still beside it, with their config. */
bool project_yields_to(const struct project *project, const char *index)
{
	const char *main = project->main.path;

	return project->is_idle || (!project->no_bundle && main && strcmp(main, index) != 0);
}

void project_clear(struct project *project)
{
	if (project->arena.limit)
		weft_ledger_release(&project->arena);
	*project = (struct project){ 0 };
}
