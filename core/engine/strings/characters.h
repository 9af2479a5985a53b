/* Strings from and to their single characters, and the short ways for ASCII. */
#ifndef WEFT_ENGINE_STRINGS_CHARACTERS_H
#define WEFT_ENGINE_STRINGS_CHARACTERS_H

#include "engine/types.h"

static JSCFunction js_string_fromCharCode;

/* An array of the code units of @p, as split("") gives. */
static JSValue js_split_units(JSContext *ctx, JSString *p);

/* Adds the run of ASCII at @from in @p, in one case. Returns where it ends, or -1 if it has thrown. */
static int js_add_ascii_in_case(StringBuffer *b, JSString *p, int from, bool to_lower);

static bool js_is_ascii(JSString *p);

#endif
