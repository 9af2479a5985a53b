/*
 * The host: many tenants' functions in one process.
 *
 * Each thread that serves requests has a shard. One more, the control thread, does all that may
 * block or take long: it watches the folder, reads weft.ini, answers on the admin address and takes
 * signals. They talk by messages, and through what "host/shared.h" publishes.
 */
#ifndef WEFT_HOST_HOST_H
#define WEFT_HOST_HOST_H

#include <signal.h>

#include "host/claim.h"
#include "host/tenant.h"

/**
 * host_main() - serve @path until a signal says to stop; or with @check, only try to load it
 * @flags: an array of &struct config_flag
 *
 * Context: the only thread of the process.
 * Return: an exit status. Whatever went wrong has been logged.
 */
int host_main(const char *path, const struct weft_buf *flags, bool check);

enum host_phase {
	HOST_STARTING,
	HOST_PROBING,
	HOST_OPENING,
	HOST_SERVING,
	HOST_LEAVING,  /* it still accepts, but is no longer ready */
	HOST_CLOSING,  /* until no shard has a connection */
	HOST_SETTLING, /* until none has work */
	HOST_STOPPING,
};

/**
 * struct host
 * @root:   the folder that is served, or that @file is below; absolute, with no final slash
 * @file:   the path from there to the single file that is served, or NULL
 * @server: in @first_config
 * @budget: bytes, for all instances
 * @routes: published by the control thread
 * @deploys_ended: atomic; the host is closing down, and follows its files no longer
 * @config_stamp: of weft.ini as it was last read, whether it was right or not
 * @next_shard: atomic; it gets the next connection
 *
 * The first group of fields never changes while shards run. The last is the control thread's.
 */
struct host {
	char *root;
	const char *file;
	int root_fd, listen_fd;
	const struct weft_buf *flags;
	const struct server_settings *server;
	struct weft_tls_context *tls;
	unsigned int threads;
	uint64_t budget, first_request_id;
	struct shard *shards;
	struct weft_thread *control;
	struct routes *routes;
	ck_epoch_t epoch;
	bool deploys_ended;

	_Alignas(64) unsigned int next_shard;

	_Alignas(64) struct claim_pool build_memory;

	_Alignas(64) enum host_phase phase;
	unsigned int next_home;
	struct config *config, *first_config;
	struct file_stamp config_stamp;
	uint64_t config_errors;
	struct watcher *watcher;
	struct control *controller;
};

/* control.c */

/** control_run() - run the shards and the control thread's loop. Return: an exit status. */
int control_run(struct host *host, const sigset_t *signals, int admin_fd, bool check);

/** control_shard_ready() - a shard has started, or has done what it was last told to */
void control_shard_ready(struct host *host);

/** control_verdict() - the answer to a probe; it consumes the reference that went with that */
void control_verdict(struct tenant *tenant);

/* folder.c; for the control thread. */

/** folder_open() - set @host's root and file for serving @path; 0 or a negative errno */
int folder_open(struct host *host, const char *path);

/**
 * folder_read_config() - at start-up: weft.ini with the flags, once it is no longer being written
 *
 * Return: the config; or NULL, with the cause in @error.
 */
struct config *folder_read_config(struct host *host, struct weft_buf *error);

/** folder_parse_config() - the same for the @text that reading it gave, with @err */
struct config *folder_parse_config(const struct host *host, int err, const struct weft_buf *text,
				   struct weft_buf *error);

/**
 * folder_scan() - publish routes and settings for what the folder has now
 *
 * A tenant that is missing stays until it has been away for FILE_GRACE_NS.
 *
 * Return: 0 or a negative errno.
 */
int folder_scan(struct host *host);

/** folder_has_tenant() - there is a file called @stem.js, or a folder called @stem */
bool folder_has_tenant(const struct host *host, const char *stem);

/** folder_check_sections() - warn of each section of weft.ini that names no tenant */
void folder_check_sections(const struct host *host);

/** folder_tenant_stem() - if an entry of the folder could be a tenant's, copy out NAME */
bool folder_tenant_stem(const char *entry, char stem[MAX_TENANT_NAME + 1]);

/** folder_warn_if_misnamed() - @entry is neither a tenant nor weft.ini; say so if it was meant to be */
void folder_warn_if_misnamed(const struct host *host, const char *entry);

/* watch.c; for the control thread. */

/** watch_start() - follow changes to the folder; 0 or a negative errno */
int watch_start(struct host *host);
void watch_stop(struct host *host);

/** watch_recheck() - look at every file again, as if all had changed */
void watch_recheck(struct host *host);

/** watch_tenant() - follow the files of a tenant that has been added to the routes */
void watch_tenant(struct tenant *tenant);

/** watch_forget() - drop the watches of one that has been removed */
void watch_forget(struct tenant *tenant);

/** watch_dangling_link() - during a scan: have another once @entry may lead somewhere */
void watch_dangling_link(const struct host *host, const char *entry);

/**
 * watch_build() - have the control thread reload @tenant if @code's files change. Any thread.
 *
 * If @code is unsure, that thread also vets it, and then calls rollout_vetted().
 */
void watch_build(struct tenant *tenant, struct code *code);

/** rollout_vetted() - hand @code back to its tenant's home */
void rollout_vetted(struct code *code);

/* admin.c and metrics.c; for the control thread. */

struct admin *admin_start(struct host *host, int fd);
void admin_stop(struct admin *admin);

/** metrics_write() - append every metric, in Prometheus's text format */
void metrics_write(const struct host *host, struct weft_buf *out);

#endif
