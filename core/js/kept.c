/* The targets that WeakRefs keep alive until their scope's checkpoint is over. */
#include "js/js_internal.h"

/*
 * One scope's targets. A job frees them once it is the last in the ring, so a checkpoint that touches
 * no WeakRef pays nothing, and a nested run lets go of its own targets alone.
 */
struct kept {
	struct weft_list link;
	struct js_heap *heap;
	weft_id scope;
	uint64_t stamp;
	size_t count, room;
	JSValue *targets;
};

static void release(union weft_word a, union weft_word b, union weft_word c)
{
	struct kept *kept = a.ptr;
	JSRuntime *rt = kept->heap->rt;

	weft_list_del(&kept->link);
	for (size_t i = 0; i < kept->count; i++)
		JS_FreeValueRT(rt, kept->targets[i]);
	js_free_rt(rt, kept->targets);
	js_free_rt(rt, kept);
}

static const struct weft_job_ops release_ops;

static void release_if_last(union weft_word a, union weft_word b, union weft_word c)
{
	if (!weft_jobs_pending() || weft_job_enqueue((struct weft_job){ &release_ops, { a } }))
		release(a, b, c);
}

static const struct weft_job_ops release_ops = { release_if_last, release };

static struct kept *kept_in_scope(JSContext *ctx)
{
	struct js_heap *heap = js_heap_of(ctx);
	struct kept *kept;

	weft_list_for_each(kept, &heap->kept, link) {
		if (kept->scope == weft_scope_top->id)
			return kept;
	}
	kept = js_malloc(ctx, sizeof(*kept));
	if (!kept)
		return NULL;
	*kept = (struct kept){ .heap = heap, .scope = weft_scope_top->id, .stamp = ++heap->stamps };
	if (weft_job_enqueue((struct weft_job){ &release_ops, { { .ptr = kept } } })) {
		js_free(ctx, kept);
		JS_ThrowOutOfMemory(ctx);
		return NULL;
	}
	weft_list_add_tail(&kept->link, &heap->kept);
	return kept;
}

/* @stamp says where this WeakRef's target already is, so that a loop of deref() takes no memory. */
int js_keep_target(JSContext *ctx, JSValueConst target, uint64_t *stamp)
{
	struct kept *kept = kept_in_scope(ctx);

	if (!kept)
		return -1;
	if (*stamp == kept->stamp)
		return 0;
	if (kept->count == kept->room) {
		size_t room = kept->room * 2 + 4;
		JSValue *targets = js_realloc(ctx, kept->targets, room * sizeof(*targets));

		if (!targets)
			return -1;
		kept->targets = targets;
		kept->room = room;
	}
	kept->targets[kept->count++] = JS_DupValue(ctx, target);
	*stamp = kept->stamp;
	return 0;
}
