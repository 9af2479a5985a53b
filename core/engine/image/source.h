/* The source of a finished function. An image holds it packed, so b->source is NULL for those. */
#ifndef WEFT_ENGINE_IMAGE_SOURCE_H
#define WEFT_ENGINE_IMAGE_SOURCE_H

#include "engine/types.h"

/**
 * struct js_excerpt - part of the text in and before a function
 * @text:   where the function starts; NULL if it is to look like a native one
 * @before: how many bytes may be read before @text, and @size from it on
 * @block:  for js_free()
 */
struct js_excerpt {
	const char *text;
	size_t before, size;
	void *block;
};

/**
 * js_read_excerpt() - get up to @size bytes of the source of @b, and up to @before that precede it
 *
 * Return: 0; or -1 if there is no memory, and then there is no text and nothing is thrown.
 */
static int js_read_excerpt(JSRuntime *rt, const JSFunctionBytecode *b, size_t before, size_t size,
			   struct js_excerpt *excerpt);

/** js_function_source() - the text of @b, or undefined if it is to look like a native function */
static JSValue js_function_source(JSContext *ctx, const JSFunctionBytecode *b);

#endif
