/*
 * Any text, as the file of a project that its first line names, gives a project or its faults. What
 * is read as JSON can be written as JSON.
 */
#include <errno.h>

#include "fuzz.h"
#include "host/config/ini.h"
#include "host/config/project.h"
#include "host/config/tree.h"

static struct weft_str fuzzed_path, fuzzed_text;

static int read_file(const struct project_source *source, const char *path, size_t limit,
		     struct weft_buf *out, const char **why)
{
	if (weft_str_equal(weft_str_of(path), fuzzed_path))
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
	const struct project_source source = {
		.folder = "/p",
		.shown = "p",
		.environment = input.len % 2 ? "test" : NULL,
		.read = read_file,
	};
	struct project project = { 0 };
	int err;

	fuzzed_text = input;
	fuzzed_path = ini_take_line(&fuzzed_text);
	err = project_read(&project, &source);
	assert(err == (project.errors ? -EINVAL : 0));
	assert(err || project.main.path || project.assets_dir.path);
	project_module_kind(&project, "/p/src/data/a.b.txt");
	project_clear(&project);
	check_json(fuzzed_text.data);
}
