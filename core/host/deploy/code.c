/* Keeping compiled code, and looking things up in it; build.c fills it. */
#include "host/deploy/code.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/deploy/assets.h"
#include "js/source_map.h"
#include "lib/compiler.h"
#include "workers/assets/snapshot.h"

#define MAX_CODE_SIZE (512 * MIB)
/* A project that has fewer files than before may be half way through its build. */
#define SETTLE_NS (500 * WEFT_MSEC)

static void code_destroy(void *object)
{
	struct code *code = object;

	weft_ledger_release(&code->arena);
	free(code);
}

struct code *code_new(void)
{
	struct code *code = calloc(1, sizeof(*code));

	if (!code)
		return NULL;
	ref_init(&code->ref, code_destroy);
	weft_ledger_init(&code->arena, NULL, MAX_CODE_SIZE);
	return code;
}

bool code_is_stale(const struct code *code, int root_fd)
{
	for (size_t i = 0; i < code->input_count; i++) {
		struct file_stamp now = file_stamp(root_fd, code->inputs[i].path);

		if (memcmp(&now, &code->inputs[i].stamp, sizeof(now)) != 0)
			return true;
	}
	return assets_are_stale(code->assets, root_fd);
}

static int compare_path_with_module(const void *path, const void *module)
{
	return strcmp(path, ((const struct code_module *)module)->path);
}

const struct code_module *code_find_module(const struct code *code, const char *path)
{
	if (!code->module_count)
		return NULL;
	return bsearch(path, code->modules, code->module_count, sizeof(*code->modules),
		       compare_path_with_module);
}

static bool has_lost(const struct code *code, const struct code_input *old)
{
	for (size_t i = 0; i < code->input_count; i++) {
		if (code->inputs[i].vital && !strcmp(code->inputs[i].path, old->path))
			return !code->inputs[i].stamp.size;
	}
	return false;
}

/* Only a few inputs are vital. */
static bool lacks_vital_input_of(const struct code *code, const struct code *old)
{
	for (size_t i = 0; i < old->input_count; i++) {
		const struct code_input *input = &old->inputs[i];

		if (input->vital && input->stamp.size && has_lost(code, input))
			return true;
	}
	return false;
}

/*
 * Paths are compared below each one's folder, since that of a single file changes with its links.
 * A framework gives most of a project's files new names each time that it builds them.
 */
static uint64_t grace_for_modules(const struct code *code, const struct code *old)
{
	uint64_t grace = 0;
	size_t at = 0;

	for (size_t i = 0; i < old->module_count; i++) {
		const char *path = old->modules[i].path + strlen(old->folder);
		int order = 1;

		while (at < code->module_count &&
		       (order = strcmp(code->modules[at].path + strlen(code->folder), path)) < 0)
			at++;
		if (old->modules[i].blank || !(order ? code->computed : code->modules[at].blank))
			continue;
		if (!order || !code->environment)
			return FILE_GRACE_NS;
		grace = SETTLE_NS;
	}
	return grace;
}

static uint64_t grace_for_assets(const struct code *code, const struct code *old)
{
	if (!code->assets || !old->assets || code->assets->count >= old->assets->count)
		return 0;
	return assets_were_emptied(code->assets, old->assets) ? FILE_GRACE_NS : SETTLE_NS;
}

uint64_t code_grace(const struct code *code, const struct code *old)
{
	if (code->status == -ENOENT || lacks_vital_input_of(code, old))
		return FILE_GRACE_NS;
	if (code->module_count && old->lone && !code->lone)
		return FILE_GRACE_NS;
	/* A bundle is always whole. */
	if (!code->module_count || code->lone != old->lone || code->bundle_serial ||
	    old->bundle_serial)
		return grace_for_assets(code, old);
	return max(grace_for_modules(code, old), grace_for_assets(code, old));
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
	const struct code_module *module;
	struct source_place place;
	char path[PATH_MAX];

	if (!at)
		return NULL;
	snprintf(path, sizeof(path), "%.*s", (int)(at - start), start);
	module = code_find_module(code, path);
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
