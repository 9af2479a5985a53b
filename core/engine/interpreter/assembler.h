/*
 * The compiler's last pass, which turns code with labels into finished bytecode, in linear time.
 *
 * assembler.c reads each instruction and hands it to peephole.c or jumps.c. They simplify it against
 * the few instructions before it, which wait in a window. output.c writes those out when the window
 * is full or a label is placed, so no rule ever sees across a place that is jumped to.
 */
#ifndef WEFT_ENGINE_INTERPRETER_ASSEMBLER_H
#define WEFT_ENGINE_INTERPRETER_ASSEMBLER_H

#include "engine/types.h"

#define JS_WINDOW_SIZE 32

/* A bit for each of the locals that can have a slot. */
typedef unsigned __int128 js_local_set;
#define JS_LOCAL_SET_SIZE 128

struct js_instruction {
	uint8_t op;
	/* The two bytes after a branch's distance. */
	uint16_t detail;
	/* The first four bytes of the operands, or a label. An atom is borrowed from the input. */
	int32_t operand;
	int line, column;
	/* The instruction in the input, for operands beyond those bytes. */
	const uint8_t *source;
};

struct js_label {
	/* Adjacent labels are all replaced by the last of them. */
	int alias;
	/* Where the instruction after it is in the input. */
	int position;
	/* The jumps to it: in the input that is still unread, in the window and in the output. */
	int references;
	int written;
	/* Its offset in the output, or -1 until it is placed. */
	int address;
	/* The latest operand that waits for the address. Each holds the one before it, or 0. */
	int last_use;
	/* If it starts a loop with a short test, where the test's branch is in the input. */
	int loop_branch;
	/* The source position at such a label, for a copy of the test. */
	int line, column;
};

struct js_assembler {
	JSContext *ctx;
	JSFunctionDef *function;
	const uint8_t *input;
	int input_size;
	/* The instruction after the one that is being read. */
	int next;
	int line, column;
	bool is_unreachable;
	/* The locals that keep their checks for use before initialisation. */
	js_local_set checked;

	/* The function's labels, then one for each that may stand a few instructions after it. */
	struct js_label *labels;
	int label_count;
	/* The one of those extra labels that the reader is about to meet, and where, or -1. */
	int pending_label, pending_position;

	struct js_instruction window[JS_WINDOW_SIZE];
	int window_size;

	DynBuf *output;
	/* The last two instructions written, the latest first. */
	struct {
		uint8_t op;
		int address;
	} recent[2];
	/* The last method that was looked up is named charCodeAt, and no call has followed. */
	bool expects_char_code;
	/* The last entry in the table of source positions. */
	int noted_address, noted_line, noted_column;
};

/** js_assemble() - replace the code of @function by finished bytecode, or throw and return -1 */
static int js_assemble(JSContext *ctx, JSFunctionDef *function);

/* assembler.c */
static void asm_add_input(struct js_assembler *as, int position);
static int asm_skip_positions(const struct js_assembler *as, int position);

/* initialised.c */
static js_local_set asm_find_checked_locals(struct js_assembler *as);

/* jumps.c */
static void asm_merge_labels(struct js_assembler *as);
static int asm_label_at(const struct js_assembler *as, const uint8_t *operand);
static void asm_meet_label(struct js_assembler *as, int label);
static void asm_place_label(struct js_assembler *as, int label);
static void asm_add_goto(struct js_assembler *as, int label);
static void asm_add_branch(struct js_assembler *as, bool sense, int label);

/* peephole.c */
static void asm_simplify(struct js_assembler *as, struct js_instruction instruction);
static int asm_constant_truth(const struct js_instruction *instruction);
static bool asm_is_plain_push(int op);

/* output.c */
static inline struct js_instruction *asm_last(struct js_assembler *as, int back);
static inline int asm_last_op(const struct js_assembler *as, int back);
static inline struct js_instruction asm_make(const struct js_assembler *as, int op, int operand);
static inline void asm_append(struct js_assembler *as, struct js_instruction instruction);
static void asm_flush(struct js_assembler *as, int count);
static void asm_resolve(struct js_assembler *as, struct js_label *label);

#endif
