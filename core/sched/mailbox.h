/*
 * A mailbox: any number of threads push, and its one owner takes and sleeps.
 *
 * A push is a compare-and-swap on an intrusive stack, so it cannot fail or wait for a stalled
 * producer. The owner takes the whole stack at once, which rules out ABA, and reverses it.
 * tests/sched/mailbox.pml models the sleep and wake protocol.
 */
#ifndef WEFT_SCHED_MAILBOX_H
#define WEFT_SCHED_MAILBOX_H

#include <ck_stack.h>
#include <weft/thread.h>

#include "arch.h"
#include "lib/sanitizer.h"

/* Producers write it, so it shares its cache line with nothing. */
struct weft_mailbox {
	ck_stack_t stack;
	unsigned int asleep;
} __attribute__((aligned(ARCH_CACHE_LINE)));

/*
 * Pushes the messages that are linked from @newest to @oldest, all at once. Returns true if the caller
 * must wake the owner; of several producers, only one is told to.
 */
static inline bool mailbox_push_all(struct weft_mailbox *box, struct weft_message *newest,
				    struct weft_message *oldest)
{
	ck_stack_entry_t *entry = (ck_stack_entry_t *)oldest, *head;

	/* ck_stack_push_upmc(), but with a release fence: its own orders stores alone. */
	head = ck_pr_load_ptr(&box->stack.head);
	do {
		entry->next = head;
		tsan_release(box);
		/* Pairs with the fence in mailbox_take(): the owner sees the whole message. */
		ck_pr_fence_release();
	} while (!ck_pr_cas_ptr_value(&box->stack.head, head, newest, &head));

	/* Pairs with the fence in mailbox_sleep(): it sees our message, or we see it asleep. */
	ck_pr_fence_atomic_load();
	if (!ck_pr_load_uint(&box->asleep) || !ck_pr_fas_uint(&box->asleep, 0))
		return false;
	/* Pairs with the first fence in mailbox_sleep(): we see the means to wake the owner. */
	ck_pr_fence_acquire();
	tsan_acquire(&box->asleep);
	return true;
}

static inline bool mailbox_push(struct weft_mailbox *box, struct weft_message *message)
{
	return mailbox_push_all(box, message, message);
}

static inline bool mailbox_empty(struct weft_mailbox *box)
{
	return !ck_pr_load_ptr(&box->stack.head);
}

/* Returns every message, the oldest first. */
static inline struct weft_message *mailbox_take(struct weft_mailbox *box)
{
	ck_stack_entry_t *entry, *next, *oldest = NULL;

	if (mailbox_empty(box))
		return NULL;
	entry = ck_stack_batch_pop_upmc(&box->stack);
	/* Pairs with the release fence in mailbox_push_all(). */
	ck_pr_fence_acquire();
	tsan_acquire(box);
	for (; entry; entry = next) {
		next = entry->next;
		entry->next = oldest;
		oldest = entry;
	}
	return (struct weft_message *)oldest;
}

/* Returns true if the owner may sleep. Either way it calls mailbox_awake() next. */
static inline bool mailbox_sleep(struct weft_mailbox *box)
{
	tsan_release(&box->asleep);
	ck_pr_fence_release();
	/* An exchange, because on x86 that is a cheaper full fence than mfence. */
	ck_pr_fas_uint(&box->asleep, 1);
	/* Pairs with the second fence in mailbox_push_all(). */
	ck_pr_fence_atomic_load();
	return mailbox_empty(box);
}

static inline void mailbox_awake(struct weft_mailbox *box)
{
	ck_pr_store_uint(&box->asleep, 0);
}

#endif
