/* The names that a module imports and exports, and what happens when loading one fails. */
#ifndef WEFT_ENGINE_HOST_MODULES_H
#define WEFT_ENGINE_HOST_MODULES_H

#include "engine/types.h"

static JSValue js_throw_module_cycle(JSContext *ctx, JSModuleDef *m);
static int js_create_module_functions(JSContext *ctx, JSModuleDef *root);

#endif
