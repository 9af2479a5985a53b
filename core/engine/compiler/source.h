/*
 * The text of functions, for toString() and for compiling late. All the functions of a script point
 * into one counted copy of it, which starts at their source less its position. With borrows_source
 * they point into a text that somebody else keeps.
 */
#ifndef WEFT_ENGINE_COMPILER_SOURCE_H
#define WEFT_ENGINE_COMPILER_SOURCE_H

#include "engine/types.h"

/* Gives @fd the parser's text from @start to @end. It may be called again. */
static int js_keep_source(JSParseState *s, JSFunctionDef *fd, const uint8_t *start,
			  const uint8_t *end);

/* For a text that is not borrowed. @source may be NULL. */
static void js_hold_source(char *source, uint32_t position);
static void js_release_source(JSRuntime *rt, char *source, uint32_t position);

#endif
