/*
 * Microbenchmarks. A sample is one case, run once on each thread of a new, pinned runtime. Its
 * figure is the time from the first thread's start to the last one's end, over one thread's count.
 */
#ifndef WEFT_BENCH_MICRO_H
#define WEFT_BENCH_MICRO_H

#include <weft/thread.h>

#include "lib/compiler.h"

#define MILLION UINT64_C(1000000)

/* One thread's share of a sample. */
struct sample {
	uint64_t count, began, ended;
	unsigned int index, threads;
	struct weft_runtime *runtime;
};

/**
 * struct micro - a table of them ends with one that has no @name
 * @subject: "weft", or what it is compared with; those follow weft's case of the same @name
 * @run:     calls sample_begin(), then sample_end(), which may be from the thread's loop
 * @shared:  two threads do one job together, so no speed-up is expected
 */
struct micro {
	const char *name, *subject;
	void (*run)(struct sample *sample);
	uint64_t count;
	bool shared;
};

extern const struct micro queue_micros[], timer_micros[], mailbox_micros[], agent_micros[];

/** sample_begin() - wait for the other threads, and start the clock */
void sample_begin(struct sample *sample);
void sample_end(struct sample *sample);

/** require() - exit unless @condition holds: a case that did not do its work has no figure */
void require(bool condition, const char *what);

/** allocate() - zeroed memory, or exit */
void *allocate(size_t count, size_t size);

#endif
