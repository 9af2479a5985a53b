/* Function objects, each made in one block from a ready shape. */
#ifndef WEFT_ENGINE_CALLS_CLOSURES_H
#define WEFT_ENGINE_CALLS_CLOSURES_H

#include "engine/types.h"

/* JSContext.ready_shapes, each made on first use. The first four are by JSFunctionKindEnum. */
enum {
	JS_CONSTRUCTOR_SHAPE = 4,
	JS_PROMISE_SHAPE,
	JS_ITERATOR_RESULT_SHAPE,
	JS_EMPTY_OBJECT_SHAPE,
	JS_ERROR_SHAPE,
	JS_READY_SHAPE_COUNT
};

/* A function of a class that is written in C, whose u.opaque points at @data_size bytes within it. */
static JSObject *js_new_native_function(JSContext *ctx, JSClassID class_id, int length,
					size_t data_size);

/* @closure and @sf are those of the function that contains @code, which is taken over. */
static JSValue js_closure(JSContext *ctx, JSValue code, JSVarRef **closure, JSStackFrame *sf);

/* The same for a class, whose constructor @func exists already, and is freed on failure. */
static JSValue js_closure2(JSContext *ctx, JSValue func, JSFunctionBytecode *b, JSVarRef **closure,
			   JSStackFrame *sf);

/* Where the name of @func is, if its properties are still those that js_closure() gave it. */
static inline JSValue *js_name_slot(JSContext *ctx, JSValueConst func);

/* Gives @name to a function that has none, if that is simple; or returns false. */
static inline bool js_name_function(JSContext *ctx, JSValueConst func, JSAtom name);

/* Joins a constant such as "get " to @name, which is taken over and may be an exception. */
static inline JSValue js_prefix_name(JSContext *ctx, const char *prefix, JSValue name);

/* Where a generator function notes the generator that waits for its `prototype`; see generators.h. */
static inline JSObject **js_waiting_generator(JSObject *func);

/* The `prototype` of @func, borrowed; or undefined if finding it might run script or allocate. */
static inline JSValueConst js_own_prototype(JSValueConst func);

/* Function.prototype.bind(), for a function whose length, name and prototype are plain to see. */
static bool js_is_easy_to_bind(JSContext *ctx, JSValueConst func);
static JSValue js_bind_easily(JSContext *ctx, JSValueConst func, int argc, JSValueConst *argv);

/* For the table of classes, and the same for the collector to do in line. */
static void js_bytecode_function_finalizer(JSRuntime *rt, JSValueConst func);
static void js_bytecode_function_mark(JSRuntime *rt, JSValueConst func, JS_MarkFunc *mark);
static JS_ALWAYS_INLINE void js_finalize_closure(JSRuntime *rt, JSObject *p);
static JS_ALWAYS_INLINE void js_mark_closure(JSRuntime *rt, JSObject *p, JS_MarkFunc *mark);

#endif
