/*
 * Background threads for long computations, started when first needed.
 *
 * One queue under a lock: work takes milliseconds, and whichever thread is free should take it.
 */
#include <errno.h>
#include <stdlib.h>

#include "sched/internal.h"

#define MAX_WORK_THREADS 64

struct weft_work_pool {
	pthread_mutex_t lock;
	pthread_cond_t more;
	struct weft_list queue;
	cpu_set_t cpus;
	bool stopping;
	unsigned int count, limit, idle, queued;
	pthread_t threads[MAX_WORK_THREADS];
};

struct weft_work_pool *weft_work_pool_new(const cpu_set_t *cpus)
{
	struct weft_work_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->more, NULL);
	weft_list_init(&pool->queue);
	pool->cpus = *cpus;
	/* Several even on one CPU, so that one long computation does not hold up every other. */
	pool->limit = min(max(CPU_COUNT(cpus), 4), MAX_WORK_THREADS);
	return pool;
}

static void deliver_reply(struct weft_message *message)
{
	struct weft_work *work = container_of(message, struct weft_work, reply);

	work->done(work);
}

static void run_work(struct weft_work *work)
{
	uint64_t start = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);

	work->run(work);
	work->cpu_ns = weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	weft_thread_post(work->origin, &work->reply);
}

static void *work_main(void *arg)
{
	struct weft_work_pool *pool = arg;

	sched_setaffinity(0, sizeof(pool->cpus), &pool->cpus);
	/* A batch thread does not preempt an event loop when it wakes. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });

	pthread_mutex_lock(&pool->lock);
	while (pool->queued || !pool->stopping) {
		struct weft_work *work;

		if (!pool->queued) {
			pool->idle++;
			pthread_cond_wait(&pool->more, &pool->lock);
			pool->idle--;
			continue;
		}
		work = weft_list_first(&pool->queue, struct weft_work, link);
		weft_list_del(&work->link);
		pool->queued--;
		pthread_mutex_unlock(&pool->lock);
		run_work(work);
		pthread_mutex_lock(&pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

int weft_work_submit(struct weft_work *work)
{
	struct weft_work_pool *pool = weft_thread_self->runtime->work;
	int err = 0;

	work->origin = weft_thread_self;
	work->reply.deliver = deliver_reply;
	weft_list_init(&work->link);

	pthread_mutex_lock(&pool->lock);
	if (pool->stopping) {
		err = ESHUTDOWN;
	} else if (pool->queued >= pool->idle && pool->count < pool->limit) {
		err = pthread_create(&pool->threads[pool->count], NULL, work_main, pool);
		if (!err)
			pool->count++;
		else if (pool->count)
			err = 0; /* those that there are will get to it */
	}
	if (!err) {
		weft_list_add_tail(&work->link, &pool->queue);
		pool->queued++;
		pthread_cond_signal(&pool->more);
	}
	pthread_mutex_unlock(&pool->lock);
	return -err;
}

bool weft_work_cancel(struct weft_work *work)
{
	struct weft_work_pool *pool = work->origin->runtime->work;
	bool queued;

	pthread_mutex_lock(&pool->lock);
	queued = !weft_list_empty(&work->link);
	weft_list_del(&work->link);
	pool->queued -= queued;
	pthread_mutex_unlock(&pool->lock);
	return queued;
}

/* Finishes what is queued. */
void weft_work_pool_stop(struct weft_work_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->more);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->count; i++)
		pthread_join(pool->threads[i], NULL);
}

void weft_work_pool_free(struct weft_work_pool *pool)
{
	if (!pool)
		return;
	pthread_cond_destroy(&pool->more);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
