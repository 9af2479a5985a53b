/*
 * The files of a vault's R2 objects: which are in use, and the removal of those that are not.
 *
 * A file is written once, under a random name, and is on disk before the index names it. It is
 * condemned once the index on disk does not name it and never will, and removed when nobody has it
 * pinned. So a reader needs no open descriptor to keep its version. What a crash leaves behind is
 * found by a sweep, which compares the folder with the index.
 *
 * Any thread may call these, unless they say otherwise.
 */
#ifndef WEFT_STORE_R2_FILES_H
#define WEFT_STORE_R2_FILES_H

#include "store/job.h"

#define R2_INDEX "r2.sqlite"
#define R2_FOLDER "r2"

/* The path and the size of each file that the index names. See r2_stored_size(). */
#define R2_NAMED_FILES_SQL "SELECT 'r2/' || file, size + (size + 65535) / 65536 * 4 FROM parts"

/* 128 bits in hexadecimal: a file's name, a version, an upload's identifier or an MD5 digest. */
#define R2_NAME_LEN 32

struct r2_name {
	char text[R2_NAME_LEN + 1];
};

struct r2_path {
	char text[sizeof(R2_FOLDER "/") + R2_NAME_LEN];
};

int r2_name_random(struct store_job *job, struct r2_name *name);
void r2_name_of_bytes(struct r2_name *name, const unsigned char *bytes);

/** r2_name_parse() - false unless @text is a name */
bool r2_name_parse(struct r2_name *name, struct weft_str text);
struct r2_path r2_path_of(const struct r2_name *name);

/* What this process knows of one vault's files. */
struct r2_shelf;

/** r2_shelf_of() - it lasts as long as the process; NULL without memory */
struct r2_shelf *r2_shelf_of(struct vault *vault);
struct vault *r2_shelf_vault(const struct r2_shelf *shelf);

/** r2_forget() - the vault's folder has been replaced or removed, and no job is running in it */
void r2_forget(struct vault *vault);

/** r2_era() - it changes with each r2_forget(), after which what was learnt before is void */
unsigned int r2_era(struct r2_shelf *shelf);

/**
 * r2_pin() - keep a file until r2_unpin()
 * @writing: it is about to be made, so the sweep must not take it for an orphan
 *
 * Return: 0, or -ENOMEM.
 */
int r2_pin(struct r2_shelf *shelf, const struct r2_name *name, bool writing);
void r2_unpin(struct r2_shelf *shelf, const struct r2_name *name, bool writing);
bool r2_is_being_written(struct r2_shelf *shelf, const struct r2_name *name);

/** r2_condemn() - have the files of @names removed, if it is still @era */
void r2_condemn(struct r2_shelf *shelf, unsigned int era, const struct r2_name *names,
		size_t count);

/** r2_doubt() - some file may be an orphan, so have the folder swept again */
void r2_doubt(struct r2_shelf *shelf);

/** r2_restamp() - the index has taken a file, so have r2_tidy() copy its stamp */
void r2_restamp(struct r2_shelf *shelf);

/** r2_count_readers() - add @change to the bodies that are being read, and give their number */
unsigned int r2_count_readers(struct r2_shelf *shelf, int change);

/* A reader's place among those that wait to read a piece. */
struct r2_turn {
	struct weft_list link;
	struct weft_thread *thread;
	struct weft_message message;
};

/**
 * r2_take_turn() - only a few pieces are read at once, as each takes memory until it is passed on
 *
 * Return: true with a turn; or false, and @turn->message comes to @turn->thread with one later.
 */
bool r2_take_turn(struct r2_shelf *shelf, struct r2_turn *turn);
void r2_end_turn(struct r2_shelf *shelf);

/** r2_reap() - remove what is condemned and not pinned, or wait for whoever is doing so */
int r2_reap(struct store_job *job, struct r2_shelf *shelf);

/**
 * r2_tidy() - start removing, sweeping or copying the stamp in the background, if there is a need
 * @has_index: a job has just used the index; only then may a sweep begin
 *
 * Context: a runtime's thread.
 */
void r2_tidy(struct r2_shelf *shelf, bool has_index);

#endif
