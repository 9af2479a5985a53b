/* Keeping a WeakRef's target, holding unregister tokens, and freeing weak records. */
#ifndef WEFT_ENGINE_OBJECTS_WEAK_H
#define WEFT_ENGINE_OBJECTS_WEAK_H

#include "engine/types.h"

static JSValue js_weakref_keep(JSContext *ctx, JSWeakRefData *wrd, JSValue result);
static struct list_head *js_finrec_find_token(JSRuntime *rt, JSValueConst token);
static struct list_head *js_finrec_add_token(JSContext *ctx, JSValueConst token);
static void free_weak_map_record(JSRuntime *rt, JSMapRecord *mr);

#endif
