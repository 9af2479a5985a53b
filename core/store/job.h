/*
 * Storage jobs: all work on a tenant's stored data, which runs on background threads.
 *
 * A runtime's thread submits a job, and hears of its end. The jobs of one database run one at a time,
 * in the order in which they were submitted. A job that names no database runs beside the others.
 */
#ifndef WEFT_STORE_JOB_H
#define WEFT_STORE_JOB_H

#include <weft/buf.h>
#include <weft/thread.h>

#include "lib/compiler.h"
#include "store/vault.h"

struct database;
struct database_kind;
struct store_job;

/* How a job uses its database. */
enum store_mode {
	/* It ends once all that it can have seen is on disk. It does not run if there is no database. */
	STORE_READ,
	/* It runs in a transaction, which is undone if it fails. It ends once that is on disk. */
	STORE_WRITE,
	/*
	 * It begins and ends transactions itself, and may leave one open for later jobs. It ends as soon
	 * as it has run, unless it has set &store_job.wants_sync.
	 */
	STORE_RAW,
};

/**
 * struct store_job_type
 * @store:    what its operations are counted under
 * @database: the kind that it opens, or NULL for a job that uses only files
 * @optional: with another @mode than STORE_READ: it too does not run if there is no database
 * @lazy:     with STORE_RAW: if there is no database, it runs on an empty one in memory. It calls
 *            database_before_write(), and if that fails, it is run again on one that is made.
 * @lasting:  once submitted it runs, even to its end, even if it is cancelled
 * @bare:     with STORE_RAW and no @database: it has its turn in the queue of the database at its
 *            path, but does not open that
 * @uncounted: it is the store's own, or only a step of an operation of the tenant's
 * @submit:   in place of @run, for a store on another machine: it takes the job on the submitter's
 *            thread, counts it, and calls &store_job.done later
 * @run:      on a background thread. It returns 0, or what store_fail() or one of its kin returned.
 */
struct store_job_type {
	enum store_kind store;
	const struct database_kind *database;
	enum store_mode mode;
	bool optional, lazy, lasting, bare, uncounted;
	int (*run)(struct store_job *job);
	void (*submit)(struct store_job *job);
};

/**
 * struct store_job - its submitter provides the memory, zeroed, and sets the first group of fields
 * @path:       of its database, within the vault; see vault_put_name()
 * @done:       called once, on the submitter's scheduler stack
 * @progress:   optional; called as @done is, every few milliseconds while it runs
 *
 * For &store_job_type.run:
 * @database:   open; see "store/database.h"
 * @wants_sync: end only once all that has been committed to the database is on disk
 *
 * For @done:
 * @result:     what store_reserve() and store_add() were given; empty if the job failed
 * @absent:     it did not run, as its database has never been written; that is no error
 * @cpu_ns:     the CPU time that it has used, also as of a call of @progress
 * @error:      0, or a negative errno, which store_cause() puts into words:
 *              -EDQUOT the quota is full, -ENOSPC the disk is, -EBADMSG a file is damaged,
 *              -EBUSY another process holds the data, -ENOMEM past the tenant's memory limit,
 *              -ECANCELED it was cancelled, and -EINVAL SQLite has refused a statement
 */
struct store_job {
	const struct store_job_type *type;
	struct vault *vault;
	const char *path;
	void (*done)(struct store_job *job);
	void (*progress)(struct store_job *job);

	struct database *database;
	bool wants_sync;

	struct weft_buf result;
	bool absent;
	uint64_t cpu_ns;
	int error;

	struct weft_buf cause;
	struct weft_list link;
	struct weft_work work;
	struct weft_message reply, report;
	struct weft_thread *origin;
	uint64_t commit, began_ns;
	size_t charged;
	bool wrote;
	uint64_t used_ns; /* atomic, as are the next two */
	bool reporting, cancelled;
};

/** store_submit() - this cannot fail, as @job->done is told of that. Context: a runtime's thread. */
void store_submit(struct store_job *job);

/** store_cancel() - have it stop as soon as it can; @job->done still comes. Its submitter's thread. */
void store_cancel(struct store_job *job);

/** store_job_clear() - free what a job that is done holds, but not the job. Context: any thread. */
void store_job_clear(struct store_job *job);

/** store_cause() - why it failed, in a sentence for the tenant, which names no path of the host's */
const char *store_cause(struct store_job *job);

/* For &store_job_type.run. Each that can fail records that in the job, and returns the errno. */

/** store_fail() - only the first failure of a job is kept. Return: @error, a negative errno. */
int store_fail(struct store_job *job, int error, const char *format, ...) PRINTF_LIKE(3, 4);

/** store_fail_file() - the same for a system call on the file at @path within the vault */
int store_fail_file(struct store_job *job, int error, const char *path);

/** store_fail_memory() - the same for an allocation that the tenant's limit has refused */
int store_fail_memory(struct store_job *job);

/**
 * store_poll() - call this about every millisecond of a long computation; SQLite does so by itself
 *
 * It reports the job's time, and may wait while other tenants' long work has its turn.
 *
 * Return: 0, or -ECANCELED.
 */
int store_poll(struct store_job *job);

/** store_reserve() - add @size bytes to the result, which counts as the tenant's memory; or NULL */
void *store_reserve(struct store_job *job, size_t size);
int store_add(struct store_job *job, const void *data, size_t size);

/** store_shorten() - keep only the first @len bytes of the result */
void store_shorten(struct store_job *job, size_t len);

#endif
