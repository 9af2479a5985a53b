/* Building a wrangler project: its config and variables, then its modules, then its assets. */
#include <errno.h>

#include "host/deploy/assets.h"
#include "host/deploy/builder.h"
#include "host/deploy/lone_project.h"
#include "host/deploy/stray_script.h"
#include "workers/binding.h"

/* The entry of a project that has only assets. */
#define NO_SCRIPT "weft:workers/no_script.js"
#define MOVE_THE_CONFIG "to serve %s by itself, move the wrangler config out of its folder"
/* A guess at the memory that each byte of a config takes to parse. */
#define MEMORY_PER_BYTE 32

struct config_reader {
	struct project_source source;
	struct builder *builder;
};

struct assets_reader {
	struct assets_job job;
	struct builder *builder;
};

/* The config */

bool builder_finds_project(struct builder *builder, const char *home)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };

	for (const char *const *name = project_config_names;; name++) {
		path.len = 0;
		weft_buf_printf(&path, "%s/%s", home, *name ?: PROJECT_POINTER);
		if (!weft_buf_cstr(&path))
			builder->abort = -ENOMEM;
		else if (builder_note_vital(builder, path.data))
			return true;
		if (!*name || builder->abort)
			return false;
	}
}

static int read_config_file(const struct project_source *source, const char *path, size_t limit,
			    struct weft_buf *out, const char **why)
{
	struct builder *builder = container_of(source, struct config_reader, source)->builder;
	int err;

	if (builder_owns(builder, path))
		builder_note_vital(builder, path);
	err = builder->abort ?: builder_read(builder, path, &limit, MEMORY_PER_BYTE, out);
	*why = file_error(err);
	return err == -ENOTDIR ? -ENOENT : err;
}

static int read_config(struct builder *builder, const char *home, struct project *project)
{
	const struct environment *chosen = &builder->settings->environment;
	const struct lone_project *lone = builder->source->project;
	struct config_reader reader = {
		.source = { .folder = home, .shown = home, .read = read_config_file },
		.builder = builder,
	};
	int err;

	if (lone) {
		reader.source.config = lone->config;
		reader.source.environment = lone->environment;
	} else if (*chosen->name) {
		reader.source.environment = chosen->name;
		reader.source.lenient = chosen->for_all;
	}
	builder->code->environment = builder_keep(builder, "%s", chosen->name);
	builder_digest(builder, weft_str_of(chosen->name));
	err = project_read(project, &reader.source);
	if (err == -ENOMEM)
		builder->abort = builder->abort ?: err;
	return err;
}

static void take_config(struct builder *builder, const struct project *project)
{
	struct code *code = builder->code;

	if (project->errors)
		builder_report(&builder->errors, "%s", project->errors);
	if (project->warnings)
		builder_report(&builder->warnings, "%s", project->warnings);
	for (size_t i = 0; i < project->secret_count; i++) {
		if (!bindings_have(&builder->settings->bindings, weft_str_of(project->secrets[i])))
			builder_report(&builder->errors,
				       "%s:%d: the required secret '%s' has no value; "
				       "give it one in .dev.vars, or with the setting 'env'",
				       project->shown, project->secrets_line, project->secrets[i]);
	}
	code->name = project->name ? builder_keep(builder, "%s", project->name) : NULL;
	code->shown = builder_keep(builder, "%s",
				   project->main.path	  ?:
					   project->shown ?:
							    code->entry);
	code->compatibility = project->compatibility;
	code->crons.ledger = &code->arena;
	if (project->cron_count)
		builder_push(builder, &code->crons, project->crons,
			     project->cron_count * sizeof(*project->crons));
	code->bindings.ledger = &code->arena;
	builder_push(builder, &code->bindings, project->bindings.data, project->bindings.len);
	code->classes.ledger = &code->arena;
	builder_push(builder, &code->classes, project->classes.data, project->classes.len);
}

/* Return: the path of @path from the tenant's folder, @top; or NULL, which has been reported. */
static const char *require_inside(struct builder *builder, const char *top, const char *field,
				  struct project_path place)
{
	const char *relative = path_below(place.path, top);

	if (!relative)
		builder_report(&builder->errors, "%s:%d: '%s' leads to %s, outside %s",
			       builder->project->shown, place.line, field, place.path,
			       builder->source->alone ?
				       "the served folder, which is chosen at start-up" :
				       "the tenant's own folder");
	return relative;
}

/* The modules */

/* Return: what in the config only a bundler can honour, or NULL. */
static const char *what_needs_bundler(const struct project *project)
{
	if (project->no_bundle || !project->main.path)
		return NULL;
	if (path_needs_bundler(project->main.path))
		return "main";
	if (project->bundling.define_count)
		return "define";
	return project->bundling.alias_count ? "alias" : NULL;
}

static void add_built_modules(struct builder *builder, const char *top)
{
	const struct project *project = builder->project;
	const char *field = what_needs_bundler(project);

	if (field) {
		builder_report(&builder->errors, "%s:%d: '%s' needs a bundler; " BUILD_IT_FIRST,
			       project->shown, project->main.line, field);
		return;
	}
	if (!require_inside(builder, top, "main", project->main))
		return;
	if (!strcmp(project->main.path, top)) {
		builder_report(&builder->errors, "%s:%d: 'main' is a folder; name the entry module",
			       project->shown, project->main.line);
		return;
	}
	builder->code->entry = builder->code->shown;
	if (!builder_note_vital(builder, project->main.path) && project->bundling.command &&
	    !builder->source->alone)
		builder_report(&builder->errors, "%s: 'build.command' is not run; " BUILD_IT_FIRST,
			       project->shown);
	builder_add_modules(builder);
}

/* The bundler is at work, or soon will be. Old code must not go out with new variables or assets. */
static void await_newer_bundle(struct builder *builder)
{
	if (!builder->abort && !builder->source->checking && bundle_is_stale(builder->bundle))
		builder->abort = -EINPROGRESS;
}

static void add_bundled_modules(struct builder *builder, const char *top)
{
	const char *main = builder->project->main.path;
	struct code *code = builder->code;
	const struct bundle *bundle;

	if (path_below(main, top) && strcmp(main, top) != 0)
		builder_note_vital(builder, main);
	bundle = builder->bundle = bundle_slot_get(&builder->source->project->bundles);
	code->bundle_serial = bundle->serial;
	await_newer_bundle(builder);
	if (builder->abort)
		return;
	if (bundle->warning)
		builder_report(&builder->warnings, "%s", bundle->warning);
	if (!bundle->entry) {
		builder_report(&builder->errors, "%s", bundle->error ?: "it has not been bundled");
		return;
	}
	code->folder = BUNDLE_FOLDER;
	code->entry = builder_keep(builder, BUNDLE_FOLDER "%s", bundle->entry);
	builder_add_modules(builder);
}

/* The assets */

static void note_asset(struct assets_job *job, const struct code_input *input)
{
	struct builder *builder = container_of(job, struct assets_reader, job)->builder;
	struct code_input copy = *input;

	copy.path = builder_keep(builder, "%s", input->path);
	builder->code->unsure |= input->unsure;
	builder_push(builder, &builder->inputs, &copy, sizeof(copy));
}

static int poll_assets(struct assets_job *job)
{
	struct builder *builder = container_of(job, struct assets_reader, job)->builder;

	return builder->abort ?: weft_work_poll() ? 0 : -ECANCELED;
}

static void add_assets(struct builder *builder, const char *top)
{
	const struct project *project = builder->project;
	const struct code_source *source = builder->source;
	struct project_path place = project->assets_dir;
	struct assets_reader reader = {
		.job = {
			.config = &project->assets,
			.source = source,
			.home = source->alone ? "" : source->name,
			.folder = require_inside(builder, top, "assets.directory", place),
			.data_dir = source->data_dir,
			.has_script = project->main.path,
			.note = note_asset,
			.poll = poll_assets,
		},
		.builder = builder,
	};
	struct assets_job *job = &reader.job;
	int err;

	if (!job->folder)
		return;
	builder_note_vital(builder, builder_keep(builder, "%s/.", place.path));
	err = builder->abort ?: assets_snapshot(job, builder->code);
	if (err == -EINVAL)
		builder_report(&builder->errors, "%s:%d: 'assets': %s", project->shown, place.line,
			       weft_buf_cstr(&job->error) ?: "out of memory");
	else
		builder->abort = builder->abort ?: err;
	if (job->warnings.len)
		builder_report(&builder->warnings, "%s", weft_buf_cstr(&job->warnings) ?: "");
	builder_digest(builder, (struct weft_str){ (char *)&job->digest, sizeof(job->digest) });
	weft_buf_free(&job->error);
	weft_buf_free(&job->warnings);
}

/* The whole */

/* A host that is only to serve it stops at the first stage that fails. */
static bool goes_on(const struct builder *builder)
{
	return !builder->abort && (!builder->errors.len || builder->source->checking);
}

static void add_contents(struct builder *builder, const char *top)
{
	const struct project *project = builder->project;

	if (goes_on(builder) && project->assets_dir.path && builder_is_quick(builder))
		builder->abort = -EWOULDBLOCK;
	if (!goes_on(builder))
		return;
	if (!project->main.path)
		builder->code->entry = NO_SCRIPT;
	else if (builder->source->alone && !project->no_bundle)
		add_bundled_modules(builder, top);
	else
		add_built_modules(builder, top);
	if (goes_on(builder) && project->assets_dir.path)
		add_assets(builder, top);
	if (builder->bundle)
		await_newer_bundle(builder);
}

static void report_stray(struct builder *builder, const struct project *project)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	if (stray_script_explain(builder->code->entry, project, builder->settings, &text))
		builder_report(builder->source->checking ? &builder->errors : &builder->warnings,
			       "%s", weft_buf_cstr(&text) ?: "out of memory");
}

void builder_pass_over_project(struct builder *builder, const char *home)
{
	struct project project = { 0 };

	if (read_config(builder, home, &project) != -ENOENT && !builder->abort)
		report_stray(builder, &project);
	project_clear(&project);
}

static bool has_only_index_to_serve(struct builder *builder, const struct project *project)
{
	const char *index = builder->code->entry;

	return !builder->source->alone && project_yields_to(project, index) &&
	       builder_note(builder, index);
}

/* Serving it without the config of our own accord would hide the fault, and drop its bindings. */
static void offer_index(struct builder *builder, const struct project *project, const char *index)
{
	const char *main = project->main.path;

	if (builder->source->alone || !builder_note(builder, index))
		return;
	if (builder->errors.len && (project->errors || !main || strcmp(main, index) != 0))
		builder_report(&builder->errors, " " MOVE_THE_CONFIG, index);
	else if (!main && !path_below(index, project->assets_dir.path ?: ""))
		builder_report(&builder->warnings, "%s has no 'main'; " MOVE_THE_CONFIG,
			       project->shown, index);
}

void builder_add_project(struct builder *builder, const char *home)
{
	const char *index = builder->code->entry;
	struct project project = { 0 };
	int err = read_config(builder, home, &project);

	if (builder->abort) {
		/* Its faults may be only those of a file that is half written. */
	} else if (err == -ENOENT) {
		builder_report(&builder->errors, "%s has no wrangler config", home);
	} else if (has_only_index_to_serve(builder, &project)) {
		report_stray(builder, &project);
		builder_add_modules(builder);
	} else {
		builder->project = &project;
		take_config(builder, &project);
		add_contents(builder, builder->source->alone ? builder->source->root : home);
		offer_index(builder, &project, index);
		builder->project = NULL;
	}
	project_clear(&project);
}
