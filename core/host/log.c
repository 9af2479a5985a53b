/* The log's queue, and the thread that empties it. */
#include "host/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_QUEUED (8 * MIB)
#define WRITE_SIZE (64 * KIB)
#define STOP_PATIENCE_S 2

struct record {
	struct record *next;
	size_t size;
	enum log_format format;
	uint64_t unix_ns;
	struct log_line line;
	char bytes[];
};

/* All but @thread is atomic. @newest is a stack, which the thread takes whole. */
static struct {
	struct record *newest;
	size_t queued;
	uint64_t dropped;
	enum log_format format;
	bool stopping;
	sem_t wake;
	pthread_t thread;
} queue;

static struct record *record_new(const struct log_line *line)
{
	size_t len = min(line->text.len, LOG_MAX_MESSAGE);
	size_t tenant_size = line->tenant ? strlen(line->tenant) + 1 : 0;
	size_t size = sizeof(struct record) + len + tenant_size;
	struct record *record = NULL;

	if (__atomic_add_fetch(&queue.queued, size, __ATOMIC_RELAXED) <= MAX_QUEUED)
		record = malloc(size);
	if (!record) {
		__atomic_sub_fetch(&queue.queued, size, __ATOMIC_RELAXED);
		return NULL;
	}
	*record = (struct record){
		.size = size,
		.format = __atomic_load_n(&queue.format, __ATOMIC_RELAXED),
		.unix_ns = weft_clock_read(CLOCK_REALTIME),
		.line = *line,
	};
	record->line.text = (struct weft_str){ memcpy(record->bytes, line->text.data, len), len };
	if (len < line->text.len)
		memset(record->bytes + len - 3, '.', 3);
	if (line->tenant)
		record->line.tenant = memcpy(record->bytes + len, line->tenant, tenant_size);
	return record;
}

void log_write(const struct log_line *line)
{
	struct record *record = record_new(line), *newest;

	if (!record) {
		__atomic_add_fetch(&queue.dropped, 1, __ATOMIC_RELAXED);
		return;
	}
	newest = __atomic_load_n(&queue.newest, __ATOMIC_RELAXED);
	do {
		record->next = newest;
	} while (!__atomic_compare_exchange_n(&queue.newest, &newest, record, true,
					      __ATOMIC_RELEASE, __ATOMIC_RELAXED));
	if (!newest)
		sem_post(&queue.wake);
}

void log_printf(enum js_log_level level, const char *tenant, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	log_write(&(struct log_line){ level, tenant, 0, weft_buf_str(&text) });
}

uint64_t log_dropped(void)
{
	return __atomic_load_n(&queue.dropped, __ATOMIC_RELAXED);
}

void log_set_format(enum log_format format)
{
	__atomic_store_n(&queue.format, format, __ATOMIC_RELAXED);
}

/* What cannot be written is lost: there is nowhere else to say so. */
static void flush(int fd, struct weft_buf *out)
{
	for (size_t done = 0; done < out->len;) {
		ssize_t written = write(fd, out->data + done, out->len - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			break;
	}
	weft_buf_free(out);
}

static struct record *take_oldest_first(void)
{
	struct record *record = __atomic_exchange_n(&queue.newest, NULL, __ATOMIC_ACQUIRE);
	struct record *oldest = NULL;

	while (record) {
		struct record *next = record->next;

		record->next = oldest;
		oldest = record;
		record = next;
	}
	return oldest;
}

static void write_queued(void)
{
	struct weft_buf out = { 0 };
	struct record *next;
	int last_fd = -1;

	for (struct record *record = take_oldest_first(); record; record = next) {
		int fd = record->line.level >= JS_LOG_WARN ? STDERR_FILENO : STDOUT_FILENO;

		if (fd != last_fd || out.len >= WRITE_SIZE)
			flush(last_fd, &out);
		last_fd = fd;
		log_format_line(record->format, record->unix_ns, &record->line, &out);
		__atomic_sub_fetch(&queue.queued, record->size, __ATOMIC_RELAXED);
		next = record->next;
		free(record);
	}
	flush(last_fd, &out);
}

static void *log_main(void *unused)
{
	uint64_t reported = 0, dropped;
	bool stopping = false;

	while (!stopping) {
		sem_wait(&queue.wake);
		stopping = __atomic_load_n(&queue.stopping, __ATOMIC_ACQUIRE);
		write_queued();
		dropped = log_dropped();
		if (dropped != reported && !stopping)
			log_printf(JS_LOG_WARN, NULL,
				   "dropped %" PRIu64 " lines, as the log is not read fast enough",
				   dropped - reported);
		reported = dropped;
	}
	return NULL;
}

int log_start(void)
{
	log_set_format(LOG_PLAIN);
	sem_init(&queue.wake, 0, 0);
	return -pthread_create(&queue.thread, NULL, log_main, NULL);
}

void log_stop(void)
{
	struct timespec deadline;

	__atomic_store_n(&queue.stopping, true, __ATOMIC_RELEASE);
	sem_post(&queue.wake);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += STOP_PATIENCE_S;
	pthread_timedjoin_np(queue.thread, NULL, &deadline);
}
