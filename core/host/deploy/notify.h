/*
 * inotify's watches below the served folder. For the control thread.
 *
 * A trail is a &struct weft_buf that lists the watches which some paths depend on: one on each
 * folder in which a name is looked up, through every link. A watch lasts while a trail has it.
 * Paths are relative to the served folder.
 */
#ifndef WEFT_HOST_DEPLOY_NOTIFY_H
#define WEFT_HOST_DEPLOY_NOTIFY_H

#include <weft/buf.h>

#include "host/deploy/writers.h"

/**
 * struct notifier - its user sets the first five fields
 * @ignored: optional; the path of a folder in @root that is no part of any tree
 * @changed: hears of each event but a file's further writes, and whether it was in the served folder itself
 * @eager:   new folders are watched at once, before any trail leads there
 * @fd:      to poll; negative if inotify is not to be had
 * @top:     the watch on the served folder, or NULL
 * @by_id:   a tree of tsearch(), with all @count watches
 * @gaps:    how many trails lack a watch that could not be had
 * @touched: those with events that belong to the next round
 * @overflowed: events have been lost; its user may clear this
 * @new:     those that only @eager keeps
 */
struct notifier {
	int root_fd;
	const char *root, *ignored;
	void (*changed)(struct notifier *notifier, const struct inotify_event *event, bool at_top);
	bool eager;

	int fd;
	struct node *top;
	void *by_id;
	size_t count, gaps;
	uint64_t round;
	struct weft_list touched, new;
	struct writers writers;
	bool warned, overflowed;
};

void notify_start(struct notifier *notifier);

/** notify_stop() - afterwards a trail is good only for weft_buf_free() */
void notify_stop(struct notifier *notifier);

/** notify_read() - take in the events that have happened by now */
void notify_read(struct notifier *notifier);

/** notify_follow() - add the way to @path, as far as it exists; "PATH/." adds all names in it */
void notify_follow(struct notifier *notifier, struct weft_buf *trail, const char *path);

/** notify_follow_tree() - the same, and the folders under it, so that writers there are seen */
void notify_follow_tree(struct notifier *notifier, struct weft_buf *trail, const char *path);

/** notify_release() - empty @trail. Make its successor first, or events fall in between. */
void notify_release(struct notifier *notifier, struct weft_buf *trail);

/** notify_begin_round() - have notify_touched() answer for the events since the last round */
void notify_begin_round(struct notifier *notifier);

/** notify_touched() - one of @trail's paths may have changed */
bool notify_touched(const struct notifier *notifier, const struct weft_buf *trail);

/** notify_has_gap() - @trail lacks a watch, so its paths may change without being touched */
bool notify_has_gap(const struct weft_buf *trail);

/** notify_sweep() - drop the watches of new folders that nothing came of; true if some are left */
bool notify_sweep(struct notifier *notifier);

/** notify_is_being_written() - by all that the kernel says, and the events that have been read */
bool notify_is_being_written(struct notifier *notifier, const char *path);

#endif
