/*
 * Which files are being written, as far as inotify's events have shown. For the control thread.
 *
 * This stands in for asking the kernel, which answers only a file's owner. A file is known by its
 * watch and its name there; if the watch is on the file itself, the name is "".
 */
#ifndef WEFT_HOST_DEPLOY_WRITERS_H
#define WEFT_HOST_DEPLOY_WRITERS_H

#include <stdint.h>
#include <sys/inotify.h>
#include <weft/list.h>

enum write_state {
	WRITE_UNKNOWN,
	WRITE_CREATED, /* by opening it, or by making a link, which no close will follow */
	WRITE_OPEN,
	WRITE_CLOSED,
};

/**
 * struct writers
 * @by_name: a tree of tsearch()
 * @created: the same records by their state, the oldest first; @open and @closed too
 * @moving:  the state of the file that the rename with @cookie has taken away
 */
struct writers {
	void *by_name;
	struct weft_list created, open, closed;
	enum write_state moving;
	uint32_t cookie;
};

void writers_init(struct writers *writers);

/** writers_clear() - forget all, and free it */
void writers_clear(struct writers *writers);

/** writers_note() - true if @event shows that a file is open, and that was not known */
bool writers_note(struct writers *writers, const struct inotify_event *event);

enum write_state writers_state(const struct writers *writers, int watch, const char *name);

/** writers_any_open() - some file under @watch is WRITE_OPEN */
bool writers_any_open(const struct writers *writers, int watch);

#endif
