/* Lists of arguments: `arguments`, rest parameters, and what apply() and bind() pass on. */
#ifndef WEFT_ENGINE_CALLS_ARGUMENTS_H
#define WEFT_ENGINE_CALLS_ARGUMENTS_H

#include "engine/calls/frame.h"

/* As many as are put together on the machine stack. */
#define JS_FEW_ARGUMENTS 8

static JSValue js_throw_too_many_arguments(JSContext *ctx);
static JSValueConst js_argument(JSStackFrame *sf, uint32_t index);
static JSValue js_new_arguments(JSContext *ctx, JSStackFrame *sf);
static JSValue js_new_rest(JSContext *ctx, JSStackFrame *sf, uint32_t first);

/* @list, if it is an array or an `arguments` whose length and elements can be read as they lie. */
static JSObject *js_dense_argument_list(JSValueConst list);

#endif
