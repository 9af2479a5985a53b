/*
 * A wrangler project's config, read and checked: wrangler.json, .jsonc or .toml, the generated
 * config that a framework may point to, and the variables in .dev.vars or .env.
 *
 * These are for any thread but a serving one. They touch no file themselves, so the caller decides
 * what may be read, and learns what a project depends on. The same files give the same result,
 * except that "version_metadata" gets a new identifier and the time at each reading.
 *
 * Every path is absolute, with no "." or ".." and no final slash; "" is the root of the file system.
 * A config may name any path, so it is for the caller to keep a tenant in its folder.
 */
#ifndef WEFT_HOST_CONFIG_PROJECT_H
#define WEFT_HOST_CONFIG_PROJECT_H

#include "host/config/cron.h"
#include "js/module.h"
#include "workers/assets/config.h"
#include "workers/compatibility.h"

#define PROJECT_MAX_FILE_SIZE MIB
#define PROJECT_MAX_BINDINGS 4096
#define PROJECT_MAX_CRONS 250
#define PROJECT_MAX_GLOBS 256
#define PROJECT_MAX_GLOB_LEN 256
/* More errors than this, or more warnings, are only counted. */
#define PROJECT_MAX_FAULTS 100

/* What makes a folder a project, in wrangler's order of precedence. It ends with NULL. */
extern const char *const project_config_names[];

/* Where a framework's build leaves the path of the config that it generated. */
#define PROJECT_POINTER ".wrangler/deploy/config.json"

/**
 * struct project_source - where a project is, and how to read it
 * @folder:      the project's
 * @shown:       what messages call @folder, such as "shop"; "" to name its files alone
 * @config:      the name of its config in @folder; NULL for the first of project_config_names
 * @environment: the NAME of the "env.NAME" to use; NULL for the top level
 * @lenient:     an @environment that the config does not define means the top level, with no fault
 * @read:        append the file at @path to @out. It returns 0; -ENOENT if there is none; or another
 *               negative errno, such as -EFBIG past @limit, with the cause in words in @why.
 */
struct project_source {
	const char *folder, *shown, *config, *environment;
	bool lenient;
	int (*read)(const struct project_source *source, const char *path, size_t limit,
		    struct weft_buf *out, const char **why);
};

/* A path that the config gives, or NULL; and its line, for faults that only the caller can find. */
struct project_path {
	const char *path;
	int line;
};

struct project_pair {
	const char *name, *value;
};

/* Files that match @glob are modules of @kind. Kinds that weft lacks have an @unsupported name. */
struct project_rule {
	const char *glob, *unsupported;
	enum js_module_kind kind;
};

/**
 * struct project_bundling - what a bundler needs, with wrangler's defaults filled in
 * @define:     each value is JavaScript source
 * @alias:      each value is as it was written: a package, or a path from the config's folder
 * @command:    "build.command", for a shell, or NULL
 * @cwd:        where to run it
 * @watch_dirs: what it reads; none without a @command
 */
struct project_bundling {
	const struct project_pair *define, *alias;
	size_t define_count, alias_count;
	const char *tsconfig, *jsx_factory, *jsx_fragment;
	bool minify, keep_names, preserve_file_names;
	const char *command, *cwd;
	const char *const *watch_dirs;
	size_t watch_dir_count;
};

/**
 * struct project - all zeroes is an empty one. It cannot be moved, as @arena holds all of it.
 * @config:       the path of the config in effect, which is the generated one if there is a pointer
 * @shown:        that path as messages give it
 * @user_config:  the path of the one that the user wrote; NULL if only a pointer was found
 * @name:         optional; an environment that has none of its own adds "-NAME"
 * @environment:  the one in effect, or NULL
 * @main:         its path is NULL if the project has only assets
 * @base_dir:     "base_dir", or else the folder of @main
 * @find_modules: every file below @base_dir that a rule matches is a module, imported or not
 * @rules:        those in effect, the defaults included, one for each glob; the first match counts
 * @assets_dir:   "assets.directory"; its path is NULL if the project has no assets
 * @bindings:     a list, as "workers/binding.h" describes. It lacks the binding of @assets, which
 *                needs the files, but no other binding has that name.
 * @classes:      its Durable Object classes, as "workers/objects/classes.h" describes
 * @secrets:      the names in "secrets.required" that no file has given a value. They are no fault
 *                yet, since the operator's settings may give one.
 * @crons:        those of "triggers" that have no fault
 * @is_idle:      the config is well formed, but names neither code nor assets
 * @errors:       a line of "FILE:LINE: cause" for each fault, with a newline between two; or NULL
 * @warnings:     the same, for what does not keep the project from being served
 */
struct project {
	const char *config, *shown, *user_config, *name, *environment;
	struct project_path main, base_dir;
	bool no_bundle, find_modules;
	const struct project_rule *rules;
	size_t rule_count;
	struct project_bundling bundling;

	const char *compatibility_date;
	const char *const *compatibility_flags;
	size_t compatibility_flag_count;
	struct compatibility compatibility;

	struct project_path assets_dir;
	struct assets_config assets;

	struct weft_buf bindings, classes;
	const char *const *secrets;
	size_t secret_count;
	int secrets_line;

	struct cron *crons;
	size_t cron_count;

	bool is_idle;
	const char *errors, *warnings;
	struct weft_ledger arena;
};

/**
 * project_read() - fill in @project, which is all zeroes; project_clear() it whatever the result
 *
 * Return: 0; -ENOENT if the folder has no config and no pointer; -EINVAL, with every fault in
 * @project->errors and the other fields filled in as far as they could be; -ENOMEM; or what
 * @source->read returned for a file that is there but cannot be read, which is a fault too.
 */
int project_read(struct project *project, const struct project_source *source);

void project_clear(struct project *project);

/** project_yields_to() - a tenant's @index.js, if it has one, is served in place of @project */
bool project_yields_to(const struct project *project, const char *index);

/** project_is_config_name() - a file of this name, given as PATH, is a config: *.json(c), *.toml */
bool project_is_config_name(const char *name);

/** project_find_rule() - the rule for the file at @path, or NULL if none matches */
const struct project_rule *project_find_rule(const struct project *project, const char *path);

/** project_module_kind() - by that rule; without one, JSON by its name, and else JavaScript */
enum js_module_kind project_module_kind(const struct project *project, const char *path);

#endif
