/*
 * Packing source text, which is most of an image and is seldom read. zstd packs it a quarter smaller,
 * but takes two or three times as long, and a tenant's first answer waits for this.
 *
 * A block is a series of steps. Each is a byte of two counts, then as many plain bytes as the high
 * four bits say, then two bytes of distance back to what is repeated, MIN_REPEAT bytes more than
 * the low four bits say. A count of 15 goes on in the bytes after it, up to one that is not 255.
 * The last step has only plain bytes.
 */
#ifndef WEFT_ENGINE_IMAGE_PACKING_H
#define WEFT_ENGINE_IMAGE_PACKING_H

#include <stddef.h>
#include <stdint.h>

/* Blocks are unpacked from their start, so a larger one packs better but takes longer to read. */
#define PACKED_BLOCK_SIZE 16384

/* Copies are made this many bytes at a time, so that many may be read or written past an end. */
#define PACKING_SLACK 16

#define MAX_PACKED_SIZE (PACKED_BLOCK_SIZE + PACKED_BLOCK_SIZE / 128 + PACKING_SLACK)

/** pack_block() - pack at most PACKED_BLOCK_SIZE bytes. Return: the end of what it wrote. */
static uint8_t *pack_block(uint8_t *out, const uint8_t *text, size_t size);

/** unpack_block() - get at least @wanted bytes of what pack_block() packed; @out has room for all */
static void unpack_block(uint8_t *out, const uint8_t *packed, size_t wanted);

#endif
