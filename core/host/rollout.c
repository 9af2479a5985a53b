/*
 * From a tenant's files to a version that is known to load, on its home thread.
 *
 * A build is tried in an instance of its own. Only if its module evaluates and has a handler is it
 * published, and that instance takes over; until then the last good version serves.
 */
#include <errno.h>
#include <stdlib.h>

#include "host/instance.h"

/* How long requests that have no version to go to wait for a file to be finished. */
#define PATIENCE_NS (2 * WEFT_SEC)
#define TICK_NS (50 * WEFT_MSEC)

/* In any but the first, the rollout holds its site and counts as its shard's work. */
enum stage {
	STAGE_IDLE,
	STAGE_QUEUED,	  /* other builds have the memory that it needs */
	STAGE_BUILDING,	  /* on a background thread */
	STAGE_VETTING,	  /* the control thread looks for writers that the build could not see */
	STAGE_UNFINISHED, /* requests wait until &rollout.deadline for the files to be finished */
	STAGE_LACKING,	  /* the candidate waits until then for a file to come back */
};

/**
 * struct rollout
 * @candidate:  the latest build, until it is published
 * @result:     the background thread's, while it builds
 * @claim:      the memory for that build
 * @limit_ns:   for that build, as the site's settings may change meanwhile
 * @charged_ns: how much of its time the site has been charged for
 * @tick:       runs unless it is idle, to see whether it is still wanted
 * @probed:     the control thread waits for a verdict
 */
struct rollout {
	struct site *site;
	enum stage stage;
	struct code *candidate, *result;
	struct instance *trial;
	struct weft_work work;
	struct claim claim;
	uint64_t limit_ns, charged_ns, deadline;
	struct weft_timer tick;
	bool probed;
};

static void on_tick(struct weft_timer *timer);
static void deliver_grant(struct weft_message *message);

static struct rollout *rollout_of(struct site *site)
{
	if (!site->rollout && (site->rollout = calloc(1, sizeof(*site->rollout)))) {
		site->rollout->site = site;
		site->rollout->claim.pool = &site->shard->host->build_memory;
		site->rollout->claim.granted.deliver = deliver_grant;
		weft_timer_init(&site->rollout->tick, on_tick);
	}
	return site->rollout;
}

void rollout_free(struct rollout *rollout)
{
	if (rollout)
		shared_put(rollout->candidate);
	free(rollout);
}

static void begin_stage(struct rollout *rollout, enum stage stage, uint64_t duration)
{
	struct site *site = rollout->site;
	uint64_t now = weft_now();

	rollout->stage = stage;
	rollout->deadline = now + duration;
	site_hold(site);
	site->shard->work++;
	weft_timer_start(site->shard->io, &rollout->tick, now + TICK_NS);
}

/* @next, which is optional, may begin another stage. The rollout may be gone afterwards. */
static void end_stage(struct rollout *rollout, void (*next)(struct rollout *rollout))
{
	struct site *site = rollout->site;

	rollout->stage = STAGE_IDLE;
	weft_timer_stop(site->shard->io, &rollout->tick);
	if (next)
		next(rollout);
	shard_work_done(site->shard);
	site_release(site);
}

static bool is_check(const struct rollout *rollout)
{
	return rollout->site->shard->host->listen_fd < 0;
}

/* Compiling is no reason to spread a tenant over more threads, so its review leaves it out. */
static void charge(struct site *site, uint64_t ns)
{
	counter_add(&site->counters.cpu_ns, ns);
	site->reviewed_load += ns;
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
	conclude(rollout, error == -ENOENT			 ? 404 :
			  is_transient(error) || error == -ETIME ? 503 :
								   500);
}

static void refuse_unfinished(struct rollout *rollout)
{
	const struct code *code = rollout->candidate;
	struct site *site = rollout->site;

	if (code->busy)
		site_error(site, 0, "cannot read %s/%s: %s", site->tenant->source.root,
			   code->busy->path, file_error(-ETXTBSY));
	else
		site_error(site, 0, "cannot load: its files keep changing while they are read");
	if (is_check(rollout))
		conclude(rollout, 503);
	else
		site_fail_queue(site, 503);
}

/* The control thread has them loaded again once they are finished. */
static void await_files(struct rollout *rollout)
{
	struct site *site = rollout->site;

	if (is_check(rollout))
		refuse_unfinished(rollout);
	else if (!site->tenant->code && site->requests)
		begin_stage(rollout, STAGE_UNFINISHED, PATIENCE_NS);
}

static void try_candidate(struct rollout *rollout)
{
	struct code *code = rollout->candidate;

	if (code->status == -ETXTBSY) {
		await_files(rollout);
		return;
	}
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

static void abandon(struct rollout *rollout)
{
	struct site *site = rollout->site;

	claim_release(&rollout->claim);
	set_candidate(rollout, NULL);
	if (!site->tenant->code)
		site_fail_queue(site, counter_read(&site->tenant->removed) ? 404 : 503);
}

/*
 * A file that @old had is missing or empty, and @code would have used it. Paths are compared below
 * each one's folder, since a single file's changes with its links.
 */
static bool lacks_files(const struct code *code, const struct code *old)
{
	size_t at = 0;

	if (code->status == -ENOENT)
		return true;
	if (!code->module_count)
		return false;
	if (old->lone && !code->lone)
		return true;
	for (size_t i = 0; i < old->module_count && old->lone == code->lone; i++) {
		const char *path = old->modules[i].path + strlen(old->folder);
		int order = 1;

		while (at < code->module_count &&
		       (order = strcmp(code->modules[at].path + strlen(code->folder), path)) < 0)
			at++;
		if (!old->modules[i].blank && (order ? code->computed : code->modules[at].blank))
			return true;
	}
	return false;
}

static void judge_candidate(struct rollout *rollout)
{
	struct site *site = rollout->site;
	const struct code *code = rollout->candidate, *serving = site->tenant->code;

	if (code->status == -ETXTBSY) {
		await_files(rollout);
		return;
	}
	if (!code->status && serving && serving->digest == code->digest) {
		set_candidate(rollout, NULL);
		return;
	}
	if (code->warning)
		site_log(site, NULL, LOG_LEVEL_WARN, 0, weft_str_of(code->warning));
	if (serving && lacks_files(code, serving))
		begin_stage(rollout, STAGE_LACKING, FILE_GRACE_NS);
	else
		try_candidate(rollout);
}

static void deliver_vetted(struct weft_message *message)
{
	struct tenant *tenant = container_of(message, struct code, built)->tenant;

	end_stage(tenant->sites[tenant->home]->rollout, judge_candidate);
}

void rollout_vetted(struct code *code)
{
	struct tenant *tenant = code->tenant;

	code->built.deliver = deliver_vetted;
	weft_thread_post(tenant->host->shards[tenant->home].thread, &code->built);
}

/* The control thread follows the files that @code got to, as a smaller version need not wait. */
static void await_memory(struct rollout *rollout, struct code *code)
{
	code->unsure = false;
	watch_build(rollout->site->tenant, code);
	claim_await(&rollout->claim, code->needs);
	set_candidate(rollout, NULL);
	begin_stage(rollout, STAGE_QUEUED, 0);
}

static void take_result(struct rollout *rollout)
{
	struct site *site = rollout->site;
	struct code *code = rollout->result;

	claim_release(&rollout->claim);
	set_candidate(rollout, code);
	if (!code) {
		reject(rollout, -ENOMEM, "cannot load: out of memory");
		return;
	}
	if (code->status == -ECANCELED || counter_read(&site->tenant->removed)) {
		abandon(rollout);
		return;
	}
	if (code->status == -ENOBUFS) {
		await_memory(rollout, code);
		return;
	}
	if (code->status == -ETIME)
		counter_add(&site->counters.cpu_kills, 1);
	watch_build(site->tenant, code);
	if (code->unsure)
		begin_stage(rollout, STAGE_VETTING, 0);
	else
		judge_candidate(rollout);
}

static void build_in_background(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	rollout->result =
		code_build(&rollout->site->tenant->source, rollout->limit_ns, &rollout->claim);
}

static void charge_build(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	charge(rollout->site, work->cpu_ns - rollout->charged_ns);
	rollout->charged_ns = work->cpu_ns;
}

static void background_build_done(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	charge_build(work);
	end_stage(rollout, take_result);
}

/* Return: 0 or a negative errno. */
static int start_background_build(struct rollout *rollout)
{
	int err;

	rollout->limit_ns = rollout->site->settings->limits.cpu_ms * WEFT_MSEC;
	rollout->charged_ns = 0;
	rollout->work.run = build_in_background;
	rollout->work.progress = charge_build;
	rollout->work.done = background_build_done;
	/* Not the tenant's lane for script, or a fix would wait behind what it is meant to end. */
	rollout->work.owner = rollout;
	err = weft_work_submit(&rollout->work);
	if (!err)
		begin_stage(rollout, STAGE_BUILDING, 0);
	return err;
}

static void start_build(struct rollout *rollout)
{
	uint64_t began = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct code *code = code_build(&rollout->site->tenant->source, CODE_QUICK, NULL);

	charge(rollout->site, weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - began);
	if (code && code->status == -EWOULDBLOCK) {
		if (!claim_grow(&rollout->claim, code->needs)) {
			code->status = -ENOBUFS;
		} else if (start_background_build(rollout)) {
			/* Its status is a transient one, so it will be tried again. */
			code->error = "cannot load: no thread could be started to compile it";
		} else {
			shared_put(code);
			return;
		}
	}
	rollout->result = code;
	take_result(rollout);
}

/* A first version is worth having even once its requests have given up, as more will come. */
static bool is_wanted(const struct rollout *rollout)
{
	const struct site *site = rollout->site;
	const struct tenant *tenant = site->tenant;

	if (counter_read(&tenant->removed))
		return false;
	return !counter_read(&tenant->host->deploys_ended) || (!tenant->code && site->requests);
}

static void deliver_grant(struct weft_message *message)
{
	struct rollout *rollout = container_of(message, struct rollout, claim.granted);

	end_stage(rollout, is_wanted(rollout) ? start_build : abandon);
}

/* A build sees for itself that its files have been superseded. */
static void tend_build(struct rollout *rollout)
{
	if (is_wanted(rollout))
		return;
	if (rollout->stage == STAGE_QUEUED ? claim_cancel(&rollout->claim) :
					     weft_work_cancel(&rollout->work))
		end_stage(rollout, abandon);
}

static void on_tick(struct weft_timer *timer)
{
	struct rollout *rollout = container_of(timer, struct rollout, tick);
	uint64_t now = weft_now();

	if (rollout->stage == STAGE_VETTING)
		return;
	weft_timer_start(rollout->site->shard->io, timer, now + TICK_NS);
	if (rollout->stage == STAGE_QUEUED || rollout->stage == STAGE_BUILDING)
		tend_build(rollout);
	else if (!is_wanted(rollout))
		end_stage(rollout, abandon);
	else if (now >= rollout->deadline)
		end_stage(rollout,
			  rollout->stage == STAGE_LACKING ? try_candidate : refuse_unfinished);
}

void rollout_begin(struct site *site)
{
	struct rollout *rollout = rollout_of(site);

	if (!rollout)
		site_fail_queue(site, 503);
	else if (rollout->stage != STAGE_IDLE || rollout->trial)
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
	site_log(site, NULL, LOG_LEVEL_INFO, 0, WEFT_STR("deployed a new version"));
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
	if (status == 200 && is_check(rollout))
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
	if (site->tenant->code || site->requests || rollout->probed)
		start_build(rollout);
}

static void deliver_reload(struct weft_message *message)
{
	struct tenant *tenant = container_of(message, struct tenant, reload);
	/* It has been built before, so its site and rollout exist. */
	struct site *site = site_get(shard_self, tenant);
	struct rollout *rollout = site->rollout;

	(void)__atomic_exchange_n(&tenant->reload_posted, false, __ATOMIC_ACQ_REL);
	/* A build that is under way goes on: the control thread has yet to compare it with the files. */
	if (rollout->stage == STAGE_IDLE)
		restart(rollout);
	else if (rollout->stage == STAGE_UNFINISHED || rollout->stage == STAGE_LACKING ||
		 (rollout->stage == STAGE_QUEUED && claim_cancel(&rollout->claim)))
		end_stage(rollout, restart);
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
		log_printf(LOG_LEVEL_ERROR, tenant->name, "out of memory");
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
