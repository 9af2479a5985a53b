/* Finding the database that a command means, under the name and in the folder that a host would use. */
#include "d1_target.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "workers/d1/binding.h"

bool d1_target_fail(const struct d1_target *target, const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fprintf(stderr, "%s: ", target->command->name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	return false;
}

char *d1_target_keep(struct d1_target *target, const char *format, ...)
{
	struct weft_buf text = { .ledger = &target->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (weft_buf_cstr(&text))
		return text.data;
	d1_target_fail(target, "out of memory");
	exit(EXIT_FAILURE);
}

void d1_target_parse(struct d1_target *target, struct weft_command *command, int argc, char **argv)
{
	int count;

	command->passed = settings_options();
	command->pass = config_add_flag;
	count = weft_command_parse(command, target, argc, argv);
	if (count < 1 || count > 2)
		weft_command_fail(command, "it takes a project's PATH, and may take a DATABASE");
	if (target->to)
		remote_check(command, target->to);
	target->command = command;
	target->folder = (struct folder){ .flags = &target->flags, .root_fd = -1 };
	weft_ledger_init(&target->arena, NULL, SIZE_MAX);
}

static void close_folder(struct folder *folder)
{
	if (folder->root_fd >= 0)
		close(folder->root_fd);
	folder_close(folder);
}

void d1_target_clear(struct d1_target *target)
{
	close_folder(&target->folder);
	weft_buf_free(&target->flags);
	weft_buf_free(&target->files);
	weft_ledger_release(&target->arena);
}

/* The folder. */

static char *folder_of(struct d1_target *target, const char *path)
{
	return d1_target_keep(target, "%.*s", (int)(strrchr(path, '/') - path), path);
}

static char *last_name(struct d1_target *target, const char *path)
{
	return d1_target_keep(target, "%s", strrchr(path, '/') ? strrchr(path, '/') + 1 : "");
}

static const char *as_tenant(struct d1_target *target, const char *name)
{
	char *lower = d1_target_keep(target, "%.*s", MAX_TENANT_NAME, name);

	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return lower;
}

/* A project with no data of its own, in a folder that has a weft.ini or has been served. */
static void go_up_if_tenant(struct d1_target *target)
{
	struct folder *folder = &target->folder, above = { .flags = &target->flags, .root_fd = -1 };
	const char *name = last_name(target, folder->root);

	if (!is_tenant_name(weft_str_of(name)) || file_stamp(folder->root_fd, ".weft").inode)
		return;
	if (folder_open(&above, d1_target_keep(target, "%s/..", folder->root)) || above.project ||
	    !(file_stamp(above.root_fd, CONFIG_FILE).inode ||
	      file_stamp(above.root_fd, ".weft").inode)) {
		close_folder(&above);
		return;
	}
	close_folder(folder);
	*folder = above;
	target->name = name;
}

static bool open_folder(struct d1_target *target, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct folder *folder = &target->folder;
	int err = folder_open(folder, path);

	if (err)
		return d1_target_fail(target, "cannot read %s: %s", path, strerror(-err));
	if (!folder->project && (folder->file || !target->name))
		return d1_target_fail(target, "%s is not a wrangler project%s", path,
				      folder->file ? "" :
						     "; for a folder of tenants, add --name NAME");
	if (folder->project && !folder->project->config && !target->name)
		go_up_if_tenant(target);
	if (!folder_read_config(folder, &why))
		return d1_target_fail(target, "%s", weft_buf_cstr(&why) ?: "out of memory");
	err = folder_settle(folder);
	return !err || d1_target_fail(target, "cannot read %s: %s", path, strerror(-err));
}

/* The config. */

static struct project_source source_of(struct d1_target *target)
{
	const struct folder *folder = &target->folder;
	const struct environment *chosen;
	const char *home;

	if (folder->project)
		return lone_project_source(folder->project);
	chosen = &config_settings(folder->config, target->name)->environment;
	home = d1_target_keep(target, "%s/%s", folder->root, target->name);
	return (struct project_source){
		.folder = home,
		.shown = home,
		.environment = *chosen->name ? chosen->name : NULL,
		.lenient = chosen->for_all,
		.read = lone_project_read_file,
	};
}

static const char *setting_of(const struct tree_value *entry, const char *key)
{
	const struct tree_value *value = tree_member(entry, key);

	return value && value->len ? value->text : NULL;
}

const char *d1_target_setting(const struct d1_target *target, const char *key)
{
	return setting_of(target->entry, key);
}

/* Return: the entry of the next database at or after @at, or NULL. */
static const struct tree_value *next_entry(struct d1_target *target, const struct project *project,
					   size_t *at)
{
	struct tree tree = { .arena = &target->arena };
	struct weft_str name, config;

	while (*at < project->bindings.len) {
		const char *field = bindings_type_at(&project->bindings, *at)->field;

		bindings_next(&project->bindings, at, &name, &config);
		if (field && !strcmp(field, D1_FIELD) && tree_parse_jsonc(&tree, config.data))
			return tree.root;
	}
	return NULL;
}

static const struct tree_value *find_entry(struct d1_target *target, const struct project *project,
					   const char *key, const char *wanted)
{
	const struct tree_value *entry;

	for (size_t at = 0; (entry = next_entry(target, project, &at));) {
		if (!strcmp(setting_of(entry, key) ?: "", wanted))
			break;
	}
	return entry;
}

static bool choose_entry(struct d1_target *target, const struct project *project,
			 const char *wanted)
{
	const char *names = "";
	const struct tree_value *entry;
	size_t count = 0;

	for (size_t at = 0; (entry = next_entry(target, project, &at)); target->entry = entry)
		names = d1_target_keep(target, "%s%s%s", names, count++ ? ", " : "",
				       setting_of(entry, "binding"));
	if (!count)
		return d1_target_fail(target, "%s has no '" D1_FIELD "'", project->shown);
	if (!wanted)
		return count == 1 ||
		       d1_target_fail(target, "%s has several databases; name one of %s",
				      project->shown, names);
	target->entry = *wanted ? find_entry(target, project, "database_name", wanted) ?:
				  find_entry(target, project, "binding", wanted) :
				  NULL;
	return target->entry || d1_target_fail(target, "%s has no database '%s'; name one of %s",
					       project->shown, wanted, names);
}

/* A framework generates its config in its output, where paths to migrations may lead nowhere. */
static void prefer_users_entry(struct d1_target *target, const struct project *generated,
			       struct project_source source)
{
	const struct tree_value *entry;
	struct project project = { 0 };

	source.config = last_name(target, generated->user_config);
	source.environment = generated->environment;
	project_read(&project, &source);
	entry = find_entry(target, &project, "binding", d1_target_setting(target, "binding"));
	if (entry) {
		target->entry = entry;
		target->base = source.folder;
	}
	project_clear(&project);
}

static bool take_project(struct d1_target *target, const struct project *project,
			 const char *wanted)
{
	static const char *const keys[] = { D1_NAMING_KEYS };
	const struct lone_project *lone = target->folder.project;

	if (!choose_entry(target, project, wanted))
		return false;
	for (size_t i = 0; !target->database && i < ARRAY_SIZE(keys); i++)
		target->database = d1_target_setting(target, keys[i]);
	target->base = folder_of(target, project->config);
	/* As tenant_data_name() has it. */
	if (target->name)
		target->name = as_tenant(target, target->name);
	else if (project->name)
		target->name = d1_target_keep(target, "%s", project->name);
	else
		target->name = as_tenant(target, last_name(target, lone->folder));
	return true;
}

bool d1_target_find(struct d1_target *target, char **operands)
{
	struct project project = { 0 };
	struct project_source source;
	bool found = false;
	int err;

	if (!open_folder(target, operands[0]))
		return false;
	source = source_of(target);
	err = project_read(&project, &source);
	if (err == -ENOENT && !project.errors)
		d1_target_fail(target, "%s is not a wrangler project", source.folder);
	else if (err)
		d1_target_fail(target, "%s", project.errors ?: strerror(-err));
	else
		found = take_project(target, &project, operands[1]);
	if (found && project.user_config && strcmp(project.user_config, project.config) != 0)
		prefer_users_entry(target, &project, source);
	project_clear(&project);
	return found;
}
