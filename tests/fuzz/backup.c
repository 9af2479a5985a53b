/* Any text as a backup's manifest, as a name in one, and as the file of tokens that commands need. */
#include "fuzz.h"
#include "host/commands/tokens.h"
#include "store/backup/format.h"

static void fuzz_manifest(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 }, text = { 0 };
	struct backup_manifest manifest, again;

	if (!backup_manifest_parse(&manifest, input, &why)) {
		assert(why.len);
		return;
	}
	backup_manifest_write(&manifest, &text);
	assert(backup_manifest_parse(&again, weft_buf_str(&text), &why));
	assert(again.lacks_kv == manifest.lacks_kv && again.lacks_r2 == manifest.lacks_r2);
}

static void fuzz_name(const char *path)
{
	if (backup_kind_of(path) != BACKUP_NO_DATA)
		assert(*path != '/' && *path != '.' && !strstr(path, "/.") && !strstr(path, "//") &&
		       !strstr(path, ".sqlite-") && !strchr(path, '\n'));
}

static void fuzz_tokens(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct token_set set = { 0 };

	assert(tokens_parse(&set, input, &why) == !why.len);
	assert(!tokens_have(&set, WEFT_STR("")));
	weft_buf_free(&set.digests);
}

static void fuzz(struct weft_str input)
{
	fuzz_manifest(input);
	fuzz_name(input.data);
	fuzz_tokens(input);
}
