/* A script that is served by itself, though it belongs to a project whose bindings it then lacks. */
#ifndef WEFT_HOST_DEPLOY_STRAY_SCRIPT_H
#define WEFT_HOST_DEPLOY_STRAY_SCRIPT_H

#include "host/config/project.h"
#include "host/config/settings.h"

/** stray_script_explain() - true, with a message, if @project binds what @settings do not */
bool stray_script_explain(const char *script, const struct project *project,
			  const struct settings *settings, struct weft_buf *message);

/**
 * stray_script_find() - the same, for the nearest config beside the absolute @script or a little above
 *
 * Context: before the lockdown, since that config may be outside the served folder.
 */
bool stray_script_find(const char *script, const struct settings *settings,
		       struct weft_buf *message);

#endif
