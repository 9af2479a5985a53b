/* The thread that empties the log's queues, and when it sleeps. */
#include "host/observe/log_writer.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "host/observe/log_output.h"
#include "host/observe/log_queue.h"
#include "lib/counter.h"

/*
 * While lines keep coming, the writer looks for them by the clock, and no thread has to wake it. It
 * sleeps for good only after this many naps in a row have brought none.
 */
#define NAP_NS (5 * WEFT_MSEC)
#define EMPTY_NAPS 20U
#define STOP_PATIENCE_S 2

/* The last of @queues is the shared one. @format and @stopping are atomic. */
static struct {
	struct log_queue *queues;
	size_t count;
	enum log_format format;
	bool stopping;

	_Alignas(ARCH_CACHE_LINE) sem_t wake;
	pthread_t thread;
	struct log_output output;
} writer;

static __thread struct log_queue *own_queue;

static void queue_line(const struct log_line *line)
{
	if (log_queue_push(own_queue ?: &writer.queues[writer.count - 1], line,
			   counter_read(&writer.format)))
		sem_post(&writer.wake);
}

void log_use_own_queue(unsigned int index)
{
	own_queue = &writer.queues[index];
}

void log_set_format(enum log_format format)
{
	counter_set(&writer.format, format);
}

static uint64_t dropped_by_queues(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < writer.count; i++)
		sum += counter_read(&writer.queues[i].dropped);
	return sum;
}

uint64_t log_dropped(void)
{
	return dropped_by_queues() + counter_read(&writer.output.failed);
}

/*
 * A line that is stamped after the round has begun is left for the next. It may be the effect of
 * another thread's line, which came just after that thread's queue was emptied.
 *
 * Return: whether there were any lines.
 */
static bool hold_round(struct log_record **left, bool is_last)
{
	uint64_t began = is_last ? WEFT_NEVER : weft_now();
	struct log_record *record = log_queues_take(writer.queues, writer.count, *left);
	bool any = record;

	for (; record && record->queued_at < began; record = log_record_free(record))
		log_output_add(&writer.output, record->format, record->unix_ns, &record->line);
	*left = record;
	log_output_flush(&writer.output);
	log_queues_end_round(writer.queues, writer.count);
	return any;
}

static void wait_until(uint64_t deadline)
{
	struct timespec until = { (time_t)(deadline / WEFT_SEC), (long)(deadline % WEFT_SEC) };

	if (deadline == WEFT_NEVER)
		sem_wait(&writer.wake);
	else
		sem_clockwait(&writer.wake, CLOCK_MONOTONIC, &until);
}

static void sleep_until_woken(uint64_t deadline)
{
	bool all_empty = true;

	for (size_t i = 0; i < writer.count; i++)
		all_empty &= mailbox_sleep(&writer.queues[i].mailbox);
	if (all_empty)
		wait_until(deadline);
	for (size_t i = 0; i < writer.count; i++)
		mailbox_awake(&writer.queues[i].mailbox);
}

static void *writer_main(void *unused)
{
	unsigned int empty_naps = EMPTY_NAPS;
	struct log_record *left = NULL;

	pthread_setname_np(pthread_self(), "weft-log");
	for (;;) {
		bool stopping = __atomic_load_n(&writer.stopping, __ATOMIC_ACQUIRE);
		uint64_t nap_end = weft_now() + NAP_NS, report_at;

		empty_naps = hold_round(&left, stopping) ? 0 : min(empty_naps + 1, EMPTY_NAPS);
		report_at = log_output_report(&writer.output, counter_read(&writer.format),
					      dropped_by_queues(), stopping);
		if (stopping)
			break;
		if (empty_naps < EMPTY_NAPS)
			wait_until(nap_end);
		else
			sleep_until_woken(report_at);
	}
	log_output_end(&writer.output);
	return NULL;
}

int log_start(unsigned int threads)
{
	size_t size = (threads + 1) * sizeof(*writer.queues);
	int err;

	/* These are never freed, as a writer that nobody reads from may outlast log_stop(). */
	writer.queues = aligned_alloc(_Alignof(struct log_queue), size);
	if (!writer.queues)
		return -ENOMEM;
	memset(writer.queues, 0, size);
	writer.count = threads + 1;
	log_set_format(LOG_PLAIN);
	log_output_init(&writer.output);
	sem_init(&writer.wake, 0, 0);
	err = pthread_create(&writer.thread, NULL, writer_main, NULL);
	if (!err)
		log_set_sink(queue_line);
	return -err;
}

void log_stop(void)
{
	struct timespec deadline;

	__atomic_store_n(&writer.stopping, true, __ATOMIC_RELEASE);
	sem_post(&writer.wake);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += STOP_PATIENCE_S;
	pthread_timedjoin_np(writer.thread, NULL, &deadline);
}
