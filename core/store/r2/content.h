/*
 * The bytes of R2 objects that are too large for the index, on their way to and from files.
 *
 * A file is a row of blocks of R2_BLOCK bytes, of which the last may be shorter. After each comes its
 * CRC-32, little-endian, which also covers the file's name and the block's number. A file is open
 * only while a job uses it, so slow clients hold no descriptors.
 */
#ifndef WEFT_STORE_R2_CONTENT_H
#define WEFT_STORE_R2_CONTENT_H

#include <openssl/types.h>
#include <weft/agent.h>
#include <weft/pipe.h>

#include "lib/ref.h"
#include "store/r2/files.h"

#define R2_BLOCK (64 * KIB)
#define R2_CHECK_SIZE 4

static inline uint64_t r2_stored_size(uint64_t size)
{
	return size + (size + R2_BLOCK - 1) / R2_BLOCK * R2_CHECK_SIZE;
}

/** r2_block_is_whole() - whether the @size @stored bytes of a @block of a file end with their check */
bool r2_block_is_whole(const struct r2_name *name, uint64_t block, const void *stored, size_t size);

enum r2_intake_state {
	R2_INTAKE_NEW,
	R2_INTAKE_OPEN,
	R2_INTAKE_FAILED,
	R2_INTAKE_SEALED,   /* it is all on disk */
	R2_INTAKE_KEPT,	    /* the index names it */
	R2_INTAKE_DOUBTFUL, /* the index may name it */
};

/**
 * struct r2_intake - a file that is being written, which goes with the last reference unless it is kept
 * @busy:  for its maker, who gives it to one job at a time
 * @check: of the block that is not yet full
 * @etag:  once it is sealed
 *
 * The last ref_put() is for a runtime's thread.
 */
struct r2_intake {
	struct ref ref;
	struct r2_shelf *shelf;
	enum r2_intake_state state;
	bool busy;
	unsigned int era;
	uint32_t check;
	uint64_t size, written;
	EVP_MD_CTX *md5;
	struct r2_name name, etag;
};

/** r2_intake_new() - one for @size bytes; NULL without memory. No I/O. */
struct r2_intake *r2_intake_new(struct r2_shelf *shelf, uint64_t size);

/** r2_intake_write() - append @bytes, and after the last of them seal it. For &store_job_type.run. */
int r2_intake_write(struct store_job *job, struct r2_intake *intake, struct weft_str bytes);

/* The bytes from @offset to @end of a file that holds @size. */
struct r2_stretch {
	struct r2_name name;
	uint64_t size, offset, end;
};

/* Some stretches, whose files it has pinned. */
struct r2_reader;

/** r2_reader_add() - append to @reader, which is made if it is NULL. For a job of the index. */
int r2_reader_add(struct store_job *job, struct r2_shelf *shelf, struct r2_reader **reader,
		  const struct r2_stretch *stretch);

/** r2_reader_free() - for one that has not been started, or NULL. Context: a runtime's thread. */
void r2_reader_free(struct r2_reader *reader);

/**
 * r2_reader_start() - read it into a pipe, as fast as that is emptied; it then frees itself
 * @payer:    optional; is charged for the time
 * @activity: so is this one, while it lasts
 *
 * Context: a runtime's thread.
 * Return: the reading end, or NULL without memory.
 */
struct weft_pipe *r2_reader_start(struct r2_reader *reader, struct weft_payer *payer,
				  weft_id activity);

#endif
