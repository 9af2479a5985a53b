/* Making a stub whole at its first call: from the image, or else from its source. */
#include "engine/image/late.h"

#include "engine/compiler/lazy.h"
#include "engine/image/format.h"
#include "engine/image/names.h"
#include "engine/image/read.h"
#include "engine/image/source.h"

static struct stored_head *head_of(const JSFunctionBytecode *stub)
{
	return (struct stored_head *)stub->closure_var - 1;
}

/* Return: NULL if no instance has compiled it yet. */
static const uint8_t *shared_body(const JSFunctionBytecode *stub)
{
	int64_t distance = __atomic_load_n(&head_of(stub)->body, __ATOMIC_ACQUIRE);

	return distance ? (const uint8_t *)((uintptr_t)head_of(stub) + distance) : NULL;
}

/* Return: where its body has been stored, or NULL if that threw. */
static const uint8_t *store_body(const JSFunctionBytecode *stub, JSFunctionBytecode *compiled)
{
	struct stored_head *head = head_of(stub);
	const uint8_t *body = shared_body(stub);
	JSContext *ctx = stub->realm;
	struct stored_image *image;
	bool is_shared;
	uint8_t *room;
	size_t size;

	/* Another instance was quicker. */
	if (body)
		return body;
	image = write_late_image(ctx, compiled, &size);
	if (!image)
		return NULL;
	room = stub->image->take_room(ctx, stub->image, size, &is_shared);
	if (room)
		body = (uint8_t *)memcpy(room, image, size) + image->root;
	js_free(ctx, image);
	if (!room)
		JS_ThrowOutOfMemory(ctx);
	else if (is_shared)
		__atomic_compare_exchange_n(&head->body, &(int64_t){ 0 },
					    (uintptr_t)body - (uintptr_t)head, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	return body;
}

static JSFunctionBytecode *compile_and_store(const JSFunctionBytecode *stub, const char *source)
{
	JSFunctionBytecode room, named, *compiled, *b;
	JSContext *ctx = stub->realm;
	const uint8_t *body;

	if (copy_with_names(ctx, js_with_place(stub, &room), &named))
		return NULL;
	named.source = (char *)source;
	compiled = js_compile_late(ctx, &named);
	free_copy_with_names(ctx, &named);
	if (!compiled)
		return NULL;
	body = store_body(stub, compiled);
	/* Its atoms are still there to be found. */
	b = body ? read_body(stub, body) : NULL;
	JS_FreeValue(ctx, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, compiled));
	return b;
}

static JSFunctionBytecode *make_whole(const JSFunctionBytecode *stub)
{
	struct js_excerpt source;
	JSFunctionBytecode *b;

	if (!stub->image)
		return js_compile_late(stub->realm, stub);
	if (shared_body(stub))
		return read_body(stub, shared_body(stub));
	if (js_read_excerpt(stub->realm->rt, stub, 0, SIZE_MAX, &source)) {
		JS_ThrowOutOfMemory(stub->realm);
		return NULL;
	}
	b = compile_and_store(stub, source.text);
	js_free(stub->realm, source.block);
	return b;
}

static no_inline JSFunctionBytecode *js_load_function(JSObject *p)
{
	JSFunctionBytecode *stub = p->u.func.function_bytecode, *b = stub->whole;
	JSValue held = js_dup(JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, stub));
	JSContext *ctx = stub->realm;

	if (!b) {
		b = make_whole(stub);
		/* An error in the compiler runs Error.prepareStackTrace, which may have called @p. */
		if (b && stub->whole) {
			JS_FreeValue(ctx, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b));
			b = stub->whole;
		}
	}
	if (b && p->u.func.function_bytecode == stub) {
		p->u.func.function_bytecode = stub->whole = b;
		JS_REF_COUNT(b)++;
		JS_REF_COUNT(stub)--;
	}
	JS_FreeValue(ctx, held);
	return b;
}
