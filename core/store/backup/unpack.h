/*
 * Checking a backup, and making of it a folder that can take a vault's place. All is for the
 * &store_job_type.run of a job in that vault's scratch vault.
 */
#ifndef WEFT_STORE_BACKUP_UNPACK_H
#define WEFT_STORE_BACKUP_UNPACK_H

#include <stdio.h>

#include "store/backup/format.h"
#include "store/job.h"

/**
 * struct unpacker - its user zeroes it, sets @quota, and submits @job
 * @upload: the backup, of which @received bytes have come
 * @bytes:  how much of the quota its data takes
 * @alarms: the index of alarms, while that is being made
 */
struct unpacker {
	struct store_job job;
	uint64_t quota;

	struct backup_manifest manifest;
	uint64_t databases, files, bytes;

	FILE *upload, *sums;
	uint64_t received;
	struct tar_reader *tar;
	struct sqlite3 *alarms;
	bool has_objects;
};

/** unpack_receive() - keep the next piece of the backup */
int unpack_receive(struct unpacker *unpacker, struct weft_str piece);

/** unpack_all() - check all that has come, and leave its data on disk, ready for scratch_swap() */
int unpack_all(struct unpacker *unpacker);

/** unpack_close() - let go of its files, however far it got. Context: any thread; it can take long. */
void unpack_close(struct unpacker *unpacker);

#endif
