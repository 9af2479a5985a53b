/* Counting the users of inotify's watches, and telling whom an event concerns. */
#include "host/deploy/notify.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/deploy/beneath.h"
#include "lib/compiler.h"
#include "lib/log.h"

/* A file that has been replaced would otherwise go on reporting under its successor's name. */
#define EVENTS                                                                                     \
	(IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB | IN_MOVE_SELF | \
	 IN_EXCL_UNLINK | IN_DONT_FOLLOW)

/*
 * Limits on watching folders that no build has needed yet: how many of them one tree may have, and
 * the total number of watches past which no more such folders are added.
 */
#define MAX_TREE_FOLDERS 256
#define MAX_TREE_ENTRIES 8192
#define MAX_EAGER_WATCHES 32768

/* A set of names has a bit for each name's hash, and one for "any folder". */
#define NAME_BITS 63
#define ANY_FOLDER (UINT64_C(1) << NAME_BITS)
#define ALL_NAMES UINT64_MAX

/**
 * struct node - a watch
 * @path:     where it was last found
 * @step:     its index in the trail that it was last added to
 * @coming:   the names with events for the next round; @names is those of @round
 * @used_at:  when it was made, or last had an event while it was new
 * @in_new:   while it is on that list, the list has one of its @refs
 */
struct node {
	int id;
	unsigned int refs;
	char *path;
	size_t step;
	uint64_t coming, names, round, used_at;
	struct weft_list in_touched, in_new;
};

/* What a trail is an array of. One without a @node stands for the watches that it lacks. */
struct step {
	struct node *node;
	uint64_t names;
};

/* @last and @name are where the latest name was looked up, and @file is a watch on what it found. */
struct follower {
	struct file_walk walk;
	struct notifier *notifier;
	struct weft_buf *trail;
	struct node *last, *file;
	char name[NAME_MAX + 1];
};

/* FNV-1a. Two names with one bit only cost a needless look at the files. */
static uint64_t name_bit(const char *name)
{
	uint32_t hash = 0x811c9dc5;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x01000193;
	return UINT64_C(1) << hash % NAME_BITS;
}

static int compare_nodes(const void *a, const void *b)
{
	return ((const struct node *)a)->id - ((const struct node *)b)->id;
}

static struct node *find_node(const struct notifier *notifier, int id)
{
	struct node **found = tfind(&(struct node){ .id = id }, &notifier->by_id, compare_nodes);

	return found ? *found : NULL;
}

static void free_node(void *node)
{
	free(((struct node *)node)->path);
	free(node);
}

static void put_node(struct notifier *notifier, struct node *node)
{
	if (--node->refs)
		return;
	inotify_rm_watch(notifier->fd, node->id);
	tdelete(node, &notifier->by_id, compare_nodes);
	weft_list_del(&node->in_touched);
	notifier->count--;
	free_node(node);
}

static struct node *new_node(struct notifier *notifier, int id)
{
	struct node *node = calloc(1, sizeof(*node));

	if (node) {
		node->id = id;
		weft_list_init(&node->in_touched);
		weft_list_init(&node->in_new);
	}
	if (node && tsearch(node, &notifier->by_id, compare_nodes)) {
		notifier->count++;
		return node;
	}
	free(node);
	inotify_rm_watch(notifier->fd, id);
	errno = ENOMEM;
	return NULL;
}

static void warn_once(struct notifier *notifier, const char *path)
{
	int error = errno;

	if (!notifier->warned)
		log_printf(LOG_LEVEL_WARN, NULL,
			   "cannot watch %s: %m; deploys are slower to be noticed until you "
			   "raise the fs.inotify limits",
			   path);
	notifier->warned = true;
	errno = error;
}

/* Return: a reference to the watch on @path; or NULL with errno set. */
static struct node *get_node(struct notifier *notifier, const char *path, uint32_t flags)
{
	char absolute[2 * PATH_MAX];
	struct node *node;
	int id;

	if (!*path && notifier->top) {
		notifier->top->refs++;
		return notifier->top;
	}
	errno = EBADF;
	if (notifier->fd < 0)
		return NULL;
	snprintf(absolute, sizeof(absolute), "%s/%s", notifier->root, path);
	id = inotify_add_watch(notifier->fd, absolute, EVENTS | flags);
	node = id < 0 ? NULL : find_node(notifier, id) ?: new_node(notifier, id);
	if (!node) {
		if (errno == ENOSPC || errno == ENOMEM || !*path)
			warn_once(notifier, absolute);
		return NULL;
	}
	if (!node->path || strcmp(node->path, path) != 0) {
		free(node->path);
		node->path = strdup(path);
	}
	node->refs++;
	return node;
}

static size_t step_count(const struct weft_buf *trail)
{
	return trail->len / sizeof(struct step);
}

/* It takes over the reference to @node, if there is one. Return: @node, or NULL without memory. */
static struct node *add_step(struct notifier *notifier, struct weft_buf *trail, struct node *node,
			     uint64_t names)
{
	struct step *steps = (struct step *)trail->data;

	if (!node)
		return NULL;
	if (!weft_list_empty(&node->in_new)) {
		weft_list_del(&node->in_new);
		node->refs--;
	}
	/* Trails are made one at a time, and a second step for one watch would do no harm. */
	if (node->step < step_count(trail) && steps[node->step].node == node) {
		steps[node->step].names |= names;
		node->refs--;
		return node;
	}
	node->step = step_count(trail);
	weft_buf_add(trail, &(struct step){ node, names }, sizeof(struct step));
	if (!trail->failed)
		return node;
	put_node(notifier, node);
	return NULL;
}

bool notify_has_gap(const struct weft_buf *trail)
{
	for (size_t i = 0; i < step_count(trail); i++) {
		if (!((const struct step *)trail->data)[i].node)
			return true;
	}
	return false;
}

static struct node *add_place(struct follower *follower, uint32_t flags, uint64_t names)
{
	struct notifier *notifier = follower->notifier;
	struct node *node = get_node(notifier, follower->walk.real, flags);

	if (!node && errno != ENOTDIR && !notify_has_gap(follower->trail)) {
		weft_buf_add(follower->trail, &(struct step){ 0 }, sizeof(struct step));
		notifier->gaps += !follower->trail->failed;
	}
	return add_step(notifier, follower->trail, node, names);
}

static void add_hop(struct file_walk *walk, const char *name)
{
	struct follower *follower = container_of(walk, struct follower, walk);

	follower->last = add_place(follower, IN_ONLYDIR, name_bit(name));
	snprintf(follower->name, sizeof(follower->name), "%s", name);
}

/* Return: whether @path exists. */
static bool follow(struct follower *follower, struct notifier *notifier, struct weft_buf *trail,
		   const char *path)
{
	const struct statx *found = &follower->walk.found;

	*follower = (struct follower){
		.walk = { .root_fd = notifier->root_fd, .root = notifier->root, .hop = add_hop },
		.notifier = notifier,
		.trail = trail,
	};
	if (file_walk(&follower->walk, path))
		return false;
	/* A watch on the folder misses writes through a hard link, or from outside a bind mount. */
	if (S_ISREG(found->stx_mode) &&
	    (found->stx_nlink > 1 || (found->stx_attributes & STATX_ATTR_MOUNT_ROOT)))
		follower->file = add_place(follower, 0, ALL_NAMES);
	return true;
}

void notify_follow(struct notifier *notifier, struct weft_buf *trail, const char *path)
{
	struct follower follower;

	if (follow(&follower, notifier, trail, path) && S_ISDIR(follower.walk.found.stx_mode))
		add_place(&follower, IN_ONLYDIR, ALL_NAMES);
}

/* Appends each folder in the one at @path to @paths, with its NUL. */
static void list_folders(const struct notifier *notifier, const char *path, struct weft_buf *paths,
			 size_t *entries)
{
	int fd = file_open_beneath(notifier->root_fd, path, O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!dir) {
		if (fd >= 0)
			close(fd);
		return;
	}
	while (++*entries <= MAX_TREE_ENTRIES && (entry = readdir(dir))) {
		if (entry->d_type == DT_DIR && *entry->d_name != '.' &&
		    strcmp(entry->d_name, "node_modules") != 0)
			weft_buf_printf(paths, "%s/%s%c", path, entry->d_name, '\0');
	}
	closedir(dir);
}

static void keep_as_new(struct notifier *notifier, struct node *node)
{
	if (node->refs > 1) {
		node->refs--;
		return;
	}
	node->used_at = weft_now();
	weft_list_add_tail(&node->in_new, &notifier->new);
}

/* The nearest folders come first. Without a @trail, they are kept as new. */
static void add_tree(struct notifier *notifier, struct weft_buf *trail, const char *top)
{
	WEFT_AUTO_BUF struct weft_buf paths = { 0 };
	size_t at = 0, entries = 0;

	weft_buf_add(&paths, top, strlen(top) + 1);
	for (int i = 0; i < MAX_TREE_FOLDERS && at < paths.len && !paths.failed; i++) {
		char path[PATH_MAX];
		struct node *node;

		if (notifier->count >= MAX_EAGER_WATCHES)
			return;
		at += snprintf(path, sizeof(path), "%s", paths.data + at) + 1;
		if (notifier->ignored && !strcmp(path, notifier->ignored))
			continue;
		node = get_node(notifier, path, IN_ONLYDIR);
		if (!node)
			continue;
		if (trail)
			add_step(notifier, trail, node, ANY_FOLDER);
		else
			keep_as_new(notifier, node);
		list_folders(notifier, path, &paths, &entries);
	}
}

void notify_follow_tree(struct notifier *notifier, struct weft_buf *trail, const char *path)
{
	struct follower follower;

	if (follow(&follower, notifier, trail, path) && S_ISDIR(follower.walk.found.stx_mode) &&
	    *follower.walk.real)
		add_tree(notifier, trail, follower.walk.real);
}

void notify_release(struct notifier *notifier, struct weft_buf *trail)
{
	for (size_t i = 0; i < step_count(trail); i++) {
		struct node *node = ((struct step *)trail->data)[i].node;

		if (node)
			put_node(notifier, node);
		else
			notifier->gaps--;
	}
	weft_buf_free(trail);
}

/* A writer's first file follows its folder within moments, and only a watch can see it open. */
static void add_new_folder(struct notifier *notifier, const struct node *parent, const char *name)
{
	char path[PATH_MAX];

	if (!parent->path || !strcmp(name, "node_modules"))
		return;
	snprintf(path, sizeof(path), "%s%s%s", parent->path, *parent->path ? "/" : "", name);
	add_tree(notifier, NULL, path);
}

static void take_event(struct notifier *notifier, const struct inotify_event *event)
{
	struct node *node = find_node(notifier, event->wd);

	if (event->mask & IN_Q_OVERFLOW) {
		/* The events that were lost may include closes, so no file is known to be open. */
		writers_clear(&notifier->writers);
		notifier->overflowed = true;
		notifier->changed(notifier, event, false);
	}
	if (!node)
		return;
	if (!weft_list_empty(&node->in_new))
		node->used_at = weft_now();
	if (!writers_note(&notifier->writers, event) && (event->mask & IN_MODIFY))
		return;
	node->coming |= event->len ? name_bit(event->name) : ALL_NAMES;
	if (event->mask & IN_ISDIR)
		node->coming |= ANY_FOLDER;
	if (weft_list_empty(&node->in_touched))
		weft_list_add_tail(&node->in_touched, &notifier->touched);
	if (notifier->eager && (event->mask & IN_ISDIR) && (event->mask & IN_CREATE))
		add_new_folder(notifier, node, event->name);
	notifier->changed(notifier, event, node == notifier->top);
}

/* It reads only the events that are there now, so that a busy writer cannot keep the thread here. */
void notify_read(struct notifier *notifier)
{
	_Alignas(struct inotify_event) char bytes[16 * KIB];
	const struct inotify_event *event;
	int queued;
	ssize_t len;

	if (notifier->fd < 0 || ioctl(notifier->fd, FIONREAD, &queued))
		return;
	while (queued > 0 && (len = read(notifier->fd, bytes, sizeof(bytes))) > 0) {
		queued -= (int)len;
		for (ssize_t at = 0; at < len; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const struct inotify_event *)(bytes + at);
			take_event(notifier, event);
		}
	}
}

void notify_begin_round(struct notifier *notifier)
{
	struct node *node, *next;

	notifier->round++;
	weft_list_for_each_safe(node, next, &notifier->touched, in_touched) {
		node->names = node->coming;
		node->coming = 0;
		node->round = notifier->round;
		weft_list_del(&node->in_touched);
	}
}

bool notify_touched(const struct notifier *notifier, const struct weft_buf *trail)
{
	const struct step *steps = (const struct step *)trail->data;

	for (size_t i = 0; i < step_count(trail); i++) {
		if (steps[i].node && steps[i].node->round == notifier->round &&
		    (steps[i].node->names & steps[i].names))
			return true;
	}
	return trail->failed;
}

bool notify_sweep(struct notifier *notifier)
{
	uint64_t now = weft_now();
	struct node *node, *next;

	weft_list_for_each_safe(node, next, &notifier->new, in_new) {
		if (now < node->used_at + FILE_REST_NS ||
		    writers_any_open(&notifier->writers, node->id))
			continue;
		weft_list_del(&node->in_new);
		put_node(notifier, node);
	}
	return !weft_list_empty(&notifier->new);
}

static bool seems_open(const struct follower *follower, enum file_state state)
{
	const struct writers *writers = &follower->notifier->writers;
	enum write_state by_name = WRITE_UNKNOWN, by_file = WRITE_UNKNOWN;
	const struct statx *found = &follower->walk.found;

	if (follower->last)
		by_name = writers_state(writers, follower->last->id, follower->name);
	if (follower->file)
		by_file = writers_state(writers, follower->file->id, "");
	if (by_name == WRITE_OPEN || by_file == WRITE_OPEN ||
	    (by_name == WRITE_CREATED && !found->stx_size && found->stx_nlink == 1))
		return true;
	return state == FILE_MAYBE_OPEN_AND_NEW && by_name != WRITE_CLOSED &&
	       by_file != WRITE_CLOSED;
}

bool notify_is_being_written(struct notifier *notifier, const char *path)
{
	struct weft_buf trail = { 0 };
	struct follower follower;
	bool open = false;

	if (follow(&follower, notifier, &trail, path)) {
		enum file_state state = file_state(notifier->root_fd, follower.walk.real);

		open = state == FILE_OPEN ||
		       (state != FILE_FINISHED && seems_open(&follower, state));
	}
	notify_release(notifier, &trail);
	return open;
}

void notify_start(struct notifier *notifier)
{
	weft_list_init(&notifier->touched);
	weft_list_init(&notifier->new);
	writers_init(&notifier->writers);
	notifier->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (notifier->fd < 0)
		warn_once(notifier, notifier->root);
	notifier->top = get_node(notifier, "", IN_ONLYDIR);
}

void notify_stop(struct notifier *notifier)
{
	if (notifier->fd >= 0)
		close(notifier->fd);
	tdestroy(notifier->by_id, free_node);
	writers_clear(&notifier->writers);
}
