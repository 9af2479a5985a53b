/* Each owner's share of the name servers, so that its dead names hold up only itself. */
#include <errno.h>
#include <stdlib.h>

#include "net/resolver.h"

/* One owner's burst fits in a server's socket, and below the 150 questions that dnsmasq forwards. */
#define SHARE_LOOKUPS 64
#define SHARE_QUESTIONS 1024
/* With this many questions out, each share is a sixteenth, which leaves room for thousands more. */
#define CROWDED 4096
#define CROWDED_DIVISOR 16
/* c-ares has 65,536 query identifiers, and loops for ever if it runs out. */
#define MAX_QUESTIONS 32768

static bool has_room(const struct share *share)
{
	size_t divisor = share->dns->questions < CROWDED ? 1 : CROWDED_DIVISOR;

	return !share->owner || (share->lookups < SHARE_LOOKUPS / divisor &&
				 share->questions < SHARE_QUESTIONS / divisor);
}

void weft_dns_share_free(struct share *share)
{
	weft_defer_cancel(&share->resume);
	weft_list_del(&share->link);
	free(share);
}

static void resume(struct weft_defer *defer)
{
	struct share *share = container_of(defer, struct share, resume);

	while (!weft_list_empty(&share->queue) && has_room(share)) {
		struct weft_dns_query *query =
			weft_list_first(&share->queue, struct weft_dns_query, link);
		int error;

		weft_list_del(&query->link);
		error = weft_dns_submit(share->dns, query, share);
		if (error)
			query->done(query, NULL, error, strerror(-error));
	}
	if (!share->entries && !share->questions)
		weft_dns_share_free(share);
}

void weft_dns_share_changed(struct share *share)
{
	weft_defer(share->dns->io, &share->resume);
}

static struct share *share_of(struct weft_dns *dns, const void *owner)
{
	struct share *share;

	weft_list_for_each(share, &dns->shares, link) {
		if (share->owner == owner)
			return share;
	}
	share = malloc(sizeof(*share));
	if (!share)
		return NULL;
	*share = (struct share){ .dns = dns, .owner = owner };
	weft_list_init(&share->queue);
	weft_defer_init(&share->resume, resume);
	weft_list_add(&share->link, &dns->shares);
	weft_dns_share_changed(share);
	return share;
}

void weft_dns_share_count(struct dns_entry *entry, bool counted)
{
	if (entry->counted == counted)
		return;
	entry->counted = counted;
	entry->share->lookups += counted ? 1 : -1;
	weft_dns_share_changed(entry->share);
}

void weft_dns_share_leave(struct dns_entry *entry)
{
	weft_dns_share_count(entry, false);
	entry->share->entries--;
	weft_dns_share_changed(entry->share);
	entry->share = NULL;
}

/* Return: 1 if @query may begin in *@share, which is NULL or has admitted it; 0 if it is queued. */
static int admit(struct weft_dns *dns, struct weft_dns_query *query, struct share **share)
{
	if (!*share) {
		*share = share_of(dns, query->owner);
		if (!*share)
			return -ENOMEM;
		if (!has_room(*share) || !weft_list_empty(&(*share)->queue)) {
			weft_list_add_tail(&query->link, &(*share)->queue);
			return 0;
		}
	}
	return dns->questions < MAX_QUESTIONS ? 1 : -EAGAIN;
}

int weft_dns_share_enter(struct dns_entry *entry, struct weft_dns_query *query,
			 struct share *admitted)
{
	int result = admit(entry->dns, query, &admitted);

	if (result <= 0)
		return result;
	entry->share = admitted;
	admitted->entries++;
	weft_dns_share_count(entry, true);
	weft_list_add(&entry->link, &entry->dns->lookups);
	weft_dns_ask_for_next(entry);
	return 1;
}

int weft_dns_share_ask(struct weft_dns *dns, struct weft_dns_query *query, struct share *admitted)
{
	int result = admit(dns, query, &admitted);

	return result <= 0 ? result : weft_dns_ask_for_records(admitted, query);
}
