/* The folder that is served: its settings and its deployments. For the control thread. */
#ifndef WEFT_HOST_DEPLOY_FOLDER_H
#define WEFT_HOST_DEPLOY_FOLDER_H

#include "host/deploy/bundle_feed.h"
#include "host/deploy/claim.h"
#include "host/deploy/deployment.h"

/**
 * struct folder_ops - what the folder asks of those who run and route to its deployments
 * @create:  a zeroed deployment that has its reference count and its keeper; NULL without memory
 * @publish: route requests to @roster from now on; 0 or a negative errno
 * @removed: the roster that has just been published lacks some that the one before had
 * @probed:  the answer to rollout_probe() is in &deployment.verdict
 */
struct folder_ops {
	struct deployment *(*create)(struct folder *folder, const char *name,
				     const struct settings *settings);
	int (*publish)(struct folder *folder, struct roster *roster);
	void (*removed)(struct folder *folder);
	void (*probed)(struct deployment *deployment);
};

/**
 * struct folder - its user sets the first group of fields, and zeroes the rest
 * @flags:         an array of &struct config_flag
 * @epoch:         of the threads that read what it publishes
 * @checking:      its deployments are loaded only to see whether they do
 * @root:          the folder, or the one that @file is below; absolute, with no final slash
 * @file:          the path from there to the single file or @project that is served, or NULL
 * @data_dir:      absolute, and with no link in it as far as it exists
 * @first_config:  that of start-up, which has the server's settings
 * @deploys_ended: atomic; the host is closing down, and follows its files no longer
 * @needs_survey:  a deployment's timetable is outdated; @surveying, that some are being read
 * @config_stamp:  of weft.ini as it was last read, whether it was right or not
 *
 * The first two groups never change while serving threads run, and those may read them.
 */
struct folder {
	const struct folder_ops *ops;
	const struct rollout_ops *rollout_ops;
	const struct weft_buf *flags;
	struct weft_thread *control;
	ck_epoch_t *epoch;
	bool checking;

	char *root;
	const char *file;
	struct lone_project *project;
	char *data_dir;
	int root_fd;
	struct config *first_config;

	bool deploys_ended;
	struct claim_pool build_memory;

	struct config *config;
	struct file_stamp config_stamp;
	uint64_t config_errors;
	struct roster *roster;
	struct watcher *watcher;
	bool needs_survey, surveying;
	struct bundle_feed feed;
};

/** folder_open() - set the root and the file for serving @path; 0 or a negative errno */
int folder_open(struct folder *folder, const char *path);

/**
 * folder_settle() - once the config has been read: find the data folder, and have the root hold all
 *                   that a single project names
 *
 * Return: 0 or a negative errno.
 */
int folder_settle(struct folder *folder);

/** folder_close() - free what it holds. Context: no other thread is left. */
void folder_close(struct folder *folder);

/**
 * folder_read_config() - at start-up: weft.ini with the flags, once it is no longer being written
 *
 * Return: false, with the cause in @error.
 */
bool folder_read_config(struct folder *folder, struct weft_buf *error);

/** folder_parse_config() - a config of the @text that reading weft.ini gave with @err; or NULL */
struct config *folder_parse_config(const struct folder *folder, int err,
				   const struct weft_buf *text, struct weft_buf *error);

/**
 * folder_scan() - publish a roster and settings for what the folder has now
 * @dangling: optional; called for each link that would be a tenant if it led anywhere
 *
 * A tenant that is missing stays until it has been away for FILE_GRACE_NS.
 *
 * Return: 0 or a negative errno.
 */
int folder_scan(struct folder *folder, void (*dangling)(struct folder *folder, const char *entry));

/** folder_has_tenant() - there is a file called @stem.js, or a folder called @stem */
bool folder_has_tenant(const struct folder *folder, const char *stem);

/** folder_check_sections() - warn of each section of weft.ini that names no tenant */
void folder_check_sections(const struct folder *folder);

/** folder_tenant_stem() - if an entry of the folder could be a tenant's, copy out NAME */
bool folder_tenant_stem(const char *entry, char stem[MAX_TENANT_NAME + 1]);

/** folder_entry_has_code() - @entry, below @root_fd, is NAME.js or a NAME/ with an index.js or a config */
bool folder_entry_has_code(int root_fd, const char *entry);

/** folder_warn_if_misnamed() - @entry is neither a tenant nor weft.ini; say so if it was meant to be */
void folder_warn_if_misnamed(const struct folder *folder, const char *entry);

#endif
