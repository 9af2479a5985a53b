/*
 * Which thread a keep-alive connection belongs on. These are pure functions of its past requests.
 *
 * A connection that mostly asks one tenant follows that to its thread, and its requests then need no
 * forwarding. One that mixes tenants, as a balancer's does, stays on the thread that it was dealt to,
 * so that such connections remain evenly spread.
 */
#ifndef WEFT_HOST_FRONT_AFFINITY_H
#define WEFT_HOST_FRONT_AFFINITY_H

#include "host/run/placement.h"

/**
 * struct affinity - it starts zeroed, but for @ticket
 * @ticket:    consecutive connections have consecutive ones; it was dealt to @ticket % threads
 * @favourite: the tenant that it has asked most of late; this is only ever compared
 * @score:     by how much
 */
struct affinity {
	const void *favourite;
	uint32_t ticket;
	uint8_t score;
	bool following;
};

#define AFFINITY_STAY (-1)

/** affinity_share() - which thread of @placement the connection that has @ticket should use */
static inline unsigned int affinity_share(uint32_t ticket, struct placement placement,
					  unsigned int threads)
{
	unsigned int index = placement.home;

	if (placement.spread == threads)
		return ticket % threads;
	if (placement.spread > 1)
		index += ticket % placement.spread;
	return index < threads ? index : index - threads;
}

/**
 * affinity_note() - the connection has asked @tenant, which has @placement
 *
 * Return: the thread that it should be on for its next request, or AFFINITY_STAY.
 */
int affinity_note(struct affinity *affinity, const void *tenant, struct placement placement,
		  unsigned int threads);

#endif
