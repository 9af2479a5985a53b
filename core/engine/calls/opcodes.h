/* The steps of the opcodes that call. These are macros because they set js_interpret()'s variables. */
#ifndef WEFT_ENGINE_CALLS_OPCODES_H
#define WEFT_ENGINE_CALLS_OPCODES_H

#include "engine/types.h"

static JSValue js_interpret(JSStackFrame *sf, bool is_throwing);

/* Goes on with the first opcode of `callee`, which has just been pushed. */
#define ENTER_CALLEE()                 \
	do {                           \
		sf = callee;           \
		b = sf->code;          \
		ctx = b->realm;        \
		pc = b->byte_code_buf; \
		sp = stack_buf;        \
		BREAK;                 \
	} while (0)

#define RESUME_CALLER(caller)    \
	do {                     \
		sf = (caller);   \
		b = sf->code;    \
		ctx = b->realm;  \
		pc = sf->cur_pc; \
		sp = sf->cur_sp; \
	} while (0)

/* After a call through C, `ret_val` replaces the operands from sf->cur_sp on. There is at least one. */
#define FINISH_CALL()                          \
	do {                                   \
		do {                           \
			js_release(rt, *--sp); \
		} while (sp != sf->cur_sp);    \
		*sp++ = ret_val;               \
		BREAK;                         \
	} while (0)

/* @below operands lie under the arguments: the function, and perhaps `this` under that. */
#define CALL(below, this_val)                                                                     \
	do {                                                                                      \
		pc += 2;                                                                          \
		sf->cur_pc = pc;                                                                  \
		if (unlikely(js_poll_interrupts(ctx)))                                            \
			goto exception;                                                           \
		call_argc = get_u16(pc - 2);                                                      \
		call_argv = sp - call_argc;                                                       \
		sf->cur_sp = call_argv - (below);                                                 \
		callee = js_push_call(rt, call_argv[-1], this_val, call_argc, call_argv,          \
				      JS_FRAME_CALL);                                             \
		if (callee)                                                                       \
			ENTER_CALLEE();                                                           \
		if (unlikely(js_forwards_calls(call_argv[-1]))) {                                 \
			callee = js_push_forwarded_call(rt, this_val, call_argv, sp);             \
			if (callee)                                                               \
				ENTER_CALLEE();                                                   \
			call_argc = get_u16(pc - 2);                                              \
			call_argv = sp - call_argc;                                               \
		}                                                                                 \
		ret_val = js_call_from_operands(ctx, sf, this_val, call_argc, call_argv);         \
		if (unlikely(JS_IsException(ret_val))) {                                          \
			js_name_callee(ctx, b, pc - 3, stack_buf, sf->cur_sp + (below)-1, false); \
			goto exception;                                                           \
		}                                                                                 \
		FINISH_CALL();                                                                    \
	} while (0)

#endif
