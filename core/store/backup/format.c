/* A backup's manifest, and the names that a backup may hold. */
#include "store/backup/format.h"

#include <stdio.h>

#include "lib/compiler.h"
#include "net/fields.h"
#include "store/store.h"

#define BACKUP_PREFIX "weft backup format "
#define DATA_PREFIX "weft data format "
#define DATABASE_SUFFIX ".sqlite"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_%~"
#define MAX_FOLDERS 3

void backup_manifest_write(const struct backup_manifest *manifest, struct weft_buf *out)
{
	weft_buf_printf(out, BACKUP_PREFIX "%d\n" DATA_PREFIX "%d\n", BACKUP_FORMAT, STORE_FORMAT);
	weft_buf_puts(out, "tenant ");
	/* A tenant that is served alone has its file's name, whatever is in that. */
	for (const char *p = manifest->tenant; *p; p++)
		weft_buf_putc(out, weft_is_control(*p) ? '?' : *p);
	weft_buf_printf(out, "\ntime %s\n%s%s", manifest->time,
			manifest->lacks_kv ? "lacks kv\n" : "",
			manifest->lacks_r2 ? "lacks r2\n" : "");
}

static struct weft_str take_line(struct weft_str *text)
{
	const char *end = memchr(text->data, '\n', text->len);
	struct weft_str line = { text->data, end ? (size_t)(end - text->data) : text->len };

	weft_advance(text, line.len + !!end);
	return line;
}

static bool take_version(struct weft_str *text, struct weft_str prefix, const char *what, int own,
			 struct weft_buf *why)
{
	struct weft_str line = take_line(text);
	int64_t version = weft_skip_prefix(&line, prefix) ? weft_parse_length(line) : 0;

	if (version < 1)
		weft_buf_puts(why, "the backup is damaged: its manifest has no version");
	else if (version > own)
		weft_buf_printf(why,
				"the backup has %s format %lld, and this host, weft " WEFT_VERSION
				", reads only up to format %d; upgrade it",
				what, (long long)version, own);
	return version >= 1 && version <= own;
}

bool backup_manifest_parse(struct backup_manifest *manifest, struct weft_str text,
			   struct weft_buf *why)
{
	*manifest = (struct backup_manifest){ 0 };
	if (!take_version(&text, WEFT_STR(BACKUP_PREFIX), "backup", BACKUP_FORMAT, why) ||
	    !take_version(&text, WEFT_STR(DATA_PREFIX), "data", STORE_FORMAT, why))
		return false;
	/* A later release may add lines that need no new version. */
	while (text.len) {
		struct weft_str line = take_line(&text);

		manifest->lacks_kv |= weft_str_equal(line, WEFT_STR("lacks kv"));
		manifest->lacks_r2 |= weft_str_equal(line, WEFT_STR("lacks r2"));
		if (weft_skip_prefix(&line, WEFT_STR("tenant ")))
			snprintf(manifest->tenant, sizeof(manifest->tenant), "%.*s", (int)line.len,
				 line.data);
		else if (weft_skip_prefix(&line, WEFT_STR("time ")))
			snprintf(manifest->time, sizeof(manifest->time), "%.*s", (int)line.len,
				 line.data);
	}
	return true;
}

/* No name has a dot but for a database's suffix, which rules out "..", logs and hidden files. */
enum backup_kind backup_kind_of(const char *path)
{
	bool in_r2 = !strncmp(path, "r2/", strlen("r2/"));
	const char *at = path;

	if (strlen(path) > BACKUP_MAX_PATH)
		return BACKUP_NO_DATA;
	for (int folders = 0; folders <= MAX_FOLDERS; folders++) {
		size_t len = strspn(at, NAME_CHARACTERS);

		at += len;
		if (!len)
			break;
		if (!strcmp(at, in_r2 ? "" : DATABASE_SUFFIX))
			return in_r2 ? BACKUP_R2_FILE : BACKUP_DATABASE;
		if (*at++ != '/')
			break;
	}
	return BACKUP_NO_DATA;
}
