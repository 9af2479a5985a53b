/* Keeps the texts of the resolver's files current, however they are written or replaced. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/compiler.h"
#include "net/dns_config.h"

/* A hosts file that blocks advertisers has tens of megabytes. */
#define MAX_FILE (256 * MIB)
/* A file's times advance in the kernel's ticks, so a second write within one would not show. */
#define TIME_GRAIN (20 * WEFT_MSEC)

static const char *const paths[DNS_FILE_COUNT] = { WEFT_DNS_FILES };
static int (*opener)(unsigned int index);

void weft_dns_set_opener(int (*open_file)(unsigned int index))
{
	opener = open_file;
}

static uint64_t changed_at(const struct stat *st)
{
	return st->st_ctim.tv_sec * WEFT_SEC + st->st_ctim.tv_nsec;
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       changed_at(a) == changed_at(b);
}

static int read_file(enum dns_file file, struct weft_buf *text)
{
	int fd = open(paths[file], O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), error;

	if (fd < 0)
		fd = errno == EACCES && opener ? opener(file) : -errno;
	if (fd < 0)
		return fd;
	error = weft_buf_read_fd(text, fd, MAX_FILE);
	close(fd);
	return error;
}

static bool will_pass(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -ETIMEDOUT;
}

static int refresh(struct dns_files *files, enum dns_file file, bool *changed)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	struct stat st = { 0 };
	int error = stat(paths[file], &st) ? -errno : 0;

	/* No hosts file is an empty one. The name servers outlast a moment without resolv.conf. */
	if (error && (error != -ENOENT || file != DNS_HOSTS))
		return error;
	if (is_unchanged(&st, &files->stamps[file]))
		return 0;
	if (weft_clock_read(CLOCK_REALTIME) - changed_at(&st) < TIME_GRAIN)
		st.st_size = -1;
	error = error ? 0 : read_file(file, &text);
	if (!will_pass(error))
		files->stamps[file] = st;
	if (error)
		return error;
	/* A write in place leaves resolv.conf empty for a moment, which is as good as missing. */
	if (file == DNS_RESOLV_CONF && !text.len)
		return 0;
	if (!weft_str_equal(weft_buf_str(&text), weft_buf_str(&files->texts[file]))) {
		files->replaced[file] = files->texts[file];
		files->texts[file] = text;
		text = (struct weft_buf){ 0 };
		*changed = true;
	}
	return 0;
}

int weft_dns_files_refresh(struct dns_files *files, bool *changed)
{
	int passing = 0;

	for (enum dns_file file = 0; file < DNS_FILE_COUNT; file++) {
		int error = refresh(files, file, changed);

		if (will_pass(error))
			passing = error;
	}
	return passing;
}

void weft_dns_files_free_replaced(struct dns_files *files)
{
	for (enum dns_file file = 0; file < DNS_FILE_COUNT; file++)
		weft_buf_free(&files->replaced[file]);
}

void weft_dns_files_free(struct dns_files *files)
{
	weft_dns_files_free_replaced(files);
	for (enum dns_file file = 0; file < DNS_FILE_COUNT; file++)
		weft_buf_free(&files->texts[file]);
}
