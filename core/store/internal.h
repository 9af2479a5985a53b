/*
 * What the files of the store share.
 *
 * One lock covers the table of vaults and all queues. It is held only for operations on those, and
 * never across a system call that waits for the disk.
 */
#ifndef WEFT_STORE_INTERNAL_H
#define WEFT_STORE_INTERNAL_H

#include <pthread.h>

#include "store/database.h"
#include "store/files.h"
#include "store/store.h"

#define TENANTS_FOLDER "tenants"
#define PAGE_BYTES 4096
/* The end of each page, which SQLite leaves alone, has its checksum. */
#define CHECKSUM_BYTES 4
/* SQLite's write-ahead log. Other programs look for it as "-wal", and so cannot harm it. */
#define LOG_SUFFIX "-log"

extern pthread_mutex_t store_lock;

/**
 * struct vault
 * @folder:       its path in the data folder
 * @scratch:      its scratch vault, once that has been needed; that one may be @claimed
 * @older:        the vault that was made before it, or NULL
 *
 * Atomic:
 * @bytes:        how much of the quota is taken, once it has been @measured
 * @jobs:         those whose @done has not returned, plus VAULT_HELD while new ones are refused
 * @temporary:    the bytes in SQLite's temporary files
 * @pinned:       the bytes in long logs that open statements keep from being emptied
 * @sql_memory:   what SQLite has allocated for it; @result_memory is in jobs' results
 * @files:        descriptors that store_open_file() has given
 * @holds:        see vault_hold_files()
 * @open:         how many of its connections are open
 * @kv_expiry:    when its KV is next to be swept, in seconds since 1970
 * @heavy_until:  the time by which the CPU time of its jobs will have been paid for
 *
 * Under the store's lock:
 * @connections:  a tree by path, of those that are open or have jobs
 * @idle:         those that could be closed, the one that was used longest ago first
 * @syncing:      how many are being put on disk
 * @counted:      how much of @sql_memory the store's total has
 *
 * Under @folder_lock, which is held while it is measured:
 * @on_disk:      a tree of the paths of folders whose entries are known to be on disk
 * @snapshot:     the copy that is being made of one of its databases, or NULL; atomic too
 */
struct vault {
	const char *name;
	char *folder;
	struct vault *scratch;
	bool claimed;
	struct vault *older;

	struct vault_limits limits;
	bool measured;
	int64_t kv_expiry;
	uint64_t bytes, jobs, temporary, pinned, sql_memory, result_memory, files, open;
	uint64_t heavy_until, syncs;
	unsigned int holds;
	uint64_t reads[STORE_KINDS], writes[STORE_KINDS], failures[STORE_KINDS];

	void *connections;
	struct weft_list idle;
	unsigned int syncing;
	uint64_t counted;

	pthread_mutex_t folder_lock;
	void *on_disk;
	struct db_snapshot *snapshot;
};

#define VAULT_HELD (UINT64_C(1) << 63)

#define store_add_to(counter, amount) __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED)

/* A place in a database's log: after this many @frames, in the round that has this @salt. */
struct log_position {
	uint32_t salt, frames;
};

#define KEPT_STATEMENTS 32

struct kept_statement {
	const char *sql;
	sqlite3_stmt *statement;
	bool used;
};

/**
 * struct db_connection - one database, while it is open or has jobs
 *
 * For whoever has set @running:
 * @fd, @log_fd: its files, or -1. While it is @syncing, the syncer reads these too.
 * @size:        how much of the quota it is charged, as of @counted_commits
 * @estimated:   this job has measured it with free pages, so a commit may leave it below @size
 * @committed:   each page before this offset is in its file or its log; 0 if that is not known
 * @page_limit:  what SQLite has last been told
 * @in_write:    its last job left a transaction open that has written
 * @commits:     how many there have been since it was opened; the last ended at @written
 * @log_size:    how far its log has been written, of which the vault counts @pinned
 * @bare_log:    the log is a new file, with only a header
 * @unsummed:    the frames after @written may have wrong checksums
 * @interruptible: the running SQL is a job's, and not what begins or ends that
 * @file_error:  why a file has failed SQLite during this job, or 0
 *
 * Atomic:
 * @failure:     a sync has failed with this, so the log is not known to be on disk; or 0
 * @new_log:     the log's entry in its folder is not on disk
 * @marked:      the database's file says how much of the log is
 *
 * Under the store's lock:
 * @jobs:        those that have not run
 * @unsynced:    those that have, and wait for more than the @synced commits, up to @wanted
 * @closable:    no transaction or statement is open
 */
struct db_connection {
	const char *path;
	struct database database;
	struct vault *vault;
	const struct database_kind *kind;

	int fd, log_fd, file_error;
	int64_t size, committed, page_limit, log_size, pinned;
	bool estimated, in_write, bare_log, unsummed, interruptible;
	uint64_t commits, counted_commits;
	struct log_position written;
	struct kept_statement statements[KEPT_STATEMENTS];

	int failure;
	bool new_log, marked;

	struct weft_list jobs, unsynced, in_vault, in_store;
	uint64_t synced;
	struct log_position wanted;
	bool running, syncing, closable;
	struct weft_work runner, syncer;
};

/* The one that this thread is using, which SQLite's files and memory belong to. */
extern __thread struct db_connection *connection_self;

/* store.c */

/**
 * store_enter() - make sure that this process holds the data folder
 * @create: make it if there is none
 *
 * Return: 0; -ENOENT, which is not recorded in @job, if there is none; or another negative errno.
 */
int store_enter(struct store_job *job, bool create);

/** store_request() - store_perform() in the data folder, once that has been entered */
int store_request(enum store_verb verb, const char *path, const char *to, int flags);

/** store_sync_path() - fsync() the folder at @path in the data folder */
int store_sync_path(const char *path);

/** store_descriptors() - how many it may have for databases, and again for other files */
unsigned int store_descriptors(void);
uint64_t store_memory(void);

/* vault.c */

/** vault_new() - one in the data folder's @parent that is in no table; NULL without memory */
struct vault *vault_new(const char *parent, const char *name);

/** vault_take_memory() - add @size to @counter, one of the two; false past the limit */
bool vault_take_memory(struct vault *vault, uint64_t *counter, size_t size);
void vault_free_all(void);

/** vault_newest() - where a walk through all vaults begins, which needs no lock; or NULL */
struct vault *vault_newest(void);

/* quota.c */

/** vault_enter() - store_enter(), and measure the job's vault if that has not been done */
int vault_enter(struct store_job *job, bool create);

/** vault_room() - how much of the quota is left */
uint64_t vault_room(const struct vault *vault);
int vault_fail_quota(struct store_job *job);

/* files.c: these record nothing in a job, and charge nothing. */

/** vault_request() - store_request() for paths in @vault; O_CREAT makes the folders on the way */
int vault_request(struct vault *vault, enum store_verb verb, const char *path, const char *to,
		  int flags);

/** vault_sync_entry() - put on disk the entry at @path, and those of the folders that lead to it */
int vault_sync_entry(struct vault *vault, const char *path);

/* job.c */

/** job_run() - call @steps on this background thread, and count its time */
void job_run(struct store_job *job, int (*steps)(struct store_job *job));

/**
 * job_report_stall() - for a signal's handler on the job's thread: if the job has not polled since
 *                      the last call, report its time and let other work go first
 *
 * Return: whether it has stalled so, and has been cancelled.
 */
bool job_report_stall(struct store_job *job);

/** job_finish() - send it back to its submitter */
void job_finish(struct store_job *job);

/** job_refuse() - the same for one that could not be started, because of @error */
void job_refuse(struct store_job *job, int error);

/** vault_is_light() - its jobs have lately taken little CPU time, so they need not wait for others */
bool vault_is_light(const struct vault *vault);

/* queue.c */

/** connection_init() - one that is closed, and in no queue; @path must outlive it */
void connection_init(struct db_connection *connection, struct vault *vault, const char *path);

void queue_submit(struct store_job *job);

/** queue_evict_all() - close all of its connections, whatever they have open. Context: it is held. */
void queue_evict_all(struct vault *vault);

/** queue_make_room() - close idle connections until the job's may open, and count that as open */
int queue_make_room(struct store_job *job);
void queue_note_closed(struct db_connection *connection);

/** queue_await_syncs() - wait until no sync uses the files of @connection, which the caller runs */
void queue_await_syncs(struct db_connection *connection);

/** queue_close_all() - Context: no job is left */
void queue_close_all(struct vault *vault);

/* connection.c; these are for &connection_self. */

/** connection_open() - Return: as store_enter(), also for a database that does not exist */
int connection_open(struct store_job *job, bool may_create);
void connection_close(void);

/** connection_empty_log() - reset every statement, and move the log into the database; SQLite's code */
int connection_empty_log(void);

/** connection_limit_log() - after a job: empty the log if it has grown far past its share */
void connection_limit_log(void);

/** connection_run_blank() - call @steps with an empty database in memory, while this one is closed */
int connection_run_blank(struct store_job *job, int (*steps)(struct store_job *job));

/* database.c */

/** database_run_job() - open &connection_self if need be, and run @job in the way of its mode */
int database_run_job(struct store_job *job);

/** database_recount() - charge its size as of now; if @within_quota, growth past that is refused */
int database_recount(struct store_job *job, bool within_quota);

/** database_is_closable() - closing &connection_self would end no transaction or statement */
bool database_is_closable(void);

/* vfs.c */

#define VFS_NAME "weft"

int vfs_register(void);

/** vfs_sync_log() - put the log on disk, which holds all up to @position. Any background thread. */
int vfs_sync_log(struct db_connection *connection, struct log_position position);

/* pages.c: what weft adds to SQLite's format. @page has PAGE_BYTES, and starts at @offset. */

/** page_seal() - turn a page as SQLite has it into one for the disk */
void page_seal(unsigned char *page, int64_t offset);

/** page_unseal() - the reverse; false if it is damaged */
bool page_unseal(unsigned char *page, int64_t offset);

/** mark_write() - note in the database's file that the log is on disk up to @position */
int mark_write(int fd, struct log_position position);

/** mark_check() - 0 if the log, which may be -1, has all that the mark says; or a negative errno */
int mark_check(int fd, int log_fd);

/** log_salt() - that of the log which begins with @header */
uint32_t log_salt(const void *header);

/** log_lacks_sum() - whether these bytes, on their way to the log, are a frame's header with no sum */
bool log_lacks_sum(const void *bytes, size_t size);

/**
 * log_mend_sums() - give the right sums to the frames @from one index up @to another
 *
 * Return: 1 if the last of them lacked its own, 0 if not, or a negative errno.
 */
int log_mend_sums(int fd, uint32_t from, uint32_t to);

/** log_replay() - write the log's commits to the database's file @fd, whose @size they may change */
int log_replay(int log_fd, int fd, int64_t *size);

/* scratch.c */

/** scratch_sweep() - remove what an earlier process has left in all scratch vaults */
void scratch_sweep(void);

/* snapshot.c */

/** snapshot_note_page() - @page is being written to the database's file, and so to any copy of it */
void snapshot_note_page(struct db_connection *connection, const unsigned char *page,
			int64_t offset);

/* sql_memory.c */

int sql_memory_register(void);

#endif
