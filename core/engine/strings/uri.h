/* encodeURI() and decodeURI(). Their `magic` is 1 for the functions that take a component. */
#ifndef WEFT_ENGINE_STRINGS_URI_H
#define WEFT_ENGINE_STRINGS_URI_H

#include "engine/types.h"

static JSCFunctionMagic js_global_encodeURI, js_global_decodeURI;

#endif
