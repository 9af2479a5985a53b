/* Questions for records of any type. They take their owner's share, and nothing is cached. */
#include <errno.h>
#include <stdlib.h>

#include "net/resolver.h"
#include "sched/expect.h"

/* @waiter has its query, unless that has been cancelled. */
struct record_question {
	struct weft_list waiter;
	struct share *share;
};

static void answered(void *user, int status, int timeouts, unsigned char *packet, int len)
{
	struct record_question *question = user;
	struct share *share = question->share;

	share->lookups--;
	share->questions--;
	share->dns->questions--;
	weft_dns_share_changed(share);
	if (!weft_list_empty(&question->waiter)) {
		struct weft_dns_record_query *query = weft_list_first(
			&question->waiter, struct weft_dns_record_query, query.link);

		weft_list_del(&query->query.link);
		query->answered(query, status,
				(struct weft_str){ (char *)packet, status ? 0 : (size_t)len });
	}
	free(question);
}

int weft_dns_ask_for_records(struct share *share, struct weft_dns_query *query)
{
	struct weft_dns *dns = share->dns;
	struct record_question *question = dns->channel ? malloc(sizeof(*question)) : NULL;

	if (!question)
		return -ENOMEM;
	question->share = share;
	weft_list_init(&question->waiter);
	weft_list_add(&query->link, &question->waiter);
	share->lookups++;
	share->questions++;
	dns->questions++;
	weft_dns_channel_query(dns->channel, query->name, query->type, answered, question);
	return 0;
}

static void failed(struct weft_dns_query *base, const struct weft_dns_answer *answer, int error,
		   const char *cause)
{
	struct weft_dns_record_query *query =
		container_of(base, struct weft_dns_record_query, query);

	query->answered(query, error == -ENOMEM ? ARES_ENOMEM : ARES_ESERVFAIL, WEFT_STR(""));
}

int weft_dns_query_records(struct weft_dns *dns, const char *name, uint16_t type,
			   struct weft_dns_record_query *query, const void *owner)
{
	expect_thread(dns->thread);
	query->query = (struct weft_dns_query){
		.done = failed, .name = name, .owner = owner, .type = type
	};
	weft_list_init(&query->query.link);
	if (!type || strlen(name) > WEFT_DNS_MAX_NAME)
		return -EINVAL;
	return weft_dns_check_files(dns->check, &query->query);
}
