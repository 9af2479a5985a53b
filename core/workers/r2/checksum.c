/* "native:r2-checksum": the checks that a put stores the bytes that were meant. See native.d.ts. */
#include <openssl/evp.h>
#include <stdlib.h>
#include <zlib.h>

#include "js/bulk.h"
#include "js/module.h"
#include "js/work.h"
#include "lib/ref.h"
#include "workers/r2/fields.h"

/* While it is @busy, a background thread has its @context. */
struct checksum {
	struct ref ref;
	const char *algorithm;
	EVP_MD_CTX *context;
	bool busy;
};

struct checksum_step {
	struct checksum *checksum;
	bool last, failed;
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned int digest_len;
	size_t len;
	char bytes[];
};

static void checksum_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(data);
}

JS_CLASS(r2_checksum_class) = {
	.name = "R2Checksum",
	.size = sizeof(struct js_native),
	.finalize = checksum_finalize,
};

static void checksum_destroy(void *object)
{
	struct checksum *checksum = object;

	EVP_MD_CTX_free(checksum->context);
	free(checksum);
}

static JSValue new_checksum(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const char *const names[] = { "md5", "sha1", "sha256", "sha384", "sha512", NULL };
	int index = js_to_enum(ctx, argv[0], names, "the checksum");
	JS_AUTO JSValue handle = JS_EXCEPTION;
	struct checksum *checksum;
	struct js_native *hold;

	if (index >= 0)
		handle = js_new(ctx, &r2_checksum_class, JS_UNDEFINED, &hold);
	if (JS_IsException(handle))
		return JS_EXCEPTION;
	checksum = calloc(1, sizeof(*checksum));
	if (checksum) {
		ref_init(&checksum->ref, checksum_destroy);
		checksum->algorithm = names[index];
	}
	/* OpenSSL's state is charged too. */
	return js_native_hold(ctx, hold, checksum, ref_put, KIB) ? JS_EXCEPTION : js_take(&handle);
}

static bool begin(struct checksum *checksum)
{
	checksum->context = EVP_MD_CTX_new();
	if (checksum->context &&
	    EVP_DigestInit_ex(checksum->context, EVP_get_digestbyname(checksum->algorithm), NULL))
		return true;
	EVP_MD_CTX_free(checksum->context);
	checksum->context = NULL;
	return false;
}

static void run_step(void *data)
{
	struct checksum_step *step = data;
	struct checksum *checksum = step->checksum;

	step->failed = (!checksum->context && !begin(checksum)) ||
		       !EVP_DigestUpdate(checksum->context, step->bytes, step->len) ||
		       (step->last &&
			!EVP_DigestFinal_ex(checksum->context, step->digest, &step->digest_len));
}

/* One that has failed or ended stays busy. */
static JSValue finish_step(JSContext *ctx, void *data)
{
	struct checksum_step *step = data;

	if (step->failed)
		return JS_ThrowPlainError(ctx, "OpenSSL cannot compute the %s checksum",
					  step->checksum->algorithm);
	step->checksum->busy = step->last;
	return JS_NewUint8ArrayCopy(ctx, step->digest, step->digest_len);
}

static void free_step(void *data)
{
	struct checksum_step *step = data;

	ref_put(step->checksum);
	free(step);
}

static JSValue add_to_checksum(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct js_work_type type = { .run = run_step,
						  .finish = finish_step,
						  .free = free_step };
	__attribute__((cleanup(js_native_drop))) struct js_native data = { 0 };
	struct js_native *hold = js_this(ctx, argv[0], &r2_checksum_class);
	bool last = JS_ToBool(ctx, argv[2]);
	struct checksum_step *step;
	struct checksum *checksum;
	struct weft_str bytes;

	if (!hold || r2_borrow_piece(ctx, argv[1], &bytes))
		return JS_EXCEPTION;
	checksum = hold->ptr;
	if (checksum->busy)
		return JS_ThrowTypeError(ctx, "the checksum is in use, or has ended");
	checksum->busy = true;
	step = malloc(sizeof(*step) + bytes.len);
	if (step)
		*step = (struct checksum_step){ ref_get(checksum), last, .len = bytes.len };
	if (js_native_hold(ctx, &data, step, free_step, sizeof(*step) + bytes.len) || !step)
		return JS_EXCEPTION;
	js_bulk_memcpy(step->bytes, bytes.data, bytes.len);
	return js_work(ctx, &type, &data);
}

static JSValue fingerprint(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;
	uint32_t check;

	if (r2_borrow_piece(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	check = crc32(0, (const Bytef *)bytes.data, bytes.len);
	weft_preempt_point();
	return JS_NewUint32(ctx, check);
}

static JSValue free_memory(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	size_t room = SIZE_MAX;

	for (const struct weft_ledger *ledger = js_ledger(ctx); ledger; ledger = ledger->parent)
		room = min(room, ledger->limit - min(ledger->used, ledger->limit));
	return JS_NewFloat64(ctx, (double)room);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("newChecksum", 1, new_checksum),
	JS_METHOD("addToChecksum", 3, add_to_checksum),
	JS_METHOD("fingerprint", 1, fingerprint),
	JS_METHOD("freeMemory", 0, free_memory),
};

JS_MODULE("native:r2-checksum", JS_EXPORTS(functions));
