/*
 * Sharing a shape again after a change.
 *
 * A change other than an addition leaves an object with a shape of its own, which no cache has
 * seen. But programs freeze, delete from and re-parent many objects in the same way, so a small
 * object that shared its shape before such a change goes back to sharing one.
 */
#ifndef WEFT_ENGINE_CACHES_SHARING_H
#define WEFT_ENGINE_CACHES_SHARING_H

#include "engine/types.h"

/* Only for an object whose shape was hashed before the change. It cannot fail. */
static void js_share_shape_again(JSRuntime *rt, JSObject *p);

/* Object.seal() or freeze() of what js_is_plain_data() accepts. */
static int js_seal_plain_data(JSContext *ctx, JSObject *p, bool freeze);

#endif
