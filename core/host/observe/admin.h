/* The admin address, with its health checks, metrics and commands. For the control thread. */
#ifndef WEFT_HOST_OBSERVE_ADMIN_H
#define WEFT_HOST_OBSERVE_ADMIN_H

#include "host/commands/desk.h"
#include "host/deploy/folder.h"
#include "host/front/front.h"

enum readiness {
	READINESS_STARTING,
	READINESS_SERVING,
	READINESS_DRAINING,
};

/* What the admin address reports on. */
struct host_view {
	const struct folder *folder;
	const struct shard_set *shards;
	const struct front_set *fronts;
	enum readiness readiness;
};

/** admin_start() - answer on the listening @fd; NULL with errno set. The others must outlive it. */
struct admin *admin_start(const struct host_view *view, struct command_desk *desk, int fd);

/** admin_stop() - Context: no command is under way */
void admin_stop(struct admin *admin);

/** metrics_write() - append every metric, in Prometheus's text format */
void metrics_write(const struct host_view *view, struct weft_buf *out);

#endif
