/*
 * Taking a snapshot of a project's static assets. This blocks, so it is for background work.
 *
 * A snapshot has its own copy of each file, so nothing that happens to the folder changes it. A file
 * that an earlier snapshot still has is not read again.
 */
#ifndef WEFT_HOST_DEPLOY_ASSETS_H
#define WEFT_HOST_DEPLOY_ASSETS_H

#include "host/deploy/code.h"
#include "workers/assets/config.h"

/**
 * struct assets_job - its user sets the fields up to @poll, and frees @error and @warnings
 * @config:     is copied. Its directory is not used, since @folder says where that is.
 * @source:     the served folder
 * @home:       the tenant's own folder, relative to the served one, which itself is ""
 * @folder:     the assets' folder, relative to @home, with no ".." in it; "" for @home itself
 * @data_dir:   optional; the path of a folder that is never part of the assets
 * @has_script: the project has a `main`. If not, the assets answer every request.
 * @note:       add @input to &code.inputs, with a copy of its path, and if it is unsure then set
 *              &code.unsure. It is called for each folder, but only for those files of which a watch
 *              on their folder would not tell enough. With -ETXTBSY, the last one is the busy one.
 * @poll:       called between files and pieces of files; a negative errno ends the job with that
 * @error:      why it failed, as a whole message; empty if @poll ended it
 * @warnings:   one on each line, such as for a rule in _redirects that is ignored
 * @digest:     of the files and the config; it belongs in &code.digest
 */
struct assets_job {
	const struct assets_config *config;
	const struct code_source *source;
	const char *home, *folder, *data_dir;
	bool has_script;
	void (*note)(struct assets_job *job, const struct code_input *input);
	int (*poll)(struct assets_job *job);

	struct weft_buf error, warnings;
	uint64_t digest;
};

/**
 * assets_snapshot() - set &code.assets, and add its binding to &code.bindings. Not for a quick build.
 *
 * It reads &code.compatibility. The snapshot is a resource of &code.arena, so it goes with @code.
 *
 * Return: 0; -ETXTBSY if a file is being written; -ESTALE if files changed while they were read;
 * -EINVAL if the folder is missing or past a limit; an error that is_transient(); or that of @poll.
 */
int assets_snapshot(struct assets_job *job, struct code *code);

/** assets_were_emptied() - as a framework's build does first; either may be NULL */
bool assets_were_emptied(const struct assets *assets, const struct assets *old);

/** assets_are_stale() - a file of @assets, which may be NULL, has changed; for code_is_stale() */
bool assets_are_stale(const struct assets *assets, int root_fd);

#endif
