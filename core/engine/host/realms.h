/* Which realm is running, and which an object belongs to. */
#ifndef WEFT_ENGINE_HOST_REALMS_H
#define WEFT_ENGINE_HOST_REALMS_H

#include "engine/types.h"

static JSContext *js_own_realm(JSValueConst val);

#endif
