/* The steps of the opcodes that call. These are macros because they set js_interpret()'s variables. */
#ifndef WEFT_ENGINE_CALLS_OPCODES_H
#define WEFT_ENGINE_CALLS_OPCODES_H

#include "engine/jit/tiers.h"

static JSValue js_interpret(JSStackFrame *sf, enum js_start start);

/* Left to itself, gcc loads the address of the table of handlers for every opcode. */
#if defined(__x86_64__)
#define JS_HANDLERS_REGISTER __asm__("r15")
#elif defined(__aarch64__)
#define JS_HANDLERS_REGISTER __asm__("x28")
#endif

/* Goes on with the first opcode of `callee`, which has just been pushed. */
#define ENTER_CALLEE()                                                  \
	do {                                                            \
		sf = callee;                                            \
		b = sf->code;                                           \
		ctx = b->realm;                                         \
		pc = b->byte_code_buf;                                  \
		sp = stack_buf;                                         \
		if (unlikely(b->tier != JS_TIER_COLD || --b->heat < 0)) \
			goto enter_warm;                                \
		handlers = dispatch_tables[JS_TIER_COLD];               \
		BREAK;                                                  \
	} while (0)

#define RESUME_CALLER(caller)                        \
	do {                                         \
		sf = (caller);                       \
		b = sf->code;                        \
		ctx = b->realm;                      \
		pc = sf->cur_pc;                     \
		sp = sf->cur_sp;                     \
		handlers = dispatch_tables[b->tier]; \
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
#define CALL(below, this_val)                                                                   \
	do {                                                                                    \
		pc += 2;                                                                        \
		sf->cur_pc = pc;                                                                \
		if (unlikely(js_poll_interrupts(ctx)))                                          \
			goto exception;                                                         \
		call_argc = get_u16(pc - 2);                                                    \
		call_argv = sp - call_argc;                                                     \
		sf->cur_sp = call_argv - (below);                                               \
		if (js_is_plain_function(call_argv[-1])) {                                      \
			if (unlikely(!js_call_is_usual(rt, call_argv[-1], call_argc)))          \
				goto call_slowly;                                               \
			callee = js_push_usual_call(rt, sf, call_argv[-1], this_val, call_argc, \
						    call_argv);                                 \
			ENTER_CALLEE();                                                         \
		}                                                                               \
		if (unlikely(!js_is_direct_c_function(call_argv[-1])))                          \
			goto call_slowly;                                                       \
		ret_val = js_call_c_directly(rt, sf, this_val, call_argc, call_argv);           \
		if (unlikely(JS_IsException(ret_val)))                                          \
			goto exception;                                                         \
		FINISH_CALL();                                                                  \
	} while (0)

#endif
