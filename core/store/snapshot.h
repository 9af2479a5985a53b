/*
 * A copy of a database that is in use, as of one instant, made in steps between its other jobs.
 *
 * Its file is copied a piece at a time, and whatever SQLite writes there meanwhile goes to the copy too.
 * The last step adds the commits that its log has by then. So the copy is what a crash at that instant
 * would leave. Unlike SQLite's own backup, this need not wait for a transaction that is left open.
 */
#ifndef WEFT_STORE_SNAPSHOT_H
#define WEFT_STORE_SNAPSHOT_H

#include "store/job.h"

/**
 * struct db_snapshot - a vault has at most one at a time. Its user zeroes it, and sets @fd.
 * @fd:     the file for the copy, whatever it holds
 * @over:   no more steps are needed. The copy then has @size bytes, unless the database is @absent.
 */
struct db_snapshot {
	int fd;
	bool over, absent;
	int64_t size;

	struct vault *vault;
	const char *path;
	int source, error;
	int64_t copied;
};

/**
 * snapshot_step() - for the run of a &store_job_type.bare job, whose path lasts until it is over
 *
 * After a failure it is over too.
 */
int snapshot_step(struct store_job *job, struct db_snapshot *snapshot);

/** snapshot_abandon() - give up one that may not be over. Context: any thread, while no step runs. */
void snapshot_abandon(struct db_snapshot *snapshot);

/**
 * snapshot_check() - whether whole pages of a database's file are undamaged
 * @pages: @size bytes from @offset of a file that has @total. Its note of what its log holds is cleared.
 */
bool snapshot_check(unsigned char *pages, size_t size, int64_t offset, int64_t total);

#endif
