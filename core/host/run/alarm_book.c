/* Turns a tenant's due entries into deliveries, and their failures into later entries. */
#include "host/run/alarm_book.h"

#include <stdlib.h>

#include "host/run/alarm_delivery.h"

/* Far more than any class's name. */
#define MAX_SPACE (4 * KIB)
#define FIRST_PAUSE_NS WEFT_SEC
#define MAX_PAUSE_DOUBLINGS 6

/**
 * struct entry - a delivery, from its entry in the index until that has been dealt with
 * @time:     the entry's, when it was read
 * @operands: for @postponement
 */
struct entry {
	struct alarm_delivery delivery;
	struct alarm_book *book;
	struct weft_list link;
	int64_t time;
	bool ended, disowned;
	struct alarms_job postponement;
	struct weft_buf operands;
	char names[];
};

/* Nothing that is read here is acted on without the object's own record, so none waits for a sync. */
static const struct store_job_type index_type = {
	.store = STORE_OBJECTS,
	.database = &alarms_database,
	.mode = STORE_RAW,
	.optional = true,
	.run = alarms_run,
};

static void submit(struct alarms_job *job, struct vault *vault, enum alarms_step step,
		   struct weft_str input, void (*done)(struct store_job *job))
{
	*job = (struct alarms_job){
		.base = { .type = &index_type, .vault = vault, .path = ALARMS_PATH, .done = done },
		.step = step,
		.input = input,
	};
	store_submit(&job->base);
}

static void pause_book(struct alarm_book *book, const char *cause)
{
	if (!book->failures)
		log_printf(LOG_LEVEL_ERROR, book->name, "its alarms are held up: %s", cause);
	book->paused_until =
		weft_now() +
		(FIRST_PAUSE_NS << min(book->failures++, (unsigned int)MAX_PAUSE_DOUBLINGS));
	book->next = 0;
}

/* The end of a delivery. */

static void end_entry(struct entry *entry)
{
	entry->ended = true;
	entry->book->next = 0;
	alarms_note_ended(entry->book);
}

static void on_postponed(struct store_job *job)
{
	struct entry *entry = container_of(job, struct entry, postponement.base);

	if (job->error)
		pause_book(entry->book, store_cause(job));
	else
		entry->book->failures = 0;
	store_job_clear(job);
	end_entry(entry);
}

static void postpone(struct entry *entry)
{
	const struct alarm_delivery *delivery = &entry->delivery;
	const struct sql_value operands[] = {
		{ SQL_TEXT, .bytes = delivery->object.space },
		{ SQL_TEXT, .bytes = weft_str_of(delivery->object.id) },
		{ SQL_INTEGER, .integer = entry->time },
		{ SQL_INTEGER, .integer = alarm_clock() },
		{ SQL_INTEGER, .integer = delivery->input.begun },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		sql_put_value(&entry->operands, &operands[i]);
	if (!entry->operands.failed) {
		submit(&entry->postponement, entry->book->reader.base.vault, ALARMS_POSTPONE,
		       weft_buf_str(&entry->operands), on_postponed);
		return;
	}
	pause_book(entry->book, "out of memory");
	end_entry(entry);
}

static void on_delivered(struct alarm_delivery *delivery)
{
	struct entry *entry = container_of(delivery, struct entry, delivery);

	if (delivery->outcome == OUTCOME_OK)
		entry->book->failures = 0;
	if (delivery->outcome == OUTCOME_OK || entry->disowned)
		end_entry(entry);
	else
		postpone(entry);
}

void alarm_book_disown(struct alarm_book *book)
{
	struct entry *entry;

	weft_list_for_each(entry, &book->deliveries, link)
		entry->disowned = true;
}

void alarm_book_tidy(struct alarm_book *book)
{
	struct entry *entry, *next;

	weft_list_for_each_safe(entry, next, &book->deliveries, link) {
		if (!entry->ended)
			continue;
		weft_list_del(&entry->link);
		weft_buf_free(&entry->operands);
		free(entry);
	}
}

/* Reading. */

struct row {
	struct sql_value space, id, name, time, retries;
};

static bool take_row(const char **at, struct row *row)
{
	row->space = sql_take_value(at);
	row->id = sql_take_value(at);
	row->name = sql_take_value(at);
	row->time = sql_take_value(at);
	row->retries = sql_take_value(at);
	/* A restored backup may hold anything. */
	return row->space.type == SQL_TEXT && row->space.bytes.len &&
	       row->space.bytes.len <= MAX_SPACE && row->id.type == SQL_TEXT &&
	       row->id.bytes.len == OBJECT_ID_LEN &&
	       !memchr(row->id.bytes.data, 0, OBJECT_ID_LEN) && row->time.type == SQL_INTEGER &&
	       row->retries.type == SQL_INTEGER;
}

static bool is_being_delivered(struct alarm_book *book, const struct row *row)
{
	struct entry *entry;

	weft_list_for_each(entry, &book->deliveries, link) {
		const struct object_address *object = &entry->delivery.object;

		if (!memcmp(object->id, row->id.bytes.data, OBJECT_ID_LEN) &&
		    weft_str_equal(object->space, row->space.bytes))
			return true;
	}
	return false;
}

static struct entry *entry_new(struct alarm_book *book, const struct row *row)
{
	bool is_named = row->name.type == SQL_TEXT && row->name.bytes.len <= OBJECT_MAX_NAME;
	struct weft_str space = row->space.bytes, name = is_named ? row->name.bytes : WEFT_STR("");
	struct entry *entry = calloc(1, sizeof(*entry) + space.len + 1 + name.len + 1);
	struct object_address *object;

	if (!entry)
		return NULL;
	object = &entry->delivery.object;
	object->space = (struct weft_str){ memcpy(entry->names, space.data, space.len), space.len };
	if (is_named)
		object->name = (struct weft_str){
			memcpy(entry->names + space.len + 1, name.data, name.len), name.len
		};
	memcpy(object->id, row->id.bytes.data, OBJECT_ID_LEN);
	entry->delivery.input.retries = row->retries.integer;
	entry->delivery.ended = on_delivered;
	entry->book = book;
	entry->time = row->time.integer;
	return entry;
}

/* Return: whether to go on to the next row. */
static bool deliver(struct alarm_book *book, struct tenant *tenant, const struct row *row)
{
	struct entry *entry = entry_new(book, row);

	if (!entry) {
		pause_book(book, "out of memory");
		return false;
	}
	if (!alarms_admit(book, tenant)) {
		/* The end of any delivery has it read again. */
		if (!book->running)
			book->next = 0;
		free(entry);
		return false;
	}
	weft_list_add_tail(&entry->link, &book->deliveries);
	alarm_deliver(alarms_shards(), tenant, &entry->delivery);
	return true;
}

static void deliver_due(struct alarm_book *book, struct tenant *tenant, struct weft_str rows)
{
	int64_t now = alarm_clock();
	struct row row;

	for (const char *at = rows.data; at < rows.data + rows.len;) {
		if (!take_row(&at, &row)) {
			pause_book(book, "the stored file '" ALARMS_PATH "' is damaged");
			return;
		}
		if (is_being_delivered(book, &row))
			continue;
		if (row.time.integer > now) {
			book->next = min(book->next, row.time.integer);
			return;
		}
		if (!deliver(book, tenant, &row))
			return;
	}
}

static void on_read(struct store_job *job)
{
	struct alarm_book *book = container_of(job, struct alarm_book, reader.base);
	struct tenant *tenant = alarms_tenant(book);

	if (tenant && job->error)
		pause_book(book, store_cause(job));
	else if (tenant && !book->outdated)
		deliver_due(book, tenant, weft_buf_str(&job->result));
	store_job_clear(job);
	book->reading = false;
	alarms_note_read(book);
}

void alarm_book_read(struct alarm_book *book, struct vault *vault)
{
	/* One more than can be under way shows when the next is due. */
	struct sql_value limit = { SQL_INTEGER, .integer = ALARMS_AT_ONCE + 1 };

	alarm_book_tidy(book);
	book->next = ALARM_NEVER;
	book->reading = true;
	book->outdated = false;
	sql_write_value(book->limit, &limit);
	submit(&book->reader, vault, ALARMS_EARLIEST,
	       (struct weft_str){ book->limit, sizeof(book->limit) }, on_read);
}
