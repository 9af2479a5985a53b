/* The report of a completion queue that was used from another thread than its own. */
#include "io/owner.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/backend.h"

void weft_io_check_owner(const struct weft_io *io, const char *function)
{
	if (!io || pthread_equal(io->owner, pthread_self()))
		return;
	fprintf(stderr, "weft: %s() must be called on the thread that owns its weft_io\n",
		function);
	abort();
}
