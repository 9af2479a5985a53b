/* The table of atoms: the strings and symbols that serve as property keys, each under a number. */
#ifndef WEFT_ENGINE_STRINGS_ATOMS_H
#define WEFT_ENGINE_STRINGS_ATOMS_H

#include "engine/types.h"

struct JSWeakRefRecord;

/* 2 ** 64 over the golden ratio: a product with it has every bit mixed into its upper half. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Never zero. It depends on the runtime's secret seed, and not on the string's width. */
static JS_ALWAYS_INLINE uint32_t js_string_hash(JSRuntime *rt, JSString *p);
static uint32_t js_hash_bytes(JSRuntime *rt, const void *bytes, size_t len);
static JS_ALWAYS_INLINE uint32_t js_hash_word(JSRuntime *rt, uint64_t word);

/* The atom of @p, which lives as long as @p does. JS_ATOM_NULL, with nothing thrown, if no memory. */
static JS_ALWAYS_INLINE JSAtom js_string_atom(JSRuntime *rt, JSString *p);
/* The same, but JS_ATOM_NULL if there is no such atom yet. */
static inline JSAtom js_string_known_atom(JSRuntime *rt, JSString *p);
/* The string of an atom that is neither an integer nor a symbol. */
static JS_ALWAYS_INLINE JSValue js_atom_value(JSRuntime *rt, JSAtom atom);

/* These return a new reference, and free @p. Only those that take a context throw. */
static JSAtom __JS_NewAtom(JSRuntime *rt, JSString *p, int atom_type);
static JSAtom JS_NewAtomStr(JSContext *ctx, JSString *p);
static JSAtom js_new_atom_latin1(JSRuntime *rt, const char *chars, size_t len);

static int JS_InitAtoms(JSRuntime *rt);
static void JS_FreeAtomStruct(JSRuntime *rt, JSString *p);
static inline JSAtom js_get_atom_index(JSRuntime *rt, JSString *p);
static JSValue js_symbol_text(JSContext *ctx, JSString *symbol);
static inline struct JSWeakRefRecord **js_symbol_weak_refs(JSString *symbol);

#endif
