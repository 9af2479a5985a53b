/* Making a stub whole at its first call: from the image, or else from its source. */
#include "engine/image/late.h"

#include "engine/compiler/lazy.h"
#include "engine/image/format.h"
#include "engine/image/names.h"
#include "engine/image/read.h"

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

/* Return: -1 if it threw. Otherwise there is a shared body, unless the host has no room for it. */
static int share_body(const JSFunctionBytecode *stub, JSFunctionBytecode *compiled)
{
	struct stored_head *head = head_of(stub);
	const struct stored_image *kept = NULL;
	JSContext *ctx = stub->realm;
	size_t size;
	void *bytes = write_late_image(ctx, compiled, &size);

	if (!bytes)
		return -1;
	if (!shared_body(stub))
		kept = stub->image->keep(ctx, stub->image, bytes, size);
	if (kept)
		__atomic_compare_exchange_n(&head->body, &(int64_t){ 0 },
					    (uintptr_t)kept + kept->root - (uintptr_t)head, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	js_free(ctx, bytes);
	return 0;
}

static JSFunctionBytecode *compile_and_share(const JSFunctionBytecode *stub)
{
	JSFunctionBytecode room, named, *compiled, *b = NULL;
	JSContext *ctx = stub->realm;

	if (copy_with_names(ctx, js_with_source(stub, &room), &named))
		return NULL;
	compiled = js_compile_late(ctx, &named);
	free_copy_with_names(ctx, &named);
	if (!compiled)
		return NULL;
	if (!share_body(stub, compiled)) {
		if (!shared_body(stub))
			return compiled;
		b = read_body(stub, shared_body(stub));
	}
	JS_FreeValue(ctx, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, compiled));
	return b;
}

static JSFunctionBytecode *make_whole(const JSFunctionBytecode *stub)
{
	const uint8_t *body;

	if (!stub->image)
		return js_compile_late(stub->realm, stub);
	body = shared_body(stub);
	return body ? read_body(stub, body) : compile_and_share(stub);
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
