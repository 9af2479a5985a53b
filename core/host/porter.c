/* Both ends of the porter's socket: a byte names a file, and the answer carries its descriptor. */
#include "host/porter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/dns.h>

#include "lib/log.h"

/* A background thread waits here, and lookups wait for it, though only once for each change. */
#define PATIENCE (500 * WEFT_MSEC)

static const char *const paths[] = { WEFT_DNS_FILES };

/* @lock gives one thread the socket. @overdue: the answer to an earlier request has yet to come. */
static struct {
	pthread_mutex_t lock;
	pid_t pid;
	int fd;
	bool overdue, warned;
} porter = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* An errno, or 0 with a descriptor. */
struct porter_answer {
	struct msghdr message;
	struct iovec part;
	int error;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void answer_init(struct porter_answer *answer)
{
	*answer = (struct porter_answer){
		.message = { .msg_iov = &answer->part,
			     .msg_iovlen = 1,
			     .msg_control = answer->control,
			     .msg_controllen = sizeof(answer->control) },
		.part = { &answer->error, sizeof(answer->error) },
	};
}

/* The porter's end */

static void hand_over(int socket, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct cmsghdr *header;
	struct porter_answer answer;

	answer_init(&answer);
	header = CMSG_FIRSTHDR(&answer.message);
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if (fd < 0) {
		answer.error = errno;
		answer.message.msg_controllen = 0;
	}
	sendmsg(socket, &answer.message, MSG_NOSIGNAL);
	if (fd >= 0)
		close(fd);
}

/* It keeps none of the host's descriptors, so that a reader of the log sees its end. */
static _Noreturn void porter_main(int socket)
{
	unsigned char index;

	prctl(PR_SET_NAME, "weft-porter");
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &index, 1) == 1 && index < ARRAY_SIZE(paths))
		hand_over(STDIN_FILENO, paths[index]);
	_exit(0);
}

/* The host's end */

static int take_answer(uint64_t deadline)
{
	struct pollfd readable = { .fd = porter.fd, .events = POLLIN };
	struct porter_answer answer;
	struct cmsghdr *header;
	ssize_t got;
	int fd;

	for (uint64_t now; (now = weft_now()) < deadline && !readable.revents;)
		poll(&readable, 1, (int)((deadline - now) / WEFT_MSEC) + 1);
	answer_init(&answer);
	got = recvmsg(porter.fd, &answer.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	porter.overdue = got < 0 && errno == EAGAIN;
	if (got <= 0)
		return porter.overdue ? -ETIMEDOUT : -EPIPE;
	header = CMSG_FIRSTHDR(&answer.message);
	/* The kernel leaves out a descriptor for which there is no room. */
	if (!header)
		return -(answer.error ?: EMFILE);
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

static int request(unsigned char index)
{
	int late = porter.overdue ? take_answer(0) : -1;

	if (late >= 0)
		close(late);
	if (porter.overdue)
		return -ETIMEDOUT;
	if (send(porter.fd, &index, 1, MSG_DONTWAIT | MSG_NOSIGNAL) != 1)
		return -EPIPE;
	return take_answer(weft_now() + PATIENCE);
}

static int open_through_porter(unsigned int index)
{
	int fd;

	pthread_mutex_lock(&porter.lock);
	fd = request(index);
	if (fd == -EPIPE && !porter.warned) {
		log_printf(
			LOG_LEVEL_WARN, NULL,
			"cannot read the new %s, as the process weft-porter has ended; restart weft",
			paths[index]);
		porter.warned = true;
	}
	pthread_mutex_unlock(&porter.lock);
	return fd;
}

int porter_start(void)
{
	sigset_t all, before;
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	/* A signal to the whole group or unit starts a drain, in which the porter is still needed. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	porter.pid = fork();
	if (!porter.pid)
		porter_main(ends[1]);
	err = porter.pid < 0 ? -errno : 0;
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	porter.fd = ends[0];
	weft_dns_set_opener(open_through_porter);
	return 0;
}

void porter_stop(void)
{
	if (porter.pid <= 0)
		return;
	weft_dns_set_opener(NULL);
	close(porter.fd);
	waitpid(porter.pid, NULL, WUNTRACED);
	porter.pid = 0;
}
