/* Taking a snapshot of a tenant's modules, and compiling it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/thread.h>

#include "host/deploy/claim.h"
#include "host/deploy/code.h"
#include "js/compile.h"
#include "js/module.h"
#include "js/source_map.h"
#include "sched/expect.h"

/* Source and maps, in bytes: for a quick build, and for files that only a computed import() names. */
#define QUICK_SIZE (4 * KIB)
#define UNNAMED_SIZE (8 * MIB)
/* Even so little can be slow: a regular expression of ten bytes may take a millisecond. */
#define QUICK_NS WEFT_MSEC
#define MAX_FOLDER_ENTRIES 8192
#define MAX_FOLDER_DEPTH 8
/* A guess at the memory that each byte of a file takes to compile. One too low wastes some work. */
#define MEMORY_PER_BYTE 16

/*
 * cpu-ms is chosen with a request in mind, and a bundle may well need more than that to compile.
 * This is several times what the slowest ordinary code takes.
 */
#define BASE_CPU_NS WEFT_SEC
#define CPU_NS_PER_BYTE (10 * WEFT_SEC / MIB)
#define MAX_CPU_NS (120 * WEFT_SEC)
/* How often a long build lets others have their turn, and how often it looks at its files. */
#define POLL_NS WEFT_MSEC
#define CHECK_NS (50 * WEFT_MSEC)

struct import {
	size_t from, to;
};

/**
 * struct builder
 * @dir_fd:   the tenant's folder, which &code.folder names
 * @limit_ns: as code_build() got it, and @claim too
 * @began_ns: the thread's CPU time at the start
 * @look_at:  when a long build next looks at its limit and its files
 * @size:     how many bytes have been read
 * @room:     how many more bytes may be read
 * @modules:  an array, as are @inputs and @imports. The first @done have been compiled.
 * @abort:    a negative errno once the whole build has failed
 */
struct builder {
	const struct code_source *source;
	struct code *code;
	int dir_fd, abort;
	struct compiler_guard guard;
	struct claim *claim;
	uint64_t limit_ns, began_ns, look_at;
	size_t size, room, done, entries_seen;
	struct weft_buf modules, inputs, imports;
};

#define for_each_string(string, buf)                                                        \
	for (const char *string = (buf)->data; string && string < (buf)->data + (buf)->len; \
	     string += strlen(string) + 1)

static struct code_module *module_at(struct builder *builder, size_t index)
{
	return (struct code_module *)builder->modules.data + index;
}

static size_t module_count(const struct builder *builder)
{
	return builder->modules.len / sizeof(struct code_module);
}

/* A string that lasts as long as the code. Without memory it is empty, and the build fails. */
static PRINTF_LIKE(2, 3) const char *keep(struct builder *builder, const char *format, ...)
{
	struct weft_buf text = { .ledger = &builder->code->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (!weft_buf_cstr(&text))
		builder->abort = -ENOMEM;
	return weft_buf_cstr(&text) ?: "";
}

static void push(struct builder *builder, struct weft_buf *array, const void *item, size_t size)
{
	weft_buf_add(array, item, size);
	if (array->failed)
		builder->abort = -ENOMEM;
}

static struct code_input *input_at(struct builder *builder, size_t index)
{
	return (struct code_input *)builder->inputs.data + index;
}

static size_t input_count(const struct builder *builder)
{
	return builder->inputs.len / sizeof(struct code_input);
}

static bool inputs_have_changed(struct builder *builder)
{
	for (size_t i = 0; i < input_count(builder); i++) {
		const struct code_input *input = input_at(builder, i);

		if (file_has_changed(builder->source->root_fd, input->path, &input->stamp))
			return true;
	}
	return false;
}

static bool is_quick(const struct builder *builder)
{
	return builder->limit_ns == CODE_QUICK;
}

static uint64_t cpu_limit(const struct builder *builder)
{
	return max(builder->limit_ns,
		   min(BASE_CPU_NS + builder->size * CPU_NS_PER_BYTE, MAX_CPU_NS));
}

static uint64_t spent_ns(const struct builder *builder)
{
	return weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - builder->began_ns;
}

static int why_stop(struct builder *builder)
{
	if (is_quick(builder))
		return spent_ns(builder) > QUICK_NS ? -EWOULDBLOCK : 0;
	if (!weft_work_poll())
		return -ECANCELED;
	if (weft_now() < builder->look_at)
		return 0;
	if (inputs_have_changed(builder))
		return -ESTALE;
	builder->look_at = weft_now() + CHECK_NS;
	return spent_ns(builder) > cpu_limit(builder) ? -ETIME : 0;
}

/* For @size bytes besides what the build keeps. A quick one only notes what it would need. */
static void make_room(struct builder *builder, size_t size)
{
	struct code *code = builder->code;

	code->needs = max(code->needs, code->arena.used + size);
	if (is_quick(builder) || builder->abort)
		return;
	if (claim_grow(builder->claim, code->needs))
		builder->guard.room = builder->claim->size - code->arena.used;
	else
		builder->abort = -ENOBUFS;
}

static int check_progress(struct compiler_guard *guard)
{
	struct builder *builder = container_of(guard, struct builder, guard);

	builder->abort = builder->abort ?: why_stop(builder);
	make_room(builder, guard->used);
	guard->check_at = weft_now() + POLL_NS;
	return builder->abort;
}

/* FNV-1a. Only a tenant's own versions are ever compared. */
static void digest(struct code *code, struct weft_str bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		code->digest = (code->digest ^ (unsigned char)bytes.data[i]) * 0x100000001b3;
}

/* Before the file is read, so that a change during the read shows later. Return: it exists. */
static bool note_input(struct builder *builder, const char *path)
{
	const char *relative = path + strlen(builder->source->root) + 1;
	size_t count = input_count(builder);
	struct code_input input = { 0 };

	/* The entry is looked for, and then read. */
	if (count && !strcmp(input_at(builder, count - 1)->path, relative))
		return input_at(builder, count - 1)->stamp.inode;
	input.path = keep(builder, "%s", relative);
	input.stamp = file_stamp(builder->source->root_fd, input.path);
	push(builder, &builder->inputs, &input, sizeof(input));
	return input.stamp.inode;
}

static bool is_own(const struct builder *builder, const char *path)
{
	const char *start = builder->code->lone ? builder->code->entry : builder->code->folder;
	size_t len = strlen(start);

	if (strncmp(path, start, len) != 0)
		return false;
	return !builder->code->lone || !path[len] || !strcmp(path + len, ".map");
}

/* A file that is too large will be refused unread. */
static size_t guess_memory(struct builder *builder)
{
	uint64_t size = input_at(builder, input_count(builder) - 1)->stamp.size;

	return size > JS_MAX_SOURCE_SIZE ? 0 : size * MEMORY_PER_BYTE;
}

static int read_file(struct builder *builder, const char *path, struct weft_buf *out)
{
	const char *relative = path + strlen(builder->code->folder);
	enum file_state state;
	int err;

	if (!is_own(builder, path))
		return -EXDEV;
	note_input(builder, path);
	if (!builder->abort)
		make_room(builder, guess_memory(builder));
	if (builder->abort)
		return builder->abort;
	err = file_read_beneath(builder->dir_fd, relative, builder->room, out, &state);
	if (err == -EFBIG && is_quick(builder))
		builder->abort = -EWOULDBLOCK;
	else if (is_transient(err) || err == -ETXTBSY)
		builder->abort = err;
	if (state != FILE_FINISHED && (!err || err == -EACCES)) {
		input_at(builder, input_count(builder) - 1)->unsure = true;
		builder->code->unsure = true;
	}
	if (err)
		return err;
	builder->size += out->len;
	builder->room -= out->len;
	digest(builder->code, (struct weft_str){ relative, strlen(relative) + 1 });
	digest(builder->code, weft_buf_str(out));
	return 0;
}

/* Return: its index; or -1 if there are too many. */
static long add_module(struct builder *builder, const char *path)
{
	size_t count = module_count(builder);
	struct code_module module = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(module_at(builder, i)->path, path))
			return (long)i;
	}
	if (count == CODE_MAX_MODULES)
		return -1;
	module.path = keep(builder, "%s", path);
	push(builder, &builder->modules, &module, sizeof(module));
	return builder->abort ? -1 : (long)count;
}

/* Return: NULL, or why the module at @from cannot import it. */
static const char *add_import(struct builder *builder, size_t from, const char *specifier,
			      bool is_static)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };
	long to;

	if (js_module_find(specifier, JS_IN_FUNCTION))
		return NULL;
	if (js_specifier_fault(specifier))
		return js_specifier_fault(specifier);
	if (js_path_resolve(module_at(builder, from)->path, specifier, &path) == -EINVAL)
		return "a function can import only its own files";
	if (!path.len || !weft_buf_cstr(&path)) {
		builder->abort = -ENOMEM;
		return NULL;
	}
	if (!is_own(builder, path.data))
		return builder->code->lone ? "a tenant that is one file can import no other; "
					     "make it a folder with an index.js" :
					     file_error(-EXDEV);
	to = add_module(builder, path.data);
	if (to < 0)
		return "the tenant has too many modules";
	if (is_static)
		push(builder, &builder->imports, &(struct import){ from, to },
		     sizeof(struct import));
	return NULL;
}

/* Return: 0, or -ENOENT if the module has no map, or another negative errno. */
static int read_map(struct builder *builder, const char *path, struct weft_str source,
		    struct weft_buf *json)
{
	WEFT_AUTO_BUF struct weft_buf relative = { 0 }, resolved = { 0 };
	struct weft_str url = source_map_url(source);

	if (source_map_unpack(url, json))
		return weft_buf_cstr(json) ? 0 : -ENOMEM;
	if (url.len)
		weft_buf_printf(&relative, "./%.*s", (int)url.len, url.data);
	else
		weft_buf_printf(&relative, ".%s.map", strrchr(path, '/'));
	if (!weft_buf_cstr(&relative) || js_path_resolve(path, relative.data, &resolved) ||
	    !weft_buf_cstr(&resolved))
		return -ENOENT;
	/* A bundle that was renamed when it was deployed still names its map as the bundler did. */
	if (!is_own(builder, resolved.data) && url.len)
		return read_map(builder, path, WEFT_STR(""), json);
	return read_file(builder, resolved.data, json);
}

static void add_map(struct builder *builder, struct code_module *module, struct weft_str source)
{
	WEFT_AUTO_BUF struct weft_buf json = { .ledger = &builder->code->arena }, error = { 0 };
	int err = read_map(builder, module->path, source, &json);

	if (!err)
		module->map = source_map_parse(&builder->code->arena, weft_buf_str(&json),
					       &builder->guard, &error);
	builder->code->has_maps |= !!module->map;
	if (!module->map && err != -ENOENT)
		builder->code->warning =
			keep(builder, "%s: ignoring its source map: %s", module->path,
			     err		   ? file_error(err) :
			     weft_buf_cstr(&error) ?:
						     "out of memory");
}

static void add_imports(struct builder *builder, size_t index, const struct weft_buf *statics,
			struct weft_str source)
{
	WEFT_AUTO_BUF struct weft_buf dynamics = { 0 };

	for_each_string(specifier, statics)
	{
		const char *fault = add_import(builder, index, specifier, true);
		struct code_module *module = module_at(builder, index);

		if (fault && !module->error)
			module->error = keep(builder, "%s: cannot import '%s': %s", module->path,
					     specifier, fault);
	}
	builder->code->computed |= compiler_find_dynamic_imports(source, &dynamics);
	if (dynamics.failed) {
		builder->abort = -ENOMEM;
		return;
	}
	for_each_string(specifier, &dynamics) add_import(builder, index, specifier, false);
}

static void compile_module(struct builder *builder, size_t index)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = &builder->code->arena };
	struct code_module *module = module_at(builder, index);
	struct compilation job = {
		.path = module->path,
		.guard = &builder->guard,
		.bytes.ledger = &builder->code->arena,
	};
	bool json = js_name_is_json(module->path);
	int err = read_file(builder, module->path, &text);

	module->blank = err == -ENOENT || err == -EACCES ||
			(!err && !text.data[strspn(text.data, " \t\r\n")]);
	if (err) {
		module->error = keep(builder, "cannot read %s: %s", module->path, file_error(err));
		return;
	}
	module->kind = json ? JS_MODULE_JSON : JS_MODULE_ES;
	job.source = weft_buf_str(&text);
	make_room(builder, 0);
	err = builder->abort ?: compiler_compile(&job, json);
	module->bytes = weft_buf_str(&job.bytes);
	if (err == -EINVAL) {
		module->error = keep(builder, "%s", job.error.data);
	} else if (err) {
		builder->abort = err;
	} else if (!json) {
		add_map(builder, module, job.source);
		add_imports(builder, index, &job.imports, job.source);
	}
	weft_buf_free(&job.imports);
	weft_buf_free(&job.error);
}

static void compile_modules(struct builder *builder)
{
	while (builder->done < module_count(builder) && !builder->abort)
		compile_module(builder, builder->done++);
}

static bool has_module_suffix(const char *name)
{
	const char *suffix = strrchr(name, '.') ?: "";

	return !strcmp(suffix, ".js") || !strcmp(suffix, ".mjs") || js_name_is_json(name);
}

/* @folder ends with a slash. */
static void add_folder(struct builder *builder, const char *folder, int depth)
{
	const char *itself = keep(builder, "%s.", folder);
	struct dirent *entry;
	DIR *dir;
	int fd;

	if (builder->abort || !note_input(builder, itself))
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
	while ((entry = readdir(dir)) && builder->entries_seen++ < MAX_FOLDER_ENTRIES) {
		const char *name = entry->d_name;

		if (*name == '.' || !strcmp(name, "node_modules"))
			continue;
		if (entry->d_type != DT_DIR && has_module_suffix(name))
			add_module(builder, keep(builder, "%s%s", folder, name));
		else if (entry->d_type != DT_REG && depth < MAX_FOLDER_DEPTH)
			add_folder(builder, keep(builder, "%s%s/", folder, name), depth + 1);
	}
	closedir(dir);
}

/* A module fails if one that it imports does, so that loading never stops half way for that. */
static void spread_errors(struct builder *builder)
{
	const struct import *imports = (const struct import *)builder->imports.data;

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = builder->imports.len / sizeof(*imports); i--;) {
			struct code_module *from = module_at(builder, imports[i].from);
			struct code_module *to = module_at(builder, imports[i].to);

			if (to->error && !from->error) {
				from->error = to->error;
				changed = true;
			}
		}
	}
}

/* A single file's imports are beside what its links lead to, which each deploy may change. */
static int follow_entry(struct builder *builder)
{
	const struct code_source *source = builder->source;
	struct file_walk walk = { .root_fd = source->root_fd, .root = source->root };
	struct code *code = builder->code;
	char *slash;

	note_input(builder, code->entry);
	/* Reading it will fail too, and say why. */
	if (file_walk(&walk, source->name))
		return 0;
	code->entry = keep(builder, "%s/%s", source->root, walk.real);
	slash = strrchr(walk.real, '/');
	if (!slash)
		return 0;
	*slash = '\0';
	code->folder = keep(builder, "%s/%s/", source->root, walk.real);
	builder->dir_fd = file_open_beneath(source->root_fd, walk.real, O_DIRECTORY);
	return builder->dir_fd == -ENOENT ? -ESTALE : min(builder->dir_fd, 0);
}

/* NAME.js comes before NAME/index.js, as the folder may hold the sources of the bundle. */
static int find_entry(struct builder *builder)
{
	const struct code_source *source = builder->source;
	struct code *code = builder->code;

	builder->dir_fd = source->root_fd;
	code->folder = keep(builder, "%s/", source->root);
	code->entry =
		keep(builder, "%s/%s%s", source->root, source->name, source->alone ? "" : ".js");
	if (builder->abort)
		return 0;
	if (source->alone)
		return follow_entry(builder);
	builder->code->lone = note_input(builder, code->entry);
	if (builder->code->lone)
		return 0;
	code->folder = keep(builder, "%s/%s/", source->root, source->name);
	code->entry = keep(builder, "%sindex.js", code->folder);
	if (builder->abort || !note_input(builder, code->entry))
		return -ENOENT;
	builder->dir_fd = file_open_beneath(source->root_fd, source->name, O_DIRECTORY);
	return min(builder->dir_fd, 0);
}

static void add_modules(struct builder *builder)
{
	add_module(builder, builder->code->entry);
	compile_modules(builder);
	if (builder->code->computed && !builder->code->lone && !builder->abort) {
		if (is_quick(builder)) {
			builder->abort = -EWOULDBLOCK;
			return;
		}
		builder->room = min(builder->room, UNNAMED_SIZE);
		add_folder(builder, builder->code->folder, 0);
		compile_modules(builder);
	}
	spread_errors(builder);
}

static int compare_modules(const void *a, const void *b)
{
	return strcmp(((const struct code_module *)a)->path, ((const struct code_module *)b)->path);
}

static void explain_failure(struct builder *builder)
{
	struct code *code = builder->code;

	if (code->status == -ETXTBSY)
		code->busy = &code->inputs[code->input_count - 1];
	if (code->status == -ESTALE)
		code->status = -ETXTBSY;
	if (code->status == -ETIME)
		code->error = keep(builder,
				   "%s: compiling it went over the CPU limit of %" PRIu64
				   " ms; a higher cpu-ms allows more",
				   code->entry, cpu_limit(builder) / WEFT_MSEC);
	else
		code->error =
			keep(builder, "cannot read %s: %s", code->entry, file_error(code->status));
}

static void build(struct builder *builder)
{
	struct code *code = builder->code;
	int err = find_entry(builder);

	if (!err && !builder->abort)
		add_modules(builder);
	/* Files that changed while they were read may be of two versions. */
	if (!builder->abort && module_count(builder) > 1 && inputs_have_changed(builder))
		builder->abort = -ESTALE;
	code->inputs = input_at(builder, 0);
	code->input_count = input_count(builder);
	code->status = builder->abort ?: err;
	if (code->status) {
		explain_failure(builder);
		return;
	}
	code->modules = module_at(builder, 0);
	code->module_count = module_count(builder);
	code->error = code->modules[0].error;
	code->status = code->error ? -EINVAL : 0;
	qsort(code->modules, code->module_count, sizeof(*code->modules), compare_modules);
}

struct code *code_build(const struct code_source *source, uint64_t limit_ns, struct claim *claim)
{
	bool quick = limit_ns == CODE_QUICK;
	struct code *code = code_new();
	struct builder builder = {
		.source = source,
		.code = code,
		.limit_ns = limit_ns,
		.claim = claim,
		.guard = { weft_now() + QUICK_NS, check_progress, SIZE_MAX },
		.began_ns = weft_clock_read(CLOCK_THREAD_CPUTIME_ID),
		.room = quick ? QUICK_SIZE : JS_MAX_SOURCE_SIZE,
	};

	weft_expect(!weft_thread_self, "a background thread");
	if (!code)
		return NULL;
	builder.modules.ledger = &code->arena;
	builder.inputs.ledger = &code->arena;
	build(&builder);
	weft_buf_free(&builder.imports);
	if (builder.dir_fd >= 0 && builder.dir_fd != source->root_fd)
		close(builder.dir_fd);
	return code;
}
