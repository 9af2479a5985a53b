/* Feeding an asset to a pipe as fast as that is read, without waiting for the disk. Any stack. */
#ifndef WEFT_WORKERS_ASSETS_DOWNLOAD_H
#define WEFT_WORKERS_ASSETS_DOWNLOAD_H

#include <weft/agent.h>
#include <weft/pipe.h>

#include "workers/assets/content.h"

/* A download has one such piece in its pipe, and its connection about as much again. */
#define ASSET_PIECE (64 * KIB)

/**
 * asset_download() - the reading end of a pipe with @len bytes of @content, from @offset
 * @payer: optional; it is held until the last piece is in the pipe, and charged for background reads
 * @count: optional; it is one higher for as long, so it must last as @payer does
 *
 * Return: NULL without memory.
 */
struct weft_pipe *asset_download(struct asset_content *content, size_t offset, size_t len,
				 struct weft_payer *payer, unsigned int *count);

#endif
