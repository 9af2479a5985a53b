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

static int check_log(int fd, struct log_position mark)
{
	unsigned char header[LOG_HEADER_BYTES], frame[FRAME_HEADER_BYTES + PAGE_BYTES];
	int err = read_whole(fd, header, sizeof(header), 0);
	uint32_t sum[2] = { 0 };

	if (err)
		return err;
	add_to_sum(sum, header, sizeof(header) - sizeof(sum), header[3] & 1);
	if (!has_sum(header + sizeof(header) - sizeof(sum), sum) ||
	    log_salt(header) - mark.salt >= MAX_ROUNDS)
		return -EBADMSG;
	for (int64_t i = 0; i < mark.frames && log_salt(header) == mark.salt; i++) {
		err = read_whole(fd, frame, sizeof(frame),
				 LOG_HEADER_BYTES + i * (int64_t)sizeof(frame));
		if (err)
			return err;
		add_to_sum(sum, frame, 8, header[3] & 1);
		add_to_sum(sum, frame + FRAME_HEADER_BYTES, PAGE_BYTES, header[3] & 1);
		if (memcmp(frame + 8, header + LOG_SALT_AT, 8) != 0 || !has_sum(frame + 16, sum))
			return -EBADMSG;
	}
	return 0;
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
