/* Puts pages into browsing context groups, and finds the window agent of each. */
#include <errno.h>
#include <stdlib.h>
#include <weft/group.h>

#include "sched/internal.h"

struct weft_group {
	uint64_t id;
	unsigned int pages;
	bool isolated;
	struct weft_list slots, history;
};

/* An origin that the group has met keeps its first key for ever. */
struct first_key {
	struct weft_list link;
	char origin[WEFT_KEY_SIZE];
	struct weft_window_slot *slot;
};

uint64_t weft_group_id(const struct weft_group *group)
{
	return group->id;
}

static struct weft_window_slot *slot_for(struct weft_group *group, const struct weft_origin *origin,
					 bool origin_keyed)
{
	struct weft_window_slot *slot;
	char key[WEFT_KEY_SIZE];

	(origin_keyed ? weft_origin_key : weft_site_key)(origin, key);
	weft_list_for_each(slot, &group->slots, link) {
		if (slot->origin_keyed == origin_keyed && !strcmp(slot->key, key))
			return slot;
	}
	slot = calloc(1, sizeof(*slot));
	if (!slot)
		return NULL;
	memcpy(slot->key, key, strlen(key));
	slot->origin_keyed = origin_keyed;
	slot->cluster = weft_cluster_new(group->isolated);
	weft_list_add(&slot->link, &group->slots);
	return slot;
}

static struct weft_window_slot *find_slot(struct weft_group *group, const struct weft_page *page)
{
	bool asks = page->secure && page->origin_agent_cluster;
	char origin[WEFT_KEY_SIZE];
	struct weft_window_slot *slot;
	struct first_key *first;

	weft_origin_key(&page->origin, origin);
	weft_list_for_each(first, &group->history, link) {
		if (!strcmp(first->origin, origin))
			return first->slot;
	}
	slot = slot_for(group, &page->origin, group->isolated || asks || page->origin.opaque);
	first = slot ? calloc(1, sizeof(*first)) : NULL;
	if (!first)
		return NULL;
	memcpy(first->origin, origin, strlen(origin));
	first->slot = slot;
	weft_list_add(&first->link, &group->history);
	return slot;
}

static int join(struct weft_page *page, struct weft_group *group)
{
	page->group = group;
	group->pages++;
	page->slot = find_slot(group, page);
	if (page->slot)
		return 0;
	weft_page_close(page);
	return -ENOMEM;
}

static bool asks_for_isolation(const struct weft_page *page)
{
	return page->coop == WEFT_COOP_SAME_ORIGIN && page->coep;
}

/* HTML's "check if popup COOP values require a browsing context group switch", inverted. */
static bool stays_with_opener(const struct weft_page *page, const struct weft_page *opener)
{
	if (page->coop == WEFT_COOP_UNSAFE_NONE)
		return opener->coop != WEFT_COOP_SAME_ORIGIN;
	return page->coop == opener->coop &&
	       asks_for_isolation(page) == asks_for_isolation(opener) &&
	       weft_same_origin(&page->origin, &opener->origin);
}

int weft_page_open(struct weft_page *page, const struct weft_page *opener)
{
	struct weft_group *group;

	page->secure = weft_origin_is_trustworthy(&page->origin);
	page->has_cross_site_ancestor = false;
	if (!page->secure)
		page->coop = WEFT_COOP_UNSAFE_NONE;
	if (opener && stays_with_opener(page, opener))
		return join(page, opener->group);

	group = malloc(sizeof(*group));
	if (!group)
		return -ENOMEM;
	*group = (struct weft_group){ .id = weft_unique_number(),
				      .isolated = asks_for_isolation(page) };
	weft_list_init(&group->slots);
	weft_list_init(&group->history);
	return join(page, group);
}

int weft_page_open_frame(struct weft_page *page, const struct weft_page *parent)
{
	page->secure = parent->secure && weft_origin_is_trustworthy(&page->origin);
	page->has_cross_site_ancestor =
		parent->has_cross_site_ancestor || !weft_same_site(&page->origin, &parent->origin);
	/* What a frame opens goes by the policy of its top-level page. */
	page->coop = parent->coop;
	page->coep = parent->coep;
	return join(page, parent->group);
}

/* Each node begins with its link. */
static void free_all(struct weft_list *list)
{
	for (struct weft_list *node = list->next, *next; node != list; node = next) {
		next = node->next;
		free(node);
	}
}

void weft_page_close(struct weft_page *page)
{
	struct weft_group *group = page->group;

	page->group = NULL;
	page->slot = NULL;
	if (!group || --group->pages)
		return;
	free_all(&group->slots);
	free_all(&group->history);
	free(group);
}
