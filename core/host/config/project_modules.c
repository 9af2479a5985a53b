/* What a config says of a project's code: its entry, the rules for its modules, and its bundling. */
#include "host/config/project_reader.h"

/* Rules. */

enum rule_type {
	RULE_ES,
	RULE_COMMONJS,
	RULE_WASM,
	RULE_TEXT,
	RULE_DATA,
	RULE_TYPES
};

static const char *const type_names[] = { "ESModule", "CommonJS", "CompiledWasm",
					  "Text",     "Data",	  NULL };

static const enum js_module_kind kinds[] = { JS_MODULE_ES, JS_MODULE_COMMONJS, JS_MODULE_WASM,
					     JS_MODULE_TEXT, JS_MODULE_DATA };

static const struct {
	enum rule_type type;
	const char *glob;
} default_rules[] = {
	{ RULE_TEXT, "**/*.txt" }, { RULE_TEXT, "**/*.html" }, { RULE_TEXT, "**/*.sql" },
	{ RULE_DATA, "**/*.bin" }, { RULE_WASM, "**/*.wasm" },
};

/* @closed has each type for which a rule without "fallthrough" has ended the list. */
struct rule_list {
	struct project_rule *rules;
	size_t count;
	const struct tree_value *closed[RULE_TYPES];
};

static void add_rule(struct rule_list *list, enum rule_type type, const char *glob)
{
	list->rules[list->count++] = (struct project_rule){
		.glob = strncmp(glob, "./", 2) ? glob : glob + 2,
		.unsupported = type == RULE_WASM ? "WebAssembly" : NULL,
		.kind = kinds[type],
	};
}

static void take_globs(struct project_reader *reader, struct rule_list *list, enum rule_type type,
		       const struct tree_value *globs)
{
	tree_for_each(item, globs) {
		const char *glob = reader_string(reader, item);

		if (glob && item->len > PROJECT_MAX_GLOB_LEN)
			reader_fail(reader, item, "is longer than %d bytes", PROJECT_MAX_GLOB_LEN);
		else if (glob && list->count == PROJECT_MAX_GLOBS)
			reader_fail(reader, item, "is past the limit of %d globs; use '*' in them",
				    PROJECT_MAX_GLOBS);
		else if (glob)
			add_rule(list, type, glob);
	}
}

static void take_rule(struct project_reader *reader, struct rule_list *list,
		      const struct tree_value *rule)
{
	static const char *const known[] = { "type", "globs", "fallthrough", NULL };
	const struct tree_value *globs, *fallthrough = tree_member(rule, "fallthrough");
	bool falls_through;
	int type;

	if (!reader_object(reader, rule, known))
		return;
	type = reader_choice(reader, reader_required(reader, rule, "type"), type_names);
	globs = reader_expect(reader, reader_required(reader, rule, "globs"), TREE_ARRAY);
	falls_through = reader_bool(reader, fallthrough, false);
	if (type < 0)
		return;
	if (list->closed[type]) {
		reader_warn(
			reader, rule,
			"is ignored; set 'fallthrough' to true in the rule on line %d to use it",
			list->closed[type]->line);
		return;
	}
	take_globs(reader, list, type, globs);
	list->closed[type] = falls_through ? NULL : rule;
}

static void take_rules(struct project_reader *reader)
{
	const struct tree_value *rules =
		reader_expect(reader, reader_field(reader, "rules"), TREE_ARRAY);
	struct rule_list list = {
		.rules = reader_alloc(reader, PROJECT_MAX_GLOBS + ARRAY_SIZE(default_rules),
				      sizeof(*list.rules)),
	};

	if (!list.rules)
		return;
	tree_for_each(rule, rules)
		take_rule(reader, &list, rule);
	for (size_t i = 0; i < ARRAY_SIZE(default_rules); i++) {
		if (!list.closed[default_rules[i].type])
			add_rule(&list, default_rules[i].type, default_rules[i].glob);
	}
	reader->project->rules = list.rules;
	reader->project->rule_count = list.count;
}

/* Whether @glob, which is at the start of a name, has two stars for that name. */
static bool is_globstar(const char *glob)
{
	return glob[0] == '*' && glob[1] == '*' && (!glob[2] || glob[2] == '/');
}

/*
 * Only '*' is special, and unless it is @loose it stays inside one name. Two that make up a name
 * stand for any folders. It is enough to try the latest of each kind again, so no glob is slow.
 */
static bool matches(const char *glob, const char *path, bool loose)
{
	const char *start = glob, *star = NULL, *star_path = NULL, *deep = NULL, *deep_path = NULL;

	while (*glob || *path) {
		if ((glob == start || glob[-1] == '/') && is_globstar(glob)) {
			if (!glob[2])
				return true;
			deep = glob += 3;
			deep_path = path;
			star = NULL;
		} else if (*glob == '*') {
			star = ++glob;
			star_path = path;
		} else if (*glob == *path) {
			glob++;
			path++;
		} else if (star && *star_path && (loose || *star_path != '/')) {
			glob = star;
			path = ++star_path;
		} else if (deep && strchr(deep_path, '/')) {
			glob = deep;
			path = deep_path = strchr(deep_path, '/') + 1;
			star = NULL;
		} else {
			return false;
		}
	}
	return true;
}

static const struct project_rule *find_rule(const struct project *project, const char *path,
					    bool loose)
{
	const char *base = project->base_dir.path ?: "";
	size_t len = strlen(base);

	if (!strncmp(path, base, len) && path[len] == '/')
		path += len;
	path += *path == '/';
	for (size_t i = 0; i < project->rule_count; i++) {
		if (matches(project->rules[i].glob, path, loose))
			return &project->rules[i];
	}
	return NULL;
}

const struct project_rule *project_find_rule(const struct project *project, const char *path)
{
	return find_rule(project, path, false);
}

/* For a file that is imported, and not only found, wrangler lets '*' match slashes too. */
enum js_module_kind project_module_kind(const struct project *project, const char *path)
{
	const struct project_rule *rule =
		find_rule(project, path, false) ?: find_rule(project, path, true);

	if (rule)
		return rule->kind;
	if (js_name_is_json(path))
		return JS_MODULE_JSON;
	return matches("*.cjs", path, true) ? JS_MODULE_COMMONJS : JS_MODULE_ES;
}

/* The entry, and bundling. */

static struct project_path take_path(struct project_reader *reader, const struct tree_value *value)
{
	const char *path = reader_string(reader, value);

	if (!path)
		return (struct project_path){ 0 };
	return (struct project_path){ reader_path(reader, reader->folder, path), value->line };
}

static const struct project_pair *take_pairs(struct project_reader *reader, const char *field,
					     size_t *count)
{
	const struct tree_value *object =
		reader_expect(reader, reader_field(reader, field), TREE_OBJECT);
	struct project_pair *pairs =
		object ? reader_alloc(reader, object->count, sizeof(*pairs)) : NULL;

	if (!pairs)
		return NULL;
	tree_for_each(member, object) {
		pairs[*count] =
			(struct project_pair){ member->name, reader_string(reader, member) };
		*count += !!pairs[*count].value;
	}
	return pairs;
}

static void take_watch_dirs(struct project_reader *reader, const struct tree_value *value)
{
	struct project_bundling *bundling = &reader->project->bundling;
	const char **dirs;

	if (value && value->type == TREE_ARRAY) {
		dirs = reader_strings(reader, value, &bundling->watch_dir_count);
	} else {
		dirs = reader_alloc(reader, 1, sizeof(*dirs));
		if (dirs)
			dirs[bundling->watch_dir_count++] = reader_string(reader, value) ?: "src";
	}
	for (size_t i = 0; dirs && i < bundling->watch_dir_count; i++)
		dirs[i] = reader_path(reader, reader->folder, dirs[i]);
	bundling->watch_dirs = dirs;
}

static void take_build(struct project_reader *reader)
{
	static const char *const known[] = { "command", "cwd", "watch_dir", NULL };
	const struct tree_value *build =
		reader_object(reader, reader_field(reader, "build"), known);
	const char *command = reader_string(reader, tree_member(build, "command"));
	struct project_bundling *bundling = &reader->project->bundling;

	if (!command || !*command)
		return;
	bundling->command = command;
	bundling->cwd = take_path(reader, tree_member(build, "cwd")).path ?: reader->folder;
	take_watch_dirs(reader, tree_member(build, "watch_dir"));
}

static void take_bundling(struct project_reader *reader)
{
	struct project_bundling *bundling = &reader->project->bundling;

	bundling->define = take_pairs(reader, "define", &bundling->define_count);
	bundling->alias = take_pairs(reader, "alias", &bundling->alias_count);
	bundling->tsconfig = take_path(reader, reader_field(reader, "tsconfig")).path;
	bundling->jsx_factory =
		reader_string(reader, reader_field(reader, "jsx_factory")) ?: "React.createElement";
	bundling->jsx_fragment =
		reader_string(reader, reader_field(reader, "jsx_fragment")) ?: "React.Fragment";
	bundling->minify = reader_bool(reader, reader_field(reader, "minify"), false);
	bundling->keep_names = reader_bool(reader, reader_field(reader, "keep_names"), true);
	bundling->preserve_file_names =
		reader_bool(reader, reader_field(reader, "preserve_file_names"), false);
	take_build(reader);
}

static void take_main(struct project_reader *reader)
{
	const struct tree_value *main = reader_field(reader, "main");
	struct project *project = reader->project;

	project->main = take_path(reader, main);
	project->is_idle = !main && !reader_field(reader, "assets");
	if (project->is_idle)
		reader_note(
			reader, &reader->errors, project->shown, reader->environment->line,
			"there is nothing to serve; name the entry module in 'main', or a folder in 'assets'");
	else if (project->main.path && !main->len)
		reader_fail(reader, main, "is empty; name the entry module");
	else if (project->main.path && matches("*.py", project->main.path, true))
		reader_fail(reader, main, "is Python, which is not supported");
}

void reader_take_modules(struct project_reader *reader)
{
	struct project *project = reader->project;

	take_main(reader);
	project->base_dir = take_path(reader, reader_field(reader, "base_dir"));
	if (!project->base_dir.path && project->main.path) {
		project->base_dir.path = reader_path(reader, project->main.path, "..");
		project->base_dir.line = project->main.line;
	}
	project->no_bundle = reader_bool(reader, reader_field(reader, "no_bundle"), false);
	project->find_modules = reader_bool(reader, reader_field(reader, "find_additional_modules"),
					    project->no_bundle);
	take_rules(reader);
	take_bundling(reader);
}
