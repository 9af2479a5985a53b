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

/**
 * js_image_reserve_room() - let instances add to @image, before any has read it
 * @ledger: its owner, which is charged for all that they may add, as far as its limit allows
 *
 * The charge is made beforehand since a ledger belongs to one thread. It takes no memory yet.
 */
void js_image_reserve_room(const JSImage *image, struct weft_ledger *ledger);

#endif
