#include "host/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weft/clock.h>

struct file_stamp file_stamp(int dir_fd, const char *path)
{
	struct stat st;

	if (fstatat(dir_fd, path, &st, 0))
		return (struct file_stamp){ 0 };
	return (struct file_stamp){ st.st_ino, st.st_size,
				    st.st_ctim.tv_sec * WEFT_SEC + st.st_ctim.tv_nsec };
}

/* For valgrind and gVisor, which lack openat2(): a step at a time, and through no link at all. */
static int open_by_steps(int dir_fd, const char *path, int flags)
{
	char name[NAME_MAX + 1];
	size_t len = strcspn(path, "/");
	int fd, result;

	if (len >= sizeof(name))
		return -ENAMETOOLONG;
	snprintf(name, sizeof(name), "%.*s", (int)len, path);
	if (!len || !strcmp(name, ".."))
		return -EXDEV;
	fd = openat(dir_fd, name, (path[len] ? O_PATH | O_DIRECTORY : flags) | O_NOFOLLOW);
	if (fd < 0)
		return -errno;
	if (!path[len])
		return fd;
	result = open_by_steps(fd, path + len + 1, flags);
	close(fd);
	return result;
}

int file_open_beneath(int dir_fd, const char *path, int flags)
{
	struct open_how how = {
		/* Opening a FIFO would otherwise wait for a writer. */
		.flags = flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS,
	};
	int fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));

	if (fd >= 0)
		return fd;
	return errno == ENOSYS ? open_by_steps(dir_fd, path, (int)how.flags) : -errno;
}

int file_read_beneath(int dir_fd, const char *path, size_t limit, struct weft_buf *out)
{
	int fd = file_open_beneath(dir_fd, path, 0), err;
	struct stat st;

	if (fd < 0)
		return fd;
	if (fstat(fd, &st))
		err = -errno;
	else if (!S_ISREG(st.st_mode))
		err = -EISDIR;
	else if ((size_t)st.st_size > limit)
		err = -EFBIG;
	else
		err = weft_buf_read_fd(out, fd, limit);
	close(fd);
	return err ?: weft_buf_cstr(out) ? 0 : -ENOMEM;
}

const char *file_error(int error)
{
	if (error == -EXDEV)
		return "it is outside the tenant's own folder";
	return error == -EISDIR ? "it is not a regular file" : strerror(-error);
}

bool is_transient(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -EAGAIN;
}
