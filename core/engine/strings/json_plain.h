/* JSON.stringify() of plain data, straight from its shapes. */
#ifndef WEFT_ENGINE_STRINGS_JSON_PLAIN_H
#define WEFT_ENGINE_STRINGS_JSON_PLAIN_H

#include "engine/types.h"

static bool js_json_put_plain(JSContext *ctx, StringBuffer *b, JSValueConst val, int depth);

#endif
