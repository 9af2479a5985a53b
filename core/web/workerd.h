/* Where workerd and a standard differ, hosted functions get workerd's behaviour. */
#ifndef WEFT_WEB_WORKERD_H
#define WEFT_WEB_WORKERD_H

#include "js/bind.h"

static inline bool web_like_workerd(JSContext *ctx)
{
	return js_realm(ctx)->exposure & JS_IN_FUNCTION;
}

#endif
