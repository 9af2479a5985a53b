/*
 * Making objects, and the storage of their properties and elements.
 *
 * An object is one block: the common fields, as much of JSObject.u as its class uses, and then room
 * for the properties, and an array's elements, that it was expected to need. What outgrows that room
 * moves to a block of its own. Either way JSObject.prop and u.array.u.values point at it.
 */
#ifndef WEFT_ENGINE_OBJECTS_OBJECT_H
#define WEFT_ENGINE_OBJECTS_OBJECT_H

#include "engine/types.h"

/* The room in an object or an array about which nothing is known. */
#define JS_DEFAULT_CAPACITY 4

/* More properties or elements than this are never kept inside. */
#define JS_MAX_INNER_CAPACITY 32

/*
 * These two take over the reference to @shape, and may run the collector first. @capacity is at
 * least the shape's count of properties, which the caller fills in before it makes another object.
 * On failure they throw and return NULL.
 */
static JS_ALWAYS_INLINE JSObject *js_new_object(JSContext *ctx, JSShape *shape, uint32_t capacity);

/* It also gives @extra_size bytes, at js_object_extra(), for the class's own use. */
static JS_ALWAYS_INLINE JSObject *js_new_object_of_class(JSContext *ctx, JSShape *shape,
							 JSClassID class_id, uint32_t capacity,
							 size_t extra_size);

/* The first of them, if it needs no call; otherwise NULL. It takes a new reference to @shape. */
static JS_ALWAYS_INLINE JSObject *js_new_object_at_hand(JSRuntime *rt, JSShape *shape,
							uint32_t capacity);

/* For making other classes in that way: a block or NULL, and then its common fields but for `prop`. */
static JS_ALWAYS_INLINE JSObject *js_take_object_at_hand(JSRuntime *rt, size_t size);
static JS_ALWAYS_INLINE void js_init_object(JSObject *object, JSShape *shape, JSClassID class_id);

/* It is valid only until a property is added. */
static inline void *js_object_extra(JSObject *object);

/* An object of any class from a shape without properties, which is taken over. */
static JSValue js_new_empty_object(JSContext *ctx, JSShape *shape, JSClassID class_id);

/* An empty array, with room for @capacity elements. */
static JSObject *js_new_array(JSContext *ctx, uint32_t capacity);

/* For a new array, once its first @count elements have been filled in. */
static inline JSValue js_finish_array(JSObject *array, uint32_t count);

/* `new Array(length)`: all holes, with room to fill them unless they are very many. */
static JSValue js_new_array_of_length(JSContext *ctx, uint32_t length);

static JSValue js_allocate_fast_array(JSContext *ctx, int64_t length);
static JSValue js_create_array(JSContext *ctx, int count, JSValueConst *values);

/* An object's capacity is its own, so this must come before it is given a longer shape. */
static JS_ALWAYS_INLINE int js_reserve_properties(JSContext *ctx, JSObject *object, uint32_t count);
static void js_shrink_properties(JSRuntime *rt, JSObject *object, uint32_t count);

/* Makes room for @count elements in all. */
static int expand_fast_array(JSContext *ctx, JSObject *array, uint32_t count);

/* Takes out an element without freeing it, in a time that does not grow with the array. */
static void js_remove_first_element(JSObject *array);
/* Frees the storage, but not the values in it. */
static inline void js_free_elements(JSRuntime *rt, JSObject *array);

#endif
