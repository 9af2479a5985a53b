/* The methods and iterators of Map and Set. Their `magic` is 1 for a Set. */
#ifndef WEFT_ENGINE_COLLECTIONS_MAP_H
#define WEFT_ENGINE_COLLECTIONS_MAP_H

#include "engine/collections/table.h"

/* NULL, with a TypeError, if @value is not a Map, or not a Set. */
static JS_ALWAYS_INLINE struct js_table *js_table_of(JSContext *ctx, JSValueConst value,
						     int is_set);

static JSCFunctionMagic js_collection_get, js_collection_has, js_collection_set;
static JSCFunctionMagic js_collection_delete, js_collection_clear, js_collection_for_each;
/* Its `magic` is 1 if the value is computed. */
static JSCFunctionMagic js_collection_get_or_insert;
static JSValue js_collection_size(JSContext *ctx, JSValueConst this_val, int is_set);
static JSClassFinalizer js_collection_finalizer;
static JSClassGCMark js_collection_mark;

/* Above its lowest two bits, its `magic` has what to yield. */
static JSCFunctionMagic js_create_map_iterator;
static JSValue js_map_iterator_next(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int *done, int is_set);
static JSClassFinalizer js_map_iterator_finalizer;
static JSClassGCMark js_map_iterator_mark;

/* Calls @visit for each entry, also those that it adds, until it returns other than zero. */
static int js_table_visit(JSContext *ctx, struct js_table *table,
			  int (*visit)(JSContext *ctx, JSValueConst key, JSValueConst value,
				       void *arg),
			  void *arg);

#endif
