/* Joins the two ends of a message channel, and sends from one to the other. */
#include "web/messaging/channel.h"

#include <stdlib.h>

struct web_end *web_channel_new(void)
{
	struct web_end *ends = calloc(2, sizeof(*ends));

	if (!ends)
		return NULL;
	ends[0].peer = &ends[1];
	ends[1].peer = &ends[0];
	ends[0].open_ends = 2;
	return ends;
}

/* An end that is sent to itself could never be received, and would never be freed. */
static bool carries(const struct web_clone *clone, const struct web_end *end)
{
	for (size_t i = 0; i < clone->transferred; i++)
		if (web_attachment(clone, i)->ptr == end)
			return true;
	return false;
}

void web_end_send(struct web_end *end, struct web_clone *clone)
{
	/* One that slips past a close waits for the second close. */
	if (__atomic_load_n(&end->inbox.finished, __ATOMIC_RELAXED) || carries(clone, end->peer))
		web_clone_free(clone);
	else
		web_inbox_push(&end->peer->inbox, clone);
}

struct web_clone *web_end_abandon(struct web_end *end, struct web_clone *list)
{
	struct web_end *ends = min(end, end->peer);

	web_inbox_stop(&end->inbox);
	web_inbox_finish(&end->peer->inbox);
	list = web_inbox_drain(&end->inbox, list);
	/* The last to leave sees all that the other did. */
	if (__atomic_sub_fetch(&ends->open_ends, 1, __ATOMIC_ACQ_REL))
		return list;
	list = web_inbox_drain(&ends[0].inbox, web_inbox_drain(&ends[1].inbox, list));
	free(ends);
	return list;
}

void web_end_close(struct web_end *end)
{
	if (end)
		web_clones_free(web_end_abandon(end, NULL));
}
