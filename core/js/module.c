/* Resolving specifiers, loading modules into a realm's module map, and import(). */
#include <limits.h>
#include <stdio.h>

#include "js/js_internal.h"
#include "js/module.h"
#include "js/op.h"

#define OURS "weft:"

JS_REGISTRY(js_module);

/* Objects by module name: of each JSModuleDef as a pointer, and of built-in modules' namespaces. */
JS_SLOT(loaded_modules);
JS_SLOT(builtin_namespaces);

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const struct js_module *find_registered(const char *name)
{
	for_each_registered(module, js_module) {
		if (!strcmp((*module)->name, name))
			return *module;
	}
	return NULL;
}

static const struct js_module *find_in_folder(const char *folder, const char *stem)
{
	char name[NAME_MAX];

	if (snprintf(name, sizeof(name), OURS "%s/%s.js", folder, stem) >= (int)sizeof(name))
		return NULL;
	return find_registered(name);
}

static bool is_relative(const char *specifier)
{
	return starts_with(specifier, "./") || starts_with(specifier, "../");
}

static bool is_bare(const char *specifier)
{
	return !is_relative(specifier) && specifier[0] != '/' && !strchr(specifier, ':');
}

const struct js_module *js_module_find(const char *specifier, enum js_exposure exposure)
{
	bool bare = is_bare(specifier);

	if (!bare && !strchr(specifier, ':'))
		return NULL;
	for_each_registered(entry, js_module) {
		const struct js_module *module = *entry;

		if (!(module->exposure & exposure))
			continue;
		if (!module->folder && !strcmp(module->name, specifier))
			return module;
		if (module->folder && starts_with(specifier, module->name))
			return find_in_folder(module->folder, specifier + strlen(module->name));
		if (bare && module->bare && module->bare(specifier))
			return find_in_folder(module->folder, specifier);
	}
	return NULL;
}

static JSValue recall(JSContext *ctx, const struct js_slot *slot, const char *name)
{
	JSValue map = *js_slot(ctx, slot);

	return JS_IsUndefined(map) ? map : JS_GetPropertyStr(ctx, map, name);
}

static int remember(JSContext *ctx, const struct js_slot *slot, const char *name,
		    JSValueConst value)
{
	JSValue *map = js_slot(ctx, slot);

	if (JS_IsUndefined(*map)) {
		JSValue object = JS_NewObjectProto(ctx, JS_NULL);

		if (JS_IsException(object))
			return -1;
		*map = object;
	}
	return JS_SetPropertyStr(ctx, *map, name, JS_DupValue(ctx, value)) < 0 ? -1 : 0;
}

/* Resolution. */

static char *refuse(JSContext *ctx, const char *base, const char *specifier, const char *why)
{
	JS_ThrowTypeError(ctx, "cannot import '%s' from %s: %s", specifier, base, why);
	return NULL;
}

static char *builtin_name(JSContext *ctx, const char *path)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), OURS "%s", path);
	return js_strdup(ctx, name);
}

/* A nested run has no module that its agent lacks. */
static bool is_exposed(JSContext *ctx, const struct js_module *module)
{
	struct js_realm *realm = js_realm(ctx);

	return module->exposure & realm->exposure &&
	       (realm->exposure != JS_IN_CHILD ||
		module->exposure & realm->heap->agent->realm->exposure);
}

static char *resolve_ours(JSContext *ctx, const char *base, const char *specifier)
{
	const struct js_module *module = find_registered(specifier);
	bool trusted = starts_with(base, OURS);

	if (!module || (!trusted && !module->exposure))
		return refuse(ctx, base, specifier, "there is no such module");
	if (!trusted && !is_exposed(ctx, module))
		return refuse(ctx, base, specifier, "it is not available in this kind of realm");
	return module->builtin ? builtin_name(ctx, module->builtin) : js_strdup(ctx, specifier);
}

static char *resolve_between_builtins(JSContext *ctx, const char *base, const char *specifier)
{
	WEFT_AUTO_BUF struct weft_buf path = { .ledger = js_ledger(ctx) };
	char folder[NAME_MAX];

	snprintf(folder, sizeof(folder), "/%s", base + strlen(OURS));
	if (js_path_resolve(folder, specifier, &path))
		return refuse(ctx, base, specifier, "out of memory");
	return builtin_name(ctx, path.data + 1);
}

static char *resolve_file(JSContext *ctx, const char *base, const char *specifier)
{
	WEFT_AUTO_BUF struct weft_buf name = { .ledger = js_ledger(ctx) };
	struct js_realm *realm = js_realm(ctx);
	/* A function's files were compiled beforehand, under their paths. */
	bool by_path = realm->heap->agent->agent.kind == WEFT_AGENT_SERVICE_WORKER;
	/* Code that is not from a file, such as eval's, imports as its realm's first module would. */
	const char *from = js_name_is_file(base) ? base : realm->settings.base_url;

	if ((by_path ? js_path_resolve : js_name_resolve)(from, specifier, &name))
		return refuse(ctx, base, specifier, "only local files can be imported");
	return js_strdup(ctx, name.data);
}

const char *js_specifier_fault(const char *specifier)
{
	if (starts_with(specifier, "node:"))
		return "Node.js has no such module";
	if (starts_with(specifier, "cloudflare:"))
		return "weft has no such module";
	if (is_bare(specifier))
		return "weft does not look up packages; bundle them, or use a path such as ./name.js";
	return NULL;
}

char *js_module_resolve(JSContext *ctx, const char *base, const char *specifier)
{
	const struct js_module *module;

	if (starts_with(specifier, OURS) || starts_with(specifier, "native:"))
		return resolve_ours(ctx, base, specifier);
	if (is_relative(specifier) && starts_with(base, OURS))
		return resolve_between_builtins(ctx, base, specifier);
	module = js_module_find(specifier,
				starts_with(base, OURS) ? JS_IN_ALL : js_realm(ctx)->exposure);
	if (module)
		return js_strdup(ctx, module->name);
	if (js_specifier_fault(specifier))
		return refuse(ctx, base, specifier, js_specifier_fault(specifier));
	return resolve_file(ctx, base, specifier);
}

/*
 * Every import comes through here, also one of a module that is loaded already. The only attribute
 * that gets past js_module_check_attributes() is `type: "json"`.
 */
static char *resolve(JSContext *ctx, const char *base, const char *specifier,
		     JSValueConst attributes, void *opaque)
{
	JS_AUTO JSValue type =
		JS_IsObject(attributes) ? JS_GetPropertyStr(ctx, attributes, "type") : JS_UNDEFINED;
	char *name = JS_IsException(type) ? NULL : js_module_resolve(ctx, base, specifier);

	if (!name || JS_IsUndefined(type) || js_name_is_json(name))
		return name;
	js_free(ctx, name);
	return refuse(ctx, base, specifier,
		      "its type is given as 'json', but its name does not end in .json");
}

/* Loading. */

static int init_native(JSContext *ctx, JSModuleDef *def)
{
	const struct js_module *module = js_value_to_pointer(JS_GetModulePrivateValue(ctx, def));

	for (int i = 0; i < module->export_count; i++) {
		const JSCFunctionListEntry *entry = &module->exports[i];
		JSValue value;

		if (entry->def_type != JS_DEF_PROP_UNDEFINED) {
			if (JS_SetModuleExportList(ctx, def, entry, 1))
				return -1;
			continue;
		}
		value = module->make(ctx, entry->name);
		if (JS_IsException(value) || JS_SetModuleExport(ctx, def, entry->name, value))
			return -1;
	}
	return 0;
}

/* The context keeps its own reference to each module. */
static JSModuleDef *definition_of(JSContext *ctx, JSValue module)
{
	if (JS_IsException(module))
		return NULL;
	JS_FreeValue(ctx, module);
	return JS_VALUE_GET_PTR(module);
}

static JSModuleDef *load_ours(JSContext *ctx, const char *name)
{
	const struct js_module *module = find_registered(name);
	JSModuleDef *def;

	if (!module) {
		JS_ThrowReferenceError(ctx, "%s is not built in", name);
		return NULL;
	}
	if (module->image.code)
		return definition_of(ctx, JS_ReadImage(ctx, &module->image));
	def = JS_NewCModule(ctx, name, init_native);
	if (!def || JS_AddModuleExportList(ctx, def, module->exports, module->export_count))
		return NULL;
	JS_SetModulePrivateValue(ctx, def, js_value_from_pointer(module));
	return def;
}

static int init_with_value(JSContext *ctx, JSModuleDef *def)
{
	return JS_SetModuleExport(ctx, def, "default", JS_GetModulePrivateValue(ctx, def));
}

JSValue js_module_of_value(JSContext *ctx, const char *path, JSValue value)
{
	JS_AUTO JSValue held = value;
	JSModuleDef *def = JS_IsException(held) ? NULL : JS_NewCModule(ctx, path, init_with_value);

	if (!def || JS_AddModuleExport(ctx, def, "default"))
		return JS_EXCEPTION;
	JS_SetModulePrivateValue(ctx, def, js_take(&held));
	return JS_DupValue(ctx, JS_MKPTR(JS_TAG_MODULE, def));
}

/* import.meta.resolve(); @data is its module's URL. */
static JSValue resolve_to_url(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			      int magic, JSValueConst *data)
{
	JS_AUTO_STR struct weft_str specifier = js_to_usv_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str base = js_to_usv_string(ctx, data[0]);
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };

	if (!specifier.data || !base.data)
		return JS_EXCEPTION;
	if (is_bare(specifier.data) || js_url_resolve(base.data, specifier.data, &url))
		return JS_ThrowTypeError(ctx,
					 "import.meta.resolve: '%.100s' is not a URL or a path",
					 specifier.data);
	return js_from_buf(ctx, &url);
}

/* Takes @value. */
static bool define(JSContext *ctx, JSValueConst object, const char *name, JSValue value)
{
	return !JS_IsException(value) &&
	       JS_DefinePropertyValueStr(ctx, object, name, value, JS_PROP_C_W_E) >= 0;
}

static JSModuleDef *load_file(JSContext *ctx, const char *path)
{
	struct js_realm *realm = js_realm(ctx);
	JSModuleDef *def = definition_of(ctx, realm->ops->load ? realm->ops->load(realm, path) :
								 js_module_load_file(ctx, path));
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue meta = def ? JS_GetImportMeta(ctx, def) : JS_EXCEPTION;
	JS_AUTO JSValue href = JS_UNDEFINED;

	if (JS_IsException(meta))
		return NULL;
	js_path_to_url(path, &url);
	href = js_from_buf(ctx, &url);
	if (!define(ctx, meta, "url", JS_DupValue(ctx, href)) ||
	    !define(ctx, meta, "resolve",
		    JS_NewCFunctionData2(ctx, resolve_to_url, "resolve", 1, 0, 1, &href)))
		return NULL;
	return def;
}

/* The engine tells modules apart by their import attributes too; the name alone decides here. */
static JSModuleDef *load(JSContext *ctx, const char *name, void *opaque, JSValueConst attributes)
{
	JSValue known = recall(ctx, &loaded_modules, name);
	JSModuleDef *def;

	if (!JS_IsUndefined(known))
		return JS_IsException(known) ? NULL : js_value_to_pointer(known);
	def = js_name_is_file(name) ? load_file(ctx, name) : load_ours(ctx, name);
	return def && !remember(ctx, &loaded_modules, name, js_value_from_pointer(def)) ? def :
											  NULL;
}

/* Evaluation. */

/* Returns the promise of its evaluation. */
static JSValue evaluate(JSContext *ctx, JSModuleDef *def)
{
	if (!def || JS_ResolveModule(ctx, JS_MKPTR(JS_TAG_MODULE, def)))
		return JS_EXCEPTION;
	return JS_EvalFunction(ctx, JS_DupValue(ctx, JS_MKPTR(JS_TAG_MODULE, def)));
}

/* Its namespace, or the exception, of a module whose evaluation is over. */
static JSValue outcome_of(JSContext *ctx, JSModuleDef *def, JSValueConst promise)
{
	if (JS_IsException(promise))
		return JS_EXCEPTION;
	if (JS_PromiseState(ctx, promise) != JS_PROMISE_REJECTED)
		return JS_GetModuleNamespace(ctx, def);
	JS_PromiseMarkAsHandled(ctx, promise);
	return JS_Throw(ctx, JS_PromiseResult(ctx, promise));
}

static JSValue get_namespace(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int magic, JSValueConst *data)
{
	return JS_GetModuleNamespace(ctx, js_value_to_pointer(data[0]));
}

JSValue js_module_import(JSContext *ctx, const char *path)
{
	JSModuleDef *def = load(ctx, path, NULL, JS_UNDEFINED);
	JSValue pointer = js_value_from_pointer(def);
	JS_AUTO JSValue promise = evaluate(ctx, def);
	JS_AUTO JSValue then = JS_UNDEFINED;

	expect_realm_stack(ctx);
	if (JS_PromiseState(ctx, promise) != JS_PROMISE_PENDING)
		return js_promise_of(ctx, outcome_of(ctx, def, promise));
	then = JS_NewCFunctionData(ctx, get_namespace, 0, 0, 1, &pointer);
	return JS_IsException(then) ? JS_EXCEPTION :
				      JS_PromiseThen(ctx, promise, then, JS_UNDEFINED);
}

/* A module that is cut short stays broken, and a nested run may be using its caller's. */
JSValue js_module_evaluate_now(JSContext *ctx, const char *name)
{
	struct js_agent *agent = js_heap_of(ctx)->agent;
	bool was_shielded = agent->shielded;
	JS_AUTO JSValue promise = JS_UNDEFINED;
	JSModuleDef *def;

	if (js_need_stack(ctx))
		return JS_EXCEPTION;
	agent->shielded |= !js_name_is_file(name) && js_realm(ctx)->scope != weft_scope_top->id;
	def = load(ctx, name, NULL, JS_UNDEFINED);
	promise = evaluate(ctx, def);
	agent->shielded = was_shielded;
	if (JS_PromiseState(ctx, promise) == JS_PROMISE_PENDING)
		return JS_ThrowTypeError(ctx, "cannot require %s: it awaits at its top level",
					 name);
	return outcome_of(ctx, def, promise);
}

static JSValue evaluate_builtin(JSContext *ctx, const char *module)
{
	JS_AUTO JSValue exports = JS_UNDEFINED;
	char name[NAME_MAX];

	snprintf(name, sizeof(name), OURS "%s", module);
	exports = js_module_evaluate_now(ctx, name);
	if (JS_IsException(exports) || remember(ctx, &builtin_namespaces, module, exports))
		return JS_EXCEPTION;
	return js_take(&exports);
}

JSValue js_builtin_namespace(JSContext *ctx, const char *module)
{
	JSValue exports = recall(ctx, &builtin_namespaces, module);

	expect_realm_stack(ctx);
	return JS_IsUndefined(exports) ? evaluate_builtin(ctx, module) : exports;
}

JSValue js_builtin(JSContext *ctx, const char *module, const char *name)
{
	JS_AUTO JSValue exports = js_builtin_namespace(ctx, module);

	return JS_IsException(exports) ? JS_EXCEPTION : JS_GetPropertyStr(ctx, exports, name);
}

JSValue js_builtin_call(JSContext *ctx, const char *module, const char *name, int argc,
			JSValueConst *argv)
{
	JS_AUTO JSValue function = js_builtin(ctx, module, name);

	return JS_IsException(function) ? JS_EXCEPTION :
					  JS_Call(ctx, function, JS_UNDEFINED, argc, argv);
}

/* import() evaluates in a task of its own, as if the module had been fetched. */
struct dynamic_import {
	struct js_op op;
	char *name;
};

static void run_import(struct js_op *op)
{
	struct weft_script script;
	JSValue promise;

	js_enter(op->ctx, &script, NULL);
	promise = js_module_import(op->ctx, ((struct dynamic_import *)op)->name);
	/* As in a browser, the module's own microtasks come before the importer's. */
	if (!JS_IsException(promise))
		weft_checkpoint();
	js_promise_settle(op->ctx, &op->promise, promise);
	js_op_end(op);
	weft_script_clean_up(&script);
}

static void drop_import(struct js_op *op)
{
	js_free(op->ctx, ((struct dynamic_import *)op)->name);
}

static const struct js_op_type import_type = {
	.size = sizeof(struct dynamic_import),
	.source = WEFT_SOURCE_NETWORK,
	.run = run_import,
	/* Its promise is most often kept for all later requests, and nothing slow is left to do. */
	.abandon = run_import,
	.drop = drop_import,
};

static void queue_import(JSContext *ctx, const char *base, const char *specifier,
			 JSValueConst attributes, struct js_promise promise)
{
	char *name = resolve(ctx, base, specifier, attributes, NULL);
	struct dynamic_import *pending = name ? js_op_new(ctx, &import_type) : NULL;

	if (!pending) {
		js_free(ctx, name);
		js_promise_settle(ctx, &promise, JS_EXCEPTION);
		return;
	}
	pending->name = name;
	pending->op.promise = promise;
	js_op_wake(&pending->op);
}

JSValue js_module_import_from(JSContext *ctx, const char *base, const char *specifier)
{
	struct js_promise promise;
	JSValue result = js_promise_new(ctx, &promise);

	expect_realm_stack(ctx);
	if (!JS_IsException(result))
		queue_import(ctx, base, specifier, JS_UNDEFINED, promise);
	return result;
}

static void start_import(JSContext *ctx, const char *base, const char *specifier, JSValue token,
			 JSValueConst attributes, void *opaque)
{
	struct js_promise promise = { JS_GetImportPromise(ctx, token) };

	JS_FreeValue(ctx, token);
	queue_import(ctx, base, specifier, attributes, promise);
}

void js_modules_setup(struct js_heap *heap)
{
	JS_SetModuleLoaderFunc2(heap->rt, NULL, load, js_module_check_attributes, NULL);
	JS_SetModuleNormalizeFunc2(heap->rt, resolve);
	JS_SetDynamicImportFunc(heap->rt, start_import, NULL);
}
