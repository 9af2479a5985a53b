/* How an invocation turned out for its caller. Each source says what these mean on its own wire. */
#ifndef WEFT_HOST_RUN_OUTCOME_H
#define WEFT_HOST_RUN_OUTCOME_H

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_OK,
	OUTCOME_EXCEPTION,   /* the handler threw, rejected or gave no valid result */
	OUTCOME_STUCK,	     /* nothing was pending that could settle its promise */
	OUTCOME_CANCELLED,   /* the caller left first */
	OUTCOME_OVER_CPU,    /* its instance was killed, for this invocation's sake or another's */
	OUTCOME_OVER_MEMORY, /* the same */
	OUTCOME_OVER_WALL,
	OUTCOME_OVERLOADED,  /* the tenant has too much to do, or too much that waits to be sent */
	OUTCOME_UNAVAILABLE, /* no instance could be had or kept for now */
	OUTCOME_BROKEN,	     /* the tenant's code does not load */
	OUTCOME_NO_TENANT,
	OUTCOMES
};

const char *outcome_name(enum outcome outcome);

#endif
