/*
 * One tenant's alarms: reading its index, delivering those that are due, and postponing those that
 * fail. alarms.c decides when each book has its turn. All is for the control thread.
 */
#ifndef WEFT_HOST_RUN_ALARM_BOOK_H
#define WEFT_HOST_RUN_ALARM_BOOK_H

#include "host/run/shard.h"
#include "store/alarms.h"

/* How many of one tenant's alarms may be under way. */
#define ALARMS_AT_ONCE 64
#define ALARM_NEVER INT64_MAX

/**
 * struct alarm_book - it goes by tenant_data_name(), so it outlasts a removal
 * @next:         when to read the index, in milliseconds since 1970
 * @paused_until: on the monotonic clock; its index has failed @failures times in a row
 * @deliveries:   those that are under way, which @running counts, and those that have ended since
 *                the last reading began, whose entries it may show out of date
 * @suspended:    see alarms_suspend()
 * @outdated:     it was suspended after the last reading began
 * @in_turn:      in the queue of those that are due
 */
struct alarm_book {
	const char *name;
	int64_t next;
	uint64_t paused_until;
	struct weft_list deliveries;
	unsigned int running, failures;
	bool reading, suspended, outdated;
	struct alarms_job reader;
	char limit[1 + sizeof(int64_t)];

	struct weft_list in_all, in_turn;
	struct weft_timer timer;
};

static inline int64_t alarm_clock(void)
{
	return (int64_t)(weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC);
}

/* alarm_book.c */

/** alarm_book_read() - read its index in @vault, and deliver what is due */
void alarm_book_read(struct alarm_book *book, struct vault *vault);

/** alarm_book_disown() - ignore the outcomes of the deliveries that are under way */
void alarm_book_disown(struct alarm_book *book);

/** alarm_book_tidy() - free the deliveries that have ended. Context: it is not reading. */
void alarm_book_tidy(struct alarm_book *book);

/* alarms.c */

/** alarms_tenant() - the tenant that @book may deliver to now, or NULL */
struct tenant *alarms_tenant(const struct alarm_book *book);

/** alarms_admit() - count one more delivery of @book's to @tenant, unless it has its share */
bool alarms_admit(struct alarm_book *book, struct tenant *tenant);
const struct shard_set *alarms_shards(void);

/* Each of these may free @book. */
void alarms_note_read(struct alarm_book *book);
void alarms_note_ended(struct alarm_book *book);

#endif
