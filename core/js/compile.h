/* A bare engine that only parses. It runs no script and needs no agent, so any thread may own one. */
#ifndef WEFT_JS_COMPILE_H
#define WEFT_JS_COMPILE_H

#include "js/module.h"

/* What parsing one module may take. */
#define COMPILER_MAX_MEMORY (512 * MIB)

typedef int compiler_steps(JSContext *ctx, void *arg);

/**
 * struct compiler_guard - what may cut the engine off
 * @check_at: the first allocation or poll after this time calls @check
 * @check:    returns a negative errno to stop; or 0, having moved @check_at and @room on
 * @room:     an allocation that takes the engine past this many bytes calls it too
 * @used:     for @check: the engine's bytes, with that allocation
 */
struct compiler_guard {
	uint64_t check_at;
	int (*check)(struct compiler_guard *guard);
	size_t room, used;
};

/**
 * compiler_run() - call @steps with an engine of their own, which then goes with all its values
 * @guard: optional
 *
 * So they need free none. They may be cut off inside any call to the engine, and may not call this.
 *
 * Return: what @steps returned; -E2BIG past COMPILER_MAX_MEMORY; what @guard stopped them with;
 * or -ENOMEM.
 */
int compiler_run(compiler_steps *steps, void *arg, struct compiler_guard *guard);

/** compiler_string() - for steps: the text of @value, or NULL unless it is a string */
const char *compiler_string(JSContext *ctx, JSValue value);

/** compiler_parse_json() - for steps; @text has a NUL after it. It fails as compiler_compile() does. */
int compiler_parse_json(JSContext *ctx, const char *path, struct weft_str text, JSValue *value,
			struct weft_buf *error);

/**
 * struct compilation - its user frees the two buffers
 * @source:  has a NUL after it
 * @ledger:  gets to own @image, which is the result for all but JSON
 * @imports: gets the specifier of each static import, with its NUL
 */
struct compilation {
	const char *path;
	struct weft_str source;
	struct compiler_guard *guard;
	struct weft_ledger *ledger;
	const JSImage *image;
	struct weft_buf imports, error;
};

/**
 * compiler_compile() - compile an ES or a CommonJS module, or check a JSON one
 *
 * The image of a CommonJS module evaluates to a function that takes what Node gives one.
 *
 * Return: 0; -EINVAL, with "PATH:LINE:COLUMN: cause" in @job->error; the guard's error; or
 * -ENOMEM.
 */
int compiler_compile(struct compilation *job, enum js_module_kind kind);

/* @name is imported @from a specifier. Without that it is exported, and without a name all of that is. */
struct module_name {
	const char *from, *name;
};

/**
 * compiler_list_names() - append a &struct module_name to @names for each in a module's @image
 *
 * The strings belong to the ledger of @names. Return: 0, or a negative errno.
 */
int compiler_list_names(const JSImage *image, struct weft_buf *names);

/**
 * compiler_find_dynamic_imports() - what the import() calls in @source, with its NUL, may ask for
 * @imports: gets each specifier that is a plain string, with its NUL
 *
 * It does not parse, so it may also find some in comments and strings.
 *
 * Return: whether any specifier is computed.
 */
bool compiler_find_dynamic_imports(struct weft_str source, struct weft_buf *imports);

#endif
