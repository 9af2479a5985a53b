/* Counting the references to an object that threads share. */
#include "lib/ref.h"

#include <stddef.h>

void *ref_get(void *object)
{
	struct ref *ref = object;

	if (ref)
		__atomic_add_fetch(&ref->count, 1, __ATOMIC_RELAXED);
	return object;
}

void ref_put(void *object)
{
	struct ref *ref = object;

	/* Whoever destroys it sees all that the others did before they let go. */
	if (ref && !__atomic_sub_fetch(&ref->count, 1, __ATOMIC_ACQ_REL))
		ref->destroy(object);
}

void *slot_acquire(ck_epoch_record_t *reader, void *slot)
{
	void *object;

	slot_read_begin(reader);
	object = ref_get(__atomic_load_n((void **)slot, __ATOMIC_ACQUIRE));
	slot_read_end(reader);
	return object;
}
