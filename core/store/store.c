/* Holding the data folder: making it when it is first needed, its lock, and its format's version. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "lib/log.h"
#include "store/internal.h"

#define LOCK_FILE "lock"
#define FORMAT_FILE "format"
#define FORMAT_PREFIX "weft data format "
#define MAX_DESCRIPTORS 8192

pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;

/**
 * @entering: held while the folder is made or locked
 * @held:     atomic; this process has the lock, and the format is its own
 * @logged:   the last failure to enter that the log has been told of
 */
static struct {
	struct store_config config;
	pthread_mutex_t entering;
	int fd, lock_fd, logged;
	unsigned int descriptors;
	bool held;
} store = { .entering = PTHREAD_MUTEX_INITIALIZER, .fd = -1, .lock_fd = -1 };

int store_request(enum store_verb verb, const char *path, const char *to, int flags)
{
	struct store_request request = { .verb = verb, .flags = flags };

	if (!memccpy(request.path, path, 0, STORE_PATH_SIZE) ||
	    !memccpy(request.to, to ?: "", 0, STORE_PATH_SIZE))
		return -ENAMETOOLONG;
	return store.config.proxy ? store.config.proxy(&request) :
				    store_perform(store.fd, &request);
}

int store_sync_path(const char *path)
{
	int fd = store_request(STORE_OPEN, path, NULL, O_RDONLY | O_DIRECTORY), err;

	if (fd < 0)
		return fd;
	err = fsync(fd) ? -errno : 0;
	close(fd);
	return err;
}

static bool exists(const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/%s", store.config.path, name);
	return !stat(path, &st) || (errno != ENOENT && errno != ENOTDIR);
}

static bool has_data(void)
{
	return exists(FORMAT_FILE) || exists(TENANTS_FOLDER);
}

bool store_may_have(const char *name, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf whole = { 0 };

	weft_buf_puts(&whole, TENANTS_FOLDER "/");
	vault_put_name(&whole, weft_str_of(name));
	weft_buf_printf(&whole, "/%s", path);
	return store.config.path && (!weft_buf_cstr(&whole) || exists(whole.data));
}

static int write_file(const char *name, const char *text)
{
	int fd = store_request(STORE_OPEN, "new", NULL, O_WRONLY | O_CREAT | O_TRUNC), err;

	if (fd < 0)
		return fd;
	err = dprintf(fd, "%s\n", text) < 0 || fsync(fd) ? -errno : 0;
	close(fd);
	return err ?: store_request(STORE_RENAME, "new", name, 0);
}

/* The folder is often in a project's, whose repository should not take the data in. */
static int write_format(void)
{
	char text[32];
	int err = exists(".gitignore") ? 0 : write_file(".gitignore", "*");

	snprintf(text, sizeof(text), FORMAT_PREFIX "%d", STORE_FORMAT);
	return err ?: write_file(FORMAT_FILE, text) ?: store_sync_path(".");
}

static int check_format(struct weft_buf *why)
{
	int fd = store_request(STORE_OPEN, FORMAT_FILE, NULL, O_RDONLY);
	char text[64] = "", *end = text;
	unsigned long version = 0;

	if (fd < 0 && fd != -ENOENT)
		return fd;
	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 &&
	    !strncmp(text, FORMAT_PREFIX, strlen(FORMAT_PREFIX)))
		version = strtoul(text + strlen(FORMAT_PREFIX), &end, 10);
	if (fd >= 0)
		close(fd);
	if (!version || end[strspn(end, " \r\n")]) {
		weft_buf_puts(why, "its file '" FORMAT_FILE "' is missing or damaged");
		return -EBADMSG;
	}
	if (version <= STORE_FORMAT)
		return 0;
	weft_buf_printf(why, "it has data format %lu, and this weft reads only up to format %d",
			version, STORE_FORMAT);
	return -EPROTO;
}

static int take_lock(struct weft_buf *why)
{
	if (store.fd < 0 && !store.config.proxy) {
		store.fd = store_make_folder(store.config.path);
		if (store.fd < 0)
			return store.fd;
	}
	store.lock_fd = store_request(STORE_OPEN, LOCK_FILE, NULL, O_RDWR | O_CREAT);
	if (store.lock_fd < 0)
		return store.lock_fd;
	if (!flock(store.lock_fd, LOCK_EX | LOCK_NB))
		return 0;
	if (errno != EWOULDBLOCK)
		return -errno;
	weft_buf_puts(why, "another process holds it; stop that, or give each its own --data-dir");
	return -EBUSY;
}

static int hold(struct weft_buf *why)
{
	int err = take_lock(why) ?: has_data() ? check_format(why) : write_format();

	if (!err) {
		scratch_sweep();
		__atomic_store_n(&store.held, true, __ATOMIC_RELEASE);
		return 0;
	}
	if (!why->len)
		weft_buf_puts(why, err == -ENOSPC ? "the disk is full" : strerror(-err));
	if (store.lock_fd >= 0)
		close(store.lock_fd);
	store.lock_fd = -1;
	return err == -ENOENT ? -EIO : err;
}

int store_enter(struct store_job *job, bool create)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	int err = 0;

	if (__atomic_load_n(&store.held, __ATOMIC_ACQUIRE))
		return 0;
	if (!store.config.path)
		return store_fail(job, -ENODEV, "this command opens no stored data");
	if (!create && !has_data())
		return -ENOENT;
	pthread_mutex_lock(&store.entering);
	if (!store.held)
		err = hold(&why);
	if (err && err != store.logged)
		log_printf(LOG_LEVEL_ERROR, NULL, "cannot use the data folder %s: %s",
			   store.config.path, weft_buf_cstr(&why) ?: "out of memory");
	store.logged = err;
	pthread_mutex_unlock(&store.entering);
	return err ? store_fail(job, err, "cannot use the data folder: %s",
				weft_buf_cstr(&why) ?: "out of memory") :
		     0;
}

bool store_open(const struct store_config *config, struct weft_buf *why)
{
	WEFT_AUTO_BUF struct weft_buf cause = { 0 };

	store.config = *config;
	store.descriptors = min(sysconf(_SC_OPEN_MAX) / 4, (long)MAX_DESCRIPTORS);
	store.fd = open(config->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (store.fd >= 0)
		store.config.proxy = NULL;
	if (sql_memory_register() || vfs_register())
		weft_buf_puts(&cause, "SQLite does not start");
	else if (!has_data() || !hold(&cause))
		return true;
	weft_buf_printf(why, "cannot use the data folder %s: %s", config->path,
			weft_buf_cstr(&cause) ?: "out of memory");
	return false;
}

int store_folder_fd(void)
{
	return max(store.fd, -1);
}

unsigned int store_descriptors(void)
{
	return store.descriptors;
}

uint64_t store_memory(void)
{
	return store.config.memory;
}

void store_close(void)
{
	vault_free_all();
	if (store.lock_fd >= 0)
		close(store.lock_fd);
	if (store.fd >= 0)
		close(store.fd);
	store.fd = store.lock_fd = -1;
	store.config.path = NULL;
	store.held = false;
	sqlite3_shutdown();
}
