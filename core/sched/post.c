/* Posting messages to a thread's mailbox, one at a time or in batches. */
#include <errno.h>
#include <stdlib.h>

#include "lib/counter.h"
#include "sched/expect.h"
#include "sched/internal.h"

void weft_thread_post(struct weft_thread *thread, struct weft_message *message)
{
	if (weft_thread_self)
		counter_add(&weft_thread_self->outbox.posted, 1);
	if (mailbox_push(&thread->mailbox, message))
		weft_io_wake(thread->io);
}

uint64_t weft_thread_post_batched(struct weft_thread *thread, struct weft_message *message)
{
	struct weft_outbox *outbox = &weft_thread_self->outbox;
	struct weft_bundle *bundle = &outbox->bundles[thread->index];

	weft_expect(!weft_thread_self->dedicated && !thread->dedicated &&
			    weft_thread_self->runtime == thread->runtime,
		    "a shared thread, for another of its runtime");
	if (!bundle->newest) {
		bundle->oldest = message;
		bundle->next = outbox->filled;
		outbox->filled = bundle;
	}
	message->next = bundle->newest;
	bundle->newest = message;
	counter_add(&outbox->posted, 1);
	return outbox->serial;
}

bool weft_thread_still_holds(uint64_t ticket)
{
	return ticket == weft_thread_self->outbox.serial;
}

void weft_thread_send_batches(void)
{
	struct weft_thread *thread = weft_thread_self;
	struct weft_outbox *outbox = &thread->outbox;

	for (struct weft_bundle *bundle = outbox->filled; bundle; bundle = bundle->next) {
		struct weft_thread *receiver = thread->runtime->threads[bundle - outbox->bundles];

		if (mailbox_push_all(&receiver->mailbox, bundle->newest, bundle->oldest))
			weft_io_wake(receiver->io);
		bundle->newest = NULL;
	}
	outbox->filled = NULL;
	outbox->serial++;
}

uint64_t weft_thread_messages_posted(const struct weft_thread *thread)
{
	return counter_read(&thread->outbox.posted);
}

int weft_outbox_init(struct weft_thread *thread)
{
	struct weft_outbox *outbox = &thread->outbox;

	if (thread->dedicated)
		return 0;
	outbox->serial = 1;
	outbox->bundles = calloc(thread->runtime->config.threads, sizeof(*outbox->bundles));
	return outbox->bundles ? 0 : -ENOMEM;
}
