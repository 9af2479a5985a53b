/* The memory of an image. */
#include "js/image.h"

/* The source follows @code. */
struct js_image {
	JSImage image;
	uint64_t code[];
};

const JSImage *js_image_new(JSContext *ctx, JSValueConst compiled, const char *source,
			    struct weft_ledger *ledger)
{
	size_t size, source_size;
	void *code = JS_WriteImage(ctx, compiled, &size, &source_size);
	struct js_image *self;
	char *text;

	if (!code)
		return NULL;
	self = weft_ledger_alloc(ledger, sizeof(*self) + size + source_size);
	if (!self) {
		js_free(ctx, code);
		return NULL;
	}
	text = mempcpy(self->code, code, size);
	js_free(ctx, code);
	self->image = (JSImage){ self->code, memcpy(text, source, source_size) };
	return &self->image;
}
