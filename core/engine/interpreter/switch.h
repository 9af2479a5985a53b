/*
 * Jump tables for `switch`.
 *
 * The cases stay in the bytecode as a chain of comparisons, and OP_switch stands before a long run
 * of constant ones. In a warm function its site points at a table of where that chain leads for each
 * string and integer. So duplicates, `default` and other cases mean what the chain says.
 */
#ifndef WEFT_ENGINE_INTERPRETER_SWITCH_H
#define WEFT_ENGINE_INTERPRETER_SWITCH_H

#include "engine/types.h"

/* For the parser: the run of constant cases so far, and the OP_nop before it. */
struct js_case_run {
	int length;
	int position;
};

/* Call it before each case is emitted, at the first token of its expression. */
static void js_note_case(JSParseState *s, struct js_case_run *run);

/* How far past @pc, the end of an OP_switch, to go on for @value. It is never negative. */
static JS_ALWAYS_INLINE uint32_t js_switch_distance(JSRuntime *rt, JSFunctionBytecode *b,
						    const uint8_t *pc, JSValueConst value);
static void js_free_switch_tables(JSRuntime *rt, JSFunctionBytecode *b);

#endif
