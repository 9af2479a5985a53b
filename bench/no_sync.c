/* For LD_PRELOAD: syncs do nothing, for a race against a peer that makes none. */
#include <unistd.h>

int fsync(int fd)
{
	return 0;
}

int fdatasync(int fd)
{
	return 0;
}
