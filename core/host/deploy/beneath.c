/* Opening, reading and following files below a folder, and telling whether they are finished. */
#include "host/deploy/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel follows this many symbolic links in one path. */
#define MAX_LINKS 40

static uint64_t to_ns(struct timespec time)
{
	return time.tv_sec * WEFT_SEC + time.tv_nsec;
}

struct file_stamp file_stamp(int dir_fd, const char *path)
{
	struct stat st;

	if (fstatat(dir_fd, path, &st, 0))
		return (struct file_stamp){ 0 };
	return (struct file_stamp){ st.st_ino, st.st_size, to_ns(st.st_ctim) };
}

bool file_has_changed(int dir_fd, const char *path, const struct file_stamp *stamp)
{
	struct file_stamp now = file_stamp(dir_fd, path);

	return memcmp(&now, stamp, sizeof(now)) != 0;
}

/* Each step can be undone, so a change within one word always changes the digest. */
static uint64_t fold_word(uint64_t digest, uint64_t word)
{
	word *= 0x9e3779b97f4a7c15;
	word = (word ^ word >> 32) * 0xd6e8feb86659fd93;
	digest = (digest ^ word) * 0x9e3779b97f4a7c15;
	return digest ^ digest >> 29;
}

uint64_t file_digest(uint64_t digest, struct weft_str bytes)
{
	uint64_t word, tail = 0;
	size_t at = 0;

	for (; bytes.len - at >= sizeof(word); at += sizeof(word)) {
		memcpy(&word, bytes.data + at, sizeof(word));
		digest = fold_word(digest, word);
	}
	for (; at < bytes.len; at++)
		tail = tail << 8 | (unsigned char)bytes.data[at];
	return fold_word(fold_word(digest, tail), bytes.len);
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

/* Network file systems refuse a lease unless their server has delegated the file, whoever has it open. */
static bool is_remote(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) &&
	       (fs.f_type == NFS_SUPER_MAGIC || fs.f_type == CIFS_SUPER_MAGIC ||
		fs.f_type == SMB2_SUPER_MAGIC);
}

/* A writer's open() sends SIGIO to the holder of a lease, which by default ends the process. */
static void ignore_sigio(void)
{
	signal(SIGIO, SIG_IGN);
}

static enum file_state state_by_age(const struct stat *st)
{
	uint64_t now = weft_clock_read(CLOCK_REALTIME), written = to_ns(st->st_mtim);
	uint64_t rested = now > written ? now - written : written - now;

	if (rested > FILE_STALL_NS)
		return FILE_FINISHED;
	return rested < FILE_REST_NS ? FILE_MAYBE_OPEN_AND_NEW : FILE_MAYBE_OPEN;
}

/*
 * The kernel grants a read lease only if nobody has the file open for writing. It is given back at
 * once, since a writer that came meanwhile would have to wait.
 */
static enum file_state state_of(int fd, const struct stat *st)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	enum file_state state = state_by_age(st);

	if (state == FILE_FINISHED)
		return state;
	pthread_once(&once, ignore_sigio);
	if (!fcntl(fd, F_SETLEASE, F_RDLCK)) {
		fcntl(fd, F_SETLEASE, F_UNLCK);
		return FILE_FINISHED;
	}
	return errno == EAGAIN && !is_remote(fd) ? FILE_OPEN : state;
}

/* tar and install let others read a file only once they have written it. */
static enum file_state state_of_unopened(int dir_fd, const char *path, int error)
{
	struct stat st;

	if (error != -EACCES || fstatat(dir_fd, path, &st, 0) || !S_ISREG(st.st_mode))
		return FILE_FINISHED;
	return state_by_age(&st);
}

enum file_state file_state(int dir_fd, const char *path)
{
	enum file_state state = FILE_FINISHED;
	int fd = file_open_beneath(dir_fd, path, 0);
	struct stat st;

	if (fd < 0)
		return state_of_unopened(dir_fd, path, fd);
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		state = state_of(fd, &st);
	close(fd);
	return state;
}

static int read_finished(int fd, size_t limit, struct weft_buf *out, enum file_state *state)
{
	struct stat before, after;
	int err;

	if (fstat(fd, &before))
		return -errno;
	if (!S_ISREG(before.st_mode))
		return -EISDIR;
	if ((size_t)before.st_size > limit)
		return -EFBIG;
	*state = state_of(fd, &before);
	if (*state == FILE_OPEN)
		return -ETXTBSY;
	/* One byte more than the file has, so that the read that finds its end needs no more room. */
	weft_buf_reserve(out, before.st_size + 1);
	err = weft_buf_read_fd(out, fd, limit);
	if (err)
		return err;
	if (fstat(fd, &after))
		return -errno;
	if (after.st_size != before.st_size || to_ns(after.st_mtim) != to_ns(before.st_mtim))
		return -ETXTBSY;
	return weft_buf_cstr(out) ? 0 : -ENOMEM;
}

int file_read_beneath(int dir_fd, const char *path, size_t limit, struct weft_buf *out,
		      enum file_state *state)
{
	int fd = file_open_beneath(dir_fd, path, 0), err;

	*state = fd < 0 ? state_of_unopened(dir_fd, path, fd) : FILE_FINISHED;
	if (fd < 0)
		return fd;
	err = read_finished(fd, limit, out, state);
	close(fd);
	return err;
}

static int step_up(struct file_walk *walk)
{
	if (!*walk->real)
		return -EXDEV;
	*(strrchr(walk->real, '/') ?: walk->real) = '\0';
	return 0;
}

static int step_down(struct file_walk *walk, const char *name)
{
	size_t len = strlen(walk->real), room = sizeof(walk->real) - len;

	if (walk->hop)
		walk->hop(walk, name);
	if ((size_t)snprintf(walk->real + len, room, "%s%s", len ? "/" : "", name) >= room)
		return -ENAMETOOLONG;
	if (statx(walk->root_fd, walk->real, AT_SYMLINK_NOFOLLOW,
		  STATX_TYPE | STATX_SIZE | STATX_NLINK, &walk->found))
		return -errno;
	return 0;
}

/* Steps back from the link at the end of the walk, and puts its target in front of @rest. */
static int splice_link(struct file_walk *walk, const char *rest, char path[PATH_MAX])
{
	size_t rest_len = strlen(rest), root_len = strlen(walk->root), skip = 0;
	char target[PATH_MAX];
	ssize_t len = readlinkat(walk->root_fd, walk->real, target, sizeof(target));

	if (len < 0)
		return -errno;
	if (len + 1 + rest_len >= sizeof(target))
		return -ENAMETOOLONG;
	target[len] = '/';
	memcpy(target + len + 1, rest, rest_len + 1);
	step_up(walk);
	if (*target == '/') {
		if (strncmp(target, walk->root, root_len) != 0 || target[root_len] != '/')
			return -EXDEV;
		*walk->real = '\0';
		skip = root_len;
	}
	snprintf(path, PATH_MAX, "%s", target + skip);
	return 0;
}

int file_walk(struct file_walk *walk, const char *path)
{
	char names[PATH_MAX], *rest = names;
	int err = 0, links = 0;

	*walk->real = '\0';
	walk->found = (struct statx){ .stx_mode = S_IFDIR };
	if ((size_t)snprintf(names, sizeof(names), "%s", path) >= sizeof(names))
		return -ENAMETOOLONG;
	while (rest && !err) {
		const char *name = strsep(&rest, "/");

		if (!*name || !strcmp(name, "."))
			continue;
		err = strcmp(name, "..") ? step_down(walk, name) : step_up(walk);
		if (err || !S_ISLNK(walk->found.stx_mode))
			continue;
		err = ++links > MAX_LINKS ? -ELOOP : splice_link(walk, rest ?: "", names);
		walk->found.stx_mode = S_IFDIR;
		rest = names;
	}
	return err;
}

const char *file_error(int error)
{
	if (error == -EXDEV)
		return "it is outside the tenant's own folder";
	if (error == -ETXTBSY)
		return "it is still being written";
	return error == -EISDIR ? "it is not a regular file" : strerror(-error);
}

bool is_transient(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -EAGAIN;
}
