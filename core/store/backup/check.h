/* Checking the files of a vault as they pass through a backup or a restore. For any thread. */
#ifndef WEFT_STORE_BACKUP_CHECK_H
#define WEFT_STORE_BACKUP_CHECK_H

#include "store/r2/content.h"

/* A piece is a whole number of a database's pages, or one block of an R2 file. */
#define BACKUP_MAX_PIECE (R2_BLOCK + R2_CHECK_SIZE)

/** backup_piece_size() - that of the piece at @offset of the file at @path, which has @total bytes */
size_t backup_piece_size(const char *path, int64_t offset, int64_t total);

/** backup_check_piece() - whether it is undamaged. A database's note of what its log holds is cleared. */
bool backup_check_piece(const char *path, unsigned char *piece, int64_t offset, int64_t total);

#endif
