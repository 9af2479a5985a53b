/*
 * Freeing what other threads may still be reading, with no wait for them. For any thread that
 * lasts as long as the process.
 *
 * Readers work inside a section, which must be short and have no preemption point. What has been
 * made unreachable is retired, and is freed once every section that could have seen it has ended.
 */
#ifndef WEFT_STORE_GRACE_H
#define WEFT_STORE_GRACE_H

#include <ck_epoch.h>
#include <stdbool.h>

/* A member of each object that can be retired. */
struct grace_entry {
	ck_epoch_entry_t link;
	void (*free)(struct grace_entry *entry);
};

/** grace_enter() - begin a section; false without memory, which only a thread's first can lack */
bool grace_enter(void);

/** grace_leave() - end it, and free what this thread has retired, now or in a moment */
void grace_leave(void);

/** grace_retire() - have @free called for @entry, on this thread. Context: in a section. */
void grace_retire(struct grace_entry *entry, void (*free)(struct grace_entry *entry));

#endif
