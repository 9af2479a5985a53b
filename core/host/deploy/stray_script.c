/* Saying which bindings a script would have had from its project's config. */
#include "host/deploy/stray_script.h"

#include <errno.h>

#include "host/deploy/lone_project.h"
#include "host/deploy/paths.h"
#include "workers/binding.h"

/* Bundles are put as deep as dist/server/index.js. */
#define MAX_LEVELS_UP 2

static void add_if_missing(struct weft_str name, const struct settings *settings,
			   struct weft_buf *names)
{
	if (!bindings_have(&settings->bindings, name))
		weft_buf_printf(names, "%s%.*s", names->len ? ", " : "", (int)name.len, name.data);
}

bool stray_script_explain(const char *script, const struct project *project,
			  const struct settings *settings, struct weft_buf *message)
{
	WEFT_AUTO_BUF struct weft_buf names = { 0 };
	struct weft_str name, unused;

	for (size_t at = 0; bindings_next(&project->bindings, &at, &name, &unused);)
		add_if_missing(name, settings, &names);
	for (size_t i = 0; i < project->secret_count; i++)
		add_if_missing(weft_str_of(project->secrets[i]), settings, &names);
	if (project->assets.binding)
		add_if_missing(weft_str_of(project->assets.binding), settings, &names);
	/* A binding that weft does not support is among the faults, and not in the list. */
	if (!names.len && (!project->errors || project->is_idle))
		return false;
	weft_buf_printf(message, "%s is served without %s, so it lacks %s%s; serve the project",
			script, project->shown ?: "its config",
			names.len ? "the bindings " : "what that sets",
			weft_buf_cstr(&names) ?: "");
	if (project->errors)
		weft_buf_printf(message, "\n%s", project->errors);
	return true;
}

bool stray_script_find(const char *script, const struct settings *settings,
		       struct weft_buf *message)
{
	WEFT_AUTO_BUF struct weft_buf folder = { 0 };
	const char *environment = settings->environment.name;
	struct project project = { 0 };
	bool is_stray = false;
	int err = -ENOENT;

	if (!path_folder(script, &folder))
		return false;
	for (int level = 0; level <= MAX_LEVELS_UP && err == -ENOENT && *folder.data; level++) {
		const struct project_source source = {
			.folder = folder.data,
			.shown = folder.data,
			.environment = *environment ? environment : NULL,
			.lenient = true,
			.read = lone_project_read_file,
		};

		err = project_read(&project, &source);
		if (err != -ENOENT)
			is_stray = stray_script_explain(script, &project, settings, message);
		project_clear(&project);
		memset(&project, 0, sizeof(project));
		*strrchr(folder.data, '/') = '\0';
	}
	return is_stray;
}
