/*
 * Hands out the kernel's random bytes, through a small pool for each thread. OpenSSL has a generator
 * for each thread too, but takes locks of the whole process at every call.
 */
#include "lib/random.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

/* Small requests share one system call. What is handed out is erased. */
static __thread struct {
	unsigned char bytes[512];
	size_t left;
} pool;

/* A signal, such as a time slice's, may cut a request for over 256 bytes short. */
static int fill_from_kernel(unsigned char *out, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = getrandom(out + done, len - done, 0);

		if (got < 0 && errno != EINTR)
			return -errno;
		done += got < 0 ? 0 : got;
	}
	return 0;
}

int weft_random_fill(void *out, size_t len)
{
	if (!len || len > sizeof(pool.bytes) / 4)
		return fill_from_kernel(out, len);
	if (len > pool.left) {
		int err = fill_from_kernel(pool.bytes, sizeof(pool.bytes));

		if (err)
			return err;
		pool.left = sizeof(pool.bytes);
	}
	pool.left -= len;
	memcpy(out, pool.bytes + pool.left, len);
	memset(pool.bytes + pool.left, 0, len);
	return 0;
}
