/* Adds runs of characters to a StringBuffer. Each returns -1 once the buffer has failed. */
#ifndef WEFT_ENGINE_STRINGS_BUFFER_H
#define WEFT_ENGINE_STRINGS_BUFFER_H

#include "engine/types.h"

/* Makes the text @len characters longer, and returns where they go; or NULL. */
static inline void *string_buffer_extend(StringBuffer *b, int len, bool wide);
static int string_buffer_write8(StringBuffer *b, const uint8_t *chars, int len);
static int string_buffer_write16(StringBuffer *b, const uint16_t *chars, int len);
static int string_buffer_concat_value(StringBuffer *b, JSValueConst value);
static int string_buffer_concat_value_free(StringBuffer *b, JSValue value);
static int string_buffer_fill(StringBuffer *b, int c, int count);

#endif
