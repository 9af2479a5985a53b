/*
 * Sharing a function that is compiled at its first call. Its body is written as a small image of
 * its own, which the host keeps, and one atomic store makes the function's head lead there. Until
 * that store nothing is shared, and after it nothing changes. So there is no lock, and it does no
 * harm if the instance is set aside or killed at any point, or if another does the same meanwhile.
 */
#ifndef WEFT_ENGINE_IMAGE_LATE_H
#define WEFT_ENGINE_IMAGE_LATE_H

#include "engine/types.h"

/** js_load_function() - give the function @p the whole in place of its stub; NULL if that threw */
static JSFunctionBytecode *js_load_function(JSObject *p);

/** write_late_image() - an image, for js_free(), whose root is the body of @b; NULL if it threw */
static void *write_late_image(JSContext *ctx, JSFunctionBytecode *b, size_t *size);

#endif
