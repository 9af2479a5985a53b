/*
 * Functions that come from an image. Each starts as a stub, which has no bytecode and is enough to
 * make closures. At its first call it is made whole, and the result becomes the stub's only
 * constant. The bytecode, variables, captured variables, lines and source of both stay in the image.
 */
#ifndef WEFT_ENGINE_IMAGE_READ_H
#define WEFT_ENGINE_IMAGE_READ_H

#include "engine/types.h"

/** read_body() - the whole function that @stub stands for; NULL if that threw */
static JSFunctionBytecode *read_body(const JSFunctionBytecode *stub, const uint8_t *body);

/** read_reference() - the atom that a stored name stands for; -1 if that threw */
static int read_reference(JSContext *ctx, const uint32_t *reference, JSAtom *atom);

#endif
