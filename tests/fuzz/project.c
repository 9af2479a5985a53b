/* Any text, as each of a project's files, gives a project or its faults, and the JSON of any tree parses. */
#include <errno.h>

#include "fuzz.h"
#include "host/config/project.h"
#include "host/config/tree.h"

static const char *fuzzed_path;
static struct weft_str fuzzed_text;

static int read_file(const struct project_source *source, const char *path, size_t limit,
		     struct weft_buf *out, const char **why)
{
	if (!strcmp(path, fuzzed_path))
		weft_buf_add_str(out, fuzzed_text);
	else if (!strcmp(path, "/p/wrangler.toml"))
		weft_buf_puts(out, "main = 'a.js'");
	else
		return -ENOENT;
	return 0;
}

static void check_json(const char *text)
{
	WEFT_AUTO_BUF struct weft_buf json = { 0 };
	struct weft_ledger arena;
	struct tree first = { .arena = &arena }, second = first;

	weft_ledger_init(&arena, NULL, SIZE_MAX);
	if (tree_parse_jsonc(&first, text)) {
		tree_put_json(first.root, &json);
		tree_parse_jsonc(&second, weft_buf_cstr(&json));
		assert(!second.fault && second.count == first.count);
	}
	weft_ledger_release(&arena);
}

static void fuzz(struct weft_str input)
{
	static const char *const paths[] = { "/p/wrangler.json", "/p/wrangler.toml", "/p/.env",
					     ("/p/" PROJECT_POINTER) };
	const struct project_source source = {
		.folder = "/p",
		.shown = "p",
		.environment = input.len % 2 ? "test" : NULL,
		.read = read_file,
	};

	fuzzed_text = input;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct project project = { 0 };
		int err;

		fuzzed_path = paths[i];
		err = project_read(&project, &source);
		assert(err == (project.errors ? -EINVAL : 0));
		assert(err || project.main.path || project.has_assets);
		project_module_kind(&project, "/p/src/data/a.b.txt");
		project_clear(&project);
	}
	check_json(input.data);
}
