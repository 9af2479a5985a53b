/*
 * For LD_PRELOAD: appends a line to the file that CALLS names whenever a serving thread calls one of
 * glibc's functions that take the time-zone lock, or takes a lock by itself. The line has the
 * function, and the library that called it, or nothing if the program did.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static int calls_fd = -1;

__attribute__((constructor)) static void open_calls(void)
{
	calls_fd = open(getenv("CALLS") ?: "", O_WRONLY | O_APPEND);
}

static void note(const char *function, void *caller)
{
	char thread[16] = "", line[256];
	struct dl_find_object object;

	prctl(PR_GET_NAME, thread);
	if (strncmp(thread, "weft-loop-", strlen("weft-loop-")) != 0)
		return;
	/* dladdr() would also search all the library's symbols, at each of a handshake's locks. */
	snprintf(line, sizeof(line), "%s %s\n", function,
		 _dl_find_object(caller, &object) ? "?" : basename(object.dlfo_link_map->l_name));
	if (write(calls_fd, line, strlen(line)) < 0)
		abort();
}

#define WATCH(name, ...)                                  \
	({                                                \
		static __typeof__(name) *next;            \
		if (!next)                                \
			next = dlsym(RTLD_NEXT, #name);   \
		note(#name, __builtin_return_address(0)); \
		next(__VA_ARGS__);                        \
	})

struct tm *gmtime(const time_t *time)
{
	return WATCH(gmtime, time);
}

struct tm *gmtime_r(const time_t *time, struct tm *tm)
{
	return WATCH(gmtime_r, time, tm);
}

struct tm *localtime(const time_t *time)
{
	return WATCH(localtime, time);
}

struct tm *localtime_r(const time_t *time, struct tm *tm)
{
	return WATCH(localtime_r, time, tm);
}

time_t mktime(struct tm *tm)
{
	return WATCH(mktime, tm);
}

time_t timegm(struct tm *tm)
{
	return WATCH(timegm, tm);
}

size_t strftime(char *text, size_t size, const char *format, const struct tm *tm)
{
	return WATCH(strftime, text, size, format, tm);
}

void tzset(void)
{
	WATCH(tzset);
}

int pthread_mutex_lock(pthread_mutex_t *lock)
{
	return WATCH(pthread_mutex_lock, lock);
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
	return WATCH(pthread_rwlock_rdlock, lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
	return WATCH(pthread_rwlock_wrlock, lock);
}
