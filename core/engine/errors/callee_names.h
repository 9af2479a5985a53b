/* Naming the callee of a call that has failed, from the bytecode before it. */
#ifndef WEFT_ENGINE_ERRORS_CALLEE_NAMES_H
#define WEFT_ENGINE_ERRORS_CALLEE_NAMES_H

#include "engine/types.h"

/* how an instruction is reached */
typedef struct JSCodePoint {
	int from; /* the first instruction that was found to lead to it */
	uint16_t stack_len;
	bool is_join;
} JSCodePoint;

static void js_name_callee(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
			   const JSValue *stack, const JSValue *callee, bool is_new);

#endif
