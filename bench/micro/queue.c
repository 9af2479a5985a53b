/* The microtask queue. Jobs are queued a batch at a time, and then drained. */
#include <weft/queue.h>

#include "micro.h"

#define BATCH 64

/* The least that could do the job: no growth, no scopes, and one word of data. */
struct bare_ring {
	uint32_t head, tail;
	struct bare_job {
		void (*run)(void *data);
		void *data;
	} jobs[BATCH];
};

static __thread struct bare_ring bare;

static void count_bare(void *data)
{
	++*(uint64_t *)data;
}

static void count_job(union weft_word counter, union weft_word b, union weft_word c)
{
	++*(uint64_t *)counter.ptr;
}

static struct weft_job counting_job(uint64_t *counter)
{
	static const struct weft_job_ops ops = { .run = count_job };

	return (struct weft_job){ .ops = &ops, .data[0].ptr = counter };
}

/* Out of line, as weft's is, so that the compiler cannot see which function the jobs call. */
static __attribute__((noinline)) void bare_drain(void)
{
	while (bare.head != bare.tail) {
		struct bare_job job = bare.jobs[bare.head++ % BATCH];

		job.run(job.data);
	}
}

static void bare_jobs(struct sample *sample)
{
	uint64_t ran = 0;

	sample_begin(sample);
	while (ran < sample->count) {
		for (int i = 0; i < BATCH; i++)
			bare.jobs[bare.tail++ % BATCH] = (struct bare_job){ count_bare, &ran };
		bare_drain();
	}
	sample_end(sample);
}

static void jobs(struct sample *sample)
{
	uint64_t ran = 0;
	int err = 0;

	sample_begin(sample);
	while (ran < sample->count && !err) {
		for (int i = 0; i < BATCH; i++)
			err |= weft_job_enqueue(counting_job(&ran));
		weft_jobs_drain();
	}
	sample_end(sample);
	require(!err, "queueing a job");
}

static void jobs_for_hidden_owner(struct sample *sample)
{
	weft_id owner = weft_scope_current()->id;
	struct weft_scope child;
	uint64_t ran = 0;
	int err = 0;

	sample_begin(sample);
	while (ran < sample->count && !err) {
		require(!weft_scope_enter(&child), "entering a scope");
		for (int i = 0; i < BATCH; i++)
			err |= weft_job_enqueue_in(owner, counting_job(&ran));
		weft_scope_leave();
		weft_jobs_drain();
	}
	sample_end(sample);
	require(!err, "queueing a job");
}

static void enter_and_leave(struct sample *sample, uint64_t hidden)
{
	struct weft_scope child;
	uint64_t ran = 0;

	for (uint64_t i = 0; i < hidden; i++)
		require(!weft_job_enqueue(counting_job(&ran)), "queueing a job");
	sample_begin(sample);
	for (uint64_t i = sample->count; i; i--) {
		if (weft_scope_enter(&child))
			require(false, "entering a scope");
		weft_scope_leave();
	}
	sample_end(sample);
	weft_jobs_drain();
	require(ran == hidden, "keeping the hidden jobs");
}

static void scope_over_one(struct sample *sample)
{
	enter_and_leave(sample, 1);
}

static void scope_over_million(struct sample *sample)
{
	enter_and_leave(sample, MILLION);
}

const struct micro queue_micros[] = {
	{ "job: enqueue and run", "weft", jobs, 32 * MILLION, false },
	{ "job: enqueue and run", "bare ring", bare_jobs, 32 * MILLION, false },
	{ "job: into a hidden owner, and run", "weft", jobs_for_hidden_owner, 16 * MILLION, false },
	{ "scope: enter and leave, 1 hidden job", "weft", scope_over_one, 4 * MILLION, false },
	{ "scope: enter and leave, 1M hidden jobs", "weft", scope_over_million, 4 * MILLION,
	  false },
	{},
};
