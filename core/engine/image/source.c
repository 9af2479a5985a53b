/* Getting at a function's source, which may mean unpacking it. */
#include "engine/image/source.h"

#include "engine/image/format.h"
#include "engine/image/packing.h"
#include "engine/image/read.h"

static int unpack_excerpt(JSRuntime *rt, const struct stored_image *image, size_t position,
			  struct js_excerpt *excerpt)
{
	const uint32_t *places = (const uint32_t *)((const uint8_t *)image + image->source);
	size_t first = (position - excerpt->before) / PACKED_BLOCK_SIZE;
	size_t skip = position - first * PACKED_BLOCK_SIZE, size = skip + excerpt->size;
	size_t count = (size + PACKED_BLOCK_SIZE - 1) / PACKED_BLOCK_SIZE;
	uint8_t *text = js_malloc_rt(rt, count * PACKED_BLOCK_SIZE + PACKING_SLACK);

	if (!text)
		return -1;
	for (size_t i = 0, done = 0; i < count; i++, done += PACKED_BLOCK_SIZE)
		unpack_block(text + done, (const uint8_t *)image + places[first + i],
			     i + 1 < count ? PACKED_BLOCK_SIZE : size - done);
	excerpt->block = text;
	excerpt->text = (const char *)text + skip;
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
