/*
 * Browsing context groups: which window agent serves a page.
 *
 * A group and its slots are for one thread at a time.
 */
#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/agent.h>
#include <weft/site.h>

enum weft_coop {
	WEFT_COOP_UNSAFE_NONE,
	WEFT_COOP_SAME_ORIGIN_ALLOW_POPUPS,
	WEFT_COOP_SAME_ORIGIN,
};

/**
 * struct weft_window_slot - one key of a group; it lasts as long as the group
 * @cluster: for &weft_agent_config.cluster
 * @agent:   NULL at first; whoever makes or ends the window agent for this key sets it
 */
struct weft_window_slot {
	struct weft_list link;
	char key[WEFT_KEY_SIZE];
	bool origin_keyed;
	struct weft_cluster cluster;
	struct weft_agent *agent;
};

struct weft_group;

/**
 * struct weft_page - its user sets the first group of fields, and weft_page_open() the second
 * @coop:                 its Cross-Origin-Opener-Policy
 * @coep:                 its Cross-Origin-Embedder-Policy is require-corp or credentialless
 * @origin_agent_cluster: it has that header. All three count only in a secure context.
 */
struct weft_page {
	struct weft_origin origin;
	enum weft_coop coop;
	bool coep, origin_agent_cluster;

	struct weft_group *group;
	struct weft_window_slot *slot;
	bool secure, has_cross_site_ancestor;
};

/**
 * weft_page_open() - find a top-level page's group and slot
 * @opener: an open page, or NULL for noopener
 *
 * Return: 0, or -ENOMEM.
 */
int weft_page_open(struct weft_page *page, const struct weft_page *opener);

/** weft_page_open_frame() - the same for a page inside @parent, whose group it always joins */
int weft_page_open_frame(struct weft_page *page, const struct weft_page *parent);

/** weft_page_close() - leave the group, which goes with its last page */
void weft_page_close(struct weft_page *page);

/** weft_group_id() - a number that no other group has */
uint64_t weft_group_id(const struct weft_group *group);

#endif
