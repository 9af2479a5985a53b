/*
 * When requests are sent, and what is recorded of them.
 *
 * With a rate, each request has a time at which it is due, whatever became of the ones before it.
 * One that finds no free slot goes as soon as there is one, and its latency still counts from that
 * time. So a stall shows in every request that it held up, and the backlog is only a number.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "engine.h"
#include "search.h"

/* How long past its end a phase goes on sending the requests that fell due within it. */
#define CATCH_UP WEFT_SEC
#define LATE (10 * WEFT_MSEC)
/* Requests that may end without a poll before the loop gets a turn. */
#define BATCH 4096
#define FIRST_SEARCH_RATE 1000

/**
 * struct phase - a stretch at one rate: the whole run, or one window of a search
 * @counts_from: requests that are due earlier belong to the ramp
 * @next_due:    nanoseconds after @origin; a double, so that no rounding adds up
 * @left:        how many may still be sent
 * @starved:     the backlog began with no slot free
 */
struct phase {
	uint64_t origin, counts_from, ends, gives_up;
	double next_due, interval;
	uint64_t left;
	bool starved, measuring;
	struct rusage usage;
};

struct latency_log {
	const char *path;
	FILE *file;
};

/**
 * struct driver - the rest of a worker
 * @in_flight: in the order of sending, so that the first is the next to time out
 * @now:       the clock's last reading; one serves for a request's end and the next one's start
 * @stats:     of the phase: the worker's own, or a search's @trial
 * @reached:   some request has had an answer
 */
struct driver {
	struct worker worker;
	enum {
		WAITING,
		OPENING,
		RUNNING,
		FINISHED
	} state;
	bool pumping, stopping, reached;
	struct weft_list free, in_flight;
	char *requests;
	uint64_t now, arrivals, search_ends;
	struct phase phase;
	struct stats *stats, *trial;
	struct search search;
	struct weft_timer alarm, watchdog;
	struct weft_defer resume;
	struct weft_message start, interrupt;
	struct latency_log logs[2];
	cpu_set_t usual_cpus;
};

static void pump(struct driver *driver);

static struct driver *driver_of(struct worker *worker)
{
	return container_of(worker, struct driver, worker);
}

static struct request *request_at(struct driver *driver, size_t index)
{
	return (struct request *)(driver->requests +
				  index * driver->worker.job->engine->request_size);
}

static void count(uint64_t *counter)
{
	__atomic_store_n(counter, *counter + 1, __ATOMIC_RELAXED);
}

/* Stops the sending, and leaves the rest to the loop, since an engine may be in mid-call. */
static void stop(struct driver *driver)
{
	driver->stopping = true;
	weft_defer(driver->worker.io, &driver->resume);
}

static void tally(struct stats *stats, enum error_kind kind, int error, const char *message)
{
	struct tally *tally = &stats->errors[kind];

	if (!tally->count++)
		snprintf(tally->first, sizeof(tally->first), "%s", message);
	stats->first_error = stats->first_error ?: -error;
}

static void note_error(struct driver *driver, enum error_kind kind, int error, const char *message)
{
	struct worker *worker = &driver->worker;
	bool unreachable =
		kind == ERROR_CONNECT || kind == ERROR_DNS || kind == ERROR_TLS || error == -EINVAL;

	tally(driver->stats, kind, error, message);
	count(&worker->failures);
	series_at(&worker->result.series, driver->now - worker->epoch)->errors++;
	if (worker->job->continue_on_error == CONTINUE_NONE || (unreachable && !driver->reached))
		stop(driver);
}

/* fio's columns: milliseconds since the start, the latency, the direction, bytes, priority. */
static void log_latency(struct driver *driver, FILE *file, uint64_t latency, uint64_t bytes)
{
	fprintf(file, "%" PRIu64 ", %" PRIu64 ", 0, %" PRIu64 ", 0\n",
		(driver->now - driver->worker.epoch) / WEFT_MSEC, latency, bytes);
}

/* Returns whether the request counts. */
static bool note_latency(struct driver *driver, const struct request *request, uint64_t bytes)
{
	uint64_t lat = driver->now - request->due, clat = driver->now - request->sent;
	struct worker *worker = &driver->worker;
	struct point *point = series_at(&worker->result.series, driver->now - worker->epoch);

	point->count++;
	point->lat_sum += lat;
	point->lat_max = max(point->lat_max, lat);
	if (request->due < driver->phase.counts_from)
		return false;
	weft_histogram_add(&driver->stats->lat, lat);
	if (driver->stats->rate)
		weft_histogram_add(&driver->stats->clat, clat);
	if (unlikely(driver->logs[1].file)) {
		log_latency(driver, driver->logs[0].file, lat, bytes);
		log_latency(driver, driver->logs[1].file, clat, bytes);
	}
	return true;
}

static void release(struct driver *driver, struct request *request)
{
	struct worker *worker = &driver->worker;

	count(&worker->progress);
	weft_list_del(&request->link);
	if (worker->job->thinktime)
		weft_timer_start(worker->io, &request->rest, driver->now + worker->job->thinktime);
	else
		weft_list_add_tail(&request->link, &driver->free);
	pump(driver);
}

static void rested(struct weft_timer *timer)
{
	struct request *request = container_of(timer, struct request, rest);
	struct driver *driver = driver_of(request->worker);

	weft_list_add_tail(&request->link, &driver->free);
	driver->now = weft_now();
	pump(driver);
}

void request_done(struct request *request, int status, uint64_t bytes)
{
	struct driver *driver = driver_of(request->worker);

	driver->now = weft_now();
	driver->reached = true;
	if (note_latency(driver, request, bytes)) {
		driver->stats->answered++;
		driver->stats->bytes += bytes;
	}
	if (unlikely(status && !driver->worker.job->expect_status[status])) {
		char message[32];

		snprintf(message, sizeof(message), "unexpected status %d", status);
		note_error(driver, ERROR_STATUS, -EIO, message);
	}
	release(driver, request);
}

void request_failed(struct request *request, enum error_kind kind, int error, const char *message)
{
	struct driver *driver = driver_of(request->worker);

	driver->now = weft_now();
	if (kind == ERROR_TIMEOUT)
		note_latency(driver, request, 0);
	note_error(driver, kind, error, message);
	release(driver, request);
}

static void check_timeouts(struct weft_timer *timer)
{
	struct driver *driver = container_of(timer, struct driver, watchdog);
	const struct job *job = driver->worker.job;
	uint64_t now = weft_now(), oldest = now;

	while (!weft_list_empty(&driver->in_flight)) {
		struct request *request = weft_list_first(&driver->in_flight, struct request, link);

		if (request->sent + job->request_timeout > now) {
			oldest = request->sent;
			break;
		}
		job->engine->cancel(request);
		request_failed(request, ERROR_TIMEOUT, -ETIMEDOUT,
			       "no whole answer within request_timeout");
	}
	if (driver->state == RUNNING)
		weft_timer_start(driver->worker.io, timer, oldest + job->request_timeout);
}

static void begin_phase(struct driver *driver, uint64_t rate, uint64_t ramp, uint64_t length)
{
	const struct job *job = driver->worker.job;
	struct phase *phase = &driver->phase;

	driver->now = weft_now();
	*phase = (struct phase){
		.origin = driver->now,
		.counts_from = driver->now + ramp,
		.ends = length ? driver->now + ramp + length : WEFT_NEVER,
		.interval = rate ? (double)WEFT_SEC / (double)rate : 0,
		.left = job->number_ios && !job->time_based ? job->number_ios : UINT64_MAX,
	};
	phase->gives_up = length ? phase->ends + (job->latency_target ?: CATCH_UP) : WEFT_NEVER;
	/* Clones take turns, rather than all sending at the same instant. */
	phase->next_due = phase->interval * driver->worker.clone / (double)job->numjobs;
	driver->stats->rate = rate;
	weft_defer(driver->worker.io, &driver->resume);
}

static uint64_t next_due(const struct driver *driver)
{
	const struct phase *phase = &driver->phase;

	return phase->interval > 0 ? phase->origin + (uint64_t)(phase->next_due + 0.5) :
				     driver->now;
}

static bool has_more_to_send(const struct driver *driver)
{
	const struct phase *phase = &driver->phase;

	return !driver->stopping && phase->left && next_due(driver) < phase->ends &&
	       driver->now < phase->gives_up;
}

static void advance_schedule(struct driver *driver, const struct request *request)
{
	bool poisson = driver->worker.job->rate_process == RATE_POISSON;
	uint64_t lag = request->sent - request->due;
	struct phase *phase = &driver->phase;
	struct stats *stats = driver->stats;

	phase->next_due +=
		phase->interval * (poisson ? -log1p(-random_fraction(&driver->arrivals)) : 1);
	if (lag < LATE || request->due < phase->counts_from)
		return;
	*(phase->starved ? &stats->late_busy : &stats->late_free) += 1;
	stats->worst_lag = max(stats->worst_lag, lag);
}

static void send_one(struct driver *driver)
{
	struct request *request = weft_list_first(&driver->free, struct request, link);
	struct phase *phase = &driver->phase;

	weft_list_del(&request->link);
	weft_list_add_tail(&request->link, &driver->in_flight);
	request->due = next_due(driver);
	request->sent = driver->now;
	if (request->due >= phase->counts_from) {
		phase->left--;
		if (unlikely(!phase->measuring))
			phase->measuring = !getrusage(RUSAGE_THREAD, &phase->usage);
	}
	if (phase->interval > 0)
		advance_schedule(driver, request);
	driver->worker.job->engine->submit(request);
}

static bool can_send(const struct driver *driver)
{
	return !weft_list_empty(&driver->free) && has_more_to_send(driver) &&
	       next_due(driver) <= driver->now;
}

static uint64_t time_between(struct timeval from, struct timeval to)
{
	return (to.tv_sec - from.tv_sec) * WEFT_SEC + (to.tv_usec - from.tv_usec) * WEFT_USEC;
}

static void close_stats(struct driver *driver)
{
	const struct phase *phase = &driver->phase;
	uint64_t due = max(next_due(driver), phase->counts_from),
		 end = min(phase->ends, driver->now);
	struct stats *stats = driver->stats;
	struct rusage usage;

	stats->begin = min(phase->counts_from, driver->now) - driver->worker.epoch;
	stats->end = driver->now - driver->worker.epoch;
	if (!stats->rate)
		stats->clat = stats->lat;
	else if (due < end && !driver->stopping)
		stats->dropped =
			min((uint64_t)ceil((double)(end - due) / phase->interval), phase->left);
	if (phase->measuring && !getrusage(RUSAGE_THREAD, &usage)) {
		stats->user_ns = time_between(phase->usage.ru_utime, usage.ru_utime);
		stats->system_ns = time_between(phase->usage.ru_stime, usage.ru_stime);
	}
}

static void close_logs(struct driver *driver)
{
	for (size_t i = 0; i < ARRAY_SIZE(driver->logs); i++) {
		struct latency_log *log = &driver->logs[i];

		if (log->file && (ferror(log->file) | fclose(log->file)))
			tally(&driver->worker.result.stats, ERROR_LOCAL, -EIO,
			      keep_printf("%s: could not be written in full", log->path));
	}
}

static void finish(struct driver *driver)
{
	struct worker *worker = &driver->worker;

	if (driver->state != WAITING && worker->job->engine->close)
		worker->job->engine->close(worker);
	driver->state = FINISHED;
	for (size_t i = 0; i < worker->job->iodepth; i++)
		weft_timer_stop(worker->io, &request_at(driver, i)->rest);
	weft_timer_stop(worker->io, &driver->alarm);
	weft_timer_stop(worker->io, &driver->watchdog);
	weft_defer_cancel(&driver->resume);
	close_logs(driver);
	sched_setaffinity(0, sizeof(driver->usual_cpus), &driver->usual_cpus);
	worker->finished(worker);
}

static bool meets_target(const struct job *job, const struct stats *stats)
{
	return !stats->dropped && !stats_errors(stats) &&
	       weft_histogram_percentile(&stats->lat, job->latency_percentile) <=
		       job->latency_target;
}

/* Keeps the best window so far as the result. Returns whether another has begun. */
static bool search_on(struct driver *driver)
{
	struct result *result = &driver->worker.result;
	const struct job *job = driver->worker.job;
	struct stats *trial = driver->trial;
	bool passed = !driver->stopping && meets_target(job, trial);
	uint64_t rate = search_next(&driver->search, trial->rate, passed);

	if (passed || !driver->search.passed || (driver->stopping && stats_errors(trial)))
		result->stats = *trial;
	/* Any slower, and a window would hold no request. */
	if ((double)rate * (double)job->latency_window < WEFT_SEC)
		rate = 0;
	if (rate && !driver->stopping && driver->now + job->latency_window <= driver->search_ends) {
		memset(trial, 0, sizeof(*trial));
		begin_phase(driver, rate, 0, job->latency_window);
		return true;
	}
	result->search_cut_short = driver->search.passed && (rate || driver->stopping);
	if (!driver->search.passed && !driver->stopping)
		tally(&result->stats, ERROR_TARGET, -ETIME,
		      keep_printf("no rate met latency_target, down to %" PRIu64 "/s",
				  trial->rate));
	return false;
}

/* Flat out, the end of a request is what sends the next, so only the end of the phase needs this. */
static void set_alarm(struct driver *driver)
{
	struct phase *phase = &driver->phase;
	uint64_t at = phase->ends;

	if (phase->interval > 0 && has_more_to_send(driver)) {
		bool behind = next_due(driver) <= driver->now;

		phase->starved = weft_list_empty(&driver->free);
		at = behind ? phase->gives_up : next_due(driver);
	}
	if (at > driver->now &&
	    (at != driver->alarm.deadline || !weft_timer_pending(&driver->alarm)))
		weft_timer_start(driver->worker.io, &driver->alarm, at);
}

static bool phase_is_over(const struct driver *driver)
{
	return weft_list_empty(&driver->in_flight) && !has_more_to_send(driver) &&
	       (driver->stopping || !driver->phase.left || driver->now >= driver->phase.ends);
}

static void pump(struct driver *driver)
{
	const struct engine *engine = driver->worker.job->engine;
	size_t sent = 0;

	if (driver->pumping)
		return;
	driver->pumping = true;
	while (can_send(driver) && sent < BATCH) {
		do {
			send_one(driver);
		} while (++sent < BATCH && can_send(driver));
		if (engine->commit)
			engine->commit(&driver->worker);
	}
	driver->pumping = false;

	if (sent == BATCH || phase_is_over(driver))
		weft_defer(driver->worker.io, &driver->resume);
	else
		set_alarm(driver);
}

static void cancel_all(struct driver *driver)
{
	const struct engine *engine = driver->worker.job->engine;

	while (engine->cancel && !weft_list_empty(&driver->in_flight)) {
		struct request *request = weft_list_first(&driver->in_flight, struct request, link);

		weft_list_del(&request->link);
		engine->cancel(request);
	}
}

static void resume(struct weft_defer *defer)
{
	struct driver *driver = container_of(defer, struct driver, resume);

	driver->now = weft_now();
	if (driver->stopping)
		cancel_all(driver);
	if (driver->state != RUNNING) {
		finish(driver);
	} else if (!phase_is_over(driver)) {
		pump(driver);
	} else {
		close_stats(driver);
		if (!driver->trial || !search_on(driver))
			finish(driver);
	}
}

void worker_ready(struct worker *worker)
{
	struct driver *driver = driver_of(worker);
	const struct job *job = worker->job;

	driver->state = RUNNING;
	if (driver->trial) {
		driver->stats = driver->trial;
		begin_phase(driver, job->rate_iops ?: FIRST_SEARCH_RATE, job->ramp_time,
			    job->latency_window);
		driver->search_ends =
			job->runtime ? driver->phase.counts_from + job->runtime : WEFT_NEVER;
	} else {
		begin_phase(driver, job->rate_iops, job->ramp_time, job->runtime);
	}
	if (job->engine->cancel)
		weft_timer_start(worker->io, &driver->watchdog, driver->now + job->request_timeout);
}

void worker_abort(struct worker *worker, enum error_kind kind, int error, const char *message)
{
	tally(driver_of(worker)->stats, kind, error, message);
	stop(driver_of(worker));
}

static bool open_log(struct driver *driver, struct latency_log *log, const char *kind)
{
	const struct job *job = driver->worker.job;
	int error;

	log->path =
		keep_printf("%s_%s.%u.log", *job->write_lat_log ? job->write_lat_log : job->name,
			    kind, driver->worker.number);
	log->file = fopen(log->path, "we");
	error = errno;
	if (!log->file)
		worker_abort(&driver->worker, ERROR_LOCAL, -error,
			     keep_printf("%s: %s", log->path, strerror(error)));
	return log->file;
}

static void open_engine(struct driver *driver)
{
	struct worker *worker = &driver->worker;

	if (worker->job->write_lat_log && !(open_log(driver, &driver->logs[0], "lat") &&
					    open_log(driver, &driver->logs[1], "clat")))
		return;
	driver->state = OPENING;
	(worker->job->engine->open ?: worker_ready)(worker);
}

static void alarm_rang(struct weft_timer *timer)
{
	struct driver *driver = container_of(timer, struct driver, alarm);

	driver->now = weft_now();
	if (driver->state == WAITING)
		open_engine(driver);
	else
		pump(driver);
}

static void pin(const struct worker *worker)
{
	cpu_set_t cpus = worker->job->cpus_allowed;
	int count = CPU_COUNT(&cpus), seen = 0;

	if (!count)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE && worker->job->cpus_allowed_policy == CPUS_SPLIT;
	     cpu++) {
		if (CPU_ISSET(cpu, &cpus) && seen++ != (int)worker->clone % count)
			CPU_CLR(cpu, &cpus);
	}
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void start(struct weft_message *message)
{
	struct driver *driver = container_of(message, struct driver, start);
	struct worker *worker = &driver->worker;

	sched_getaffinity(0, sizeof(driver->usual_cpus), &driver->usual_cpus);
	pin(worker);
	worker->io = weft_thread_io(worker->thread);
	driver->requests = keep(worker->job->iodepth * worker->job->engine->request_size);
	for (size_t i = 0; i < worker->job->iodepth; i++) {
		struct request *request = request_at(driver, i);

		request->worker = worker;
		weft_timer_init(&request->rest, rested);
		weft_list_add_tail(&request->link, &driver->free);
	}
	weft_timer_start(worker->io, &driver->alarm, worker->epoch + worker->job->startdelay);
}

static void interrupt(struct weft_message *message)
{
	struct driver *driver = container_of(message, struct driver, interrupt);

	if (driver->state != FINISHED)
		stop(driver);
}

struct worker *worker_create(const struct job *job, unsigned int clone, unsigned int number)
{
	struct driver *driver = keep(sizeof(*driver));
	struct worker *worker = &driver->worker;

	worker->job = job;
	worker->clone = clone;
	worker->number = number;
	worker->result.job = job;
	worker->result.clones = 1;
	series_init(&worker->result.series);
	/* Two streams, so that the choice of hosts does not depend on the arrival process. */
	worker->random = job->randseed + ((uint64_t)number << 40);
	driver->arrivals = ~worker->random;
	driver->stats = &worker->result.stats;
	driver->trial = job->latency_target ? keep(sizeof(*driver->trial)) : NULL;
	driver->start.deliver = start;
	driver->interrupt.deliver = interrupt;
	weft_list_init(&driver->free);
	weft_list_init(&driver->in_flight);
	weft_timer_init(&driver->alarm, alarm_rang);
	weft_timer_init(&driver->watchdog, check_timeouts);
	weft_defer_init(&driver->resume, resume);
	return worker;
}

void worker_start(struct worker *worker)
{
	weft_thread_post(worker->thread, &driver_of(worker)->start);
}

void worker_interrupt(struct worker *worker)
{
	weft_thread_post(worker->thread, &driver_of(worker)->interrupt);
}
