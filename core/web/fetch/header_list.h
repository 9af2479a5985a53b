/*
 * A header list: names and values in the order and the letter case in which they were given.
 *
 * It either borrows an array, or keeps its entries and their text in one block. The first change to
 * a borrowed list copies it. Unless a list has a runtime, nothing here calls the engine, and so any
 * stack will do.
 */
#ifndef WEFT_WEB_HEADER_LIST_H
#define WEFT_WEB_HEADER_LIST_H

#include <weft/http.h>

#include "engine/api.h"
#include "lib/compiler.h"

/* The most that a list may take, with each entry counted as its text and 32 bytes. */
#define WEB_HEADERS_MAX_SIZE MIB

enum web_guard {
	WEB_GUARD_NONE,
	WEB_GUARD_REQUEST,
	WEB_GUARD_NO_CORS,
	WEB_GUARD_RESPONSE,
};

/**
 * struct web_header_list - all zeroes is an empty list. Any change invalidates its strings.
 * @capacity:   the entries that the block has room for; 0 if @items is borrowed
 * @size:       what the block's entries count against the limit
 * @text, @end: the unused part of the block's text
 * @rt:         optional, and set before there is a block. Blocks then come from its heap, which is
 *              quicker than the ledger, and every change is a call to the engine.
 * @guard:      an enum web_guard: which of a script's changes are ignored; see guard.h
 * @immutable:  scripts may not change it
 */
struct web_header_list {
	struct weft_http_header *items;
	uint32_t count, capacity, size;
	char *text, *end;
	JSRuntime *rt;
	uint8_t guard;
	bool immutable;
};

static inline void web_headers_borrow(struct web_header_list *list,
				      const struct weft_http_header *items, size_t count)
{
	list->items = (struct weft_http_header *)items;
	list->count = count;
}

static inline void web_headers_free(struct weft_ledger *ledger, struct web_header_list *list)
{
	if (list->capacity && list->rt)
		js_free_rt(list->rt, list->items);
	else if (list->capacity)
		weft_ledger_free(ledger, list->items);
}

/** web_headers_find() - the first entry named @name, or NULL */
static inline const struct weft_http_header *web_headers_find(const struct web_header_list *list,
							      struct weft_str name)
{
	return weft_http_find(
		&(struct weft_http_content){ .headers = list->items, .header_count = list->count },
		name);
}

/**
 * web_headers_get() - the values of @name, joined with commas; @data is NULL if there are none
 * @scratch: an empty buffer, used only if there are several. Check its @failed.
 */
struct weft_str web_headers_get(const struct web_header_list *list, struct weft_str name,
				struct weft_buf *scratch);

/*
 * These return 0, -ENOMEM or -E2BIG, and change nothing if they fail. The caller has validated
 * @name and @value, which do not point into the list.
 */
int web_headers_append(struct weft_ledger *ledger, struct web_header_list *list,
		       struct weft_str name, struct weft_str value);
int web_headers_set(struct weft_ledger *ledger, struct web_header_list *list, struct weft_str name,
		    struct weft_str value);
int web_headers_delete(struct weft_ledger *ledger, struct web_header_list *list,
		       struct weft_str name);

/** web_headers_end_hop() - delete Connection, and the headers that it names; 0 or -ENOMEM */
int web_headers_end_hop(struct weft_ledger *ledger, struct web_header_list *list);

/** web_headers_default() - append unless @name is there */
int web_headers_default(struct weft_ledger *ledger, struct web_header_list *list,
			struct weft_str name, struct weft_str value);

/** web_headers_own() - stop borrowing. If it fails, the list is left empty. */
int web_headers_own(struct weft_ledger *ledger, struct web_header_list *list);

/** web_headers_copy() - fill the empty @list with a copy of @from, which scripts may change */
int web_headers_copy(struct weft_ledger *ledger, struct web_header_list *list,
		     const struct web_header_list *from);

/* WEFT_STR(), for a static initialiser. */
#define WEB_LITERAL(text)                 \
	{                                 \
		"" text, sizeof(text) - 1 \
	}

/* HTTP's grammar, as the Fetch Standard has it. */

bool web_is_token(struct weft_str text);

/** web_is_header_value() - it has no CR, LF or NUL */
bool web_is_header_value(struct weft_str text);

/** web_is_plain_header_text() - it is ASCII from the space on, and so the same in every encoding */
bool web_is_plain_header_text(struct weft_str text);

static inline bool web_is_http_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct weft_str web_http_trim(struct weft_str text)
{
	while (text.len && web_is_http_space(text.data[text.len - 1]))
		text.len--;
	while (text.len && web_is_http_space(text.data[0])) {
		text.data++;
		text.len--;
	}
	return text;
}

/** web_add_escaped() - append the @bytes of a URL, which need not be UTF-8, as ASCII */
void web_add_escaped(struct weft_buf *out, struct weft_str bytes);

/** web_add_lowercase() - append @text with its ASCII letters in lower case */
void web_add_lowercase(struct weft_buf *out, struct weft_str text);

#endif
