/* From an asset's answer to a caller's conclusion, within the tenant's limit on downloads. */
#include "host/run/asset_hit.h"

#include "workers/assets/answer.h"

#define DOWNLOAD_MEMORY (2 * ASSET_PIECE)

static bool has_room_for_download(struct seat *seat)
{
	if (seat->downloads < seat->settings->limits.memory_mb * MIB / DOWNLOAD_MEMORY)
		return true;
	counter_add(&seat->counters.shed, 1);
	seat_error(seat, 0,
		   "overloaded: refusing an asset while %u downloads fill the memory limit",
		   seat->downloads);
	return false;
}

static enum outcome start_download(struct seat *seat, struct asset_answer *found)
{
	struct weft_pipe **pipe = &found->response.content.pipe;
	enum outcome outcome = OUTCOME_OVERLOADED;

	/* This brings its settings up to date. */
	seat_get(seat->shard, seat->tenant);
	if (has_room_for_download(seat)) {
		*pipe = asset_download(found->content, found->offset, found->len, &seat->payer,
				       &seat->downloads);
		outcome = *pipe ? OUTCOME_OK : OUTCOME_UNAVAILABLE;
	}
	seat_release(seat);
	return outcome;
}

static void conclude(struct seat *seat, struct caller *caller, struct asset_answer *found,
		     uint64_t id)
{
	enum outcome outcome = unlikely(found->content) ? start_download(seat, found) : OUTCOME_OK;
	const struct answer answer = {
		.value = &found->response,
		.size = found->response.content.bytes.len,
		.pipe = found->response.content.pipe,
	};

	/* It adds no load, since more instances would not help with it. */
	seat_count_latency(seat, caller);
	caller->ops->conclude(caller, &(struct conclusion){
					      .outcome = outcome,
					      .answer = outcome == OUTCOME_OK ? &answer : NULL,
					      .seat = seat,
					      .id = id,
				      });
}

bool asset_hit(struct seat *seat, const struct assets *assets, struct caller *caller, uint64_t id)
{
	struct asset_answer found;
	bool hit;

	expect_scheduler_stack(seat->shard->thread);
	if (caller->trigger != &fetch_trigger ||
	    (caller->address && caller->address->entrypoint.len))
		return false;
	asset_answer_init(&found, NULL);
	hit = assets_route(assets, caller->input, &found);
	if (hit)
		conclude(seat, caller, &found, id);
	asset_answer_free(&found);
	return hit;
}

/*
 * A hold on the seat and a reference to the code would each be a shared write. Whoever found the
 * tenant keeps it and its seats alive, and the epoch does so for the code until its bytes are copied.
 */
bool asset_hit_latest(struct shard *shard, struct tenant *tenant, struct caller *caller)
{
	struct seat *seat = tenant->seats[shard->index];
	const struct code *code;
	bool hit;

	if (unlikely(!seat)) {
		seat = seat_get(shard, tenant);
		if (!seat)
			return false;
		seat_release(seat);
	}
	slot_read_begin(&shard->reader);
	code = __atomic_load_n(&tenant->deployment.code, __ATOMIC_ACQUIRE);
	hit = code && code->assets && asset_hit(seat, code->assets, caller, 0);
	slot_read_end(&shard->reader);
	return hit;
}
