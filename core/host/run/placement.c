/* Sizes each tenant by its own load, and moves tenants when the threads stay out of balance. */
#include "host/run/placement.h"

#include <math.h>

#include "lib/compiler.h"

/* Times, in rounds. */
#define SMOOTHING 32 /* an average this long turns noise of 20% into 2.5% */
#define SURE 16	     /* a level from fewer rounds is too rough for small corrections */
#define HOLD 40	     /* a shorter lull or imbalance may be part of a cycle of bursts */
#define RISE 4	     /* a shorter rise may be a cold start or one slow request */

/*
 * A tenant's load on each of its threads. It shrinks below the first, grows above the third, and either
 * way aims at the second. They are further apart than noise reaches, so it does not go back and forth.
 */
#define SHARE_LOW 0.51	/* just above a half, which keeps it within 2 * load + 2 threads */
#define SHARE_FIT 0.545 /* low enough to even out a half-loaded machine */
#define SHARE_HIGH 0.585
#define SHARE_CLIMBING 0.75 /* just after growing, this much shows that it wants more */
#define SHARE_PACKED 0.76   /* the most that SHARE_FIT rises to on a full machine */
#define SHARE_HEAVY 0.1	    /* less is not worth a second heap */
#define PACKING 0.95 /* of the mean; the rest is left for tenants that are too light to move */

/* A tenant's load as a multiple of its level, beyond what noise reaches. */
#define LULL 0.4
#define BURST 1.22 /* for a second's average */
#define SURGE 1.4

/* Threads. */
#define BUSY_MEAN 0.35 /* below this mean, requests seldom wait, so evenness is not worth a move */
#define LIGHT_HOT 0.5  /* then only a thread above this load sheds heavy tenants */
#define LIGHT_FULL 0.7 /* and only one above this sheds light ones */
#define SATURATED 0.95
#define UNEVEN 0.14 /* out of balance: 20% from the mean, less the error of smoothing */
#define EVEN 0.08   /* mending goes on to here, so that noise does not start it again */

/* Moves. */
#define MIN_GAIN 0.04	/* the least difference between two threads that pays for a cold start */
#define URGE 0.25	/* a tenant runs this much load before it moves, so heavy ones go first */
#define CLAIM 0.125	/* for each doubling of a spread; a power of two, so that sums are exact */
#define GAMBLES 6	/* ends the search for a balance that may not exist */
#define GAMBLE_SPREAD 8 /* a wider tenant would upset more threads than it mends */

static double hot_line(const struct thread_loads *loads, double margin)
{
	return (loads->is_busy ? loads->mean : LIGHT_HOT / (1 + UNEVEN)) * (1 + margin);
}

static bool is_outside(const struct thread_loads *loads, unsigned int i, double margin)
{
	return loads->load[i] > hot_line(loads, margin) ||
	       (loads->is_busy && loads->load[i] < loads->mean * (1 - margin));
}

static void summarize(struct thread_loads *loads)
{
	loads->coldest = 0;
	for (unsigned int i = 0; i < loads->threads; i++) {
		double load;

		if (!is_outside(loads, i, loads->strain[i] >= HOLD ? EVEN : UNEVEN))
			loads->strain[i] = 0;
		if (loads->load[i] < loads->load[loads->coldest])
			loads->coldest = i;
		loads->load_before[i + 1] = loads->load_before[i] + loads->load[i];
		loads->claim_before[i + 1] = loads->claim_before[i] + loads->claim[i];
		load = loads->strain[i] >= HOLD ? loads->load[i] : 0;
		loads->warm_before[i + 1] = loads->warm_before[i] + (load > loads->mean);
		loads->hot_before[i + 1] = loads->hot_before[i] + (load > hot_line(loads, UNEVEN));
	}
}

void thread_loads_update(struct thread_loads *loads, const double *measured)
{
	loads->round++;
	loads->moves = 0;
	loads->mean = 0;
	for (unsigned int i = 0; i < loads->threads; i++) {
		loads->load[i] += (measured[i] - loads->load[i]) / SMOOTHING;
		loads->mean += loads->load[i] / loads->threads;
		/* Requests are queueing on a saturated thread, so it gets help sooner. */
		if (loads->strain[i] < HOLD)
			loads->strain[i] += measured[i] > SATURATED ? 4 : 1;
	}
	loads->is_busy = loads->mean >= BUSY_MEAN * (loads->is_busy ? 1 - EVEN : 1);
	summarize(loads);
}

/* Light tenants make room for a wide one, but another wide one cannot: so wide ones keep apart. */
static double claim_of(struct placement at)
{
	return CLAIM * ilogb(at.spread);
}

static void add_tenant(struct thread_loads *loads, struct placement at, double load, int sign)
{
	for (unsigned int i = at.home; i < at.home + at.spread; i++) {
		loads->load[i % loads->threads] += sign * load / at.spread;
		loads->claim[i % loads->threads] += sign * claim_of(at);
	}
}

void thread_loads_move(struct thread_loads *loads, const struct controller *before,
		       const struct controller *after)
{
	add_tenant(loads, before->placement, after->average, -1);
	add_tenant(loads, after->placement, after->average, 1);
	loads->moves++;
	summarize(loads);
}

static double sum_over(const double *before, struct placement at, unsigned int threads)
{
	unsigned int end = at.home + at.spread;

	return before[min(end, threads)] - before[at.home] +
	       (end > threads ? before[end - threads] : 0);
}

static double load_around(struct placement at, const struct thread_loads *loads)
{
	return sum_over(loads->load_before, at, loads->threads) / at.spread;
}

static int common_threads(struct placement a, struct placement b, int threads)
{
	int start = (b.home + threads - a.home) % threads, end = start + b.spread;

	return max(min(end, a.spread) - start, 0) + max(min(end - threads, a.spread), 0);
}

static bool is_heavy(const struct controller *c)
{
	return c->placement.spread > 1 || c->average >= SHARE_HEAVY;
}

/* The best of the placements that have been considered for a tenant. */
struct choice {
	const struct controller *tenant;
	const struct thread_loads *loads;
	struct placement best;
	double cost;
	bool heeds_claims;
};

/*
 * The cost is what the tenant adds to the sum of the threads' squared loads, plus a price for each
 * heap that it makes or drops. A move that lowers that sum is not undone by the next.
 */
static void consider(struct choice *choice, int home, int spread)
{
	const struct controller *c = choice->tenant;
	int threads = choice->loads->threads;
	struct placement from = c->placement, to = { (home + threads) % threads, spread };
	int kept = common_threads(from, to, threads);
	double share = c->average / spread;
	double others =
		sum_over(choice->loads->load_before, to, threads) - kept * c->average / from.spread;
	double claims = sum_over(choice->loads->claim_before, to, threads) - kept * claim_of(from);
	double price = MIN_GAIN * (max(spread, from.spread) - kept);
	double cost =
		share * (others + c->average / 2 + price + (choice->heeds_claims ? claims : 0));

	if (cost < choice->cost) {
		choice->cost = cost;
		choice->best = to;
	}
}

/* Adds or drops threads at one end, at the other, or at both. */
static void consider_resizing(struct choice *choice, int spread)
{
	struct placement from = choice->tenant->placement;

	consider(choice, from.home, spread);
	consider(choice, from.home + from.spread - spread, spread);
	consider(choice, from.home + (from.spread - spread) / 2, spread);
}

/* A home that differs with each round, so that a tenant which keeps looking sees them all. */
static int roving_home(const struct controller *c, const struct thread_loads *loads)
{
	return ((loads->round + c->placement.home) * 2654435761u >> 16) % loads->threads;
}

/* The spread at which a tenant has @share on each thread; the first takes less, to spread early. */
static int spread_for(double level, double share)
{
	return level <= SHARE_LOW ? 1 : 2 + (int)((level - SHARE_LOW) / share);
}

/* A full machine has no room for all wide tenants at SHARE_FIT. */
static double packed_share(const struct thread_loads *loads)
{
	return fmin(fmax(PACKING * loads->mean, SHARE_FIT), SHARE_PACKED);
}

/* The load below which a tenant has too many threads. */
static double least_load(int spread)
{
	return spread > 2 ? (spread - 2) * SHARE_LOW : SHARE_HEAVY;
}

static uint8_t since(uint8_t rounds, bool now)
{
	return now ? 0 : min(rounds + 1, UINT8_MAX);
}

static void restart_level(struct controller *c, double level)
{
	c->level = level;
	c->samples = RISE;
	c->rising = 0;
	c->gambles = 0;
}

static void observe(struct controller *c, double load)
{
	double least = least_load(c->placement.spread);
	/* A tenant that has just risen may have been held back by its threads, so it climbs faster. */
	bool is_climbing = c->since_rise < 2 * RISE;
	double surge = is_climbing ? fmin(SURGE * c->level, SHARE_CLIMBING * c->placement.spread) :
				     SURGE * c->level;

	c->average += (load - c->average) / SMOOTHING;
	c->recent += (load - c->recent) / RISE;
	c->since_active = since(c->since_active, load >= PLACEMENT_MIN_LOAD);
	c->since_needed = since(c->since_needed, load >= least);
	c->since_burst = since(c->since_burst, c->recent > BURST * c->level);
	c->rise = c->rising ? fmin(c->rise, load) : load;
	c->rising = load > fmax(surge, SHARE_HEAVY) ? c->rising + 1 : 0;
	c->since_rise = since(c->since_rise, c->rising >= (is_climbing ? RISE / 2 : RISE));
	if (!c->since_rise) {
		restart_level(c, c->rise);
	} else if (c->since_needed >= HOLD) {
		restart_level(c, fmin(c->level, c->recent));
	} else if (!c->rising || c->samples >= SURE) {
		/* Lulls are left out, so that the level of a bursty tenant is that of its bursts. */
		if (load >= LULL * fmin(c->level, least)) {
			c->samples = min(c->samples + 1, 2 * SMOOTHING);
			c->level += (load - c->level) / c->samples;
		}
	}
}

static int needed_spread(const struct controller *c, double load, const struct thread_loads *loads)
{
	int spread = c->placement.spread;
	double share = packed_share(loads);
	/* A saturated thread hides demand, so it gives no reason to pack more tightly. */
	double packed_low = load_around(c->placement, loads) < SATURATED ? share * (1 - UNEVEN) : 0;
	bool is_loose = c->level < (spread - 2) * fmax(SHARE_LOW, packed_low);
	bool is_tight = spread_for(c->level, share * SHARE_HIGH / SHARE_FIT) > spread;
	bool is_sure = c->samples >= SURE;

	if (!c->since_rise && spread_for(c->level, SHARE_HIGH) > spread)
		return spread_for(c->level, SHARE_FIT);
	if (c->since_needed >= HOLD || (is_sure && is_loose && c->since_burst >= 2 * HOLD))
		return fmin(fmax(spread_for(c->level, share), ceil(spread / 2.0)), spread);
	/* This round's load must bear the level out, and rare spikes must not count as a load. */
	if (is_sure && is_tight && load >= c->level && c->average > SHARE_HEAVY * spread)
		return spread_for(c->level, share);
	return spread;
}

/* Keeps the spread: slides either way, covers the coldest thread, or tries a roving home. */
static void consider_moving(struct choice *choice, int slide)
{
	int home = choice->tenant->placement.home, spread = choice->tenant->placement.spread;
	int coldest = choice->loads->coldest;

	consider(choice, home - slide, spread);
	consider(choice, home + slide, spread);
	consider(choice, coldest, spread);
	consider(choice, coldest + 1 - spread, spread);
	consider(choice, roving_home(choice->tenant, choice->loads), spread);
}

/* Whether a move is wanted, and the tenant has waited its turn. */
static bool is_due_to_move(struct controller *c, double load, const struct thread_loads *loads)
{
	struct placement at = c->placement;
	double around = load_around(at, loads);
	bool is_hot = sum_over(loads->hot_before, at, loads->threads) > 0;
	bool is_warm = sum_over(loads->warm_before, at, loads->threads) > 0;
	bool can_give = loads->strain[loads->coldest] >= HOLD && around > loads->mean;
	bool matters = loads->is_busy || is_heavy(c) || around > LIGHT_FULL;

	c->stuck = is_hot ? min(c->stuck + 1, UINT16_MAX) : 0;
	/* The lesser of the two loads, so that neither a spike nor the memory of one counts. */
	if ((is_warm || can_give) && matters && c->average >= PLACEMENT_MIN_LOAD)
		c->urge += fmin(load, c->average) / at.spread;
	else
		c->urge = 0;
	return c->urge >= URGE && loads->moves <= loads->threads / 4;
}

/*
 * A thread can stay hot with heavy tenants while light ones fill all others, so that no one move
 * gains. Then the narrowest of them widens or moves anyway, and waits for light ones to make room.
 */
static bool should_gamble(const struct controller *c, bool can_widen,
			  const struct thread_loads *loads)
{
	int spread = c->placement.spread;

	if (!loads->is_busy || !is_heavy(c) || c->gambles >= GAMBLES)
		return false;
	if (can_widen)
		return c->stuck > HOLD;
	return spread <= GAMBLE_SPREAD && c->stuck > 2 * HOLD + 2 * RISE * spread &&
	       load_around(c->placement, loads) >
		       fmax(c->average / spread + SHARE_HEAVY, loads->mean);
}

/* Tries a fixed number of placements, which differ from round to round. */
static void rebalance(struct choice *choice, struct controller *c, double load, int most)
{
	const struct thread_loads *loads = choice->loads;
	struct placement at = c->placement;
	double share = packed_share(loads);
	int slide = 1 + loads->round % (at.spread / 4 + 1);
	int narrowest =
		fmax(spread_for(c->level, share), ceil(c->level / (PACKING * hot_line(loads, 0))));
	int widest = min(2 + (int)(c->level / share), most);
	bool can_widen = at.spread < most && c->level >= 2 * SHARE_HEAVY && load >= c->level &&
			 c->level > (at.spread - 1) * share * SHARE_HIGH / SHARE_FIT;

	/* Avoiding claims can unbalance other threads, so the light tenants get time to leave first. */
	choice->heeds_claims = is_heavy(c) && c->stuck > HOLD / 2;
	if (load >= c->level && should_gamble(c, can_widen, loads)) {
		if (can_widen)
			consider_resizing(choice, widest);
		else
			consider_moving(choice, slide);
		c->gambles++;
		c->urge = -2 * HOLD * c->average / at.spread;
		return;
	}
	consider(choice, at.home, at.spread);
	consider_moving(choice, slide);
	if (at.spread > narrowest)
		consider_resizing(choice, max(at.spread - slide, narrowest));
	if (can_widen)
		consider_resizing(choice, widest);
}

struct controller controller_step(struct controller before, double load, unsigned int most,
				  const struct thread_loads *loads)
{
	struct controller c = before;
	struct choice choice = { &c, loads, c.placement, INFINITY, true };
	int spread;

	observe(&c, load);
	spread = min(needed_spread(&c, load, loads), (int)most);
	/* A level that was measured on full threads is too low, so measure it afresh. */
	if (spread > c.placement.spread && load > SATURATED * c.placement.spread)
		c.samples = RISE;
	if (spread != c.placement.spread)
		consider_resizing(&choice, spread);
	else if (is_due_to_move(&c, load, loads))
		rebalance(&choice, &c, load, most);
	if (choice.best.home != c.placement.home || choice.best.spread != c.placement.spread) {
		c.placement = choice.best;
		c.urge = fmin(c.urge, 0);
		c.stuck = 0;
	}
	return c;
}

struct controller controller_start(struct placement placement)
{
	return (struct controller){ .placement = placement,
				    .samples = RISE,
				    .since_rise = UINT8_MAX };
}

bool controller_is_idle(const struct controller *controller)
{
	return controller->placement.spread == 1 && controller->since_active >= HOLD;
}
