/*
 * RegExp objects and their methods.
 *
 * quickjs.c has the methods as the standard spells them, through exec() and the flags' getters. Each
 * first asks whether script could tell the difference, and if not takes a direct way from here.
 */
#ifndef WEFT_ENGINE_BUILTINS_REGEXP_H
#define WEFT_ENGINE_BUILTINS_REGEXP_H

#include "engine/builtins/patterns.h"

#define JS_SEARCH_INLINE_GROUPS 24

/* One pattern's matches in one string. */
struct js_search {
	JSContext *ctx;
	struct js_pattern *pattern; /* a reference, since script may give the object another */
	const struct regexp_program *program;
	JSString *subject; /* borrowed */
	int32_t *captures; /* of the last match */
	int32_t inline_captures[2 * JS_SEARCH_INLINE_GROUPS];
};

/* regexp.c */
static JSValue js_new_regexp(JSContext *ctx, JSString *source, unsigned flags,
			     enum js_pattern_origin origin);
static JSValue js_regexp_constructor(JSContext *ctx, JSValueConst new_target, int argc,
				     JSValueConst *argv);
static JSValue js_regexp_compile(JSContext *ctx, JSValueConst this_val, int argc,
				 JSValueConst *argv);
static JSValue js_regexp_get_flags(JSContext *ctx, JSValueConst this_val);

static int js_prepare_regexp_checks(JSContext *ctx);
/* Each of these asks what the one before does, and more. */
static inline bool js_regexp_exec_is_untouched(JSContext *ctx, JSValueConst regexp);
static inline bool js_regexp_flags_are_untouched(JSContext *ctx, JSValueConst regexp);
static bool js_regexp_species_is_untouched(JSContext *ctx, JSValueConst regexp);

/* Whether the check that matchAll() and replaceAll() make would pass, and run no script. */
static bool js_is_untouched_global_regexp(JSContext *ctx, JSValueConst value);
/* Whether @object is a RegExp whose @key is this realm's @function, which may then be called. */
static inline bool js_regexp_has_method(JSContext *ctx, JSValueConst object, JSAtom key,
					JSCFunction *function);

/* quickjs.c */
static JSCFunction js_regexp_Symbol_match, js_regexp_Symbol_replace, js_regexp_Symbol_split;

/* regexp_exec.c */
static JSValue js_regexp_exec(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv);
static JSValue js_regexp_test(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv);

/*
 * regexp_match.c and regexp_replace.c: the direct ways. They run no script but a replacer, and the
 * caller has made sure of that.
 */
static JSValue js_regexp_match_directly(JSContext *ctx, JSObject *regexp, JSString *subject);
static JSValue js_regexp_search_directly(JSContext *ctx, JSObject *regexp, JSString *subject);
static JSValue js_regexp_split_directly(JSContext *ctx, JSObject *regexp, JSString *subject,
					uint32_t limit);
static JSValue js_regexp_match_all_directly(JSContext *ctx, JSObject *regexp, JSValueConst subject);
/* @subject is a string, and @replacement is a string or a function. */
static JSValue js_regexp_replace_directly(JSContext *ctx, JSObject *regexp, JSValueConst subject,
					  JSValueConst replacement);

#endif
