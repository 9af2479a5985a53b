/* CryptoKey, and keys to and from bytes. */
#include <openssl/core_names.h>
#include <openssl/err.h>

#include "js/bulk.h"
#include "js/module.h"
#include "web/crypto/crypto.h"
#include "web/messaging/clone.h"
#include "web/workerd.h"

#define MAX_RSA_BITS 16384
#define MAX_RSA_EXPONENT_BITS 33
#define MAX_DER_LEN (16 * KIB)
#define MAX_PART_LEN (MAX_RSA_BITS / 8 + 1)
#define RSA_PARTS 8

/* Only node:crypto offers secp256k1. */
static const struct web_key_kind kinds[] = {
	{ "RSA", "RSA", NULL, true },
	{ "P-256", "EC", "prime256v1", true },
	{ "P-384", "EC", "secp384r1", false },
	{ "P-521", "EC", "secp521r1", false },
	{ "Ed25519", "ED25519", NULL, true },
	{ "X25519", "X25519", NULL, true },
	{ "Ed448", "ED448", NULL, false },
	{ "X448", "X448", NULL, false },
	{ "secp256k1", "EC", "secp256k1", false },
};

static const struct web_key_kind *const rsa = &kinds[0];

/* In the order of a JWK's n, e, d, p, q, dp, dq and qi. */
static const char *const rsa_parts[RSA_PARTS] = {
	OSSL_PKEY_PARAM_RSA_N,	       OSSL_PKEY_PARAM_RSA_E,
	OSSL_PKEY_PARAM_RSA_D,	       OSSL_PKEY_PARAM_RSA_FACTOR1,
	OSSL_PKEY_PARAM_RSA_FACTOR2,   OSSL_PKEY_PARAM_RSA_EXPONENT1,
	OSSL_PKEY_PARAM_RSA_EXPONENT2, OSSL_PKEY_PARAM_RSA_COEFFICIENT1,
};

const struct web_key_kind *web_key_kind_named(struct weft_str name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (weft_str_equal(name, weft_str_of(kinds[i].name)))
			return &kinds[i];
	return NULL;
}

const struct web_key_kind *web_key_kind_of(const EVP_PKEY *pair)
{
	const char *type = EVP_PKEY_get0_type_name(pair);
	char group[32] = "";

	if (!type ||
	    (!strcmp(type, "EC") && !EVP_PKEY_get_group_name(pair, group, sizeof(group), NULL)))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(type, kinds[i].type) && !strcmp(group, kinds[i].group ?: ""))
			return &kinds[i];
	return NULL;
}

/* Reading and checking. Nothing in this part calls the engine. */

static EVP_PKEY *decode_der(struct weft_str der, bool is_private)
{
	const unsigned char *next = web_octets(der);
	SSL_AUTO(PKCS8_PRIV_KEY_INFO) *info = NULL;
	const ASN1_OBJECT *algorithm;
	EVP_PKEY *pair = NULL;

	if (!der.len || der.len > MAX_DER_LEN)
		return NULL;
	if (is_private)
		info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &next, (long)der.len);
	else
		pair = d2i_PUBKEY(NULL, &next, (long)der.len);
	if (info && PKCS8_pkey_get0(&algorithm, NULL, NULL, NULL, info)) {
		/* Merely decoding a large DSA or DH key takes seconds. */
		switch (OBJ_obj2nid(algorithm)) {
		case NID_rsaEncryption:
		case NID_X9_62_id_ecPublicKey:
		case NID_X25519 ... NID_X448:
		case NID_ED25519 ... NID_ED448:
			pair = EVP_PKCS82PKEY(info);
			break;
		default:
			break;
		}
	}
	if (next == web_octets(der) + der.len)
		return pair;
	EVP_PKEY_free(pair);
	return NULL;
}

struct numbers {
	BIGNUM *at[RSA_PARTS];
};

static void free_numbers(struct numbers *numbers)
{
	for (int i = 0; i < RSA_PARTS; i++)
		BN_clear_free(numbers->at[i]);
}

static bool push_number(OSSL_PARAM_BLD *builder, const char *name, struct weft_str bytes,
			BIGNUM **number)
{
	*number = BN_bin2bn(web_octets(bytes), (int)bytes.len, NULL);
	return *number && OSSL_PARAM_BLD_push_BN(builder, name, *number);
}

/* @parts are those of rsa_parts, or a curve's public key and then any private one. */
static EVP_PKEY *decode_parts(const struct web_key_kind *kind, const struct weft_str *parts,
			      int count, bool is_private)
{
	SSL_AUTO(EVP_PKEY_CTX) *maker = EVP_PKEY_CTX_new_from_name(NULL, kind->type, NULL);
	SSL_AUTO(OSSL_PARAM_BLD) *builder = OSSL_PARAM_BLD_new();
	__attribute__((cleanup(free_numbers))) struct numbers numbers = { 0 };
	SSL_AUTO(OSSL_PARAM) *params = NULL;
	bool ok = maker && builder;
	EVP_PKEY *pair = NULL;

	for (int i = 0; ok && i < count; i++) {
		const char *name = i ? OSSL_PKEY_PARAM_PRIV_KEY : OSSL_PKEY_PARAM_PUB_KEY;

		if (!parts[i].len || parts[i].len > MAX_PART_LEN)
			ok = false;
		else if (kind == rsa || (kind->group && i))
			ok = push_number(builder, kind == rsa ? rsa_parts[i] : name, parts[i],
					 &numbers.at[i]);
		else
			ok = OSSL_PARAM_BLD_push_octet_string(builder, name, parts[i].data,
							      parts[i].len);
	}
	if (ok && kind->group)
		ok = OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME,
						     kind->group, 0);
	if (ok)
		params = OSSL_PARAM_BLD_to_param(builder);
	if (params && EVP_PKEY_fromdata_init(maker) > 0)
		EVP_PKEY_fromdata(maker, &pair, is_private ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY,
				  params);
	return pair;
}

/* OpenSSL's own check tests the primes, which takes too long for the event loop. */
const char *web_rsa_fault(const EVP_PKEY *pair, bool is_private)
{
	__attribute__((cleanup(free_numbers))) struct numbers numbers = { 0 };
	SSL_AUTO(BIGNUM) *product = BN_new();
	SSL_AUTO(BN_CTX) *scratch = BN_CTX_new();
	BIGNUM **at = numbers.at;

	if (EVP_PKEY_get_bits(pair) > MAX_RSA_BITS)
		return "its modulus is over 16384 bits";
	for (int i = 0; i < (is_private ? RSA_PARTS : 2); i++)
		if (!EVP_PKEY_get_bn_param(pair, rsa_parts[i], &at[i]) || BN_cmp(at[i], at[0]) > 0)
			return "one of its numbers is missing, or over its modulus";
	if (!BN_is_odd(at[0]))
		return "its modulus is even";
	if (!BN_is_odd(at[1]) || BN_is_one(at[1]) || BN_num_bits(at[1]) > MAX_RSA_EXPONENT_BITS)
		return "its exponent is not an odd number from 3 to 2^33";
	if (is_private && (!product || !scratch || !BN_mul(product, at[3], at[4], scratch) ||
			   BN_cmp(product, at[0])))
		return "its modulus is not the product of its two primes";
	return NULL;
}

/* Return: what is wrong with @pair, or NULL, having set it to be written in the standard's form. */
static const char *check(EVP_PKEY *pair, bool is_private)
{
	const struct web_key_kind *kind = pair ? web_key_kind_of(pair) : NULL;
	SSL_AUTO(EVP_PKEY_CTX) *checker = NULL;

	if (!kind)
		return "it is malformed, or of an unsupported kind";
	if (kind == rsa)
		return web_rsa_fault(pair, is_private);
	checker = EVP_PKEY_CTX_new_from_pkey(NULL, pair, NULL);
	if (!checker || EVP_PKEY_public_check_quick(checker) <= 0)
		return "its point is not on its curve";
	if (is_private && EVP_PKEY_check(checker) <= 0)
		return "its private and public parts do not match";
	if (kind->group) {
		EVP_PKEY_set_utf8_string_param(pair, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
					       "uncompressed");
		EVP_PKEY_set_utf8_string_param(pair, OSSL_PKEY_PARAM_EC_ENCODING, "named_curve");
		EVP_PKEY_set_int_param(pair, OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC, 1);
	}
	return NULL;
}

/* Writing. */

static bool encode_der(const struct web_key *key, struct weft_buf *out)
{
	SSL_AUTO(PKCS8_PRIV_KEY_INFO) *info =
		key->is_private ? EVP_PKEY2PKCS8(key->pair.ptr) : NULL;
	unsigned char *der = NULL;
	int len = key->is_private ? i2d_PKCS8_PRIV_KEY_INFO(info, &der) :
				    i2d_PUBKEY(key->pair.ptr, &der);

	if (len <= 0)
		return false;
	weft_buf_add(out, der, len);
	OPENSSL_clear_free(der, len);
	return !out->failed;
}

/* Appends the part that decode_parts() has at @index. */
static bool encode_part(const struct web_key *key, uint32_t index, struct weft_buf *out)
{
	const struct web_key_kind *kind = web_key_kind_of(key->pair.ptr);
	const char *name = index ? OSSL_PKEY_PARAM_PRIV_KEY : OSSL_PKEY_PARAM_PUB_KEY;
	unsigned char *room = (unsigned char *)weft_buf_reserve(out, MAX_PART_LEN);
	SSL_AUTO(BIGNUM) *number = NULL;
	EVP_PKEY *pair = key->pair.ptr;

	if (!room || !kind ||
	    index >= (kind == rsa ? (key->is_private ? RSA_PARTS : 2) : 1U + key->is_private))
		return false;
	if (kind != rsa && !(kind->group && index))
		return EVP_PKEY_get_octet_string_param(pair, name, room, MAX_PART_LEN, &out->len);
	if (!EVP_PKEY_get_bn_param(pair, kind == rsa ? rsa_parts[index] : name, &number))
		return false;
	out->len = kind == rsa ? BN_num_bytes(number) : (EVP_PKEY_get_bits(pair) + 7) / 8;
	return out->len <= MAX_PART_LEN && BN_bn2binpad(number, room, (int)out->len) >= 0;
}

/* Objects. */

static void free_pair(void *pair)
{
	EVP_PKEY_free(pair);
}

/* Consumes @pair. */
static int hold(JSContext *ctx, struct web_key *key, EVP_PKEY *pair, bool is_private)
{
	/* About what OpenSSL keeps, with its precomputed tables. */
	size_t size = 2 * KIB + 16 * (size_t)EVP_PKEY_get_size(pair);

	key->is_private = is_private;
	return js_native_hold(ctx, &key->pair, pair, free_pair, size);
}

static int check_and_hold(JSContext *ctx, struct web_key *key, EVP_PKEY *pair, bool is_private)
{
	const char *fault = check(pair, is_private);

	ERR_clear_error();
	if (!fault)
		return hold(ctx, key, pair, is_private);
	EVP_PKEY_free(pair);
	JS_ThrowDOMException(ctx, "DataError", "cannot import the key: %s", fault);
	return -1;
}

static int set_secret(JSContext *ctx, struct web_key *key, struct weft_str bytes)
{
	key->secret.ledger = js_ledger(ctx);
	js_bulk_add(&key->secret, bytes);
	if (!key->secret.failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

JSValue web_key_new(JSContext *ctx, EVP_PKEY *pair, bool is_private)
{
	struct web_key *key;
	JS_AUTO JSValue object = js_new(ctx, &web_key_class, JS_UNDEFINED, &key);

	if (JS_IsException(object))
		return JS_EXCEPTION;
	EVP_PKEY_up_ref(pair);
	return hold(ctx, key, pair, is_private) ? JS_EXCEPTION : js_take(&object);
}

enum form {
	SECRET,
	SPKI,
	PKCS8
};

static JSValue from_bytes(JSContext *ctx, enum form form, struct weft_str bytes)
{
	struct web_key *key;
	JS_AUTO JSValue object = js_new(ctx, &web_key_class, JS_UNDEFINED, &key);

	if (JS_IsException(object) ||
	    (form == SECRET ?
		     set_secret(ctx, key, bytes) :
		     check_and_hold(ctx, key, decode_der(bytes, form == PKCS8), form == PKCS8)))
		return JS_EXCEPTION;
	return js_take(&object);
}

static int to_bytes(JSContext *ctx, const struct web_key *key, struct weft_buf *out)
{
	js_bulk_add(out, weft_buf_str(&key->secret));
	if (!out->failed && (!key->pair.ptr || encode_der(key, out)))
		return 0;
	ERR_clear_error();
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

static JSValue import_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			    int form)
{
	struct weft_str bytes;

	return js_to_bytes(ctx, argv[0], &bytes) ? JS_EXCEPTION : from_bytes(ctx, form, bytes);
}

static JSValue import_parts(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const struct web_key_kind *kind = web_key_kind_named(name);
	int count = argc - 1, public_count = kind == rsa ? 2 : 1;
	bool is_private = count == (kind == rsa ? RSA_PARTS : 2);
	struct weft_str parts[RSA_PARTS];
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_key *key;

	if (!kind || (!is_private && count != public_count))
		return JS_ThrowTypeError(ctx, "these are not the parts of a key");
	object = js_new(ctx, &web_key_class, JS_UNDEFINED, &key);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	for (int i = 0; i < count; i++)
		if (js_to_bytes(ctx, argv[i + 1], &parts[i]))
			return JS_EXCEPTION;
	if (check_and_hold(ctx, key, decode_parts(kind, parts, count, is_private), is_private))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue export_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = js_this(ctx, argv[0], &web_key_class);
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };

	if (!key || to_bytes(ctx, key, &out))
		return JS_EXCEPTION;
	return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)out.data, out.len);
}

static const struct web_key *to_pair(JSContext *ctx, JSValueConst value)
{
	const struct web_key *key = js_unwrap(value, &web_key_class);

	if (key && key->pair.ptr)
		return key;
	JS_ThrowTypeError(ctx, "not a public or private key");
	return NULL;
}

static JSValue export_part(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = to_pair(ctx, argv[0]);
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	uint32_t index;

	if (!key || JS_ToUint32(ctx, &index, argv[1]))
		return JS_EXCEPTION;
	if (encode_part(key, index, &out))
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)out.data, out.len);
	ERR_clear_error();
	return JS_ThrowDOMException(ctx, "OperationError", "the key has no such part");
}

static JSValue kind_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = to_pair(ctx, argv[0]);
	const struct web_key_kind *kind = key ? web_key_kind_of(key->pair.ptr) : NULL;

	return key ? JS_NewString(ctx, kind ? kind->name : "") : JS_EXCEPTION;
}

static JSValue bits_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = js_this(ctx, argv[0], &web_key_class);

	if (!key)
		return JS_EXCEPTION;
	return JS_NewInt64(ctx, key->pair.ptr ? EVP_PKEY_get_bits(key->pair.ptr) :
						(int64_t)key->secret.len * 8);
}

static JSValue public_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = to_pair(ctx, argv[0]);

	return key ? web_key_new(ctx, key->pair.ptr, false) : JS_EXCEPTION;
}

static JSValue slots_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = js_this(ctx, argv[0], &web_key_class);

	return key ? JS_DupValue(ctx, key->slots) : JS_EXCEPTION;
}

static JSValue set_slots(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_key *key = js_this(ctx, argv[0], &web_key_class);

	if (!key)
		return JS_EXCEPTION;
	js_assign(ctx, &key->slots, JS_DupValue(ctx, argv[1]));
	return JS_DupValue(ctx, argv[0]);
}

static JSValue like_workerd(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, web_like_workerd(ctx));
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("importSecret", 1, import_bytes, SECRET),
	JS_METHOD_MAGIC("importSpki", 1, import_bytes, SPKI),
	JS_METHOD_MAGIC("importPkcs8", 1, import_bytes, PKCS8),
	JS_METHOD("importParts", 1, import_parts),
	JS_METHOD("exportBytes", 1, export_bytes),
	JS_METHOD("exportPart", 2, export_part),
	JS_METHOD("kindOf", 1, kind_of),
	JS_METHOD("bitsOf", 1, bits_of),
	JS_METHOD("publicOf", 1, public_of),
	JS_METHOD("slotsOf", 1, slots_of),
	JS_METHOD("setSlots", 2, set_slots),
	JS_METHOD("likeWorkerd", 0, like_workerd),
};

JS_MODULE("native:crypto/key", JS_EXPORTS(functions));

enum attribute {
	ALGORITHM,
	USAGES,
	TYPE,
	EXTRACTABLE
};

static JSValue key_attribute(JSContext *ctx, JSValueConst self, int attribute)
{
	struct web_key *key = js_this(ctx, self, &web_key_class);
	JSValue copy;

	if (!key)
		return JS_EXCEPTION;
	if (attribute >= TYPE)
		return JS_GetPropertyStr(ctx, key->slots,
					 attribute == TYPE ? "type" : "extractable");
	if (!JS_IsObject(key->shown[attribute])) {
		copy = js_builtin_call(ctx, "web/crypto/keys.js",
				       attribute == USAGES ? "copyUsages" : "copyAlgorithm", 1,
				       &self);
		if (JS_IsException(copy))
			return JS_EXCEPTION;
		js_assign(ctx, &key->shown[attribute], copy);
	}
	return JS_DupValue(ctx, key->shown[attribute]);
}

static void key_finalize(JSRuntime *rt, void *data)
{
	struct web_key *key = data;

	if (key->secret.len)
		OPENSSL_cleanse(key->secret.data, key->secret.len);
	weft_buf_free(&key->secret);
	js_native_drop(&key->pair);
	JS_FreeValueRT(rt, key->slots);
	JS_FreeValueRT(rt, key->shown[ALGORITHM]);
	JS_FreeValueRT(rt, key->shown[USAGES]);
}

static void key_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	const struct web_key *key = data;

	JS_MarkValue(rt, key->slots, mark);
	JS_MarkValue(rt, key->shown[ALGORITHM], mark);
	JS_MarkValue(rt, key->shown[USAGES], mark);
}

static const JSCFunctionListEntry key_members[] = {
	JS_ATTRIBUTE_MAGIC("type", key_attribute, NULL, TYPE),
	JS_ATTRIBUTE_MAGIC("extractable", key_attribute, NULL, EXTRACTABLE),
	JS_ATTRIBUTE_MAGIC("algorithm", key_attribute, NULL, ALGORITHM),
	JS_ATTRIBUTE_MAGIC("usages", key_attribute, NULL, USAGES),
};

JS_CLASS(web_key_class) = {
	.name = "CryptoKey",
	.size = sizeof(struct web_key),
	JS_MEMBERS(key_members),
	.finalize = key_finalize,
	.mark = key_mark,
};

JS_GLOBAL("CryptoKey", JS_IN_MOST, .class = &web_key_class);

static int key_write(JSContext *ctx, struct web_writer *writer, JSValueConst object)
{
	const struct web_key *key = js_unwrap(object, &web_key_class);
	WEFT_AUTO_BUF struct weft_buf bytes = { .ledger = js_ledger(ctx) };

	if (to_bytes(ctx, key, &bytes))
		return -1;
	web_write_uint(writer, key->pair.ptr ? SPKI + key->is_private : SECRET);
	web_write_bytes(writer, weft_buf_str(&bytes));
	return web_write_value(writer, key->slots);
}

static JSValue key_read(JSContext *ctx, struct web_reader *reader)
{
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct weft_str bytes;
	struct web_key *key;
	uint64_t form;

	if (web_read_uint(reader, &form) || web_read_bytes(reader, &bytes))
		return JS_EXCEPTION;
	if (form > PKCS8)
		return web_read_malformed(reader);
	object = from_bytes(ctx, form, bytes);
	key = js_unwrap(object, &web_key_class);
	if (!key)
		return JS_EXCEPTION;
	key->slots = web_read_value(reader);
	if (JS_IsException(key->slots))
		return JS_EXCEPTION;
	return JS_IsObject(key->slots) ? js_take(&object) : web_read_malformed(reader);
}

WEB_SERIALIZABLE(&web_key_class, key_write, key_read);
