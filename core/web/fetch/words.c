/* Looks up the names of dictionary members once for each realm. */
#include "web/fetch/words.h"

#define WORD_TEXT(name) #name,

static const char *const texts[] = { WEB_WORDS(WORD_TEXT) };

static void words_finalize(JSRuntime *rt, void *data)
{
	JSAtom *atoms = data;

	for (int i = 0; i < WEB_WORD_COUNT; i++)
		JS_FreeAtomRT(rt, atoms[i]);
}

JS_CLASS(web_words_class) = {
	.name = "FetchWords",
	.size = WEB_WORD_COUNT * sizeof(JSAtom),
	.finalize = words_finalize,
};

JS_SLOT(words_slot);

static const JSAtom *make_words(JSContext *ctx)
{
	JSAtom *atoms;
	JS_AUTO JSValue holder = js_new(ctx, &web_words_class, JS_UNDEFINED, &atoms);

	if (JS_IsException(holder))
		return NULL;
	for (int i = 0; i < WEB_WORD_COUNT; i++) {
		atoms[i] = JS_NewAtom(ctx, texts[i]);
		if (atoms[i] == JS_ATOM_NULL)
			return NULL;
	}
	*js_slot(ctx, &words_slot) = js_take(&holder);
	return atoms;
}

const JSAtom *web_words(JSContext *ctx)
{
	return js_unwrap(*js_slot(ctx, &words_slot), &web_words_class) ?: make_words(ctx);
}

const char *web_word_text(enum web_word word)
{
	return texts[word];
}
