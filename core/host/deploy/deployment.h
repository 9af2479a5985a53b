/*
 * A deployment is what the folder holds under one name: files, settings, and the last version that
 * loaded. This part of the host runs no tenant; whoever does embeds the deployment in its own object.
 *
 * The control thread makes it and publishes its settings. One serving thread, its keeper, rolls out
 * its versions and publishes its code. Any thread may read both; see "lib/ref.h".
 */
#ifndef WEFT_HOST_DEPLOY_DEPLOYMENT_H
#define WEFT_HOST_DEPLOY_DEPLOYMENT_H

#include "host/config/config.h"
#include "host/deploy/code.h"
#include "lib/counter.h"

struct folder;

/**
 * struct timetable - the cron triggers of a deployment that has no version; see "timetable.h"
 * @crons:    an array of &struct cron
 * @inputs:   the files that its config was looked for in, each as its stamp and its path with a NUL
 * @outdated: a survey is to look at it, and if it has @changed to read it whatever the stamps say
 * @deferred: its config could not be read for now, so the surveys that follow at once leave it out
 */
struct timetable {
	struct weft_buf crons, inputs;
	bool outdated, changed, surveying, deferred;
};

/**
 * struct deployment
 * @name:       in lower case
 * @keeper:     never changes
 * @rollout:    the keeper's; it is made at the first load
 * @reload:     to the keeper, while @reload_posted, which is atomic: its files have changed
 * @probe:      to the keeper and back, once: does it load? @verdict is 0 or a negative errno.
 *
 * The control thread's:
 * @watched:    its latest build, whether that loaded or not
 * @trail:      the watches on the way to its files; see "host/deploy/notify.h"
 * @dirty:      its files are to be compared with that build
 * @retry:      a build that failed to load may do so now, as after a change of its settings
 * @away_since: when it was found to be missing from the folder, or 0
 * @held_since: when it began to wait for a writer, or 0; WEFT_NEVER once that has been logged
 *
 * What each request reads comes last, to share a cache line with the object that embeds it:
 * @removed:    atomic; it is no longer in the folder's roster
 * @has_assets: atomic; a hint that @code has, so that requests to other tenants need not look
 * @code:       the last version that loaded, or NULL
 */
struct deployment {
	struct ref ref;
	struct folder *folder;
	char name[MAX_TENANT_NAME + 1];
	struct code_source source;
	struct weft_thread *keeper;
	struct rollout *rollout;
	struct weft_message reload, probe;
	int verdict;
	bool reload_posted;

	bool dirty, retry;
	struct code *watched;
	struct weft_buf trail;
	struct timetable timetable;
	uint64_t away_since, held_since;

	bool removed, has_assets;
	_Alignas(16) struct settings *settings;
	struct code *code;
};

/**
 * deployment_new() - make one, through &folder_ops.create
 * @stem: a tenant's name, or if a single file or project is served, the path of that
 *
 * Context: the control thread.
 * Return: NULL without memory.
 */
struct deployment *deployment_new(struct folder *folder, const char *stem);

/** deployment_clear() - free what it holds; for the function that its last reference calls */
void deployment_clear(struct deployment *deployment);

static inline bool deployment_is_removed(const struct deployment *deployment)
{
	return counter_read(&deployment->removed);
}

/* The deployments that the folder had at one time, sorted by name. It has a reference to each. */
struct roster {
	struct ref ref;
	struct deployment **deployments;
	size_t count;
};

/** roster_new() - @deployments is a sorted array, which is taken even if this returns NULL */
struct roster *roster_new(struct weft_buf *deployments);

/** roster_find() - the deployment called @name, in any case, or NULL. @roster may be NULL. */
struct deployment *roster_find(const struct roster *roster, const char *name);

#endif
