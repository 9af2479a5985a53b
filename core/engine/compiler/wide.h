/*
 * Variables whose index does not fit the 16 bits of an ordinary operand, as at the top level of a
 * large bundle. OP_wide names the ordinary opcode and has 32 bits for the index. It always replaces
 * the top of the stack, so the passes need not look inside it.
 */
#ifndef WEFT_ENGINE_COMPILER_WIDE_H
#define WEFT_ENGINE_COMPILER_WIDE_H

#include "engine/types.h"

/* A function's own variables, and those that it captures. */
#define JS_MAX_VARIABLES ((1 << 23) - 1)
/* A call that is written with more passes them in an array, since the operand stack is limited. */
#define JS_MAX_STACKED_ARGUMENTS 1024
#define JS_MAX_WRITTEN_ARGUMENTS 65535

struct DynBuf;

/* Completes the instruction whose opcode was the last byte to be put. */
static void js_put_variable(struct DynBuf *code, int index);
/* Throws if @fd has a construct that no wide instruction serves, and too many variables for it. */
static int js_check_narrow_operands(JSFunctionDef *fd);
/* Runs the OP_wide whose operands are at @pc on the value at @top. Return: 0, or -1 on a throw. */
static int js_run_wide(JSContext *ctx, JSFunctionBytecode *b, JSStackFrame *sf, JSValue *locals,
		       JSVarRef **captured, const uint8_t *pc, JSValue *top);

#endif
