/*
 * The Fetch Standard's guards: the headers that a browser keeps a page's scripts from setting.
 *
 * A server's or a tool's scripts need Cookie, Origin and the like, so a list has a guard only under
 * `weft run --browser-fetch`. Nothing here calls the engine.
 */
#ifndef WEFT_WEB_GUARD_H
#define WEFT_WEB_GUARD_H

#include "web/fetch/header_list.h"

/**
 * web_guard_allows() - whether @list's guard lets a script give @name the @value
 * @appends: the value is to follow those that @name has
 */
bool web_guard_allows(const struct web_header_list *list, struct weft_str name,
		      struct weft_str value, bool appends);

/** web_guard_apply() - give a new @list the @guard, and drop what that forbids; 0 or -ENOMEM */
int web_guard_apply(struct weft_ledger *ledger, struct web_header_list *list, enum web_guard guard);

/** web_is_forbidden_method() - it is CONNECT, TRACE or TRACK */
bool web_is_forbidden_method(struct weft_str method);

#endif
