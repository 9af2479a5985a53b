/* The three ways to run an engine, and entries into script. */
#include "sched/internal.h"

/* Returns the engine that was innermost. */
static struct weft_engine *mark_innermost(struct weft_scope *scope, struct weft_engine *engine)
{
	struct weft_engine *outer = scope->engine;

	scope->engine = engine;
	return outer;
}

int weft_execute_program(struct weft_engine *engine, weft_body *body, void *arg)
{
	struct weft_scope *scope = weft_scope_current();
	struct weft_engine *outer = mark_innermost(scope, engine);
	int result = body(engine, arg);

	if (!result)
		weft_jobs_drain();
	mark_innermost(scope, outer);
	return result;
}

int weft_run_module(struct weft_engine *engine, weft_body *body, void *arg)
{
	return weft_execute_program(engine, body, arg);
}

static int execute_outermost(struct weft_engine *engine, weft_body *body, void *arg)
{
	int result = weft_execute_program(engine, body, arg);

	weft_jobs_clear();
	return result;
}

static int execute_nested(struct weft_engine *engine, weft_body *body, void *arg)
{
	struct weft_scope scope;
	int result = weft_scope_enter(&scope);

	if (result)
		return result;
	mark_innermost(&scope, engine);
	result = body(engine, arg);
	if (!result)
		weft_scope_finish();
	weft_scope_leave();
	return result;
}

int weft_execute(struct weft_engine *engine, weft_body *body, void *arg)
{
	struct weft_engine *innermost = weft_engine_innermost();

	if (!innermost)
		return execute_outermost(engine, body, arg);
	if (innermost == engine)
		return body(engine, arg);
	return execute_nested(engine, body, arg);
}

static void note_realm(struct weft_task_report *report, struct weft_realm *realm)
{
	for (unsigned int i = 0; i < report->realm_count; i++) {
		if (report->realms[i] == realm)
			return;
	}
	if (report->realm_count < WEFT_TASK_REALMS)
		report->realms[report->realm_count++] = realm;
}

void weft_script_prepare(struct weft_script *script, struct weft_realm *realm,
			 struct weft_realm *incumbent)
{
	struct weft_scope *scope = weft_scope_current();

	*script = (struct weft_script){ scope->script, realm, incumbent, NULL };
	scope->script = script;
	/* A nested run's realm may be gone by the end of the task. */
	if (scope->agent && !scope->outer)
		note_realm(&scope->agent->report, realm);
}

void weft_script_clean_up(struct weft_script *script)
{
	weft_scope_top->script = script->outer;
	if (!script->outer)
		weft_checkpoint();
}

struct weft_realm *weft_realm_entry(void)
{
	struct weft_scope *scope = weft_scope_current();

	return scope->script ? scope->script->realm : NULL;
}

struct weft_realm *weft_realm_incumbent(void)
{
	struct weft_scope *scope = weft_scope_current();
	struct weft_realm *realm = NULL;

	if (engine_has(scope->engine, author_realm))
		realm = scope->engine->ops->author_realm(scope->engine, scope->script);
	if (!realm && scope->script)
		realm = scope->script->incumbent;
	return realm ? realm : weft_realm_entry();
}

struct weft_realm *weft_realm_current(void)
{
	struct weft_engine *engine = weft_engine_innermost();
	struct weft_realm *realm = NULL;

	if (engine_has(engine, current_realm))
		realm = engine->ops->current_realm(engine);
	return realm ? realm : weft_realm_entry();
}

struct weft_realm *weft_realm_relevant(const void *object)
{
	struct weft_engine *engine = weft_engine_innermost();

	return engine_has(engine, relevant_realm) ? engine->ops->relevant_realm(engine, object) :
						    NULL;
}
