/* The lists of young and old objects. */
#ifndef WEFT_ENGINE_OBJECTS_COLLECTOR_H
#define WEFT_ENGINE_OBJECTS_COLLECTOR_H

#include "engine/types.h"

#define JS_GC_YOUNG_SIZE (96 * 1024)
static void js_list_move(struct list_head *from, struct list_head *to);

#endif
