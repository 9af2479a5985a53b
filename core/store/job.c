/* What every job has: its way to a background thread and back, its time, its result, its failure. */
#include <errno.h>
#include <inttypes.h>

#include "lib/counter.h"
#include "sched/expect.h"
#include "store/internal.h"

#define REPORT_NS (2 * WEFT_MSEC)
/* A tenant is light while its jobs take under this part of a CPU, or a burst of BURST_NS more. */
#define LIGHT_PART 4
#define BURST_NS (20 * WEFT_MSEC)

/* When the job on this thread is next to report its time. */
static __thread volatile uint64_t report_at;
/* That is what it is while the job reports, and may wait for its turn. */
#define REPORTING 0

int store_fail(struct store_job *job, int error, const char *format, ...)
{
	va_list args;

	if (job->error)
		return job->error;
	va_start(args, format);
	weft_buf_vprintf(&job->cause, format, args);
	va_end(args);
	return job->error = error;
}

int store_fail_file(struct store_job *job, int error, const char *path)
{
	if (error == -ENOSPC || error == -EDQUOT)
		return store_fail(job, -ENOSPC, "the disk is full");
	if (error == -EBADMSG)
		return store_fail(job, error, "the stored file '%s' is damaged; restore a backup",
				  path);
	return store_fail(job, error == -EINVAL ? -EIO : error,
			  "cannot use the stored file '%s': %s", path, strerror(-error));
}

const char *store_cause(struct store_job *job)
{
	return job->cause.len ? weft_buf_cstr(&job->cause) ?: "out of memory" :
				strerror(-job->error);
}

/* Results. */

int store_fail_memory(struct store_job *job)
{
	return store_fail(job, -ENOMEM,
			  "out of memory: the tenant's queries and their results may take %" PRIu64
			  " MiB at once",
			  counter_read(&job->vault->limits.memory) / MIB);
}

void *store_reserve(struct store_job *job, size_t size)
{
	char *room = NULL;

	if (vault_take_memory(job->vault, &job->vault->result_memory, size)) {
		job->charged += size;
		room = weft_buf_reserve(&job->result, size);
	}
	if (room)
		job->result.len += size;
	else
		store_fail_memory(job);
	return room;
}

int store_add(struct store_job *job, const void *data, size_t size)
{
	void *room = store_reserve(job, size);

	if (room && size)
		memcpy(room, data, size);
	return room ? 0 : job->error;
}

void store_shorten(struct store_job *job, size_t len)
{
	size_t dropped = job->result.len - len;

	store_add_to(&job->vault->result_memory, -dropped);
	job->charged -= dropped;
	job->result.len = len;
}

static void drop_result(struct store_job *job)
{
	if (job->charged)
		store_add_to(&job->vault->result_memory, -job->charged);
	job->charged = 0;
	weft_free(job->result.data);
	job->result = (struct weft_buf){ 0 };
}

void store_job_clear(struct store_job *job)
{
	drop_result(job);
	weft_buf_free(&job->cause);
}

/* Time. */

bool vault_is_light(const struct vault *vault)
{
	return counter_read(&vault->heavy_until) < weft_now() + BURST_NS * LIGHT_PART;
}

/* Two threads may lose each other's update, which only makes the tenant light a little sooner. */
static void count_time(struct store_job *job)
{
	uint64_t used = weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - job->began_ns, now = weft_now();
	uint64_t *until = &job->vault->heavy_until;

	counter_set(until, min(max(counter_read(until), now) + (used - job->used_ns) * LIGHT_PART,
			       now + WEFT_SEC));
	counter_set(&job->used_ns, used);
}

static void deliver_report(struct weft_message *message)
{
	struct store_job *job = container_of(message, struct store_job, report);

	job->cpu_ns = counter_read(&job->used_ns);
	/* Pairs with store_poll(): the mailbox is done with the message before its next use. */
	__atomic_store_n(&job->reporting, false, __ATOMIC_RELEASE);
	job->progress(job);
}

static int fail_cancelled(struct store_job *job)
{
	return store_fail(job, -ECANCELED, "the operation was cancelled");
}

static void report(struct store_job *job)
{
	count_time(job);
	if (job->progress && !__atomic_exchange_n(&job->reporting, true, __ATOMIC_ACQUIRE))
		weft_thread_post(job->origin, &job->report);
}

bool job_report_stall(struct store_job *job)
{
	static __thread uint64_t seen;
	bool stalled = report_at != REPORTING && report_at == seen;

	seen = report_at;
	if (!stalled)
		return false;
	report(job);
	weft_work_step_aside();
	return counter_read(&job->cancelled) && !job->type->lasting;
}

int store_poll(struct store_job *job)
{
	if (weft_now() < report_at)
		return 0;
	report_at = REPORTING;
	report(job);
	weft_work_poll();
	report_at = weft_now() + REPORT_NS;
	return counter_read(&job->cancelled) && !job->type->lasting ? fail_cancelled(job) : 0;
}

/* The way there and back. */

void job_run(struct store_job *job, int (*steps)(struct store_job *job))
{
	int err;

	if (counter_read(&job->cancelled) && !job->type->lasting) {
		fail_cancelled(job);
		return;
	}
	job->began_ns = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);
	report_at = weft_now() + REPORT_NS;
	err = steps(job);
	job->error = err < 0 ? job->error ?: err : 0;
	count_time(job);
}

static void deliver_reply(struct weft_message *message)
{
	struct store_job *job = container_of(message, struct store_job, reply);
	struct vault *vault = job->vault;

	job->cpu_ns = job->used_ns;
	job->done(job);
	/* Only now, so that the vault is not held between a job and one that its end leads to. */
	__atomic_fetch_sub(&vault->jobs, 1, __ATOMIC_RELEASE);
}

void job_finish(struct store_job *job)
{
	if (job->error)
		drop_result(job);
	if (!job->type->uncounted)
		vault_count(job->vault, job->type->store,
			    job->wrote || job->type->mode == STORE_WRITE,
			    job->error && job->error != -ECANCELED);
	weft_thread_post(job->origin, &job->reply);
}

static void run_alone(struct weft_work *work)
{
	struct store_job *job = container_of(work, struct store_job, work);

	job_run(job, job->type->run);
	job_finish(job);
}

void store_submit(struct store_job *job)
{
	int err;

	expect_runtime_thread();
	job->origin = weft_thread_self;
	job->reply.deliver = deliver_reply;
	job->report.deliver = deliver_report;
	job->cpu_ns = job->used_ns = job->commit = 0;
	job->error = 0;
	job->cause.len = 0;
	job->absent = job->wrote = false;
	if (job->type->submit) {
		job->type->submit(job);
		return;
	}
	if (unlikely(__atomic_fetch_add(&job->vault->jobs, 1, __ATOMIC_ACQUIRE) & VAULT_HELD)) {
		store_fail(job, -ECANCELED, "the tenant's data is being replaced");
		job_finish(job);
		return;
	}
	if (job->type->database || job->type->bare) {
		queue_submit(job);
		return;
	}
	job->work = (struct weft_work){ .run = run_alone,
					.owner = job->vault,
					.prompt = vault_is_light(job->vault) };
	err = weft_work_submit(&job->work);
	if (err)
		job_refuse(job, err);
}

void job_refuse(struct store_job *job, int error)
{
	store_fail(job, error, "cannot start a storage operation: %s", strerror(-error));
	job_finish(job);
}

void store_cancel(struct store_job *job)
{
	counter_set(&job->cancelled, true);
}
