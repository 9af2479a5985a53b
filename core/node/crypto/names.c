/*
 * Hashes, ciphers and curves by name. OpenSSL looks a name up under a lock, so all the hashes, or
 * all the ciphers, are fetched when the first is wanted.
 */
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdlib.h>

#include "node/crypto/crypto.h"

#define MAX_NAMES 512
#define MAX_CURVES 128

/* @listed: it is among the names that getHashes() or getCiphers() gives, and no mere alias */
struct named {
	const char *name;
	void *algorithm;
	bool listed;
};

/* Sorted without regard to case. Nothing changes it after @once. */
struct catalogue {
	pthread_once_t once;
	size_t count;
	struct named entries[MAX_NAMES];
};

static struct catalogue hashes, ciphers;

static void add(struct catalogue *catalogue, const char *name, void *algorithm, bool listed)
{
	size_t at = 0;

	while (at < catalogue->count && strcasecmp(catalogue->entries[at].name, name) != 0)
		at++;
	if (at == MAX_NAMES || (at < catalogue->count && !listed))
		return;
	catalogue->entries[at] = (struct named){ name, algorithm, listed };
	catalogue->count = max(catalogue->count, at + 1);
}

static int compare_entries(const void *a, const void *b)
{
	return strcasecmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

/* Each part of OpenSSL adds its names when it is first used, which would upset a walk over them. */
static void begin(void)
{
	OPENSSL_init_ssl(0, NULL);
}

static void finish(struct catalogue *catalogue)
{
	qsort(catalogue->entries, catalogue->count, sizeof(struct named), compare_entries);
	ERR_clear_error();
}

static void add_hash_alias(const char *name, void *md)
{
	add(&hashes, name, md, false);
}

static void add_hash(const EVP_MD *legacy, const char *name, const char *alias_of, void *unused)
{
	const EVP_MD *known = EVP_get_digestbyname(name);
	EVP_MD *md = known ? EVP_MD_fetch(NULL, EVP_MD_get0_name(known), NULL) : NULL;

	if (!md)
		return;
	add(&hashes, name, md, true);
	EVP_MD_names_do_all(md, add_hash_alias, md);
}

static void fill_hashes(void)
{
	begin();
	EVP_MD_do_all(add_hash, NULL);
	finish(&hashes);
}

/* Those with an HMAC are only for TLS records. The others would overrun a time slice. */
static bool is_offered(const char *name)
{
	return !strstr(name, "HMAC") && !strstr(name, "CFB1") && !strstr(name, "ARIA");
}

static void add_cipher(const EVP_CIPHER *legacy, const char *name, const char *alias_of,
		       void *unused)
{
	const EVP_CIPHER *known = EVP_get_cipherbyname(name);
	EVP_CIPHER *cipher = known && is_offered(EVP_CIPHER_get0_name(known)) ?
				     EVP_CIPHER_fetch(NULL, EVP_CIPHER_get0_name(known), NULL) :
				     NULL;

	if (cipher)
		add(&ciphers, name, cipher, true);
}

static void fill_ciphers(void)
{
	begin();
	EVP_CIPHER_do_all(add_cipher, NULL);
	finish(&ciphers);
}

static void fill(struct catalogue *catalogue)
{
	pthread_once(&catalogue->once, catalogue == &hashes ? fill_hashes : fill_ciphers);
}

static int compare_name(const void *wanted, const void *entry)
{
	const struct weft_str *name = wanted;
	const char *other = ((const struct named *)entry)->name;

	return strncasecmp(name->data, other, name->len) ?: (int)(name->len - strlen(other));
}

static void *find(struct catalogue *catalogue, struct weft_str name)
{
	const struct named *entry;

	if (!name.len || name.len > 64)
		return NULL;
	fill(catalogue);
	entry = bsearch(&name, catalogue->entries, catalogue->count, sizeof(*entry), compare_name);
	return entry ? entry->algorithm : NULL;
}

const EVP_MD *node_hash_named(struct weft_str name)
{
	return find(&hashes, name);
}

const EVP_CIPHER *node_cipher_named(struct weft_str name)
{
	return find(&ciphers, name);
}

/* The next two give names with a space after each. */

static JSValue list_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			  int of_ciphers)
{
	struct catalogue *catalogue = of_ciphers ? &ciphers : &hashes;
	WEFT_AUTO_BUF struct weft_buf names = { .ledger = js_ledger(ctx) };

	fill(catalogue);
	for (size_t i = 0; i < catalogue->count; i++)
		if (catalogue->entries[i].listed)
			weft_buf_printf(&names, "%s ", catalogue->entries[i].name);
	return js_from_buf(ctx, &names);
}

static size_t get_curves(EC_builtin_curve curves[MAX_CURVES])
{
	return min(EC_get_builtin_curves(curves, MAX_CURVES), (size_t)MAX_CURVES);
}

static JSValue list_curves(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf names = { .ledger = js_ledger(ctx) };
	EC_builtin_curve curves[MAX_CURVES];

	for (size_t i = 0, count = get_curves(curves); i < count; i++)
		weft_buf_printf(&names, "%s ", OBJ_nid2sn(curves[i].nid));
	return js_from_buf(ctx, &names);
}

static JSValue curve_id(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	EC_builtin_curve curves[MAX_CURVES];

	if (!name.data)
		return JS_EXCEPTION;
	for (size_t i = 0, count = get_curves(curves); i < count; i++)
		if (weft_str_equal(name, weft_str_of(OBJ_nid2sn(curves[i].nid))))
			return JS_NewInt32(ctx, curves[i].nid);
	return JS_NewInt32(ctx, EC_curve_nist2nid(name.data));
}

static JSValue hash_size(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const EVP_MD *md = node_hash_named(name);

	if (!name.data)
		return JS_EXCEPTION;
	return JS_NewInt32(
		ctx, md && !(EVP_MD_get_flags(md) & EVP_MD_FLAG_XOF) ? EVP_MD_get_size(md) : 0);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("hashNames", 0, list_names, false),
	JS_METHOD_MAGIC("cipherNames", 0, list_names, true),
	JS_METHOD("curveNames", 0, list_curves),
	JS_METHOD("curveId", 1, curve_id),
	JS_METHOD("hashSize", 1, hash_size),
};

JS_MODULE("native:node/crypto/names", JS_EXPORTS(functions));
