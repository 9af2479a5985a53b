/* Starting and ending the bundler's process, and receiving its bundles. */
#include "host/deploy/bundle_feed.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/deploy/bundler.h"

int bundle_feed_start(struct bundle_feed *feed, struct lone_project *project, const char *data_dir,
		      bool once)
{
	sigset_t all, before;
	int ends[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	/* It must outlive a signal to the whole unit, to end its tools and remove their files. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (!pid)
		bundler_main(ends[1], project, data_dir, once);
	err = pid < 0 ? -errno : 0;
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	if (err)
		close(ends[0]);
	else
		*feed = (struct bundle_feed){ .project = project, .pid = pid, .fd = ends[0] };
	return err;
}

static int fill(int fd, char *bytes, size_t *got, size_t size, bool wait)
{
	while (*got < size) {
		ssize_t len = recv(fd, bytes + *got, size - *got, wait ? 0 : MSG_DONTWAIT);

		if (len > 0)
			*got += len;
		else if (!len || errno != EINTR)
			return len && errno == EAGAIN ? -EAGAIN : -EPIPE;
	}
	return 0;
}

int bundle_feed_read(struct bundle_feed *feed, bool wait)
{
	int err = fill(feed->fd, (char *)&feed->size, &feed->size_got, sizeof(feed->size), wait);
	struct weft_buf *coming = &feed->coming;
	struct bundle *bundle;

	if (err)
		return err;
	if (!weft_buf_reserve(coming, feed->size - coming->len))
		return -ENOMEM;
	err = fill(feed->fd, coming->data, &coming->len, feed->size, wait);
	if (err)
		return err;
	feed->size_got = 0;
	bundle = bundle_new(coming, feed->serial + 1);
	if (!bundle)
		return -ENOMEM;
	feed->serial++;
	bundle_slot_set(&feed->project->bundles, bundle);
	return 0;
}

void bundle_feed_again(struct bundle_feed *feed)
{
	if (feed->pid)
		send(feed->fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void bundle_feed_stop(struct bundle_feed *feed)
{
	if (!feed->pid)
		return;
	close(feed->fd);
	waitpid(feed->pid, NULL, WUNTRACED);
	weft_buf_free(&feed->coming);
	bundle_slot_set(&feed->project->bundles, NULL);
	feed->pid = 0;
}
