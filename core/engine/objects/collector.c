/*
 * The cycle collector. It takes from each count the references that come from the objects it looks
 * at. What still has a count is held from outside, and so is all that it leads to; the rest is garbage.
 *
 * Most collections look only at young objects, so a reference from an old one counts as from outside.
 * A collection allocates nothing, since it is needed most when memory is short.
 */

#define JS_GC_FIRST_AT ((size_t)192 * 1024)
#define JS_GC_MIN_YOUNG_SIZE ((size_t)96 * 1024)
#define JS_GC_BUSY_YOUNG_SIZE ((size_t)384 * 1024)
#define JS_GC_YOUNG_STEP ((size_t)8 * 1024)
#define JS_GC_STACK_SIZE 256

/**
 * struct js_collection
 * @states:  those of the objects that it looks at
 * @arenas:  those that have such objects
 * @to_scan: while tracing, the arenas that may have objects which are held but not yet traced
 * @count:   how many objects it looks at
 * @reached: how many of them are not garbage
 * @stack:   reached objects whose children are yet to be visited
 */
struct js_collection {
	unsigned int states, depth;
	struct list_head arenas, to_scan;
	size_t count, reached;
	JSGCObjectHeader *stack[JS_GC_STACK_SIZE];
};

static void js_init_collector(JSRuntime *rt)
{
	rt->collector.next_at = JS_GC_FIRST_AT;
	rt->collector.full_at = 2 * JS_GC_FIRST_AT;
	rt->collector.young_size = rt->collector.least_young_size = JS_GC_MIN_YOUNG_SIZE;
}

/* A full collection is due when the heap has passed @size. */
void JS_SetGCThreshold(JSRuntime *rt, size_t size)
{
	rt->collector.next_at = rt->collector.full_at = size;
}

static inline void add_gc_object(JSRuntime *rt, JSGCObjectHeader *header, int type)
{
	js_block_of(header)->gc_type = type;
	js_block_of(header)->gc_state = JS_GC_YOUNG;
	if (unlikely(!js_arena_of(header)->is_young))
		js_make_arena_young(rt, js_arena_of(header));
}

static inline void remove_gc_object(JSGCObjectHeader *header)
{
	js_block_of(header)->gc_state = JS_GC_UNTRACKED;
}

static inline bool js_is_garbage(const void *tracked)
{
	return js_block_of(tracked)->gc_state & (JS_GC_SUSPECT | JS_GC_ZOMBIE);
}

static JS_ALWAYS_INLINE void js_mark_value(JSRuntime *rt, JSValueConst value, JS_MarkFunc *mark)
{
	if ((uint16_t)JS_VALUE_GET_TAG(value) >= (uint16_t)JS_TAG_FUNCTION_BYTECODE)
		mark(rt, JS_VALUE_GET_PTR(value));
}

_Static_assert(JS_TAG_FUNCTION_BYTECODE == -2 && JS_TAG_OBJECT == -1, "the tags that are tracked");

void JS_MarkValue(JSRuntime *rt, JSValueConst value, JS_MarkFunc *mark)
{
	js_mark_value(rt, value, mark);
}

static no_inline void js_mark_special_property(JSRuntime *rt, JSProperty *property, int flags,
					       JS_MarkFunc *mark)
{
	JSContext *realm;

	switch (flags & JS_PROP_TMASK) {
	case JS_PROP_GETSET:
		if (property->u.getset->getter)
			mark(rt, &property->u.getset->getter->header);
		if (property->u.getset->setter)
			mark(rt, &property->u.getset->setter->header);
		break;
	case JS_PROP_VARREF:
		mark(rt, &property->u.var_ref->header);
		break;
	default:
		realm = js_read_lazy_property(rt, property).realm;
		if (realm)
			mark(rt, &realm->header);
	}
}

/* @mark ignores what is not tracked. A deleted property is a plain undefined. */
static JS_ALWAYS_INLINE void js_mark_object(JSRuntime *rt, JSObject *object, JS_MarkFunc *mark)
{
	JSShapeProperty *key = get_shape_prop(object->shape);
	JSProperty *property = object->prop, *end = property + object->shape->prop_count;

	mark(rt, &object->shape->header);
	for (; property != end; property++, key++) {
		if (unlikely(key->flags & JS_PROP_TMASK))
			js_mark_special_property(rt, property, key->flags, mark);
		else
			js_mark_value(rt, property->u.value, mark);
	}
	if (unlikely(object->has_weak_records))
		js_mark_weak_values(rt, object, mark);
	if (object->class_id == JS_CLASS_ARRAY) {
		JSValue *value = object->u.array.u.values;

		for (uint32_t left = object->u.array.count; left; left--)
			js_mark_value(rt, *value++, mark);
	} else if (object->class_id != JS_CLASS_OBJECT) {
		JSClassGCMark *mark_class = rt->class_array[object->class_id].gc_mark;

		if (mark_class)
			mark_class(rt, JS_MKPTR(JS_TAG_OBJECT, object), mark);
	}
}

static inline JSGCObjectHeader *js_header_in(struct js_block *block)
{
	return (JSGCObjectHeader *)(block + 1);
}

static inline struct js_arena *js_arena_at(struct list_head *link)
{
	return list_entry(link, struct js_arena, link);
}

static inline void js_subtract_reference(JSRuntime *rt, JSGCObjectHeader *child)
{
	if (js_block_of(child)->gc_state & rt->collector.run->states) {
		assert(JS_REF_COUNT(child) > 0);
		JS_REF_COUNT(child)--;
	}
}

static inline void js_restore_reference(JSRuntime *rt, JSGCObjectHeader *child)
{
	if (js_block_of(child)->gc_state & (JS_GC_SUSPECT | JS_GC_REACHED))
		JS_REF_COUNT(child)++;
}

/* When the stack is full the child is left to a scan of its arena, which sees that it has a count. */
static inline void js_reach_child(JSRuntime *rt, JSGCObjectHeader *child)
{
	struct js_collection *run = rt->collector.run;

	js_restore_reference(rt, child);
	if (js_block_of(child)->gc_state != JS_GC_SUSPECT)
		return;
	if (likely(run->depth < JS_GC_STACK_SIZE)) {
		js_block_of(child)->gc_state = JS_GC_REACHED;
		run->stack[run->depth++] = child;
	} else {
		js_move_arena(js_arena_of(child), &run->to_scan, false);
	}
}

static void js_subtract_inner_references(JSRuntime *rt, struct js_collection *run)
{
	struct list_head *link, *next;
	unsigned int states = run->states;

	list_for_each_safe(link, next, &run->to_scan) {
		struct js_arena *arena = js_arena_at(link);
		size_t count = 0;

		js_for_each_block(block, arena) {
			if (!(block->gc_state & states))
				continue;
			block->gc_state = JS_GC_SUSPECT;
			mark_children(rt, js_header_in(block), js_subtract_reference);
			count++;
		}
		run->count += count;
		arena->is_young = false;
		if (!count)
			js_settle_arena(rt, arena);
	}
}

static void js_trace_from(JSRuntime *rt, struct js_collection *run, struct js_block *root)
{
	root->gc_state = JS_GC_REACHED;
	run->stack[run->depth++] = js_header_in(root);
	while (run->depth) {
		run->reached++;
		mark_children(rt, run->stack[--run->depth], js_reach_child);
	}
}

static void js_trace_held_objects(JSRuntime *rt, struct js_collection *run)
{
	while (!list_empty(&run->to_scan)) {
		struct js_arena *arena = js_arena_at(run->to_scan.next);

		js_move_arena(arena, &run->arenas, false);
		js_for_each_block(block, arena) {
			if (block->gc_state == JS_GC_SUSPECT && block->ref_count)
				js_trace_from(rt, run, block);
		}
	}
}

/* Garbage is freed by the usual steps, which expect the true counts. */
static void js_restore_garbage_references(JSRuntime *rt, struct js_collection *run)
{
	struct list_head *link;

	list_for_each(link, &run->arenas) {
		js_for_each_block(block, js_arena_at(link)) {
			if (block->gc_state == JS_GC_SUSPECT)
				mark_children(rt, js_header_in(block), js_restore_reference);
		}
	}
}

/* Every cycle has an object or a function's code in it, so the other kinds go by their counts. */
static void js_sweep(JSRuntime *rt, struct js_collection *run)
{
	rt->gc_phase = JS_GC_PHASE_REMOVE_CYCLES;
	while (!list_empty(&run->arenas)) {
		struct js_arena *arena = js_arena_at(run->arenas.next);

		js_for_each_block(block, arena) {
			if (!(block->gc_state & (JS_GC_SUSPECT | JS_GC_REACHED)))
				continue;
			if (block->gc_state == JS_GC_SUSPECT &&
			    (block->gc_type == JS_GC_OBJ_TYPE_JS_OBJECT ||
			     block->gc_type == JS_GC_OBJ_TYPE_FUNCTION_BYTECODE))
				js_free_garbage(rt, js_header_in(block));
			else
				block->gc_state = JS_GC_OLD;
		}
		js_move_arena(arena, &run->to_scan, false);
	}
	rt->gc_phase = JS_GC_PHASE_NONE;
}

/* While little of what is made turns out to be in cycles, collections become rarer. */
static void js_plan_next_collection(JSRuntime *rt, const struct js_collection *run)
{
	struct js_collector *collector = &rt->collector;
	size_t in_use = rt->heap.in_use;
	bool was_worthwhile = run->count - run->reached > run->count / 8;

	if (was_worthwhile && collector->least_young_size < JS_GC_BUSY_YOUNG_SIZE)
		collector->least_young_size += JS_GC_YOUNG_STEP;
	collector->young_size =
		was_worthwhile ? 0 : min_int64(collector->young_size * 2, in_use / 2);
	collector->young_size = max_int64(collector->young_size, collector->least_young_size);
	collector->next_at = in_use + collector->young_size;
	if (run->states & JS_GC_OLD)
		collector->full_at = in_use + in_use / 2 + 3 * collector->least_young_size;
}

static void js_collect(JSRuntime *rt, bool is_full)
{
	struct js_collection run;

	run.states = JS_GC_YOUNG | JS_GC_SUSPECT | (is_full ? JS_GC_OLD : 0);
	run.depth = run.count = run.reached = 0;
	init_list_head(&run.arenas);
	init_list_head(&run.to_scan);
	rt->collector.run = &run;

	js_pin_arenas(rt, &run.to_scan, is_full);
	js_subtract_inner_references(rt, &run);
	js_trace_held_objects(rt, &run);
	if (run.reached != run.count)
		js_restore_garbage_references(rt, &run);
	js_sweep(rt, &run);
	while (!list_empty(&run.to_scan))
		js_settle_arena(rt, js_arena_at(run.to_scan.next));

	rt->collector.run = NULL;
	js_plan_next_collection(rt, &run);
}

/* The caches let go of their shapes meanwhile, so that they keep no garbage alive. */
void JS_RunGC(JSRuntime *rt)
{
	if (rt->gc_phase != JS_GC_PHASE_NONE)
		return;
	clear_transitions(rt);
	js_release_guarded_shapes(rt);
	js_collect(rt, true);
	js_hold_guarded_shapes(rt);
	js_free_spare_arenas(rt);
}

static no_inline void js_collect_now(JSRuntime *rt)
{
	if (rt->heap.in_use > rt->collector.full_at)
		JS_RunGC(rt);
	else if (rt->gc_phase == JS_GC_PHASE_NONE)
		js_collect(rt, false);
}

static JS_ALWAYS_INLINE void js_collect_if_due(JSRuntime *rt)
{
	if (unlikely(rt->heap.in_use > rt->collector.next_at))
		js_collect_now(rt);
}

static bool js_report_leaks(JSRuntime *rt)
{
	struct list_head arenas;
	size_t count = 0;

	init_list_head(&arenas);
	js_pin_arenas(rt, &arenas, true);
	while (!list_empty(&arenas)) {
		js_for_each_block(block, js_arena_at(arenas.next)) {
			if (block->gc_state && count++ < 20 && !js_is_garbage(block + 1))
				JS_DumpGCObject(rt, js_header_in(block));
		}
		js_settle_arena(rt, js_arena_at(arenas.next));
	}
	return count;
}
