/* What a worker notes of its requests: statistics, the series over time, and the latency logs. */
#ifndef WEFT_LOAD_RECORD_H
#define WEFT_LOAD_RECORD_H

#include <sys/resource.h>

#include "engine.h"

struct latency_log {
	const char *path;
	FILE *file;
};

/**
 * struct recorder - belongs to the thread of its @worker
 * @stats:       of the present stretch: the worker's own, or those of a search's window
 * @counts_from: a request that was due earlier shows only in the series
 * @usage:       the thread's CPU time at the first request that counts, once @measuring
 */
struct recorder {
	struct worker *worker;
	struct stats *stats;
	uint64_t counts_from;
	bool measuring;
	struct rusage usage;
	struct latency_log lat, clat;
};

/** record_open_logs() - those that the job asks for; false after noting an error */
bool record_open_logs(struct recorder *recorder);
void record_close_logs(struct recorder *recorder);

/** record_begin() - start a stretch, whose @stats are empty */
void record_begin(struct recorder *recorder, struct stats *stats, uint64_t rate,
		  uint64_t counts_from);
void record_end(struct recorder *recorder, uint64_t now, uint64_t dropped);

/** record_sent() - @starved: if it is late, that is because no slot was free */
void record_sent(struct recorder *recorder, const struct request *request, bool starved);

/** record_latency() - of an answer of so many @bytes, or else of a timeout */
void record_latency(struct recorder *recorder, const struct request *request, uint64_t now,
		    bool answered, uint64_t bytes);
void record_error(struct recorder *recorder, uint64_t now, enum error_kind kind, int error,
		  const char *message);

#endif
