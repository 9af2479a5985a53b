/* The caller of an alarm's invocation. */
#include "host/run/alarm_delivery.h"

#include <stdio.h>

static struct alarm_delivery *delivery_of(struct caller *caller)
{
	return container_of(caller, struct alarm_delivery, caller);
}

static void come_back(struct weft_message *message)
{
	struct alarm_delivery *delivery = container_of(message, struct alarm_delivery, message);

	ref_put(delivery->tenant);
	weft_buf_free(&delivery->address.thrown);
	delivery->ended(delivery);
}

static void finished(struct caller *caller)
{
	struct alarm_delivery *delivery = delivery_of(caller);

	delivery->message.deliver = come_back;
	weft_thread_post(delivery->sender, &delivery->message);
}

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	const struct seat *seat = conclusion->seat;
	char text[64];

	delivery_of(caller)->outcome = conclusion->outcome;
	if (!seat || likely(!seat->shard->set->server->access_log))
		return 0;
	snprintf(text, sizeof(text), "alarm %s %.1f ms", outcome_name(conclusion->outcome),
		 (double)(weft_now() - caller->arrived) / WEFT_MSEC);
	seat_log(conclusion->seat, NULL, LOG_LEVEL_INFO, conclusion->id, weft_str_of(text));
	return 0;
}

static void release(struct caller *caller)
{
	if (!caller->invocation)
		finished(caller);
}

static const struct caller_ops caller_ops = {
	.conclude = conclude,
	.release = release,
	.finished = finished,
};

static void arrive(struct weft_message *message)
{
	struct alarm_delivery *delivery = container_of(message, struct alarm_delivery, message);

	delivery->address.object = &delivery->object;
	delivery->caller = (struct caller){ .ops = &caller_ops,
					    .trigger = &alarm_trigger,
					    .input = &delivery->input,
					    .address = &delivery->address,
					    .arrived = weft_now() };
	seat_submit(shard_self, delivery->tenant, &delivery->caller);
}

void alarm_deliver(const struct shard_set *shards, struct tenant *tenant,
		   struct alarm_delivery *delivery)
{
	struct shard *shard = objects_shard(shards, tenant);

	delivery->outcome = OUTCOME_UNAVAILABLE;
	delivery->tenant = ref_get(tenant);
	delivery->sender = weft_thread_self;
	delivery->message.deliver = shard ? arrive : come_back;
	weft_thread_post(shard ? shard->thread : delivery->sender, &delivery->message);
}
