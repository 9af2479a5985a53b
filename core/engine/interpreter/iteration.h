/*
 * Iterating over an array without an iterator, for for-of, destructuring and spread.
 *
 * The stack holds a record of two values: an iterator and its `next` method. If an array would get
 * the built-in iterator, the record is instead the array and a cursor, which is the next index. The
 * language reads `next` only at the start, so a script can then reach the iterator in just one way,
 * by giving it a `return` method. In that case it is made when the loop is left.
 */
#ifndef WEFT_ENGINE_INTERPRETER_ITERATION_H
#define WEFT_ENGINE_INTERPRETER_ITERATION_H

#include "engine/interpreter/operators.h"

/* No script can make such a value. */
#define JS_ARRAY_CURSOR(index) JS_MKVAL(JS_TAG_UNINITIALIZED, index)
#define js_is_cursor(value) JS_IsUninitialized(value)

/* Where a realm last found the methods, by the ids of shapes. */
struct js_iteration_cache {
	uint64_t array_id;
	const JSProperty *values;
	/* The prototype of array iterators, which has `next` at this index, and has no `return`. */
	uint64_t iterator_id;
	uint32_t next_index;
};

/* Whether @value is an array that would get the built-in iterator. It runs no script. */
js_operator bool js_iterates_plainly(JSContext *ctx, JSValueConst value);

/* Calls @method, and returns the next value; or sets *@is_done and returns undefined. */
static JSValue JS_IteratorNext(JSContext *ctx, JSValueConst iterator, JSValueConst method, int argc,
			       JSValueConst *argv, int *is_done);

/* The usual case of js_next_of_record(); false if it is not that. */
js_operator bool js_quick_next(JSValue *record, JSValue *value);

/* Set result[0] to the next value and result[1] to `done`. A record that ends or throws is emptied. */
static int js_next_of_record(JSContext *ctx, JSValue *record, JSValue *result);
js_operator int js_close_record(JSContext *ctx, JSValue *record, bool is_throwing);
/* yield* hands on result objects, so it turns a new cursor into an iterator and its method. */
static int js_delegate_to_array(JSContext *ctx, JSValue *record);

/* Frees @value. Returns 0, or -1 if it has thrown, and the iterator is then closed. */
typedef int js_value_taker(JSContext *ctx, void *taker, JSValue value);

/* These give each value to @take. They return 0 or -1. */
js_operator int js_drain_record(JSContext *ctx, JSValue *record, js_value_taker *take, void *taker);
js_operator int js_drain(JSContext *ctx, JSValueConst iterable, js_value_taker *take, void *taker);

/* Define the values of @iterable in the new @array, from *@index on, and advance that. */
static int js_spread(JSContext *ctx, JSValueConst array, JSValue *index, JSValueConst iterable);

#endif
