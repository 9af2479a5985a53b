/*
 * A vault is all that is stored under one name: a folder, a quota and counters.
 *
 * It lasts until the store is closed, so it needs no references. Any thread may call these.
 */
#ifndef WEFT_STORE_VAULT_H
#define WEFT_STORE_VAULT_H

#include <weft/buf.h>

enum store_kind {
	STORE_KV,
	STORE_D1,
	STORE_R2,
	STORE_OBJECTS,
	STORE_KINDS
};

/**
 * struct vault_limits
 * @bytes:  the quota
 * @memory: for its open databases, its running statements, and results that have not been taken
 */
struct vault_limits {
	uint64_t bytes, memory;
};

struct vault;

/** vault_get() - the vault called @name, with @limits from now on; NULL without memory. No I/O. */
struct vault *vault_get(const char *name, struct vault_limits limits);

const char *vault_name(const struct vault *vault);

/** vault_put_name() - append to @path a file's name that stands for @text, and for no other text */
void vault_put_name(struct weft_buf *path, struct weft_str text);

/**
 * vault_hold_files() - keep R2 from removing files until vault_release_files(); holds may overlap
 *
 * So every file that a later snapshot of its index names stays in place.
 */
void vault_hold_files(struct vault *vault);
void vault_release_files(struct vault *vault);
bool vault_files_held(const struct vault *vault);

/** vault_count() - count an operation that was no job, as one on another machine's store is not */
void vault_count(struct vault *vault, enum store_kind store, bool writes, bool failed);

/**
 * struct vault_usage
 * @measured: a job has looked at its folder, so that @bytes is known
 */
struct vault_usage {
	const char *name;
	bool measured;
	uint64_t bytes, quota, memory, open_databases, syncs;
	uint64_t reads[STORE_KINDS], writes[STORE_KINDS], failures[STORE_KINDS];
};

/** vault_list_usage() - append to @usages one for each vault, in the order of their names */
void vault_list_usage(struct weft_buf *usages);

#endif
