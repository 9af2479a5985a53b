/* Asking redis.lua for a lease. */
#include "store/lease.h"

#include "store/vault.h"

static struct redis_lease *lease_of(struct redis_call *call)
{
	return container_of(call, struct redis_lease, call);
}

static size_t ask(struct redis_call *call, struct redis_step *step)
{
	const struct redis_lease *lease = lease_of(call);
	WEFT_AUTO_BUF struct weft_buf tenant = { 0 };

	vault_put_name(&tenant, weft_str_of(lease->tenant));
	redis_add(step, WEFT_STR("lease"));
	redis_add(step, weft_buf_str(&tenant));
	redis_add(step, weft_str_of(lease->name));
	redis_add_number(step, lease->minute);
	redis_add_number(step, lease->window);
	redis_add_number(step, (int64_t)lease->holder);
	step->bytes.failed |= tenant.failed;
	return REDIS_TURN / 64;
}

static bool answer(struct redis_call *call, const redisReply *reply)
{
	lease_of(call)->granted = reply->type == REDIS_REPLY_INTEGER && reply->integer == 1;
	return false;
}

static void finish(struct redis_call *call, const char *cause)
{
	lease_of(call)->done(lease_of(call), cause);
}

void lease_ask(struct redis_lease *lease)
{
	static const struct redis_call_ops ops = { ask, answer, .done = finish };

	lease->granted = false;
	lease->call = (struct redis_call){ &ops, .owner = &ops, .writes = true };
	redis_submit(&lease->call);
}
