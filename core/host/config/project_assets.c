/* The "assets" field of a project's config. */
#include <errno.h>

#include "host/config/project_reader.h"

static const char *const html_handlings[] = {
	[ASSETS_HTML_AUTO_TRAILING_SLASH] = "auto-trailing-slash",
	[ASSETS_HTML_FORCE_TRAILING_SLASH] = "force-trailing-slash",
	[ASSETS_HTML_DROP_TRAILING_SLASH] = "drop-trailing-slash",
	[ASSETS_HTML_NONE] = "none",
	NULL,
};

static const char *const not_found_handlings[] = {
	[ASSETS_NOT_FOUND_NONE] = "none",
	[ASSETS_NOT_FOUND_404_PAGE] = "404-page",
	[ASSETS_NOT_FOUND_SINGLE_PAGE_APPLICATION] = "single-page-application",
	NULL,
};

static void take_patterns(struct project_reader *reader, const struct tree_value *array)
{
	struct weft_buf patterns = { .ledger = &reader->project->arena };
	size_t errors = reader->errors.count;
	bool any_positive = false;

	if (array->count > ASSETS_MAX_PATTERNS) {
		reader_fail(reader, array, "has more than %d patterns; use '*' in them",
			    ASSETS_MAX_PATTERNS);
		return;
	}
	tree_for_each(item, array) {
		const char *pattern = reader_string(reader, item);

		if (!pattern)
			continue;
		if (pattern[*pattern == '!'] != '/')
			reader_fail(reader, item, "must begin with '/' or '!/'");
		else if (item->len > ASSETS_MAX_PATTERN_LEN)
			reader_fail(reader, item, "is longer than %d bytes",
				    ASSETS_MAX_PATTERN_LEN);
		any_positive |= *pattern == '/';
		weft_buf_add(&patterns, pattern, item->len + 1);
	}
	if (!any_positive && reader->errors.count == errors)
		reader_fail(reader, array,
			    "needs a pattern that begins with '/'; or make it false");
	if (patterns.failed)
		reader->status = -ENOMEM;
	if (reader->errors.count == errors)
		reader->project->assets.patterns = weft_buf_str(&patterns);
}

static void take_worker_first(struct project_reader *reader, const struct tree_value *value)
{
	if (value->type == TREE_ARRAY)
		take_patterns(reader, value);
	else if (value->type == TREE_BOOL)
		reader->project->assets.run_worker_first = value->number != 0;
	else
		reader_fail(reader, value, "must be true, false or an array of patterns");
}

static void check_has_code(struct project_reader *reader, const struct tree_value *value)
{
	if (!tree_is_empty(value) && !reader_field(reader, "main"))
		reader_fail(reader, value, "needs code; add 'main', or remove it");
}

void reader_take_assets(struct project_reader *reader)
{
	static const char *const known[] = {
		"directory",	      "binding",	  "base_path", "html_handling",
		"not_found_handling", "run_worker_first", NULL,
	};
	const struct tree_value *assets =
		reader_object(reader, reader_field(reader, "assets"), known);
	const struct tree_value *worker_first = tree_member(assets, "run_worker_first");
	const struct tree_value *directory;
	const char *path;
	struct assets_config *config = &reader->project->assets;

	if (!assets || (tree_is_empty(assets) && reader_field(reader, "main")))
		return;
	directory = reader_required(reader, assets, "directory");
	path = reader_string(reader, directory);
	if (path && !*path)
		reader_fail(reader, directory, "is empty; name the folder of the assets");
	else if (path)
		reader->project->assets_dir =
			(struct project_path){ reader_path(reader, reader->folder, path),
					       directory->line };
	config->binding = reader_string(reader, tree_member(assets, "binding"));
	config->base_path = reader_string(reader, tree_member(assets, "base_path"));
	config->html_handling =
		max(0, reader_choice(reader, tree_member(assets, "html_handling"), html_handlings));
	config->not_found_handling =
		max(0, reader_choice(reader, tree_member(assets, "not_found_handling"),
				     not_found_handlings));
	if (worker_first)
		take_worker_first(reader, worker_first);
	check_has_code(reader, tree_member(assets, "binding"));
	check_has_code(reader, worker_first);
}
