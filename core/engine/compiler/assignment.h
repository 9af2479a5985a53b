/*
 * Assignments to variables that must fail: a ReferenceError before the variable is initialised, and
 * after that a TypeError if it is constant.
 *
 * Inside `with`, an assignment first makes a reference: an object that script never sees, whose one
 * property stands for the variable.
 */
#ifndef WEFT_ENGINE_COMPILER_ASSIGNMENT_H
#define WEFT_ENGINE_COMPILER_ASSIGNMENT_H

#include "engine/types.h"

/* Emits the assignment to a constant. @get is OP_get_loc_check or OP_get_var_ref_check. */
static void js_refuse_assignment(JSFunctionDef *fd, DynBuf *code, JSAtom name, int get, int index);

/* The flags of the property in the reference that @opcode makes. */
static int js_reference_flags(const JSFunctionBytecode *b, int opcode, int index);

/* Throws and returns -1 if what @name stands for in @holder may not be assigned. */
static int js_check_reference(JSContext *ctx, JSValueConst holder, JSValueConst name);

#endif
