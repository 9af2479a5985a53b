/* The targets that WeakRefs keep alive until their scope's checkpoint is over. */
#include "js/internal.h"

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

static void release(const struct weft_job *job)
{
	struct kept *kept = job->data[0].ptr;
	JSRuntime *rt = kept->heap->rt;

	weft_list_del(&kept->link);
	for (size_t i = 0; i < kept->count; i++)
		JS_FreeValueRT(rt, kept->targets[i]);
	js_free_rt(rt, kept->targets);
	js_free_rt(rt, kept);
}

static void release_if_last(const struct weft_job *job)
{
	if (!weft_jobs_pending() || weft_job_enqueue(*job))
		release(job);
}

static struct kept *kept_in_scope(JSContext *ctx)
{
	static const struct weft_job_ops ops = { release_if_last, release };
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
	if (weft_job_enqueue((struct weft_job){ &ops, { { .ptr = kept } } })) {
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
