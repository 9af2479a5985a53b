/* Watching the time of day, and finding the cron triggers that are due. */
#include "host/run/cron_clock.h"

#include "lib/log.h"

#define MINUTE_NS (60 * WEFT_SEC)
/* Timers follow the monotonic clock, so a step of the time of day is only seen by looking. */
#define LOOK_NS WEFT_SEC
/* Thousands of tenants may be due at once, and their cold starts must leave room for requests. */
#define PACE_NS (10 * WEFT_MSEC)
#define STARTS_PER_THREAD 8

static struct weft_io *io_of(const struct cron_clock *clock)
{
	return weft_thread_io(clock->folder->control);
}

static void release_runs(struct weft_timer *timer)
{
	struct cron_clock *clock = container_of(timer, struct cron_clock, pacer);
	unsigned int left = STARTS_PER_THREAD * clock->shards->count;

	while (left-- && !weft_list_empty(&clock->queue))
		cron_run_first(clock);
	if (!weft_list_empty(&clock->queue))
		weft_timer_start(io_of(clock), timer, weft_now() + PACE_NS);
}

/* A trigger that has missed several of its minutes runs once, for the last of them. */
static void find_runs_of(struct cron_clock *clock, struct tenant *tenant, int64_t now)
{
	int64_t done = max(tenant->cron_minute ?: clock->minute, now - CRON_WINDOW);
	const struct cron *crons;
	size_t count;
	bool known = timetable_get(&tenant->deployment, &crons, &count);

	tenant->cron_minute = done;
	clock->watchful |= !known || count;
	if (done >= now || !known)
		return;
	tenant->cron_minute = now;
	for (size_t i = 0; i < count; i++) {
		int64_t minute = now;

		while (minute > done && !cron_matches(&crons[i], minute))
			minute--;
		if (minute > done)
			cron_run_add(clock, tenant, &crons[i], minute);
	}
}

static void find_runs(struct cron_clock *clock, int64_t now)
{
	const struct roster *roster = clock->folder->roster;

	clock->watchful = false;
	for (size_t i = 0; i < roster->count; i++)
		find_runs_of(clock, tenant_of(roster->deployments[i]), now);
	clock->minute = now;
}

static void release_soon(struct cron_clock *clock)
{
	if (!weft_timer_pending(&clock->pacer))
		release_runs(&clock->pacer);
}

static void on_surveyed(void *user)
{
	struct cron_clock *clock = user;

	if (!clock->running)
		return;
	find_runs(clock, clock->minute);
	release_soon(clock);
}

static void start_over(struct cron_clock *clock, int64_t now)
{
	const struct roster *roster = clock->folder->roster;

	log_printf(LOG_LEVEL_WARN, NULL,
		   "the clock has gone back by over %d minutes; cron triggers follow the new time",
		   CRON_WINDOW);
	for (size_t i = 0; i < roster->count; i++)
		tenant_of(roster->deployments[i])->cron_minute = now;
	clock->minute = now;
}

/* Without triggers only each new minute matters, as a deploy may have brought some by then. */
static void plan_tick(struct cron_clock *clock, uint64_t time_of_day)
{
	uint64_t left = MINUTE_NS - time_of_day % MINUTE_NS;

	weft_timer_start(io_of(clock), &clock->tick,
			 weft_now() + (clock->watchful ? min(left, LOOK_NS) : left));
}

static void on_tick(struct weft_timer *timer)
{
	struct cron_clock *clock = container_of(timer, struct cron_clock, tick);
	uint64_t ns = weft_clock_read(CLOCK_REALTIME);
	int64_t now = (int64_t)(ns / MINUTE_NS);

	if (now > clock->minute) {
		timetable_doubt(clock->folder);
		find_runs(clock, now);
	} else if (now < clock->minute - CRON_WINDOW) {
		start_over(clock, now);
	}
	plan_tick(clock, ns);
	timetable_survey(clock->folder, on_surveyed, clock);
	weft_list_splice_tail(&clock->delayed, &clock->queue);
	release_soon(clock);
}

void cron_clock_init(struct cron_clock *clock, struct folder *folder,
		     const struct shard_set *shards)
{
	*clock = (struct cron_clock){
		.folder = folder,
		.shards = shards,
		.minute = (int64_t)(weft_clock_read(CLOCK_REALTIME) / MINUTE_NS),
		.node = shards->first_id,
	};
	weft_timer_init(&clock->tick, on_tick);
	weft_timer_init(&clock->pacer, release_runs);
	weft_list_init(&clock->queue);
	weft_list_init(&clock->delayed);
}

/* The first survey waits for the first tick, and so leaves the machine to the first requests. */
void cron_clock_start(struct cron_clock *clock)
{
	clock->running = true;
	find_runs(clock, clock->minute);
	/* A minute may have begun while the host was starting. */
	plan_tick(clock, min(weft_clock_read(CLOCK_REALTIME), (clock->minute + 1) * MINUTE_NS - 1));
}

void cron_clock_stop(struct cron_clock *clock)
{
	clock->running = false;
	weft_timer_stop(io_of(clock), &clock->tick);
	weft_timer_stop(io_of(clock), &clock->pacer);
	weft_list_splice_tail(&clock->delayed, &clock->queue);
	while (!weft_list_empty(&clock->queue))
		cron_run_first(clock);
}
