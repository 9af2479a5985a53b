/*
 * Captured variables. A JSVarRef is open while its variable is in a frame, and points there. When the
 * frame or the block ends, it is closed, and holds the value itself.
 */
#ifndef WEFT_ENGINE_CALLS_VARIABLES_H
#define WEFT_ENGINE_CALLS_VARIABLES_H

#include "engine/calls/frame.h"

/* A new reference to a parameter or a local of @sf. On failure it throws and returns NULL. */
js_frame_inline JSVarRef *get_var_ref(JSContext *ctx, JSStackFrame *sf, int index,
				      bool is_parameter);

/* The same if it needs no call. Otherwise it returns NULL, and does not throw. */
js_frame_inline JSVarRef *js_capture_at_hand(JSRuntime *rt, JSStackFrame *sf, size_t index,
					     bool is_parameter);

/* These give up a reference. The first takes NULL; the second is for the finalizer of an object. */
static void free_var_ref(JSRuntime *rt, JSVarRef *variable);
js_frame_inline void js_drop_variable(JSRuntime *rt, JSVarRef *variable);

/* A generator is made after its parameters are set, by when some of them may have been captured. */
static void js_frame_set_owner(JSRuntime *rt, JSStackFrame *sf, JSGCObjectHeader *owner);

/* For when the frame ends. */
static void close_var_refs(JSRuntime *rt, JSStackFrame *sf);

#endif
