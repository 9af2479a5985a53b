/* error.stack and call sites in the form that V8 gives them. */
#ifndef WEFT_ENGINE_ERRORS_STACK_TEXT_H
#define WEFT_ENGINE_ERRORS_STACK_TEXT_H

#include "engine/types.h"

static JSValue js_format_stack(JSContext *ctx, JSValueConst error, DynBuf *frames);
static JSValue js_callsite_unknown(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int magic);
static JSValue js_callsite_toString(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv);

#endif
