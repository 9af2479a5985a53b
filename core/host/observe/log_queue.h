/*
 * The lines that wait to be written. Each serving thread has a queue of its own, so it writes no
 * cache line that another serving thread does; all other threads share one more.
 *
 * Any thread may push, and never waits. One thread, the writer, takes the lines of all queues in
 * rounds.
 */
#ifndef WEFT_HOST_OBSERVE_LOG_QUEUE_H
#define WEFT_HOST_OBSERVE_LOG_QUEUE_H

#include "host/config/settings.h"
#include "lib/log.h"
#include "sched/mailbox.h"

#define LOG_QUEUE_SIZE (8 * MIB)

/* A copy of a line, with its strings in @bytes. @queued_at is by the monotonic clock. */
struct log_record {
	struct weft_message message;
	struct log_queue *queue;
	size_t size;
	enum log_format format;
	uint64_t queued_at, unix_ns;
	struct log_line line;
	char bytes[];
};

/**
 * struct log_queue - all zeroes is an empty one
 * @pushed:  the bytes of all the records that it has had. This is atomic, as are the next three.
 * @dropped: how many lines it had no room for
 * @freed:   the bytes of those that the writer was done with, as of its last round
 * @round:   how many rounds have begun
 * @freeing: the writer's own count for @freed
 */
struct log_queue {
	struct weft_mailbox mailbox;
	size_t pushed;
	uint64_t dropped;

	_Alignas(ARCH_CACHE_LINE) size_t freed;
	uint64_t round;

	_Alignas(ARCH_CACHE_LINE) size_t freeing;
};

/**
 * log_queue_push() - queue a copy of @line, or count it as dropped
 *
 * A tenant's line gets in only if its waiting lines take no more room than is still free. So tenants
 * that flood the queue get equal parts of it, and always leave room for others.
 *
 * Return: true if the caller must wake the writer.
 */
bool log_queue_push(struct log_queue *queue, const struct log_line *line, enum log_format format);

/* For the writer. */

/** log_queues_take() - begin a round: merge the records of @count @queues with @older, by time */
struct log_record *log_queues_take(struct log_queue *queues, size_t count,
				   struct log_record *older);

/** log_record_free() - Return: the next one */
struct log_record *log_record_free(struct log_record *record);

/** log_queues_end_round() - make the room of the records that have been freed available again */
void log_queues_end_round(struct log_queue *queues, size_t count);

#endif
