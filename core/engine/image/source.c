/* Getting at a function's source, which may mean unpacking it. */
#include "engine/image/source.h"

#include <lz4.h>
#include <weft/agent.h>

#include "engine/image/format.h"
#include "engine/image/read.h"

/* Gets the first @size bytes of the block that has this @index. */
static void unpack_block(const struct stored_image *image, size_t index, char *text, int size)
{
	const char *start = (const char *)image;
	const uint32_t *place = (const uint32_t *)(start + image->source) + index;

	if (LZ4_decompress_safe_partial(start + place[0], text, place[1] - place[0], size, size) !=
	    size)
		abort();
	/* Nearly all the time of a long excerpt is spent in the library, where no slice ends. */
	weft_preempt_point();
}

static int unpack_excerpt(JSRuntime *rt, const struct stored_image *image, size_t position,
			  struct js_excerpt *excerpt)
{
	size_t first = (position - excerpt->before) / SOURCE_BLOCK_SIZE;
	size_t skip = position - first * SOURCE_BLOCK_SIZE, size = skip + excerpt->size;
	char *text = js_malloc_rt(rt, size ?: 1);

	if (!text)
		return -1;
	for (size_t done = 0; done < size; done += SOURCE_BLOCK_SIZE)
		unpack_block(image, first + done / SOURCE_BLOCK_SIZE, text + done,
			     min_int64(size - done, SOURCE_BLOCK_SIZE));
	excerpt->block = text;
	excerpt->text = text + skip;
	return 0;
}

static int js_read_excerpt(JSRuntime *rt, const JSFunctionBytecode *b, size_t before, size_t size,
			   struct js_excerpt *excerpt)
{
	const struct stored_image *image = b->image ? b->image->code : NULL;
	JSFunctionBytecode room;

	b = js_with_place(b, &room);
	*excerpt = (struct js_excerpt){
		.text = image || b->filename == JS_ATOM__native_ ? NULL : b->source,
		.before = before < b->position ? before : b->position,
		.size = size < (size_t)b->source_len ? size : (size_t)b->source_len,
	};
	if (!image || !image->source || !b->source_len)
		return 0;
	return unpack_excerpt(rt, image, b->position, excerpt);
}

static JSValue js_function_source(JSContext *ctx, const JSFunctionBytecode *b)
{
	struct js_excerpt excerpt;
	JSValue source;

	if (js_read_excerpt(ctx->rt, b, 0, SIZE_MAX, &excerpt))
		return JS_ThrowOutOfMemory(ctx);
	source = excerpt.text ? JS_NewStringLen(ctx, excerpt.text, excerpt.size) : JS_UNDEFINED;
	js_free(ctx, excerpt.block);
	return source;
}
