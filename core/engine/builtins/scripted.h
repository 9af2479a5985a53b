/* The built-in functions that upstream wrote in JavaScript. */
#ifndef WEFT_ENGINE_BUILTINS_SCRIPTED_H
#define WEFT_ENGINE_BUILTINS_SCRIPTED_H

#include "engine/types.h"

/* The build makes these from upstream's builtin-*.js. */
extern const char js_builtin_array_fromasync[];
extern const char js_builtin_iterator_zip[];
extern const char js_builtin_iterator_zip_keyed[];

/** make_scripted_builtin() - call the function that @script evaluates to with @argv, consumed */
static JSValue make_scripted_builtin(JSContext *ctx, const char *script, int argc, JSValue *argv);

#endif
