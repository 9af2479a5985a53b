/* Who owns a clone, and structuredClone(). */
#include <errno.h>
#include <stdlib.h>

#include "js/bulk.h"
#include "js/shared.h"
#include "web/messaging/channel.h"
#include "web/messaging/store.h"

/* What was waiting in its ports is put on @list: ports can nest deeper than a stack could. */
static struct web_clone *clone_empty(struct web_clone *clone, struct web_clone *list)
{
	for (size_t i = 0; i < web_attachment_count(clone); i++) {
		struct web_attachment *attachment = web_attachment(clone, i);

		if (!attachment->ptr)
			continue;
		if (attachment->kind == ATTACHED_BUFFER)
			web_store_free(attachment->ptr);
		else if (attachment->kind == ATTACHED_SHARED)
			js_shared_put(attachment->ptr);
		else
			list = web_end_abandon(attachment->ptr, list);
	}
	weft_buf_free(&clone->attachments);
	clone->transferred = 0;
	return list;
}

void web_clones_free(struct web_clone *list)
{
	while (list) {
		struct web_clone *clone = list;

		web_clone_move(clone, NULL);
		list = clone_empty(clone, clone->next);
		if (clone->data != clone->inline_data)
			weft_free(clone->data);
		weft_buf_free(&clone->address);
		free(clone);
	}
}

void web_clone_free(struct web_clone *clone)
{
	if (clone)
		clone->next = NULL;
	web_clones_free(clone);
}

/* Emptying the queued ones frees even ports that have been sent through each other. */
static void clone_release(struct weft_resource *resource)
{
	struct web_clone *clone = container_of(resource, struct web_clone, resource);

	web_clone_move(clone, NULL);
	if (clone->queued)
		web_clones_free(clone_empty(clone, NULL));
	else
		web_clone_free(clone);
}

int web_clone_move(struct web_clone *clone, struct weft_ledger *ledger)
{
	if (clone->ledger == ledger)
		return 0;
	if (clone->ledger) {
		weft_ledger_disown(&clone->resource);
		weft_ledger_refund(clone->ledger, clone->charge);
		clone->ledger = NULL;
	}
	if (!ledger)
		return 0;
	if (weft_ledger_charge(ledger, clone->charge))
		return -ENOMEM;
	clone->ledger = ledger;
	weft_ledger_own(ledger, &clone->resource, clone_release);
	return 0;
}

int web_clone_charge(struct web_clone *clone, size_t size)
{
	if (weft_ledger_charge(clone->ledger, size))
		return -ENOMEM;
	clone->charge += size;
	return 0;
}

void web_clone_refund(struct web_clone *clone, size_t size)
{
	weft_ledger_refund(clone->ledger, size);
	clone->charge -= size;
}

struct web_clone *web_clone_new(struct weft_ledger *ledger)
{
	struct web_clone *clone = malloc(sizeof(*clone));

	if (!clone)
		return NULL;
	memset(clone, 0, offsetof(struct web_clone, inline_data));
	clone->data = clone->inline_data;
	clone->capacity = WEB_CLONE_INLINE;
	clone->charge = sizeof(*clone);
	if (!web_clone_move(clone, ledger))
		return clone;
	free(clone);
	return NULL;
}

struct web_clone *web_clone_copy(const struct web_clone *clone)
{
	struct web_clone *copy = web_clone_new(NULL);

	if (!copy)
		return NULL;
	if (clone->len > copy->capacity)
		copy->data = malloc(clone->len);
	if (clone->attachments.len)
		weft_buf_add_str(&copy->attachments, weft_buf_str(&clone->attachments));
	for (size_t i = 0; i < web_attachment_count(copy); i++)
		js_shared_get(web_attachment(copy, i)->ptr);
	weft_buf_add_str(&copy->address, weft_buf_str(&clone->address));
	if (!copy->data || copy->attachments.failed || copy->address.failed) {
		web_clone_free(copy);
		return NULL;
	}
	/* Nobody is charged for it until it arrives, but a kill meanwhile must free it. */
	weft_ledger_own(&weft_agent_self->ledger, &copy->resource, clone_release);
	js_bulk_memcpy(copy->data, clone->data, clone->len);
	weft_ledger_disown(&copy->resource);
	copy->len = clone->len;
	copy->charge = clone->charge;
	copy->cluster = clone->cluster;
	copy->sequence = clone->sequence;
	copy->sender = clone->sender;
	return copy;
}

struct weft_str web_clone_bytes(const struct web_clone *clone)
{
	return (struct weft_str){ clone->data, clone->len };
}

struct web_clone *web_serialize(JSContext *ctx, JSValueConst value, JSValueConst transfer)
{
	struct web_clone *clone = web_serialize_for(ctx, value, transfer, JS_UNDEFINED);

	if (!clone || !web_clone_move(clone, &weft_agent_self->ledger))
		return clone;
	web_clone_free(clone);
	JS_ThrowOutOfMemory(ctx);
	return NULL;
}

static JSValue structured_clone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue transfer = JS_UNDEFINED;
	struct web_clone *clone;
	JSValue copy;

	if (js_need_args(ctx, argc, 1, "structuredClone"))
		return JS_EXCEPTION;
	transfer = web_transfer_option(ctx, js_arg(argc, argv, 1));
	if (JS_IsException(transfer))
		return JS_EXCEPTION;
	clone = web_serialize_for(ctx, argv[0], transfer, JS_UNDEFINED);
	if (!clone)
		return JS_EXCEPTION;
	copy = web_deserialize(ctx, clone, NULL);
	web_clone_free(clone);
	return copy;
}

JS_GLOBAL("structuredClone", JS_IN_MOST, .function = structured_clone, .length = 1);
