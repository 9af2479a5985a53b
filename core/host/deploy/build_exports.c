/*
 * Finding every name that a module imports from one that does not export it. The engine would stop
 * at the first, and would look at a module for import() only when that is called.
 */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "host/deploy/builder.h"

/* A chain of `export *` that is longer is left to the engine. */
#define MAX_STAR_DEPTH 256

JS_REGISTRY(js_module);

/**
 * struct interface - what one module, the tenant's or ours, imports and exports
 * @name:    as the engine knows it
 * @names:   an array of &struct module_name, sorted so that its exports can be searched
 * @unknown: it cannot be loaded at all, which is reported elsewhere
 * @visit:   the search that came here last
 */
struct interface {
	const char *name;
	struct weft_buf names;
	bool unknown;
	uint64_t visit;
};

/* @interfaces is a tree of tsearch(), and @scratch owns what is in it. */
struct checker {
	struct builder *builder;
	struct weft_ledger scratch;
	void *interfaces;
	uint64_t visit;
};

static int compare_interfaces(const void *a, const void *b)
{
	return strcmp(((const struct interface *)a)->name, ((const struct interface *)b)->name);
}

/* Those of `export *` come first, then the exports, then the imports. */
static int compare_names(const void *left, const void *right)
{
	const struct module_name *a = left, *b = right;

	return !!a->name - !!b->name ?:
		       strcmp(a->from ?: "", b->from ?: "") ?:
		       strcmp(a->name ?: "", b->name ?: "");
}

static struct module_name *names_of(const struct interface *interface, size_t *count)
{
	*count = interface->names.len / sizeof(struct module_name);
	return (struct module_name *)interface->names.data;
}

static void add_export(struct interface *interface, const char *name)
{
	weft_buf_add(&interface->names, &(struct module_name){ .name = name },
		     sizeof(struct module_name));
}

static int describe_ours(struct interface *interface, const struct js_module *module)
{
	for (int i = 0; i < module->export_count; i++)
		add_export(interface, module->exports[i].name);
	interface->unknown = module->builtin;
	return module->image.code ? compiler_list_names(&module->image, &interface->names) : 0;
}

static int describe(const struct code *code, struct interface *interface)
{
	const struct code_module *module = code_find_module(code, interface->name);

	for_each_registered(ours, js_module) {
		if (!module && !strcmp((*ours)->name, interface->name))
			return describe_ours(interface, *ours);
	}
	if (!module || (!module->image && !module->bytes.len)) {
		interface->unknown = true;
		return 0;
	}
	if (module->kind == JS_MODULE_ES)
		return compiler_list_names(module->image, &interface->names);
	add_export(interface, "default");
	return 0;
}

static struct interface *interface_of(struct checker *checker, const char *name)
{
	struct interface key = { .name = name }, *interface;
	struct interface **found = tfind(&key, &checker->interfaces, compare_interfaces);
	struct module_name *names;
	size_t count;

	if (found)
		return *found;
	interface = weft_ledger_zalloc(&checker->scratch, sizeof(*interface) + strlen(name) + 1);
	if (interface) {
		interface->name = memcpy(interface + 1, name, strlen(name));
		interface->names.ledger = &checker->scratch;
	}
	if (!interface || describe(checker->builder->code, interface) || interface->names.failed ||
	    !tsearch(interface, &checker->interfaces, compare_interfaces)) {
		checker->builder->abort = -ENOMEM;
		return NULL;
	}
	names = names_of(interface, &count);
	if (count)
		qsort(names, count, sizeof(*names), compare_names);
	return interface;
}

/* Return: what @from gets by @specifier; NULL if that is not known. */
static struct interface *resolve(struct checker *checker, const struct interface *from,
				 const char *specifier)
{
	const struct js_module *ours = js_module_find(specifier, JS_IN_FUNCTION);
	const char *scheme_end = *from->name == '/' ? NULL : strchr(from->name, ':');
	WEFT_AUTO_BUF struct weft_buf base = { 0 }, path = { 0 }, name = { 0 };

	if (ours)
		return interface_of(checker, ours->name);
	if (scheme_end && *specifier != '.')
		return interface_of(checker, specifier);
	/* Between our modules, a path is relative to what follows the scheme. */
	weft_buf_printf(&base, "%s%s", scheme_end ? "/" : "",
			scheme_end ? scheme_end + 1 : from->name);
	if (js_specifier_fault(specifier) || !weft_buf_cstr(&base) ||
	    js_path_resolve(base.data, specifier, &path))
		return NULL;
	if (!scheme_end)
		return interface_of(checker, path.data);
	weft_buf_printf(&name, "%.*s:%s", (int)(scheme_end - from->name), from->name,
			path.data + 1);
	return weft_buf_cstr(&name) ? interface_of(checker, name.data) : NULL;
}

static bool may_export(struct checker *checker, struct interface *interface, const char *name,
		       int depth)
{
	struct module_name key = { .name = name }, *names;
	size_t count;

	if (!interface || interface->unknown || depth > MAX_STAR_DEPTH)
		return true;
	if (interface->visit == checker->visit)
		return false;
	interface->visit = checker->visit;
	names = names_of(interface, &count);
	if (count && bsearch(&key, names, count, sizeof(*names), compare_names))
		return true;
	/* `export *` leaves the default export out. */
	for (size_t i = 0; i < count && !names[i].name && strcmp(name, "default") != 0; i++) {
		if (may_export(checker, resolve(checker, interface, names[i].from), name,
			       depth + 1))
			return true;
	}
	return false;
}

static void check_module(struct checker *checker, const char *path)
{
	struct interface *interface = interface_of(checker, path);
	struct builder *builder = checker->builder;
	size_t count = 0;
	const struct module_name *names = interface ? names_of(interface, &count) : NULL;

	for (size_t i = 0; i < count && !builder->abort; i++) {
		const struct module_name *import = &names[i];

		if (!import->from || !import->name || (i && !compare_names(import, import - 1)))
			continue;
		checker->visit++;
		if (!may_export(checker, resolve(checker, interface, import->from), import->name,
				0))
			builder_report(&builder->errors, "%s: '%s' has no export named '%s'",
				       builder->bundle ? builder->code->shown : path, import->from,
				       import->name);
	}
}

static void keep_node(void *interface)
{
}

void builder_check_exports(struct builder *builder, const struct weft_buf *paths)
{
	struct checker checker = { .builder = builder };

	weft_ledger_init(&checker.scratch, &builder->code->arena, SIZE_MAX);
	for_each_string(path, paths) check_module(&checker, path);
	tdestroy(checker.interfaces, keep_node);
	weft_ledger_release(&checker.scratch);
}
