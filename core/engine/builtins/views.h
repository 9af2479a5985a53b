/*
 * Making views of buffers, and filling typed arrays from other arrays.
 *
 * What is made here has its JSTypedArray or JSArrayBuffer inside the object. A js_quick_ function is
 * as in array_paths.h.
 */
#ifndef WEFT_ENGINE_BUILTINS_VIEWS_H
#define WEFT_ENGINE_BUILTINS_VIEWS_H

#include "engine/types.h"

/* Unless @is_zeroed, the caller must write all of its bytes. */
static JSValue js_new_bytes(JSContext *ctx, size_t length, bool is_zeroed);

/* @argv has three values. */
static JSValue js_quick_typed_array(JSContext *ctx, JSValueConst new_target, JSValueConst *argv,
				    JSClassID class_id);
static JSValue js_quick_typed_from(JSContext *ctx, JSValueConst constructor, JSValueConst items);
static JSValue js_quick_subarray(JSContext *ctx, JSValueConst array, JSValueConst *argv);
static JSValue js_quick_typed_slice(JSContext *ctx, JSValueConst array, JSValueConst *argv);
static JSValue js_quick_typed_species(JSContext *ctx, JSObject *array, int argc,
				      JSValueConst *argv);
static JSValue js_quick_data_view(JSContext *ctx, JSValueConst new_target, int argc,
				  JSValueConst *argv);

static JSCFunction js_typed_array_set;

#endif
