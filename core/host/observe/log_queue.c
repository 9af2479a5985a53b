/* Admitting lines to a queue, and merging the queues. */
#include "host/observe/log_queue.h"

#include <stdlib.h>

#include "lib/counter.h"

/* The writer is done with one round's lines before it begins the next, so older ones are gone. */
static void age_share(struct log_share *share, uint64_t round)
{
	if (share->round == round)
		return;
	share->earlier_bytes = share->round + 1 == round ? share->bytes : 0;
	share->bytes = 0;
	share->round = round;
}

static bool admit(struct log_queue *queue, struct log_share *share, size_t size)
{
	/* In this order, as a count of freed bytes could otherwise be ahead of the pushed ones. */
	size_t freed = __atomic_load_n(&queue->freed, __ATOMIC_ACQUIRE);
	size_t needed = counter_read(&queue->pushed) - freed + size;

	if (!share)
		return needed <= LOG_QUEUE_SIZE;
	age_share(share, counter_read(&queue->round));
	if (needed + share->bytes + share->earlier_bytes > LOG_QUEUE_SIZE)
		return false;
	share->bytes += size;
	return true;
}

static struct log_record *record_new(struct log_queue *queue, const struct log_line *line)
{
	size_t len = min(line->text.len, LOG_MAX_MESSAGE);
	size_t tenant_size = line->tenant ? strlen(line->tenant) + 1 : 0;
	size_t size = sizeof(struct log_record) + len + tenant_size;
	struct log_record *record = admit(queue, line->share, size) ? malloc(size) : NULL;

	if (!record)
		return NULL;
	*record = (struct log_record){
		.queue = queue,
		.size = size,
		.queued_at = weft_now(),
		.unix_ns = weft_clock_read(CLOCK_REALTIME),
		.line = { .level = line->level, .request = line->request },
	};
	record->line.text = (struct weft_str){ memcpy(record->bytes, line->text.data, len), len };
	if (len < line->text.len)
		memset(record->bytes + len - 3, '.', 3);
	if (line->tenant)
		record->line.tenant = memcpy(record->bytes + len, line->tenant, tenant_size);
	return record;
}

bool log_queue_push(struct log_queue *queue, const struct log_line *line, enum log_format format)
{
	struct log_record *record = record_new(queue, line);

	if (!record) {
		__atomic_add_fetch(&queue->dropped, 1, __ATOMIC_RELAXED);
		return false;
	}
	record->format = format;
	__atomic_add_fetch(&queue->pushed, record->size, __ATOMIC_RELAXED);
	return mailbox_push(&queue->mailbox, &record->message);
}

static uint64_t time_of(struct weft_message *message)
{
	return container_of(message, struct log_record, message)->queued_at;
}

static struct weft_message *merge(struct weft_message *first, struct weft_message *second)
{
	struct weft_message *merged, **end = &merged;

	while (first && second) {
		struct weft_message **earlier = time_of(second) < time_of(first) ? &second : &first;

		*end = *earlier;
		end = &(*earlier)->next;
		*earlier = *end;
	}
	*end = first ?: second;
	return merged;
}

static struct weft_message *take(struct log_queue *queues, size_t count)
{
	if (count > 1)
		return merge(take(queues, count / 2), take(queues + count / 2, count - count / 2));
	counter_add(&queues->round, 1);
	return mailbox_take(&queues->mailbox);
}

struct log_record *log_queues_take(struct log_queue *queues, size_t count, struct log_record *older)
{
	return (struct log_record *)merge((struct weft_message *)older, take(queues, count));
}

struct log_record *log_record_free(struct log_record *record)
{
	struct log_record *next = (struct log_record *)record->message.next;

	record->queue->freeing += record->size;
	free(record);
	return next;
}

void log_queues_end_round(struct log_queue *queues, size_t count)
{
	/* Pairs with admit(). */
	for (struct log_queue *queue = queues; queue < queues + count; queue++)
		__atomic_store_n(&queue->freed, queue->freeing, __ATOMIC_RELEASE);
}
