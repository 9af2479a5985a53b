/*
 * The host's end of the bundler: a process outside the lockdown that runs a project's build tools.
 *
 * What it runs follows only from the command line and from the project's files, which the host
 * cannot write. It watches those itself, and sends a bundle at the start and after each change. All
 * that the host can say to it is "again". It ends, with the tools, when the host does.
 */
#ifndef WEFT_HOST_DEPLOY_BUNDLE_FEED_H
#define WEFT_HOST_DEPLOY_BUNDLE_FEED_H

#include <sys/types.h>

#include "host/deploy/lone_project.h"

/**
 * struct bundle_feed - all zeroes has no bundler. For the control thread, once there is one.
 * @serial:  of the latest bundle
 * @coming:  what has come of the next, which is to have @size bytes once @size_got is complete
 */
struct bundle_feed {
	struct lone_project *project;
	pid_t pid;
	int fd;
	uint64_t serial, size;
	size_t size_got;
	struct weft_buf coming;
};

/**
 * bundle_feed_start() - start the bundler
 * @once: it makes only the first bundle
 *
 * Context: the only thread, before the lockdown and before any key is read.
 * Return: 0, or a negative errno.
 */
int bundle_feed_start(struct bundle_feed *feed, struct lone_project *project, const char *data_dir,
		      bool once);

/**
 * bundle_feed_read() - read until a bundle is complete, and put that in &lone_project.bundles
 *
 * Return: 0; -EAGAIN if it would have to @wait; -EPIPE if the bundler has ended; or -ENOMEM.
 */
int bundle_feed_read(struct bundle_feed *feed, bool wait);

/** bundle_feed_again() - ask for a new bundle, even if no file seems to have changed */
void bundle_feed_again(struct bundle_feed *feed);

void bundle_feed_stop(struct bundle_feed *feed);

#endif
