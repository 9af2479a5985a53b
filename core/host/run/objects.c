/* The tables of Durable Objects, and letting each event in to the instance that holds its object. */
#include "host/run/objects.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "host/run/object_life.h"
#include "workers/objects/classes.h"

/**
 * struct object_home - it lasts as long as the process
 * @thread:  the index of the keeper of each tenant that has this @name
 * @records: a tsearch() tree, which belongs to that thread
 */
struct object_home {
	char name[MAX_TENANT_NAME + 1];
	unsigned int thread;
	void *records;
};

static pthread_mutex_t homes_lock = PTHREAD_MUTEX_INITIALIZER;
static void *homes;

/* A home begins with its name. */
static int compare_homes(const void *a, const void *b)
{
	return strcmp(a, b);
}

int objects_thread_of(const char *name)
{
	struct object_home **found;
	int thread;

	pthread_mutex_lock(&homes_lock);
	found = tfind(name, &homes, compare_homes);
	thread = found ? (int)(*found)->thread : -1;
	pthread_mutex_unlock(&homes_lock);
	return thread;
}

static struct object_home *find_or_add_home(const struct deployment *deployment)
{
	struct object_home **found = tfind(deployment->name, &homes, compare_homes), *home;

	if (found)
		return *found;
	home = calloc(1, sizeof(*home));
	if (!home)
		return NULL;
	memcpy(home->name, deployment->name, sizeof(home->name));
	home->thread = weft_thread_index(deployment->keeper);
	if (tsearch(home, &homes, compare_homes))
		return home;
	free(home);
	return NULL;
}

/*
 * The control thread marks a tenant as removed before it asks where the next of that name must go. So
 * under the lock either that finds this home, or this finds the mark.
 */
static struct object_home *home_of(struct tenant *tenant)
{
	expect_thread(tenant->deployment.keeper);
	if (likely(tenant->objects))
		return tenant->objects;
	pthread_mutex_lock(&homes_lock);
	if (!deployment_is_removed(&tenant->deployment))
		counter_set(&tenant->objects, find_or_add_home(&tenant->deployment));
	pthread_mutex_unlock(&homes_lock);
	return tenant->objects;
}

struct shard *objects_shard(const struct shard_set *set, struct tenant *tenant)
{
	return &set->shards[weft_thread_index(tenant->deployment.keeper)];
}

/* Records. Each begins with its address. */

static int compare_addresses(const void *left, const void *right)
{
	const struct object_address *a = left, *b = right;
	int order = memcmp(a->id, b->id, OBJECT_ID_LEN);

	if (order || a->space.len != b->space.len)
		return order ?: (a->space.len < b->space.len ? -1 : 1);
	return memcmp(a->space.data, b->space.data, a->space.len);
}

static struct object_record *record_new(struct object_home *home,
					const struct object_address *address)
{
	struct object_record *record = calloc(1, sizeof(*record) + address->space.len + 1);

	if (!record)
		return NULL;
	record->address.space.data = memcpy(record + 1, address->space.data, address->space.len);
	record->address.space.len = address->space.len;
	memcpy(record->address.id, address->id, OBJECT_ID_LEN);
	record->home = home;
	weft_list_init(&record->waiting);
	if (tsearch(record, &home->records, compare_addresses))
		return record;
	free(record);
	return NULL;
}

struct object_record *object_record_get(struct tenant *tenant, const struct object_address *address)
{
	struct object_home *home = home_of(tenant);
	struct object_record **found, *record;

	if (!home)
		return NULL;
	found = tfind(address, &home->records, compare_addresses);
	record = found ? *found : record_new(home, address);
	if (record)
		record->holds++;
	return record;
}

void object_record_put(struct object_record *record)
{
	if (--record->holds)
		return;
	tdelete(record, &record->home->records, compare_addresses);
	free(record);
}

struct object_record *object_record_of(struct object *object)
{
	return container_of(object, struct object_life, object)->record;
}

/* Events. */

/* Return: the record, on which it had a hold. */
static struct object_record *stop_waiting(struct invocation *invocation)
{
	struct object_record *record = invocation->waits_for;

	weft_list_del(&invocation->in_object);
	invocation->waits_for = NULL;
	return record;
}

/*
 * Events may have different seats if their tenant has been removed and has come back. All stop waiting
 * before any starts, and each seat then starts its own in the order of its queue.
 */
void object_record_vacate(struct object_record *record)
{
	struct seat *oldest = NULL, *newest = NULL;

	record->life = NULL;
	while (!weft_list_empty(&record->waiting)) {
		struct invocation *invocation =
			weft_list_first(&record->waiting, struct invocation, in_object);

		newest = invocation->seat;
		oldest = oldest ?: newest;
		stop_waiting(invocation)->holds--;
	}
	object_record_put(record);
	if (!newest)
		return;
	seat_hold(oldest);
	seat_hold(newest);
	seat_advance(newest);
	if (oldest != newest)
		seat_fail_queue(oldest, OUTCOME_NO_TENANT);
	seat_release(newest);
	seat_release(oldest);
}

static enum outcome admit(struct invocation *invocation, struct instance *instance)
{
	struct object_address address = *invocation->caller->address->object;
	struct tenant *tenant = invocation->seat->tenant;
	struct object_record *record;
	struct object_class class;
	struct object_life *life;

	if (deployment_is_removed(&tenant->deployment) ||
	    !object_class_find(&instance->code->classes, &address, &class) ||
	    !object_resolve(&class, &address))
		return OUTCOME_NO_TENANT;
	record = object_record_get(tenant, &address);
	if (!record)
		return OUTCOME_UNAVAILABLE;
	life = record->life;
	if (life && (life->self.instance != instance || life->object.is_over)) {
		invocation->waits_for = record;
		weft_list_add_tail(&invocation->in_object, &record->waiting);
		/* It may be in an instance that has yet to hear that its tenant has been removed. */
		object_life_review(life);
		return OUTCOME_PENDING;
	}
	life = life ?: object_life_new(record, instance, &address);
	if (life)
		object_life_add_event(life, invocation);
	object_record_put(record);
	return life ? OUTCOME_OK : OUTCOME_UNAVAILABLE;
}

bool objects_admit(struct invocation *invocation, struct instance *instance)
{
	enum outcome outcome =
		invocation->waits_for ? OUTCOME_PENDING : admit(invocation, instance);

	if (outcome != OUTCOME_OK && outcome != OUTCOME_PENDING)
		invocation_fail(invocation, outcome);
	return outcome == OUTCOME_OK;
}

void objects_dismiss(struct invocation *invocation)
{
	if (invocation->waits_for)
		object_record_put(stop_waiting(invocation));
	else if (invocation->call.object)
		object_life_remove_event(invocation);
}
