/*
 * Bindings: the members of a function's `env`.
 *
 * Each type of binding is one file with one BINDING_TYPE(), which no other file names. The type
 * parses its part of the config into a list of bindings, on any thread. An instance makes a
 * binding's value when its script first reads it.
 */
#ifndef WEFT_WORKERS_BINDING_H
#define WEFT_WORKERS_BINDING_H

#include "js/bind.h"
#include "lib/options.h"

/* A member of a binding's entry in a wrangler config. Unless it is @any JSON, it is a string. */
struct binding_key {
	const char *name;
	bool required, any;
};

/**
 * struct binding_type
 * @field:  optional; the array in a wrangler config that lists such bindings. The config of each
 *          is its entry as JSON, which has only @keys. The first key names the binding, and one
 *          with no name ends them.
 * @member: optional; @field is an object, and this member of it is that array
 * @option: optional; its flag, which is also its key in weft.ini; there "KEY.NAME = VALUE" stands for
 *          "KEY = NAME=VALUE". Only the names, the help and @option.parse are used. The field that
 *          @option.parse gets is a list for bindings_add().
 * @make:   the value of a binding, from the @config that it was added with, which has a NUL after it
 *          and outlives the instance
 */
struct binding_type {
	const char *field, *member;
	const struct binding_key *keys;
	struct weft_option option;
	JSValue (*make)(JSContext *ctx, struct weft_str config);
};

#define BINDING_TYPE(variable)                     \
	static const struct binding_type variable; \
	JS_REGISTER(binding_type, &variable)

JS_REGISTRY(binding_type);

/**
 * bindings_add() - append a binding to @list; of two with one name, the later counts
 *
 * A list holds no pointer into itself, so lists are copied, joined and compared as bytes.
 *
 * Return: 0, or -ENOMEM.
 */
int bindings_add(struct weft_buf *list, const struct binding_type *type, struct weft_str name,
		 struct weft_str config);

/** bindings_next() - the binding at @at, which starts as 0 and moves on; false past the last */
bool bindings_next(const struct weft_buf *list, size_t *at, struct weft_str *name,
		   struct weft_str *config);

/** bindings_type_at() - the type of the binding that bindings_next() would give */
const struct binding_type *bindings_type_at(const struct weft_buf *list, size_t at);

bool bindings_have(const struct weft_buf *list, struct weft_str name);

/** bindings_define() - give @env a property for each binding. @list must outlive the heap. */
int bindings_define(JSContext *ctx, JSValueConst env, const struct weft_buf *list);

#endif
