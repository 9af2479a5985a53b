/* The property names that these APIs read from dictionaries, which each realm looks up only once. */
#ifndef WEFT_WEB_WORDS_H
#define WEFT_WEB_WORDS_H

#include "js/bind.h"

/* RequestInit's come first, in the order in which they are read. */
/* clang-format off */
#define WEB_WORDS(X)                                                                        \
	X(body) X(cache) X(cf) X(credentials) X(duplex) X(encodeResponseBody) X(headers)    \
	X(integrity) X(keepalive) X(method) X(mode) X(priority) X(redirect) X(referrer)     \
	X(referrerPolicy) X(signal) X(window) X(encodeBody) X(status) X(statusText)
/* clang-format on */

#define WEB_WORD_CONSTANT(name) WEB_WORD_##name,

enum web_word {
	WEB_WORDS(WEB_WORD_CONSTANT) WEB_WORD_COUNT
};

/** web_words() - the realm's atoms, indexed by &enum web_word; NULL if it threw */
const JSAtom *web_words(JSContext *ctx);

const char *web_word_text(enum web_word word);

#endif
