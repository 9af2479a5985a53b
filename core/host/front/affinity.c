/* Scoring a connection's requests. */
#include "host/front/affinity.h"

/* One request for another tenant undoes four, so a favourite needs over four fifths of them. */
#define PENALTY 4
/* A connection that mixes tenants seldom gets this far by chance. */
#define FOLLOW_SCORE 8
/* A connection that turns to another tenant for good drops its favourite after four requests. */
#define MAX_SCORE 16

int affinity_note(struct affinity *affinity, const void *tenant, struct placement placement,
		  unsigned int threads)
{
	if (tenant == affinity->favourite) {
		affinity->score += affinity->score < MAX_SCORE;
		affinity->following |= affinity->score >= FOLLOW_SCORE;
	} else if (affinity->score > PENALTY) {
		affinity->score -= PENALTY;
		return AFFINITY_STAY;
	} else {
		/* Most clients ask one tenant, and only a few times, so the first is followed at once. */
		affinity->following = !affinity->favourite;
		affinity->favourite = tenant;
		affinity->score = 1;
	}
	if (affinity->following)
		return (int)affinity_share(affinity->ticket, placement, threads);
	return (int)(affinity->ticket % threads);
}
