/*
 * What one run of the bundler made, and the message that takes it from the bundler's process to the
 * host. A bundle is only in memory and never changes, so any thread may use it.
 */
#ifndef WEFT_HOST_DEPLOY_BUNDLE_H
#define WEFT_HOST_DEPLOY_BUNDLE_H

#include <pthread.h>

#include "host/deploy/beneath.h"
#include "lib/compiler.h"
#include "lib/ref.h"

/* Where its modules seem to be, as on workerd. */
#define BUNDLE_FOLDER "/bundle/"
#define BUNDLE_MAX_SIZE (256 * MIB)

/* A message is its length as a uint64_t, and then parts, each with a name and some bytes. */
enum bundle_part {
	BUNDLE_FILE,
	BUNDLE_INPUT, /* the name is an absolute path, and the bytes are a &struct file_stamp */
	BUNDLE_ENTRY, /* this and the next two have only a name */
	BUNDLE_ERROR,
	BUNDLE_WARNING,
};

struct bundle_file {
	const char *name;
	struct weft_str bytes;
};

/**
 * struct bundle
 * @serial: counts the host's bundles, from 1
 * @entry:  the name of the main module; NULL if there is an @error, or there was nothing to bundle
 * @files:  sorted by name
 * @parts:  what all of these point into
 */
struct bundle {
	struct ref ref;
	uint64_t serial;
	const char *entry, *error, *warning;
	struct bundle_file *files;
	size_t file_count;
	struct weft_buf parts;
};

void bundle_add_part(struct weft_buf *parts, enum bundle_part type, const char *name,
		     struct weft_str bytes);

/** bundle_new() - it takes @parts, which bundle_add_part() made. Return: NULL without memory. */
struct bundle *bundle_new(struct weft_buf *parts, uint64_t serial);

const struct bundle_file *bundle_find(const struct bundle *bundle, const char *name);

/** bundle_next_input() - the input at or after @at, which starts as 0 and moves on; false past the last */
bool bundle_next_input(const struct bundle *bundle, size_t *at, const char **path,
		       struct file_stamp *stamp);

/** bundle_is_stale() - a file that it was made from has changed, so another will come; this blocks */
bool bundle_is_stale(const struct bundle *bundle);

/** bundle_unhashed_name() - @name without the hash that a bundler puts before a copied file's */
const char *bundle_unhashed_name(const char *name);

/* Where the control thread leaves the latest bundle for builds. Neither is a serving thread. */
struct bundle_slot {
	pthread_mutex_t lock;
	struct bundle *bundle;
};

/** bundle_slot_set() - the reference to @bundle passes to @slot */
void bundle_slot_set(struct bundle_slot *slot, struct bundle *bundle);

/** bundle_slot_get() - a new reference */
struct bundle *bundle_slot_get(struct bundle_slot *slot);

#endif
