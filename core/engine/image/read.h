/*
 * Functions that come from an image. Each starts as a stub, which is only the first fields of a
 * JSFunctionBytecode and is enough to make closures. At its first call it is made whole. Even then
 * its bytecode, variables, captured variables, lines and source stay in the image.
 */
#ifndef WEFT_ENGINE_IMAGE_READ_H
#define WEFT_ENGINE_IMAGE_READ_H

#include "engine/types.h"

#define IMAGE_STUB_SIZE offsetof(JSFunctionBytecode, byte_code_buf)

/** js_with_place() - @b, or else a copy in @room, such that it has the fields of its place in the source */
static const JSFunctionBytecode *js_with_place(const JSFunctionBytecode *b,
					       JSFunctionBytecode *room);

/** read_body() - the whole function that @stub stands for; NULL if that threw */
static JSFunctionBytecode *read_body(const JSFunctionBytecode *stub, const uint8_t *body);

/** read_reference() - the atom that a stored name stands for; -1 if that threw */
static int read_reference(JSContext *ctx, const uint32_t *reference, JSAtom *atom);

#endif
