/* A worker's life: it waits, opens its engine, keeps its slots as busy as is due, and closes. */
#include <errno.h>

#include "record.h"
#include "schedule.h"
#include "search.h"

/* Requests that may end without a poll before the loop gets a turn. */
#define BATCH 4096

/**
 * struct driver - the rest of a worker
 * @reached:   some request has had an answer
 * @starved:   the backlog, if any, began with no slot free
 * @in_flight: in the order of sending, so that the first is the next to time out
 * @now:       the clock's last reading; one serves for a request's end and the next one's start
 * @search:    NULL unless the job has a latency_target
 */
struct driver {
	struct worker worker;
	enum {
		WAITING,
		OPENING,
		RUNNING,
		FINISHED
	} state;
	bool pumping, stopping, reached, starved;
	struct weft_list free, in_flight;
	char *requests;
	uint64_t now;
	struct schedule schedule;
	struct recorder recorder;
	struct search *search;
	struct weft_timer alarm, watchdog;
	struct weft_defer resume;
	struct weft_message start, interrupt;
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

static void note_error(struct driver *driver, enum error_kind kind, int error, const char *message)
{
	struct worker *worker = &driver->worker;
	bool unreachable =
		kind == ERROR_CONNECT || kind == ERROR_DNS || kind == ERROR_TLS || error == -EINVAL;

	record_error(&driver->recorder, driver->now, kind, error, message);
	count(&worker->failures);
	if (!worker->job->continue_on_error || (unreachable && !driver->reached))
		stop(driver);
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
	record_latency(&driver->recorder, request, driver->now, true, bytes);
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
		record_latency(&driver->recorder, request, driver->now, false, 0);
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

/* A stretch at one rate: the whole run, or one window of a search. */
static void begin_stretch(struct driver *driver, uint64_t rate, uint64_t ramp)
{
	const struct job *job = driver->worker.job;
	struct search *search = driver->search;

	driver->now = weft_now();
	driver->starved = false;
	schedule_begin(&driver->schedule, driver->now, rate, ramp,
		       search ? job->latency_window : job->runtime);
	record_begin(&driver->recorder, search ? &search->window : &driver->worker.result.stats,
		     rate, driver->schedule.counts_from);
	weft_defer(driver->worker.io, &driver->resume);
}

static bool has_more_to_send(const struct driver *driver)
{
	return !driver->stopping && schedule_has_more(&driver->schedule, driver->now);
}

static bool can_send(const struct driver *driver)
{
	return !weft_list_empty(&driver->free) && has_more_to_send(driver) &&
	       schedule_due(&driver->schedule, driver->now) <= driver->now;
}

static void send_one(struct driver *driver)
{
	struct request *request = weft_list_first(&driver->free, struct request, link);

	weft_list_del(&request->link);
	weft_list_add_tail(&request->link, &driver->in_flight);
	request->due = schedule_take(&driver->schedule, driver->now);
	request->sent = driver->now;
	record_sent(&driver->recorder, request, driver->starved);
	driver->worker.job->engine->submit(request);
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
	record_close_logs(&driver->recorder);
	sched_setaffinity(0, sizeof(driver->usual_cpus), &driver->usual_cpus);
	worker->finished(worker);
}

static void end_stretch(struct driver *driver)
{
	uint64_t now = driver->now, rate = 0;

	record_end(&driver->recorder, now,
		   driver->stopping ? 0 : schedule_missed(&driver->schedule, now));
	if (driver->search)
		rate = search_next(driver->search, &driver->worker.result, now, driver->stopping);
	if (rate)
		begin_stretch(driver, rate, 0);
	else
		finish(driver);
}

/* Flat out, the end of a request is what sends the next, so only the stretch's end needs this. */
static void set_alarm(struct driver *driver)
{
	const struct schedule *schedule = &driver->schedule;
	uint64_t at = schedule->ends;

	if (schedule->interval > 0 && has_more_to_send(driver)) {
		uint64_t due = schedule_due(schedule, driver->now);

		driver->starved = weft_list_empty(&driver->free);
		at = due > driver->now ? due : schedule->gives_up;
	}
	if (at > driver->now &&
	    (at != driver->alarm.deadline || !weft_timer_pending(&driver->alarm)))
		weft_timer_start(driver->worker.io, &driver->alarm, at);
}

static bool stretch_is_over(const struct driver *driver)
{
	return weft_list_empty(&driver->in_flight) && !has_more_to_send(driver) &&
	       (driver->stopping || !driver->schedule.left || driver->now >= driver->schedule.ends);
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

	if (sent == BATCH || stretch_is_over(driver))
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
	if (driver->state != RUNNING)
		finish(driver);
	else if (stretch_is_over(driver))
		end_stretch(driver);
	else
		pump(driver);
}

void worker_ready(struct worker *worker)
{
	struct driver *driver = driver_of(worker);
	const struct job *job = worker->job;

	if (driver->stopping)
		return;
	driver->state = RUNNING;
	begin_stretch(driver,
		      job->rate_iops	     ?:
			      driver->search ? SEARCH_FIRST_RATE :
					       0,
		      job->ramp_time);
	if (driver->search)
		driver->search->ends =
			job->runtime ? driver->schedule.counts_from + job->runtime : WEFT_NEVER;
	if (job->engine->cancel)
		weft_timer_start(worker->io, &driver->watchdog, driver->now + job->request_timeout);
}

void worker_abort(struct worker *worker, enum error_kind kind, int error, const char *message)
{
	stats_add_error(driver_of(worker)->recorder.stats, kind, error, message);
	stop(driver_of(worker));
}

static void open_engine(struct driver *driver)
{
	if (!record_open_logs(&driver->recorder)) {
		stop(driver);
		return;
	}
	driver->state = OPENING;
	(driver->worker.job->engine->open ?: worker_ready)(&driver->worker);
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

/* As in fio, a split goes by the place among the clones of all jobs, so two jobs get two CPUs. */
static void pin(const struct worker *worker)
{
	cpu_set_t cpus = worker->job->cpus_allowed;
	int count = CPU_COUNT(&cpus), seen = 0;

	if (!count)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE && worker->job->cpus_allowed_policy == CPUS_SPLIT;
	     cpu++) {
		if (CPU_ISSET(cpu, &cpus) && seen++ != (int)(worker->number - 1) % count)
			CPU_CLR(cpu, &cpus);
	}
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static uint64_t start_delay(struct worker *worker)
{
	struct delay delay = worker->job->startdelay;
	uint64_t random = worker->random << 1;

	return delay.least +
	       (uint64_t)(random_fraction(&random) * (double)(delay.most - delay.least));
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
	weft_timer_start(worker->io, &driver->alarm, worker->epoch + start_delay(worker));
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
	worker->result.clone = clone;
	worker->result.clones = 1;
	series_init(&worker->result.series);
	/* Two streams, so that the choice of hosts does not depend on the arrival process. */
	worker->random = job->randseed + ((uint64_t)number << 40);
	driver->schedule = (struct schedule){ job, clone, .random = ~worker->random };
	driver->recorder = (struct recorder){ .worker = worker, .stats = &worker->result.stats };
	driver->search = job->latency_target ? keep(sizeof(*driver->search)) : NULL;
	driver->start.deliver = start;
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
	if (driver_of(worker)->interrupt.deliver)
		return;
	driver_of(worker)->interrupt.deliver = interrupt;
	weft_thread_post(worker->thread, &driver_of(worker)->interrupt);
}
