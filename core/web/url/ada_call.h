/* Calls to ada, which cannot be preempted: over long text, they are made on a background thread. */
#ifndef WEFT_WEB_ADA_CALL_H
#define WEFT_WEB_ADA_CALL_H

#include <ada_c.h>

#include "js/bind.h"

/* ada takes about a slice over this much at its slowest. No request's head is longer. */
#define WEB_ADA_MAX_INLINE (128 * KIB)

/**
 * struct web_ada_call - parse @input, against @base if its data is not NULL
 * @set: optional; then change one part of the result to @value
 * @url: the result, which lasts as long as this does
 */
struct web_ada_call {
	struct weft_str input, base, value;
	bool (*set)(ada_url url, const char *value, size_t len);
	ada_url url;
	bool valid;
	struct js_native copy;
};

/** web_ada_call() - Return: 0, -EINVAL or -ENOMEM. Over long text, it is a preemption point. */
int web_ada_call(struct web_ada_call *call);
void web_ada_call_release(struct web_ada_call *call);

#define WEB_AUTO_ADA __attribute__((cleanup(web_ada_call_release)))

#endif
