/* The methods of Set that combine or compare it with anything that has `size`, `has` and `keys`. */
#ifndef WEFT_ENGINE_COLLECTIONS_SET_H
#define WEFT_ENGINE_COLLECTIONS_SET_H

#include "engine/types.h"

enum js_set_method {
	JS_SET_UNION,
	JS_SET_INTERSECTION,
	JS_SET_DIFFERENCE,
	JS_SET_SYMMETRIC_DIFFERENCE,
	JS_SET_IS_SUBSET,
	JS_SET_IS_SUPERSET,
	JS_SET_IS_DISJOINT,
};

static JSCFunctionMagic js_set_method;

#endif
