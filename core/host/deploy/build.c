/* Taking a snapshot of a tenant: finding what it is, keeping the build within its limits, ending it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <weft/thread.h>

#include "host/deploy/builder.h"
#include "host/deploy/claim.h"
#include "host/deploy/lone_project.h"
#include "js/image.h"
#include "sched/expect.h"

/* Source and maps of a quick build, in bytes. */
#define QUICK_SIZE (4 * KIB)
/* Even so little can be slow: a regular expression of ten bytes may take a millisecond. */
#define QUICK_NS WEFT_MSEC
/* A map holds its sources too, so it is several times the size of its bundle. */
#define MAX_MAPS_SIZE (128 * MIB)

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
/* Looking at very many files takes at most this part of the time. */
#define CHECK_PART 10

const char *builder_keep(struct builder *builder, const char *format, ...)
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

void builder_push(struct builder *builder, struct weft_buf *array, const void *item, size_t size)
{
	weft_buf_add(array, item, size);
	if (array->failed)
		builder->abort = -ENOMEM;
}

void builder_report(struct weft_buf *list, const char *format, ...)
{
	va_list args;

	if (list->len)
		weft_buf_putc(list, '\n');
	va_start(args, format);
	weft_buf_vprintf(list, format, args);
	va_end(args);
}

/* Limits */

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
	uint64_t now;

	if (builder_is_quick(builder))
		return spent_ns(builder) > QUICK_NS ? -EWOULDBLOCK : 0;
	if (!weft_work_poll())
		return -ECANCELED;
	now = weft_now();
	if (now < builder->look_at)
		return 0;
	if (builder_inputs_have_changed(builder))
		return -ESTALE;
	builder->look_at = now + max(CHECK_NS, (weft_now() - now) * CHECK_PART);
	return spent_ns(builder) > cpu_limit(builder) ? -ETIME : 0;
}

/* A quick build only notes what it would need. */
void builder_make_room(struct builder *builder, size_t size)
{
	struct code *code = builder->code;

	code->needs = max(code->needs, code->arena.used + size);
	if (builder_is_quick(builder) || builder->abort)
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
	builder_make_room(builder, guard->used);
	guard->check_at = weft_now() + POLL_NS;
	return builder->abort;
}

/* The kinds of tenant. Each returns 0, or a negative errno if its entry is out of reach. */

/* A single file's imports are beside what its links lead to, which each deploy may change. */
static int follow_entry(struct builder *builder)
{
	const struct code_source *source = builder->source;
	struct file_walk walk = { .root_fd = source->root_fd, .root = source->root };
	struct code *code = builder->code;
	char *slash;

	builder_note(builder, code->entry);
	/* Reading it will fail too, and say why. */
	if (file_walk(&walk, source->name))
		return 0;
	code->entry = builder_keep(builder, "%s/%s", source->root, walk.real);
	slash = strrchr(walk.real, '/');
	if (!slash)
		return 0;
	*slash = '\0';
	code->folder = builder_keep(builder, "%s/%s/", source->root, walk.real);
	builder->dir_fd = file_open_beneath(source->root_fd, walk.real, O_DIRECTORY);
	return builder->dir_fd == -ENOENT ? -ESTALE : min(builder->dir_fd, 0);
}

static int add_single_file(struct builder *builder)
{
	const struct code_source *source = builder->source;
	int err;

	builder->code->entry = builder_keep(builder, "%s/%s", source->root, source->name);
	err = builder->abort ?: follow_entry(builder);
	if (!err)
		builder_add_modules(builder);
	return err;
}

static int enter_folder(struct builder *builder)
{
	const struct code_source *source = builder->source;

	builder->code->folder = builder_keep(builder, "%s/%s/", source->root, source->name);
	builder->dir_fd = file_open_beneath(source->root_fd, source->name, O_DIRECTORY);
	return min(builder->dir_fd, 0);
}

static int add_tenant_folder(struct builder *builder)
{
	const struct code_source *source = builder->source;
	const char *home = builder_keep(builder, "%s/%s", source->root, source->name);
	struct code *code = builder->code;
	bool has_index, is_project;
	int err;

	code->entry = builder_keep(builder, "%s/index.js", home);
	if (builder->abort)
		return 0;
	is_project = builder_finds_project(builder, home);
	has_index = builder_note(builder, code->entry);
	err = is_project || has_index ? enter_folder(builder) : -ENOENT;
	if (err)
		return err;
	if (is_project)
		builder_add_project(builder, home);
	else
		builder_add_modules(builder);
	return 0;
}

/* NAME.js may be the bundle of a project in NAME/, whose bindings it does not get. */
static void check_sources(struct builder *builder)
{
	const struct code_source *source = builder->source;
	const char *home = builder_keep(builder, "%s/%s", source->root, source->name);
	const char *folder = builder->code->folder;

	if (builder_finds_project(builder, home) && !enter_folder(builder)) {
		builder->code->lone = false;
		builder_pass_over_project(builder, home);
		builder->code->lone = true;
	}
	builder->code->folder = folder;
}

/* NAME.js comes before NAME/, as the folder may hold the sources of the bundle. */
static int add_tenant(struct builder *builder)
{
	const struct code_source *source = builder->source;
	struct code *code = builder->code;

	code->entry = builder_keep(builder, "%s/%s.js", source->root, source->name);
	if (builder->abort)
		return 0;
	code->lone = builder_note(builder, code->entry);
	if (!code->lone)
		return add_tenant_folder(builder);
	builder_add_modules(builder);
	if (source->checking)
		check_sources(builder);
	return 0;
}

static int add_all(struct builder *builder)
{
	const struct code_source *source = builder->source;

	builder->dir_fd = source->root_fd;
	builder->code->folder = builder_keep(builder, "%s/", source->root);
	if (!source->alone)
		return add_tenant(builder);
	if (!source->project)
		return add_single_file(builder);
	builder->code->entry = source->project->folder;
	builder_add_project(builder, source->project->folder);
	return 0;
}

/* The end */

static void explain_failure(struct builder *builder)
{
	struct code *code = builder->code;

	code->module_count = 0;
	if (code->status == -ETXTBSY)
		code->busy = &code->inputs[code->input_count - 1];
	if (code->status == -ESTALE)
		code->status = -ETXTBSY;
	if (code->status == -ETIME)
		code->error = builder_keep(builder,
					   "%s: compiling it went over the CPU limit of %" PRIu64
					   " ms; a higher cpu-ms allows more",
					   code->shown, cpu_limit(builder) / WEFT_MSEC);
	else
		code->error = builder_keep(builder, "cannot read %s: %s", code->shown,
					   file_error(code->status));
}

/* A fault in a bundle that weft made is of use only at its place in the sources. */
static const char *keep_errors(struct builder *builder)
{
	struct weft_buf mapped = { .ledger = &builder->code->arena };

	if (!builder->bundle || !builder->code->has_maps)
		return weft_buf_cstr(&builder->errors);
	code_map_places(builder->code, weft_buf_str(&builder->errors), MIB, &mapped);
	return weft_buf_cstr(&mapped) ?: weft_buf_cstr(&builder->errors);
}

static void build(struct builder *builder)
{
	struct code *code = builder->code;
	int err = add_all(builder);

	/* Files that changed while they were read may be of two versions. */
	if (!builder->abort && (code->module_count > 1 || code->environment) &&
	    builder_inputs_have_changed(builder))
		builder->abort = -ESTALE;
	code->shown = code->shown ?: code->entry;
	code->inputs = (struct code_input *)builder->inputs.data;
	code->input_count = builder->inputs.len / sizeof(*code->inputs);
	code->status = builder->abort ?: builder->errors.failed ? -ENOMEM : err;
	if (code->status) {
		explain_failure(builder);
		return;
	}
	if (builder->warnings.len)
		code->warning = weft_buf_cstr(&builder->warnings);
	if (builder->errors.len) {
		code->error = keep_errors(builder);
		code->status = -EINVAL;
	}
}

/* This comes last, so that it takes nothing that the build needs, and is no part of its claim. */
static void reserve_room_for_functions(struct code *code)
{
	for (size_t i = 0; i < code->module_count; i++) {
		if (code->modules[i].image)
			js_image_reserve_room(code->modules[i].image, &code->arena);
	}
}

struct code *code_build(const struct code_source *source, const struct settings *settings,
			uint64_t limit_ns, struct claim *claim)
{
	bool quick = limit_ns == CODE_QUICK;
	struct code *code = code_new();
	struct builder builder = {
		.source = source,
		.settings = settings,
		.code = code,
		.limit_ns = limit_ns,
		.claim = claim,
		.guard = { weft_now() + QUICK_NS, check_progress, SIZE_MAX },
		.began_ns = weft_clock_read(CLOCK_THREAD_CPUTIME_ID),
		.room = quick ? QUICK_SIZE : JS_MAX_SOURCE_SIZE,
		.map_room = MAX_MAPS_SIZE,
	};

	weft_expect(!weft_thread_self, "a background thread");
	if (!code)
		return NULL;
	builder.inputs.ledger = builder.errors.ledger = builder.warnings.ledger = &code->arena;
	build(&builder);
	reserve_room_for_functions(code);
	ref_put(builder.bundle);
	if (builder.dir_fd >= 0 && builder.dir_fd != source->root_fd)
		close(builder.dir_fd);
	return code;
}
