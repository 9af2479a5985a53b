/* Grace periods on Concurrency Kit's epochs, with a timer for what a thread that goes idle has left. */
#include "store/grace.h"

#include <stdlib.h>
#include <weft/clock.h>
#include <weft/thread.h>

#include "lib/compiler.h"
#include "lib/sanitizer.h"

#define RETRY_NS (10 * WEFT_MSEC)

/* The epoch keeps its records in a list for good, so none is ever freed. */
struct reader {
	ck_epoch_record_t record;
	struct weft_timer retry;
};

static _Alignas(64) ck_epoch_t epoch;
static __thread struct reader *self;

static __attribute__((constructor)) void init_epoch(void)
{
	ck_epoch_init(&epoch);
}

static void reclaim(struct weft_timer *retry)
{
	ck_epoch_poll(&self->record);
	if (self->record.n_pending && weft_thread_self && !weft_timer_pending(retry))
		weft_timer_start(weft_thread_io(weft_thread_self), retry, weft_now() + RETRY_NS);
}

bool grace_enter(void)
{
	if (!self) {
		self = aligned_alloc(_Alignof(struct reader), sizeof(*self));
		if (!self)
			return false;
		weft_timer_init(&self->retry, reclaim);
		ck_epoch_register(&epoch, &self->record, NULL);
	}
	ck_epoch_begin(&self->record, NULL);
	return true;
}

void grace_leave(void)
{
	tsan_release(&epoch);
	ck_epoch_end(&self->record, NULL);
	if (self->record.n_pending)
		reclaim(&self->retry);
}

static void free_entry(ck_epoch_entry_t *link)
{
	struct grace_entry *entry = container_of(link, struct grace_entry, link);

	/* Pairs with the release in grace_leave(): the sections that saw it are over. */
	tsan_acquire(&epoch);
	entry->free(entry);
}

void grace_retire(struct grace_entry *entry, void (*free)(struct grace_entry *entry))
{
	entry->free = free;
	ck_epoch_call(&self->record, &entry->link, free_entry);
}
