/* Hidden locals that need no place of their own, since the frame's header has their value. */
#ifndef WEFT_ENGINE_CALLS_HIDDEN_H
#define WEFT_ENGINE_CALLS_HIDDEN_H

#include "engine/types.h"

/* The slot in the header that stands for a local, which is negative; or else 0. */
static inline int js_header_slot_of(const JSFunctionDef *function, int index);

/* Once the code has been assembled, removes such locals from the end of the list. */
static void js_drop_hidden_locals(JSContext *ctx, JSFunctionDef *function);

/* The name of what is in that slot, which the caller frees. */
static JSAtom js_header_slot_name(JSContext *ctx, const JSFunctionBytecode *b, int slot);

#endif
