/* What stands in for assets.c until that is there. */
#include "host/deploy/assets.h"

__attribute__((weak)) int assets_snapshot(struct assets_job *job, struct code *code)
{
	return 0;
}

__attribute__((weak)) bool assets_are_stale(const struct assets *assets, int root_fd)
{
	return false;
}
