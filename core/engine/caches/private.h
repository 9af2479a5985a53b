/*
 * Caches for private fields. The name is an operand on the stack, as each evaluation of a class
 * makes new ones. A site keeps only the index at which it last found its field, and checks the key
 * there, so subclasses that add fields of their own all hit.
 */
#ifndef WEFT_ENGINE_CACHES_PRIVATE_H
#define WEFT_ENGINE_CACHES_PRIVATE_H

#include "engine/types.h"

/* Returns NULL, with an exception, if @object has no such field. */
static inline JSProperty *js_private_field(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
					   JSValueConst object, JSValueConst name);
/* Takes over @value. */
static inline int js_define_private(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
				    JSValueConst object, JSValueConst name, JSValue value);

#endif
