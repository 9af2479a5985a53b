/*
 * The names of a finished function's variables. Only errors and the compiler want them, so for a
 * function from an image they are not made into atoms beforehand: each var_name is a reference.
 */
#ifndef WEFT_ENGINE_IMAGE_NAMES_H
#define WEFT_ENGINE_IMAGE_NAMES_H

#include "engine/types.h"

/* The caller frees these. They are JS_ATOM_NULL if there is no memory. Arguments count first. */
static JSAtom js_variable_name(JSContext *ctx, const JSFunctionBytecode *b, int index);
static JSAtom js_closure_name(JSContext *ctx, const JSFunctionBytecode *b, int index);

/**
 * copy_with_names() - for the compiler, fill @copy with @b, but with an atom in each var_name
 *
 * Return: 0, and then free_copy_with_names() must follow; or -1 if it threw.
 */
static int copy_with_names(JSContext *ctx, const JSFunctionBytecode *b, JSFunctionBytecode *copy);
static void free_copy_with_names(JSContext *ctx, JSFunctionBytecode *copy);

/** add_variables_in_scope() - let the code of a direct eval() see what its caller @b does */
static int add_variables_in_scope(JSContext *ctx, JSFunctionDef *fd, JSFunctionBytecode *b,
				  int scope);

#endif
