/* The lists of young and old objects. */

/* move all of 'from' to the end of 'to' */
static void js_list_move(struct list_head *from, struct list_head *to)
{
	if (list_empty(from))
		return;
	from->next->prev = to->prev;
	to->prev->next = from->next;
	from->prev->next = to;
	to->prev = from->prev;
	init_list_head(from);
}

void JS_RunGC(JSRuntime *rt)
{
	struct list_head *el;

	clear_transitions(rt);
	js_release_guarded_shapes(rt);
	js_list_move(&rt->gc_old_list, &rt->gc_obj_list);
	list_for_each(el, &rt->gc_obj_list)
		js_rc(list_entry(el, JSGCObjectHeader, link))->is_old = false;
	js_collect_young(rt);
	js_hold_guarded_shapes(rt);
	rt->full_gc_threshold = js_heap_size(rt) + js_heap_size(rt) / 2 + 3 * JS_GC_YOUNG_SIZE;
	js_flush_block_cache(rt);
}
