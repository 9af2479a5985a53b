/* Running tenants' rollouts: trying each new version in an instance, on the keeper's seat. */
#ifndef WEFT_HOST_RUN_TRIAL_H
#define WEFT_HOST_RUN_TRIAL_H

#include "host/deploy/rollout.h"
#include "host/run/seat.h"

/* For &folder.rollout_ops. */
extern const struct rollout_ops trial_rollout_ops;

/** trial_over() - &seat.trial is ready, with OUTCOME_OK; or it has failed, and logged why */
void trial_over(struct seat *seat, enum outcome outcome);

/** trial_resume() - begin the trial, if any, that was put off while @seat was suspended */
void trial_resume(struct seat *seat);

#endif
