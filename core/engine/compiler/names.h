/* Finding a name among a function's variables or a module's exports, in constant time. */
#ifndef WEFT_ENGINE_COMPILER_NAMES_H
#define WEFT_ENGINE_COMPILER_NAMES_H

#include "engine/compiler/index.h"

struct JSExportEntry;
struct JSGlobalVar;
struct GetExportNamesState;

/* The indexes of a function that is being compiled. */
struct js_name_indexes {
	struct js_index vars, args, globals, closure_names, closure_sources;
};

static void js_free_name_indexes(JSContext *ctx, struct js_name_indexes *indexes);

/* Each returns an index or -1. An argument's index has ARGUMENT_VAR_OFFSET set. */
static int find_arg(JSContext *ctx, JSFunctionDef *fd, JSAtom name);
static int find_var(JSContext *ctx, JSFunctionDef *fd, JSAtom name);
static int find_var_in_scope(JSContext *ctx, JSFunctionDef *fd, JSAtom name, int scope_level);
static int find_closure_var(JSContext *ctx, JSFunctionDef *fd, JSAtom name);
static int js_find_captured(JSFunctionDef *fd, int closure_type, int var_idx);
static int js_first_request(JSContext *ctx, JSModuleDef *m, JSAtom specifier);
static int find_exported_name(JSContext *ctx, struct GetExportNamesState *s, JSAtom name);

static struct JSGlobalVar *find_global_var(JSFunctionDef *fd, JSAtom name);
static struct JSExportEntry *find_export_entry(JSContext *ctx, JSModuleDef *m, JSAtom name);

/*
 * Follows the chain of scoped variables from @var_idx to the first that is called @name or is the
 * object of a `with`. Return: its index, or the negative value that ends the chain.
 */
static int js_skip_scopes(JSFunctionDef *fd, int var_idx, JSAtom name);

/* Where a search for @name in the closure of a program's top level need start. */
static int js_skip_closure(JSFunctionDef *fd, JSAtom name);

/* Whether the unresolved instruction at @pc uses a private name that no class declares. */
static bool js_lacks_private_name(JSFunctionDef *fd, const uint8_t *pc);

#endif
