/* Making a snapshot from the config, the rule files and a listing, and seeing that it is stale. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/deploy/assets_list.h"
#include "workers/assets/media_types.h"
#include "workers/assets/text.h"

/* For its paths and its rules. */
#define MAX_INDEX_SIZE (128 * MIB)
#define MAX_RULE_FILE (4 * MIB)
/* A file's times are coarse, so a second write this soon after the first may leave no trace. */
#define SETTLE_NS (20 * WEFT_MSEC)

/* A server's own bundle is among them, as frameworks leave it beside the assets. */
#define IGNORED_BY_DEFAULT "/.assetsignore\n/_headers\n/_redirects\n/_worker.js\n"

/* @files and @folders are those of its listing. */
struct snapshot {
	struct assets assets;
	struct weft_resource in_code;
	struct weft_ledger arena;
	struct weft_buf files, folders;
};

struct snapshot_maker {
	struct assets_job *job;
	struct snapshot *snapshot;
	struct asset_listing listing;
	char prefix[PATH_MAX];
	struct asset_share share;
};

static void free_snapshot(void *object)
{
	struct snapshot *snapshot = object;

	for (size_t i = 0; i < snapshot->assets.count; i++)
		ref_put(snapshot->assets.files[i].content);
	weft_ledger_release(&snapshot->arena);
	free(snapshot);
}

static void leave_code(struct weft_resource *resource)
{
	asset_dispose(free_snapshot, container_of(resource, struct snapshot, in_code));
}

static bool any_has_changed(const struct weft_buf *array, int root_fd)
{
	for (size_t i = 0; i < listed_count(array); i++) {
		if (file_has_changed(root_fd, listed_at(array, i)->path,
				     &listed_at(array, i)->stamp))
			return true;
	}
	return false;
}

bool assets_are_stale(const struct assets *assets, int root_fd)
{
	return assets && any_has_changed(&((const struct snapshot *)assets)->files, root_fd);
}

bool assets_were_emptied(const struct assets *assets, const struct assets *old)
{
	return assets && old && !assets->count && old->count;
}

/* FNV-1a, with an end to each piece. Only a tenant's own versions are ever compared. */
static void digest(struct assets_job *job, const void *bytes, size_t len)
{
	for (size_t i = 0; i <= len; i++)
		job->digest =
			(job->digest ^ (i < len ? ((const unsigned char *)bytes)[i] : 0x100)) *
			0x100000001b3;
}

/* The config */

static int set_base(struct snapshot_maker *maker, const char *written)
{
	struct weft_buf base = { .ledger = &maker->snapshot->arena };
	struct weft_str rest = weft_str_of(written);
	bool valid = *written && !text_starts(rest, WEFT_STR("//")) &&
		     !text_has(text_before(rest, '/'), ':');

	for (const char *at = written; *at; at++)
		valid &= !weft_is_control(*at) && !strchr("\\?#%", *at);
	if (!valid) {
		weft_buf_printf(&maker->job->error,
				"'assets.base_path' must be a plain path, such as /docs/");
		return -EINVAL;
	}
	while (rest.len) {
		struct weft_str name = text_cut(&rest, '/');

		if (weft_str_equal(name, WEFT_STR(".."))) {
			while (base.len && base.data[--base.len] != '/')
				;
		} else if (name.len && !weft_str_equal(name, WEFT_STR("."))) {
			weft_buf_putc(&base, '/');
			weft_buf_add_str(&base, name);
		}
	}
	maker->snapshot->assets.base = weft_buf_str(&base);
	digest(maker->job, base.data, base.len);
	return base.failed ? -ENOMEM : 0;
}

static int set_routes(struct snapshot_maker *maker, struct weft_str patterns)
{
	struct snapshot *snapshot = maker->snapshot;
	struct weft_buf text = { .ledger = &snapshot->arena }, routes = text;

	weft_buf_add_str(&text, patterns);
	digest(maker->job, patterns.data, patterns.len);
	for (struct weft_str rest = weft_buf_str(&text); rest.len;) {
		struct weft_str pattern = text_cut(&rest, '\0');
		struct asset_route route = { .negated = weft_skip_prefix(&pattern, WEFT_STR("!")) };

		/* A pattern of the length that the config allows cannot have too many wildcards. */
		if (pattern_compile(&route.pattern, pattern, false, &snapshot->arena))
			return -ENOMEM;
		weft_buf_add(&routes, &route, sizeof(route));
	}
	snapshot->assets.routes = (struct asset_route *)routes.data;
	snapshot->assets.route_count = routes.len / sizeof(struct asset_route);
	return text.failed || routes.failed ? -ENOMEM : 0;
}

static int configure(struct snapshot_maker *maker, struct code *code)
{
	const struct assets_config *config = maker->job->config;
	struct assets *assets = &maker->snapshot->assets;

	assets->html_handling = config->html_handling;
	assets->not_found_handling = config->not_found_handling;
	assets->has_script = maker->job->has_script;
	assets->run_worker_first = config->run_worker_first;
	assets->navigation =
		compatibility_has(&code->compatibility, COMPATIBILITY_NAVIGATION_TO_ASSETS);
	/* It came from calloc(), and has no pointer yet. */
	digest(maker->job, assets, sizeof(*assets));
	if (config->binding) {
		digest(maker->job, config->binding, strlen(config->binding));
		if (assets_add_binding(&code->bindings, config->binding))
			return -ENOMEM;
	}
	return set_base(maker, config->base_path ?: "/") ?: set_routes(maker, config->patterns);
}

/* The rule files */

/* A file that is missing is empty. One that cannot be read is an error, as it may guard others. */
static int read_rules(struct snapshot_maker *maker, const char *name, struct weft_buf *text)
{
	struct assets_job *job = maker->job;
	char path[2 * PATH_MAX];
	struct code_input input = { .path = path };
	enum file_state state;
	int err;

	snprintf(path, sizeof(path), "%s/%s", maker->prefix, name);
	input.stamp = file_stamp(job->source->root_fd, path);
	err = file_read_beneath(maker->listing.fd, name, MAX_RULE_FILE, text, &state);
	input.unsure = state != FILE_FINISHED && (!err || err == -EACCES);
	job->note(job, &input);
	digest(job, text->data, text->len);
	if (err && err != -ENOENT)
		return assets_fail_to_read(job, err, path);
	if (text_has(weft_buf_str(text), '\0'))
		return assets_fail(job, -EINVAL, path, "it is not UTF-8 text; save it as that");
	return 0;
}

static int read_ignore_list(struct snapshot_maker *maker)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	struct ignore_list *list = &maker->listing.ignore;
	int err = read_rules(maker, ".assetsignore", &text)		 ?:
			  ignore_add(list, WEFT_STR(IGNORED_BY_DEFAULT)) ?:
			  ignore_add(list, weft_buf_str(&text));

	if (err == -E2BIG)
		return assets_fail(maker->job, -EINVAL, maker->prefix,
				   ".assetsignore may have %d patterns", IGNORE_MAX_PATTERNS);
	return err;
}

static int open_rule_file(struct snapshot_maker *maker, const char *name, struct rule_file *file)
{
	struct snapshot *snapshot = maker->snapshot;
	struct weft_buf text = { .ledger = &snapshot->arena }, path = text;
	int err = read_rules(maker, name, &text);

	weft_buf_printf(&path, "%s/%s/%s", maker->job->source->root, maker->prefix, name);
	*file = (struct rule_file){
		.name = weft_buf_cstr(&path) ?: name,
		.text = weft_buf_str(&text),
		.arena = &snapshot->arena,
		.warnings = &maker->job->warnings,
		.handles_html = snapshot->assets.html_handling != ASSETS_HTML_NONE,
	};
	return err;
}

static int read_rule_files(struct snapshot_maker *maker)
{
	struct assets *assets = &maker->snapshot->assets;
	struct rule_file file;

	return open_rule_file(maker, "_redirects", &file)	       ?:
		       redirect_rules_parse(&assets->redirects, &file) ?:
		       open_rule_file(maker, "_headers", &file)	       ?:
		       header_rules_parse(&assets->headers, &file);
}

/* The files */

static int poll_job(void *job)
{
	return ((struct assets_job *)job)->poll(job);
}

static bool is_unchanged(int fd, const struct listed_path *file)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_dev == file->device && st.st_ino == file->stamp.inode &&
	       (uint64_t)st.st_size == file->stamp.size &&
	       st.st_ctim.tv_sec * WEFT_SEC + st.st_ctim.tv_nsec == file->stamp.changed_ns;
}

/* The file that is opened must be the one that was listed, or a link may have led to another. */
static int copy_file(struct snapshot_maker *maker, const struct listed_path *file,
		     struct asset_intake *intake, struct asset_content **content)
{
	int err;

	intake->fd = file_open_beneath(maker->listing.fd, file->real, 0);
	if (intake->fd < 0)
		return intake->fd == -ENOENT ? -ESTALE : intake->fd;
	err = is_unchanged(intake->fd, file) ? asset_content_new(intake, content) : -ESTALE;
	if (!err && !is_unchanged(intake->fd, file))
		err = -ESTALE;
	close(intake->fd);
	return err;
}

static int take_file(struct snapshot_maker *maker, const struct listed_path *file,
		     struct asset_content **content)
{
	const struct file_stamp *stamp = &file->stamp;
	struct asset_origin origin = { file->device, stamp->inode, stamp->size, stamp->changed_ns };
	bool settled = weft_clock_read(CLOCK_REALTIME) > stamp->changed_ns + SETTLE_NS;
	struct assets_job *job = maker->job;
	struct asset_intake intake = {
		.size = stamp->size,
		.share = &maker->share,
		.poll = poll_job,
		.user = job,
	};
	enum file_state state;
	int err;

	*content = asset_content_find(&origin);
	if (*content && (!(*content)->bytes || asset_suits_memory(&maker->share, stamp->size)))
		return 0;
	ref_put(*content);
	*content = NULL;
	state = file_state(maker->listing.fd, file->real);
	err = state == FILE_OPEN ? -ETXTBSY : copy_file(maker, file, &intake, content);
	if (err || state != FILE_FINISHED)
		job->note(job, &(struct code_input){ .path = file->path,
						     .stamp = *stamp,
						     .unsure = state != FILE_FINISHED &&
							       state != FILE_OPEN });
	if (intake.in_spool)
		return assets_fail(job, -EINVAL, file->path,
				   "cannot keep a copy in %s: %s; set TMPDIR to a folder with room",
				   asset_spool_folder(), strerror(-err));
	if (err)
		return job->poll(job) ?: assets_fail_to_read(job, err, file->path);
	if (settled && state == FILE_FINISHED)
		asset_content_share(*content, &origin);
	return 0;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct listed_path *x = a, *y = b;

	if (x->stamp.size == y->stamp.size)
		return strcmp(x->path, y->path);
	return x->stamp.size < y->stamp.size ? -1 : 1;
}

static int compare_paths(const void *a, const void *b)
{
	return text_compare(((const struct asset *)a)->path, ((const struct asset *)b)->path);
}

static int take_files(struct snapshot_maker *maker)
{
	const struct weft_buf *listed = &maker->snapshot->files;
	struct assets *assets = &maker->snapshot->assets;
	struct assets_job *job = maker->job;
	size_t count = listed_count(listed);

	if (!count)
		return 0;
	assets->files = weft_ledger_zalloc(&maker->snapshot->arena, count * sizeof(*assets->files));
	if (!assets->files)
		return -ENOMEM;
	assets->count = count;
	qsort(listed->data, count, sizeof(struct listed_path), compare_sizes);
	for (size_t i = 0; i < count; i++) {
		const struct listed_path *file = listed_at(listed, i);
		struct asset *asset = &assets->files[i];
		int err = take_file(maker, file, &asset->content)	  ?:
				  media_type_of(file->path, &asset->type) ?:
									    job->poll(job);

		if (err)
			return err;
		asset->path = weft_str_of(file->path + strlen(maker->prefix));
		if (asset->content->bytes)
			maker->share.memory += asset->content->size;
		else
			maker->share.spool += asset->content->size;
		digest(job, asset->path.data, asset->path.len);
		digest(job, asset->content->etag, ASSET_ETAG_LEN);
	}
	qsort(assets->files, count, sizeof(*assets->files), compare_paths);
	return 0;
}

/* The whole */

static int open_folder(struct snapshot_maker *maker)
{
	struct assets_job *job = maker->job;
	int root_fd = job->source->root_fd, fd;
	int home = file_open_beneath(root_fd, *job->home ? job->home : ".", O_DIRECTORY);
	struct code_input input = { .path = maker->prefix };

	snprintf(maker->prefix, sizeof(maker->prefix), "%s%s%s", job->home,
		 *job->home && *job->folder ? "/" : "",
		 *job->home || *job->folder ? job->folder : ".");
	input.stamp = file_stamp(root_fd, input.path);
	fd = home < 0 ? home :
			file_open_beneath(home, *job->folder ? job->folder : ".", O_DIRECTORY);
	if (home >= 0)
		close(home);
	if (fd >= 0)
		return fd;
	job->note(job, &input);
	if (fd == -ENOENT)
		return assets_fail(
			job, -EINVAL, input.path,
			"the folder of 'assets.directory' is missing; build the project first");
	return assets_fail_to_read(job, fd, input.path);
}

static int fill(struct snapshot_maker *maker, struct code *code)
{
	struct snapshot *snapshot = maker->snapshot;
	int root_fd = maker->job->source->root_fd;
	int err = configure(maker, code)	  ?:
			  read_ignore_list(maker) ?:
			  read_rule_files(maker)  ?:
						    assets_list(&maker->listing);

	snapshot->files = maker->listing.files;
	snapshot->folders = maker->listing.folders;
	err = err ?: take_files(maker);
	/* Files that changed while they were read may be of two versions. */
	if (!err && (any_has_changed(&snapshot->folders, root_fd) ||
		     any_has_changed(&snapshot->files, root_fd)))
		return -ESTALE;
	return err;
}

int assets_snapshot(struct assets_job *job, struct code *code)
{
	struct snapshot_maker maker = { .job = job };
	int fd = open_folder(&maker), err;
	struct snapshot *snapshot;

	if (fd < 0)
		return fd;
	snapshot = maker.snapshot = calloc(1, sizeof(*snapshot));
	if (!snapshot) {
		close(fd);
		return -ENOMEM;
	}
	weft_ledger_init(&snapshot->arena, NULL, MAX_INDEX_SIZE);
	maker.listing = (struct asset_listing){
		.job = job, .fd = fd, .prefix = maker.prefix, .arena = &snapshot->arena
	};
	err = fill(&maker, code);
	ignore_free(&maker.listing.ignore);
	close(fd);
	if (err) {
		free_snapshot(snapshot);
		return err;
	}
	code->assets = &snapshot->assets;
	weft_ledger_own(&code->arena, &snapshot->in_code, leave_code);
	return 0;
}
