/* Shape ids: giving them out, and taking them back when a shape or a prototype changes. */

/* Past either of these room is made; see js_make_room_for_guards(). */
#define JS_GUARDS_MAX 16384
#define JS_GUARDS_MAX_HELD (2 << 20)
/* An object with more prototypes gets no id. This bounds the recursion here. */
#define JS_GUARD_MAX_DEPTH 32

static force_inline bool js_has_id(const JSShape *sh)
{
	return sh->id >= JS_ID_SERIAL(2);
}

static force_inline JSGuard *js_guard_of(JSRuntime *rt, const JSShape *sh)
{
	return &rt->guards.table[JS_ID_INDEX(sh->id)];
}

static force_inline JSShape *js_shape_of_id(JSRuntime *rt, uint64_t id)
{
	const JSGuard *guard = &rt->guards.table[JS_ID_INDEX(id)];

	return guard->id == id ? guard->shape : NULL;
}

static force_inline bool js_has_hooks(JSRuntime *rt, JSClassID class_id)
{
	return class_id != JS_CLASS_OBJECT && rt->class_array[class_id].exotic &&
	       class_id != JS_CLASS_STRING && class_id != JS_CLASS_ARGUMENTS &&
	       class_id != JS_CLASS_MAPPED_ARGUMENTS;
}

/* Frees nothing, as the caller is in the middle of changing an object. */
static void js_revoke_id(JSGuard *table, int index)
{
	JSGuard *guard = &table[index];

	while (guard->heirs)
		js_revoke_id(table, guard->heirs);
	if (guard->previous) {
		JSGuard *previous = &table[guard->previous];

		if (previous->heirs == index)
			previous->heirs = guard->next;
		else
			previous->next = guard->next;
		if (guard->next)
			table[guard->next].previous = guard->previous;
	}
	guard->next = guard->previous = 0;
	guard->id = guard->shape->id = JS_NO_ID + index;
}

static no_inline void js_free_guard(JSRuntime *rt, JSShape *sh)
{
	int index = JS_ID_INDEX(sh->id);
	JSGuard *guard = js_guard_of(rt, sh);

	js_revoke_id(rt->guards.table, index);
	sh->id = JS_NO_ID;
	guard->id = 0;
	guard->shape = NULL;
	guard->next = rt->guards.first_free;
	rt->guards.first_free = index;
}

static force_inline void js_drop_guard(JSRuntime *rt, JSShape *sh)
{
	if (unlikely(JS_ID_INDEX(sh->id)))
		js_free_guard(rt, sh);
}

static void js_hold_shape(JSRuntime *rt, JSShape *sh)
{
	if (!sh->is_hashed)
		return;
	js_dup_shape(sh);
	rt->guards.held_size += get_shape_size(sh->prop_hash_mask + 1, sh->prop_size);
}

static void js_release_guarded_shapes(JSRuntime *rt)
{
	for (int i = 1; i < rt->guards.size; i++) {
		JSGuard *guard = &rt->guards.table[i];
		JSObject *keys = guard->keys;

		guard->keys = NULL;
		if (keys)
			JS_FreeValueRT(rt, JS_MKPTR(JS_TAG_OBJECT, keys));
		if (guard->shape && guard->shape->is_hashed && !guard->is_kept)
			js_free_shape(rt, guard->shape);
	}
	rt->guards.held_size = 0;
}

static void js_mark_kept_shapes(JSRuntime *rt, JS_MarkFunc *mark)
{
	for (int i = 1; i < rt->guards.size; i++) {
		if (rt->guards.table[i].is_kept)
			mark(rt, &rt->guards.table[i].shape->header);
	}
}

static void js_stop_keeping(JSRuntime *rt, JSGuard *guard)
{
	guard->is_kept = false;
	js_free_shape(rt, guard->shape);
}

static void js_release_orphaned_shapes(JSRuntime *rt)
{
	for (int i = 1; i < rt->guards.size; i++) {
		JSGuard *guard = &rt->guards.table[i];

		if (guard->is_kept && guard->shape->proto && js_is_garbage(guard->shape->proto))
			js_stop_keeping(rt, guard);
	}
}

/* The shapes must have been released. */
static void js_drop_all_guards(JSRuntime *rt)
{
	for (int i = 1; i < rt->guards.size; i++) {
		if (rt->guards.table[i].is_kept)
			js_stop_keeping(rt, &rt->guards.table[i]);
		if (rt->guards.table[i].shape)
			js_free_guard(rt, rt->guards.table[i].shape);
	}
}

static void js_hold_guarded_shapes(JSRuntime *rt)
{
	if (rt->in_free) {
		js_drop_all_guards(rt);
		js_free_rt(rt, rt->guards.table);
		rt->guards = (JSGuards){ 0 };
	}
	for (int i = 1; i < rt->guards.size; i++) {
		const JSGuard *guard = &rt->guards.table[i];

		if (!guard->shape)
			continue;
		js_hold_shape(rt, guard->shape);
		if (guard->is_kept)
			JS_REF_COUNT(guard->shape)--; /* it was not released */
	}
}

/* The table never shrinks, so the index in any old id is within it. */
static bool js_grow_guards(JSRuntime *rt)
{
	JSGuards *guards = &rt->guards;
	int size = max_int(guards->size * 2, 32);
	JSGuard *table;

	if (size > JS_GUARDS_MAX)
		return false;
	table = js_realloc_rt(rt, guards->table, size * sizeof(*table));
	if (!table)
		return false;
	for (int i = guards->size; i < size; i++)
		table[i] = (JSGuard){ .next = i + 1 < size ? i + 1 : 0 };
	guards->first_free = max_int(guards->size, 1);
	guards->table = table;
	guards->size = size;
	return true;
}

/* Gives @p a shape of its own, if it has not got one. */
static bool js_unshare_shape(JSRuntime *rt, JSObject *p)
{
	JSShape *sh = p->shape, *copy;

	if (!sh->is_hashed)
		return true;
	copy = js_clone_shape(rt, sh);
	if (!copy)
		return false;
	p->shape = copy;
	js_free_shape(rt, sh);
	return true;
}

static bool js_give_id(JSRuntime *rt, JSShape *sh, int depth_left)
{
	JSGuards *guards = &rt->guards;
	int index = JS_ID_INDEX(sh->id), parent = 0;
	JSGuard *guard;

	if (js_has_id(sh))
		return js_guard_of(rt, sh)->depth <= depth_left;
	if (sh->proto) {
		if (!depth_left || !js_unshare_shape(rt, sh->proto) ||
		    !js_give_id(rt, sh->proto->shape, depth_left - 1))
			return false;
		parent = JS_ID_INDEX(sh->proto->shape->id);
	}
	if (!index) {
		if (!guards->first_free && !js_grow_guards(rt))
			return false;
		index = guards->first_free;
		guards->first_free = guards->table[index].next;
		js_hold_shape(rt, sh);
	}
	guard = &guards->table[index];
	*guard = (JSGuard){ .shape = sh, .keys = guard->keys, .previous = parent };
	guard->id = sh->id = JS_ID_SERIAL(2 + guards->serial++) + index;
	if (parent) {
		guard->depth = guards->table[parent].depth + 1;
		guard->next = guards->table[parent].heirs;
		guards->table[parent].heirs = index;
		if (guard->next)
			guards->table[guard->next].previous = index;
	}
	return true;
}

static bool js_keep_shape(JSRuntime *rt, JSShape *sh)
{
	if (!js_give_id(rt, sh, JS_GUARD_MAX_DEPTH))
		return false;
	js_guard_of(rt, sh)->is_kept = sh->is_hashed;
	return true;
}

/*
 * First the shapes that only their guards hold are let go, so that those in use keep their ids. If
 * that frees too little to pay for the search, all ids are taken back and the caches learn again.
 */
static no_inline void js_make_room_for_guards(JSRuntime *rt)
{
	int count = 0;

	js_release_guarded_shapes(rt);
	js_hold_guarded_shapes(rt);
	for (int i = 1; i < rt->guards.size; i++)
		count += rt->guards.table[i].shape != NULL;
	if (count > JS_GUARDS_MAX / 4 * 3 || rt->guards.held_size > JS_GUARDS_MAX_HELD / 4 * 3) {
		js_release_guarded_shapes(rt);
		js_drop_all_guards(rt);
	}
}

static no_inline uint64_t js_guard_object(JSRuntime *rt, JSObject *p)
{
	JSGuards *guards = &rt->guards;

	if (js_has_id(p->shape))
		return p->shape->id;
	/* A finalizer may come here while the shapes are not held. */
	if (rt->gc_phase != JS_GC_PHASE_NONE || rt->in_free)
		return 0;
	if (guards->held_size > JS_GUARDS_MAX_HELD ||
	    (guards->size == JS_GUARDS_MAX && !guards->first_free))
		js_make_room_for_guards(rt);
	return js_give_id(rt, p->shape, JS_GUARD_MAX_DEPTH) ? p->shape->id : 0;
}

/*
 * The odds fall as the price rises: a held shape is copied for the next property that is added, and
 * keeps its prototype alive. They are drawn, as a shape may be made and freed again between two
 * uses, and a counter in it would never rise.
 */
static force_inline bool js_is_worth_an_id(JSRuntime *rt, const JSShape *sh)
{
	uint64_t odds = 4 + sh->prop_count + (sh->proto && !js_has_id(sh->proto->shape) ? 28 : 0);

	rt->guards.dice = rt->guards.dice * 1664525 + 1013904223;
	return !(rt->guards.dice * odds >> 32);
}

static force_inline uint64_t js_guard_if_common(JSRuntime *rt, JSObject *p)
{
	if (js_has_id(p->shape))
		return p->shape->id;
	return js_is_worth_an_id(rt, p->shape) ? js_guard_object(rt, p) : 0;
}
