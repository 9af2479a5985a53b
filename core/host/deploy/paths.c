/* Comparing, joining and classifying paths, without touching a file. */
#include "host/deploy/paths.h"

#include "lib/compiler.h"

const char *path_below(const char *path, const char *folder)
{
	size_t len = strlen(folder);

	if (strncmp(path, folder, len) != 0 || (path[len] && path[len] != '/'))
		return NULL;
	return path + len + !!path[len];
}

const char *path_join(const char *folder, const char *path, struct weft_buf *out)
{
	size_t start = out->len;

	if (*path != '/')
		weft_buf_puts(out, folder);
	while (*path && !out->failed) {
		struct weft_str name = { path, strcspn(path, "/") };

		if (weft_str_equal(name, WEFT_STR(".."))) {
			while (out->len > start && out->data[--out->len] != '/')
				;
		} else if (name.len && !weft_str_equal(name, WEFT_STR("."))) {
			weft_buf_putc(out, '/');
			weft_buf_add_str(out, name);
		}
		path += name.len + !!path[name.len];
	}
	return weft_buf_cstr(out) ? out->data + start : NULL;
}

const char *path_folder(const char *path, struct weft_buf *out)
{
	return path_join(path, "..", out);
}

bool path_ends_with(const char *path, const char *suffix)
{
	size_t len = strlen(path);

	return len >= strlen(suffix) && !strcmp(path + len - strlen(suffix), suffix);
}

bool path_is_script(const char *path)
{
	return path_ends_with(path, ".js") || path_ends_with(path, ".mjs") ||
	       path_ends_with(path, ".cjs");
}

bool path_needs_bundler(const char *path)
{
	static const char *const suffixes[] = { ".ts", ".tsx", ".mts", ".cts", ".jsx" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (path_ends_with(path, suffixes[i]))
			return true;
	}
	return false;
}

bool is_file_of_variables(const char *name)
{
	return !strncmp(name, ".dev.vars", strlen(".dev.vars")) ||
	       !strncmp(name, ".env", strlen(".env"));
}
