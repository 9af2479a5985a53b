/*
 * ES modules: users' files, native modules, and our own JavaScript.
 *
 * A file's module name is its absolute path, or its whole URL if that has a query or a fragment.
 * Where a function here takes a path, it takes either.
 *
 * A file listed in a Kbuild's js-y is built in as bytecode, under its path below core/. Built-in
 * modules import each other by relative paths, and native ones by name; they run on first use, in
 * each realm, and cannot await at their top level.
 */
#ifndef WEFT_JS_MODULE_H
#define WEFT_JS_MODULE_H

#include "js/bind.h"

#define JS_MAX_SOURCE_SIZE (64 * MIB)

/**
 * struct js_module - a module that is part of weft
 * @name:     "weft:sandbox" is for users, where @exposure allows. "native:crypto" has no exposure,
 *            and only built-in modules can import it.
 * @exports:  functions and constants, where @make gives the value of each JS_PROP_UNDEFINED_DEF; or
 * @builtin:  the built-in module that it stands for; or
 * @image:    for those that the build generates; or
 * @folder:   @name is a scheme, such as "node:", and NAME after it is the built-in @folder/NAME.js
 * @bare:     those may be imported without the scheme too, where it returns true
 */
struct js_module {
	const char *name;
	enum js_exposure exposure;
	const JSCFunctionListEntry *exports;
	int export_count;
	JSValue (*make)(JSContext *ctx, const char *name);
	const char *builtin;
	JSImage image;
	const char *folder;
	bool (*bare)(const char *name);
};

/* What a user's file is imported as. The last four have only a default export. */
enum js_module_kind {
	JS_MODULE_ES,
	JS_MODULE_COMMONJS,
	JS_MODULE_JSON,
	JS_MODULE_TEXT,
	JS_MODULE_DATA,
	JS_MODULE_WASM,
};

#define JS_EXPORTS(table) .exports = (table), .export_count = ARRAY_SIZE(table)

/* JS_MODULE("native:crypto", JS_EXPORTS(crypto_functions)); */
#define JS_MODULE(name_, ...) \
	JS_REGISTER(js_module, (&(const struct js_module){ .name = (name_), __VA_ARGS__ }))

/** js_builtin() - the export @name of the built-in @module, such as "web/streams/index.js" */
JSValue js_builtin(JSContext *ctx, const char *module, const char *name);

/** js_builtin_call() - call that export */
JSValue js_builtin_call(JSContext *ctx, const char *module, const char *name, int argc,
			JSValueConst *argv);

/**
 * js_module_find() - the module of weft's that a user's @specifier stands for, or NULL
 *
 * Context: any thread.
 */
const struct js_module *js_module_find(const char *specifier, enum js_exposure exposure);

/**
 * js_require() - the namespace of what the module named @base would import as @specifier
 *
 * It is evaluated at once, so it throws if it awaits at its top level, or if it or a module that it
 * imports is being evaluated. Built-in JavaScript has this as require() in "native:module".
 */
JSValue js_require(JSContext *ctx, const char *base, const char *specifier);

/** js_module_of_value() - for &js_realm_ops.load: a module whose default export is @value, consumed */
JSValue js_module_of_value(JSContext *ctx, const char *path, JSValue value);

/**
 * js_module_import() - load, link and start to evaluate the file at @path
 *
 * No checkpoint follows: bracket it with weft_script_prepare(), or let the task end.
 *
 * Return: a promise of its namespace, which any failure rejects.
 */
JSValue js_module_import(JSContext *ctx, const char *path);

/** js_module_import_from() - what import(@specifier) does in the module named @base */
JSValue js_module_import_from(JSContext *ctx, const char *base, const char *specifier);

/** js_script_run() - js_module_import() for a classic script. Return: its completion value. */
JSValue js_script_run(JSContext *ctx, const char *path);

/** js_module_load_file() - read and compile a module; the default for &js_realm_ops.load */
JSValue js_module_load_file(JSContext *ctx, const char *path);

/** js_module_check_attributes() - for the engine: refuse every attribute but `type: "json"` */
int js_module_check_attributes(JSContext *ctx, void *opaque, JSValueConst attributes);

/** js_module_compile() - compile @source, with a NUL after it; a *.json is a JSON module */
JSValue js_module_compile(JSContext *ctx, const char *path, struct weft_str source);

/**
 * js_path_resolve() - append the absolute path, and a NUL, of a URL that is relative to @base
 * @base: an absolute path, a URL, or NULL
 *
 * Return: 0, -ENOMEM, or -EINVAL if it is not a local file.
 */
int js_path_resolve(const char *base, const char *specifier, struct weft_buf *out);

/** js_name_resolve() - js_path_resolve(), but to a module's name */
int js_name_resolve(const char *base, const char *specifier, struct weft_buf *out);

static inline bool js_name_is_url(const char *name)
{
	return !strncmp(name, "file:", strlen("file:"));
}

static inline bool js_name_is_file(const char *name)
{
	return name[0] == '/' || js_name_is_url(name);
}

/** js_name_is_json() - whether it ends in .json, in any case, which alone makes a JSON module */
bool js_name_is_json(const char *path);

/** js_url_resolve() - js_path_resolve(), but to a URL, of any scheme */
int js_url_resolve(const char *base, const char *specifier, struct weft_buf *out);

/** js_path_to_url() - append the file: URL of an absolute path */
void js_path_to_url(const char *path, struct weft_buf *out);

/** js_specifier_fault() - why @specifier, such as the name of a package, is no file; or NULL */
const char *js_specifier_fault(const char *specifier);

#endif
