/* Walking the assets' folder: what is in it, less what is secret, ignored or outside it. */
#include "host/deploy/assets_list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_FILES 200000
#define MAX_ENTRIES 500000
#define MAX_GIB 16
#define MAX_WARNINGS 20

/* Wherever they are, and whatever .assetsignore says. */
static const char *const private_names[] = {
	".dev.vars*", ".env*", ".git", ".weft", ".wrangler", "weft.ini",
};

int assets_fail(struct assets_job *job, int error, const char *path, const char *format, ...)
{
	va_list args;

	weft_buf_printf(&job->error, "%s/%s: ", job->source->root, path);
	va_start(args, format);
	weft_buf_vprintf(&job->error, format, args);
	va_end(args);
	return error;
}

int assets_fail_to_read(struct assets_job *job, int error, const char *path)
{
	bool passes = is_transient(error) || error == -ETXTBSY || error == -ESTALE;

	return assets_fail(job, passes ? error : -EINVAL, path, "cannot read it: %s",
			   error == -EXDEV ? "it leads out of its folder" : file_error(error));
}

static int leave_out(struct asset_listing *listing, const char *path, const char *why)
{
	struct assets_job *job = listing->job;

	if (listing->warned++ < MAX_WARNINGS)
		weft_buf_printf(&job->warnings, "%s/%s is not served: %s\n", job->source->root,
				path, why);
	return 0;
}

static bool is_private_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(private_names); i++) {
		if (!fnmatch(private_names[i], name, FNM_CASEFOLD))
			return true;
	}
	return false;
}

static bool is_data_dir(const struct asset_listing *listing, const struct stat *st)
{
	return st->st_ino == listing->data_dir.st_ino && st->st_dev == listing->data_dir.st_dev;
}

/* Whether the way to @path, below @fd, passes the data folder; or with @by_name, a private name. */
static bool is_private_way(const struct asset_listing *listing, int fd, const char *path,
			   bool by_name)
{
	char way[PATH_MAX], *slash;
	struct stat st;

	snprintf(way, sizeof(way), "%s", path);
	do {
		slash = strrchr(way, '/');
		if ((by_name && is_private_name(slash ? slash + 1 : way)) ||
		    (!fstatat(fd, way, &st, 0) && is_data_dir(listing, &st)))
			return true;
		if (slash)
			*slash = '\0';
	} while (slash);
	return false;
}

static const char *keep(struct asset_listing *listing, const char *text)
{
	char *copy = weft_ledger_alloc(listing->arena, strlen(text) + 1);

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static struct file_stamp stamp_of(const struct stat *st)
{
	return (struct file_stamp){ st->st_ino, st->st_size,
				    st->st_ctim.tv_sec * WEFT_SEC + st->st_ctim.tv_nsec };
}

/* @entry's strings are copied. */
static int add(struct asset_listing *listing, struct listed_path entry, const struct stat *st)
{
	struct weft_buf *array = S_ISDIR(st->st_mode) ? &listing->folders : &listing->files;
	size_t skip = strlen(entry.path) - (entry.linked ? 0 : strlen(entry.real));

	entry.path = keep(listing, entry.path);
	if (entry.path)
		entry.real = entry.linked ? keep(listing, entry.real) : entry.path + skip;
	entry.stamp = stamp_of(st);
	entry.device = st->st_dev;
	if (entry.path && entry.real) {
		weft_buf_add(array, &entry, sizeof(entry));
		if (!array->failed)
			return 0;
	}
	return assets_fail(listing->job, -EINVAL, listing->prefix,
			   "the names of its files need more than %zu MiB",
			   listing->arena->limit / MIB);
}

static int add_file(struct asset_listing *listing, const struct listed_path *entry,
		    const struct stat *st)
{
	struct assets_job *job = listing->job;

	/* A new version that lacks the file, or has a smaller one, must be noticed. */
	if (entry->linked || (size_t)st->st_size > ASSET_MAX_SIZE)
		job->note(job, &(struct code_input){ .path = entry->path, .stamp = stamp_of(st) });
	if ((size_t)st->st_size > ASSET_MAX_SIZE)
		return assets_fail(job, -EINVAL, entry->path,
				   "an asset may have %zu MiB; list it in .assetsignore",
				   ASSET_MAX_SIZE / MIB);
	listing->bytes += st->st_size;
	if (listed_count(&listing->files) == MAX_FILES || listing->bytes > MAX_GIB * KIB * MIB)
		return assets_fail(job, -EINVAL, listing->prefix,
				   "the assets may be %d files, with %d GiB in all", MAX_FILES,
				   MAX_GIB);
	return add(listing, *entry, st);
}

/* Return: NULL, with @entry and @st now those of the target; or why the link is not followed. */
static const char *follow_link(struct asset_listing *listing, const struct listed_path *folder,
			       struct listed_path *entry, struct file_walk *walk, struct stat *st)
{
	char root[2 * PATH_MAX];
	size_t len;
	int err;

	snprintf(root, sizeof(root), "%s/%s", listing->job->source->root, listing->prefix);
	if (!strcmp(listing->prefix, "."))
		*strrchr(root, '/') = '\0';
	*walk = (struct file_walk){ .root_fd = listing->fd, .root = root };
	err = file_walk(walk, entry->real);
	walk->root = NULL;
	if (!err && fstatat(listing->fd, walk->real, st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		err = -errno;
	if (err)
		return err == -EXDEV ? "it leads out of the assets' folder" : file_error(err);
	if (is_private_way(listing, listing->fd, walk->real, true))
		return "it leads to a private file";
	len = strlen(walk->real);
	if (S_ISDIR(st->st_mode) &&
	    (folder->linked || !len ||
	     (!strncmp(entry->real, walk->real, len) && entry->real[len] == '/')))
		return "it is a link to a folder, which may make a loop";
	entry->real = walk->real;
	entry->linked = true;
	return NULL;
}

static int add_entry(struct asset_listing *listing, const struct listed_path *folder, int dir_fd,
		     const char *name)
{
	char path[2 * PATH_MAX], real[2 * PATH_MAX];
	struct listed_path entry = { .path = path, .real = real, .linked = folder->linked };
	const char *own = path + strlen(listing->prefix), *fault = NULL;
	struct file_walk walk;
	struct stat st;

	snprintf(path, sizeof(path), "%s/%s", folder->path, name);
	snprintf(real, sizeof(real), "%s%s%s", folder->real, *folder->real ? "/" : "", name);
	if (fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW))
		return assets_fail_to_read(listing->job, errno == ENOENT ? -ESTALE : -errno, path);
	if (S_ISLNK(st.st_mode))
		fault = follow_link(listing, folder, &entry, &walk, &st);
	if (is_data_dir(listing, &st) ||
	    ignore_matches(&listing->ignore, own + 1, S_ISDIR(st.st_mode) || fault))
		return 0;
	if (strlen(own) > ASSET_MAX_PATH)
		fault = "its path is too long";
	if (fault)
		return leave_out(listing, path, fault);
	if (S_ISDIR(st.st_mode))
		return add(listing, entry, &st);
	return S_ISREG(st.st_mode) ? add_file(listing, &entry, &st) : 0;
}

static int add_entries(struct asset_listing *listing, const struct listed_path *folder, DIR *dir)
{
	struct assets_job *job = listing->job;
	const struct dirent *entry;
	int err = 0;

	while (!err && (errno = 0, entry = readdir(dir))) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, "..") || is_private_name(name))
			continue;
		if (++listing->entries > MAX_ENTRIES)
			return assets_fail(job, -EINVAL, listing->prefix,
					   "it has more than %d files and folders", MAX_ENTRIES);
		err = add_entry(listing, folder, dirfd(dir), name) ?: job->poll(job);
	}
	return err ?: errno ? assets_fail_to_read(job, -errno, folder->path) : 0;
}

/* @folder is a copy, as its array grows meanwhile. */
static int list_folder(struct asset_listing *listing, struct listed_path folder)
{
	struct assets_job *job = listing->job;
	char itself[2 * PATH_MAX];
	int fd = file_open_beneath(listing->fd, *folder.real ? folder.real : ".", O_DIRECTORY), err;
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	snprintf(itself, sizeof(itself), "%s/.", folder.path);
	job->note(job, &(struct code_input){ .path = itself, .stamp = folder.stamp });
	if (fd < 0)
		return assets_fail_to_read(job, fd == -ENOENT ? -ESTALE : fd, folder.path);
	if (!dir) {
		close(fd);
		return assets_fail_to_read(job, -ENOMEM, folder.path);
	}
	err = add_entries(listing, &folder, dir);
	closedir(dir);
	return err;
}

int assets_list(struct asset_listing *listing)
{
	struct assets_job *job = listing->job;
	struct stat st;
	int err;

	listing->files.ledger = listing->folders.ledger = listing->arena;
	if (job->data_dir && !stat(job->data_dir, &listing->data_dir) &&
	    is_private_way(listing, job->source->root_fd, listing->prefix, false))
		return assets_fail(job, -EINVAL, listing->prefix,
				   "the assets cannot be in the data folder");
	if (fstat(listing->fd, &st))
		return assets_fail_to_read(job, -errno, listing->prefix);
	err = add(listing, (struct listed_path){ .path = listing->prefix, .real = "" }, &st);
	for (size_t i = 0; !err && i < listed_count(&listing->folders); i++)
		err = list_folder(listing, *listed_at(&listing->folders, i));
	return err;
}
