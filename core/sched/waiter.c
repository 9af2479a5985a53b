/* The table of waiters behind Atomics.wait, waitAsync and notify. */
#include <errno.h>
#include <stdlib.h>
#include <weft/waiter.h>

#include "sched/internal.h"

#define SHARD_BITS 8

/* Its own thread frees it: on a cancel if it is still listed, or else when it is woken. */
struct weft_waiter {
	struct weft_list link; /* under its shard's lock */
	const void *address;
	struct weft_thread *thread;
	struct weft_liveness *liveness;
	struct weft_message message;
	void (*woken)(void *user);
	void *user;
};

static struct waiter_shard {
	pthread_mutex_t lock;
	struct weft_list waiters;
} __attribute__((aligned(ARCH_CACHE_LINE))) shards[1 << SHARD_BITS];

static struct waiter_shard *lock_shard(const void *address)
{
	/* Fibonacci hashing. On Linux all zeroes is PTHREAD_MUTEX_INITIALIZER. */
	struct waiter_shard *shard =
		&shards[(uintptr_t)address * 0x9e3779b97f4a7c15 >> (64 - SHARD_BITS)];

	pthread_mutex_lock(&shard->lock);
	if (!shard->waiters.next)
		weft_list_init(&shard->waiters);
	return shard;
}

static int64_t load(const void *address, size_t size)
{
	if (size == sizeof(int32_t))
		return __atomic_load_n((const int32_t *)address, __ATOMIC_SEQ_CST);
	return __atomic_load_n((const int64_t *)address, __ATOMIC_SEQ_CST);
}

static void deliver_wake(struct weft_message *message)
{
	struct weft_waiter *waiter = container_of(message, struct weft_waiter, message);

	if (waiter->woken)
		waiter->woken(waiter->user);
	weft_liveness_put(waiter->liveness);
	free(waiter);
}

int weft_waiter_add(const void *address, int64_t expected, size_t size,
		    struct weft_liveness *liveness, void (*woken)(void *user), void *user,
		    struct weft_waiter **result)
{
	struct weft_waiter *waiter = malloc(sizeof(*waiter));
	struct waiter_shard *shard;
	bool equal;

	if (!waiter)
		return -ENOMEM;
	*waiter = (struct weft_waiter){
		.address = address,
		.thread = weft_thread_self,
		.liveness = liveness,
		.message.deliver = deliver_wake,
		.woken = woken,
		.user = user,
	};
	/* Under the lock, so that a store and notify fall before the load or after the listing. */
	shard = lock_shard(address);
	equal = load(address, size) == expected;
	if (equal)
		weft_list_add_tail(&waiter->link, &shard->waiters);
	pthread_mutex_unlock(&shard->lock);

	if (!equal) {
		free(waiter);
		return -EAGAIN;
	}
	*result = waiter;
	return 0;
}

bool weft_waiter_cancel(struct weft_waiter *waiter)
{
	struct waiter_shard *shard = lock_shard(waiter->address);
	bool notified = weft_list_empty(&waiter->link);

	expect_thread(waiter->thread);
	weft_list_del(&waiter->link);
	pthread_mutex_unlock(&shard->lock);
	if (notified)
		waiter->woken = NULL;
	else
		free(waiter);
	return notified;
}

size_t weft_waiter_notify(const void *address, size_t count)
{
	struct waiter_shard *shard = lock_shard(address);
	struct weft_waiter *waiter, *next;
	struct weft_list ours;
	size_t woken = 0;

	weft_list_init(&ours);
	weft_list_for_each_safe(waiter, next, &shard->waiters, link) {
		if (woken == count)
			break;
		if (waiter->address != address)
			continue;
		weft_list_del(&waiter->link);
		weft_liveness_get(waiter->liveness);
		if (waiter->thread == weft_thread_self)
			weft_list_add_tail(&waiter->link, &ours);
		else
			weft_thread_post(waiter->thread, &waiter->message);
		woken++;
	}
	pthread_mutex_unlock(&shard->lock);
	/* Not by mail: a nested run that wakes its own waiter would end before that came. */
	weft_list_for_each_safe(waiter, next, &ours, link)
		deliver_wake(&waiter->message);
	return woken;
}
