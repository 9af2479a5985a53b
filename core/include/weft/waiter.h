/*
 * The table behind Atomics.wait, waitAsync and notify. Any thread may use it at any time.
 *
 * It is sharded by address. A shard's lock is held only for list operations, and never across a
 * point where an agent can be set aside. Waiters on one address are woken oldest first.
 */
#ifndef WEFT_WAITER_H
#define WEFT_WAITER_H

#include <weft/agent.h>

struct weft_waiter;

/**
 * weft_waiter_add() - wait on @address, if its @size bytes (4 or 8) still hold @expected
 * @woken:    called once on this thread, after which the waiter is gone. If this thread notifies,
 *            that is inside the notify, so it may post tasks but not run script or cancel waiters.
 * @liveness: optional; counts a notification while it is in flight
 *
 * Return: 0; -EAGAIN if the value differs; -ENOMEM.
 */
int weft_waiter_add(const void *address, int64_t expected, size_t size,
		    struct weft_liveness *liveness, void (*woken)(void *user), void *user,
		    struct weft_waiter **waiter);

/**
 * weft_waiter_cancel() - stop waiting; its callback will not come
 *
 * Context: the thread that added it.
 * Return: true if a notify had already counted it, so that the wait's outcome is "ok".
 */
bool weft_waiter_cancel(struct weft_waiter *waiter);

/** weft_waiter_notify() - wake up to @count waiters. Return: how many. */
size_t weft_waiter_notify(const void *address, size_t count);

#endif
