/*
 * What a backup holds. It is a tar archive, compressed with Zstandard, of these files in this order:
 *
 *   weft-backup   the manifest: lines of text, of which the first has the version of all this
 *   data/PATH     for each database and each file of R2, by its path in the vault
 *   SHA256SUMS    a line for each of those before it, as sha256sum writes it
 *
 * These are pure functions, for any thread.
 */
#ifndef WEFT_STORE_BACKUP_FORMAT_H
#define WEFT_STORE_BACKUP_FORMAT_H

#include <weft/buf.h>

#define BACKUP_FORMAT 1
#define BACKUP_MANIFEST "weft-backup"
#define BACKUP_DATA "data/"
#define BACKUP_SUMS "SHA256SUMS"
#define BACKUP_MAX_MANIFEST 4096
/* Of a path in the vault. */
#define BACKUP_MAX_PATH 511

/**
 * struct backup_manifest
 * @time:     when it began, in UTC and in ISO 8601
 * @lacks_kv: KV was kept on another machine; @lacks_r2 is the same for R2
 */
struct backup_manifest {
	char tenant[64], time[32];
	bool lacks_kv, lacks_r2;
};

void backup_manifest_write(const struct backup_manifest *manifest, struct weft_buf *out);

/** backup_manifest_parse() - Return: false, with the cause in @why. */
bool backup_manifest_parse(struct backup_manifest *manifest, struct weft_str text,
			   struct weft_buf *why);

enum backup_kind {
	BACKUP_NO_DATA,
	BACKUP_DATABASE,
	BACKUP_R2_FILE
};

/** backup_kind_of() - what is at @path in a vault; no path that could lead out of one is data */
enum backup_kind backup_kind_of(const char *path);

#endif
