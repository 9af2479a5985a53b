/*
 * Both ends of the porter's socket. A request is a byte that names one of the resolver's files, or a
 * &struct store_request. The answer carries a descriptor, if one was asked for.
 */
#include "host/porter.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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
#define NO_DESCRIPTOR INT_MIN

static const char *const paths[] = { WEFT_DNS_FILES };

/* @lock gives one thread the socket. @overdue: the answer to an earlier request has yet to come. */
static struct {
	pthread_mutex_t lock;
	pid_t pid;
	int fd;
	bool overdue, warned;
} porter = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* An errno, or 0 with any descriptor. */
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

/* @fd is a negative errno if there is none to give, or NO_DESCRIPTOR if none was asked for. */
static void hand_over(int socket, int fd)
{
	struct cmsghdr *header;
	struct porter_answer answer;

	answer_init(&answer);
	header = CMSG_FIRSTHDR(&answer.message);
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if (fd < 0) {
		answer.error = fd == NO_DESCRIPTOR ? 0 : -fd;
		answer.message.msg_controllen = 0;
	}
	sendmsg(socket, &answer.message, MSG_NOSIGNAL);
	if (fd >= 0)
		close(fd);
}

static int open_for_resolver(unsigned char index)
{
	int fd = open(paths[index], O_RDONLY | O_NONBLOCK | O_NOCTTY);

	return fd < 0 ? -errno : fd;
}

static int perform(const char *data_dir, const struct store_request *request)
{
	static int folder = -1;
	int result;

	if (folder < 0)
		folder = store_make_folder(data_dir);
	result = folder < 0 ? folder : store_perform(folder, request);
	return result < 0 || request->verb == STORE_OPEN ? result : NO_DESCRIPTOR;
}

/* It keeps none of the host's descriptors, so that a reader of the log sees its end. */
static _Noreturn void porter_main(int socket, const char *data_dir)
{
	union {
		unsigned char index;
		struct store_request store;
	} request;

	prctl(PR_SET_NAME, "weft-porter");
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	for (;;) {
		ssize_t got = read(STDIN_FILENO, &request, sizeof(request));

		if (got == 1 && request.index < ARRAY_SIZE(paths))
			hand_over(STDIN_FILENO, open_for_resolver(request.index));
		else if (got == sizeof(request.store))
			hand_over(STDIN_FILENO, perform(data_dir, &request.store));
		else
			_exit(0);
	}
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
		poll(&readable, 1, (int)(min(deadline - now, WEFT_SEC) / WEFT_MSEC) + 1);
	answer_init(&answer);
	got = recvmsg(porter.fd, &answer.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	porter.overdue = got < 0 && errno == EAGAIN;
	if (got <= 0)
		return porter.overdue ? -ETIMEDOUT : -EPIPE;
	header = CMSG_FIRSTHDR(&answer.message);
	/* The kernel leaves out a descriptor for which there is no room. */
	if (!header)
		return answer.message.msg_flags & MSG_CTRUNC ? -EMFILE :
		       answer.error			     ? -answer.error :
							       NO_DESCRIPTOR;
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

static int ask(const void *request, size_t size, uint64_t deadline)
{
	int late = porter.overdue ? take_answer(deadline == WEFT_NEVER ? deadline : 0) : -1;

	if (late >= 0)
		close(late);
	if (porter.overdue)
		return -ETIMEDOUT;
	if (send(porter.fd, request, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return -EPIPE;
	return take_answer(deadline);
}

static int open_through_porter(unsigned int index)
{
	int fd;

	pthread_mutex_lock(&porter.lock);
	fd = ask(&(unsigned char){ index }, 1, weft_now() + PATIENCE);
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

int porter_perform(const struct store_request *request)
{
	int result;

	pthread_mutex_lock(&porter.lock);
	result = ask(request, sizeof(*request), WEFT_NEVER);
	if (result == -EPIPE && !porter.warned) {
		log_printf(
			LOG_LEVEL_ERROR, NULL,
			"cannot open stored data, as the process weft-porter has ended; restart weft");
		porter.warned = true;
	}
	pthread_mutex_unlock(&porter.lock);
	return result == NO_DESCRIPTOR ? 0 : result;
}

bool porter_is_running(void)
{
	return porter.pid > 0;
}

int porter_start(const char *data_dir)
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
		porter_main(ends[1], data_dir);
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
