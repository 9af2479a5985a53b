/* A project that is served by itself. It is the operator's own, so weft may run its build tools. */
#ifndef WEFT_HOST_DEPLOY_LONE_PROJECT_H
#define WEFT_HOST_DEPLOY_LONE_PROJECT_H

#include "host/config/project.h"
#include "host/deploy/bundle.h"

/**
 * struct lone_project - but for @bundles, it never changes once there is a second thread
 * @folder:      absolute, with no link in it
 * @config:      the name of its config there, if that was given
 * @environment: optional
 * @bundles:     has the bundler's latest result from start-up on
 */
struct lone_project {
	char *folder;
	const char *config, *environment;
	struct bundle_slot bundles;
};

/** lone_project_read_file() - for &project_source.read, where there is no lockdown: any file */
int lone_project_read_file(const struct project_source *source, const char *path, size_t limit,
			   struct weft_buf *out, const char **why);

/** lone_project_source() - how to read its config with that function */
struct project_source lone_project_source(const struct lone_project *lone);

#endif
