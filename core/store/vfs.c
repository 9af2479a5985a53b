/*
 * SQLite's way to files. It reaches only those of &connection_self, whatever name it asks for: the
 * database, its log, and temporary files that have no name. Nothing is locked here, as one process
 * holds the data folder, and a database has one connection.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "lib/random.h"
#include "store/internal.h"

#define MIN_TEMPORARY_BYTES (64 * MIB)

enum file_role {
	ROLE_DATABASE,
	ROLE_LOG,
	ROLE_TEMPORARY
};

/* @fd and @size are a temporary file's. The log has no descriptor until it is first written. */
struct sql_file {
	sqlite3_file base;
	struct db_connection *connection;
	enum file_role role;
	int fd;
	int64_t size;
};

static struct sql_file *file_of(sqlite3_file *base)
{
	return container_of(base, struct sql_file, base);
}

static int fd_of(const struct sql_file *file)
{
	if (file->role == ROLE_TEMPORARY)
		return file->fd;
	return file->role == ROLE_LOG ? file->connection->log_fd : file->connection->fd;
}

/* Return: what to tell SQLite, which is @code for most errors. */
static int outcome(struct db_connection *connection, int error, int code)
{
	if (!error)
		return SQLITE_OK;
	connection->file_error = error;
	return error == -ENOSPC || error == -EDQUOT ? SQLITE_FULL : code;
}

static int request_log(struct db_connection *connection, enum store_verb verb, int flags)
{
	char path[STORE_PATH_SIZE];

	snprintf(path, sizeof(path), "%s" LOG_SUFFIX, connection->path);
	return vault_request(connection->vault, verb, path, NULL, flags);
}

/* Syncing. */

static int sync_log(struct db_connection *connection)
{
	int err = fdatasync(connection->log_fd) ? -errno : 0;

	store_add_to(&connection->vault->syncs, 1);
	if (!err && __atomic_load_n(&connection->new_log, __ATOMIC_ACQUIRE)) {
		err = vault_sync_entry(connection->vault, connection->path);
		__atomic_store_n(&connection->new_log, !!err, __ATOMIC_RELEASE);
	}
	if (err)
		counter_set(&connection->failure, err);
	return err;
}

/* The mark may reach the disk at any later time, as it only ever says less than is true. */
int vfs_sync_log(struct db_connection *connection, struct log_position position)
{
	int err = counter_read(&connection->failure) ?: sync_log(connection);

	if (!err && position.frames) {
		mark_write(connection->fd, position);
		counter_set(&connection->marked, true);
	}
	return err ?: counter_read(&connection->failure);
}

/* SQLite does this once the log has been copied, after which that may go. */
static int sync_database(struct db_connection *connection)
{
	int err = 0;

	if (__atomic_exchange_n(&connection->marked, false, __ATOMIC_RELAXED))
		err = mark_write(connection->fd, (struct log_position){ 0 });
	if (!err && fdatasync(connection->fd))
		err = -errno;
	if (err)
		counter_set(&connection->marked, true);
	return err;
}

static int before_losing_log(struct db_connection *connection)
{
	return counter_read(&connection->marked) ? sync_database(connection) : 0;
}

static int file_sync(sqlite3_file *base, int flags)
{
	struct sql_file *file = file_of(base);
	struct db_connection *connection = file->connection;
	int err = 0;

	/* The kernel tells only one of two syncs of a failure, and the other would acknowledge writes. */
	if (file->role == ROLE_LOG)
		queue_await_syncs(connection);
	if (file->role == ROLE_DATABASE)
		err = sync_database(connection);
	/* A header is synced so that no older frames can pass for its own, and a new file has none. */
	else if (file->role == ROLE_LOG && !connection->bare_log)
		err = sync_log(connection);
	return outcome(connection, err, SQLITE_IOERR_FSYNC);
}

/* Reading and writing. */

static int file_read(sqlite3_file *base, void *bytes, int size, sqlite3_int64 offset)
{
	struct sql_file *file = file_of(base);
	ssize_t got = fd_of(file) < 0 ? 0 : store_read_at(fd_of(file), bytes, size, offset);

	if (got < 0)
		return outcome(file->connection, (int)got, SQLITE_IOERR_READ);
	memset((char *)bytes + got, 0, size - got);
	/* SQLite may ask for a page that only its open transaction has added, as when it moves one. */
	if (file->role == ROLE_DATABASE && !got && offset >= file->connection->committed)
		return SQLITE_IOERR_SHORT_READ;
	if (file->role == ROLE_DATABASE && size >= PAGE_BYTES &&
	    (size > PAGE_BYTES || !page_unseal(bytes, offset)))
		return outcome(file->connection, -EBADMSG, SQLITE_IOERR_DATA);
	if (file->role == ROLE_LOG && !offset)
		file->connection->written.salt = log_salt(bytes);
	return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_page(struct db_connection *connection, const void *bytes, int size, int64_t offset)
{
	unsigned char page[PAGE_BYTES];

	if (size != PAGE_BYTES)
		return -EBADMSG;
	memcpy(page, bytes, size);
	page_seal(page, offset);
	if (unlikely(counter_read(&connection->vault->snapshot)))
		snapshot_note_page(connection, page, offset);
	return store_write_at(connection->fd, page, size, offset);
}

static int write_log(struct db_connection *connection, const void *bytes, int size, int64_t offset)
{
	connection->bare_log = connection->log_fd < 0;
	if (connection->bare_log) {
		connection->log_fd = request_log(connection, STORE_OPEN, O_RDWR | O_CREAT);
		if (connection->log_fd < 0)
			return connection->log_fd;
	}
	if (!offset)
		connection->written = (struct log_position){ .salt = log_salt(bytes) };
	connection->unsummed |= log_lacks_sum(bytes, size);
	connection->log_size = max(connection->log_size, offset + size);
	return store_write_at(connection->log_fd, bytes, size, offset);
}

/* Sorting and undoing a statement must work at a full quota too, so these have one of their own. */
static int resize_temporary(struct sql_file *file, int64_t size)
{
	struct vault *vault = file->connection->vault;
	uint64_t total = store_add_to(&vault->temporary, size - file->size);

	if (size > file->size &&
	    total > max(counter_read(&vault->limits.bytes), (uint64_t)MIN_TEMPORARY_BYTES)) {
		store_add_to(&vault->temporary, file->size - size);
		return SQLITE_FULL;
	}
	file->size = size;
	return SQLITE_OK;
}

static int file_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
	struct sql_file *file = file_of(base);
	int err;

	if (file->role == ROLE_DATABASE)
		err = write_page(file->connection, bytes, size, offset);
	else if (file->role == ROLE_LOG)
		err = write_log(file->connection, bytes, size, offset);
	else if (offset + size > file->size && resize_temporary(file, offset + size))
		return SQLITE_FULL;
	else
		err = store_write_at(file->fd, bytes, size, offset);
	return outcome(file->connection, err, SQLITE_IOERR_WRITE);
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
	struct sql_file *file = file_of(base);
	int err = file->role == ROLE_LOG && !size ? before_losing_log(file->connection) : 0;

	if (file->role == ROLE_TEMPORARY && resize_temporary(file, size))
		return SQLITE_FULL;
	if (!err && fd_of(file) >= 0 && ftruncate(fd_of(file), size))
		err = -errno;
	if (!err && file->role == ROLE_LOG)
		file->connection->log_size = size;
	return outcome(file->connection, err, SQLITE_IOERR_TRUNCATE);
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
	struct sql_file *file = file_of(base);
	struct stat st = { 0 };
	int err = fd_of(file) >= 0 && fstat(fd_of(file), &st) ? -errno : 0;

	*size = st.st_size;
	return outcome(file->connection, err, SQLITE_IOERR_FSTAT);
}

static int file_close(sqlite3_file *base)
{
	struct sql_file *file = file_of(base);

	if (file->role == ROLE_TEMPORARY) {
		resize_temporary(file, 0);
		store_close_file(file->connection->vault, file->fd);
	}
	return SQLITE_OK;
}

static int file_lock(sqlite3_file *base, int level)
{
	return SQLITE_OK;
}

static int file_is_reserved(sqlite3_file *base, int *reserved)
{
	*reserved = false;
	return SQLITE_OK;
}

static int file_control(sqlite3_file *base, int operation, void *argument)
{
	return SQLITE_NOTFOUND;
}

static int file_sector_size(sqlite3_file *base)
{
	return PAGE_BYTES;
}

static int file_characteristics(sqlite3_file *base)
{
	return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static const sqlite3_io_methods file_methods = {
	.iVersion = 1,
	.xClose = file_close,
	.xRead = file_read,
	.xWrite = file_write,
	.xTruncate = file_truncate,
	.xSync = file_sync,
	.xFileSize = file_size,
	.xLock = file_lock,
	.xUnlock = file_lock,
	.xCheckReservedLock = file_is_reserved,
	.xFileControl = file_control,
	.xSectorSize = file_sector_size,
	.xDeviceCharacteristics = file_characteristics,
};

/* Names. */

static bool is_log(const char *name)
{
	size_t len = strlen(connection_self->path);

	return !strncmp(name, connection_self->path, len) && !strcmp(name + len, "-wal");
}

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *granted)
{
	struct db_connection *connection = connection_self;
	struct sql_file *file = file_of(base);

	*file = (struct sql_file){ .connection = connection };
	if (!name) {
		file->role = ROLE_TEMPORARY;
		file->fd = store_open_file(connection->database.job, ".", O_TMPFILE | O_RDWR);
		if (file->fd < 0)
			return outcome(connection, file->fd, SQLITE_CANTOPEN);
	} else if (flags & SQLITE_OPEN_WAL && is_log(name)) {
		file->role = ROLE_LOG;
	} else if (!(flags & SQLITE_OPEN_MAIN_DB) || strcmp(name, connection->path) != 0) {
		return SQLITE_CANTOPEN;
	}
	if (granted)
		*granted = flags;
	base->pMethods = &file_methods;
	return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync_folder)
{
	struct db_connection *connection = connection_self;

	if (!is_log(name) || connection->log_fd < 0)
		return SQLITE_OK;
	return outcome(connection,
		       before_losing_log(connection) ?: request_log(connection, STORE_UNLINK, 0),
		       SQLITE_IOERR_DELETE);
}

/* There is always a log for SQLite to find, so it never writes to the database without one. */
static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
	*exists = is_log(name);
	return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int size, char *path)
{
	return memccpy(path, name, 0, size) ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_randomness(sqlite3_vfs *vfs, int size, char *bytes)
{
	return weft_random_fill(bytes, size) ? 0 : size;
}

int vfs_register(void)
{
	static sqlite3_vfs vfs = {
		.iVersion = 2,
		.szOsFile = sizeof(struct sql_file),
		.mxPathname = STORE_PATH_SIZE,
		.zName = VFS_NAME,
		.xOpen = vfs_open,
		.xDelete = vfs_delete,
		.xAccess = vfs_access,
		.xFullPathname = vfs_full_path,
		.xRandomness = vfs_randomness,
	};
	const sqlite3_vfs *usual = sqlite3_vfs_find("unix");

	if (!usual)
		return SQLITE_ERROR;
	vfs.xSleep = usual->xSleep;
	vfs.xCurrentTimeInt64 = usual->xCurrentTimeInt64;
	return sqlite3_vfs_register(&vfs, true);
}
