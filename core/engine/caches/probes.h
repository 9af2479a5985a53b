/* Caches for the properties that C code looks at, to see that a script has left them alone. */
#ifndef WEFT_ENGINE_CACHES_PROBES_H
#define WEFT_ENGINE_CACHES_PROBES_H

#include "engine/caches/fields.h"

/*
 * The property of @p, own or inherited, if it is of @kind: JS_FIELD_VALUE or JS_FIELD_ACCESSOR. An
 * absent one is the value undefined. Otherwise NULL. It runs no script. A @site serves one @atom.
 */
static inline JSProperty *js_probe(JSRuntime *rt, JSFieldSite *site, JSObject *p, JSAtom atom,
				   uint64_t kind);

/* Whether the Symbol.species of the object @function is the built-in getter. */
static inline bool js_is_own_species(JSRuntime *rt, JSFieldSite *site, JSValueConst function);

#endif
