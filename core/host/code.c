/* Using compiled code; build.c makes it. */
#include "host/code.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/source_map.h"
#include "js/module.h"

bool module_is_json(const char *path)
{
	return js_name_is_json(path);
}

bool code_is_stale(const struct code *code, int root_fd)
{
	for (size_t i = 0; i < code->input_count; i++) {
		struct file_stamp now = file_stamp(root_fd, code->inputs[i].path);

		if (memcmp(&now, &code->inputs[i].stamp, sizeof(now)) != 0)
			return true;
	}
	return false;
}

static int compare_path_with_module(const void *path, const void *module)
{
	return strcmp(path, ((const struct module *)module)->path);
}

static const struct module *find_module(const struct code *code, const char *path)
{
	if (!code->module_count)
		return NULL;
	return bsearch(path, code->modules, code->module_count, sizeof(*code->modules),
		       compare_path_with_module);
}

JSValue code_load(const struct code *code, JSContext *ctx, const char *path)
{
	const struct module *module = find_module(code, path);

	if (!module)
		return JS_ThrowTypeError(ctx, "cannot import %s: the tenant has no such module",
					 path);
	if (module->error)
		return JS_ThrowTypeError(ctx, "%s", module->error);
	if (module_is_json(path))
		return js_module_compile(ctx, path, module->bytes);
	return JS_ReadObject(ctx, (const uint8_t *)module->bytes.data, module->bytes.len,
			     JS_READ_OBJ_BYTECODE | JS_READ_OBJ_LAZY);
}

/* Reads ":NUMBER". */
static bool read_number(const char **at, const char *end, uint32_t *number)
{
	if (end - *at < 2 || **at != ':' || !isdigit((unsigned char)(*at)[1]))
		return false;
	for (*number = 0, ++*at; *at < end && isdigit((unsigned char)**at); ++*at)
		*number = *number * 10 + (**at - '0');
	return true;
}

/* Return: the end of the place that starts at @start, if it has been traced and appended; or NULL. */
static const char *map_place(const struct code *code, const char *start, const char *end,
			     struct weft_buf *out)
{
	size_t skip = strlen(code->folder);
	const char *at =
		memchr(start + skip, ':', min((size_t)(end - start), (size_t)PATH_MAX) - skip);
	const struct module *module;
	struct source_place place;
	char path[PATH_MAX];

	if (!at)
		return NULL;
	snprintf(path, sizeof(path), "%.*s", (int)(at - start), start);
	module = find_module(code, path);
	if (!module || !module->map || !read_number(&at, end, &place.line) ||
	    !read_number(&at, end, &place.column) || !source_map_find(module->map, &place))
		return NULL;
	weft_buf_printf(out, "%.*s:%u:%u", PATH_MAX, place.file, place.line, place.column);
	return at;
}

void code_map_places(const struct code *code, struct weft_str text, size_t limit,
		     struct weft_buf *out)
{
	const char *at = text.data, *end = at + text.len, *start;

	while (out->len < limit &&
	       (start = memmem(at, end - at, code->folder, strlen(code->folder)))) {
		weft_buf_add(out, at, start - at);
		at = map_place(code, start, end, out);
		if (!at) {
			weft_buf_putc(out, *start);
			at = start + 1;
		}
	}
	weft_buf_add(out, at, end - at);
	out->len = min(out->len, limit);
}
