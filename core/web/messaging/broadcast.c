/*
 * BroadcastChannel.
 *
 * Each realm that has made a channel holds a berth, which is an inbox. Berths are on a list that only
 * grows, so a sender walks it without a lock; a realm takes a vacant berth before it adds one. The
 * sender may be wrong about a berth that changes hands, so the receiver decides: a message is for its
 * channels that have the message's address and were made before it was sent.
 */
#include <stdlib.h>
#include <weft/site.h>

#include "web/messaging/port.h"

/* @topics: atomic; a bit for the hash of each address that its realm has used */
struct berth {
	struct berth *next;
	bool taken;
	uint64_t topics;
	struct web_inbox inbox;
};

/* A realm's open channels, in the order of their creation. It lasts as long as the realm. */
struct hub {
	struct js_op op;
	struct berth *berth;
	struct weft_list channels;
};

/**
 * struct channel
 * @hub:     NULL once it is closed
 * @object:  itself; counted while @held, which is while it is open and has a listener
 * @address: its program, origin and name
 */
struct channel {
	struct web_target target;
	struct weft_list link;
	struct hub *hub;
	JSValue object, name;
	struct weft_buf address;
	uint64_t sequence;
	bool held;
};

extern struct js_class web_broadcast_class;

/* Both are atomic. The clock orders every creation and every message. */
static struct berth *berths;
static uint64_t clock_now;

JS_SLOT(realm_hub);

static uint64_t tick(void)
{
	return __atomic_add_fetch(&clock_now, 1, __ATOMIC_SEQ_CST);
}

static uint64_t topic_of(const struct weft_buf *address)
{
	unsigned int hash = 0;

	for (size_t i = 0; i < address->len; i++)
		hash = 31 * hash + (unsigned char)address->data[i];
	return UINT64_C(1) << hash % 61;
}

static struct berth *berth_take(void)
{
	struct berth *berth;

	for (berth = __atomic_load_n(&berths, __ATOMIC_ACQUIRE); berth; berth = berth->next)
		if (!__atomic_exchange_n(&berth->taken, true, __ATOMIC_ACQUIRE))
			return berth;
	berth = calloc(1, sizeof(*berth));
	if (!berth)
		return NULL;
	berth->taken = true;
	while (!__atomic_compare_exchange_n(&berths, &berth->next, berth, true, __ATOMIC_SEQ_CST,
					    __ATOMIC_ACQUIRE))
		;
	return berth;
}

static void berth_leave(struct berth *berth)
{
	__atomic_store_n(&berth->topics, 0, __ATOMIC_RELAXED);
	web_inbox_stop(&berth->inbox);
	web_clones_free(web_inbox_drain(&berth->inbox, NULL));
	__atomic_store_n(&berth->taken, false, __ATOMIC_RELEASE);
}

static struct hub *hub_of(JSContext *ctx)
{
	JSValue pointer = *js_slot(ctx, &realm_hub);

	return JS_IsUndefined(pointer) ? NULL : js_value_to_pointer(pointer);
}

/* This may free @channel. */
static void channel_changed(struct web_target *target)
{
	struct channel *channel = container_of(target, struct channel, target);
	JSRuntime *rt = js_agent_self()->current_heap->rt;
	bool held = channel->hub && target->listeners;

	if (held == channel->held)
		return;
	channel->held = held;
	if (held)
		JS_DupValueRT(rt, channel->object);
	else
		JS_FreeValueRT(rt, channel->object);
}

static void channel_close(struct channel *channel)
{
	if (!channel->hub)
		return;
	channel->hub = NULL;
	weft_list_del(&channel->link);
	channel_changed(&channel->target);
}

/* The first of the message's destinations that was made after @after. */
static struct channel *next_destination(JSContext *ctx, const struct web_clone *clone,
					uint64_t after)
{
	struct hub *hub = hub_of(ctx);
	struct channel *each;

	if (!hub)
		return NULL;
	weft_list_for_each(each, &hub->channels, link) {
		if (each->sequence > after && each->sequence < clone->sequence &&
		    each->sequence != clone->sender &&
		    weft_str_equal(weft_buf_str(&each->address), weft_buf_str(&clone->address)))
			return each;
	}
	return NULL;
}

static void receive(JSContext *ctx, JSValueConst nothing, struct web_clone *clone)
{
	struct channel *channel;

	for (uint64_t last = 0;
	     !weft_agent_self->closing && (channel = next_destination(ctx, clone, last));) {
		JS_AUTO JSValue object = JS_DupValue(ctx, channel->object);

		last = channel->sequence;
		web_fire_message(ctx, object, clone);
	}
}

static void hub_stop(struct js_op *op)
{
	struct hub *hub = (struct hub *)op;

	if (hub->berth)
		berth_leave(hub->berth);
}

static void hub_drop(struct js_op *op)
{
	struct hub *hub = (struct hub *)op;

	*js_slot(op->ctx, &realm_hub) = JS_UNDEFINED;
	while (!weft_list_empty(&hub->channels))
		channel_close(weft_list_first(&hub->channels, struct channel, link));
}

static struct hub *hub_get(JSContext *ctx)
{
	static const struct js_op_type type = {
		.size = sizeof(struct hub),
		.lasting = true,
		.stop = hub_stop,
		.drop = hub_drop,
	};
	struct hub *hub = hub_of(ctx);

	if (hub)
		return hub;
	hub = js_op_new(ctx, &type);
	if (!hub)
		return NULL;
	weft_op_hold(&hub->op.base, false);
	weft_list_init(&hub->channels);
	*js_slot(ctx, &realm_hub) = js_value_from_pointer(hub);
	hub->berth = berth_take();
	if (!hub->berth)
		JS_ThrowOutOfMemory(ctx);
	else if (!web_inbox_start(ctx, &hub->berth->inbox, JS_UNDEFINED, receive))
		return hub;
	js_op_end(&hub->op);
	return NULL;
}

static int set_address(JSContext *ctx, struct channel *channel)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, channel->name);
	const struct weft_origin *origin = js_realm(ctx)->settings.origin;
	char key[WEFT_KEY_SIZE];

	if (!name.data)
		return -1;
	channel->address.ledger = js_ledger(ctx);
	weft_buf_printf(&channel->address, "%p %s\n", (void *)weft_agent_self->liveness,
			origin ? weft_origin_key(origin, key) : "");
	weft_buf_add_str(&channel->address, name);
	if (channel->address.failed)
		JS_ThrowOutOfMemory(ctx);
	return channel->address.failed ? -1 : 0;
}

static JSValue channel_construct(JSContext *ctx, JSValueConst new_target, int argc,
				 JSValueConst *argv)
{
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct channel *channel;

	if (js_need_args(ctx, argc, 1, "BroadcastChannel"))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_broadcast_class, new_target, &channel);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	channel->object = object;
	channel->target.changed = channel_changed;
	channel->name = JS_ToString(ctx, argv[0]);
	if (JS_IsException(channel->name) || set_address(ctx, channel))
		return JS_EXCEPTION;
	channel->hub = hub_get(ctx);
	if (!channel->hub)
		return JS_EXCEPTION;
	/* In this order, a sender whose tick is later sees the topic. */
	__atomic_or_fetch(&channel->hub->berth->topics, topic_of(&channel->address),
			  __ATOMIC_SEQ_CST);
	channel->sequence = tick();
	weft_list_add_tail(&channel->link, &channel->hub->channels);
	return js_take(&object);
}

static int broadcast(struct channel *channel, struct web_clone *clone)
{
	uint64_t topic = topic_of(&channel->address);

	weft_buf_add_str(&clone->address, weft_buf_str(&channel->address));
	clone->sender = channel->sequence;
	clone->sequence = tick();
	for (struct berth *berth = __atomic_load_n(&berths, __ATOMIC_SEQ_CST); berth;
	     berth = berth->next) {
		struct web_clone *copy;

		if (!(__atomic_load_n(&berth->topics, __ATOMIC_SEQ_CST) & topic))
			continue;
		copy = clone->address.failed ? NULL : web_clone_copy(clone);
		if (!copy)
			return -1;
		web_inbox_push(&berth->inbox, copy);
	}
	return 0;
}

static JSValue channel_post(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct channel *channel = js_this(ctx, self, &web_broadcast_class);
	struct web_clone *clone;
	int err;

	if (!channel || js_need_args(ctx, argc, 1, "postMessage"))
		return JS_EXCEPTION;
	if (!channel->hub)
		return JS_ThrowDOMException(ctx, "InvalidStateError", "the channel is closed");
	clone = web_serialize_for(ctx, argv[0], JS_UNDEFINED, JS_UNDEFINED);
	if (!clone)
		return JS_EXCEPTION;
	err = broadcast(channel, clone);
	web_clone_free(clone);
	return err ? JS_ThrowOutOfMemory(ctx) : JS_UNDEFINED;
}

static JSValue channel_close_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct channel *channel = js_this(ctx, self, &web_broadcast_class);

	if (!channel)
		return JS_EXCEPTION;
	channel_close(channel);
	return JS_UNDEFINED;
}

static JSValue channel_get_name(JSContext *ctx, JSValueConst self)
{
	struct channel *channel = js_this(ctx, self, &web_broadcast_class);

	return channel ? JS_DupValue(ctx, channel->name) : JS_EXCEPTION;
}

static void channel_finalize(JSRuntime *rt, void *data)
{
	struct channel *channel = data;

	channel_close(channel);
	weft_buf_free(&channel->address);
	JS_FreeValueRT(rt, channel->name);
}

static const JSCFunctionListEntry channel_members[] = {
	JS_ATTRIBUTE("name", channel_get_name, NULL),	 JS_METHOD("postMessage", 1, channel_post),
	JS_METHOD("close", 0, channel_close_method),	 WEB_HANDLER("onmessage", WEB_MESSAGE),
	WEB_HANDLER("onmessageerror", WEB_MESSAGEERROR),
};

JS_CLASS(web_broadcast_class) = {
	.name = "BroadcastChannel",
	.parent = &web_target_class,
	.size = sizeof(struct channel),
	.construct = channel_construct,
	.length = 1,
	JS_MEMBERS(channel_members),
	.finalize = channel_finalize,
};
JS_GLOBAL("BroadcastChannel", JS_IN_PROGRAM, .class = &web_broadcast_class);
