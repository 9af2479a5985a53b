/* The parser's one way to the file system. Its fuzzer links another in this one's place. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job.h"

int read_file(const char *path, size_t limit, struct weft_buf *out, struct file_id *id)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat status;
	int err;

	if (fd < 0)
		return -errno;
	err = fstat(fd, &status) ? -errno : weft_buf_read_fd(out, fd, limit);
	if (!err && id)
		*id = (struct file_id){ status.st_dev, status.st_ino };
	close(fd);
	return err;
}
