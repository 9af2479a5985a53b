/*
 * The stages of a rollout.
 *
 * A build is made on a background thread, and tried in an instance of its own. Only if its module
 * evaluates and has a handler is it published; until then the last good version serves.
 */
#include "host/deploy/rollout.h"

#include <errno.h>
#include <stdlib.h>

#include "host/deploy/watch.h"
#include "sched/expect.h"

/* How long callers that have no version to go to wait for a file to be finished. */
#define PATIENCE_NS (2 * WEFT_SEC)
#define TICK_NS (50 * WEFT_MSEC)
/* The faults of a version after this many go into one message, which the log may cut. */
#define MAX_MESSAGES 200

/* In any but the first two, the rollout has a hold; see &rollout_ops.hold. */
enum stage {
	STAGE_IDLE,
	STAGE_TRYING,	  /* an instance evaluates the candidate */
	STAGE_QUEUED,	  /* other builds have the memory that it needs */
	STAGE_BUILDING,	  /* on a background thread */
	STAGE_VETTING,	  /* the control thread looks for writers that the build could not see */
	STAGE_UNFINISHED, /* callers wait until &rollout.deadline for the files to be finished */
	STAGE_LACKING,	  /* the candidate waits until then for a file to come back */
};

/**
 * struct rollout
 * @candidate:  the latest build, until it is published
 * @result:     the background thread's, while it builds
 * @claim:      the memory for that build
 * @settings:   for that build
 * @limit_ns:   for that build, as code_build() takes it
 * @charged_ns: how much of its time has been charged for
 * @tick:       runs while it has a hold, to see whether it is still wanted
 * @probed:     the control thread waits for a verdict
 */
struct rollout {
	struct deployment *deployment;
	const struct rollout_ops *ops;
	enum stage stage;
	struct code *candidate, *result;
	struct weft_work work;
	struct claim claim;
	struct settings *settings;
	uint64_t limit_ns, charged_ns, deadline;
	struct weft_timer tick;
	bool probed;
};

static void on_tick(struct weft_timer *timer);
static void deliver_grant(struct weft_message *message);
static void take_result(struct rollout *rollout);

static struct rollout *rollout_of(struct deployment *deployment)
{
	struct rollout *rollout = deployment->rollout;

	expect_scheduler_stack(deployment->keeper);
	if (!rollout && (rollout = deployment->rollout = calloc(1, sizeof(*rollout)))) {
		rollout->deployment = deployment;
		rollout->ops = deployment->folder->rollout_ops;
		rollout->claim.pool = &deployment->folder->build_memory;
		rollout->claim.granted.deliver = deliver_grant;
		weft_timer_init(&rollout->tick, on_tick);
	}
	return rollout;
}

void rollout_free(struct rollout *rollout)
{
	if (!rollout)
		return;
	ref_put(rollout->candidate);
	ref_put(rollout->settings);
	free(rollout);
}

static struct weft_io *keeper_io(const struct rollout *rollout)
{
	return weft_thread_io(rollout->deployment->keeper);
}

static void begin_stage(struct rollout *rollout, enum stage stage, uint64_t duration)
{
	uint64_t now = weft_now();

	rollout->stage = stage;
	rollout->deadline = now + duration;
	rollout->ops->hold(rollout->deployment);
	weft_timer_start(keeper_io(rollout), &rollout->tick, now + TICK_NS);
}

/* @next may begin another stage. The rollout may have been freed when this returns. */
static void end_stage(struct rollout *rollout, void (*next)(struct rollout *rollout))
{
	rollout->stage = STAGE_IDLE;
	weft_timer_stop(keeper_io(rollout), &rollout->tick);
	next(rollout);
	rollout->ops->release(rollout->deployment);
}

static void set_candidate(struct rollout *rollout, struct code *code)
{
	ref_put(rollout->candidate);
	rollout->candidate = code;
}

/* Ending without a new version. */

static PRINTF_LIKE(2, 3) void log_error(struct rollout *rollout, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	rollout->ops->log(rollout->deployment, LOG_LEVEL_ERROR, weft_buf_str(&text));
}

/* Logs each fault of a list like &code.error by itself. @remark ends the first line of the first. */
static void log_list(struct rollout *rollout, enum log_level level, const char *list,
		     const char *remark)
{
	for (int count = 0; *list; count++, remark = "") {
		WEFT_AUTO_BUF struct weft_buf text = { 0 };
		const char *line_end = strchrnul(list, '\n'), *end = line_end;

		while (*end && (end[1] == ' ' || count == MAX_MESSAGES))
			end = strchrnul(end + 1, '\n');
		weft_buf_add(&text, list, line_end - list);
		weft_buf_puts(&text, remark);
		weft_buf_add(&text, line_end, end - line_end);
		rollout->ops->log(rollout->deployment, level, weft_buf_str(&text));
		list = end + !!*end;
	}
}

static void deliver_verdict(struct weft_message *message)
{
	struct deployment *deployment = container_of(message, struct deployment, probe);

	deployment->folder->ops->probed(deployment);
	ref_put(deployment);
}

static void send_verdict(struct deployment *deployment, int verdict)
{
	deployment->verdict = verdict;
	deployment->probe.deliver = deliver_verdict;
	weft_thread_post(deployment->folder->control, &deployment->probe);
}

static void answer_probe(struct rollout *rollout, int verdict)
{
	if (rollout->probed)
		send_verdict(rollout->deployment, verdict);
	rollout->probed = false;
}

static void fail(struct rollout *rollout, enum rollout_refusal why)
{
	if (rollout->deployment->code)
		rollout->ops->count(rollout->deployment, ROLLOUT_FAILED);
	else
		rollout->ops->refuse(rollout->deployment, why);
	answer_probe(rollout, why == ROLLOUT_MISSING ? -ENOENT : -EINVAL);
}

static void reject(struct rollout *rollout, int error, const char *message)
{
	bool has_version = rollout->deployment->code;

	/* A folder without an index.js is no tenant, so that is no error. */
	if (error != -ENOENT || has_version)
		log_list(rollout, LOG_LEVEL_ERROR, message, has_version ? STILL_SERVING : "");
	if (error == -ENOENT)
		fail(rollout, ROLLOUT_MISSING);
	else if (is_transient(error) || error == -ETIME)
		fail(rollout, ROLLOUT_UNAVAILABLE);
	else
		fail(rollout, ROLLOUT_BROKEN);
}

static void refuse_unfinished(struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;
	const struct code *code = rollout->candidate;

	if (code->busy)
		log_error(rollout, "cannot read %s/%s: %s", deployment->source.root,
			  code->busy->path, file_error(-ETXTBSY));
	else
		log_error(rollout, "cannot load: its files keep changing while they are read");
	if (deployment->folder->checking)
		fail(rollout, ROLLOUT_UNAVAILABLE);
	else
		rollout->ops->refuse(deployment, ROLLOUT_UNAVAILABLE);
}

/* The control thread has the files loaded again once they are finished. */
static void await_files(struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;

	if (deployment->folder->checking)
		refuse_unfinished(rollout);
	else if (!deployment->code && rollout->ops->is_awaited(deployment))
		begin_stage(rollout, STAGE_UNFINISHED, PATIENCE_NS);
}

static void abandon(struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;

	claim_release(&rollout->claim);
	set_candidate(rollout, NULL);
	if (!deployment->code)
		rollout->ops->refuse(deployment, deployment_is_removed(deployment) ?
							 ROLLOUT_MISSING :
							 ROLLOUT_UNAVAILABLE);
}

/* Trying a build, and publishing it. */

static void try_candidate(struct rollout *rollout)
{
	struct code *code = rollout->candidate;

	/* The control thread has it loaded again when the next bundle comes. */
	if (code->status == -EINPROGRESS)
		return;
	if (code->status == -ETXTBSY) {
		await_files(rollout);
	} else if (code->status) {
		reject(rollout, code->status, code->error);
		if (is_transient(code->status))
			set_candidate(rollout, NULL);
	} else if (rollout->ops->try(rollout->deployment, code)) {
		rollout->stage = STAGE_TRYING;
	} else {
		fail(rollout, ROLLOUT_UNAVAILABLE);
	}
}

static void drop_replaced(struct weft_message *message)
{
	struct code *code = container_of(message, struct code, replaced);

	slot_wait_for_readers(code->epoch);
	ref_put(code);
}

static void publish(struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;
	struct code *old = slot_replace(&deployment->code, rollout->candidate);

	counter_set(&deployment->has_assets, rollout->candidate->assets != NULL);
	rollout->candidate = NULL;
	if (!old)
		return;
	old->epoch = deployment->folder->epoch;
	old->replaced.deliver = drop_replaced;
	weft_thread_post(deployment->folder->control, &old->replaced);
	rollout->ops->count(deployment, ROLLOUT_DEPLOYED);
	rollout->ops->log(deployment, LOG_LEVEL_INFO, WEFT_STR("deployed a new version"));
}

void rollout_trial_over(struct deployment *deployment, bool loaded)
{
	struct rollout *rollout = rollout_of(deployment);

	rollout->stage = STAGE_IDLE;
	if (loaded)
		publish(rollout);
	else if (deployment->code)
		rollout->ops->count(deployment, ROLLOUT_FAILED);
	answer_probe(rollout, loaded ? 0 : -EINVAL);
}

static void judge_candidate(struct rollout *rollout)
{
	const struct code *code = rollout->candidate, *serving = rollout->deployment->code;
	uint64_t grace;

	if (code->status == -ETXTBSY || code->status == -EINPROGRESS) {
		try_candidate(rollout);
		return;
	}
	if (!code->status && serving && serving->digest == code->digest) {
		set_candidate(rollout, NULL);
		return;
	}
	if (code->warning)
		log_list(rollout, LOG_LEVEL_WARN, code->warning, "");
	grace = serving ? code_grace(code, serving) : 0;
	if (grace)
		begin_stage(rollout, STAGE_LACKING, grace);
	else
		try_candidate(rollout);
}

static void deliver_vetted(struct weft_message *message)
{
	end_stage(container_of(message, struct code, built)->deployment->rollout, judge_candidate);
}

void rollout_vetted(struct code *code)
{
	code->built.deliver = deliver_vetted;
	weft_thread_post(code->deployment->keeper, &code->built);
}

/* Building. */

static void build_in_background(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	rollout->result = code_build(&rollout->deployment->source, rollout->settings,
				     rollout->limit_ns, &rollout->claim);
}

static void charge_build(struct weft_work *work)
{
	struct rollout *rollout = container_of(work, struct rollout, work);

	rollout->ops->charge(rollout->deployment, work->cpu_ns - rollout->charged_ns);
	rollout->charged_ns = work->cpu_ns;
}

static void build_done(struct weft_work *work)
{
	charge_build(work);
	end_stage(container_of(work, struct rollout, work), take_result);
}

/*
 * Quick builds share one lane, so a thousand cold tenants take a few threads. A long build has a
 * lane of its own: in its tenant's, a fix would wait behind the work that it is meant to end.
 */
static int submit_build(struct rollout *rollout, bool quick)
{
	struct settings *settings = rollout->ops->settings(rollout->deployment);
	struct weft_work *work = &rollout->work;
	int err;

	if (settings != rollout->settings) {
		ref_put(rollout->settings);
		rollout->settings = ref_get(settings);
	}
	rollout->limit_ns = quick ? CODE_QUICK : settings->limits.cpu_ms * WEFT_MSEC;
	rollout->charged_ns = 0;
	work->run = build_in_background;
	work->progress = charge_build;
	work->done = build_done;
	work->owner = quick ? (void *)rollout->deployment->folder : rollout;
	err = weft_work_submit(work);
	if (!err)
		begin_stage(rollout, STAGE_BUILDING, 0);
	return err;
}

static void take_candidate(struct rollout *rollout, struct code *code)
{
	claim_release(&rollout->claim);
	set_candidate(rollout, ref_get(code));
	if (code->status == -ETIME)
		rollout->ops->count(rollout->deployment, ROLLOUT_OVER_CPU);
	watch_build(rollout->deployment, code);
	if (code->unsure)
		begin_stage(rollout, STAGE_VETTING, 0);
	else
		judge_candidate(rollout);
}

static void lack_memory(struct rollout *rollout)
{
	claim_release(&rollout->claim);
	reject(rollout, -ENOMEM, "cannot load: out of memory");
}

/* This counts as a build with a transient error, so the control thread has it tried again. */
static void lack_thread(struct rollout *rollout)
{
	struct code *code = code_new();

	if (!code) {
		lack_memory(rollout);
		return;
	}
	code->status = -EAGAIN;
	code->error = "cannot load: no thread could be started to compile it";
	take_candidate(rollout, code);
	ref_put(code);
}

static void start_build(struct rollout *rollout)
{
	if (submit_build(rollout, true))
		lack_thread(rollout);
}

/* The control thread follows the files that @code got to, as a smaller version need not wait. */
static void await_memory(struct rollout *rollout, struct code *code)
{
	claim_release(&rollout->claim);
	code->status = -ENOBUFS;
	code->unsure = false;
	watch_build(rollout->deployment, code);
	claim_await(&rollout->claim, code->needs);
	begin_stage(rollout, STAGE_QUEUED, 0);
}

/* A quick build has given up, and @code says how much memory a long one needs. */
static void start_long_build(struct rollout *rollout, struct code *code)
{
	if (!claim_grow(&rollout->claim, code->needs))
		await_memory(rollout, code);
	else if (submit_build(rollout, false))
		lack_thread(rollout);
}

static void take_result(struct rollout *rollout)
{
	struct code *code = rollout->result;

	if (!code)
		lack_memory(rollout);
	else if (code->status == -ECANCELED || deployment_is_removed(rollout->deployment))
		abandon(rollout);
	else if (code->status == -EWOULDBLOCK && rollout->limit_ns == CODE_QUICK)
		start_long_build(rollout, code);
	else if (code->status == -ENOBUFS)
		await_memory(rollout, code);
	else
		take_candidate(rollout, code);
	ref_put(code);
}

/* A first version is worth having even once its callers have given up, as more will come. */
static bool is_wanted(const struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;

	if (deployment_is_removed(deployment))
		return false;
	return !counter_read(&deployment->folder->deploys_ended) ||
	       (!deployment->code && rollout->ops->is_awaited(deployment));
}

static void deliver_grant(struct weft_message *message)
{
	struct rollout *rollout = container_of(message, struct rollout, claim.granted);

	end_stage(rollout, is_wanted(rollout) ? start_build : abandon);
}

/* A running build sees for itself that its files have been superseded. */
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
	weft_timer_start(keeper_io(rollout), timer, now + TICK_NS);
	if (rollout->stage == STAGE_QUEUED || rollout->stage == STAGE_BUILDING)
		tend_build(rollout);
	else if (!is_wanted(rollout))
		end_stage(rollout, abandon);
	else if (now >= rollout->deadline)
		end_stage(rollout,
			  rollout->stage == STAGE_LACKING ? try_candidate : refuse_unfinished);
}

/* What starts a rollout. */

void rollout_begin(struct deployment *deployment)
{
	struct rollout *rollout = rollout_of(deployment);

	if (!rollout)
		deployment->folder->rollout_ops->refuse(deployment, ROLLOUT_UNAVAILABLE);
	else if (rollout->stage != STAGE_IDLE)
		return;
	else if (rollout->candidate)
		try_candidate(rollout);
	else
		start_build(rollout);
}

static void restart(struct rollout *rollout)
{
	struct deployment *deployment = rollout->deployment;

	if (rollout->stage == STAGE_TRYING)
		rollout->ops->stop_trial(deployment);
	rollout->stage = STAGE_IDLE;
	set_candidate(rollout, NULL);
	if (deployment->code || rollout->ops->is_awaited(deployment) || rollout->probed)
		start_build(rollout);
}

static void deliver_reload(struct weft_message *message)
{
	struct deployment *deployment = container_of(message, struct deployment, reload);
	/* It has been built before, so its rollout exists and a hold cannot fail. */
	struct rollout *rollout = rollout_of(deployment);

	rollout->ops->hold(deployment);
	(void)__atomic_exchange_n(&deployment->reload_posted, false, __ATOMIC_ACQ_REL);
	/*
	 * A build that is under way is left to finish. The control thread then compares it with the
	 * files, and asks for another reload if it is out of date.
	 */
	if (rollout->stage == STAGE_IDLE || rollout->stage == STAGE_TRYING)
		restart(rollout);
	else if (rollout->stage == STAGE_UNFINISHED || rollout->stage == STAGE_LACKING ||
		 (rollout->stage == STAGE_QUEUED && claim_cancel(&rollout->claim)))
		end_stage(rollout, restart);
	rollout->ops->release(deployment);
	ref_put(deployment);
}

void rollout_reload(struct deployment *deployment)
{
	expect_thread(deployment->folder->control);
	if (__atomic_exchange_n(&deployment->reload_posted, true, __ATOMIC_ACQ_REL))
		return;
	ref_get(deployment);
	deployment->reload.deliver = deliver_reload;
	weft_thread_post(deployment->keeper, &deployment->reload);
}

static void deliver_probe(struct weft_message *message)
{
	struct deployment *deployment = container_of(message, struct deployment, probe);
	struct rollout *rollout = rollout_of(deployment);

	if (!rollout || !rollout->ops->hold(deployment)) {
		log_printf(LOG_LEVEL_ERROR, deployment->name, "out of memory");
		send_verdict(deployment, -ENOMEM);
		return;
	}
	rollout->probed = true;
	rollout_begin(deployment);
	rollout->ops->release(deployment);
}

void rollout_probe(struct deployment *deployment)
{
	expect_thread(deployment->folder->control);
	ref_get(deployment);
	deployment->probe.deliver = deliver_probe;
	weft_thread_post(deployment->keeper, &deployment->probe);
}
