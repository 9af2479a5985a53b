/* One run of a cron trigger: its lease, its way to the tenant's home thread, and its outcome. */
#include <stdlib.h>

#include "host/run/cron_clock.h"
#include "host/run/seat.h"
#include "lib/civil.h"
#include "store/lease.h"
#include "workers/scheduled_trigger.h"

/* Of one trigger. As on Cloudflare, a slow run may overlap the next. */
#define MAX_RUNS 3
/* For this long, a lease that could not be asked for is asked for again. */
#define LEASE_PATIENCE_NS (30 * WEFT_SEC)

/**
 * struct run - the control thread's, but from @message to @message its shard's
 * @address:   it names the default export, and has the caller told when waitUntil() is over too
 * @data_name: the tenant's, on which all nodes agree
 */
struct run {
	struct cron_clock *clock;
	struct tenant *tenant;
	struct weft_list in_record, in_queue;
	uint64_t due_at;
	struct redis_lease lease;
	struct weft_message message;
	struct scheduled_input input;
	struct call_address address;
	struct caller caller;
	enum outcome outcome;
	char cron[CRON_MAX_LEN + 1];
	char data_name[];
};

static void describe(const struct scheduled_input *input, struct weft_buf *text)
{
	struct tm time = civil_time(input->minute * 60);

	weft_buf_printf(text, "cron \"%s\" for %04d-%02d-%02dT%02d:%02dZ: ", input->cron,
			time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, time.tm_hour,
			time.tm_min);
}

static void log_skip(const struct tenant *tenant, const struct scheduled_input *input,
		     const char *subject, const char *cause)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	describe(input, &text);
	log_printf(LOG_LEVEL_ERROR, tenant->deployment.name, "%sskipped, as %s %s",
		   weft_buf_cstr(&text) ?: "", subject, cause);
}

static void end_run(struct run *run, enum cron_result result)
{
	run->tenant->cron->results[result]++;
	weft_list_del(&run->in_record);
	ref_put(run->tenant);
	free(run);
}

static void skip(struct run *run, const char *subject, const char *cause)
{
	log_skip(run->tenant, &run->input, subject, cause);
	end_run(run, CRON_SKIPPED);
}

static void deliver_end(struct weft_message *message)
{
	struct run *run = container_of(message, struct run, message);

	end_run(run, run->outcome == OUTCOME_OK ? CRON_OK : CRON_FAILED);
}

/* On the tenant's thread. */

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	struct run *run = container_of(caller, struct run, caller);
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	run->outcome = conclusion->outcome;
	describe(&run->input, &text);
	weft_buf_printf(&text, "%s after %.1f ms", outcome_name(run->outcome),
			(double)(weft_now() - caller->arrived) / WEFT_MSEC);
	if (conclusion->seat)
		seat_log_exempt(conclusion->seat,
				run->outcome == OUTCOME_OK ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
				conclusion->id, weft_buf_str(&text));
	return 0;
}

static void finished(struct caller *caller)
{
	struct run *run = container_of(caller, struct run, caller);

	weft_buf_free(&run->address.thrown);
	run->message.deliver = deliver_end;
	weft_thread_post(run->clock->folder->control, &run->message);
}

static void release(struct caller *caller)
{
	if (!caller->invocation)
		finished(caller);
}

/* It has no abort(), as there is no answer to take. */
static const struct caller_ops caller_ops = {
	.conclude = conclude,
	.release = release,
	.finished = finished,
};

static void deliver_start(struct weft_message *message)
{
	struct run *run = container_of(message, struct run, message);

	run->caller = (struct caller){
		.ops = &caller_ops,
		.trigger = &scheduled_trigger,
		.input = &run->input,
		.address = &run->address,
		.arrived = weft_now(),
	};
	seat_submit(shard_self, run->tenant, &run->caller);
}

/* On the control thread. */

/* Return: true if it has been ended. */
static bool drop_if_unwanted(struct run *run)
{
	if (deployment_is_removed(&run->tenant->deployment))
		end_run(run, CRON_SKIPPED);
	else if (!run->clock->running)
		skip(run, "the host", "is shutting down");
	else
		return false;
	return true;
}

static void send_home(struct run *run)
{
	const struct shard *home = &run->clock->shards->shards[tenant_placement(run->tenant).home];

	run->message.deliver = deliver_start;
	weft_thread_post(home->thread, &run->message);
}

static void on_lease(struct redis_lease *lease, const char *cause)
{
	struct run *run = container_of(lease, struct run, lease);

	if (!cause && !lease->granted)
		end_run(run, CRON_ELSEWHERE);
	else if (drop_if_unwanted(run))
		return;
	else if (!cause)
		send_home(run);
	else if (weft_now() < run->due_at + LEASE_PATIENCE_NS)
		weft_list_add_tail(&run->in_queue, &run->clock->delayed);
	else
		skip(run, "the KV server, which has its lease,", cause);
}

void cron_run_first(struct cron_clock *clock)
{
	struct run *run = weft_list_first(&clock->queue, struct run, in_queue);

	weft_list_del(&run->in_queue);
	if (drop_if_unwanted(run))
		return;
	if (!redis_is_used()) {
		send_home(run);
		return;
	}
	run->lease = (struct redis_lease){
		.tenant = run->data_name,
		.name = run->cron,
		.minute = run->input.minute,
		.window = CRON_WINDOW,
		.holder = clock->node,
		.done = on_lease,
	};
	lease_ask(&run->lease);
}

static bool has_room(const struct cron_record *record, const struct cron *cron)
{
	unsigned int count = 0;
	struct run *run;

	weft_list_for_each(run, &record->runs, in_record)
		count += !strcmp(run->cron, cron->text);
	return count < MAX_RUNS;
}

void cron_run_add(struct cron_clock *clock, struct tenant *tenant, const struct cron *cron,
		  int64_t minute)
{
	const char *name = tenant_data_name(
		tenant, __atomic_load_n(&tenant->deployment.code, __ATOMIC_ACQUIRE));
	const struct scheduled_input input = { cron->text, minute };
	size_t name_size = strlen(name) + 1;
	struct run *run = NULL;
	bool fits;

	if (!tenant->cron && (tenant->cron = calloc(1, sizeof(*tenant->cron))))
		weft_list_init(&tenant->cron->runs);
	fits = !tenant->cron || has_room(tenant->cron, cron);
	if (tenant->cron && fits)
		run = calloc(1, sizeof(*run) + name_size);
	if (!run) {
		log_skip(tenant, &input, fits ? "the host" : "its earlier runs",
			 fits ? "is out of memory" : "have not ended");
		if (tenant->cron)
			tenant->cron->results[CRON_SKIPPED]++;
		return;
	}
	run->clock = clock;
	run->tenant = ref_get(tenant);
	run->due_at = weft_now();
	run->input = (struct scheduled_input){ memcpy(run->cron, cron->text, sizeof(run->cron)),
					       minute };
	memcpy(run->data_name, name, name_size);
	weft_list_add_tail(&run->in_record, &tenant->cron->runs);
	weft_list_add_tail(&run->in_queue, &clock->queue);
}
