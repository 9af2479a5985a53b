/*
 * Circular, doubly linked, intrusive lists. A list belongs to one thread.
 *
 * A node that is on no list points at itself, so removing it again is harmless.
 */
#ifndef WEFT_LIST_H
#define WEFT_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define weft_container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

struct weft_list {
	struct weft_list *next, *prev;
};

static inline void weft_list_init(struct weft_list *list)
{
	list->next = list;
	list->prev = list;
}

/* True for a head with no nodes, and for a node that is on no list. */
static inline bool weft_list_empty(const struct weft_list *list)
{
	return list->next == list;
}

static inline void weft_list_add_tail(struct weft_list *node, struct weft_list *head)
{
	node->next = head;
	node->prev = head->prev;
	head->prev->next = node;
	head->prev = node;
}

static inline void weft_list_add(struct weft_list *node, struct weft_list *head)
{
	weft_list_add_tail(node, head->next);
}

static inline void weft_list_del(struct weft_list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	weft_list_init(node);
}

/* Moves every node of @from to the end of @to. */
static inline void weft_list_splice_tail(struct weft_list *from, struct weft_list *to)
{
	if (weft_list_empty(from))
		return;
	from->next->prev = to->prev;
	to->prev->next = from->next;
	from->prev->next = to;
	to->prev = from->prev;
	weft_list_init(from);
}

#define weft_list_first(head, type, member) weft_container_of((head)->next, type, member)

#define weft_list_next(pos, member) \
	weft_container_of((pos)->member.next, __typeof__(*(pos)), member)

#define weft_list_for_each(pos, head, member)                                        \
	for ((pos) = weft_list_first(head, __typeof__(*(pos)), member);              \
	     (char *)(pos) + offsetof(__typeof__(*(pos)), member) != (char *)(head); \
	     (pos) = weft_list_next(pos, member))

/* The body may remove @pos, but no other node. */
#define weft_list_for_each_safe(pos, tmp, head, member)                                \
	for ((pos) = weft_list_first(head, __typeof__(*(pos)), member);                \
	     (char *)(pos) + offsetof(__typeof__(*(pos)), member) != (char *)(head) && \
	     ((tmp) = weft_list_next(pos, member), true);                              \
	     (pos) = (tmp))

#endif
