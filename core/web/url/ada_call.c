/* Calling ada, at once or on a background thread. */
#include "web/url/ada_call.h"

#include <errno.h>
#include <stdlib.h>

#include "js/bulk.h"
#include "js/work.h"

static void run(void *data)
{
	struct web_ada_call *call = data;
	struct weft_str input = call->input, base = call->base;

	call->url = base.data ? ada_parse_with_base(input.data, input.len, base.data, base.len) :
				ada_parse(input.data, input.len);
	call->valid = call->set ? call->set(call->url, call->value.data, call->value.len) :
				  ada_is_valid(call->url);
}

static void free_copy(void *data)
{
	struct web_ada_call *copy = data;

	if (copy->url)
		ada_free(copy->url);
	weft_free(copy);
}

static char *copy_text(char *room, struct weft_str *text)
{
	if (text->data)
		text->data = js_bulk_memcpy(room, text->data, text->len);
	return room + text->len;
}

/* The thread gets its own copy of the text, since a kill frees the agent's. */
static int run_elsewhere(struct web_ada_call *call, size_t len)
{
	static const struct js_work_type type = { .run = run, .free = free_copy };
	struct web_ada_call *copy = malloc(sizeof(*copy) + len);

	if (!copy)
		return -ENOMEM;
	*copy = *call;
	/* The result is about as long again. */
	if (js_native_hold(js_agent_self()->realm->ctx, &call->copy, copy, free_copy, 2 * len))
		return -ENOMEM;
	copy_text(copy_text(copy_text((char *)(copy + 1), &copy->input), &copy->base),
		  &copy->value);
	js_work_wait(&type, &call->copy);
	call->url = copy->url;
	return copy->valid ? 0 : -EINVAL;
}

int web_ada_call(struct web_ada_call *call)
{
	size_t len = call->input.len + call->base.len + call->value.len;

	if (unlikely(len > WEB_ADA_MAX_INLINE) && weft_agent_self && js_agent_self()->realm)
		return run_elsewhere(call, len);
	run(call);
	return call->valid ? 0 : -EINVAL;
}

void web_ada_call_release(struct web_ada_call *call)
{
	if (call->copy.ptr)
		js_native_drop(&call->copy);
	else if (call->url)
		ada_free(call->url);
}
