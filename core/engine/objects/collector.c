/*
 * The cycle collector. It counts the references that the objects it looks at make to each other. What
 * has more references than those is held from outside, and so is all that it leads to; the rest is
 * garbage.
 *
 * Most collections look only at young objects, so a reference from an old one counts as from outside.
 * A collection allocates nothing, since it is needed most when memory is short. So it counts by
 * adding to js_block.offset, whose true value follows from the block's place in its arena.
 */

#define JS_GC_FIRST_AT ((size_t)192 * 1024)
#define JS_GC_MIN_YOUNG_SIZE ((size_t)96 * 1024)
#define JS_GC_BUSY_YOUNG_SIZE ((size_t)384 * 1024)
#define JS_GC_MAX_YOUNG_SIZE ((size_t)1536 * 1024)
#define JS_GC_YOUNG_STEP ((size_t)8 * 1024)
/* How many young collections there should be between two full ones. */
#define JS_GC_FEW_YOUNG_RUNS 16
#define JS_GC_MANY_YOUNG_RUNS 64
#define JS_GC_STACK_SIZE 256

/* An offset wraps around after this many references, which take 512 KiB. */
#define JS_GC_WRAP (UINT16_MAX + 1)
/* Any further object whose offset wraps is taken to be held. */
#define JS_GC_MAX_WRAPPED 1024

/**
 * struct js_collection
 * @arenas:  those that have objects to look at
 * @to_scan: while tracing, the arenas that may have objects which are held but not yet traced
 * @count:   how many objects it looks at
 * @reached: how many of them are not garbage
 * @stack:   reached objects whose children are yet to be visited
 * @wrapped: the blocks whose reference counts are lowered by what their offsets could not count
 * @found:   see js_find_blocks()
 */
struct js_collection {
	unsigned int depth, wrapped_count;
	struct list_head arenas, to_scan;
	size_t count, reached;
	struct js_block *found[UINT8_MAX];
	JSGCObjectHeader *stack[JS_GC_STACK_SIZE];
	struct {
		struct js_block *block;
		int ref_count;
	} wrapped[JS_GC_MAX_WRAPPED];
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

static void js_mark_special_property(JSRuntime *rt, JSProperty *property, int flags,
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

static no_inline void js_mark_properties(JSRuntime *rt, JSObject *object, JS_MarkFunc *mark)
{
	const JSShapeProperty *keys = get_shape_prop(object->shape);

	for (int i = 0; i < object->shape->prop_count; i++) {
		if (keys[i].flags & JS_PROP_TMASK)
			js_mark_special_property(rt, &object->prop[i], keys[i].flags, mark);
		else
			js_mark_value(rt, object->prop[i].u.value, mark);
	}
}

/* @mark ignores what is not tracked. A deleted property is a plain undefined. */
static JS_ALWAYS_INLINE void js_mark_object(JSRuntime *rt, JSObject *object, JS_MarkFunc *mark)
{
	JSShape *shape = object->shape;
	JSProperty *property = object->prop, *end = property + shape->prop_count;

	mark(rt, &shape->header);
	if (unlikely(shape->has_special)) {
		js_mark_properties(rt, object, mark);
	} else {
		for (; property != end; property++)
			js_mark_value(rt, property->u.value, mark);
	}
	if (unlikely(object->has_weak_records))
		js_mark_weak_values(rt, object, mark);
	if (object->class_id == JS_CLASS_ARRAY) {
		JSValue *value = object->u.array.u.values;

		for (uint32_t left = object->u.array.count; left; left--)
			js_mark_value(rt, *value++, mark);
	} else if (object->class_id == JS_CLASS_BYTECODE_FUNCTION) {
		js_mark_closure(rt, object, mark);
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

/*
 * Lists in @run->found the blocks that are in one of @states. It has no branch to mispredict, so the
 * processor fetches the whole arena at once.
 */
static JS_ALWAYS_INLINE size_t js_find_blocks(struct js_collection *run, struct js_arena *arena,
					      unsigned int states)
{
	size_t count = 0;

	js_for_each_block(block, arena) {
		run->found[count] = block;
		count += (block->gc_state & states) != 0;
	}
	return count;
}

static no_inline void js_carry_wrap(struct js_collection *run, struct js_block *block)
{
	unsigned int i = 0;

	while (i < run->wrapped_count && run->wrapped[i].block != block)
		i++;
	if (i == JS_GC_MAX_WRAPPED)
		return;
	if (i == run->wrapped_count) {
		run->wrapped[i].block = block;
		run->wrapped[i].ref_count = block->ref_count;
		run->wrapped_count++;
	}
	block->ref_count -= JS_GC_WRAP;
}

static inline void js_count_reference(JSRuntime *rt, JSGCObjectHeader *child)
{
	struct js_block *block = js_block_of(child);

	if ((block->gc_state & rt->collector.states) && unlikely(!++block->offset))
		js_carry_wrap(rt->collector.run, block);
}

static no_inline void js_count_inner_references(JSRuntime *rt, struct js_collection *run)
{
	struct list_head *link, *next;

	list_for_each_safe(link, next, &run->arenas) {
		struct js_arena *arena = js_arena_at(link);
		size_t count = js_arena_is_empty(arena) ?
				       0 :
				       js_find_blocks(run, arena, rt->collector.states);

		for (size_t i = 0; i < count; i++) {
			run->found[i]->gc_state = JS_GC_SUSPECT;
			mark_children(rt, js_header_in(run->found[i]), js_count_reference);
		}
		run->count += count;
		arena->is_young = false;
		if (!count)
			js_settle_arena(rt, arena);
	}
}

/* It also puts the offsets and the reference counts right again. */
static no_inline void js_find_held_objects(struct js_collection *run)
{
	struct list_head *link, *next;

	list_for_each_safe(link, next, &run->arenas) {
		struct js_arena *arena = js_arena_at(link);
		bool has_held = false;

		js_for_each_block(block, arena) {
			int offset = (int)((char *)(block + 1) - (char *)arena);
			int from_outside = block->ref_count - (block->offset - offset);

			assert(from_outside >= 0 || block->gc_state != JS_GC_SUSPECT);
			block->offset = offset;
			/* One test, as each of the two alone is hard to predict. */
			if (unlikely((int64_t)from_outside * (block->gc_state & JS_GC_SUSPECT) !=
				     0)) {
				block->gc_state = JS_GC_HELD;
				has_held = true;
			}
		}
		if (has_held)
			js_move_arena(arena, &run->to_scan, false);
	}
	for (unsigned int i = 0; i < run->wrapped_count; i++)
		run->wrapped[i].block->ref_count = run->wrapped[i].ref_count;
}

/* When the stack is full the child is left to a scan of its arena. */
static inline void js_reach_child(JSRuntime *rt, JSGCObjectHeader *child)
{
	struct js_collection *run;

	if (js_block_of(child)->gc_state != JS_GC_SUSPECT)
		return;
	run = rt->collector.run;
	if (likely(run->depth < JS_GC_STACK_SIZE)) {
		js_block_of(child)->gc_state = JS_GC_OLD;
		run->stack[run->depth++] = child;
	} else {
		js_block_of(child)->gc_state = JS_GC_HELD;
		js_move_arena(js_arena_of(child), &run->to_scan, false);
	}
}

static void js_trace_from(JSRuntime *rt, struct js_collection *run, struct js_block *root)
{
	root->gc_state = JS_GC_OLD;
	run->stack[run->depth++] = js_header_in(root);
	while (run->depth) {
		run->reached++;
		mark_children(rt, run->stack[--run->depth], js_reach_child);
	}
}

static no_inline void js_trace_held_objects(JSRuntime *rt, struct js_collection *run)
{
	while (!list_empty(&run->to_scan)) {
		struct js_arena *arena = js_arena_at(run->to_scan.next);

		js_move_arena(arena, &run->arenas, false);
		js_for_each_block(block, arena) {
			if (block->gc_state == JS_GC_HELD)
				js_trace_from(rt, run, block);
		}
	}
}

/* Every cycle has an object or a function's code in it, so the other kinds go by their counts. */
static no_inline void js_sweep(JSRuntime *rt, struct js_collection *run)
{
	struct list_head *link;

	rt->gc_phase = JS_GC_PHASE_REMOVE_CYCLES;
	if (rt->collector.states & JS_GC_OLD) {
		js_release_orphaned_shapes(rt);
		js_free_deferred(rt);
	}
	list_for_each(link, &run->arenas) {
		size_t count = js_find_blocks(run, js_arena_at(link), JS_GC_SUSPECT);

		for (size_t i = 0; i < count; i++) {
			struct js_block *block = run->found[i];

			/* It may have been freed since it was found. */
			if (block->gc_state != JS_GC_SUSPECT)
				continue;
			if (block->gc_type == JS_GC_OBJ_TYPE_JS_OBJECT ||
			    block->gc_type == JS_GC_OBJ_TYPE_FUNCTION_BYTECODE)
				js_free_garbage(rt, js_header_in(block));
			else
				block->gc_state = JS_GC_OLD;
		}
	}
	rt->gc_phase = JS_GC_PHASE_NONE;
}

/*
 * Full collections that come soon and find much mean that objects die just after they have become old,
 * as those of a large request do. Each is then visited several times, so the young get more room.
 */
static void js_fit_young_size(struct js_collector *collector, const struct js_collection *run)
{
	size_t size = collector->least_young_size;

	if (collector->young_runs && collector->young_runs < JS_GC_FEW_YOUNG_RUNS &&
	    run->count - run->reached > run->count / 4)
		size = min_int64(size + size / 2, JS_GC_MAX_YOUNG_SIZE);
	else if (collector->young_runs >= JS_GC_MANY_YOUNG_RUNS && size > JS_GC_BUSY_YOUNG_SIZE)
		size -= size / 4;
	collector->least_young_size = size;
	collector->young_runs = 0;
}

/* While little of what is made turns out to be in cycles, collections become rarer. */
static void js_plan_next_collection(JSRuntime *rt, const struct js_collection *run)
{
	struct js_collector *collector = &rt->collector;
	size_t in_use = rt->heap.in_use;
	bool was_worthwhile = run->count - run->reached > run->count / 8;

	if (collector->states & JS_GC_OLD)
		js_fit_young_size(collector, run);
	else if (collector->young_runs < JS_GC_MANY_YOUNG_RUNS)
		collector->young_runs++;
	if (was_worthwhile && collector->least_young_size < JS_GC_BUSY_YOUNG_SIZE)
		collector->least_young_size += JS_GC_YOUNG_STEP;
	collector->young_size =
		was_worthwhile ? 0 : min_int64(collector->young_size * 2, in_use / 2);
	collector->young_size = max_int64(collector->young_size, collector->least_young_size);
	collector->next_at = in_use + collector->young_size;
	if (collector->states & JS_GC_OLD)
		collector->full_at =
			in_use + in_use / 2 + collector->least_young_size +
			2 * min_int64(collector->least_young_size, JS_GC_BUSY_YOUNG_SIZE);
}

static void js_collect(JSRuntime *rt, bool is_full)
{
	struct js_collection run;

	run.depth = run.wrapped_count = 0;
	run.count = run.reached = 0;
	init_list_head(&run.arenas);
	init_list_head(&run.to_scan);
	rt->collector.states = JS_GC_YOUNG | JS_GC_SUSPECT | (is_full ? JS_GC_OLD : 0);
	rt->collector.run = &run;

	js_pin_arenas(rt, &run.arenas, is_full);
	js_count_inner_references(rt, &run);
	if (is_full)
		js_mark_kept_shapes(rt, js_count_reference);
	js_find_held_objects(&run);
	js_trace_held_objects(rt, &run);
	if (run.reached != run.count)
		js_sweep(rt, &run);
	while (!list_empty(&run.arenas))
		js_settle_arena(rt, js_arena_at(run.arenas.next));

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

static JS_ALWAYS_INLINE bool js_collection_is_due(JSRuntime *rt)
{
	return unlikely(rt->heap.in_use > rt->collector.next_at);
}

static JS_ALWAYS_INLINE void js_collect_if_due(JSRuntime *rt)
{
	if (js_collection_is_due(rt))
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
