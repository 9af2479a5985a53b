/* The commonest calls of SubtleCrypto, which load no JavaScript. */
#include "web/crypto/plain.h"

#include "js/atoms.h"
#include "js/module.h"
#include "web/words.h"

enum {
	MAY_SIGN = 1,
	MAY_VERIFY = 2
};

/* An algorithm is given as its name or as a dictionary. */
static JSValueConst peek_name(JSContext *ctx, JSValueConst algorithm)
{
	return JS_IsObject(algorithm) ? JS_PeekProperty(ctx, algorithm, JS_ATOM_name) : algorithm;
}

static bool is_hmac(JSContext *ctx, JSValueConst algorithm)
{
	return js_peek_is(peek_name(ctx, algorithm), WEFT_STR("HMAC"));
}

/* Return: WEB_MD5, which HMAC does not take, for all but its four. */
static enum web_hash peek_hash(JSContext *ctx, JSValueConst algorithm)
{
	JSValueConst name = peek_name(ctx, algorithm);
	enum web_hash hash = 0;

	while (hash < WEB_MD5 && !js_peek_is(name, web_hash_names[hash]))
		hash++;
	return hash;
}

/* Return: 0 unless there are some, and all are HMAC's. */
static unsigned int peek_usages(JSContext *ctx, JSValueConst list)
{
	const JSValueConst *given;
	unsigned int usages = 0;
	uint32_t count;

	if (!JS_PeekElements(ctx, list, &given, &count) || count > 2)
		return 0;
	for (uint32_t i = 0; i < count; i++) {
		if (js_peek_is(given[i], WEFT_STR("sign")))
			usages |= MAY_SIGN;
		else if (js_peek_is(given[i], WEFT_STR("verify")))
			usages |= MAY_VERIFY;
		else
			return 0;
	}
	return usages;
}

static bool is_bytes(JSValueConst value)
{
	return js_is_buffer_source(value) && !JS_IsSharedArrayBuffer(value);
}

JSValue web_plain_digest(JSContext *ctx, JSValueConst *argv)
{
	JSValueConst name = peek_name(ctx, argv[0]);
	struct weft_str text;

	if (!js_peek_latin1(name, &text) || !web_hash_named(text) ||
	    !(JS_IsString(argv[0]) ? js_is_buffer_source(argv[1]) : is_bytes(argv[1])))
		return JS_UNINITIALIZED;
	return web_job_start(ctx, &web_digest, 2, (JSValueConst[]){ name, argv[1] });
}

JSValue web_plain_import(JSContext *ctx, JSValueConst *argv)
{
	JSValueConst algorithm = argv[2];
	struct web_plain_key plain;
	struct weft_str secret;
	JSAtom hash;
	JSValue object;

	if (!js_peek_is(argv[0], WEFT_STR("raw")) || !is_bytes(argv[1]) ||
	    !is_hmac(ctx, algorithm) ||
	    !JS_IsUndefined(JS_PeekProperty(ctx, algorithm, JS_ATOM_length)))
		return JS_UNINITIALIZED;
	hash = web_word(ctx, WEB_WORD_hash);
	if (!hash || js_to_bytes(ctx, argv[1], &secret))
		return JS_EXCEPTION;
	plain = (struct web_plain_key){
		.usages = peek_usages(ctx, argv[4]),
		.hash = peek_hash(ctx, JS_PeekProperty(ctx, algorithm, hash)),
		.extractable = JS_ToBool(ctx, argv[3]),
	};
	if (!secret.len || !plain.usages || plain.hash == WEB_MD5)
		return JS_UNINITIALIZED;
	object = web_key_of_secret(ctx, secret);
	if (!JS_IsException(object))
		((struct web_key *)js_unwrap(object, &web_key_class))->plain = plain;
	return object;
}

static JSValue hash_name(JSContext *ctx, const struct web_key *key)
{
	return js_from_latin1(ctx, web_hash_names[key->plain.hash]);
}

/* @signature is undefined for signing. */
static JSValue run_hmac(JSContext *ctx, JSValueConst *argv, unsigned int usage, JSValueConst data,
			JSValueConst signature)
{
	const struct web_key *key = js_unwrap(argv[1], &web_key_class);
	JS_AUTO JSValue hash = JS_UNDEFINED;

	if (!key || !(key->plain.usages & usage) || !is_hmac(ctx, argv[0]) || !is_bytes(data))
		return JS_UNINITIALIZED;
	hash = hash_name(ctx, key);
	if (JS_IsException(hash))
		return JS_EXCEPTION;
	return web_job_start(ctx, usage == MAY_SIGN ? &web_hmac_sign : &web_hmac_verify, 4,
			     (JSValueConst[]){ argv[1], hash, data, signature });
}

JSValue web_plain_sign(JSContext *ctx, JSValueConst *argv)
{
	return run_hmac(ctx, argv, MAY_SIGN, argv[2], JS_UNDEFINED);
}

JSValue web_plain_verify(JSContext *ctx, JSValueConst *argv)
{
	return is_bytes(argv[2]) ? run_hmac(ctx, argv, MAY_VERIFY, argv[3], argv[2]) :
				   JS_UNINITIALIZED;
}

static JSValue bits_of(JSContext *ctx, const struct web_key *key)
{
	return JS_NewInt64(ctx, (int64_t)key->secret.len * 8);
}

/* `{ name }`. It consumes @name, which may be JS_EXCEPTION. */
static JSValue new_named(JSContext *ctx, JSValue name)
{
	JS_AUTO JSValue held = name;
	JS_AUTO JSValue object = JS_IsException(name) ? JS_EXCEPTION : JS_NewObject(ctx);

	if (JS_IsException(object) ||
	    JS_AddPlainProperty(ctx, object, JS_ATOM_name, js_take(&held), JS_PROP_C_W_E) < 0)
		return JS_EXCEPTION;
	return js_take(&object);
}

JSValue web_plain_algorithm(JSContext *ctx, const struct web_key *key)
{
	JS_AUTO JSValue algorithm = new_named(ctx, web_word_string(ctx, WEB_WORD_HMAC));

	if (JS_IsException(algorithm) ||
	    web_word_add(ctx, algorithm, WEB_WORD_hash, new_named(ctx, hash_name(ctx, key))) ||
	    JS_AddPlainProperty(ctx, algorithm, JS_ATOM_length, bits_of(ctx, key), JS_PROP_C_W_E) <
		    0)
		return JS_EXCEPTION;
	return js_take(&algorithm);
}

JSValue web_plain_usages(JSContext *ctx, const struct web_key *key)
{
	unsigned int usages = key->plain.usages;
	JS_AUTO JSValue first =
		web_word_string(ctx, usages & MAY_SIGN ? WEB_WORD_sign : WEB_WORD_verify);
	JSValue second;

	if (JS_IsException(first))
		return JS_EXCEPTION;
	if (usages != (MAY_SIGN | MAY_VERIFY))
		return JS_NewArrayFrom(ctx, 1, (JSValue[]){ js_take(&first) });
	second = web_word_string(ctx, WEB_WORD_verify);
	if (JS_IsException(second))
		return JS_EXCEPTION;
	return JS_NewArrayFrom(ctx, 2, (JSValue[]){ js_take(&first), second });
}

JSValue web_plain_slots(JSContext *ctx, const struct web_key *key)
{
	JS_AUTO JSValue hash = hash_name(ctx, key);
	JS_AUTO JSValue usages = JS_IsException(hash) ? JS_EXCEPTION : web_plain_usages(ctx, key);

	if (JS_IsException(usages))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, "web/crypto/keys.js", "hmacSlots", 4,
			       (JSValueConst[]){ hash, bits_of(ctx, key),
						 JS_NewBool(ctx, key->plain.extractable), usages });
}
