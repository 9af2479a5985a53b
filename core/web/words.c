/* Looks up each word at its first use in a realm. */
#include "web/words.h"

#define WORD_TEXT(name) #name,

static const char *const texts[] = { WEB_WORDS(WORD_TEXT) };

static void words_finalize(JSRuntime *rt, void *data)
{
	JSAtom *atoms = data;

	for (int i = 0; i < WEB_WORD_COUNT; i++)
		JS_FreeAtomRT(rt, atoms[i]);
}

JS_CLASS(web_words_class) = {
	.name = "Words",
	.size = WEB_WORD_COUNT * sizeof(JSAtom),
	.finalize = words_finalize,
};

JS_SLOT(words_slot);

static __attribute__((noinline)) JSAtom look_up(JSContext *ctx, JSAtom *atoms, enum web_word word)
{
	if (!atoms) {
		JSValue holder = js_new(ctx, &web_words_class, JS_UNDEFINED, &atoms);

		if (JS_IsException(holder))
			return JS_ATOM_NULL;
		*js_slot(ctx, &words_slot) = holder;
	}
	atoms[word] = JS_NewAtom(ctx, texts[word]);
	return atoms[word];
}

JSAtom web_word(JSContext *ctx, enum web_word word)
{
	JSAtom *atoms = JS_GetOpaque(*js_slot(ctx, &words_slot), web_words_class.id);

	return likely(atoms && atoms[word]) ? atoms[word] : look_up(ctx, atoms, word);
}

JSValue web_word_string(JSContext *ctx, enum web_word word)
{
	JSAtom atom = web_word(ctx, word);

	return atom ? JS_AtomToString(ctx, atom) : JS_EXCEPTION;
}

JSValue web_word_get(JSContext *ctx, JSValueConst object, enum web_word word)
{
	JSAtom atom = web_word(ctx, word);

	return atom ? JS_GetProperty(ctx, object, atom) : JS_EXCEPTION;
}

int web_word_add(JSContext *ctx, JSValueConst object, enum web_word word, JSValue value)
{
	JSAtom atom = JS_IsException(value) ? JS_ATOM_NULL : web_word(ctx, word);

	if (atom)
		return min(JS_AddPlainProperty(ctx, object, atom, value, JS_PROP_C_W_E), 0);
	JS_FreeValue(ctx, value);
	return -1;
}

const char *web_word_text(enum web_word word)
{
	return texts[word];
}
