/* Parts of the parser's tokenizer: short ways through the commonest tokens, and an error's place. */
#ifndef WEFT_ENGINE_COMPILER_TOKENS_H
#define WEFT_ENGINE_COMPILER_TOKENS_H

#include "engine/types.h"

/* Copies the characters of a string or template from *@pp on that stand for themselves. */
static inline int js_copy_unquoted(StringBuffer *out, const uint8_t **pp);
/* Return: true if the number at *@pp is a few plain digits, which are then the token. */
static inline bool js_parse_small_integer(JSParseState *s, const uint8_t **pp);
/* Code that knows no lines has thrown: if that is a SyntaxError, gives it its place. Return: -1. */
static int js_place_error(JSFunctionDef *fd, int line, int column);

#endif
