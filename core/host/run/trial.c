/* What a rollout's requests mean for its tenant's seat. */
#include "host/run/trial.h"

#include "host/deploy/folder.h"
#include "host/run/sockets.h"

static struct seat *seat_of(struct deployment *deployment)
{
	expect_scheduler_stack(deployment->keeper);
	return tenant_of(deployment)->seats[shard_self->index];
}

static bool hold(struct deployment *deployment)
{
	if (!seat_get(shard_self, tenant_of(deployment)))
		return false;
	shard_work_begin(shard_self);
	return true;
}

static void release(struct deployment *deployment)
{
	seat_release(seat_of(deployment));
	shard_work_done(shard_self);
}

static bool is_awaited(struct deployment *deployment)
{
	return seat_of(deployment)->invocations;
}

static struct settings *settings(struct deployment *deployment)
{
	return seat_of(deployment)->settings;
}

static bool try(struct deployment *deployment, struct code *code)
{
	/* This brings the seat's settings up to date, as they may have changed during the build. */
	struct seat *seat = seat_get(shard_self, tenant_of(deployment));
	bool has_begun = true;

	/* Its top-level code may read the data that is being replaced. */
	if (seat->suspended)
		seat->put_off = code;
	else
		has_begun = (seat->trial = instance_new(seat, code, deployment->code));
	seat_release(seat);
	return has_begun;
}

static void stop_trial(struct deployment *deployment)
{
	struct seat *seat = seat_of(deployment);

	if (seat->trial)
		instance_retire(seat->trial);
	seat->trial = NULL;
	seat->put_off = NULL;
}

static void refuse(struct deployment *deployment, enum rollout_refusal why)
{
	static const enum outcome outcomes[] = {
		[ROLLOUT_MISSING] = OUTCOME_NO_TENANT,
		[ROLLOUT_BROKEN] = OUTCOME_BROKEN,
		[ROLLOUT_UNAVAILABLE] = OUTCOME_UNAVAILABLE,
	};

	seat_fail_queue(seat_of(deployment), outcomes[why]);
}

/* This is no part of the seat's load, since more threads would not help with it. */
static void charge(struct deployment *deployment, uint64_t cpu_ns)
{
	counter_add(&seat_of(deployment)->counters.cpu_ns, cpu_ns);
}

static void count(struct deployment *deployment, enum rollout_event event)
{
	struct seat_counters *counters = &seat_of(deployment)->counters;

	if (event == ROLLOUT_DEPLOYED)
		counter_add(&counters->deploys, 1);
	else if (event == ROLLOUT_FAILED)
		counter_add(&counters->failed_deploys, 1);
	else
		counter_add(&counters->cpu_kills, 1);
}

static void log_line(struct deployment *deployment, enum log_level level, struct weft_str text)
{
	seat_log(seat_of(deployment), NULL, level, 0, text);
}

const struct rollout_ops trial_rollout_ops = {
	.hold = hold,
	.release = release,
	.is_awaited = is_awaited,
	.settings = settings,
	.try = try,
	.stop_trial = stop_trial,
	.refuse = refuse,
	.charge = charge,
	.count = count,
	.log = log_line,
};

void trial_resume(struct seat *seat)
{
	struct code *code = seat->put_off;

	seat->put_off = NULL;
	if (code && !try(seat_deployment(seat), code))
		trial_over(seat, OUTCOME_UNAVAILABLE);
}

void trial_over(struct seat *seat, enum outcome outcome)
{
	struct deployment *deployment = seat_deployment(seat);
	struct instance *trial = seat->trial;

	seat->trial = NULL;
	rollout_trial_over(deployment, outcome == OUTCOME_OK);
	if (outcome != OUTCOME_OK) {
		if (!deployment->code)
			seat_fail_queue(seat, outcome);
		return;
	}
	seat_set_instance(seat, trial);
	sockets_note_deploy(seat->tenant);
	/* `weft check` has no further use for it, and a suspended tenant's may know the old data. */
	if (deployment->folder->checking || seat->suspended)
		seat_set_instance(seat, NULL);
	seat_advance(seat);
}
