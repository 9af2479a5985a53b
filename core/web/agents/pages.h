/*
 * The pages and worklets that weft:agents opens: realms, in agents that it makes as they are needed.
 *
 * They are all on the thread of the script that opened them, and only that thread touches them.
 */
#ifndef WEFT_WEB_PAGES_H
#define WEFT_WEB_PAGES_H

#include <weft/group.h>

#include "web/messaging/port.h"

/* An evicted page counts until its agent has ended. */
#define WEB_MAX_PAGES 1024

/**
 * struct web_page - it lasts as long as its agent, since its realm's settings point into it
 * @ctx: NULL until its realm is made, and again some time after it is evicted
 * @end: the guest's end of the opener's channel, until then
 */
struct web_page {
	struct weft_list link;
	uint32_t id;
	struct weft_page place;
	struct weft_document document;
	struct js_agent *agent;
	const struct js_realm_ops *ops;
	JSContext *ctx;
	void *end;
	struct weft_task start, finish;
	bool worklet;
	char url[];
};

/**
 * struct web_page_request
 * @place:  its origin and headers
 * @opener: NULL for the first script, whose pages share a group
 * @parent: makes it a frame
 */
struct web_page_request {
	const char *url;
	struct weft_page place;
	struct web_page *opener, *parent;
	bool noopener, worklet;
};

/** web_page_open() - takes @end. Return: NULL if it threw. */
struct web_page *web_page_open(JSContext *ctx, const struct web_page_request *request,
			       struct web_end *end);

/** web_page_find() - NULL if it has been evicted */
struct web_page *web_page_find(uint32_t id);

/** web_page_of() - NULL if @ctx is not a page's */
struct web_page *web_page_of(JSContext *ctx);

/** web_page_set_state() - freeze, thaw or evict a page, and so its frames */
void web_page_set_state(struct web_page *page, enum weft_document_state state);

/* Of waiting.c. */
JSValue web_spin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue web_pause(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

#endif
