/*
 * A vault's scratch vault: a folder outside every quota, in which one command at a time does its work,
 * and which can take the place of the vault's own. What a crash leaves there goes at the next start.
 *
 * A call that takes a job is for the &store_job_type.run of one in the scratch vault, with no database.
 */
#ifndef WEFT_STORE_SCRATCH_H
#define WEFT_STORE_SCRATCH_H

#include <stdio.h>

#include "store/job.h"

/* What to tell a user of -EBUSY. */
#define SCRATCH_BUSY "a backup or a restore of this tenant is under way; try again after it"

/**
 * scratch_claim() - @vault's scratch vault, until scratch_release(). No I/O.
 *
 * Context: always the same thread.
 * Return: 0, -EBUSY if it has been claimed already, or -ENOMEM.
 */
int scratch_claim(struct vault *vault, struct vault **scratch);
void scratch_release(struct vault *scratch);

/** scratch_prepare() - make the folder, empty; the data folder too, if there is none */
int scratch_prepare(struct store_job *job);

/** scratch_remove() - remove the folder with all that is in it, as far as that can be done */
void scratch_remove(struct store_job *job);

/** scratch_temporary() - a new file that has no name, to read and write; NULL if the job has failed */
FILE *scratch_temporary(struct store_job *job);

/**
 * scratch_visit() - have @job be of @type for one run, on the database at @path, here and now
 *
 * The database is closed again afterwards. That run may visit another. One that is absent is no error.
 */
int scratch_visit(struct store_job *job, const struct store_job_type *type, const char *path);

/** scratch_sync() - put all of the folder on disk; it has about this many @files */
int scratch_sync(struct store_job *job, uint64_t files);

/**
 * vault_try_hold() - if @vault has no job, not even one in its @done, refuse all from now on
 *
 * Context: any thread.
 * Return: whether it is now held, until vault_unhold().
 */
bool vault_try_hold(struct vault *vault);
void vault_unhold(struct vault *vault);

/**
 * scratch_swap() - exchange the folder with that of @vault, which is held, in one step on the disk
 * @swapped: set once that has happened, after which only the sync can fail
 */
int scratch_swap(struct store_job *job, struct vault *vault, bool *swapped);

/* Is given a path within the vault. It returns 0 to go on, or a negative errno. */
typedef int vault_visitor(struct store_job *job, const char *path, bool is_folder);

/**
 * vault_walk() - call @visit for all that is in @vault, and for a folder after what is in that
 * @but: optional; the name of an entry at the top that is left out
 *
 * What is made or removed meanwhile may be left out, or be visited twice.
 */
int vault_walk(struct store_job *job, struct vault *vault, const char *but, vault_visitor *visit);

#endif
