/* Property names and other strings that the APIs need often, which each realm looks up only once. */
#ifndef WEFT_WEB_WORDS_H
#define WEFT_WEB_WORDS_H

#include "js/bind.h"

/* RequestInit's come first, in the order in which they are read. */
/* clang-format off */
#define WEB_WORDS(X)                                                                        \
	X(body) X(cache) X(cf) X(credentials) X(duplex) X(encodeResponseBody) X(headers)    \
	X(integrity) X(keepalive) X(method) X(mode) X(priority) X(redirect) X(referrer)     \
	X(referrerPolicy) X(signal) X(window) X(encodeBody) X(status) X(statusText)         \
	X(GET) X(POST) X(HEAD) X(PUT) X(DELETE) X(OPTIONS) X(PATCH)                         \
	X(read) X(written) X(hash) X(HMAC) X(secret) X(sign) X(verify)
/* clang-format on */

#define WEB_WORD_CONSTANT(name) WEB_WORD_##name,

enum web_word {
	WEB_WORDS(WEB_WORD_CONSTANT) WEB_WORD_COUNT
};

/** web_word() - its atom, which is borrowed from the realm; JS_ATOM_NULL if it threw */
JSAtom web_word(JSContext *ctx, enum web_word word);

JSValue web_word_string(JSContext *ctx, enum web_word word);

/** web_word_get() - the property of @object by that name */
JSValue web_word_get(JSContext *ctx, JSValueConst object, enum web_word word);

/** web_word_add() - give a new plain @object the @value, which is consumed and may be JS_EXCEPTION */
int web_word_add(JSContext *ctx, JSValueConst object, enum web_word word, JSValue value);

const char *web_word_text(enum web_word word);

#endif
