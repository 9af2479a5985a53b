/* The engine's sorting algorithms. They run on an agent's stack, and hold only what it lends them. */
#ifndef WEFT_JS_SORT_H
#define WEFT_JS_SORT_H

#include "engine/api.h"

void js_sort_setup(JSRuntime *rt);

#endif
