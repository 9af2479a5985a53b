/* Gathering the files that the tools made into a message for the host. */
#include <errno.h>
#include <fts.h>
#include <json-c/json.h>
#include <stdio.h>

#include "host/deploy/bundler.h"

#define MAX_LISTED 65536

static bool is_left_out(const struct bundler_run *run, const FTSENT *entry)
{
	return entry->fts_level != FTS_ROOTLEVEL &&
	       (*entry->fts_name == '.' || !strcmp(entry->fts_name, "node_modules") ||
		!strcmp(entry->fts_path, run->data_dir));
}

static FTS *open_tree(const char *folder)
{
	return fts_open((char *[]){ (char *)folder, NULL },
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
}

void bundler_list(const struct bundler_run *run, const char *folder, bool all,
		  struct weft_buf *paths)
{
	FTS *tree = open_tree(folder);
	FTSENT *entry;

	for (size_t count = 0; tree && count < MAX_LISTED && (entry = fts_read(tree)); count++) {
		if (!all && is_left_out(run, entry))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_DP)
			weft_buf_printf(paths, "%s%s%c", entry->fts_path,
					entry->fts_info == FTS_D ? "/." : "", '\0');
	}
	if (tree)
		fts_close(tree);
}

void bundler_remove_scratch(struct bundler_run *run)
{
	FTS *tree = run->scratch ? open_tree(run->scratch) : NULL;

	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D)
			remove(entry->fts_path);
	}
	if (tree)
		fts_close(tree);
	run->scratch = NULL;
}

const char *bundler_entry_name(struct bundler_run *run)
{
	const char *name = strrchr(run->project.main.path, '/') + 1, *suffix = strrchr(name, '.');

	return bundler_keep(run, "%.*s.js", (int)(suffix ? (size_t)(suffix - name) : strlen(name)),
			    name);
}

/* The sources are named from a folder that is about to go. Their text is most of a map, and unused. */
static void rewrite_map(struct bundler_run *run, struct weft_buf *text)
{
	struct json_object *map = json_tokener_parse(text->data);
	struct json_object *sources = json_object_object_get(map, "sources");

	if (!json_object_is_type(sources, json_type_array)) {
		json_object_put(map);
		return;
	}
	for (size_t i = 0; i < json_object_array_length(sources); i++) {
		struct json_object *source = json_object_array_get_idx(sources, i);
		const char *name = json_object_get_string(source);

		if (name && *name == '.')
			json_object_set_string(source, bundler_join(run, run->out, name));
	}
	json_object_object_del(map, "sourceRoot");
	json_object_object_del(map, "sourcesContent");
	text->len = 0;
	weft_buf_puts(text, json_object_to_json_string_ext(map, JSON_C_TO_STRING_PLAIN) ?: "");
	json_object_put(map);
}

static void add_file(struct bundler_run *run, const char *path, const char *name, bool is_map)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	size_t room = BUNDLE_MAX_SIZE - min(run->parts.len, BUNDLE_MAX_SIZE);
	const char *why;
	int err = lone_project_read_file(NULL, path, room, &text, &why);

	if (err == -EFBIG) {
		bundler_fail(run, "it has more than %zu MiB with its map", BUNDLE_MAX_SIZE / MIB);
		return;
	}
	if (err) {
		bundler_fail(run, "cannot read %s: %s", path, why);
		return;
	}
	if (is_map)
		rewrite_map(run, &text);
	bundle_add_part(&run->parts, BUNDLE_FILE, name, weft_buf_str(&text));
}

void bundler_add_additional_modules(struct bundler_run *run)
{
	const struct project *project = &run->project;
	const char *entry = bundler_entry_name(run);
	WEFT_AUTO_BUF struct weft_buf paths = { 0 };

	bundler_list(run, project->base_dir.path, false, &paths);
	for_each_string(path, &paths)
	{
		const char *name = path_below(path, project->base_dir.path);

		if (!path_ends_with(path, "/.") && project_find_rule(project, path) &&
		    strcmp(name, entry) != 0)
			add_file(run, path, name, false);
	}
}

void bundler_add_output(struct bundler_run *run)
{
	const char *entry = bundler_entry_name(run), *map = bundler_keep(run, "%s.map", entry);
	WEFT_AUTO_BUF struct weft_buf paths = { 0 };

	bundler_list(run, run->out, true, &paths);
	for_each_string(path, &paths)
	{
		const char *name = path_below(path, run->out);

		/* wrangler's note says when it ran, which would make each bundle a new version. */
		if (!path_ends_with(path, "/.") && strcmp(name, "README.md") != 0)
			add_file(run, path, name, !strcmp(name, map));
	}
	bundle_add_part(&run->parts, BUNDLE_ENTRY, entry, WEFT_STR(""));
}
