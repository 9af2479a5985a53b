/*
 * The commonest calls of SubtleCrypto, which load no JavaScript: digests, and HMAC with a raw key.
 *
 * They apply only if the arguments are plain data, spelled as the standard does, and valid. All
 * else, and so every error, is left to subtle.js, and nothing can tell that they looked.
 */
#ifndef WEFT_WEB_CRYPTO_PLAIN_H
#define WEFT_WEB_CRYPTO_PLAIN_H

#include "web/crypto/crypto.h"

/* Each takes its method's arguments, none missing. It returns JS_UNINITIALIZED if it does not apply. */
JSValue web_plain_digest(JSContext *ctx, JSValueConst *argv);
JSValue web_plain_import(JSContext *ctx, JSValueConst *argv);
JSValue web_plain_sign(JSContext *ctx, JSValueConst *argv);
JSValue web_plain_verify(JSContext *ctx, JSValueConst *argv);

/* For a key of web_plain_import(): new values of its attributes, and the slots that keys.js makes. */
JSValue web_plain_algorithm(JSContext *ctx, const struct web_key *key);
JSValue web_plain_usages(JSContext *ctx, const struct web_key *key);
JSValue web_plain_slots(JSContext *ctx, const struct web_key *key);

#endif
