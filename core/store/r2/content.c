/* Writing and reading the checked blocks of R2's files. */
#include "store/r2/content.h"

#include <endian.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/task.h>
#include <zlib.h>

#include "lib/log.h"
#include "store/files.h"
#include "store/r2/internal.h"

#define STORED_BLOCK (R2_BLOCK + R2_CHECK_SIZE)
/* Larger pieces are faster, but a client that stalls leaves its last one in memory. */
#define FEW_READERS 16
#define BLOCKS_FOR_FEW 4

static uint32_t begin_check(const struct r2_name *name, uint64_t block)
{
	uint64_t number = htole64(block);

	return crc32(crc32(0, (const Bytef *)name->text, R2_NAME_LEN), (const Bytef *)&number,
		     sizeof(number));
}

bool r2_block_is_whole(const struct r2_name *name, uint64_t block, const void *stored, size_t size)
{
	uint32_t check;

	if (size <= R2_CHECK_SIZE)
		return false;
	size -= R2_CHECK_SIZE;
	memcpy(&check, (const char *)stored + size, sizeof(check));
	return le32toh(check) == crc32(begin_check(name, block), stored, size);
}

/* Writing. */

static void intake_destroy(void *object)
{
	struct r2_intake *intake = object;
	bool doubtful = intake->state == R2_INTAKE_DOUBTFUL;

	if (intake->state != R2_INTAKE_NEW) {
		if (intake->state != R2_INTAKE_KEPT && !doubtful)
			r2_condemn(intake->shelf, intake->era, &intake->name, 1);
		r2_unpin(intake->shelf, &intake->name, true);
		if (doubtful)
			r2_doubt(intake->shelf);
		r2_tidy(intake->shelf, doubtful);
	}
	EVP_MD_CTX_free(intake->md5);
	free(intake);
}

struct r2_intake *r2_intake_new(struct r2_shelf *shelf, uint64_t size)
{
	struct r2_intake *intake = malloc(sizeof(*intake));

	if (!intake)
		return NULL;
	*intake = (struct r2_intake){ .shelf = shelf, .size = size };
	ref_init(&intake->ref, intake_destroy);
	return intake;
}

int r2_fail_md5(struct store_job *job)
{
	return store_fail(job, -EIO, "OpenSSL cannot compute an MD5 digest");
}

int r2_fail_replaced(struct store_job *job)
{
	return store_fail(job, -ESTALE, "the tenant's data was replaced during the upload");
}

/* The quota is taken as bytes come, or a client could hold it all by announcing a size. */
static int check_room(struct store_job *job, uint64_t size)
{
	uint64_t needed = store_blocks(r2_stored_size(size));
	int err = store_charge(job, needed);

	if (!err)
		store_refund(job->vault, needed);
	return err;
}

static int begin(struct store_job *job, struct r2_intake *intake)
{
	if (check_room(job, intake->size) || r2_name_random(job, &intake->name))
		return job->error;
	intake->md5 = intake->md5 ?: EVP_MD_CTX_new();
	if (!intake->md5 || !EVP_DigestInit_ex(intake->md5, EVP_md5(), NULL))
		return r2_fail_md5(job);
	if (r2_pin(intake->shelf, &intake->name, true))
		return store_fail_memory(job);
	intake->era = r2_era(intake->shelf);
	return 0;
}

/* The size of the file once @written bytes are in it. Only a whole block has its check. */
static uint64_t file_size(const struct r2_intake *intake, uint64_t written)
{
	return written == intake->size ? r2_stored_size(written) :
					 written + written / R2_BLOCK * R2_CHECK_SIZE;
}

static int write_blocks(struct store_job *job, struct r2_intake *intake, int fd,
			struct weft_str bytes)
{
	while (bytes.len) {
		size_t within = intake->written % R2_BLOCK, len = min(bytes.len, R2_BLOCK - within);
		uint64_t at = file_size(intake, intake->written);
		uint32_t check;
		int err;

		if (!within)
			intake->check = begin_check(&intake->name, intake->written / R2_BLOCK);
		intake->check = crc32(intake->check, (const Bytef *)bytes.data, len);
		check = htole32(intake->check);
		if (!EVP_DigestUpdate(intake->md5, bytes.data, len))
			return r2_fail_md5(job);
		intake->written += len;
		err = store_write_at(fd, bytes.data, len, at);
		if (!err && (within + len == R2_BLOCK || intake->written == intake->size))
			err = store_write_at(fd, &check, sizeof(check), at + len);
		if (err)
			return store_fail_file(job, err, r2_path_of(&intake->name).text);
		bytes = (struct weft_str){ bytes.data + len, bytes.len - len };
		if (store_poll(job))
			return job->error;
	}
	return 0;
}

static int seal(struct store_job *job, struct r2_intake *intake, int fd, const char *path)
{
	unsigned char digest[EVP_MAX_MD_SIZE];

	if (!EVP_DigestFinal_ex(intake->md5, digest, NULL))
		return r2_fail_md5(job);
	r2_name_of_bytes(&intake->etag, digest);
	if (fdatasync(fd))
		return store_fail_file(job, -errno, path);
	return store_sync_folder(job, path);
}

/* On return the file is charged for the size that it has, which is what removing it refunds. */
static int append(struct store_job *job, struct r2_intake *intake, struct weft_str bytes,
		  bool first)
{
	uint64_t start = file_size(intake, intake->written);
	uint64_t end = file_size(intake, intake->written + bytes.len);
	uint64_t growth = store_blocks(end) - (first ? 0 : store_blocks(start));
	struct r2_path path = r2_path_of(&intake->name);
	struct stat st;
	int fd, err;

	if (store_charge(job, growth))
		return job->error;
	fd = store_open_file(job, path.text, O_WRONLY | (first ? O_CREAT | O_EXCL : 0));
	if (fd < 0) {
		store_refund(job->vault, growth);
		return store_fail_file(job, fd, path.text);
	}
	err = write_blocks(job, intake, fd, bytes);
	if (err && !fstat(fd, &st))
		store_refund(job->vault, store_blocks(end) - store_blocks(st.st_size));
	if (!err && intake->written == intake->size)
		err = seal(job, intake, fd, path.text);
	store_close_file(job->vault, fd);
	return err;
}

int r2_intake_write(struct store_job *job, struct r2_intake *intake, struct weft_str bytes)
{
	bool first = intake->state == R2_INTAKE_NEW;

	if (intake->state > R2_INTAKE_OPEN || bytes.len > intake->size - intake->written)
		return store_fail(job, -EINVAL, "the value is longer than its stated length");
	if (first && begin(job, intake))
		return job->error;
	intake->state = R2_INTAKE_FAILED;
	if (intake->era != r2_era(intake->shelf))
		return r2_fail_replaced(job);
	if (append(job, intake, bytes, first))
		return job->error;
	intake->state = intake->written == intake->size ? R2_INTAKE_SEALED : R2_INTAKE_OPEN;
	return 0;
}

/* Reading. */

/**
 * struct r2_reader
 * @stretches: an array; those before @current have been read and unpinned
 * @reading:   it waits for a @turn, or has one, in which @job reads from the current stretch
 */
struct r2_reader {
	struct store_job job;
	struct r2_shelf *shelf;
	struct weft_buf stretches;
	size_t current;
	uint64_t length;
	struct weft_pipe *pipe;
	struct weft_payer *payer;
	weft_id activity;
	struct r2_turn turn;
	bool reading;
};

static struct r2_stretch *current_stretch(const struct r2_reader *reader)
{
	if (reader->current == reader->stretches.len / sizeof(struct r2_stretch))
		return NULL;
	return (struct r2_stretch *)reader->stretches.data + reader->current;
}

static int open_stretch(struct store_job *job, const struct r2_stretch *stretch)
{
	struct r2_path path = r2_path_of(&stretch->name);
	int fd = store_open_file(job, path.text, O_RDONLY);
	struct stat st;

	if (fd == -ENOENT)
		return store_fail(job, -EBADMSG,
				  "the stored file '%s' is missing; restore a backup", path.text);
	if (fd < 0 || (!fstat(fd, &st) && (uint64_t)st.st_size == r2_stored_size(stretch->size)))
		return fd;
	store_close_file(job->vault, fd);
	return store_fail_file(job, -EBADMSG, path.text);
}

int r2_reader_add(struct store_job *job, struct r2_shelf *shelf, struct r2_reader **reader,
		  const struct r2_stretch *stretch)
{
	if (!*reader) {
		/* What is wrong with the first file can be told before a response has begun. */
		int fd = open_stretch(job, stretch);

		if (fd < 0)
			return fd;
		store_close_file(job->vault, fd);
		*reader = calloc(1, sizeof(**reader));
		if (!*reader)
			return store_fail_memory(job);
		(*reader)->shelf = shelf;
	}
	if (!weft_buf_reserve(&(*reader)->stretches, sizeof(*stretch)) ||
	    r2_pin(shelf, &stretch->name, false))
		return store_fail_memory(job);
	weft_buf_add(&(*reader)->stretches, stretch, sizeof(*stretch));
	(*reader)->length += stretch->end - stretch->offset;
	return 0;
}

static void leave_stretch(struct r2_reader *reader)
{
	r2_unpin(reader->shelf, &current_stretch(reader)->name, false);
	reader->current++;
}

void r2_reader_free(struct r2_reader *reader)
{
	if (!reader)
		return;
	while (current_stretch(reader))
		leave_stretch(reader);
	r2_tidy(reader->shelf, false);
	weft_buf_free(&reader->stretches);
	free(reader);
}

/* Checks the @size stored bytes in the job's result, and leaves there only what is wanted of them. */
static int unpack(struct store_job *job, const struct r2_stretch *stretch, size_t size)
{
	uint64_t block = stretch->offset / R2_BLOCK;
	char *data = job->result.data;

	job->result.len = 0;
	for (size_t at = 0; at < size; at += STORED_BLOCK, block++) {
		size_t len = min(size - at, STORED_BLOCK) - R2_CHECK_SIZE;
		size_t from = at ? 0 : stretch->offset % R2_BLOCK;
		size_t to = min(len, stretch->end - block * R2_BLOCK);

		if (!r2_block_is_whole(&stretch->name, block, data + at, len + R2_CHECK_SIZE))
			return -EBADMSG;
		memmove(data + job->result.len, data + at + from, to - from);
		job->result.len += to - from;
	}
	return 0;
}

static int read_piece(struct store_job *job)
{
	struct r2_reader *reader = container_of(job, struct r2_reader, job);
	const struct r2_stretch *stretch = current_stretch(reader);
	uint64_t first = stretch->offset / R2_BLOCK, at = first * STORED_BLOCK;
	uint64_t most = r2_count_readers(reader->shelf, 0) > FEW_READERS ? 1 : BLOCKS_FOR_FEW;
	uint64_t blocks = min(most, (stretch->end - 1) / R2_BLOCK + 1 - first);
	size_t size = min(blocks * STORED_BLOCK, r2_stored_size(stretch->size) - at);
	void *room = store_reserve(job, size);
	int fd = room ? open_stretch(job, stretch) : job->error, err;
	ssize_t got;

	if (fd < 0)
		return fd;
	got = store_read_at(fd, room, size, at);
	store_close_file(job->vault, fd);
	if (got < 0)
		err = (int)got;
	else
		err = (size_t)got == size ? unpack(job, stretch, size) : -EBADMSG;
	return err ? store_fail_file(job, err, r2_path_of(&stretch->name).text) : 0;
}

static const struct store_job_type read_type = {
	.store = STORE_R2,
	.uncounted = true,
	.run = read_piece,
};

static void finish(struct r2_reader *reader, int error, const char *cause)
{
	if (error)
		weft_pipe_fail(reader->pipe, error, cause);
	else
		weft_pipe_finish(reader->pipe);
	if (reader->payer)
		reader->payer->ops->release(reader->payer, 0);
	r2_count_readers(reader->shelf, -1);
	store_job_clear(&reader->job);
	r2_reader_free(reader);
}

static void feed(void *user);

static void pass_piece_on(struct store_job *job)
{
	struct r2_reader *reader = container_of(job, struct r2_reader, job);
	struct r2_stretch *stretch = current_stretch(reader);
	struct weft_activity *activity = weft_activity_find(reader->activity);
	int err = job->error ?: weft_pipe_write(reader->pipe, job->result.data, job->result.len);

	reader->reading = false;
	r2_end_turn(reader->shelf);
	if (reader->payer)
		reader->payer->ops->charge(reader->payer, job->cpu_ns);
	if (activity)
		weft_activity_charge(activity, job->cpu_ns, job->cpu_ns);
	if (job->error) {
		/* A body that goes straight to a client fails with no script to see it. */
		log_printf(LOG_LEVEL_ERROR, NULL, "%s: R2: %s", vault_name(job->vault),
			   store_cause(job));
		vault_count(job->vault, STORE_R2, false, true);
	}
	if (err) {
		finish(reader, err, job->error ? store_cause(job) : NULL);
		return;
	}
	stretch->offset += job->result.len;
	store_job_clear(job);
	if (stretch->offset == stretch->end)
		leave_stretch(reader);
	feed(reader);
}

static void use_turn(struct weft_message *message)
{
	struct r2_reader *reader = container_of(message, struct r2_reader, turn.message);

	if (weft_pipe_cancelled(reader->pipe)) {
		r2_end_turn(reader->shelf);
		finish(reader, 0, NULL);
		return;
	}
	reader->job = (struct store_job){ .type = &read_type,
					  .vault = r2_shelf_vault(reader->shelf),
					  .done = pass_piece_on };
	store_submit(&reader->job);
}

static void feed(void *user)
{
	struct r2_reader *reader = user;

	if (reader->reading)
		return;
	if (!current_stretch(reader) || weft_pipe_cancelled(reader->pipe)) {
		finish(reader, 0, NULL);
	} else if (!weft_pipe_full(reader->pipe)) {
		reader->reading = true;
		if (r2_take_turn(reader->shelf, &reader->turn))
			use_turn(&reader->turn.message);
	}
}

struct weft_pipe *r2_reader_start(struct r2_reader *reader, struct weft_payer *payer,
				  weft_id activity)
{
	struct weft_pipe *pipe =
		weft_pipe_create(weft_thread_io(weft_thread_self), (int64_t)reader->length);

	if (!pipe) {
		r2_reader_free(reader);
		return NULL;
	}
	reader->pipe = pipe;
	reader->payer = payer;
	reader->activity = activity;
	reader->turn = (struct r2_turn){ .thread = weft_thread_self, .message.deliver = use_turn };
	if (payer)
		payer->ops->hold(payer);
	r2_count_readers(reader->shelf, 1);
	weft_pipe_on_writable(pipe, feed, reader);
	feed(reader);
	return pipe;
}
