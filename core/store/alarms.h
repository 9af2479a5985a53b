/*
 * The index of a vault's alarms, by which the host knows when to wake which Durable Object.
 *
 * The truth is in each object's own database. An entry is never later than that: the object brings
 * it forward, on disk, before it commits an earlier alarm, and moves it back only once the later one
 * is on disk. An entry that is too early just has its object woken, to put it right.
 *
 * Only the object removes its entry. The host postpones one that it has failed to deliver.
 */
#ifndef WEFT_STORE_ALARMS_H
#define WEFT_STORE_ALARMS_H

#include "store/database.h"
#include "store/sql_values.h"

#define ALARMS_PATH "alarms.sqlite"

/*
 * Each step's input is values from sql_put_value(), and so is its result. All but the last begin with
 * the object's class and identifier. Times are milliseconds since 1970.
 */
enum alarms_step {
	/* A time, and the object's name or null. It gives the entry's time. It needs STORE_WRITE. */
	ALARMS_LOWER,
	/* A time, and the name. */
	ALARMS_SET,
	ALARMS_REMOVE,
	/* The time that it must still have, the time now, and 1 if the handler ran or else 0. */
	ALARMS_POSTPONE,
	/* A limit. It gives the earliest entries: class, identifier, name, time and retries of each. */
	ALARMS_EARLIEST,
};

struct alarms_job {
	struct store_job base;
	enum alarms_step step;
	struct weft_str input;
};

/* For a &struct store_job_type. */
extern const struct database_kind alarms_database;
int alarms_run(struct store_job *base);

/** alarms_add_object() - enter in @index the alarm of @object, if any. Return: a code of SQLite's. */
int alarms_add_object(sqlite3 *index, sqlite3 *object);

/**
 * alarms_watch() - have @lowered called, on a background thread, when an entry is brought forward
 *
 * A job that is submitted after the call sees that entry. Once this has returned for NULL, no call is
 * under way. Context: any thread.
 */
void alarms_watch(void (*lowered)(struct vault *vault, int64_t time, void *user), void *user);

#endif
