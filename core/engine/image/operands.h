/*
 * Atom operands. An atom is a number that means something to one runtime only, so finished bytecode
 * holds an index into its function's table of atoms, and instances can share it.
 */
#ifndef WEFT_ENGINE_IMAGE_OPERANDS_H
#define WEFT_ENGINE_IMAGE_OPERANDS_H

#include "engine/types.h"

/* The table follows the function's structure, so that finding it takes no load. */
#define js_function_atoms(b) ((JSAtom *)((b) + 1))

/* The atom, borrowed, of the operand at @pc in the finished function @b. */
#define js_operand_atom(b, pc) (js_function_atoms(b)[get_u32(pc)])

/* An atom is always the first operand. quickjs-opcode.h lists such formats together. */
#define js_format_has_atom(fmt) ((fmt) >= OP_FMT_atom && (fmt) <= OP_FMT_atom_label_u16)

static uint32_t count_atom_operands(const uint8_t *code, size_t size);

/** move_atoms_to_table() - put an index in place of each atom in the new function's bytecode */
static void move_atoms_to_table(JSFunctionBytecode *b);

#endif
