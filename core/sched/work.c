/*
 * Background threads for long computations, started when first needed.
 *
 * Work cannot be preempted, so each owner has a lane that may occupy only a few threads, and lanes
 * take turns. All is under one lock: work takes milliseconds, and any free thread should take it.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "sched/internal.h"

#define MAX_WORK_THREADS 128
#define MAX_LANE_THREADS 32
/* Four of them then weigh about as much as one event loop. */
#define NICENESS 6

/* It exists while its owner has work. */
struct weft_work_lane {
	struct weft_list link, queue;
	const void *owner;
	unsigned int queued, running;
};

/* @wanted is how many threads the lanes could use together. */
struct weft_work_pool {
	pthread_mutex_t lock;
	pthread_cond_t more;
	struct weft_list lanes;
	cpu_set_t cpus;
	bool stopping;
	unsigned int count, wanted, lane_limit;
	pthread_t threads[MAX_WORK_THREADS];
};

struct weft_work_pool *weft_work_pool_new(const cpu_set_t *cpus)
{
	struct weft_work_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->more, NULL);
	weft_list_init(&pool->lanes);
	pool->cpus = *cpus;
	/* Several even on one CPU, so that one long computation does not hold up every other. */
	pool->lane_limit = min(max(CPU_COUNT(cpus), 4), MAX_LANE_THREADS);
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

static struct weft_work_lane *lane_of(struct weft_work_pool *pool, const void *owner)
{
	struct weft_work_lane *lane;

	weft_list_for_each(lane, &pool->lanes, link) {
		if (lane->owner == owner)
			return lane;
	}
	lane = calloc(1, sizeof(*lane));
	if (!lane)
		return NULL;
	lane->owner = owner;
	weft_list_init(&lane->queue);
	weft_list_add(&lane->link, &pool->lanes);
	return lane;
}

/* One piece of work has been taken off its counts. */
static void lane_shrank(struct weft_work_pool *pool, struct weft_work_lane *lane)
{
	pool->wanted -= lane->queued + lane->running < pool->lane_limit;
	if (lane->queued || lane->running)
		return;
	weft_list_del(&lane->link);
	free(lane);
}

static struct weft_work *take_work(struct weft_work_pool *pool)
{
	struct weft_work_lane *lane;
	struct weft_work *work;

	weft_list_for_each(lane, &pool->lanes, link) {
		if (!lane->queued || lane->running == pool->lane_limit)
			continue;
		work = weft_list_first(&lane->queue, struct weft_work, link);
		weft_list_del(&work->link);
		lane->queued--;
		lane->running++;
		weft_list_del(&lane->link);
		weft_list_add_tail(&lane->link, &pool->lanes);
		return work;
	}
	return NULL;
}

static void *work_main(void *arg)
{
	struct weft_work_pool *pool = arg;
	struct weft_work *work;

	sched_setaffinity(0, sizeof(pool->cpus), &pool->cpus);
	/* A batch thread does not preempt an event loop when it wakes. Both are per thread. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);

	pthread_mutex_lock(&pool->lock);
	while ((work = take_work(pool)) || !pool->stopping) {
		struct weft_work_lane *lane;

		if (!work) {
			pthread_cond_wait(&pool->more, &pool->lock);
			continue;
		}
		lane = work->lane;
		pthread_mutex_unlock(&pool->lock);
		run_work(work);
		pthread_mutex_lock(&pool->lock);
		lane->running--;
		lane_shrank(pool, lane);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static bool unqueue(struct weft_work_pool *pool, struct weft_work *work)
{
	if (weft_list_empty(&work->link))
		return false;
	weft_list_del(&work->link);
	work->lane->queued--;
	lane_shrank(pool, work->lane);
	return true;
}

static int enqueue(struct weft_work_pool *pool, struct weft_work *work)
{
	struct weft_work_lane *lane = lane_of(pool, work->owner);
	int err = 0;

	if (!lane)
		return -ENOMEM;
	work->lane = lane;
	weft_list_add_tail(&work->link, &lane->queue);
	pool->wanted += lane->queued++ + lane->running < pool->lane_limit;
	if (pool->count < min(pool->wanted, (unsigned int)MAX_WORK_THREADS)) {
		err = pthread_create(&pool->threads[pool->count], NULL, work_main, pool);
		pool->count += !err;
	}
	/* If there are any threads, they will get to it. */
	if (!pool->count) {
		unqueue(pool, work);
		return -err;
	}
	pthread_cond_signal(&pool->more);
	return 0;
}

int weft_work_submit(struct weft_work *work)
{
	struct weft_work_pool *pool = weft_thread_self->runtime->work;
	int err;

	work->origin = weft_thread_self;
	work->reply.deliver = deliver_reply;
	weft_list_init(&work->link);

	pthread_mutex_lock(&pool->lock);
	err = pool->stopping ? -ESHUTDOWN : enqueue(pool, work);
	pthread_mutex_unlock(&pool->lock);
	return err;
}

bool weft_work_cancel(struct weft_work *work)
{
	struct weft_work_pool *pool = work->origin->runtime->work;
	bool queued;

	pthread_mutex_lock(&pool->lock);
	queued = unqueue(pool, work);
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
