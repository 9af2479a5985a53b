/* The log's queue, and the thread that empties it. */
#include "host/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_QUEUED (8 * MIB)
#define WRITE_SIZE (64 * KIB)
#define WRITE_LINES 1024
#define STOP_PATIENCE_S 2
#define REPORT_INTERVAL (10 * WEFT_SEC)
#define CUT_MARK "...\n"

struct record {
	struct record *next;
	size_t size;
	enum log_format format;
	uint64_t unix_ns;
	struct log_line line;
	char bytes[];
};

/**
 * struct stream - stdout or stderr, for the log's thread
 * @cut:       its file ends in part of a line. Streams that write to one file share this.
 * @lost:      lines that it refused, the last with @error, of which the operator has not been told
 * @report_at: the earliest time to tell of them
 */
struct stream {
	int fd;
	const char *name;
	bool *cut;
	int error;
	uint64_t lost, report_at;
};

/* Lines for one write, and where in @text each of them ends. */
struct batch {
	struct stream *stream;
	struct weft_buf text;
	size_t count, ends[WRITE_LINES];
};

/*
 * All but @thread is atomic. @newest is a stack, which the thread takes whole. Lines are @dropped
 * for want of room here, and @refused by a stream.
 */
static struct {
	struct record *newest;
	size_t queued;
	uint64_t dropped, refused;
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

void log_printf(enum log_level level, const char *tenant, const char *format, ...)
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
	return __atomic_load_n(&queue.dropped, __ATOMIC_RELAXED) +
	       __atomic_load_n(&queue.refused, __ATOMIC_RELAXED);
}

void log_set_format(enum log_format format)
{
	__atomic_store_n(&queue.format, format, __ATOMIC_RELAXED);
}

/* Returns how many bytes the stream took. */
static size_t write_bytes(struct stream *stream, struct weft_str bytes)
{
	size_t done = 0;

	while (done < bytes.len) {
		ssize_t written = write(stream->fd, bytes.data + done, bytes.len - done);

		if (written > 0) {
			done += written;
		} else if (written && errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = stream->fd, .events = POLLOUT }, 1, -1);
		} else if (!written || errno != EINTR) {
			stream->error = written ? errno : EIO;
			break;
		}
	}
	return done;
}

/*
 * The rest of a line that was cut is never written: the file may have been emptied meanwhile, and
 * a tenant's text would then begin a line.
 */
static bool end_cut_line(struct stream *stream)
{
	if (*stream->cut)
		*stream->cut = write_bytes(stream, WEFT_STR(CUT_MARK)) < strlen(CUT_MARK);
	return !*stream->cut;
}

static size_t write_lines(struct stream *stream, struct weft_str lines)
{
	size_t done = end_cut_line(stream) ? write_bytes(stream, lines) : 0;

	if (done)
		*stream->cut = lines.data[done - 1] != '\n';
	return done;
}

static void flush(struct batch *batch)
{
	size_t done, lost = 0;

	if (batch->count) {
		done = write_lines(batch->stream, weft_buf_str(&batch->text));
		for (size_t i = 0; i < batch->count; i++)
			lost += batch->ends[i] > done;
		batch->stream->lost += lost;
		__atomic_add_fetch(&queue.refused, lost, __ATOMIC_RELAXED);
	}
	batch->count = 0;
	weft_buf_free(&batch->text);
}

static void add_line(struct batch *batch, struct stream *stream, const struct record *record)
{
	size_t start;

	if (stream != batch->stream || batch->text.len >= WRITE_SIZE || batch->count == WRITE_LINES)
		flush(batch);
	batch->stream = stream;
	start = batch->text.len;
	log_format_line(record->format, record->unix_ns, &record->line, &batch->text);
	if (batch->text.failed) {
		__atomic_add_fetch(&queue.dropped, 1, __ATOMIC_RELAXED);
		batch->text.len = start;
		flush(batch);
	} else {
		batch->ends[batch->count++] = batch->text.len;
	}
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

static void write_queued(struct stream *out, struct stream *err)
{
	static struct batch batch;
	struct record *next;

	for (struct record *record = take_oldest_first(); record; record = next) {
		add_line(&batch, record->line.level >= LOG_LEVEL_WARN ? err : out, record);
		__atomic_sub_fetch(&queue.queued, record->size, __ATOMIC_RELAXED);
		next = record->next;
		free(record);
	}
	flush(&batch);
}

/* It goes past the queue, to whichever stream takes it, and is not counted if neither does. */
static PRINTF_LIKE(3, 4) bool warn(struct stream *out, struct stream *err, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, line = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	log_format_line(__atomic_load_n(&queue.format, __ATOMIC_RELAXED),
			weft_clock_read(CLOCK_REALTIME),
			&(struct log_line){ LOG_LEVEL_WARN, NULL, 0, weft_buf_str(&text) }, &line);
	return !text.failed && !line.failed &&
	       (write_lines(err, weft_buf_str(&line)) == line.len ||
		write_lines(out, weft_buf_str(&line)) == line.len);
}

/* Returns when to try again, if no line comes first. */
static uint64_t report_losses(struct stream *stream, struct stream *out, struct stream *err,
			      bool stopping)
{
	uint64_t now;

	if (!stream->lost)
		return WEFT_NEVER;
	now = weft_now();
	if (now < stream->report_at && !stopping)
		return stream->report_at;
	if (!warn(out, err, "lost %" PRIu64 " %s, as %s cannot be written: %s", stream->lost,
		  stream->lost == 1 ? "line" : "lines", stream->name, strerror(stream->error)))
		return now + REPORT_INTERVAL;
	stream->lost = 0;
	stream->report_at = now + REPORT_INTERVAL;
	return WEFT_NEVER;
}

static void wait_for_lines(uint64_t deadline)
{
	struct timespec until = { (time_t)(deadline / WEFT_SEC), (long)(deadline % WEFT_SEC) };

	if (deadline == WEFT_NEVER)
		sem_wait(&queue.wake);
	else
		sem_clockwait(&queue.wake, CLOCK_MONOTONIC, &until);
}

static bool is_one_file(int fd, int other_fd)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other_fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static void *log_main(void *unused)
{
	bool stopping = false, cut[2] = { false, false };
	struct stream out = { .fd = STDOUT_FILENO, .name = "stdout", .cut = &cut[0] };
	struct stream err = { .fd = STDERR_FILENO, .name = "stderr", .cut = &cut[1] };
	uint64_t reported = 0, dropped, deadline = WEFT_NEVER;

	if (is_one_file(out.fd, err.fd))
		err.cut = out.cut;
	while (!stopping) {
		wait_for_lines(deadline);
		stopping = __atomic_load_n(&queue.stopping, __ATOMIC_ACQUIRE);
		write_queued(&out, &err);
		dropped = __atomic_load_n(&queue.dropped, __ATOMIC_RELAXED);
		if (dropped != reported &&
		    warn(&out, &err,
			 "dropped %" PRIu64 " lines, as the log is not read fast enough",
			 dropped - reported))
			reported = dropped;
		deadline = report_losses(&out, &out, &err, stopping);
		deadline = min(deadline, report_losses(&err, &out, &err, stopping));
	}
	/* The next process may append to the same files. */
	end_cut_line(&out);
	end_cut_line(&err);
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
