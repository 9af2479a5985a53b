/* A bare engine that only parses. It runs no script and needs no agent, so any thread may own one. */
#ifndef WEFT_HOST_COMPILER_H
#define WEFT_HOST_COMPILER_H

#include "js/realm.h"

/* What parsing one module may take. */
#define COMPILER_MAX_MEMORY (512 * MIB)

/** compiler_new() - NULL without memory */
JSContext *compiler_new(void);
void compiler_free(JSContext *ctx);

/** compiler_starved() - since the last call, this thread's results are void for want of memory */
bool compiler_starved(void);

/**
 * compiler_compile() - turn a module's @source, which has a NUL after it, into bytecode
 * @imports: gets the specifier of each static import, with its NUL
 *
 * Return: 0; or -EINVAL, with "PATH:LINE:COLUMN: cause" in @error; or -ENOMEM.
 */
int compiler_compile(JSContext *ctx, const char *path, struct weft_str source,
		     struct weft_buf *bytecode, struct weft_buf *imports, struct weft_buf *error);

/** compiler_parse_json() - a value; or JS_EXCEPTION, with the same kind of message in @error */
JSValue compiler_parse_json(JSContext *ctx, const char *path, struct weft_str text,
			    struct weft_buf *error);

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
