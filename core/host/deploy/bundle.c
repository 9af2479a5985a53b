/* Writing and reading the parts of a bundle. Both ends are the same program, on one machine. */
#include "host/deploy/bundle.h"

#include <fcntl.h>
#include <stdlib.h>

/* wrangler's is SHA-1 in hexadecimal, and esbuild's is in base 32. */
#define WRANGLER_HASH_LEN 40
#define ESBUILD_HASH_LEN 8

/* The name, with its NUL, and the bytes follow it. It is not aligned. */
struct part_head {
	uint64_t type, name_size, size;
};

void bundle_add_part(struct weft_buf *parts, enum bundle_part type, const char *name,
		     struct weft_str bytes)
{
	struct part_head head = { type, strlen(name) + 1, bytes.len };

	weft_buf_add(parts, &head, sizeof(head));
	weft_buf_add(parts, name, head.name_size);
	weft_buf_add_str(parts, bytes);
}

static enum bundle_part take_part(const struct weft_buf *parts, size_t *at,
				  struct bundle_file *part)
{
	struct part_head head;

	memcpy(&head, parts->data + *at, sizeof(head));
	part->name = parts->data + *at + sizeof(head);
	part->bytes = (struct weft_str){ part->name + head.name_size, head.size };
	*at += sizeof(head) + head.name_size + head.size;
	return head.type;
}

static void bundle_destroy(void *object)
{
	struct bundle *bundle = object;

	weft_buf_free(&bundle->parts);
	free(bundle->files);
	free(bundle);
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct bundle_file *)a)->name, ((const struct bundle_file *)b)->name);
}

struct bundle *bundle_new(struct weft_buf *parts, uint64_t serial)
{
	struct bundle *bundle = calloc(1, sizeof(*bundle));
	struct weft_buf files = { 0 };

	if (!bundle) {
		weft_buf_free(parts);
		return NULL;
	}
	*bundle = (struct bundle){ .serial = serial, .parts = *parts };
	*parts = (struct weft_buf){ 0 };
	ref_init(&bundle->ref, bundle_destroy);
	for (size_t at = 0; at < bundle->parts.len;) {
		struct bundle_file part;
		enum bundle_part type = take_part(&bundle->parts, &at, &part);

		if (type == BUNDLE_FILE)
			weft_buf_add(&files, &part, sizeof(part));
		else if (type == BUNDLE_ENTRY)
			bundle->entry = part.name;
		else if (type == BUNDLE_ERROR)
			bundle->error = part.name;
		else if (type == BUNDLE_WARNING)
			bundle->warning = part.name;
	}
	bundle->files = (struct bundle_file *)files.data;
	bundle->file_count = files.len / sizeof(*bundle->files);
	if (files.failed) {
		ref_put(bundle);
		return NULL;
	}
	if (bundle->file_count)
		qsort(bundle->files, bundle->file_count, sizeof(*bundle->files), compare_files);
	return bundle;
}

const struct bundle_file *bundle_find(const struct bundle *bundle, const char *name)
{
	if (!bundle->file_count)
		return NULL;
	return bsearch(&(struct bundle_file){ .name = name }, bundle->files, bundle->file_count,
		       sizeof(*bundle->files), compare_files);
}

bool bundle_next_input(const struct bundle *bundle, size_t *at, const char **path,
		       struct file_stamp *stamp)
{
	while (*at < bundle->parts.len) {
		struct bundle_file part;

		if (take_part(&bundle->parts, at, &part) != BUNDLE_INPUT)
			continue;
		*path = part.name;
		memcpy(stamp, part.bytes.data, sizeof(*stamp));
		return true;
	}
	return false;
}

/* The lockdown keeps the host from opening most of these files, but not from examining them. */
bool bundle_is_stale(const struct bundle *bundle)
{
	struct file_stamp stamp;
	const char *path;

	for (size_t at = 0; bundle_next_input(bundle, &at, &path, &stamp);) {
		if (file_has_changed(AT_FDCWD, path, &stamp))
			return true;
	}
	return false;
}

const char *bundle_unhashed_name(const char *name)
{
	size_t len = strcspn(name, "-");

	if (name[len] &&
	    ((len == WRANGLER_HASH_LEN && strspn(name, "0123456789abcdef") == len) ||
	     (len == ESBUILD_HASH_LEN && strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == len)))
		return name + len + 1;
	return name;
}

void bundle_slot_set(struct bundle_slot *slot, struct bundle *bundle)
{
	struct bundle *old;

	pthread_mutex_lock(&slot->lock);
	old = slot->bundle;
	slot->bundle = bundle;
	pthread_mutex_unlock(&slot->lock);
	ref_put(old);
}

struct bundle *bundle_slot_get(struct bundle_slot *slot)
{
	struct bundle *bundle;

	pthread_mutex_lock(&slot->lock);
	bundle = ref_get(slot->bundle);
	pthread_mutex_unlock(&slot->lock);
	return bundle;
}
