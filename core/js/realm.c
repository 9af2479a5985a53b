/* Making realms, and entering their script. */
#include "js/js_internal.h"

extern const char __start_weft_engine_text[], __stop_weft_engine_text[];

const struct js_platform *js_platform;

void js_set_platform(const struct js_platform *platform)
{
	js_platform = platform;
}

void js_setup(enum js_jit jit)
{
	js_classes_setup();
	js_reserve_refill();
	if (jit == JS_JIT_ON)
		js_code_setup();
	weft_preempt_setup(__start_weft_engine_text, __stop_weft_engine_text);
}

static void realm_finalize(JSRuntime *rt, void *data)
{
	struct js_realm *realm = data;

	for (unsigned int i = 0; i < js_slot_count; i++)
		JS_FreeValueRT(rt, realm->slots[i]);
	js_free_rt(rt, (char *)realm->settings.base_url);
}

static void realm_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct js_realm *realm = data;

	for (unsigned int i = 0; i < js_slot_count; i++)
		JS_MarkValue(rt, realm->slots[i], mark);
}

/*
 * A context has no finalizer, but it marks and frees its class prototypes. So a realm is the data of
 * a hidden object, which stands as the prototype of its own class.
 */
JS_CLASS(js_realm_class) = { .name = "Realm", .finalize = realm_finalize, .mark = realm_mark };

static struct js_realm *attach_realm(JSContext *ctx)
{
	struct js_realm *realm;
	JSValue holder;

	if (js_class_register(JS_GetRuntime(ctx), &js_realm_class))
		return NULL;
	holder = JS_NewObjectProtoClass(ctx, JS_NULL, js_realm_class.id);
	if (JS_IsException(holder))
		return NULL;
	JS_SetClassProto(ctx, js_realm_class.id, holder);
	realm = js_mallocz(ctx, sizeof(*realm) + js_slot_count * sizeof(JSValue));
	if (!realm)
		return NULL;
	for (unsigned int i = 0; i < js_slot_count; i++)
		realm->slots[i] = JS_UNDEFINED;
	JS_SetOpaque(holder, realm);
	JS_SetContextOpaque(ctx, realm);
	realm->ctx = ctx;
	return realm;
}

JSContext *js_realm_new(struct js_heap *heap, const struct js_realm_config *config)
{
	static const struct js_realm_ops no_ops;
	JSContext *ctx = JS_NewContext(heap->rt);
	struct js_realm *realm;

	expect_agent_stack(&heap->agent->agent);
	if (!ctx)
		return NULL;
	realm = attach_realm(ctx);
	if (!realm)
		goto free;
	realm->document.agent = &heap->agent->agent;
	realm->settings = (struct weft_realm){
		.agent = &heap->agent->agent,
		.document = &realm->document,
		.base_url = config->base_url ? js_strdup(ctx, config->base_url) : NULL,
		.policy = config->policy,
		.isolated = heap->cluster.isolated,
		.time_origin = weft_now(),
	};
	realm->heap = heap;
	realm->scope = weft_scope_current()->id;
	realm->exposure = config->exposure;
	realm->ops = config->ops ? config->ops : &no_ops;
	realm->offline = config->offline;
	realm->user = config->user;
	if (config->exposure & JS_IN_FUNCTION)
		JS_UseOwnErrorStacks(ctx);
	if ((config->base_url && !realm->settings.base_url) || js_globals_define(ctx))
		goto free;
	return ctx;
free:
	JS_FreeContext(ctx);
	return NULL;
}

JSContext *js_agent_boot(struct js_agent *agent, const struct js_realm_config *config)
{
	JSContext *ctx = NULL;

	expect_agent_stack(&agent->agent);
	js_reserve_refill();
	agent->engine.ops = &js_engine_ops;
	agent->current_heap = &agent->heap;
	weft_agent_set_engine(&agent->agent, &agent->engine);
	if (!js_heap_init(&agent->heap, agent, &agent->agent.ledger, agent->agent.cluster))
		ctx = js_realm_new(&agent->heap, config);
	if (ctx)
		agent->realm = js_realm(ctx);
	else
		weft_agent_kill(&agent->agent, WEFT_END_MEMORY);
	return ctx;
}

void js_agent_closing(struct weft_agent *base)
{
	struct js_agent *agent = container_of(base, struct js_agent, agent);

	expect_agent_stack(base);
	if (!WEFT_SANITIZE || !agent->realm)
		return;
	/* A tick may come at any point, and must not interrupt a runtime that is being freed. */
	weft_agent_set_engine(base, NULL);
	js_free(agent->realm->ctx, agent->silenced);
	agent->silenced_count = 0;
	JS_FreeContext(agent->realm->ctx);
	agent->realm = NULL;
	js_heap_check_leaks(&agent->heap);
}

void js_enter(JSContext *ctx, struct weft_script *script, struct weft_realm *incumbent)
{
	expect_realm_stack(ctx);
	weft_script_prepare(script, &js_realm(ctx)->settings, incumbent);
	script->mark = JS_GetStackMark(JS_GetRuntime(ctx));
}

JSValue js_call(JSContext *ctx, JSValueConst function, JSValueConst self, int argc,
		JSValueConst *argv)
{
	struct weft_script script;
	JSValue result, error;

	expect_realm_stack(ctx);
	js_enter(ctx, &script, NULL);
	result = JS_Call(ctx, function, self, argc, argv);
	if (likely(!JS_IsException(result))) {
		weft_script_clean_up(&script);
		return result;
	}
	error = JS_GetException(ctx);
	weft_script_clean_up(&script);
	return JS_Throw(ctx, error);
}

void js_callback(JSContext *ctx, JSValueConst function, JSValueConst self, int argc,
		 JSValueConst *argv)
{
	struct weft_script script;
	JSValue result;

	expect_realm_stack(ctx);
	js_enter(JS_GetObjectRealm(ctx, function), &script, NULL);
	result = JS_Call(ctx, function, self, argc, argv);
	if (JS_IsException(result))
		js_report_exception(ctx);
	JS_FreeValue(ctx, result);
	weft_script_clean_up(&script);
}
