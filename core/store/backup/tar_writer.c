/* Writing a tar archive through libarchive, and compressing it. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <zstd.h>

#include "store/backup/tar.h"

/* The quickest that still shrinks the empty parts of pages to nothing. */
#define LEVEL 1

/* libarchive's own filter writes no checksum, and that is what covers the bytes between the files. */
struct tar_writer {
	struct archive *archive;
	struct archive_entry *entry;
	ZSTD_CCtx *compressor;
	EVP_MD_CTX *digest;
	struct weft_buf *out;
};

int tar_put_sum(EVP_MD_CTX *digest, const char *name, FILE *sums)
{
	static const char digits[] = "0123456789abcdef";
	unsigned char sum[SHA256_DIGEST_LENGTH];
	char hex[2 * sizeof(sum) + 1] = "";

	if (!EVP_DigestFinal_ex(digest, sum, NULL))
		return -ENOMEM;
	for (size_t i = 0; i < sizeof(sum); i++) {
		hex[2 * i] = digits[sum[i] >> 4];
		hex[2 * i + 1] = digits[sum[i] & 0xf];
	}
	return fprintf(sums, "%s  %s\n", hex, name) < 0 ? -errno : 0;
}

static int compress(struct tar_writer *writer, const void *data, size_t size, ZSTD_EndDirective end)
{
	ZSTD_inBuffer in = { .src = data, .size = size };
	size_t left;

	do {
		ZSTD_outBuffer out = { .size = ZSTD_CStreamOutSize() };

		out.dst = weft_buf_reserve(writer->out, out.size);
		if (!out.dst)
			return -ENOMEM;
		left = ZSTD_compressStream2(writer->compressor, &out, &in, end);
		if (ZSTD_isError(left))
			return -ENOMEM;
		writer->out->len += out.pos;
	} while (in.pos < in.size || (end == ZSTD_e_end && left));
	return 0;
}

static la_ssize_t on_output(struct archive *archive, void *user, const void *data, size_t size)
{
	struct tar_writer *writer = user;

	return !writer->out || compress(writer, data, size, ZSTD_e_continue) ? -1 :
									       (la_ssize_t)size;
}

/* GNU's form has long names and large sizes, and unlike pax it converts no name, which loads code. */
static bool set_up(struct tar_writer *writer, time_t time)
{
	ZSTD_CCtx *compressor = writer->compressor;

	archive_entry_set_mode(writer->entry, AE_IFREG | 0600);
	archive_entry_set_mtime(writer->entry, time, 0);
	return !ZSTD_isError(ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, LEVEL)) &&
	       !ZSTD_isError(ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1)) &&
	       !archive_write_set_format_gnutar(writer->archive) &&
	       !archive_write_set_bytes_per_block(writer->archive, 0) &&
	       !archive_write_open(writer->archive, writer, NULL, on_output, NULL);
}

struct tar_writer *tar_writer_new(struct weft_buf *out, time_t time)
{
	struct tar_writer *writer = malloc(sizeof(*writer));

	if (!writer)
		return NULL;
	*writer = (struct tar_writer){
		.archive = archive_write_new(),
		.entry = archive_entry_new(),
		.compressor = ZSTD_createCCtx(),
		.digest = EVP_MD_CTX_new(),
		.out = out,
	};
	if (writer->archive && writer->entry && writer->compressor && writer->digest &&
	    set_up(writer, time))
		return writer;
	tar_writer_free(writer);
	return NULL;
}

void tar_writer_free(struct tar_writer *writer)
{
	if (!writer)
		return;
	/* Or libarchive would fill up a file that was broken off, however much of it is left. */
	writer->out = NULL;
	archive_write_free(writer->archive);
	archive_entry_free(writer->entry);
	ZSTD_freeCCtx(writer->compressor);
	EVP_MD_CTX_free(writer->digest);
	free(writer);
}

int tar_begin_file(struct tar_writer *writer, const char *name, int64_t size)
{
	archive_entry_copy_pathname(writer->entry, name);
	archive_entry_set_size(writer->entry, size);
	if (archive_write_header(writer->archive, writer->entry))
		return -ENOMEM;
	return EVP_DigestInit_ex(writer->digest, EVP_sha256(), NULL) ? 0 : -ENOMEM;
}

int tar_write(struct tar_writer *writer, const void *data, size_t size)
{
	if (size && archive_write_data(writer->archive, data, size) != (la_ssize_t)size)
		return -ENOMEM;
	return EVP_DigestUpdate(writer->digest, data, size) ? 0 : -ENOMEM;
}

int tar_end_file(struct tar_writer *writer, FILE *sums)
{
	if (archive_write_finish_entry(writer->archive))
		return -ENOMEM;
	return sums ? tar_put_sum(writer->digest, archive_entry_pathname(writer->entry), sums) : 0;
}

int tar_writer_finish(struct tar_writer *writer)
{
	return archive_write_close(writer->archive) ? -ENOMEM : compress(writer, "", 0, ZSTD_e_end);
}
