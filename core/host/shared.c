#include "host/shared.h"

#include <stddef.h>

void *shared_get(void *object)
{
	struct shared *shared = object;

	if (shared)
		__atomic_add_fetch(&shared->refs, 1, __ATOMIC_RELAXED);
	return object;
}

void shared_put(void *object)
{
	struct shared *shared = object;

	/* Whoever destroys it sees all that the others did before they let go. */
	if (shared && !__atomic_sub_fetch(&shared->refs, 1, __ATOMIC_ACQ_REL))
		shared->destroy(object);
}

void *shared_acquire(ck_epoch_record_t *reader, void *slot)
{
	void *object;

	ck_epoch_begin(reader, NULL);
	object = shared_get(__atomic_load_n((void **)slot, __ATOMIC_ACQUIRE));
	ck_epoch_end(reader, NULL);
	return object;
}
