/*
 * Making a backup of a vault that is in use, a piece at a time. For one runtime's thread.
 *
 * Its memory does not depend on the data. On disk it needs room for the largest database.
 */
#ifndef WEFT_STORE_BACKUP_PACK_H
#define WEFT_STORE_BACKUP_PACK_H

#include "store/backup/format.h"
#include "store/backup/tar.h"
#include "store/snapshot.h"

/**
 * struct packer - its user zeroes it, and sets the first group of fields
 * @manifest: all but the time
 * @paused:   called when there may be @output. Unless it is @over, call packer_continue() in time.
 * @output:   the next bytes of the backup, for the user to take out
 * @cause:    once it is @over, why it has @failed
 *
 * @databases_left, @files_left: the paths of what is still to go in, one to a line; a file's has its size
 * @source:   the file that is going in, or -1; @offset of its @size bytes have
 */
struct packer {
	struct vault *vault;
	struct backup_manifest manifest;
	void (*paused)(struct packer *packer);

	struct weft_buf output, cause;
	bool over, failed;
	uint64_t databases, files;

	struct store_job job;
	struct vault *scratch;
	struct tar_writer *tar;
	FILE *databases_left, *files_left, *sums;
	struct db_snapshot snapshot;
	char path[BACKUP_MAX_PATH + 2];
	int source;
	int64_t offset, size;
	bool copying, holds_files, whole, busy, cancelled;
};

/** packer_start() - Return: as scratch_claim(). */
int packer_start(struct packer *packer);

/** packer_continue() - it does nothing unless @packer has paused */
void packer_continue(struct packer *packer);

/** packer_cancel() - have it fail soon; @packer->paused is still called */
void packer_cancel(struct packer *packer);

/** packer_clear() - free what one that is over holds */
void packer_clear(struct packer *packer);

#endif
