/*
 * Background threads for long computations, started when needed and ended when idle.
 *
 * Each owner has a lane. A lane's first piece of work gets a thread at once, whatever the others are
 * doing, and a few more do while threads are plentiful. Work that polls and turns out to be long
 * then needs a turn, of which there is one for each CPU, and these go round the lanes. So neither
 * short work nor an event loop competes with more than that many long computations.
 *
 * Prompt work has a pool of its own, whose threads keep an event loop's priority. A thread cannot get
 * that back, so one that has given it up for long work ends when it has no more to do.
 *
 * All is under one lock: work takes milliseconds, and any free thread should take it.
 */
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "sched/internal.h"

#define MAX_THREADS 1024
/* Past this many, a thread goes only to a lane that has none. */
#define PLENTY_OF_THREADS 128
#define MAX_LANE_THREADS 32
/* Four of them then weigh about as much as one event loop. */
#define NICENESS 6
#define LOWEST_PRIORITY 19
#define TURN_NS (4 * WEFT_MSEC)
/* A thread's end gives back its stack and the allocator's caches. */
#define IDLE_SECONDS 2
/* SQLite 3.40 recurses once for each NOT in a full-text query, which takes up to 40 MiB. */
#define STACK_SIZE (96 * MIB)
/* Long work keeps the top of the stack, and gives back this much below that. */
#define STACK_KEPT (256 * KIB)
#define STACK_TRIMMED (80 * MIB)

/**
 * struct weft_work_lane - it exists while its owner has work
 * @queue:   work that has no thread yet
 * @parked:  workers that wait for a turn; while there are any, it is in the pool's line by @in_line
 * @running: how many threads it has
 */
struct weft_work_lane {
	struct weft_list link, queue, parked, in_line;
	const void *owner;
	unsigned int running;
};

/**
 * struct weft_worker - one background thread
 * @link:     in the pool's idle list, or its lane's parked list
 * @called:   posted once by whoever takes it off the idle list. That is done without the lock, for which
 *            it would otherwise wake only to wait.
 * @began:    its CPU clock when @work began; for work with no reply, when that first polled, or 0
 * @turn_end: when its next poll is to do more than look for a cancellation
 * @lowered:  it has less priority than an event loop; if it has @sunk, the least that there is
 */
struct weft_worker {
	struct weft_work_pool *pool;
	struct weft_list link;
	struct weft_work *work;
	pthread_cond_t wake;
	sem_t called;
	pthread_t pthread;
	uint64_t began, turn_end;
	bool has_turn, lowered, sunk, again;
};

/**
 * struct weft_work_pool
 * @count: its threads, of which @busy have work
 * @turns: those that nobody has
 * @ended: the last thread to end, which the next one joins
 */
struct weft_work_pool {
	pthread_mutex_t lock;
	pthread_cond_t emptied;
	struct weft_list lanes, line, idle;
	struct weft_runtime *runtime;
	bool prompt, stopping;
	int priority;
	unsigned int count, busy, turns, lane_limit;
	struct weft_worker *ended;
};

static __thread struct weft_worker *worker_self;

struct weft_work_pool *weft_work_pool_new(struct weft_runtime *runtime, bool prompt)
{
	const cpu_set_t *cpus = &runtime->cpus;
	struct weft_work_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->emptied, NULL);
	weft_list_init(&pool->lanes);
	weft_list_init(&pool->line);
	weft_list_init(&pool->idle);
	pool->runtime = runtime;
	pool->prompt = prompt;
	pool->priority = getpriority(PRIO_PROCESS, 0);
	pool->turns = CPU_COUNT(cpus);
	/* Several even on one CPU, so that one long computation does not hold up every other. */
	pool->lane_limit = min(max(CPU_COUNT(cpus), 4), MAX_LANE_THREADS);
	return pool;
}

/* Lanes and turns; all with the lock held. */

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
	weft_list_init(&lane->parked);
	weft_list_init(&lane->in_line);
	weft_list_add_tail(&lane->link, &pool->lanes);
	return lane;
}

static void free_lane_if_empty(struct weft_work_lane *lane)
{
	if (lane->running || !weft_list_empty(&lane->queue))
		return;
	weft_list_del(&lane->link);
	free(lane);
}

static bool may_start(const struct weft_work_pool *pool, const struct weft_work_lane *lane)
{
	return !weft_list_empty(&lane->queue) &&
	       (!lane->running ||
		(lane->running < pool->lane_limit && pool->busy < PLENTY_OF_THREADS));
}

static void assign(struct weft_worker *worker, struct weft_work_lane *lane)
{
	worker->work = weft_list_first(&lane->queue, struct weft_work, link);
	worker->work->worker = worker;
	weft_list_del(&worker->work->link);
	worker->pool->busy++;
	lane->running++;
	weft_list_del(&lane->link);
	weft_list_add_tail(&lane->link, &worker->pool->lanes);
}

/* The lane with the fewest threads, and of those the one that was served longest ago. */
static struct weft_work_lane *neediest_lane(struct weft_work_pool *pool)
{
	struct weft_work_lane *lane, *best = NULL;

	weft_list_for_each(lane, &pool->lanes, link) {
		if (may_start(pool, lane) && (!best || lane->running < best->running))
			best = lane;
	}
	return best;
}

static void unpark(struct weft_worker *worker)
{
	struct weft_work_lane *lane = worker->work->lane;

	weft_list_del(&worker->link);
	if (weft_list_empty(&lane->parked))
		weft_list_del(&lane->in_line);
	pthread_cond_signal(&worker->wake);
}

static void deal_turns(struct weft_work_pool *pool)
{
	for (; pool->turns && !weft_list_empty(&pool->line); pool->turns--) {
		struct weft_work_lane *lane =
			weft_list_first(&pool->line, struct weft_work_lane, in_line);
		struct weft_worker *worker =
			weft_list_first(&lane->parked, struct weft_worker, link);

		weft_list_del(&lane->in_line);
		weft_list_add_tail(&lane->in_line, &pool->line);
		worker->has_turn = true;
		unpark(worker);
	}
}

static void give_up_turn(struct weft_worker *worker)
{
	worker->pool->turns += worker->has_turn;
	worker->has_turn = false;
	deal_turns(worker->pool);
}

static void wait_for_turn(struct weft_worker *worker)
{
	struct weft_work_lane *lane = worker->work->lane;
	struct weft_work_pool *pool = worker->pool;

	if (weft_list_empty(&lane->parked))
		weft_list_add_tail(&lane->in_line, &pool->line);
	weft_list_add_tail(&worker->link, &lane->parked);
	give_up_turn(worker);
	while (!weft_list_empty(&worker->link))
		pthread_cond_wait(&worker->wake, &pool->lock);
}

/* What the submitting thread hears. */

static void deliver_report(struct weft_message *message)
{
	struct weft_work *work = container_of(message, struct weft_work, report);

	work->cpu_ns = __atomic_load_n(&work->used_ns, __ATOMIC_RELAXED);
	/* Pairs with report_progress(): the mailbox is done with the message before its next use. */
	__atomic_store_n(&work->reporting, false, __ATOMIC_RELEASE);
	work->progress(work);
}

static void deliver_reply(struct weft_message *message)
{
	struct weft_work *work = container_of(message, struct weft_work, reply);

	work->cpu_ns = work->used_ns;
	work->done(work);
}

/* A background thread. */

/* A batch thread does not preempt an event loop when it wakes. Both are per thread. */
static void lower_priority(struct weft_worker *worker)
{
	if (worker->lowered)
		return;
	worker->lowered = true;
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, worker->pool->priority + NICENESS);
}

static void count_cpu_time(struct weft_worker *worker)
{
	__atomic_store_n(&worker->work->used_ns,
			 weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - worker->began,
			 __ATOMIC_RELAXED);
}

static void report_progress(struct weft_worker *worker)
{
	struct weft_work *work = worker->work;

	count_cpu_time(worker);
	if (work->progress && !__atomic_exchange_n(&work->reporting, true, __ATOMIC_ACQUIRE))
		weft_thread_post(work->origin, &work->report);
}

static bool is_cancelled(const struct weft_work *work)
{
	return __atomic_load_n(&work->cancelled, __ATOMIC_RELAXED);
}

bool weft_work_poll(void)
{
	struct weft_worker *worker = worker_self;
	uint64_t used;

	if (!worker)
		return true;
	if (weft_now() < worker->turn_end)
		return !is_cancelled(worker->work);
	if (!worker->began)
		worker->began = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);
	report_progress(worker);
	used = worker->work->used_ns;
	if (used >= TURN_NS)
		lower_priority(worker);
	pthread_mutex_lock(&worker->pool->lock);
	/* Short work that only had to wait for a core needs no turn. */
	if (used >= TURN_NS && !is_cancelled(worker->work))
		wait_for_turn(worker);
	pthread_mutex_unlock(&worker->pool->lock);
	worker->turn_end = weft_now() + TURN_NS;
	return !is_cancelled(worker->work);
}

void weft_work_again(void)
{
	worker_self->again = true;
}

/* Whoever has the lock may be waiting for the allocator's, which the interrupted code may hold. */
void weft_work_step_aside(void)
{
	struct weft_worker *worker = worker_self;

	if (!worker)
		return;
	lower_priority(worker);
	if (pthread_mutex_trylock(&worker->pool->lock))
		return;
	give_up_turn(worker);
	pthread_mutex_unlock(&worker->pool->lock);
}

void weft_work_sink(void)
{
	if (!worker_self)
		return;
	worker_self->sunk = true;
	setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
}

/* Pages of a stack are charged to nobody, and others' work may keep this thread for ever. */
static void trim_stack(void)
{
	char *here = __builtin_frame_address(0),
	     *end = here - (uintptr_t)here % STACK_KEPT - STACK_KEPT;

	madvise(end - STACK_TRIMMED, STACK_TRIMMED, MADV_DONTNEED);
}

/* It drops the lock meanwhile. */
static void run_work(struct weft_worker *worker)
{
	struct weft_work_pool *pool = worker->pool;
	struct weft_work *work = worker->work;
	struct weft_work_lane *lane = work->lane;
	bool replies = work->done;
	uint64_t long_at = weft_now() + TURN_NS;

	pthread_mutex_unlock(&pool->lock);
	worker->again = false;
	worker->began = replies ? weft_clock_read(CLOCK_THREAD_CPUTIME_ID) : 0;
	worker->turn_end = long_at;
	work->run(work);
	if (weft_now() > long_at)
		trim_stack();
	if (replies)
		count_cpu_time(worker);

	pthread_mutex_lock(&pool->lock);
	give_up_turn(worker);
	worker->work = NULL;
	if (worker->again) {
		work->lane = lane;
		weft_list_add_tail(&work->link, &lane->queue);
	}
	pool->busy--;
	lane->running--;
	free_lane_if_empty(lane);
	if (!replies)
		return;
	work->worker = NULL;
	/* Not under the lock, which the thread that this wakes may want at once. */
	pthread_mutex_unlock(&pool->lock);
	weft_thread_post(work->origin, &work->reply);
	pthread_mutex_lock(&pool->lock);
}

/* With the lock held. Return: false if the thread is to end. */
static bool find_work(struct weft_worker *worker)
{
	struct weft_work_pool *pool = worker->pool;
	struct weft_work_lane *lane = neediest_lane(pool);
	struct timespec deadline;
	bool called;

	/* One that has sunk takes only what would otherwise have no thread. */
	if (lane && !(worker->sunk && lane->running)) {
		assign(worker, lane);
		return true;
	}
	if (pool->stopping || worker->sunk || (pool->prompt && worker->lowered))
		return false;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += IDLE_SECONDS;
	weft_list_add(&worker->link, &pool->idle);
	pthread_mutex_unlock(&pool->lock);
	called = !sem_clockwait(&worker->called, CLOCK_MONOTONIC, &deadline);
	pthread_mutex_lock(&pool->lock);
	while (!called && weft_list_empty(&worker->link)) {
		pthread_mutex_unlock(&pool->lock);
		called = !sem_wait(&worker->called);
		pthread_mutex_lock(&pool->lock);
	}
	weft_list_del(&worker->link);
	return worker->work;
}

static void join(struct weft_worker *worker)
{
	if (!worker)
		return;
	pthread_join(worker->pthread, NULL);
	pthread_cond_destroy(&worker->wake);
	sem_destroy(&worker->called);
	free(worker);
}

static void *work_main(void *arg)
{
	struct weft_worker *worker = arg, *previous;
	struct weft_work_pool *pool = worker->pool;
	int priority;

	worker_self = worker;
	pthread_setname_np(pthread_self(), "weft-work");
	sched_setaffinity(0, sizeof(pool->runtime->cpus), &pool->runtime->cpus);
	/* It begins with the priority of the thread that started it. */
	priority = getpriority(PRIO_PROCESS, 0);
	worker->sunk = priority > pool->priority + NICENESS;
	if (!pool->prompt || priority > pool->priority)
		lower_priority(worker);

	pthread_mutex_lock(&pool->lock);
	do
		run_work(worker);
	while (find_work(worker));
	previous = pool->ended;
	pool->ended = worker;
	if (!--pool->count)
		pthread_cond_signal(&pool->emptied);
	pthread_mutex_unlock(&pool->lock);
	join(previous);
	return NULL;
}

/* Submitting. */

/* With the lock held, which the new thread waits for. Return: NULL with errno set. */
static struct weft_worker *start_worker(struct weft_work_pool *pool)
{
	struct weft_worker *worker = calloc(1, sizeof(*worker));
	pthread_attr_t attributes;
	int err;

	if (!worker)
		return NULL;
	worker->pool = pool;
	weft_list_init(&worker->link);
	pthread_cond_init(&worker->wake, NULL);
	sem_init(&worker->called, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	err = pthread_create(&worker->pthread, &attributes, work_main, worker);
	pthread_attr_destroy(&attributes);
	if (err) {
		free(worker);
		errno = err;
		return NULL;
	}
	pool->count++;
	return worker;
}

static bool unqueue(struct weft_work *work)
{
	if (weft_list_empty(&work->link))
		return false;
	weft_list_del(&work->link);
	free_lane_if_empty(work->lane);
	return true;
}

/* If it gives the work to an idle worker, it sets *@idle to that, which is yet to be called. */
static int enqueue(struct weft_work_pool *pool, struct weft_work *work, struct weft_worker **idle)
{
	struct weft_work_lane *lane = lane_of(pool, work->owner);
	struct weft_worker *worker = NULL;
	int err;

	if (!lane)
		return -ENOMEM;
	work->lane = lane;
	weft_list_add_tail(&work->link, &lane->queue);
	if (!may_start(pool, lane))
		return 0;
	if (!weft_list_empty(&pool->idle))
		worker = *idle = weft_list_first(&pool->idle, struct weft_worker, link);
	else if (pool->count < MAX_THREADS)
		worker = start_worker(pool);
	if (worker) {
		weft_list_del(&worker->link);
		assign(worker, lane);
	}
	/* If there are any threads, they will get to it. */
	if (pool->count)
		return 0;
	err = -errno;
	unqueue(work);
	return err;
}

static struct weft_work_pool *pool_of(const struct weft_runtime *runtime,
				      const struct weft_work *work)
{
	return work->prompt ? runtime->prompt_work : runtime->work;
}

int weft_work_submit(struct weft_work *work)
{
	struct weft_worker *idle = NULL;
	struct weft_work_pool *pool;
	int err;

	if (work->done || !worker_self)
		expect_runtime_thread();
	pool = pool_of(worker_self ? worker_self->pool->runtime : weft_thread_self->runtime, work);
	work->origin = weft_thread_self;
	work->worker = NULL;
	work->reply.deliver = deliver_reply;
	work->report.deliver = deliver_report;
	work->reporting = work->cancelled = false;
	weft_list_init(&work->link);

	pthread_mutex_lock(&pool->lock);
	err = pool->stopping ? -ESHUTDOWN : enqueue(pool, work, &idle);
	pthread_mutex_unlock(&pool->lock);
	if (idle)
		sem_post(&idle->called);
	return err;
}

bool weft_work_cancel(struct weft_work *work)
{
	struct weft_work_pool *pool = pool_of(work->origin->runtime, work);
	bool queued;

	expect_thread(work->origin);
	pthread_mutex_lock(&pool->lock);
	queued = unqueue(work);
	__atomic_store_n(&work->cancelled, true, __ATOMIC_RELAXED);
	if (work->worker && !weft_list_empty(&work->worker->link))
		unpark(work->worker);
	pthread_mutex_unlock(&pool->lock);
	return queued;
}

/* Finishes what is queued. */
void weft_work_pool_stop(struct weft_work_pool *pool)
{
	struct weft_worker *worker;

	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	while (!weft_list_empty(&pool->idle)) {
		worker = weft_list_first(&pool->idle, struct weft_worker, link);
		weft_list_del(&worker->link);
		sem_post(&worker->called);
	}
	while (pool->count)
		pthread_cond_wait(&pool->emptied, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
	join(pool->ended);
	pool->ended = NULL;
}

void weft_work_pool_free(struct weft_work_pool *pool)
{
	if (!pool)
		return;
	pthread_cond_destroy(&pool->emptied);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
