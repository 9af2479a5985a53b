/*
 * Choosing the folder to stay below, for the path that is to be served.
 *
 * The lockdown fixes it for good. So for a single file it is not where the file's links lead now,
 * but the first folder on the way that holds all the rest of it: there they can be swapped. For a
 * single project it is the nearest folder that holds all that its config names.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/deploy/folder.h"
#include "host/deploy/paths.h"
#include "lib/log.h"

#define DATA_DIR ".weft"

/* Kubernetes keeps a volume's files in "..DATE", and replaces all at once by swapping this link. */
#define VOLUME_LINK "..data"

static int open_folder(const char *path)
{
	return open(*path ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* @both is taken. It is the root, which has @root_len bytes, then any "/" and the file's path. */
static int set_root(struct folder *folder, char *both, size_t root_len)
{
	if (both[root_len] && both[root_len + 1])
		folder->file = both + root_len + 1;
	both[root_len] = '\0';
	folder->root = both;
	folder->root_fd = open_folder(both);
	return folder->root_fd < 0 ? -errno : 0;
}

/* Return: the length of the volume's path, if @dir is in its current files; or 0. */
static size_t find_volume(const char *dir)
{
	for (const char *at = dir; (at = strstr(at, "/..")); at++) {
		size_t len = strcspn(at + 1, "/");
		char link[PATH_MAX], target[NAME_MAX];

		snprintf(link, sizeof(link), "%.*s/" VOLUME_LINK, (int)(at - dir), dir);
		if (readlink(link, target, sizeof(target)) == (ssize_t)len &&
		    !memcmp(target, at + 1, len))
			return at - dir;
	}
	return 0;
}

static int set_file(struct folder *folder, const char *dir, const char *name)
{
	size_t volume = find_volume(dir);
	char *both;
	int len;

	if (volume)
		len = asprintf(&both, "%.*s/" VOLUME_LINK "%s/%s", (int)volume, dir,
			       strchrnul(dir + volume + 1, '/'), name);
	else
		len = asprintf(&both, "%s/%s", dir, name);
	return len < 0 ? -ENOMEM : set_root(folder, both, volume ?: strlen(dir));
}

static bool holds_all_of(const char *dir, const char *name)
{
	struct file_walk walk = { .root_fd = open_folder(dir), .root = dir };
	bool holds = walk.root_fd >= 0 && !file_walk(&walk, name);

	if (walk.root_fd >= 0)
		close(walk.root_fd);
	/* A link at the very top is no reason to leave the whole file system readable. */
	return holds && (*dir || !strcmp(walk.real, name));
}

/* The kernel has followed @path to a file, so its links come to an end. */
static int open_file(struct folder *folder, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char text[2 * PATH_MAX], dir[PATH_MAX], target[PATH_MAX] = "";

	snprintf(text, sizeof(text), "%.*s.", (int)(name - path), path);
	if (!realpath(text, dir))
		return -errno;
	if (!dir[1])
		*dir = '\0';
	if (holds_all_of(dir, name))
		return set_file(folder, dir, name);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return -errno;
	snprintf(text, sizeof(text), "%s/%s", *target == '/' ? "" : dir, target);
	return open_file(folder, text);
}

static int open_root(struct folder *folder, const char *path)
{
	char *root = realpath(path, NULL);

	return root ? set_root(folder, root, root[1] ? strlen(root) : 0) : -errno;
}

static bool is_project(int dir_fd)
{
	for (const char *const *name = project_config_names; *name; name++) {
		if (file_stamp(dir_fd, *name).inode)
			return true;
	}
	return file_stamp(dir_fd, PROJECT_POINTER).inode;
}

/* Return: whether there is what could be a tenant, other than the code and assets of @project. */
static bool find_tenant(const char *root, int root_fd, const struct project *project,
			char name[NAME_MAX + 1])
{
	DIR *dir = opendir(*root ? root : "/");
	char path[PATH_MAX + NAME_MAX + 1];

	*name = '\0';
	for (struct dirent *entry; dir && !*name && (entry = readdir(dir));) {
		snprintf(path, sizeof(path), "%s/%s", root, entry->d_name);
		if (folder_entry_has_code(root_fd, entry->d_name) &&
		    !path_below(project->main.path ?: "", path) &&
		    !(project->assets_dir.path && (path_below(project->assets_dir.path, path) ||
						   path_below(path, project->assets_dir.path))))
			snprintf(name, NAME_MAX + 1, "%s", entry->d_name);
	}
	if (dir)
		closedir(dir);
	return *name;
}

/* A project reads no weft.ini, so one that has tenants beside it says what the folder is. */
static bool is_served_as_project(const struct folder *folder)
{
	char name[NAME_MAX + 1];

	if (!is_project(folder->root_fd))
		return false;
	if (!file_stamp(folder->root_fd, CONFIG_FILE).inode ||
	    !find_tenant(folder->root, folder->root_fd, &(struct project){ 0 }, name))
		return true;
	log_printf(LOG_LEVEL_WARN, NULL,
		   "%s has a " CONFIG_FILE ", so it is a folder of tenants and its wrangler config "
		   "is not read; to serve the project, give the path of that config",
		   folder->root);
	return false;
}

/* Context: &folder.root_fd is still that of the project's own folder. */
static void mention_tenants(const struct folder *folder, const struct project *project)
{
	const struct lone_project *lone = folder->project;
	char name[NAME_MAX + 1];

	if (lone->config || !find_tenant(lone->folder, folder->root_fd, project, name))
		return;
	/* These are the usual places of a `main`, which a broken config does not give. */
	if (strcmp(name, "index.js") != 0 && strcmp(name, "src") != 0)
		log_printf(LOG_LEVEL_INFO, NULL,
			   "%s is one project, as it has a wrangler config; if %s is meant to be a "
			   "tenant, add a " CONFIG_FILE ", which may be empty",
			   lone->folder, name);
}

static int set_project(struct folder *folder, const char *config)
{
	folder->project = malloc(sizeof(*folder->project));
	if (!folder->project)
		return -ENOMEM;
	*folder->project = (struct lone_project){
		.folder = strdup(folder->root),
		.config = config,
		.bundles.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	folder->file = ".";
	return folder->project->folder ? 0 : -ENOMEM;
}

int folder_open(struct folder *folder, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char dir[PATH_MAX + sizeof(".")];
	struct stat st;
	int err;

	if (stat(path, &st))
		return -errno;
	if (S_ISDIR(st.st_mode)) {
		err = open_root(folder, path);
		return err || !is_served_as_project(folder) ? err : set_project(folder, NULL);
	}
	if (!project_is_config_name(name))
		return open_file(folder, path);
	snprintf(dir, sizeof(dir), "%.*s.", (int)(name - path), path);
	return open_root(folder, dir) ?: set_project(folder, name);
}

/* It need not exist yet. Return: NULL with errno set. */
static char *find_data_dir(const char *path)
{
	WEFT_AUTO_BUF struct weft_buf joined = { 0 };
	char real[PATH_MAX], *parent = strdupa(path), *slash;
	const char *rest = path;

	while (!realpath(*parent ? parent : *path == '/' ? "/" : ".", real)) {
		if (!*parent)
			return NULL;
		slash = strrchr(parent, '/');
		*(slash ?: parent) = '\0';
	}
	rest += strlen(parent);
	rest += strspn(rest, "/");
	return path_join(real[1] ? real : "", rest, &joined) ? strdup(joined.data) : NULL;
}

/* That would leave the whole file system readable, so the top is never reached. */
static void widen(char *root, const char *path)
{
	char *wider = strdupa(root);

	while (path && *wider && !path_below(path, wider))
		*strrchr(wider, '/') = '\0';
	if (*wider)
		root[strlen(wider)] = '\0';
}

static void widen_to_target(char *root, const char *path)
{
	char real[PATH_MAX];

	widen(root, path);
	if (path && realpath(path, real))
		widen(root, real);
}

struct surveyor {
	struct project_source source;
	char *root;
};

/* The packages of a monorepo often share one .dev.vars or .env, through links. */
static int read_and_widen(const struct project_source *source, const char *path, size_t limit,
			  struct weft_buf *out, const char **why)
{
	int err = lone_project_read_file(source, path, limit, out, why);

	if (!err)
		widen_to_target(container_of(source, struct surveyor, source)->root, path);
	return err;
}

/* A framework's generated config has its assets beside its folder, and a monorepo may too. */
static int widen_root(struct folder *folder)
{
	struct surveyor surveyor = { lone_project_source(folder->project), folder->root };
	struct project project = { 0 };

	surveyor.source.read = read_and_widen;
	project_read(&project, &surveyor.source);
	widen_to_target(folder->root, project.no_bundle ? project.main.path : NULL);
	widen_to_target(folder->root, project.assets_dir.path);
	mention_tenants(folder, &project);
	project_clear(&project);
	if (strcmp(folder->root, folder->project->folder) != 0)
		folder->file = path_below(folder->project->folder, folder->root);
	close(folder->root_fd);
	folder->root_fd = open_folder(folder->root);
	return folder->root_fd < 0 ? -errno : 0;
}

int folder_settle(struct folder *folder)
{
	const char *environment = folder->config->defaults->environment.name;
	char usual[PATH_MAX + sizeof(DATA_DIR)];

	snprintf(usual, sizeof(usual), "%s/" DATA_DIR, folder->root);
	folder->data_dir = find_data_dir(folder->config->server.data_dir ?: usual);
	if (!folder->data_dir)
		return -errno;
	if (!folder->project)
		return 0;
	if (!*environment)
		environment = getenv("CLOUDFLARE_ENV") ?: "";
	folder->project->environment = *environment ? environment : NULL;
	return widen_root(folder);
}
