/*
 * For LD_PRELOAD: a sync fails with EIO if its file's path holds the text that the file FAIL_SYNCS has
 * at that moment. With no text there, none does.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int control_fd = -1;

__attribute__((constructor)) static void open_control(void)
{
	control_fd = open(getenv("FAIL_SYNCS") ?: "", O_RDONLY | O_CLOEXEC);
}

static int sync_or_fail(long call, int fd)
{
	char wanted[256] = "", link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (pread(control_fd, wanted, sizeof(wanted) - 1, 0) <= 0 ||
	    readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, wanted))
		return (int)syscall(call, fd);
	errno = EIO;
	return -1;
}

int fsync(int fd)
{
	return sync_or_fail(SYS_fsync, fd);
}

int fdatasync(int fd)
{
	return sync_or_fail(SYS_fdatasync, fd);
}
