/* A build's files: which are the tenant's, what kind of module each is, and reading them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "host/deploy/builder.h"
#include "host/deploy/bundle.h"

/* How far files that no import names are looked for. A project says which it wants, so it gets more. */
#define MAX_FOLDER_ENTRIES 8192
#define MAX_FOLDER_DEPTH 8
#define MAX_PROJECT_ENTRIES 65536
#define MAX_PROJECT_DEPTH 32

void builder_digest(struct builder *builder, struct weft_str bytes)
{
	builder->code->digest = file_digest(builder->code->digest, bytes);
}

/* Inputs */

static struct code_input *last_input(const struct builder *builder)
{
	const struct weft_buf *inputs = &builder->inputs;

	return inputs->len ? (struct code_input *)(inputs->data + inputs->len) - 1 : NULL;
}

bool builder_note(struct builder *builder, const char *path)
{
	const char *relative = path + strlen(builder->source->root) + 1;
	struct code_input input = { 0 }, *last = last_input(builder);

	if (builder->abort)
		return false;
	/* The entry is looked for, and then read. */
	if (last && !strcmp(last->path, relative))
		return last->stamp.inode;
	input.path = builder_keep(builder, "%s", relative);
	input.stamp = file_stamp(builder->source->root_fd, input.path);
	builder_push(builder, &builder->inputs, &input, sizeof(input));
	return input.stamp.inode;
}

bool builder_note_vital(struct builder *builder, const char *path)
{
	bool exists = builder_note(builder, path);

	if (!builder->abort)
		last_input(builder)->vital = true;
	return exists;
}

bool builder_inputs_have_changed(const struct builder *builder)
{
	const struct code_input *inputs = (const struct code_input *)builder->inputs.data;

	for (size_t i = 0; i < builder->inputs.len / sizeof(*inputs); i++) {
		if (file_has_changed(builder->source->root_fd, inputs[i].path, &inputs[i].stamp))
			return true;
	}
	return false;
}

/* Reading */

bool builder_owns(const struct builder *builder, const char *path)
{
	const char *start = builder->code->lone ? builder->code->entry : builder->code->folder;
	size_t len = strlen(start);

	if (strncmp(path, start, len) != 0)
		return false;
	return !builder->code->lone || !path[len] || !strcmp(path + len, ".map");
}

static int read_from_bundle(struct builder *builder, const char *name, size_t room, size_t cost,
			    struct weft_buf *out)
{
	const struct bundle_file *file = bundle_find(builder->bundle, name);

	if (!file)
		return -ENOENT;
	builder_make_room(builder, file->bytes.len * cost);
	if (file->bytes.len > room)
		return -EFBIG;
	weft_buf_add_str(out, file->bytes);
	return builder->abort ?: weft_buf_cstr(out) ? 0 : -ENOMEM;
}

static int read_from_folder(struct builder *builder, const char *path, size_t room, size_t cost,
			    struct weft_buf *out)
{
	const char *relative = path + strlen(builder->code->folder);
	enum file_state state;
	int err;

	builder_note(builder, path);
	/* A file that is too large will be refused unread. */
	if (!builder->abort && last_input(builder)->stamp.size <= JS_MAX_SOURCE_SIZE)
		builder_make_room(builder, last_input(builder)->stamp.size * cost);
	if (builder->abort)
		return builder->abort;
	err = file_read_beneath(builder->dir_fd, relative, room, out, &state);
	if (state != FILE_FINISHED && (!err || err == -EACCES))
		builder->code->unsure = last_input(builder)->unsure = true;
	return err;
}

int builder_read(struct builder *builder, const char *path, size_t *room, size_t cost,
		 struct weft_buf *out)
{
	const char *relative;
	int err;

	if (!builder_owns(builder, path))
		return -EXDEV;
	relative = path + strlen(builder->code->folder);
	/* All that a quick build reads comes out of one small allowance. */
	if (builder_is_quick(builder))
		room = &builder->room;
	err = builder->bundle ? read_from_bundle(builder, relative, *room, cost, out) :
				read_from_folder(builder, path, *room, cost, out);
	if (err == -EFBIG && builder_is_quick(builder))
		builder->abort = -EWOULDBLOCK;
	else if (is_transient(err) || err == -ETXTBSY)
		builder->abort = err;
	if (err)
		return err;
	builder->size += out->len;
	*room -= out->len;
	builder_digest(builder, (struct weft_str){ relative, strlen(relative) + 1 });
	builder_digest(builder, weft_buf_str(out));
	return 0;
}

/* Kinds */

static const char *name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

/*
 * A bundler moves a file out of its folder and puts a hash before its name. All that can still be
 * matched is the last part of a glob.
 */
static const struct project_rule *find_rule(const struct project *project, const char *path)
{
	const struct project_rule *rule = project_find_rule(project, path);
	const char *name = bundle_unhashed_name(name_of(path));

	for (size_t i = 0; !rule && name != name_of(path) && i < project->rule_count; i++) {
		const char *glob = project->rules[i].glob, *slash = strrchr(glob, '/');

		if (!path_is_script(path) && !fnmatch(slash ? slash + 1 : glob, name, 0))
			rule = &project->rules[i];
	}
	return rule;
}

static const char *why_private(const struct builder *builder, const char *path)
{
	if (path_below(path, builder->source->data_dir))
		return "it is in the data folder, which holds no modules";
	if (builder->project && is_file_of_variables(bundle_unhashed_name(name_of(path))))
		return "a file of variables is never a module";
	return NULL;
}

static const char *why_target_is_private(const struct builder *builder, const char *path)
{
	const struct code_source *source = builder->source;
	struct file_walk walk = { .root_fd = source->root_fd, .root = source->root };
	WEFT_AUTO_BUF struct weft_buf real = { 0 };

	if (builder->bundle || file_walk(&walk, path + strlen(source->root) + 1))
		return NULL;
	weft_buf_printf(&real, "%s/%s", source->root, walk.real);
	return weft_buf_cstr(&real) ? why_private(builder, real.data) : "out of memory";
}

const char *builder_kind(struct builder *builder, const char *path, enum js_module_kind *kind)
{
	const struct project_rule *rule;

	*kind = js_name_is_json(path) ? JS_MODULE_JSON : JS_MODULE_ES;
	if (!builder->project)
		return why_private(builder, path);
	rule = find_rule(builder->project, path);
	if (rule && rule->unsupported)
		return builder_keep(builder, "%s modules are not supported", rule->unsupported);
	if (strcmp(path, builder->code->entry) != 0)
		*kind = rule ? rule->kind : project_module_kind(builder->project, path);
	if (*kind == JS_MODULE_WASM || (!rule && path_ends_with(path, ".wasm")))
		return "WebAssembly modules are not supported";
	return why_private(builder, path) ?: why_target_is_private(builder, path);
}

/* Listing */

struct listing {
	struct builder *builder;
	struct weft_buf *paths;
	size_t entries_left;
};

static bool is_wanted(const struct builder *builder, const char *path)
{
	const struct project *project = builder->project;

	if (!project)
		return path_ends_with(path, ".js") || path_ends_with(path, ".mjs") ||
		       js_name_is_json(path);
	if (!strcmp(path, project->config))
		return false;
	return find_rule(project, path) ||
	       (builder->code->computed && (path_is_script(path) || js_name_is_json(path)));
}

static void list_folder(struct listing *listing, const char *folder, int levels);

static void list_entry(struct listing *listing, const char *folder, const struct dirent *entry,
		       int levels)
{
	struct builder *builder = listing->builder;
	const char *assets = builder->project ? builder->project->assets_dir.path : NULL;
	WEFT_AUTO_BUF struct weft_buf path = { 0 };

	if (*entry->d_name == '.' || !strcmp(entry->d_name, "node_modules"))
		return;
	weft_buf_printf(&path, "%s/%s", folder, entry->d_name);
	if (!weft_buf_cstr(&path))
		builder->abort = -ENOMEM;
	else if (entry->d_type != DT_DIR && is_wanted(builder, path.data))
		builder_push(builder, listing->paths, path.data, path.len + 1);
	else if (entry->d_type != DT_REG && levels &&
		 strcmp(path.data, builder->source->data_dir) != 0 &&
		 strcmp(path.data, assets ?: "") != 0)
		list_folder(listing, path.data, levels - 1);
}

static void list_folder(struct listing *listing, const char *folder, int levels)
{
	struct builder *builder = listing->builder;
	const char *itself = builder_keep(builder, "%s/.", folder);
	struct dirent *entry;
	DIR *dir;
	int fd;

	if (!builder_owns(builder, itself) || !builder_note(builder, itself))
		return;
	fd = file_open_beneath(builder->dir_fd, itself + strlen(builder->code->folder),
			       O_DIRECTORY);
	dir = fd < 0 ? NULL : fdopendir(fd);
	if (!dir) {
		if (fd >= 0)
			close(fd);
		if (fd >= 0 || is_transient(fd))
			builder->abort = fd < 0 ? fd : -ENOMEM;
		return;
	}
	while (listing->entries_left && (entry = readdir(dir))) {
		listing->entries_left--;
		list_entry(listing, folder, entry, levels);
	}
	closedir(dir);
}

static void list_bundle(struct builder *builder, struct weft_buf *paths)
{
	for (size_t i = 0; i < builder->bundle->file_count; i++) {
		const char *name = builder->bundle->files[i].name;

		if (!path_ends_with(name, ".map"))
			weft_buf_printf(paths, BUNDLE_FOLDER "%s%c", name, '\0');
	}
	if (paths->failed)
		builder->abort = -ENOMEM;
}

void builder_list(struct builder *builder, struct weft_buf *paths)
{
	const struct project *project = builder->project;
	struct listing listing = { builder, paths,
				   project ? MAX_PROJECT_ENTRIES : MAX_FOLDER_ENTRIES };
	const char *folder = builder->code->folder;

	if (builder->bundle)
		list_bundle(builder, paths);
	else if (project)
		list_folder(&listing, project->base_dir.path, MAX_PROJECT_DEPTH);
	else
		list_folder(&listing,
			    builder_keep(builder, "%.*s", (int)strlen(folder) - 1, folder),
			    MAX_FOLDER_DEPTH);
}
