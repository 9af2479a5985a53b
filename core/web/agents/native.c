/* native:agents: what agents.js needs of pages, agents and realms. */
#include "js/module.h"
#include "web/agents/pages.h"

static struct web_page *to_page(JSContext *ctx, JSValueConst id)
{
	struct web_page *page;
	uint32_t number;

	if (JS_ToUint32(ctx, &number, id))
		return NULL;
	page = web_page_find(number);
	if (!page)
		JS_ThrowDOMException(ctx, "InvalidStateError",
				     "there is no page %u; it may have been evicted", number);
	return page;
}

/* An object that is built by a run of calls, and is an exception if any of them failed. */
static void put(JSContext *ctx, JSValue *object, const char *name, JSValue value)
{
	if (JS_IsException(*object))
		JS_FreeValue(ctx, value);
	else if (JS_IsException(value) ||
		 JS_DefinePropertyValueStr(ctx, *object, name, value, JS_PROP_C_W_E) < 0)
		js_assign(ctx, object, JS_EXCEPTION);
}

static JSValue url_of(JSContext *ctx, const struct weft_realm *realm)
{
	return realm && realm->base_url ? JS_NewString(ctx, realm->base_url) : JS_NULL;
}

static JSValue describe_agent(JSContext *ctx, const struct weft_agent *agent)
{
	JSValue info = JS_NewObject(ctx);

	put(ctx, &info, "kind", JS_NewString(ctx, weft_agent_kind_name(agent->kind)));
	put(ctx, &info, "agent", JS_NewUint64(ctx, agent->signifier));
	put(ctx, &info, "canBlock", JS_NewBool(ctx, agent->can_block));
	put(ctx, &info, "thread", JS_NewUint32(ctx, weft_thread_index(agent->thread)));
	put(ctx, &info, "cluster", JS_NewUint64(ctx, agent->cluster.id));
	put(ctx, &info, "isolated", JS_NewBool(ctx, agent->cluster.isolated));
	return info;
}

/* Other agents may run, and evict the page, at any call to the engine. So this works on a copy. */
static JSValue describe_page(JSContext *ctx, const struct web_page *page)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };
	struct weft_window_slot slot =
		page->place.slot ? *page->place.slot : (struct weft_window_slot){ 0 };
	uint64_t group = page->place.group ? weft_group_id(page->place.group) : 0;
	bool cross_site = page->place.has_cross_site_ancestor;
	struct weft_agent agent = page->agent->agent;
	uint32_t id = page->id;
	JSValue info;

	weft_buf_puts(&url, page->url);
	info = describe_agent(ctx, &agent);
	put(ctx, &info, "id", JS_NewUint32(ctx, id));
	put(ctx, &info, "url", js_from_buf(ctx, &url));
	if (!group)
		return info;
	put(ctx, &info, "group", JS_NewUint64(ctx, group));
	put(ctx, &info, "key", JS_NewString(ctx, slot.key));
	put(ctx, &info, "originKeyed", JS_NewBool(ctx, slot.origin_keyed));
	put(ctx, &info, "hasCrossSiteAncestor", JS_NewBool(ctx, cross_site));
	return info;
}

static JSValue current(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_page *page = web_page_of(ctx);
	JSValue info;

	if (page)
		return describe_page(ctx, page);
	info = describe_agent(ctx, weft_agent_self);
	put(ctx, &info, "url", url_of(ctx, &js_realm(ctx)->settings));
	return info;
}

static int read_origin(JSContext *ctx, JSValueConst options, struct weft_origin *origin)
{
	JS_AUTO JSValue scheme_value = js_member(ctx, options, "scheme");
	JS_AUTO JSValue host_value = js_member(ctx, options, "host");
	JS_AUTO JSValue port_value = js_member(ctx, options, "port");
	JS_AUTO_STR struct weft_str scheme = js_to_usv_string(ctx, scheme_value);
	JS_AUTO_STR struct weft_str host = js_to_usv_string(ctx, host_value);
	int port;

	if (!scheme.data || !host.data || JS_ToInt32(ctx, &port, port_value))
		return -1;
	if (!host.len) {
		weft_origin_init_opaque(origin);
	} else if (weft_origin_init(origin, scheme.data, host.data, port)) {
		JS_ThrowTypeError(ctx, "open: a host can have %d characters at the most",
				  WEFT_HOST_SIZE - 1);
		return -1;
	}
	return 0;
}

static int read_flag(JSContext *ctx, JSValueConst options, const char *name, bool *flag)
{
	int value = js_member_bool(ctx, options, name);

	*flag = value > 0;
	return value < 0;
}

static int read_request(JSContext *ctx, JSValueConst options, struct web_page_request *request)
{
	static const char *const policies[] = { "unsafe-none", "same-origin-allow-popups",
						"same-origin", NULL };
	JS_AUTO JSValue coop_value = js_member(ctx, options, "coop");
	int coop = js_to_enum(ctx, coop_value, policies, "coop");

	request->place.coop = coop;
	return coop < 0 || read_origin(ctx, options, &request->place.origin) ||
	       read_flag(ctx, options, "coep", &request->place.coep) ||
	       read_flag(ctx, options, "originAgentCluster",
			 &request->place.origin_agent_cluster) ||
	       read_flag(ctx, options, "noopener", &request->noopener) ||
	       read_flag(ctx, options, "worklet", &request->worklet);
}

static int read_relative(JSContext *ctx, JSValueConst id, struct web_page **page)
{
	if (JS_IsUndefined(id))
		return 0;
	*page = to_page(ctx, id);
	if (*page && (*page)->worklet)
		JS_ThrowTypeError(ctx, "open: a worklet cannot be an opener or a parent");
	return !*page || (*page)->worklet;
}

/* open(url, options, openerId, parentId) gives [info, port]. */
static JSValue open_page(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str url = js_to_usv_string(ctx, argv[0]);
	struct web_page_request request = { .url = url.data };
	JS_AUTO JSValue port = JS_UNDEFINED;
	JSValue info = JS_EXCEPTION;
	struct web_page *page;
	struct web_end *end;

	if (weft_agent_self->can_block || weft_scope_current()->outer)
		return JS_ThrowTypeError(
			ctx, "open: a nested run or an agent that can block cannot open pages");
	if (!url.data || read_request(ctx, argv[1], &request))
		return JS_EXCEPTION;
	port = web_port_new(ctx, &web_port_class, NULL);
	if (JS_IsException(port))
		return JS_EXCEPTION;

	/* No other agent may evict the pages that are named here, nor the new one. */
	weft_preempt_disable();
	if (!read_relative(ctx, argv[2], &request.opener) &&
	    !read_relative(ctx, argv[3], &request.parent)) {
		end = web_channel_new();
		if (end)
			web_port_attach(ctx, js_unwrap(port, &web_port_class), end);
		else
			JS_ThrowOutOfMemory(ctx);
		page = end ? web_page_open(ctx, &request, end->peer) : NULL;
		if (page)
			info = describe_page(ctx, page);
	}
	weft_preempt_enable();
	if (JS_IsException(info))
		return info;
	return JS_NewArrayFrom(ctx, 2, (JSValue[]){ info, js_take(&port) });
}

static JSValue set_state(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const char *const states[] = { "active", "frozen", "evicted", NULL };
	int state = js_to_enum(ctx, argv[1], states, "a page's state");
	struct web_page *page = state < 0 ? NULL : to_page(ctx, argv[0]);

	if (!page)
		return JS_EXCEPTION;
	web_page_set_state(page, state);
	return JS_UNDEFINED;
}

static JSValue is_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	uint32_t id;

	return JS_ToUint32(ctx, &id, argv[0]) ? JS_EXCEPTION : JS_NewBool(ctx, web_page_find(id));
}

static JSValue global_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_page *asker = web_page_of(ctx), *page = to_page(ctx, argv[0]);

	if (!page)
		return JS_EXCEPTION;
	if (!asker || asker->agent != page->agent ||
	    !weft_same_origin_domain(&asker->place.origin, &page->place.origin))
		return JS_ThrowDOMException(
			ctx, "SecurityError",
			"globalOf: that page is of another agent or origin-domain");
	if (!page->ctx)
		return JS_ThrowDOMException(ctx, "InvalidStateError",
					    "globalOf: that page has not started yet");
	return JS_GetGlobalObject(page->ctx);
}

static JSValue relax_domain(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str domain = js_to_usv_string(ctx, argv[0]);
	struct web_page *page = web_page_of(ctx);

	if (!domain.data)
		return JS_EXCEPTION;
	if (!page || !page->place.slot ||
	    weft_origin_relax(&page->place.origin, domain.data, page->place.slot->origin_keyed))
		return JS_ThrowDOMException(
			ctx, "SecurityError",
			"relaxDomain: '%.64s' is not this page's domain, or a registrable parent of it",
			domain.data);
	return JS_UNDEFINED;
}

static JSValue realms(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue info = JS_NewObject(ctx);

	put(ctx, &info, "entry", url_of(ctx, weft_realm_entry()));
	put(ctx, &info, "incumbent", url_of(ctx, weft_realm_incumbent()));
	put(ctx, &info, "current", url_of(ctx, weft_realm_current()));
	put(ctx, &info, "relevant",
	    url_of(ctx, JS_IsObject(argv[0]) ? weft_realm_relevant(argv) : NULL));
	return info;
}

static const JSCFunctionListEntry exports[] = {
	JS_METHOD("current", 0, current),    JS_METHOD("open", 4, open_page),
	JS_METHOD("setState", 2, set_state), JS_METHOD("isOpen", 1, is_open),
	JS_METHOD("globalOf", 1, global_of), JS_METHOD("relaxDomain", 1, relax_domain),
	JS_METHOD("realms", 1, realms),	     JS_METHOD("spin", 1, web_spin),
	JS_METHOD("pause", 1, web_pause),
};

JS_MODULE("native:agents", JS_EXPORTS(exports));
JS_MODULE("weft:agents", .exposure = JS_IN_PROGRAM | JS_IN_WORKLET,
	  .builtin = "web/agents/agents.js");
