/* The reserve of descriptors. While it is full, its users pay one load and take no lock. */
#include "io/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/compiler.h"

/* Each spare is a duplicate of @source. @lock guards @spares and changes to @lent, which is atomic. */
static struct {
	pthread_mutex_t lock;
	int source, spares[WEFT_RESERVE_MAX];
	unsigned int size, lent;
	void (*ran_out)(int error);
} reserve = { .lock = PTHREAD_MUTEX_INITIALIZER, .source = -1 };

static bool is_full(void)
{
	return !__atomic_load_n(&reserve.lent, __ATOMIC_SEQ_CST);
}

static bool refill_locked(void)
{
	while (!is_full()) {
		int fd = fcntl(reserve.source, F_DUPFD_CLOEXEC, 0);

		if (fd < 0)
			return false;
		reserve.spares[__atomic_sub_fetch(&reserve.lent, 1, __ATOMIC_SEQ_CST)] = fd;
	}
	return true;
}

bool weft_reserve_refill(void)
{
	bool full;

	if (likely(is_full()))
		return true;
	pthread_mutex_lock(&reserve.lock);
	full = refill_locked();
	pthread_mutex_unlock(&reserve.lock);
	return full;
}

int weft_reserve_admit(int fd)
{
	int error;

	if (likely(fd >= 0 && weft_reserve_refill()))
		return fd;
	error = fd < 0 ? errno : EMFILE;
	if (fd >= 0) {
		close(fd);
		weft_reserve_refill();
	}
	if ((error == EMFILE || error == ENFILE) && reserve.ran_out)
		reserve.ran_out(error);
	errno = error;
	return -1;
}

int weft_reserve_accept(int listen_fd)
{
	int fd = -1;

	pthread_mutex_lock(&reserve.lock);
	refill_locked();
	if (reserve.lent < reserve.size) {
		/* It counts as lent before it is free, so a thread that wins it gives it back. */
		close(reserve.spares[__atomic_fetch_add(&reserve.lent, 1, __ATOMIC_SEQ_CST)]);
		fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		refill_locked();
	}
	pthread_mutex_unlock(&reserve.lock);
	return fd;
}

void weft_reserve_open(unsigned int count, void (*ran_out)(int error))
{
	reserve.ran_out = ran_out;
	reserve.source = count ? eventfd(0, EFD_CLOEXEC) : -1;
	if (reserve.source < 0)
		return;
	reserve.size = reserve.lent = min(count, (unsigned int)WEFT_RESERVE_MAX);
	weft_reserve_refill();
}

void weft_reserve_close(void)
{
	while (reserve.lent < reserve.size)
		close(reserve.spares[reserve.lent++]);
	if (reserve.source >= 0)
		close(reserve.source);
	reserve.source = -1;
	reserve.size = reserve.lent = 0;
	reserve.ran_out = NULL;
}
