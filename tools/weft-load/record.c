#include "record.h"

#include <errno.h>
#include <inttypes.h>

#define LATE (10 * WEFT_MSEC)

static bool open_log(struct worker *worker, struct latency_log *log, const char *kind)
{
	const struct job *job = worker->job;
	int error;

	log->path =
		keep_printf("%s_%s.%u.log", *job->write_lat_log ? job->write_lat_log : job->name,
			    kind, worker->number);
	log->file = fopen(log->path, "we");
	error = errno;
	if (!log->file)
		stats_add_error(&worker->result.stats, ERROR_LOCAL, -error,
				keep_printf("%s: %s", log->path, strerror(error)));
	return log->file;
}

bool record_open_logs(struct recorder *recorder)
{
	struct worker *worker = recorder->worker;

	return !worker->job->write_lat_log || (open_log(worker, &recorder->lat, "lat") &&
					       open_log(worker, &recorder->clat, "clat"));
}

static void close_log(struct worker *worker, struct latency_log *log)
{
	if (log->file && (ferror(log->file) | fclose(log->file)))
		stats_add_error(&worker->result.stats, ERROR_LOCAL, -EIO,
				keep_printf("%s: could not be written in full", log->path));
}

void record_close_logs(struct recorder *recorder)
{
	close_log(recorder->worker, &recorder->lat);
	close_log(recorder->worker, &recorder->clat);
}

/* fio's columns: milliseconds since the start, the latency, the direction, bytes, priority. */
static void log_latency(struct latency_log *log, uint64_t time, uint64_t latency, uint64_t bytes)
{
	fprintf(log->file, "%" PRIu64 ", %" PRIu64 ", 0, %" PRIu64 ", 0\n", time / WEFT_MSEC,
		latency, bytes);
}

void record_begin(struct recorder *recorder, struct stats *stats, uint64_t rate,
		  uint64_t counts_from)
{
	stats->rate = rate;
	recorder->stats = stats;
	recorder->counts_from = counts_from;
	recorder->measuring = false;
}

static uint64_t time_between(struct timeval from, struct timeval to)
{
	return (to.tv_sec - from.tv_sec) * WEFT_SEC + (to.tv_usec - from.tv_usec) * WEFT_USEC;
}

void record_end(struct recorder *recorder, uint64_t now, uint64_t dropped)
{
	struct stats *stats = recorder->stats;
	struct rusage usage;

	stats->begin = min(recorder->counts_from, now) - recorder->worker->epoch;
	stats->end = now - recorder->worker->epoch;
	stats->dropped = dropped;
	if (!stats->rate)
		stats->clat = stats->lat;
	if (recorder->measuring && !getrusage(RUSAGE_THREAD, &usage)) {
		stats->user_ns = time_between(recorder->usage.ru_utime, usage.ru_utime);
		stats->system_ns = time_between(recorder->usage.ru_stime, usage.ru_stime);
	}
}

void record_sent(struct recorder *recorder, const struct request *request, bool starved)
{
	uint64_t lag = request->sent - request->due;
	struct stats *stats = recorder->stats;

	if (request->due < recorder->counts_from)
		return;
	if (unlikely(!recorder->measuring))
		recorder->measuring = !getrusage(RUSAGE_THREAD, &recorder->usage);
	if (lag < LATE)
		return;
	*(starved ? &stats->late_busy : &stats->late_free) += 1;
	stats->worst_lag = max(stats->worst_lag, lag);
}

void record_latency(struct recorder *recorder, const struct request *request, uint64_t now,
		    bool answered, uint64_t bytes)
{
	uint64_t lat = now - request->due, clat = now - request->sent;
	uint64_t time = now - recorder->worker->epoch;
	struct point *point = series_at(&recorder->worker->result.series, time);
	struct stats *stats = recorder->stats;

	point->count++;
	point->lat_sum += lat;
	point->lat_max = max(point->lat_max, lat);
	if (request->due < recorder->counts_from)
		return;
	stats->answered += answered;
	stats->bytes += bytes;
	weft_histogram_add(&stats->lat, lat);
	if (stats->rate)
		weft_histogram_add(&stats->clat, clat);
	if (unlikely(recorder->clat.file)) {
		log_latency(&recorder->lat, time, lat, bytes);
		log_latency(&recorder->clat, time, clat, bytes);
	}
}

void record_error(struct recorder *recorder, uint64_t now, enum error_kind kind, int error,
		  const char *message)
{
	stats_add_error(recorder->stats, kind, error, message);
	series_at(&recorder->worker->result.series, now - recorder->worker->epoch)->errors++;
}
