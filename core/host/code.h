/*
 * One version of a tenant's modules, compiled: a snapshot, from which instances load without
 * touching a file. It never changes once it is built, so any thread may use it.
 */
#ifndef WEFT_HOST_CODE_H
#define WEFT_HOST_CODE_H

#include "host/files.h"
#include "host/shared.h"
#include "js/realm.h"

#define CODE_MAX_MODULES 4096

/**
 * struct code_source - where a tenant's modules are
 * @root:  the folder that is served, as an absolute path; "" for the root of the file system
 * @name:  in a folder of tenants, NAME as in NAME.js and NAME/index.js; else the one file's name
 * @alone: it is not in a folder of tenants, so all of @root is its own
 */
struct code_source {
	int root_fd;
	const char *root, *name;
	bool alone;
};

/* @bytes is bytecode, or for JSON the text. With an @error, importing it throws that. */
struct module {
	const char *path, *error;
	struct weft_str bytes;
	struct source_map *map;
};

/* A file that was read, or looked for; @path is relative to the root. */
struct code_input {
	const char *path;
	struct file_stamp stamp;
};

/**
 * struct code
 * @status:   0; or a negative errno, with @error saying why: -ENOENT if there is no such tenant
 * @warning:  optional
 * @folder:   what every module's path begins with
 * @modules:  sorted by path
 * @digest:   of all that was read
 * @built:    for telling the control thread that it is @tenant's latest
 * @replaced: and that it is no longer published to the readers of @epoch
 */
struct code {
	struct shared shared;
	int status;
	const char *error, *warning, *entry, *folder;
	struct module *modules;
	struct code_input *inputs;
	size_t module_count, input_count;
	uint64_t digest;
	bool has_maps;
	struct weft_ledger arena;

	struct tenant *tenant;
	ck_epoch_t *epoch;
	struct weft_message built, replaced;
};

/**
 * code_build() - read and compile the entry, all that it imports and all that its import() calls may
 * @quick: give up, with a status of -EWOULDBLOCK, unless it is done within a time slice
 *
 * Return: the code, even if it has an error; NULL without memory.
 */
struct code *code_build(const struct code_source *source, bool quick);

/** code_is_stale() - a file is no longer as it was when @code was built; this blocks */
bool code_is_stale(const struct code *code, int root_fd);

/** code_load() - for &js_realm_ops.load. @code must outlive the heap. */
JSValue code_load(const struct code *code, JSContext *ctx, const char *path);

/**
 * code_map_places() - put @text in @out, with each "PATH:LINE:COLUMN" traced through its source map
 * @limit: what is longer is cut, as a map may give a place a name of any length
 */
void code_map_places(const struct code *code, struct weft_str text, size_t limit,
		     struct weft_buf *out);

bool module_is_json(const char *path);

#endif
