/* Reading and writing `object[index]` where the index is an integer. */
#ifndef WEFT_ENGINE_INTERPRETER_ELEMENTS_H
#define WEFT_ENGINE_INTERPRETER_ELEMENTS_H

#include "engine/interpreter/operators.h"

/*
 * These do the cases that neither throw nor run script. In any other they change nothing and return
 * false. Only a stored @value is taken over.
 */
js_operator bool js_quick_element(JSContext *ctx, JSValueConst object, JSValueConst key,
				  JSValue *element);
js_operator bool js_quick_store(JSContext *ctx, JSRuntime *rt, JSValueConst object,
				JSValueConst key, JSValue value);

/* The general cases. They free @key, and the second frees @value. */
static JSValue js_get_element(JSContext *ctx, JSValueConst object, JSValue key);
static int js_put_element(JSContext *ctx, JSValueConst object, JSValue key, JSValue value);

/* Stores a number in the typed array @p, if that is simple; otherwise returns false. */
js_operator bool js_store_number(JSObject *p, uint32_t index, JSValueConst value);

#endif
