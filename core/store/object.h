/*
 * A Durable Object's database: its keys, its alarm and the tenant's own tables.
 *
 * One instance of the object uses it at a time, through a session. The session's writes stay in an
 * open transaction, over as many jobs as it likes, until it commits them. Each job first applies the
 * changes that have gathered since the last, and then takes one step.
 */
#ifndef WEFT_STORE_OBJECT_H
#define WEFT_STORE_OBJECT_H

#include "lib/ref.h"
#include "store/sql.h"

#define OBJECT_METADATA "_cf_METADATA"

/* For a key and its value together: SQLite's limit on a row, less the row's header. */
#define OBJECT_MAX_ENTRY (SQL_MAX_VALUE - 16)

/* A change is one of these in a byte, and then its operands from sql_put_value(). */
enum object_change {
	OBJECT_PUT,	  /* a key, and a blob */
	OBJECT_DELETE,	  /* a key */
	OBJECT_SET_ALARM, /* milliseconds since 1970, and the object's class, identifier and name */
	OBJECT_DELETE_ALARM,
	OBJECT_SAVE,	/* begin a savepoint */
	OBJECT_UNDO,	/* go back to the innermost one, which stays */
	OBJECT_RELEASE, /* forget it */
};

/* The inputs of a step are values from sql_put_value(), and so are its results. */
enum object_step {
	OBJECT_APPLY,
	/* Keys. For each it gives the blob, or null. */
	OBJECT_GET,
	/* Keys. For each it gives 1, or null. */
	OBJECT_HAS,
	/*
	 * The first key, the key after the last or null, whether to go backwards, and a limit. It gives
	 * keys and blobs, and then a null if it has stopped early because they have grown large.
	 */
	OBJECT_LIST,
	/* It gives the time, or null. */
	OBJECT_GET_ALARM,
	/* It gives the bytes that are in use. */
	OBJECT_SIZE,
	/* Whether the alarm goes too. */
	OBJECT_DELETE_ALL,
	/* Statements, and then their parameters. It gives a &struct sql_result, as does the next. */
	OBJECT_EXEC,
	/* A cursor's number. */
	OBJECT_FETCH,
	/* These two end once all commits are on disk. */
	OBJECT_COMMIT,
	OBJECT_SYNC,
	/* Undo what is not committed, close the cursors, and remove the database if it is empty. */
	OBJECT_CLOSE,
};

/**
 * struct object_session - what its jobs hand on to each other; only they use it
 * @serial:  a later session's is higher
 * @applied: how many of its jobs that write have done so
 * @lost:    a write of it has failed, or has been undone
 */
struct object_session {
	struct ref ref;
	uint64_t serial, applied;
	bool in_transaction, lost;
};

/**
 * struct object_job - its submitter sets the first group of fields
 * @follows: how many earlier jobs of the session object_job_writes(). It fails unless they all did.
 * @closed:  the numbers of cursors to close, 8 bytes each
 *
 * @started: it has got as far as its database
 * @refused: its step has failed, but none of the session's writes is lost
 */
struct object_job {
	struct store_job base;
	struct object_session *session;
	enum object_step step;
	uint64_t follows;
	struct weft_str changes, closed, input;

	bool started, refused, in_transaction;
};

/* For a &struct store_job_type with STORE_RAW. */
extern const struct database_kind object_database;
int object_job_run(struct store_job *base);

/** object_session_new() - NULL without memory; ref_put() frees it. Context: any thread. */
struct object_session *object_session_new(void);

/** object_job_writes() - whether later jobs would be wrong if this one did not run */
static inline bool object_job_writes(const struct object_job *job)
{
	return job->changes.len || job->step == OBJECT_COMMIT;
}

#endif
