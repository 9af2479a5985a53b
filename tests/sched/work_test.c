/* Background threads are shared between owners. */
#include <semaphore.h>

#include "support.h"

#define OWNERS 40
#define JOBS_EACH 4
/* As many as may go to owners that already have one. */
#define PLENTY 128
#define PATIENCE_MS 10000

static struct weft_work long_jobs[OWNERS][JOBS_EACH], small_job;
static unsigned int started, finished, looks;
static struct weft_op *waiting;
static sem_t may_finish;
static bool small_done;

static void block(struct weft_work *work)
{
	__atomic_add_fetch(&started, 1, __ATOMIC_RELAXED);
	sem_wait(&may_finish);
}

static void count_finished(struct weft_work *work)
{
	if (++finished == OWNERS * JOBS_EACH)
		weft_op_wake(waiting);
}

static void do_nothing(struct weft_work *work)
{
}

static void note_small_done(struct weft_work *work)
{
	small_done = true;
}

static void look(struct weft_timer *timer)
{
	if (!small_job.run && __atomic_load_n(&started, __ATOMIC_RELAXED) >= PLENTY) {
		small_job = (struct weft_work){ do_nothing, note_small_done, .owner = &small_job };
		weft_work_submit(&small_job);
	}
	if (!small_done && ++looks < PATIENCE_MS) {
		weft_timer_start(weft_thread_io(weft_thread_self), timer, weft_now() + WEFT_MSEC);
		return;
	}
	note(small_done ? "small-done" : "small-waits");
	for (int i = 0; i < OWNERS * JOBS_EACH; i++)
		sem_post(&may_finish);
}

static void submit_long_jobs(void)
{
	static struct weft_timer timer;

	waiting = new_op(WEFT_SOURCE_PUMP, "long-done", NULL);
	for (int owner = 0; owner < OWNERS; owner++) {
		for (int i = 0; i < JOBS_EACH; i++) {
			long_jobs[owner][i] = (struct weft_work){ block, count_finished,
								  .owner = long_jobs[owner] };
			weft_work_submit(&long_jobs[owner][i]);
		}
	}
	weft_timer_init(&timer, look);
	look(&timer);
}

static void owners_first_job_waits_for_no_other_owners_jobs(void **state)
{
	sem_init(&may_finish, 0, 0);
	run_program(submit_long_jobs);
	assert_trace("start small-done long-done");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(owners_first_job_waits_for_no_other_owners_jobs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
