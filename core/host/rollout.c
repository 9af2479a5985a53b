/*
 * From a tenant's files to a version that is known to load, on its home thread.
 *
 * A build is tried in an instance of its own. Only if its module evaluates and has a handler is it
 * published, and that instance takes over; until then the last good version serves.
 */
#include <errno.h>
#include <stdlib.h>

#include "host/instance.h"

/**
 * struct rollout
 * @candidate: the latest build, until it is published
 * @result:    the background thread's, while @building
 * @again:     the files changed during the build
 * @probed:    the control thread waits for a verdict
 */
struct rollout {
	struct site *site;
	struct code *candidate, *result;
	struct instance *trial;
	struct weft_work work;
	bool building, again, probed;
};

static struct rollout *rollout_of(struct site *site)
{
	if (!site->rollout && (site->rollout = calloc(1, sizeof(*site->rollout))))
		site->rollout->site = site;
	return site->rollout;
}

void rollout_free(struct rollout *rollout)
{
	if (rollout)
		shared_put(rollout->candidate);
	free(rollout);
}

static void deliver_verdict(struct weft_message *message)
{
	control_verdict(container_of(message, struct tenant, probe));
}

static void send_verdict(struct tenant *tenant, int verdict)
{
	tenant->verdict = verdict;
	tenant->probe.deliver = deliver_verdict;
	weft_thread_post(tenant->host->control, &tenant->probe);
}

static void set_candidate(struct rollout *rollout, struct code *code)
{
	shared_put(rollout->candidate);
	rollout->candidate = code;
}

/* @status is what requests that have no version to go to are told. */
static void conclude(struct rollout *rollout, int status)
{
	struct site *site = rollout->site;

	if (status == 200)
		site_advance(site);
	else if (site->tenant->code)
		counter_add(&site->counters.failed_deploys, 1);
	else
		site_fail_queue(site, status);
	if (rollout->probed)
		send_verdict(site->tenant, status == 200 ? 0 : status == 404 ? -ENOENT : -EINVAL);
	rollout->probed = false;
}

static void reject(struct rollout *rollout, int error, const char *message)
{
	struct site *site = rollout->site;
	bool has_version = site->tenant->code;

	/* A folder without an index.js is just a folder. */
	if (error != -ENOENT || has_version)
		site_error(site, 0, "%s%s", message, has_version ? STILL_SERVING : "");
	conclude(rollout, error == -ENOENT ? 404 : is_transient(error) ? 503 : 500);
}

static void try_candidate(struct rollout *rollout)
{
	struct code *code = rollout->candidate;

	if (code->status) {
		reject(rollout, code->status, code->error);
		if (is_transient(code->status))
			set_candidate(rollout, NULL);
		return;
	}
	rollout->trial = instance_new(rollout->site, code, true);
	if (!rollout->trial)
		conclude(rollout, 503);
}

static void take_build(struct rollout *rollout, struct code *code)
{
	struct site *site = rollout->site;
	const struct code *serving = site->tenant->code;

	set_candidate(rollout, code);
	if (!code) {
		reject(rollout, -ENOMEM, "cannot load: out of memory");
		return;
	}
	watch_build(site->tenant, code);
	if (!code->status && serving && serving->digest == code->digest) {
		set_candidate(rollout, NULL);
		return;
	}
	if (code->warning)
		site_log(site, NULL, JS_LOG_WARN, 0, weft_str_of(code->warning));
	try_candidate(rollout);
}

static void start_build(struct rollout *rollout);

static void build_in_background(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	rollout->result = code_build(&rollout->site->tenant->source, false);
}

static void background_build_done(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);
	struct site *site = rollout->site;

	rollout->building = false;
	if (rollout->again) {
		shared_put(rollout->result);
		start_build(rollout);
	} else {
		take_build(rollout, rollout->result);
	}
	shard_work_done(site->shard);
	site_release(site);
}

static void start_build(struct rollout *rollout)
{
	struct site *site = rollout->site;
	struct code *code = code_build(&site->tenant->source, true);

	rollout->again = false;
	if (!code || code->status != -EWOULDBLOCK) {
		take_build(rollout, code);
		return;
	}
	shared_put(code);
	rollout->work.run = build_in_background;
	rollout->work.done = background_build_done;
	if (weft_work_submit(&rollout->work)) {
		reject(rollout, -EAGAIN, "cannot load: no thread could be started to compile it");
		return;
	}
	rollout->building = true;
	site->shard->work++;
	site_hold(site);
}

void rollout_begin(struct site *site)
{
	struct rollout *rollout = rollout_of(site);

	if (!rollout)
		site_fail_queue(site, 503);
	else if (rollout->building || rollout->trial)
		return;
	else if (rollout->candidate)
		try_candidate(rollout);
	else
		start_build(rollout);
}

static void drop_replaced(struct weft_message *message)
{
	struct code *code = container_of(message, struct code, replaced);

	shared_wait_for_readers(code->epoch);
	shared_put(code);
}

static void publish(struct rollout *rollout)
{
	struct site *site = rollout->site;
	struct tenant *tenant = site->tenant;
	struct code *old = shared_replace(&tenant->code, rollout->candidate);

	rollout->candidate = NULL;
	if (!old)
		return;
	old->epoch = &tenant->host->epoch;
	old->replaced.deliver = drop_replaced;
	weft_thread_post(tenant->host->control, &old->replaced);
	counter_add(&site->counters.deploys, 1);
	site_log(site, NULL, JS_LOG_INFO, 0, WEFT_STR("deployed a new version"));
}

void rollout_trial_over(struct site *site, struct instance *trial, int status)
{
	struct rollout *rollout = site->rollout;

	if (trial != rollout->trial)
		return;
	rollout->trial = NULL;
	if (status == 200) {
		publish(rollout);
		site_set_instance(site, trial);
	}
	/* `weft check` has no further use for it. */
	if (status == 200 && site->shard->host->listen_fd < 0)
		site_set_instance(site, NULL);
	conclude(rollout, status);
}

static void restart(struct rollout *rollout)
{
	struct site *site = rollout->site;

	if (rollout->trial)
		instance_retire(rollout->trial);
	rollout->trial = NULL;
	set_candidate(rollout, NULL);
	if (rollout->building)
		rollout->again = true;
	else if (site->tenant->code || site->requests || rollout->probed)
		start_build(rollout);
}

static void deliver_reload(struct weft_message *message)
{
	struct tenant *tenant = container_of(message, struct tenant, reload);
	struct site *site = site_get(shard_self, tenant);

	/* It has been built before, so its site and rollout exist. */
	(void)__atomic_exchange_n(&tenant->reload_posted, false, __ATOMIC_ACQ_REL);
	restart(site->rollout);
	site_release(site);
	shared_put(tenant);
}

void rollout_reload(struct tenant *tenant)
{
	if (__atomic_exchange_n(&tenant->reload_posted, true, __ATOMIC_ACQ_REL))
		return;
	shared_get(tenant);
	tenant->reload.deliver = deliver_reload;
	weft_thread_post(tenant->host->shards[tenant->home].thread, &tenant->reload);
}

static void deliver_probe(struct weft_message *message)
{
	struct tenant *tenant = container_of(message, struct tenant, probe);
	struct site *site = site_get(shard_self, tenant);

	if (site && rollout_of(site)) {
		site->rollout->probed = true;
		rollout_begin(site);
	} else {
		log_printf(JS_LOG_ERROR, tenant->name, "out of memory");
		send_verdict(tenant, -ENOMEM);
	}
	if (site)
		site_release(site);
}

void rollout_probe(struct tenant *tenant)
{
	shared_get(tenant);
	tenant->probe.deliver = deliver_probe;
	weft_thread_post(tenant->host->shards[tenant->home].thread, &tenant->probe);
}
