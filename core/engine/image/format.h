/*
 * An image is the stored form of a compiled script or module. Instances on any thread run its
 * bytecode in place. Only this build of the engine makes and reads images, so nothing is validated
 * and there is no version.
 *
 * It holds no pointer: a record refers to an earlier one by the distance back to it. A "number" is
 * unsigned, 7 bits to a byte, with the low bits first.
 *
 *   image:  struct stored_image, then records, of which the root is the last; then the source
 *   root:   the file's name; the distance to the head of its code; whether it is a module, and if
 *           so its requests, exports and imports
 *   head:   what it takes to make a closure: struct stored_head; a JSClosureVar for each captured
 *           variable; HEAD_FLAGS as one number; defined_arg_count; PLACE_NUMBERS
 *   body:   what it takes to run one: BODY_NUMBERS; the bytecode; the table of lines; a name for
 *           each atom; the constants. A JSVarDef for each argument and variable lies just before.
 *   source: blocks packed with LZ4, then the 32-bit place in the image of each, and of their end
 *   string: the number (length << 2 | is_wide << 1 | 1), then its characters
 *
 * A reference to a name has 32 bits. It is the atom itself if that is the same in every runtime,
 * and otherwise JS_ATOM_END plus the distance from the reference back to a string. A name among
 * numbers is either a string or the number (reference << 1).
 */
#ifndef WEFT_ENGINE_IMAGE_FORMAT_H
#define WEFT_ENGINE_IMAGE_FORMAT_H

#include <stdint.h>

/* Any distance must fit in a reference. */
#define MAX_IMAGE_SIZE (1 << 30)

/*
 * The source is most of an image and is seldom read, so it is packed: with LZ4, since a tenant's
 * first answer waits for that. A block is unpacked from its start, in a call that no time slice can
 * interrupt, so a larger one would pack better but take longer to read.
 */
#define SOURCE_BLOCK_SIZE 16384

/* Places in the image: @source is that of the list of blocks, or 0 if there is none. */
struct stored_image {
	uint32_t root, source;
};

/* @body is the signed distance on to it, or 0 until the function is compiled (late.h). */
struct stored_head {
	int64_t body;
	uint32_t name, closure_var_count;
};

/*
 * The fields of JSFunctionBytecode that are stored as they are; for flags, with their widths. A head
 * is written before its function is compiled, so what only the compiler finds belongs in the body.
 */
#define HEAD_FLAGS(X)                      \
	X(is_strict_mode, 1)               \
	X(has_prototype, 1)                \
	X(has_simple_parameter_list, 1)    \
	X(need_home_object, 1)             \
	X(func_kind, 2)                    \
	X(new_target_allowed, 1)           \
	X(super_allowed, 1)                \
	X(arguments_allowed, 1)            \
	X(super_call_allowed, 1)           \
	X(is_derived_class_constructor, 1) \
	X(backtrace_barrier, 1)

#define PLACE_NUMBERS(X) \
	X(line_num)      \
	X(col_num)       \
	X(position)      \
	X(source_len)    \
	X(resume.offset) \
	X(resume.lines)  \
	X(resume.column) \
	X(resume.kind)

#define BODY_NUMBERS(X)            \
	X(arg_count)               \
	X(var_count)               \
	X(var_ref_count)           \
	X(stack_size)              \
	X(ignores_extra_arguments) \
	X(atom_count)              \
	X(cpool_count)             \
	X(byte_code_len)           \
	X(pc2line_len)

/* A constant is one of these as a number, and then what its comment says. */
enum stored_constant {
	STORED_FUNCTION, /* the distance to its head */
	STORED_PLAIN,	 /* the JSValue, which holds no pointer */
	STORED_STRING,	 /* a string */
	STORED_BIG_INT,	 /* the number of limbs, and the limbs */
	STORED_TEMPLATE, /* the number of parts, and each as a cooked and a raw constant */
};

/* Such an atom is a predefined one or an integer. */
#define is_universal_atom(atom) (__JS_AtomIsConst(atom) || __JS_AtomIsTaggedInt(atom))

#endif
