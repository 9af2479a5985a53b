/* What the files of a build share. All is for the background thread that runs code_build(). */
#ifndef WEFT_HOST_DEPLOY_BUILDER_H
#define WEFT_HOST_DEPLOY_BUILDER_H

#include "host/config/project.h"
#include "host/config/settings.h"
#include "host/deploy/code.h"
#include "host/deploy/paths.h"
#include "js/compile.h"

/* Ends each message about what a tenant could only have with a bundler. */
#define BUILD_IT_FIRST                                                                          \
	"the host runs no tenant's build tools, so build the project first, as with `wrangler " \
	"deploy --dry-run --outdir out`, and set \"main\" to the bundle and \"no_bundle\" to true"

/**
 * struct builder
 * @settings: as code_build() got them, and @limit_ns and @claim too
 * @dir_fd:   the tenant's folder, which &code.folder names unless the modules are in a @bundle
 * @abort:    a negative errno once the whole build has failed
 * @project:  NULL for a bare script
 * @began_ns: the thread's CPU time at the start
 * @look_at:  when a long build next looks at its limit and its files
 * @size:     how many bytes have been read
 * @room:     how many more bytes of modules may be read, and @map_room of source maps
 * @inputs:   an array of &struct code_input
 * @errors:   a line for each fault that keeps the version from loading; @warnings has the others
 */
struct builder {
	const struct code_source *source;
	const struct settings *settings;
	struct code *code;
	int dir_fd, abort;
	const struct project *project;
	struct bundle *bundle;
	struct compiler_guard guard;
	struct claim *claim;
	uint64_t limit_ns, began_ns, look_at;
	size_t size, room, map_room;
	struct weft_buf inputs, errors, warnings;
};

static inline bool builder_is_quick(const struct builder *builder)
{
	return builder->limit_ns == CODE_QUICK;
}

/* build.c */

/** builder_keep() - a string that lasts as long as the code; without memory it is "", and all fails */
const char *builder_keep(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);

/** builder_push() - append @item to @array, or fail the build */
void builder_push(struct builder *builder, struct weft_buf *array, const void *item, size_t size);

/** builder_report() - add a line to @list, which is &builder.errors or &builder.warnings */
void builder_report(struct weft_buf *list, const char *format, ...) PRINTF_LIKE(2, 3);

/** builder_make_room() - claim memory for @size bytes besides what the build keeps */
void builder_make_room(struct builder *builder, size_t size);

/* build_files.c; paths are absolute, and below the served folder unless they are a bundle's */

void builder_digest(struct builder *builder, struct weft_str bytes);

/** builder_note() - make the file at @path an input, before reading it. Return: it exists. */
bool builder_note(struct builder *builder, const char *path);

/** builder_note_vital() - the same, for a file without which the last version stays for a while */
bool builder_note_vital(struct builder *builder, const char *path);

bool builder_inputs_have_changed(const struct builder *builder);

/** builder_owns() - whether the tenant may have a file at @path */
bool builder_owns(const struct builder *builder, const char *path);

/**
 * builder_read() - append a file of the tenant's, with a NUL after it
 * @room: the most that it may have, from which its size is taken
 * @cost: a guess at the memory that each of its bytes takes to work on
 *
 * Return: 0, or an error for file_error(). Some also set &builder.abort.
 */
int builder_read(struct builder *builder, const char *path, size_t *room, size_t cost,
		 struct weft_buf *out);

/** builder_list() - append the path of each file that could be a module, with its NUL */
void builder_list(struct builder *builder, struct weft_buf *paths);

/** builder_kind() - what the file at @path is imported as. Return: NULL, or why it cannot be. */
const char *builder_kind(struct builder *builder, const char *path, enum js_module_kind *kind);

/* build_modules.c */

/** builder_add_modules() - compile &code.entry and all that it may import, and report the faults */
void builder_add_modules(struct builder *builder);

/* build_exports.c */

/** builder_check_exports() - report each name that one of @paths imports and does not get */
void builder_check_exports(struct builder *builder, const struct weft_buf *paths);

/* build_project.c; the project's folder is @home, with no final slash */

/** builder_finds_project() - whether there is a config */
bool builder_finds_project(struct builder *builder, const char *home);

/** builder_add_project() - read the config, and add all that it names */
void builder_add_project(struct builder *builder, const char *home);

/** builder_pass_over_project() - &code.entry is served without the config; report what it lacks */
void builder_pass_over_project(struct builder *builder, const char *home);

#endif
