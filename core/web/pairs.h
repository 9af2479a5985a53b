/* WebIDL's `iterable<K, V>`: entries(), keys(), values(), forEach() and the iterator's class. */
#ifndef WEFT_WEB_PAIRS_H
#define WEFT_WEB_PAIRS_H

#include "js/bind.h"

/**
 * struct web_pairs - how to iterate the objects of @class; define it with WEB_PAIRS()
 * @get: given an object's data, makes the key and the value at @index, either of which may be
 *       JS_EXCEPTION. It returns false, and makes nothing, past the end.
 */
struct web_pairs {
	const struct js_class *class;
	bool (*get)(JSContext *ctx, void *data, size_t index, JSValue pair[2]);
	struct js_class *iterator;
};

struct web_pair_iterator {
	JSValue target;
	size_t index;
	int kind;
};

void web_pair_iterator_finalize(JSRuntime *rt, void *data);
void web_pair_iterator_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark);

/** web_pairs_setup() - add the methods to @prototype; call it from the class's setup() */
int web_pairs_setup(JSContext *ctx, JSValueConst prototype, const struct web_pairs *pairs);

/* WEB_PAIRS(headers_pairs, "Headers", &web_headers_class, headers_pair); */
#define WEB_PAIRS(variable, name_, class_, get_)          \
	JS_CLASS(variable##_iterator) = {                 \
		.name = name_ " Iterator",                \
		.size = sizeof(struct web_pair_iterator), \
		.finalize = web_pair_iterator_finalize,   \
		.mark = web_pair_iterator_mark,           \
	};                                                \
	static const struct web_pairs variable = { (class_), (get_), &variable##_iterator }

#endif
