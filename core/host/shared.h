/*
 * Read-mostly objects that threads share: routes, settings and compiled code.
 *
 * One thread publishes an object in a slot, and any thread may take a reference from there. A
 * reader keeps its reference and only compares the slot with it, so the request path writes nothing
 * that is shared. Each object begins with a &struct shared.
 */
#ifndef WEFT_HOST_SHARED_H
#define WEFT_HOST_SHARED_H

#include <ck_epoch.h>

struct shared {
	unsigned int refs;
	void (*destroy)(void *object);
};

static inline void shared_init(struct shared *shared, void (*destroy)(void *object))
{
	*shared = (struct shared){ .refs = 1, .destroy = destroy };
}

/* Both ignore NULL. */
void *shared_get(void *object);
void shared_put(void *object);

/* What a slot holds now: good for comparing, not for following. */
#define shared_peek(slot) __atomic_load_n(slot, __ATOMIC_RELAXED)

/*
 * Publishes @object, whose reference passes to the slot. The caller must not drop the reference that
 * it gets back before a shared_wait_for_readers().
 */
#define shared_replace(slot, object) __atomic_exchange_n(slot, object, __ATOMIC_SEQ_CST)

/** shared_acquire() - a reference to what @slot, the address of a pointer, holds; or NULL */
void *shared_acquire(ck_epoch_record_t *reader, void *slot);

/** shared_wait_for_readers() - Context: it may spin, so not a thread that serves requests */
static inline void shared_wait_for_readers(ck_epoch_t *epoch)
{
	ck_epoch_synchronize_wait(epoch, NULL, NULL);
}

/* A number that one thread changes and any may read. */
#define counter_read(counter) __atomic_load_n(counter, __ATOMIC_RELAXED)
#define counter_set(counter, value) __atomic_store_n(counter, value, __ATOMIC_RELAXED)
#define counter_add(counter, amount) counter_set(counter, *(counter) + (amount))

#endif
