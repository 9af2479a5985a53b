/* RegExp.$1, RegExp.lastMatch and the other legacy properties. */
#ifndef WEFT_ENGINE_BUILTINS_LAST_MATCH_H
#define WEFT_ENGINE_BUILTINS_LAST_MATCH_H

#include "engine/types.h"

/* What RegExp.$1 and the like are cut from, if they are ever read. */
typedef struct JSLastMatch {
	JSString *subject; /* NULL until something has matched */
	int32_t *captures;
	int capture_count, capacity; /* in groups */
	JSString *input;	     /* NULL unless RegExp.input has been set since */
} JSLastMatch;

static inline void js_free_last_match(JSContext *ctx);
static inline int js_set_last_match(JSContext *ctx, JSString *subject, const int32_t *captures,
				    int count);
static JSValue js_regexp_get_last_match(JSContext *ctx, JSValueConst this_val, int magic);
static JSValue js_regexp_set_input(JSContext *ctx, JSValueConst this_val, JSValueConst val,
				   int magic);

#endif
