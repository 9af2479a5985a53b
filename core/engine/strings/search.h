/* Finds a character or a string in another. */
#ifndef WEFT_ENGINE_STRINGS_SEARCH_H
#define WEFT_ENGINE_STRINGS_SEARCH_H

#include "engine/types.h"

/* The first place at or after @from, which is at most the length; or -1. */
static int string_indexof_char(JSString *text, int c, int from);
static int string_indexof(JSString *text, JSString *wanted, int from);
/* The last place at or before @from, where @wanted must fit; or -1. */
static int js_string_last_index(JSString *text, JSString *wanted, int from);

#endif
