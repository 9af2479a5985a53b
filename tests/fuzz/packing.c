/* Any text comes back as it was packed, whole or in part, and neither step passes its bounds. */
#include <assert.h>
#include <stdlib.h>

/* Its functions are static, as all of the engine's are. */
#include "engine/image/packing.c" /* NOLINT(bugprone-suspicious-include) */

static void round_trip(const uint8_t *text, size_t size)
{
	uint8_t *room = calloc(1, MAX_PACKED_SIZE + PACKING_SLACK);
	size_t packed_size = pack_block(room, text, size) - room;
	uint8_t *packed = realloc(room, packed_size + PACKING_SLACK);
	uint8_t *unpacked = malloc(size + PACKING_SLACK);

	assert(packed_size + PACKING_SLACK <= MAX_PACKED_SIZE);
	for (size_t wanted = size; wanted; wanted /= 3) {
		memset(unpacked, ~text[0], size);
		unpack_block(unpacked, packed, wanted);
		assert(!memcmp(unpacked, text, wanted));
	}
	free(unpacked);
	free(packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	round_trip(data, size < PACKED_BLOCK_SIZE ? size : PACKED_BLOCK_SIZE);
	return 0;
}
