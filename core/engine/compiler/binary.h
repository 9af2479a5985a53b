/* Chains of operators: the binary ones that evaluate both sides, but for `**`; and `?:`. */
#ifndef WEFT_ENGINE_COMPILER_BINARY_H
#define WEFT_ENGINE_COMPILER_BINARY_H

#include "engine/types.h"

/* A higher precedence binds tighter. It is 0 for any other token. */
struct js_binary_operator {
	uint8_t precedence, opcode;
};

static inline struct js_binary_operator js_binary_operator(int token);

/* Parses operands as long as the operators between them have a precedence over @above. */
static int js_parse_expr_binary(JSParseState *s, int above, int parse_flags);

/* Makes the jump at @position, whose own @label has no other use, lead to the next instruction. */
static void js_land_jump(JSParseState *s, int position, int label);

#endif
