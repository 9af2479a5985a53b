/* Taking the atoms out of the bytecode of a function that has just been compiled. */
#include "engine/image/operands.h"

static uint32_t count_atom_operands(const uint8_t *code, size_t size)
{
	uint32_t count = 0;

	for (const uint8_t *pc = code; pc < code + size; pc += short_opcode_info(*pc).size)
		count += js_format_has_atom(short_opcode_info(*pc).fmt);
	return count;
}

static void move_atoms_to_table(JSFunctionBytecode *b)
{
	uint8_t *end = b->byte_code_buf + b->byte_code_len;

	for (uint8_t *pc = b->byte_code_buf; pc < end; pc += short_opcode_info(*pc).size) {
		if (js_format_has_atom(short_opcode_info(*pc).fmt)) {
			js_function_atoms(b)[b->atom_count] = get_u32(pc + 1);
			put_u32(pc + 1, b->atom_count++);
		}
	}
}
