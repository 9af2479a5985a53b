/* Opens and closes the pages and worklets of weft:agents, and their agents. */
#include <stdlib.h>

#include "js/module.h"
#include "web/agents/pages.h"
#include "web/timing/timing.h"

/* @script stands for the first script as an opener. */
static __thread struct {
	struct weft_list pages;
	unsigned int count;
	uint32_t last_id;
	struct weft_page script;
	struct weft_defer at_exit;
} browser;

static void close_browser(struct weft_defer *defer)
{
	weft_page_close(&browser.script);
}

static struct weft_list *all_pages(void)
{
	if (!browser.pages.next)
		weft_list_init(&browser.pages);
	return &browser.pages;
}

static int open_script_page(void)
{
	if (browser.script.group)
		return 0;
	weft_origin_init_opaque(&browser.script.origin);
	if (weft_page_open(&browser.script, NULL))
		return -1;
	weft_defer_init(&browser.at_exit, close_browser);
	weft_thread_at_exit(&browser.at_exit);
	return 0;
}

static bool is_evicted(const struct web_page *page)
{
	return page->document.state == WEFT_DOCUMENT_EVICTED;
}

struct web_page *web_page_find(uint32_t id)
{
	struct web_page *page;

	weft_list_for_each(page, all_pages(), link) {
		if (page->id == id && !is_evicted(page))
			return page;
	}
	return NULL;
}

struct web_page *web_page_of(JSContext *ctx)
{
	struct js_realm *realm = js_realm(ctx);

	if (realm->settings.document == &realm->document)
		return NULL;
	return container_of(realm->settings.document, struct web_page, document);
}

static void apply_settings(struct web_page *page, struct weft_realm *settings)
{
	struct weft_document *parent = page->document.parent;

	settings->document = &page->document;
	settings->origin = &page->place.origin;
	settings->has_cross_site_ancestor = page->place.has_cross_site_ancestor;
	if (parent &&
	    !weft_same_origin(settings->origin,
			      &container_of(parent, struct web_page, document)->place.origin))
		settings->isolated = false;
}

static void start_page(struct web_page *page)
{
	struct js_agent *agent = page->agent;
	struct js_realm_config config = {
		.exposure = page->worklet ? JS_IN_WORKLET : JS_IN_WINDOW,
		.ops = page->ops,
		.base_url = page->url,
	};
	JS_AUTO JSValue port = JS_UNDEFINED;
	JS_AUTO JSValue result = JS_UNDEFINED;
	JSContext *ctx =
		agent->realm ? js_realm_new(&agent->heap, &config) : js_agent_boot(agent, &config);

	if (!ctx)
		return;
	page->ctx = js_realm(ctx) == agent->realm ? JS_DupContext(ctx) : ctx;
	apply_settings(page, &js_realm(ctx)->settings);
	port = web_port_new(ctx, &web_port_class, &page->end);
	result = JS_IsException(port) ?
			 port :
			 js_builtin_call(ctx, "web/agents/guest.js", "serve", 1, &port);
	if (JS_IsException(result))
		js_report_exception(ctx);
}

static void start_in_task(struct weft_task *task)
{
	start_page(container_of(task, struct web_page, start));
}

static void finish_page(struct weft_task *task)
{
	struct web_page *page = container_of(task, struct web_page, finish);

	if (page->ctx)
		JS_FreeContext(page->ctx);
	page->ctx = NULL;
}

static bool has_pages(const struct js_agent *agent)
{
	struct web_page *page;

	weft_list_for_each(page, all_pages(), link) {
		if (page->agent == agent && !is_evicted(page))
			return true;
	}
	return false;
}

static void evict(struct web_page *page)
{
	struct weft_agent *agent = &page->agent->agent;

	weft_document_set_state(&page->document, WEFT_DOCUMENT_EVICTED);
	page->document.parent = NULL;
	if (!agent->dying)
		weft_task_post(agent, &page->finish);
	if (!has_pages(page->agent)) {
		if (page->place.slot)
			page->place.slot->agent = NULL;
		weft_agent_close(agent);
	}
	weft_page_close(&page->place);
}

void web_page_set_state(struct web_page *page, enum weft_document_state state)
{
	struct web_page *frame;

	/* A frame may be in another agent, which must be woken too. */
	weft_list_for_each(frame, all_pages(), link) {
		if (frame->document.parent == &page->document)
			web_page_set_state(frame, state == WEFT_DOCUMENT_EVICTED ?
							  state :
							  frame->document.state);
	}
	if (state != WEFT_DOCUMENT_EVICTED)
		weft_document_set_state(&page->document, state);
	else if (!is_evicted(page))
		evict(page);
}

static void free_page(struct web_page *page)
{
	weft_list_del(&page->link);
	browser.count--;
	web_end_close(page->end);
	weft_page_close(&page->place);
	free(page);
}

static void agent_ended(struct weft_agent *agent, enum weft_end why)
{
	struct web_page *page, *next;

	weft_list_for_each_safe(page, next, all_pages(), link) {
		if (&page->agent->agent != agent)
			continue;
		web_page_set_state(page, WEFT_DOCUMENT_EVICTED);
		free_page(page);
	}
	free(container_of(agent, struct js_agent, agent));
}

static struct js_agent *find_agent(struct web_page *page)
{
	static const struct weft_agent_ops ops = {
		.long_task = web_long_task,
		.closing = js_agent_closing,
		.ended = agent_ended,
	};
	struct weft_agent_config config = {
		.kind = page->worklet ? WEFT_AGENT_WORKLET : WEFT_AGENT_WINDOW,
		.ops = &ops,
		.creator = weft_agent_self,
		.ledgered = true,
	};
	struct weft_window_slot *slot = page->place.slot;
	struct js_agent *agent;

	if (slot && slot->agent)
		return container_of(slot->agent, struct js_agent, agent);
	if (slot)
		config.cluster = slot->cluster;
	agent = calloc(1, sizeof(*agent));
	if (!agent || weft_agent_init(&agent->agent, &config)) {
		free(agent);
		return NULL;
	}
	if (slot)
		slot->agent = &agent->agent;
	return agent;
}

static int find_place(struct web_page *page, const struct web_page_request *request)
{
	if (request->worklet)
		return 0;
	if (request->parent)
		return weft_page_open_frame(&page->place, &request->parent->place);
	if (request->noopener)
		return weft_page_open(&page->place, NULL);
	if (request->opener)
		return weft_page_open(&page->place, &request->opener->place);
	return open_script_page() || weft_page_open(&page->place, &browser.script);
}

static struct web_page *new_page(const struct web_page_request *request, struct web_end *end)
{
	size_t url_size = strlen(request->url) + 1;
	struct web_page *page = calloc(1, sizeof(*page) + url_size);

	if (!page) {
		web_end_close(end);
		return NULL;
	}
	weft_list_add_tail(&page->link, all_pages());
	browser.count++;
	page->id = ++browser.last_id;
	page->place = request->place;
	page->worklet = request->worklet;
	page->end = end;
	memcpy(page->url, request->url, url_size);
	if (!find_place(page, request))
		page->agent = find_agent(page);
	if (page->agent)
		return page;
	free_page(page);
	return NULL;
}

struct web_page *web_page_open(JSContext *ctx, const struct web_page_request *request,
			       struct web_end *end)
{
	struct weft_agent *agent;
	struct web_page *page;

	if (browser.count == WEB_MAX_PAGES) {
		web_end_close(end);
		JS_ThrowRangeError(ctx, "a program can have %d pages and worklets at the most",
				   WEB_MAX_PAGES);
		return NULL;
	}
	page = new_page(request, end);
	if (!page) {
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	agent = &page->agent->agent;
	page->ops = js_realm(ctx)->ops;
	page->document.agent = agent;
	page->document.parent = request->parent ? &request->parent->document : NULL;
	weft_task_init(&page->start, WEFT_SOURCE_HOST, start_in_task);
	weft_task_init(&page->finish, WEFT_SOURCE_HOST, finish_page);
	page->start.document = &page->document;
	page->finish.discard = finish_page;

	/* Its opener can reach the global of a page in the same agent at once. */
	if (weft_scope_current() == &agent->root)
		start_page(page);
	else
		weft_task_post(agent, &page->start);
	return page;
}
