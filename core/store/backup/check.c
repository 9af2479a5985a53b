/* Which check is that of which file. */
#include "store/backup/check.h"

#include "store/backup/format.h"
#include "store/snapshot.h"

size_t backup_piece_size(const char *path, int64_t offset, int64_t total)
{
	size_t most = backup_kind_of(path) == BACKUP_R2_FILE ? BACKUP_MAX_PIECE : R2_BLOCK;

	return min((size_t)(total - offset), most);
}

bool backup_check_piece(const char *path, unsigned char *piece, int64_t offset, int64_t total)
{
	size_t size = backup_piece_size(path, offset, total);
	struct r2_name name;

	switch (backup_kind_of(path)) {
	case BACKUP_DATABASE:
		return snapshot_check(piece, size, offset, total);
	case BACKUP_R2_FILE:
		return r2_name_parse(&name, weft_str_of(path + strlen(R2_FOLDER "/"))) &&
		       r2_block_is_whole(&name, offset / BACKUP_MAX_PIECE, piece, size);
	default:
		return true;
	}
}
