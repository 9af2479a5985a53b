/* Pins on R2's files, and the background jobs that remove and sweep them. */
#include "store/r2/files.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "lib/random.h"
#include "store/files.h"
#include "store/r2/internal.h"

#define SWEEP_EVERY_MS (INT64_C(24) * 60 * 60 * 1000)
#define TURNS 16
#define RETRY_SWEEP_MS (INT64_C(60) * 1000)

/* A file that is pinned or condemned. It is in the shelf's @removable if it is only the latter. */
struct noted_file {
	struct r2_name name;
	unsigned int pins;
	bool writing, condemned;
	struct weft_list link;
};

/**
 * struct r2_shelf
 * @reaping:  held while a file is removed, and taken before @lock
 * @readers:  atomic
 *
 * Under @lock:
 * @noted:    a tree by name
 * @turns:    how many have been taken; the other readers are @waiting
 * @sweep_at: the time of day at which the next sweep is due
 * @restamp:  the copy of the index's stamp may be behind
 * @tidying:  @job is under way, and whoever has it also has @sweep and @stamp
 */
struct r2_shelf {
	struct vault *vault;
	pthread_mutex_t reaping, lock;
	unsigned int readers;

	void *noted;
	struct weft_list removable, waiting;
	unsigned int era, turns;
	int64_t sweep_at;
	bool restamp, tidying;

	struct store_job job;
	struct r2_sweep sweep;
	struct r2_stamp stamp;
};

static pthread_mutex_t shelves_lock = PTHREAD_MUTEX_INITIALIZER;
static void *shelves;

/* Names. */

void r2_name_of_bytes(struct r2_name *name, const unsigned char *bytes)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < R2_NAME_LEN; i++)
		name->text[i] = digits[bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	name->text[R2_NAME_LEN] = '\0';
}

int r2_name_random(struct store_job *job, struct r2_name *name)
{
	unsigned char bytes[R2_NAME_LEN / 2];
	int err = weft_random_fill(bytes, sizeof(bytes));

	if (err)
		return store_fail(job, -EIO, "cannot make a random name: %s", strerror(-err));
	r2_name_of_bytes(name, bytes);
	return 0;
}

bool r2_name_parse(struct r2_name *name, struct weft_str text)
{
	if (text.len != R2_NAME_LEN)
		return false;
	memcpy(name->text, text.data, R2_NAME_LEN);
	name->text[R2_NAME_LEN] = '\0';
	return strspn(name->text, "0123456789abcdef") == R2_NAME_LEN;
}

struct r2_path r2_path_of(const struct r2_name *name)
{
	struct r2_path path = { R2_FOLDER "/" };

	memcpy(path.text + strlen(R2_FOLDER "/"), name->text, sizeof(name->text));
	return path;
}

/* Shelves. */

/* A shelf begins with its vault. */
static int compare_vaults(const void *a, const void *b)
{
	uintptr_t first = (uintptr_t) * (struct vault *const *)a;
	uintptr_t second = (uintptr_t) * (struct vault *const *)b;

	return (first > second) - (first < second);
}

static struct r2_shelf *shelf_new(struct vault *vault)
{
	struct r2_shelf *shelf = calloc(1, sizeof(*shelf));

	if (!shelf)
		return NULL;
	shelf->vault = vault;
	pthread_mutex_init(&shelf->reaping, NULL);
	pthread_mutex_init(&shelf->lock, NULL);
	weft_list_init(&shelf->removable);
	weft_list_init(&shelf->waiting);
	if (tsearch(shelf, &shelves, compare_vaults))
		return shelf;
	free(shelf);
	return NULL;
}

static struct r2_shelf *find_shelf(struct vault *vault, bool create)
{
	struct r2_shelf **found, *shelf;

	pthread_mutex_lock(&shelves_lock);
	found = tfind(&vault, &shelves, compare_vaults);
	shelf = found ? *found : NULL;
	if (!shelf && create)
		shelf = shelf_new(vault);
	pthread_mutex_unlock(&shelves_lock);
	return shelf;
}

struct r2_shelf *r2_shelf_of(struct vault *vault)
{
	return find_shelf(vault, true);
}

struct vault *r2_shelf_vault(const struct r2_shelf *shelf)
{
	return shelf->vault;
}

unsigned int r2_era(struct r2_shelf *shelf)
{
	return __atomic_load_n(&shelf->era, __ATOMIC_RELAXED);
}

unsigned int r2_count_readers(struct r2_shelf *shelf, int change)
{
	return __atomic_add_fetch(&shelf->readers, change, __ATOMIC_RELAXED);
}

bool r2_take_turn(struct r2_shelf *shelf, struct r2_turn *turn)
{
	bool taken;

	pthread_mutex_lock(&shelf->lock);
	taken = shelf->turns < TURNS;
	shelf->turns += taken;
	if (!taken)
		weft_list_add_tail(&turn->link, &shelf->waiting);
	pthread_mutex_unlock(&shelf->lock);
	return taken;
}

void r2_end_turn(struct r2_shelf *shelf)
{
	struct r2_turn *next = NULL;

	pthread_mutex_lock(&shelf->lock);
	if (weft_list_empty(&shelf->waiting)) {
		shelf->turns--;
	} else {
		next = weft_list_first(&shelf->waiting, struct r2_turn, link);
		weft_list_del(&next->link);
	}
	pthread_mutex_unlock(&shelf->lock);
	if (next)
		weft_thread_post(next->thread, &next->message);
}

/* With the shelf's lock held. */

/* A noted file begins with its name. */
static int compare_names(const void *a, const void *b)
{
	return memcmp(a, b, R2_NAME_LEN);
}

static struct noted_file *find_note(struct r2_shelf *shelf, const struct r2_name *name)
{
	struct noted_file **found = tfind(name, &shelf->noted, compare_names);

	return found ? *found : NULL;
}

static struct noted_file *note(struct r2_shelf *shelf, const struct r2_name *name)
{
	struct noted_file *file = find_note(shelf, name);

	if (file)
		return file;
	file = calloc(1, sizeof(*file));
	if (!file)
		return NULL;
	file->name = *name;
	weft_list_init(&file->link);
	if (tsearch(file, &shelf->noted, compare_names))
		return file;
	free(file);
	return NULL;
}

static void drop_note(struct r2_shelf *shelf, struct noted_file *file)
{
	weft_list_del(&file->link);
	tdelete(file, &shelf->noted, compare_names);
	free(file);
}

static bool take_removable(struct r2_shelf *shelf, struct r2_name *name)
{
	struct noted_file *file;

	if (weft_list_empty(&shelf->removable))
		return false;
	file = weft_list_first(&shelf->removable, struct noted_file, link);
	*name = file->name;
	drop_note(shelf, file);
	return true;
}

static void pardon(const void *node, VISIT visit, int depth)
{
	(*(struct noted_file *const *)node)->condemned = false;
}

/* Pins. */

/* A backup that is restored may name a file that has been condemned since it was taken. */
void r2_forget(struct vault *vault)
{
	struct r2_shelf *shelf = find_shelf(vault, false);
	struct r2_name name;

	if (!shelf)
		return;
	pthread_mutex_lock(&shelf->lock);
	while (take_removable(shelf, &name))
		;
	twalk(shelf->noted, pardon);
	__atomic_add_fetch(&shelf->era, 1, __ATOMIC_RELAXED);
	shelf->sweep_at = 0;
	pthread_mutex_unlock(&shelf->lock);
}

int r2_pin(struct r2_shelf *shelf, const struct r2_name *name, bool writing)
{
	struct noted_file *file;

	pthread_mutex_lock(&shelf->lock);
	file = note(shelf, name);
	if (file) {
		file->pins++;
		file->writing |= writing;
		weft_list_del(&file->link);
	}
	pthread_mutex_unlock(&shelf->lock);
	return file ? 0 : -ENOMEM;
}

void r2_unpin(struct r2_shelf *shelf, const struct r2_name *name, bool writing)
{
	struct noted_file *file;

	pthread_mutex_lock(&shelf->lock);
	file = find_note(shelf, name);
	file->writing &= !writing;
	if (!--file->pins && file->condemned)
		weft_list_add_tail(&file->link, &shelf->removable);
	else if (!file->pins)
		drop_note(shelf, file);
	pthread_mutex_unlock(&shelf->lock);
}

bool r2_is_being_written(struct r2_shelf *shelf, const struct r2_name *name)
{
	const struct noted_file *file;
	bool writing;

	pthread_mutex_lock(&shelf->lock);
	file = find_note(shelf, name);
	writing = file && file->writing;
	pthread_mutex_unlock(&shelf->lock);
	return writing;
}

void r2_condemn(struct r2_shelf *shelf, unsigned int era, const struct r2_name *names, size_t count)
{
	if (!count)
		return;
	pthread_mutex_lock(&shelf->lock);
	for (size_t i = 0; i < count; i++) {
		struct noted_file *file = era == shelf->era ? note(shelf, &names[i]) : NULL;

		if (!file) {
			shelf->sweep_at = 0;
			break;
		}
		if (!file->condemned && !file->pins)
			weft_list_add_tail(&file->link, &shelf->removable);
		file->condemned = true;
	}
	pthread_mutex_unlock(&shelf->lock);
}

static void sweep_by(struct r2_shelf *shelf, int64_t time)
{
	pthread_mutex_lock(&shelf->lock);
	shelf->sweep_at = min(shelf->sweep_at, time);
	pthread_mutex_unlock(&shelf->lock);
}

void r2_doubt(struct r2_shelf *shelf)
{
	sweep_by(shelf, 0);
}

void r2_restamp(struct r2_shelf *shelf)
{
	pthread_mutex_lock(&shelf->lock);
	shelf->restamp = true;
	pthread_mutex_unlock(&shelf->lock);
}

/* Removing. */

/* Return: 1 if there may be more, 0 if not, or a negative errno. */
static int reap_one(struct store_job *job, struct r2_shelf *shelf)
{
	struct r2_name name;
	bool found;
	int err;

	pthread_mutex_lock(&shelf->reaping);
	pthread_mutex_lock(&shelf->lock);
	found = !vault_files_held(shelf->vault) && take_removable(shelf, &name);
	pthread_mutex_unlock(&shelf->lock);
	err = found ? store_remove_file(job, r2_path_of(&name).text) : 0;
	pthread_mutex_unlock(&shelf->reaping);
	if (err)
		sweep_by(shelf, r2_now() + RETRY_SWEEP_MS);
	return err ?: found;
}

int r2_reap(struct store_job *job, struct r2_shelf *shelf)
{
	int more;

	while ((more = reap_one(job, shelf)) > 0) {
		if (store_poll(job))
			return job->error;
	}
	return more;
}

/* Tidying: one chain of jobs at a time, which belongs to no instance. */

static struct r2_shelf *shelf_of_job(struct store_job *job)
{
	return container_of(job, struct r2_shelf, job);
}

static int run_reap(struct store_job *job)
{
	return r2_reap(job, shelf_of_job(job));
}

static int run_sweep(struct store_job *job)
{
	return r2_sweep_step(job, shelf_of_job(job), &shelf_of_job(job)->sweep);
}

static int run_read_stamp(struct store_job *job)
{
	return r2_stamp_read(job, &shelf_of_job(job)->stamp);
}

static int run_copy_stamp(struct store_job *job)
{
	return r2_stamp_copy(job, shelf_of_job(job)->stamp);
}

/* These are two jobs, as what the first has read is on disk only once it has ended. */
static const struct store_job_type read_stamp_type = {
	.store = STORE_R2,
	.uncounted = true,
	.database = &r2_index_kind,
	.run = run_read_stamp,
};

static const struct store_job_type copy_stamp_type = {
	.store = STORE_R2,
	.uncounted = true,
	.database = &r2_index_kind,
	.run = run_copy_stamp,
};

static const struct store_job_type reap_type = {
	.store = STORE_R2,
	.uncounted = true,
	.run = run_reap,
};

static const struct store_job_type sweep_type = {
	.store = STORE_R2,
	.uncounted = true,
	.database = &r2_index_kind,
	.mode = STORE_WRITE,
	.optional = true,
	.run = run_sweep,
};

static void tidied(struct store_job *job);

static void submit(struct r2_shelf *shelf, const struct store_job_type *type)
{
	shelf->job = (struct store_job){
		.type = type, .vault = shelf->vault, .path = R2_INDEX, .done = tidied
	};
	store_submit(&shelf->job);
}

static void tidied(struct store_job *job)
{
	struct r2_shelf *shelf = shelf_of_job(job);
	bool swept = job->type == &sweep_type, reaped = job->type == &reap_type;
	bool failed = job->error || job->absent;

	if (swept)
		r2_condemn(shelf, shelf->sweep.era, (const struct r2_name *)job->result.data,
			   job->result.len / sizeof(struct r2_name));
	store_job_clear(job);
	if (swept && !failed && !shelf->sweep.ended) {
		submit(shelf, &sweep_type);
		return;
	}
	if (job->type == &read_stamp_type && !failed && shelf->stamp.identity) {
		submit(shelf, &copy_stamp_type);
		return;
	}
	r2_sweep_clear(shelf->vault, &shelf->sweep);
	pthread_mutex_lock(&shelf->lock);
	shelf->tidying = false;
	pthread_mutex_unlock(&shelf->lock);
	/* A stamp that could not be copied waits for the next file or sweep. */
	if (failed && (swept || reaped))
		sweep_by(shelf, r2_now() + RETRY_SWEEP_MS);
	else
		r2_tidy(shelf, !failed && !reaped);
}

void r2_tidy(struct r2_shelf *shelf, bool has_index)
{
	const struct store_job_type *type = NULL;
	int64_t now = r2_now();

	pthread_mutex_lock(&shelf->lock);
	if (shelf->tidying) {
		/* It looks for more when it ends. */
	} else if (has_index && now >= shelf->sweep_at) {
		shelf->sweep_at = now + SWEEP_EVERY_MS;
		shelf->restamp = true;
		type = &sweep_type;
	} else if (!weft_list_empty(&shelf->removable) && !vault_files_held(shelf->vault)) {
		type = &reap_type;
	} else if (shelf->restamp) {
		shelf->restamp = false;
		type = &read_stamp_type;
	}
	shelf->tidying |= type != NULL;
	pthread_mutex_unlock(&shelf->lock);
	if (type)
		submit(shelf, type);
}
