/*
 * A user's module as an image, which instances on all threads share. A function that one of them
 * compiles at its first call is added to it for the others.
 */
#ifndef WEFT_JS_IMAGE_H
#define WEFT_JS_IMAGE_H

#include "js/bind.h"

/**
 * js_image_new() - the image of what JS_Eval() @compiled from @source, of which it takes a copy
 * @ledger: owns it, and must outlast every runtime that reads it
 *
 * Return: NULL if it threw, or if @ledger has no room.
 */
const JSImage *js_image_new(JSContext *ctx, JSValueConst compiled, const char *source,
			    struct weft_ledger *ledger);

#endif
