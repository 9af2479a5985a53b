/* Reading a config where no folder confines the reader. */
#include "host/deploy/lone_project.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int lone_project_read_file(const struct project_source *source, const char *path, size_t limit,
			   struct weft_buf *out, const char **why)
{
	/* Opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int err = fd < 0 ? -errno : weft_buf_read_fd(out, fd, limit);

	if (fd >= 0)
		close(fd);
	if (!err && !weft_buf_cstr(out))
		err = -ENOMEM;
	*why = file_error(err);
	return err == -ENOTDIR ? -ENOENT : err;
}

struct project_source lone_project_source(const struct lone_project *lone)
{
	return (struct project_source){
		.folder = lone->folder,
		.shown = lone->folder,
		.config = lone->config,
		.environment = lone->environment,
		.read = lone_project_read_file,
	};
}
