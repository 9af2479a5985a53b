/* Reading a tar archive through libarchive, which is let know no other format and touches no file. */
#include <archive.h>
#include <archive_entry.h>
#include <endian.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <weft/thread.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "store/backup/tar.h"
#include "store/files.h"

#define BUFFER_BYTES (128 * KIB)
/* What the decompressor may keep: 8 MiB, as `zstd -19` needs. */
#define MAX_WINDOW_LOG 23

/**
 * struct tar_reader
 * @offset:   how much of the file has been put in @raw, of which @in says what is left
 * @left:     of the limit
 * @in_frame: the decompressor has begun a frame, and has not checked its end
 * @ended:    libarchive has asked for more than there is
 * @error:    why it was given no more, or 0
 */
struct tar_reader {
	struct archive *archive;
	struct archive_entry *entry;
	ZSTD_DCtx *decompressor;
	EVP_MD_CTX *digest;
	int fd, error;
	uint64_t offset, left;
	bool opened, compressed, in_frame, ended;
	ZSTD_inBuffer in;
	char raw[BUFFER_BYTES], plain[BUFFER_BYTES];
};

static ssize_t read_raw(struct tar_reader *reader)
{
	ssize_t got = store_read_at(reader->fd, reader->raw, BUFFER_BYTES, reader->offset);
	uint32_t magic = htole32(ZSTD_MAGICNUMBER);

	if (got <= 0)
		return got;
	if (!reader->offset)
		reader->compressed = !memcmp(reader->raw, &magic, min((size_t)got, sizeof(magic)));
	reader->offset += got;
	reader->in = (ZSTD_inBuffer){ .src = reader->raw, .size = got };
	return got;
}

/* Return: how many bytes are at @data, which is 0 only at the end. */
static ssize_t read_plain(struct tar_reader *reader, const void **data)
{
	ZSTD_outBuffer out = { .dst = reader->plain, .size = BUFFER_BYTES };

	*data = reader->plain;
	while (!out.pos) {
		ssize_t got = reader->in.pos < reader->in.size ? 1 : read_raw(reader);
		size_t wanted;

		if (got < 0 || (!got && !reader->in_frame))
			return got;
		if (!reader->compressed) {
			*data = reader->raw;
			reader->in.pos = got;
			return got;
		}
		wanted = ZSTD_decompressStream(reader->decompressor, &out, &reader->in);
		if (ZSTD_isError(wanted))
			return ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation ? -ENOMEM :
											   -EBADMSG;
		reader->in_frame = wanted;
		if (!got && !out.pos && wanted)
			return -ENODATA;
		weft_work_poll();
	}
	return (ssize_t)out.pos;
}

static la_ssize_t on_input(struct archive *archive, void *user, const void **data)
{
	struct tar_reader *reader = user;
	ssize_t got = reader->error ?: read_plain(reader, data);

	if (got > 0 && (uint64_t)got > reader->left)
		got = -EFBIG;
	if (got < 0) {
		reader->error = (int)got;
		return -1;
	}
	reader->left -= got;
	reader->ended = !got;
	return got;
}

static int failure(const struct tar_reader *reader)
{
	return reader->error ?: reader->ended ? -ENODATA : -EBADMSG;
}

struct tar_reader *tar_reader_new(int fd, uint64_t limit)
{
	struct tar_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->fd = fd;
	reader->left = limit;
	reader->archive = archive_read_new();
	reader->entry = archive_entry_new();
	reader->decompressor = ZSTD_createDCtx();
	reader->digest = EVP_MD_CTX_new();
	if (reader->archive && reader->entry && reader->decompressor && reader->digest &&
	    !archive_read_support_format_tar(reader->archive) &&
	    !ZSTD_isError(ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax,
						 MAX_WINDOW_LOG)))
		return reader;
	tar_reader_free(reader);
	return NULL;
}

void tar_reader_free(struct tar_reader *reader)
{
	if (!reader)
		return;
	archive_read_free(reader->archive);
	archive_entry_free(reader->entry);
	ZSTD_freeDCtx(reader->decompressor);
	EVP_MD_CTX_free(reader->digest);
	free(reader);
}

/* The compressed stream's checksum comes after the archive's end. */
static int read_to_end(struct tar_reader *reader)
{
	const void *data;

	while (on_input(reader->archive, reader, &data) > 0)
		;
	return reader->error;
}

int tar_next(struct tar_reader *reader, struct tar_entry *entry)
{
	int code;

	if (!reader->opened && archive_read_open(reader->archive, reader, NULL, on_input, NULL))
		return failure(reader);
	reader->opened = true;
	code = archive_read_next_header2(reader->archive, reader->entry);
	if (code)
		return code == ARCHIVE_EOF ? read_to_end(reader) : failure(reader);
	*entry = (struct tar_entry){
		.name = archive_entry_pathname(reader->entry),
		.size = archive_entry_size(reader->entry),
		.plain = archive_entry_filetype(reader->entry) == AE_IFREG &&
			 !archive_entry_hardlink(reader->entry),
	};
	if (!entry->name || entry->size < 0)
		return -EBADMSG;
	return EVP_DigestInit_ex(reader->digest, EVP_sha256(), NULL) ? 1 : -ENOMEM;
}

int tar_read(struct tar_reader *reader, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		la_ssize_t got =
			archive_read_data(reader->archive, (char *)data + done, size - done);

		if (got <= 0)
			return failure(reader);
		done += got;
	}
	return EVP_DigestUpdate(reader->digest, data, size) ? 0 : -ENOMEM;
}

int tar_sum_entry(struct tar_reader *reader, FILE *sums)
{
	return tar_put_sum(reader->digest, archive_entry_pathname(reader->entry), sums);
}
