/*
 * Strings: their layout, and how they are made, cut, compared and freed.
 *
 * A value tagged JS_TAG_STRING is flat, so its characters can be read at once. One tagged
 * JS_TAG_STRING_ROPE is a concatenation that has been put off (rope.h).
 */
#ifndef WEFT_ENGINE_STRINGS_STRING_H
#define WEFT_ENGINE_STRINGS_STRING_H

#include <string.h>

#include "engine/types.h"

enum js_string_kind {
	/* The characters follow the header. Narrow ones end with a zero. */
	JS_STRING_KIND_NORMAL,
	/* The same without the zero, but it may grow. Only ropes and slices refer to one. */
	JS_STRING_KIND_BUFFER,
	/* The header is followed by a struct js_string_slice. No other kind has this bit. */
	JS_STRING_KIND_SLICE,
};

#define JS_STRING_HASH_BITS 26

/* Also a symbol, whose characters are its description. A symbol is never used as a string. */
struct JSString {
	int32_t len;
	uint32_t is_wide_char : 1; /* UTF-16, and not Latin-1. It may still hold only Latin-1. */
	uint32_t kind : 2;
	uint32_t atom_type : 2; /* JS_ATOM_TYPE_* if this very string is in the atom table */
	uint32_t was_rope : 1;
	/* Zero until needed. A symbol that is not registered has JS_ATOM_HASH_* here. */
	uint32_t hash : JS_STRING_HASH_BITS;
	/*
	 * The property key that it stands for, or zero until needed. A string that is not itself
	 * in the table holds a reference to that atom.
	 */
	JSAtom atom;
	union {
		uint32_t hash_next; /* in the table: the next atom of its bucket */
		int32_t capacity;   /* outside it: the length that it may grow to, or zero */
	};
};

struct js_string_slice {
	void *chars;
	JSString *owner; /* never a slice */
};

/* Every string has at least a word after its header, so the choice needs no branch. */
static JS_ALWAYS_INLINE void *strv(JSString *p)
{
	void *elsewhere;

	memcpy(&elsewhere, p + 1, sizeof(elsewhere));
	return p->kind & JS_STRING_KIND_SLICE ? elsewhere : p + 1;
}

static JS_ALWAYS_INLINE uint8_t *str8(JSString *p)
{
	return strv(p);
}

static JS_ALWAYS_INLINE uint16_t *str16(JSString *p)
{
	return strv(p);
}

static JS_ALWAYS_INLINE int string_get(JSString *p, int index)
{
	void *chars = strv(p);

	return p->is_wide_char ? ((uint16_t *)chars)[index] : ((uint8_t *)chars)[index];
}

static JS_ALWAYS_INLINE void *js_string_chars_at(JSString *p, size_t index)
{
	return str8(p) + (index << p->is_wide_char);
}

/* The string whose block holds the characters of @p. */
static JS_ALWAYS_INLINE JSString *js_string_owner(JSString *p)
{
	return p->kind == JS_STRING_KIND_SLICE ? ((struct js_string_slice *)(p + 1))->owner : p;
}

/* The size of the block for @len characters. */
static JS_ALWAYS_INLINE size_t js_string_size(size_t len, bool wide)
{
	return sizeof(JSString) + (((len << wide) + 8) & ~(size_t)7);
}

/* These leave the characters, and a narrow string's final zero, to the caller. */
static JS_ALWAYS_INLINE JSString *js_alloc_string_rt(JSRuntime *rt, int len, int wide);
static JSString *js_alloc_string(JSContext *ctx, int len, int wide);

static JS_ALWAYS_INLINE JSValue js_dup_string(JSString *p);
static JS_ALWAYS_INLINE void js_free_string(JSRuntime *rt, JSString *p);
/* For when the last reference has gone. */
static JS_ALWAYS_INLINE void js_free_string0(JSRuntime *rt, JSString *p);

static JSValue js_new_string8_len(JSContext *ctx, const char *chars, int len);
static JSValue js_new_string16_len(JSContext *ctx, const uint16_t *chars, int len);
/* Makes it narrow if it can be. */
static JSValue js_new_string_fitted(JSContext *ctx, const uint16_t *chars, int len);
/* A Latin-1 character is made once for each runtime. */
static JS_ALWAYS_INLINE JSValue js_new_string_char(JSContext *ctx, uint16_t c);
static void js_free_char_strings(JSRuntime *rt);
static JSValue js_sub_string(JSContext *ctx, JSString *p, int start, int end);
/* Takes a new reference to @owner, which is not a slice. Throws nothing. */
static JSString *js_new_slice(JSRuntime *rt, JSString *owner, void *chars, int len);
static JSValue js_throw_string_too_long(JSContext *ctx);

static JS_ALWAYS_INLINE bool js_string_eq(JSString *a, JSString *b);
/* Whether the @len characters at @a_at in @a are those at @b_at in @b. */
static JS_ALWAYS_INLINE bool js_string_part_eq(JSString *a, int a_at, JSString *b, int b_at,
					       int len);
static int js_string_compare(JSString *a, JSString *b);

#endif
