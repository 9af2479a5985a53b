/* Compiling a tenant's modules, by following their imports from the entry. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "host/deploy/builder.h"
#include "js/source_map.h"

/* For a bare script's files that only a computed import() names, in bytes. */
#define UNNAMED_SIZE (8 * MIB)
/* A guess at the memory that each byte of a file takes to compile. One too low wastes some work. */
#define MEMORY_PER_BYTE 16

/**
 * struct unit - a module while it is built
 * @next:      in the order in which they were found, which is that of compiling
 * @imports:   a list by &import.next_of_from; @importers is one by &import.next_of_to
 * @faults:    a line for each of its own
 * @in_walk:   the next in the queue of a walk through the imports
 * @missing:   its file is not there
 */
struct unit {
	struct code_module module;
	struct unit *next, *in_walk;
	struct import *imports, *importers;
	struct weft_buf faults;
	bool missing, reached;
};

struct import {
	struct unit *from, *to;
	struct import *next_of_from, *next_of_to;
	bool is_static;
};

/* @by_path is a tree of tsearch(). @due is the first unit that is not compiled. @scratch owns all. */
struct graph {
	struct builder *builder;
	struct weft_ledger scratch;
	void *by_path;
	struct unit *first, *last, *due;
	size_t count;
};

static void *allocate(struct graph *graph, size_t size)
{
	void *block = weft_ledger_zalloc(&graph->scratch, size);

	if (!block)
		graph->builder->abort = -ENOMEM;
	return block;
}

/* Both a unit and a module begin with the path. */
static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct code_module *)a)->path, ((const struct code_module *)b)->path);
}

/* Return: NULL if there are too many, or the build has failed. */
static struct unit *add_unit(struct graph *graph, const char *path)
{
	struct code_module key = { .path = path };
	struct unit **found = tfind(&key, &graph->by_path, compare_paths), *unit;

	if (found)
		return *found;
	unit = graph->count < CODE_MAX_MODULES ? allocate(graph, sizeof(*unit)) : NULL;
	if (!unit)
		return NULL;
	unit->module.path = builder_keep(graph->builder, "%s", path);
	unit->faults.ledger = &graph->scratch;
	if (!tsearch(unit, &graph->by_path, compare_paths))
		graph->builder->abort = -ENOMEM;
	*(graph->last ? &graph->last->next : &graph->first) = unit;
	graph->last = unit;
	graph->due = graph->due ?: unit;
	graph->count++;
	return unit;
}

static void link_units(struct graph *graph, struct unit *from, struct unit *to, bool is_static)
{
	struct import *import = allocate(graph, sizeof(*import));

	if (!import)
		return;
	*import = (struct import){ from, to, from->imports, to->importers, is_static };
	from->imports = to->importers = import;
}

/* Importing a module throws its first fault. */
static PRINTF_LIKE(3, 4) void fault(struct graph *graph, struct unit *unit, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	builder_report(&unit->faults, "%s", weft_buf_cstr(&text) ?: "");
	if (text.failed || unit->faults.failed)
		graph->builder->abort = -ENOMEM;
	else if (!unit->module.error)
		unit->module.error = builder_keep(graph->builder, "%s", text.data);
}

/* Imports */

static const char *why_no_file(const struct builder *builder, const char *specifier)
{
	const char *why = js_specifier_fault(specifier);

	if (why && builder->project && !builder->source->alone && !strchr(specifier, ':'))
		return "it is a package; " BUILD_IT_FIRST;
	return why;
}

/* Return: NULL, or why @from cannot import it. */
static const char *add_import(struct graph *graph, struct unit *from, const char *specifier,
			      bool is_static)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };
	struct builder *builder = graph->builder;
	struct unit *to;

	if (js_module_find(specifier, JS_IN_FUNCTION))
		return NULL;
	if (why_no_file(builder, specifier))
		return why_no_file(builder, specifier);
	if (js_path_resolve(from->module.path, specifier, &path) == -EINVAL)
		return "a function can import only its own files";
	if (!path.len || !weft_buf_cstr(&path)) {
		builder->abort = -ENOMEM;
		return NULL;
	}
	if (!builder_owns(builder, path.data))
		return builder->code->lone ? "a tenant that is one file can import no other; "
					     "make it a folder with an index.js" :
					     file_error(-EXDEV);
	to = add_unit(graph, path.data);
	if (!to)
		return "the tenant has too many modules";
	link_units(graph, from, to, is_static);
	return NULL;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void keep_key(void *key)
{
}

static void add_imports(struct graph *graph, struct unit *unit, const struct weft_buf *statics,
			struct weft_str source)
{
	WEFT_AUTO_BUF struct weft_buf dynamics = { 0 };
	struct builder *builder = graph->builder;
	void *refused = NULL;

	for_each_string(specifier, statics)
	{
		const char *why = add_import(graph, unit, specifier, true);
		const char **first = why ? tsearch(specifier, &refused, compare_strings) : NULL;

		/* A bundle imports a module again for each of its sources that did. */
		if (why && (!first || *first == specifier))
			fault(graph, unit, "%s: cannot import '%s': %s",
			      builder->bundle ? builder->code->shown : unit->module.path, specifier,
			      why);
	}
	tdestroy(refused, keep_key);
	builder->code->computed |= compiler_find_dynamic_imports(source, &dynamics);
	/* What require() asks for is known only when it runs. */
	builder->code->computed |= unit->module.kind == JS_MODULE_COMMONJS;
	if (dynamics.failed) {
		builder->abort = -ENOMEM;
		return;
	}
	for_each_string(specifier, &dynamics) add_import(graph, unit, specifier, false);
}

/* Source maps */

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
	if (url.len && (!builder_owns(builder, resolved.data) ||
			path_below(resolved.data, builder->source->data_dir) ||
			is_file_of_variables(strrchr(resolved.data, '/') + 1)))
		return read_map(builder, path, WEFT_STR(""), json);
	return builder_read(builder, resolved.data, &builder->map_room, MEMORY_PER_BYTE, json);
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
		builder_report(&builder->warnings, "%s: ignoring its source map: %s", module->path,
			       err		     ? file_error(err) :
			       weft_buf_cstr(&error) ?:
						       "out of memory");
}

/* Compiling */

/* Return: what would let a project import a file that is no JavaScript, or NULL if it should be. */
static const char *advise(const struct builder *builder, const char *path)
{
	if (!builder->project || path_is_script(path) || js_name_is_json(path))
		return NULL;
	if (!path_needs_bundler(path))
		return "it is not JavaScript, and no entry of \"rules\" in the config matches it";
	return builder->source->alone ? "it must be bundled, but the config has \"no_bundle\"" :
					"it must be bundled; " BUILD_IT_FIRST;
}

static void compile_unit(struct graph *graph, struct unit *unit, struct weft_str source)
{
	struct builder *builder = graph->builder;
	struct code_module *module = &unit->module;
	struct compilation job = {
		.path = module->path,
		.source = source,
		.guard = &builder->guard,
		.ledger = &builder->code->arena,
	};
	int err;

	builder_make_room(builder, 0);
	err = builder->abort ?: compiler_compile(&job, module->kind);
	module->image = job.image;
	if (err == -EINVAL && advise(builder, module->path))
		fault(graph, unit, "cannot import %s: %s", module->path,
		      advise(builder, module->path));
	else if (err == -EINVAL)
		fault(graph, unit, "%s", job.error.data);
	else if (err)
		builder->abort = err;
	if (module->kind != JS_MODULE_JSON && !builder->abort && (!err || builder->bundle))
		add_map(builder, module, source);
	if (module->kind != JS_MODULE_JSON && !err)
		add_imports(graph, unit, &job.imports, source);
	weft_buf_free(&job.imports);
	weft_buf_free(&job.error);
}

static void fail_to_read(struct graph *graph, struct unit *unit, int error)
{
	const struct builder *builder = graph->builder;
	const struct project *project = builder->project;
	const char *path = unit->module.path;

	unit->missing = error == -ENOENT;
	if (error == -EFBIG)
		fault(graph, unit, "cannot read %s: %s; a tenant's modules may have %zu MiB in all",
		      path, file_error(error), JS_MAX_SOURCE_SIZE / MIB);
	else if (project && unit == graph->first)
		fault(graph, unit, "%s:%d: cannot read 'main', %s: %s", project->shown,
		      project->main.line, path, file_error(error));
	else if (project && !project->no_bundle && !builder->bundle && unit->missing)
		fault(graph, unit,
		      "cannot read %s: %s; if a bundler would find it: " BUILD_IT_FIRST, path,
		      file_error(error));
	else
		fault(graph, unit, "cannot read %s: %s", path, file_error(error));
}

static void build_unit(struct graph *graph, struct unit *unit)
{
	struct builder *builder = graph->builder;
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = &builder->code->arena };
	struct code_module *module = &unit->module;
	const char *refusal = builder_kind(builder, module->path, &module->kind);
	bool is_data = module->kind == JS_MODULE_TEXT || module->kind == JS_MODULE_DATA;
	int err;

	if (refusal) {
		fault(graph, unit, "cannot import %s: %s", module->path, refusal);
		return;
	}
	err = builder_read(builder, module->path, &builder->room, is_data ? 1 : MEMORY_PER_BYTE,
			   &text);
	module->blank = err == -ENOENT || err == -EACCES ||
			(!err && strspn(text.data, " \t\r\n") == text.len);
	if (err) {
		fail_to_read(graph, unit, err);
		return;
	}
	if (!is_data)
		compile_unit(graph, unit, weft_buf_str(&text));
	if (is_data || module->kind == JS_MODULE_JSON) {
		module->bytes = weft_buf_str(&text);
		text = (struct weft_buf){ 0 };
	}
}

static void build_units(struct graph *graph)
{
	for (; graph->due && !graph->builder->abort; graph->due = graph->due->next)
		build_unit(graph, graph->due);
}

static void add_unnamed(struct graph *graph)
{
	struct builder *builder = graph->builder;
	WEFT_AUTO_BUF struct weft_buf paths = { 0 };

	if (builder_is_quick(builder)) {
		builder->abort = -EWOULDBLOCK;
		return;
	}
	if (!builder->project)
		builder->room = min(builder->room, UNNAMED_SIZE);
	builder_list(builder, &paths);
	for_each_string(path, &paths) add_unit(graph, path);
	build_units(graph);
}

/* Faults */

/* A module fails if one that it imports does, so that loading never stops half way for that. */
static void spread_errors(struct graph *graph)
{
	struct unit *stack = NULL, *unit;

	for (unit = graph->first; unit; unit = unit->next) {
		if (unit->module.error) {
			unit->in_walk = stack;
			stack = unit;
		}
	}
	while ((unit = stack)) {
		stack = unit->in_walk;
		for (struct import *import = unit->importers; import; import = import->next_of_to) {
			if (!import->is_static || import->from->module.error)
				continue;
			import->from->module.error = unit->module.error;
			import->from->in_walk = stack;
			stack = import->from;
		}
	}
}

/*
 * Only `weft check` minds what an import() would find, as a function may well do without it. One
 * that names no file may be in a comment, or have a fallback.
 */
static void mark_needed(struct graph *graph)
{
	bool checking = graph->builder->source->checking;
	struct unit *stack = graph->first, *unit;

	stack->in_walk = NULL;
	stack->reached = true;
	while ((unit = stack)) {
		stack = unit->in_walk;
		for (struct import *import = unit->imports; import; import = import->next_of_from) {
			struct unit *to = import->to;

			if (to->reached || !(import->is_static || (checking && !to->missing)))
				continue;
			to->reached = true;
			to->in_walk = stack;
			stack = to;
		}
	}
}

static void hand_over(struct graph *graph)
{
	struct builder *builder = graph->builder;
	WEFT_AUTO_BUF struct weft_buf needed = { 0 };
	struct code *code = builder->code;

	code->modules = weft_ledger_alloc(&code->arena, graph->count * sizeof(*code->modules));
	if (!code->modules) {
		builder->abort = -ENOMEM;
		return;
	}
	for (const struct unit *unit = graph->first; unit; unit = unit->next) {
		const char *path = unit->module.path;

		code->modules[code->module_count++] = unit->module;
		if (unit->reached && unit->faults.len)
			builder_report(&builder->errors, "%.*s", (int)unit->faults.len,
				       unit->faults.data);
		if (unit->reached && builder->source->checking)
			builder_push(builder, &needed, path, strlen(path) + 1);
	}
	qsort(code->modules, code->module_count, sizeof(*code->modules), compare_paths);
	if (needed.len && !builder->abort)
		builder_check_exports(builder, &needed);
}

void builder_add_modules(struct builder *builder)
{
	const struct project *project = builder->project;
	struct graph graph = { .builder = builder };
	const struct code *code = builder->code;

	weft_ledger_init(&graph.scratch, &builder->code->arena, SIZE_MAX);
	add_unit(&graph, code->entry);
	build_units(&graph);
	if (!builder->abort && !code->lone &&
	    (code->computed || builder->bundle || (project && project->find_modules)))
		add_unnamed(&graph);
	if (!builder->abort) {
		spread_errors(&graph);
		mark_needed(&graph);
		hand_over(&graph);
	}
	tdestroy(graph.by_path, keep_key);
	weft_ledger_release(&graph.scratch);
}
