/* The usual cases of a DataView's get and set methods. */
#ifndef WEFT_ENGINE_BUILTINS_DATA_VIEWS_H
#define WEFT_ENGINE_BUILTINS_DATA_VIEWS_H

#include "engine/types.h"

/* Their `magic` is the class of the typed array that has such elements. */
static JSCFunctionMagic js_dataview_get, js_dataview_set;

#endif
