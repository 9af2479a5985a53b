/*
 * Read-mostly objects that threads share, such as routes, settings and compiled code.
 *
 * One thread publishes an object in a slot, and any thread may take a reference from there. A
 * reader keeps its reference and only compares the slot with it, so the request path writes nothing
 * that is shared. Each object begins with a &struct ref.
 */
#ifndef WEFT_LIB_REF_H
#define WEFT_LIB_REF_H

#include <ck_epoch.h>

#include "lib/sanitizer.h"

struct ref {
	unsigned int count;
	void (*destroy)(void *object);
};

static inline void ref_init(struct ref *ref, void (*destroy)(void *object))
{
	*ref = (struct ref){ .count = 1, .destroy = destroy };
}

/* Both ignore NULL. */
void *ref_get(void *object);
void ref_put(void *object);

/* What a slot holds now. The pointer may be compared, but only its publisher may follow it. */
#define slot_peek(slot) __atomic_load_n(slot, __ATOMIC_RELAXED)

/*
 * Publishes @object, whose reference passes to the slot. The caller must not drop the reference that
 * it gets back before a slot_wait_for_readers().
 */
#define slot_replace(slot, object) __atomic_exchange_n(slot, object, __ATOMIC_SEQ_CST)

/* Between these, what a slot held stays alive without a reference. They may be nested. */
static inline void slot_read_begin(ck_epoch_record_t *reader)
{
	ck_epoch_begin(reader, NULL);
}

static inline void slot_read_end(ck_epoch_record_t *reader)
{
	/* The epoch's ordering is in assembly, which the sanitizer does not see. */
	tsan_release(reader->global);
	ck_epoch_end(reader, NULL);
}

/** slot_acquire() - a reference to what @slot, the address of a pointer, holds; or NULL */
void *slot_acquire(ck_epoch_record_t *reader, void *slot);

/** slot_wait_for_readers() - Context: it may spin, so not a thread that serves requests */
static inline void slot_wait_for_readers(ck_epoch_t *epoch)
{
	ck_epoch_synchronize_wait(epoch, NULL, NULL);
	tsan_acquire(epoch);
}

#endif
