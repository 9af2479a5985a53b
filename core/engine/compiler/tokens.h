/* The parser's short ways through the commonest tokens. */
#ifndef WEFT_ENGINE_COMPILER_TOKENS_H
#define WEFT_ENGINE_COMPILER_TOKENS_H

#include "engine/types.h"

/* Copies the characters of a string or template from *@pp on that stand for themselves. */
static inline int js_copy_unquoted(StringBuffer *out, const uint8_t **pp);
/* Return: true if the number at *@pp is a few plain digits, which are then the token. */
static inline bool js_parse_small_integer(JSParseState *s, const uint8_t **pp);

#endif
