/* Writing batches of lines, and accounting for those that a stream refuses. */
#include "host/observe/log_output.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"

#define WRITE_SIZE (64 * KIB)
#define REPORT_INTERVAL (10 * WEFT_SEC)
#define CUT_MARK "...\n"

static bool is_one_file(int fd, int other_fd)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other_fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

void log_output_init(struct log_output *output)
{
	output->out = (struct log_stream){ .fd = STDOUT_FILENO, .name = "stdout" };
	output->err = (struct log_stream){ .fd = STDERR_FILENO, .name = "stderr" };
	output->out.cut = &output->cut[0];
	output->err.cut = &output->cut[!is_one_file(STDOUT_FILENO, STDERR_FILENO)];
}

/* Returns how many bytes the stream took. */
static size_t write_bytes(struct log_stream *stream, struct weft_str bytes)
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
static bool end_cut_line(struct log_stream *stream)
{
	if (*stream->cut)
		*stream->cut = write_bytes(stream, WEFT_STR(CUT_MARK)) < strlen(CUT_MARK);
	return !*stream->cut;
}

static size_t write_lines(struct log_stream *stream, struct weft_str lines)
{
	size_t done = end_cut_line(stream) ? write_bytes(stream, lines) : 0;

	if (done)
		*stream->cut = lines.data[done - 1] != '\n';
	return done;
}

void log_output_flush(struct log_output *output)
{
	size_t done, lost = 0;

	if (output->count) {
		done = write_lines(output->stream, weft_buf_str(&output->text));
		for (size_t i = 0; i < output->count; i++)
			lost += output->ends[i] > done;
		output->stream->lost += lost;
		counter_add(&output->failed, lost);
	}
	output->count = 0;
	weft_buf_free(&output->text);
}

void log_output_add(struct log_output *output, enum log_format format, uint64_t unix_ns,
		    const struct log_line *line)
{
	struct log_stream *stream = line->level >= LOG_LEVEL_WARN ? &output->err : &output->out;
	size_t start;

	if (stream != output->stream || output->text.len >= WRITE_SIZE ||
	    output->count == LOG_WRITE_LINES)
		log_output_flush(output);
	output->stream = stream;
	start = output->text.len;
	log_format_line(format, unix_ns, line, &output->text);
	if (!output->text.failed) {
		output->ends[output->count++] = output->text.len;
		return;
	}
	output->text.len = start;
	log_output_flush(output);
	counter_add(&output->failed, 1);
	stream->error = ENOMEM;
	stream->lost++;
}

/* A warning goes to whichever stream takes it, and is not counted as lost if neither does. */
static PRINTF_LIKE(3, 4) bool warn(struct log_output *output, enum log_format log_format,
				   const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, line = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	log_format_line(log_format, weft_clock_read(CLOCK_REALTIME),
			&(struct log_line){ .level = LOG_LEVEL_WARN, .text = weft_buf_str(&text) },
			&line);
	return !text.failed && !line.failed &&
	       (write_lines(&output->err, weft_buf_str(&line)) == line.len ||
		write_lines(&output->out, weft_buf_str(&line)) == line.len);
}

static uint64_t report_losses(struct log_output *output, enum log_format format,
			      struct log_stream *stream, bool is_last)
{
	uint64_t now;

	if (!stream->lost)
		return WEFT_NEVER;
	now = weft_now();
	if (now < stream->report_at && !is_last)
		return stream->report_at;
	if (!warn(output, format, "lost %" PRIu64 " %s, as %s cannot be written: %s", stream->lost,
		  stream->lost == 1 ? "line" : "lines", stream->name, strerror(stream->error)))
		return now + REPORT_INTERVAL;
	stream->lost = 0;
	stream->report_at = now + REPORT_INTERVAL;
	return WEFT_NEVER;
}

uint64_t log_output_report(struct log_output *output, enum log_format format, uint64_t dropped,
			   bool is_last)
{
	uint64_t again_at;

	if (dropped != output->reported &&
	    warn(output, format, "dropped %" PRIu64 " lines, as the log is not read fast enough",
		 dropped - output->reported))
		output->reported = dropped;
	again_at = report_losses(output, format, &output->out, is_last);
	return min(again_at, report_losses(output, format, &output->err, is_last));
}

void log_output_end(struct log_output *output)
{
	end_cut_line(&output->out);
	end_cut_line(&output->err);
}
