/*
 * One version of a tenant's modules, compiled: a snapshot, from which instances load without
 * touching a file. Once it is built and vetted only its images change, so any thread may use it.
 */
#ifndef WEFT_HOST_DEPLOY_CODE_H
#define WEFT_HOST_DEPLOY_CODE_H

#include <weft/thread.h>

#include "host/deploy/beneath.h"
#include "js/module.h"
#include "lib/ref.h"
#include "workers/compatibility.h"

#define CODE_MAX_MODULES 16384

/**
 * struct code_source - where a tenant's modules are
 * @root:     the folder that is served, as an absolute path; "" for the root of the file system
 * @name:     in a folder of tenants, NAME as in NAME.js and NAME/; else the path below @root of the
 *            one file, or of the one @project
 * @data_dir: the absolute path of a folder that is no tenant's
 * @alone:    it is not in a folder of tenants, so all of @root is its own
 * @checking: every fault is wanted, and not only those that keep it from starting
 */
struct code_source {
	int root_fd;
	const char *root, *name, *data_dir;
	struct lone_project *project;
	bool alone, checking;
};

/*
 * A script has an @image; JSON, text and data have the file's @bytes. With an @error, importing it
 * throws that. A @blank one's file is missing, empty or forbidden.
 */
struct code_module {
	const char *path, *error;
	const JSImage *image;
	struct weft_str bytes;
	struct source_map *map;
	enum js_module_kind kind;
	bool blank;
};

/*
 * A file that was read, or looked for; @path is relative to the root. If it is @unsure, the kernel
 * would not say whether it was being written. A @vital one is no module, but is missed like one.
 */
struct code_input {
	const char *path;
	struct file_stamp stamp;
	bool unsure, vital;
};

/**
 * struct code
 * @status:   0; or a negative errno, with @error saying why: -ENOENT if there is no such tenant,
 *            -ETXTBSY if its files are not finished, -ETIME past the limit on CPU time,
 *            -EINPROGRESS if it must wait for the bundler. An @error may list several faults: each
 *            begins a line, and goes on in those that begin with a blank.
 * @busy:     with -ETXTBSY, the input that is being written; NULL if they only changed meanwhile
 * @unsure:   some input is, so the control thread must vet it, and may yet set @status and @busy
 * @lone:     the tenant is one file in a folder of tenants, and the rest of that is not its own
 * @computed: some import() has a specifier that is not a plain string
 * @warning:  optional; a list like @error
 * @shown:    what messages call its @entry, which for a bundle of weft's making is no file
 * @name:     a project's, from its config; or NULL
 * @environment: the setting of that name that a project was built with; NULL for a bare script
 * @bundle_serial: of the bundle that it was made from or waits to see replaced; or 0
 * @folder:   what every module's path begins with
 * @modules:  sorted by path
 * @bindings: a project's, as "workers/binding.h" describes
 * @classes:  a project's Durable Object classes
 * @crons:    a project's, as an array of &struct cron
 * @assets:   a project's, or NULL
 * @digest:   of all that was read
 * @needs:    the most memory that building it took, or was about to take when it gave up
 * @built:    for telling the control thread that it is @deployment's latest
 * @replaced: and that it is no longer published to the readers of @epoch
 */
struct code {
	struct ref ref;
	int status;
	const char *error, *warning, *entry, *shown, *folder, *name, *environment;
	struct code_module *modules;
	struct code_input *inputs;
	size_t module_count, input_count, needs;
	struct weft_buf bindings, classes, crons;
	struct compatibility compatibility;
	struct assets *assets;
	uint64_t digest, bundle_serial;
	const struct code_input *busy;
	bool has_maps, unsure, lone, computed;
	struct weft_ledger arena;

	struct deployment *deployment;
	ck_epoch_t *epoch;
	struct weft_message built, replaced;
};

#define CODE_QUICK 0

struct claim;
struct settings;

/**
 * code_build() - read and compile the entry, all that it imports and all that its import() calls may
 * @limit_ns: the CPU time that it may take; large sources get more. Or CODE_QUICK: give up, with a
 *            status of -EWOULDBLOCK, unless the sources are small and take about a millisecond.
 * @claim:    unused by a quick build. It grows as needed; if it cannot, the status is -ENOBUFS.
 *
 * Work that is cancelled ends with a status of -ECANCELED.
 *
 * Context: background work, as it reads files.
 * Return: the code, even if it has an error; NULL without memory.
 */
struct code *code_build(const struct code_source *source, const struct settings *settings,
			uint64_t limit_ns, struct claim *claim);

/** code_new() - one with nothing in it, for a build or for its failure; NULL without memory */
struct code *code_new(void);

/** code_is_stale() - a file is no longer as it was when @code was built; this blocks */
bool code_is_stale(const struct code *code, int root_fd);

/** code_grace() - how long @code is to wait for files that @old had to come back; 0 if it lacks none */
uint64_t code_grace(const struct code *code, const struct code *old);

/** code_find_module() - the module at the absolute @path, or NULL */
const struct code_module *code_find_module(const struct code *code, const char *path);

/**
 * code_map_places() - put @text in @out, with each "PATH:LINE:COLUMN" traced through its source map
 * @limit: what is longer is cut, as a map may give a place a name of any length
 */
void code_map_places(const struct code *code, struct weft_str text, size_t limit,
		     struct weft_buf *out);

#endif
