/*
 * Engines, and the workers that drive them. A worker is one clone of a job. It has a thread to
 * itself, on whose scheduler stack all of this is called unless it says otherwise.
 */
#ifndef WEFT_LOAD_ENGINE_H
#define WEFT_LOAD_ENGINE_H

#include <weft/thread.h>

#include "stats.h"

struct worker;

/* One of a worker's iodepth slots. An engine's own struct for a request starts with it. */
struct request {
	struct worker *worker;
	struct weft_list link;
	uint64_t due, sent;
	struct weft_timer rest;
};

/**
 * struct engine - only @name, @request_size and @submit are required
 * @needs_peer: the worker gets a second thread
 * @check:      judge a job's options and get ready for it; on the main thread, before any runs
 * @open:       set &worker.engine_state up, then call worker_ready() or worker_abort(), now or later
 * @submit:     start a request, which ends in request_done() or request_failed(), now or later
 * @commit:     follows each batch of @submit calls
 * @cancel:     forget a request. Without it, requests are waited for, and never time out.
 * @close:      follows @open, even one that failed, once no request is in flight
 */
struct engine {
	const char *name;
	size_t request_size;
	bool needs_peer;
	int (*check)(const struct job *job, struct weft_buf *error);
	void (*open)(struct worker *worker);
	void (*submit)(struct request *request);
	void (*commit)(struct worker *worker);
	void (*cancel)(struct request *request);
	void (*close)(struct worker *worker);
};

extern const struct engine http_engine, js_engine, microtask_engine, scope_engine, timer_engine,
	mailbox_engine;

/**
 * struct worker - what engines and the controller see of one
 * @clone:    its place among its job's clones
 * @number:   its place among all workers, from 1
 * @epoch:    when its wave began
 * @random:   the state of its generator for engines
 * @finished: called on its thread when @result is final
 * @progress: requests that have ended, and @failures of them; any thread may load these two
 */
struct worker {
	const struct job *job;
	unsigned int clone, number;
	struct weft_thread *thread, *peer;
	struct weft_io *io;
	uint64_t epoch, random;
	void *engine_state;
	void (*finished)(struct worker *worker);
	uint64_t progress, failures;
	struct result result;
};

/* For the controller, on any thread. A worker lasts until the exit. */
struct worker *worker_create(const struct job *job, unsigned int clone, unsigned int number);
void worker_start(struct worker *worker);
void worker_interrupt(struct worker *worker);

/* For engines. @error is a negative errno. */
void worker_ready(struct worker *worker);
void worker_abort(struct worker *worker, enum error_kind kind, int error, const char *message);

/** request_done() - a whole answer has come; @status is 0 if it has none */
void request_done(struct request *request, int status, uint64_t bytes);
void request_failed(struct request *request, enum error_kind kind, int error, const char *message);

/** random_fraction() - uniform in [0, 1), by splitmix64 */
static inline double random_fraction(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

#endif
