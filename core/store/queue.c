/*
 * Each database's queue of jobs, the grouping of their syncs, and which connections stay open.
 *
 * A database has at most one runner, which takes its jobs in order, and one syncer. A job that has to
 * be on disk waits for the first sync that begins after it ran, together with all others that do.
 */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "lib/counter.h"
#include "store/internal.h"

/* A runner then goes behind the tenant's other databases. */
#define RUN_NS WEFT_MSEC
#define CROWDED_RUN_NS (100 * WEFT_MSEC)
/* Whatever the others have, a tenant may open this many. */
#define FEW_CONNECTIONS 2
/* Up to this many are closed before their room is needed, so that no job waits for their syncs. */
#define MAX_CLOSING 16u

__thread struct db_connection *connection_self;

/**
 * @idle:   as &vault.idle, for all vaults
 * @synced: a connection has stopped syncing
 * @open:   how many are, of which @closing have been given to evict_later()
 */
static struct {
	struct weft_list idle;
	pthread_cond_t synced;
	unsigned int open, closing;
	uint64_t memory;
} all = { .idle = { &all.idle, &all.idle }, .synced = PTHREAD_COND_INITIALIZER };

/* A connection begins with its path. */
static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void finish_all(struct weft_list *jobs)
{
	struct store_job *job, *next;

	weft_list_for_each_safe(job, next, jobs, link)
		job_finish(job);
}

/* With the lock held. */

static void leave_idle_lists(struct db_connection *connection)
{
	weft_list_del(&connection->in_vault);
	weft_list_del(&connection->in_store);
}

static void count_memory(struct vault *vault)
{
	uint64_t memory = counter_read(&vault->sql_memory);

	all.memory += memory - vault->counted;
	vault->counted = memory;
}

/* It may be freed. */
static void rest(struct db_connection *connection)
{
	if (connection->running || connection->syncing)
		return;
	if (!connection->database.sql) {
		tdelete(connection, &connection->vault->connections, compare_paths);
		free(connection);
	} else if (connection->closable && !counter_read(&connection->failure)) {
		weft_list_add_tail(&connection->in_vault, &connection->vault->idle);
		weft_list_add_tail(&connection->in_store, &all.idle);
	}
}

/* Syncing. */

static void fail_unsynced(struct store_job *job, int error)
{
	store_fail(job, error == -ENOSPC ? error : -EIO,
		   "%s, so the last changes to '%s' may or may not last",
		   error == -ENOSPC ? "the disk is full" : "the disk has failed", job->path);
}

/* Return: whether there is more to sync. */
static bool sync_once(struct db_connection *connection)
{
	struct store_job *job, *next;
	struct log_position position;
	struct weft_list done;
	uint64_t commit;
	bool more;
	int err;

	weft_list_init(&done);
	pthread_mutex_lock(&store_lock);
	commit = container_of(connection->unsynced.prev, struct store_job, link)->commit;
	position = connection->wanted;
	pthread_mutex_unlock(&store_lock);
	err = vfs_sync_log(connection, position);

	pthread_mutex_lock(&store_lock);
	if (!err)
		connection->synced = commit;
	weft_list_for_each_safe(job, next, &connection->unsynced, link) {
		if (!err && job->commit > commit)
			break;
		if (err)
			fail_unsynced(job, err);
		weft_list_del(&job->link);
		weft_list_add_tail(&job->link, &done);
	}
	more = connection->syncing = !weft_list_empty(&connection->unsynced);
	if (!more) {
		connection->vault->syncing--;
		rest(connection);
		pthread_cond_broadcast(&all.synced);
	}
	pthread_mutex_unlock(&store_lock);
	finish_all(&done);
	return more;
}

static void sync_log(struct weft_work *work)
{
	if (sync_once(container_of(work, struct db_connection, syncer)))
		weft_work_again();
}

/* Syncs have a lane of their own, so that they leave the tenant's threads to its other jobs. */
static void start_syncer(struct db_connection *connection)
{
	connection->syncer = (struct weft_work){ .run = sync_log,
						 .owner = &connection->vault->syncing,
						 .prompt = true };
	if (!weft_work_submit(&connection->syncer))
		return;
	while (sync_once(connection))
		;
}

static void finish_when_synced(struct db_connection *connection, struct store_job *job)
{
	bool waits, starts = false;

	job->commit = connection->commits;
	pthread_mutex_lock(&store_lock);
	waits = job->commit > connection->synced;
	if (waits) {
		weft_list_add_tail(&job->link, &connection->unsynced);
		connection->wanted = connection->written;
		starts = !connection->syncing;
		connection->syncing = true;
		connection->vault->syncing += starts;
	}
	pthread_mutex_unlock(&store_lock);
	if (!waits)
		job_finish(job);
	else if (starts)
		start_syncer(connection);
}

/* Running. */

static void run_jobs(struct weft_work *work);

/* Return: 0, or a negative errno if no thread could be had. */
static int start_runner(struct db_connection *connection)
{
	connection->runner = (struct weft_work){ .run = run_jobs,
						 .owner = connection->vault,
						 .prompt = vault_is_light(connection->vault) };
	return weft_work_submit(&connection->runner);
}

/* The jobs may have been meant to end a transaction, so that is undone before any other runs. */
static void refuse_jobs(struct db_connection *connection, int error)
{
	struct store_job *job, *next;
	struct weft_list jobs;

	weft_list_init(&jobs);
	pthread_mutex_lock(&store_lock);
	weft_list_splice_tail(&connection->jobs, &jobs);
	if (!connection->closable)
		counter_set(&connection->failure, error);
	connection->running = false;
	rest(connection);
	pthread_mutex_unlock(&store_lock);
	weft_list_for_each_safe(job, next, &jobs, link)
		job_refuse(job, error);
}

/* With the lock held, which it drops meanwhile. */
static void evict(struct db_connection *victim)
{
	struct db_connection *outer = connection_self;
	int err;

	leave_idle_lists(victim);
	victim->running = true;
	pthread_mutex_unlock(&store_lock);
	connection_self = victim;
	connection_close();
	connection_self = outer;
	pthread_mutex_lock(&store_lock);
	count_memory(victim->vault);
	if (weft_list_empty(&victim->jobs)) {
		victim->running = false;
		rest(victim);
		return;
	}
	pthread_mutex_unlock(&store_lock);
	err = start_runner(victim);
	if (err)
		refuse_jobs(victim, err);
	pthread_mutex_lock(&store_lock);
}

static void run_eviction(struct weft_work *work)
{
	pthread_mutex_lock(&store_lock);
	evict(container_of(work, struct db_connection, runner));
	all.closing--;
	pthread_mutex_unlock(&store_lock);
}

/* The same on another thread, in a lane that leaves the tenant's threads to its jobs. */
static void evict_later(struct db_connection *victim)
{
	leave_idle_lists(victim);
	victim->running = true;
	victim->runner = (struct weft_work){ .run = run_eviction,
					     .owner = &victim->vault->idle,
					     .prompt = true };
	all.closing++;
	pthread_mutex_unlock(&store_lock);
	if (weft_work_submit(&victim->runner))
		run_eviction(&victim->runner);
	pthread_mutex_lock(&store_lock);
}

static unsigned int most_connections(void)
{
	return store_descriptors() / 2;
}

/* A tenant that has too much, or more than is left, closes its own, and leaves the others' open. */
static struct db_connection *choose_victim(struct vault *vault, unsigned int wanted)
{
	bool crowded = all.open + wanted > most_connections() || all.memory > store_memory();
	bool large = vault->open * 2 > all.open || vault->counted * 2 > all.memory;

	if ((vault->counted * 2 > counter_read(&vault->limits.memory) || (crowded && large)) &&
	    !weft_list_empty(&vault->idle))
		return weft_list_first(&vault->idle, struct db_connection, in_vault);
	if (crowded && !weft_list_empty(&all.idle))
		return weft_list_first(&all.idle, struct db_connection, in_store);
	return NULL;
}

/* With the lock held, which it may drop meanwhile. Closing takes syncs, so nobody does many. */
static void trim(struct vault *vault, unsigned int wanted)
{
	struct db_connection *victim;

	count_memory(vault);
	for (int i = 0; i < 4 && (victim = choose_victim(vault, wanted)); i++)
		evict(victim);
}

/* The same, but it leaves the work to others as long as those keep up. */
static void trim_ahead(struct vault *vault)
{
	unsigned int spare = min(most_connections() / 8, MAX_CLOSING);
	struct db_connection *victim;

	count_memory(vault);
	if (all.closing >= spare)
		trim(vault, 0);
	else if ((victim = choose_victim(vault, spare - all.closing)))
		evict_later(victim);
}

int queue_make_room(struct store_job *job)
{
	struct vault *vault = job->vault;
	bool fits;

	pthread_mutex_lock(&store_lock);
	for (trim(vault, 1); all.open >= most_connections() && vault->syncing; trim(vault, 1))
		pthread_cond_wait(&all.synced, &store_lock);
	/* The others are in use. Half as many again may be, and each tenant leaves room for more. */
	fits = vault->open < FEW_CONNECTIONS || all.open < most_connections() ||
	       all.open + vault->open / 4 < most_connections() * 3 / 2;
	all.open += fits;
	counter_add(&vault->open, fits);
	pthread_mutex_unlock(&store_lock);
	return fits ? 0 :
		      store_fail(job, -EMFILE, "the tenant has too many databases in use at once");
}

void queue_await_syncs(struct db_connection *connection)
{
	pthread_mutex_lock(&store_lock);
	while (connection->syncing)
		pthread_cond_wait(&all.synced, &store_lock);
	pthread_mutex_unlock(&store_lock);
}

void queue_note_closed(struct db_connection *connection)
{
	pthread_mutex_lock(&store_lock);
	all.open--;
	counter_add(&connection->vault->open, -1);
	connection->synced = connection->commits;
	pthread_mutex_unlock(&store_lock);
}

/*
 * Return: NULL if this runner is to stop. Then it still has the connection if that @has_more jobs.
 *
 * One that waits for its next turn cannot be closed, so turns are longer while others need the room.
 */
static struct store_job *next_job(struct db_connection *connection, uint64_t began, bool *has_more)
{
	bool closable = database_is_closable();
	uint64_t spent = began ? weft_now() - began : 0;
	struct store_job *job = NULL;

	pthread_mutex_lock(&store_lock);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): rest() frees none that is running */
	connection->closable = closable;
	if (weft_list_empty(&connection->jobs))
		trim_ahead(connection->vault);
	*has_more = !weft_list_empty(&connection->jobs);
	if (!*has_more) {
		connection->running = false;
		rest(connection);
	} else if (spent < (all.open < most_connections() ? RUN_NS : CROWDED_RUN_NS)) {
		job = weft_list_first(&connection->jobs, struct store_job, link);
		weft_list_del(&job->link);
	}
	pthread_mutex_unlock(&store_lock);
	return job;
}

/* A failure too may have come of what another job wrote, such as a key that is taken. */
static bool needs_sync(const struct store_job *job)
{
	if (job->error && job->error != -EINVAL)
		return false;
	return job->type->mode != STORE_RAW || job->wants_sync;
}

static void run_jobs(struct weft_work *work)
{
	struct db_connection *connection = container_of(work, struct db_connection, runner);
	uint64_t began = 0;
	struct store_job *job;
	bool has_more;

	connection_self = connection;
	while ((job = next_job(connection, began, &has_more))) {
		began = began ?: weft_now();
		job_run(job, database_run_job);
		if (needs_sync(job))
			finish_when_synced(connection, job);
		else
			job_finish(job);
	}
	connection_self = NULL;
	if (has_more &&
	    (work->prompt == vault_is_light(connection->vault) || start_runner(connection)))
		weft_work_again();
}

void connection_init(struct db_connection *connection, struct vault *vault, const char *path)
{
	*connection = (struct db_connection){
		.path = path, .vault = vault, .fd = -1, .log_fd = -1, .closable = true
	};
	weft_list_init(&connection->jobs);
	weft_list_init(&connection->unsynced);
	weft_list_init(&connection->in_vault);
	weft_list_init(&connection->in_store);
}

static struct db_connection *connection_new(struct store_job *job)
{
	size_t size = strlen(job->path) + 1;
	struct db_connection *connection = malloc(sizeof(*connection) + size);

	if (!connection)
		return NULL;
	connection_init(connection, job->vault, memcpy(connection + 1, job->path, size));
	if (tsearch(connection, &job->vault->connections, compare_paths))
		return connection;
	free(connection);
	return NULL;
}

void queue_submit(struct store_job *job)
{
	struct db_connection **found, *connection;
	bool starts = false;
	int err;

	pthread_mutex_lock(&store_lock);
	found = tfind(&job->path, &job->vault->connections, compare_paths);
	connection = found ? *found : connection_new(job);
	if (connection) {
		weft_list_add_tail(&job->link, &connection->jobs);
		leave_idle_lists(connection);
		starts = !connection->running;
		connection->running = true;
	}
	pthread_mutex_unlock(&store_lock);
	if (!connection)
		job_refuse(job, -ENOMEM);
	else if (starts && (err = start_runner(connection)))
		refuse_jobs(connection, err);
}

/* A runner or a syncer lingers for a moment after its last job, and another vault's may be evicting. */
void queue_evict_all(struct vault *vault)
{
	pthread_mutex_lock(&store_lock);
	while (vault->connections) {
		struct db_connection *connection = *(struct db_connection **)vault->connections;

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): one that is freed has left the tree */
		if (!connection->running && !connection->syncing) {
			evict(connection);
			continue;
		}
		pthread_mutex_unlock(&store_lock);
		nanosleep(&(struct timespec){ .tv_nsec = 100 * WEFT_USEC }, NULL);
		pthread_mutex_lock(&store_lock);
	}
	count_memory(vault);
	pthread_mutex_unlock(&store_lock);
}

static void close_and_free(void *connection)
{
	connection_self = connection;
	leave_idle_lists(connection);
	connection_close();
	count_memory(connection_self->vault);
	connection_self = NULL;
	free(connection);
}

void queue_close_all(struct vault *vault)
{
	tdestroy(vault->connections, close_and_free);
	vault->connections = NULL;
}
