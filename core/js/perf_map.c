/* Gathers the perf map's lines in memory, and writes them to its file in the background. */
#include "js/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/log.h"

#define MAX_FILE_SIZE (64 * MIB)
#define MAX_AGENT_SIZE (2 * MIB)
#define MAX_TEXT 160
#define PAUSE_US 20000

/*
 * @text is the whole file, and starts zeroed. A line's room is taken by adding to @taken, and the
 * line is there once its first byte is, as that is stored last.
 */
static struct {
	char *text;
	size_t taken; /* atomic */
	size_t written;
	int fd;
	pthread_t thread;
	bool started;
	bool stopping; /* atomic */
} map;

void js_perf_map_open(void)
{
	char path[64];
	void *text = mmap(NULL, MAX_FILE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (text == MAP_FAILED) {
		log_printf(LOG_LEVEL_WARN, NULL, "no memory for the perf map");
		return;
	}
	/* Anyone can put a link at this name beforehand, so only a new file will do. */
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);
	map.fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (map.fd < 0) {
		log_printf(LOG_LEVEL_WARN, NULL, "cannot make %s: %s", path, strerror(errno));
		munmap(text, MAX_FILE_SIZE);
		return;
	}
	map.text = text;
}

bool js_perf_map_is_open(void)
{
	return map.text;
}

static char *put_printable(char *out, const char *text)
{
	for (size_t i = 0; i < MAX_TEXT && text[i]; i++)
		*out++ = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
	return out;
}

void js_perf_map_add(const void *code, size_t size, const char *owner, const char *name,
		     unsigned int *used)
{
	char line[2 * MAX_TEXT + 64], *end = line;
	size_t len, at;

	if (!map.text || *used >= MAX_AGENT_SIZE)
		return;
	end += snprintf(line, sizeof(line), "%" PRIxPTR " %zx js:", (uintptr_t)code, size);
	if (owner) {
		end = put_printable(end, owner);
		*end++ = ':';
	}
	end = put_printable(end, name);
	*end++ = '\n';
	len = end - line;
	*used += len;
	/* The last byte stays zero, to end the writer's search. */
	at = __atomic_fetch_add(&map.taken, len, __ATOMIC_RELAXED);
	if (at + len >= MAX_FILE_SIZE) {
		if (at < MAX_FILE_SIZE)
			log_printf(LOG_LEVEL_WARN, NULL, "the perf map is full, at %zu MiB",
				   MAX_FILE_SIZE / MIB);
		return;
	}
	memcpy(map.text + at + 1, line + 1, len - 1);
	__atomic_store_n(map.text + at, line[0], __ATOMIC_RELEASE);
}

/* What the file refuses is tried again next time. */
static void write_lines(void)
{
	size_t page_size = getpagesize(), from = map.written & -page_size, end = map.written;
	ssize_t count;

	while (__atomic_load_n(map.text + end, __ATOMIC_ACQUIRE)) {
		while (map.text[end++] != '\n')
			;
	}
	while (map.written < end &&
	       (count = write(map.fd, map.text + map.written, end - map.written)) > 0)
		map.written += count;
	end = map.written & -page_size;
	if (from < end)
		madvise(map.text + from, end - from, MADV_DONTNEED);
}

static void *writer_main(void *unused)
{
	pthread_setname_np(pthread_self(), "weft-perf-map");
	while (!__atomic_load_n(&map.stopping, __ATOMIC_RELAXED)) {
		write_lines();
		usleep(PAUSE_US);
	}
	return NULL;
}

/* Without the thread, the lines are written at the end. */
void js_perf_map_start(void)
{
	map.started = map.text && !pthread_create(&map.thread, NULL, writer_main, NULL);
}

void js_perf_map_close(void)
{
	if (!map.text)
		return;
	__atomic_store_n(&map.stopping, true, __ATOMIC_RELAXED);
	if (map.started)
		pthread_join(map.thread, NULL);
	write_lines();
	close(map.fd);
}
