/* From a deployment's files to a version that is known to load. For its keeper, unless noted. */
#ifndef WEFT_HOST_DEPLOY_ROLLOUT_H
#define WEFT_HOST_DEPLOY_ROLLOUT_H

#include "host/deploy/deployment.h"
#include "lib/log.h"

/* Ends the first line of a message about a version that failed while there is a good one. */
#define STILL_SERVING " (still serving the previous version)"

/* Why there is no version for those that wait for a first one. */
enum rollout_refusal {
	ROLLOUT_MISSING,
	ROLLOUT_BROKEN,
	ROLLOUT_UNAVAILABLE, /* it may well load later */
};

enum rollout_event {
	ROLLOUT_DEPLOYED, /* a version has replaced another */
	ROLLOUT_FAILED,	  /* a new version has failed, and the old one stays */
	ROLLOUT_OVER_CPU,
};

/**
 * struct rollout_ops - what a rollout asks of whoever runs the deployment, on the keeper
 * @hold:       keep the deployment and the thread going until @release. Only the first may fail, for
 *              want of memory. The others are called while there is a hold, or a waiting caller.
 * @is_awaited: whether callers wait for the deployment
 * @settings:   its latest, of which the caller may take a reference
 * @try:        evaluate @code, and then call rollout_trial_over(); false if that cannot begin
 * @stop_trial: end that, without the call
 * @refuse:     turn away those that wait for a first version
 * @charge:     compiling has used this much more CPU time
 * @log:        a line in the deployment's name, within its rate
 */
struct rollout_ops {
	bool (*hold)(struct deployment *deployment);
	void (*release)(struct deployment *deployment);
	bool (*is_awaited)(struct deployment *deployment);
	struct settings *(*settings)(struct deployment *deployment);
	bool (*try)(struct deployment *deployment, struct code *code);
	void (*stop_trial)(struct deployment *deployment);
	void (*refuse)(struct deployment *deployment, enum rollout_refusal why);
	void (*charge)(struct deployment *deployment, uint64_t cpu_ns);
	void (*count)(struct deployment *deployment, enum rollout_event event);
	void (*log)(struct deployment *deployment, enum log_level level, struct weft_str text);
};

/** rollout_begin() - callers are waiting, and there is no version */
void rollout_begin(struct deployment *deployment);

/** rollout_trial_over() - the code has loaded, and is now published; or has failed and logged why */
void rollout_trial_over(struct deployment *deployment, bool loaded);

/* For the control thread. */

/** rollout_reload() - have the files loaded again */
void rollout_reload(struct deployment *deployment);

/** rollout_probe() - have them loaded, and &folder_ops.probed called */
void rollout_probe(struct deployment *deployment);

/** rollout_vetted() - hand @code, which watch_build() was given, back to the keeper */
void rollout_vetted(struct code *code);

/** rollout_free() - Context: any thread, with the deployment's last reference */
void rollout_free(struct rollout *rollout);

#endif
