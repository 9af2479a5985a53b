/* Following files from their first write to their close, through renames. */
#include "host/deploy/writers.h"

#include <search.h>
#include <stdlib.h>

#include "host/deploy/beneath.h"

struct record {
	int watch;
	const char *name;
	enum write_state state;
	uint64_t noted_at;
	struct weft_list link;
	char text[];
};

static int compare_records(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return a->watch - b->watch ?: strcmp(a->name, b->name);
}

static struct record *find(const struct writers *writers, int watch, const char *name)
{
	struct record key = { .watch = watch, .name = name };
	struct record **found = tfind(&key, &writers->by_name, compare_records);

	return found ? *found : NULL;
}

static struct record *add(struct writers *writers, int watch, const char *name)
{
	size_t size = strlen(name) + 1;
	struct record *record = malloc(sizeof(*record) + size);

	if (!record)
		return NULL;
	record->watch = watch;
	record->name = memcpy(record->text, name, size);
	weft_list_init(&record->link);
	if (tsearch(record, &writers->by_name, compare_records))
		return record;
	free(record);
	return NULL;
}

static void drop(struct writers *writers, struct record *record)
{
	tdelete(record, &writers->by_name, compare_records);
	weft_list_del(&record->link);
	free(record);
}

static void expire(struct writers *writers, struct weft_list *list, uint64_t age, uint64_t now)
{
	struct record *record, *next;

	weft_list_for_each_safe(record, next, list, link) {
		if (now - record->noted_at < age)
			break;
		drop(writers, record);
	}
}

void writers_init(struct writers *writers)
{
	*writers = (struct writers){ 0 };
	weft_list_init(&writers->created);
	weft_list_init(&writers->open);
	weft_list_init(&writers->closed);
}

void writers_clear(struct writers *writers)
{
	tdestroy(writers->by_name, free);
	writers_init(writers);
}

static enum write_state state_after(struct writers *writers, const struct inotify_event *event,
				    enum write_state before)
{
	if (event->mask & IN_MODIFY)
		return WRITE_OPEN;
	if (event->mask & IN_CLOSE_WRITE)
		return WRITE_CLOSED;
	if (event->mask & IN_CREATE)
		return WRITE_CREATED;
	if (event->mask & IN_MOVED_FROM) {
		writers->moving = before;
		writers->cookie = event->cookie;
	}
	if ((event->mask & IN_MOVED_TO) && event->cookie == writers->cookie)
		return writers->moving;
	return WRITE_UNKNOWN;
}

static struct weft_list *list_for(struct writers *writers, enum write_state state)
{
	if (state == WRITE_CREATED)
		return &writers->created;
	return state == WRITE_OPEN ? &writers->open : &writers->closed;
}

bool writers_note(struct writers *writers, const struct inotify_event *event)
{
	const char *name = event->len ? event->name : "";
	uint64_t now = weft_now();
	enum write_state before, state;
	struct record *record;

	/* After this long, the file's own time of change shows that it has rested. */
	expire(writers, &writers->created, FILE_STALL_NS, now);
	expire(writers, &writers->open, FILE_STALL_NS, now);
	expire(writers, &writers->closed, FILE_REST_NS, now);
	if (event->mask & (IN_ISDIR | IN_ATTRIB))
		return false;
	record = find(writers, event->wd, name);
	before = record ? record->state : WRITE_UNKNOWN;
	state = state_after(writers, event, before);
	if (state == WRITE_UNKNOWN) {
		if (record)
			drop(writers, record);
		return false;
	}
	record = record ?: add(writers, event->wd, name);
	if (!record)
		return false;
	record->state = state;
	record->noted_at = now;
	weft_list_del(&record->link);
	weft_list_add_tail(&record->link, list_for(writers, state));
	return state == WRITE_OPEN && before != WRITE_OPEN;
}

enum write_state writers_state(const struct writers *writers, int watch, const char *name)
{
	const struct record *record = find(writers, watch, name);

	return record ? record->state : WRITE_UNKNOWN;
}

bool writers_any_open(const struct writers *writers, int watch)
{
	const struct record *record;

	weft_list_for_each(record, &writers->open, link) {
		if (record->watch == watch)
			return true;
	}
	return false;
}
