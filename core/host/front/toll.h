/*
 * A toll is memory that the host holds for a tenant's service call. It counts against the calling
 * instance. The target may need it after that instance has ended, and it is then the seat's debt,
 * so that kills cannot pile it up. All is for the seat's thread, on any stack.
 */
#ifndef WEFT_HOST_FRONT_TOLL_H
#define WEFT_HOST_FRONT_TOLL_H

#include <weft/ledger.h>

struct seat;

/**
 * struct toll - all zeroes is one that nobody pays, on which each of these but opening does nothing
 * @ledger: NULL once the instance has ended
 */
struct toll {
	struct seat *seat;
	struct weft_ledger *ledger;
	struct weft_resource in_ledger;
	size_t size;
};

/** toll_open() - it holds @seat until it is closed */
void toll_open(struct toll *toll, struct seat *seat, struct weft_ledger *ledger);
void toll_close(struct toll *toll);

/** toll_charge() - 0, or -ENOMEM if the instance has no room */
int toll_charge(struct toll *toll, size_t size);
void toll_refund(struct toll *toll, size_t size);

#endif
