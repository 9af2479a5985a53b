/*
 * What weft adds to SQLite's file format, so that damage is an error and never a wrong answer.
 *
 * Each page ends with a checksum. The header makes the file read-only for other programs, which would
 * not update those. And as SQLite takes a damaged log for one that a crash has cut short, the header
 * also has a mark: how much of the log is known to be on disk.
 */
#include <endian.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "store/internal.h"

/* Places in the header of a database; see https://www.sqlite.org/fileformat2.html */
#define WRITE_VERSION 18
#define READ_VERSION 19
#define VERSION_WITH_LOG 2
#define VERSION_READ_ONLY 3
#define MARK_AT 72
#define MARK_BYTES 12

/* The same for the log. Its checksums are of words in the order that the magic's last bit says. */
#define LOG_HEADER_BYTES 32
#define LOG_SALT_AT 16
#define FRAME_HEADER_BYTES 24
/* The salt goes up by one whenever the log starts again. Garbage is unlikely to be this close. */
#define MAX_ROUNDS 65536

static uint32_t load(const void *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return be32toh(word);
}

static void store(void *bytes, uint32_t word)
{
	word = htobe32(word);
	memcpy(bytes, &word, sizeof(word));
}

/* The page's number is part of it, so that one in the wrong place does not pass. */
static uint32_t checksum(const unsigned char *page, int64_t offset)
{
	return crc32(offset / PAGE_BYTES + 1, page, PAGE_BYTES - CHECKSUM_BYTES);
}

void page_seal(unsigned char *page, int64_t offset)
{
	if (!offset) {
		page[WRITE_VERSION] = VERSION_READ_ONLY;
		page[READ_VERSION] = VERSION_WITH_LOG;
	}
	store(page + PAGE_BYTES - CHECKSUM_BYTES, checksum(page, offset));
}

bool page_unseal(unsigned char *page, int64_t offset)
{
	if (!offset)
		memset(page + MARK_AT, 0, MARK_BYTES);
	if (load(page + PAGE_BYTES - CHECKSUM_BYTES) != checksum(page, offset))
		return false;
	if (!offset)
		page[WRITE_VERSION] = VERSION_WITH_LOG;
	return true;
}

int mark_write(int fd, struct log_position position)
{
	unsigned char mark[MARK_BYTES] = { 0 };

	if (position.frames) {
		store(mark, position.salt);
		store(mark + 4, position.frames);
		store(mark + 8, crc32(0, mark, 8));
	}
	return store_write_at(fd, mark, sizeof(mark), MARK_AT);
}

uint32_t log_salt(const void *header)
{
	return load((const char *)header + LOG_SALT_AT);
}

static void add_to_sum(uint32_t sum[2], const unsigned char *bytes, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size / 4; i++) {
		uint32_t word = load(bytes + 4 * i);

		sum[i & 1] += (big_endian ? word : __builtin_bswap32(word)) + sum[!(i & 1)];
	}
}

static bool has_sum(const unsigned char *bytes, const uint32_t sum[2])
{
	return load(bytes) == sum[0] && load(bytes + 4) == sum[1];
}

static int read_whole(int fd, void *bytes, size_t size, int64_t offset)
{
	ssize_t got = store_read_at(fd, bytes, size, offset);

	return got < 0 ? (int)got : (size_t)got < size ? -EBADMSG : 0;
}

/* Reads a log's frames in order. @count of them have been, and the last is in @frame. */
struct log_reader {
	int fd;
	uint32_t count, sum[2];
	unsigned char header[LOG_HEADER_BYTES], frame[FRAME_HEADER_BYTES + PAGE_BYTES];
};

static int64_t frame_offset(uint32_t index)
{
	return LOG_HEADER_BYTES + index * (int64_t)(FRAME_HEADER_BYTES + PAGE_BYTES);
}

/* Adds the frame to the running sum. Return: whether it has that sum, and the round's salt. */
static bool sum_frame(struct log_reader *log)
{
	const unsigned char *frame = log->frame;

	add_to_sum(log->sum, frame, 8, log->header[3] & 1);
	add_to_sum(log->sum, frame + FRAME_HEADER_BYTES, PAGE_BYTES, log->header[3] & 1);
	return !memcmp(frame + 8, log->header + LOG_SALT_AT, 8) && has_sum(frame + 16, log->sum);
}

/* These two return -EBADMSG for what is missing, torn or of another round. */

static int read_header(struct log_reader *log, int fd)
{
	size_t summed = LOG_HEADER_BYTES - sizeof(log->sum);
	int err = read_whole(fd, log->header, LOG_HEADER_BYTES, 0);

	log->fd = fd;
	log->count = log->sum[0] = log->sum[1] = 0;
	if (err)
		return err;
	add_to_sum(log->sum, log->header, summed, log->header[3] & 1);
	return has_sum(log->header + summed, log->sum) ? 0 : -EBADMSG;
}

static int read_frame(struct log_reader *log)
{
	int err = read_whole(log->fd, log->frame, sizeof(log->frame), frame_offset(log->count++));

	return err ?: sum_frame(log) ? 0 : -EBADMSG;
}

static int check_log(int fd, struct log_position mark)
{
	struct log_reader log;
	int err = read_header(&log, fd);

	if (!err && log_salt(log.header) - mark.salt >= MAX_ROUNDS)
		return -EBADMSG;
	while (!err && log.count < mark.frames && log_salt(log.header) == mark.salt)
		err = read_frame(&log);
	return err;
}

bool log_lacks_sum(const void *bytes, size_t size)
{
	static const unsigned char nothing[FRAME_HEADER_BYTES - 8];

	return size == FRAME_HEADER_BYTES &&
	       !memcmp((const char *)bytes + 8, nothing, sizeof(nothing));
}

int log_mend_sums(int fd, uint32_t from, uint32_t to)
{
	struct log_reader log;
	int err = read_header(&log, fd), mended = 0;

	if (!err && from)
		err = read_whole(fd, log.frame, FRAME_HEADER_BYTES, frame_offset(from - 1));
	if (!err && from) {
		log.sum[0] = load(log.frame + 16);
		log.sum[1] = load(log.frame + 20);
	}
	for (uint32_t i = from; !err && i < to; i++) {
		err = read_whole(fd, log.frame, sizeof(log.frame), frame_offset(i));
		mended = !err && !sum_frame(&log);
		if (!mended)
			continue;
		memcpy(log.frame + 8, log.header + LOG_SALT_AT, 8);
		store(log.frame + 16, log.sum[0]);
		store(log.frame + 20, log.sum[1]);
		err = store_write_at(fd, log.frame, FRAME_HEADER_BYTES, frame_offset(i));
	}
	return err ?: mended;
}

/* A frame begins with its page's number. If it ends a commit, the database's size in pages follows. */
int log_replay(int log_fd, int fd, int64_t *size)
{
	struct log_reader log;
	uint32_t committed = 0;
	int err = read_header(&log, log_fd);

	while (!err && !(err = read_frame(&log))) {
		if (!load(log.frame + 4))
			continue;
		committed = log.count;
		*size = (int64_t)load(log.frame + 4) * PAGE_BYTES;
	}
	if (err != -EBADMSG || !committed)
		return err == -EBADMSG ? 0 : err;
	err = read_header(&log, log_fd);
	while (!err && log.count < committed && !(err = read_frame(&log))) {
		int64_t offset = ((int64_t)load(log.frame) - 1) * PAGE_BYTES;

		page_seal(log.frame + FRAME_HEADER_BYTES, offset);
		err = store_write_at(fd, log.frame + FRAME_HEADER_BYTES, PAGE_BYTES, offset);
	}
	return err;
}

int mark_check(int fd, int log_fd)
{
	unsigned char mark[MARK_BYTES];
	int err = read_whole(fd, mark, sizeof(mark), MARK_AT);

	if (err || !load(mark + 4) || load(mark + 8) != crc32(0, mark, 8))
		return err;
	return log_fd < 0 ? -EBADMSG :
			    check_log(log_fd, (struct log_position){ load(mark), load(mark + 4) });
}
