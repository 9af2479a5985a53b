/* Charging a tenant for memory that may outlast its instance. */
#include "host/front/toll.h"

#include <errno.h>

#include "host/run/seat.h"

static void become_debt(struct weft_resource *resource)
{
	struct toll *toll = container_of(resource, struct toll, in_ledger);

	weft_ledger_disown(resource);
	weft_ledger_refund(toll->ledger, toll->size);
	toll->ledger = NULL;
	toll->seat->service_debt += toll->size;
}

void toll_open(struct toll *toll, struct seat *seat, struct weft_ledger *ledger)
{
	*toll = (struct toll){ .seat = seat, .ledger = ledger };
	weft_ledger_own(ledger, &toll->in_ledger, become_debt);
	seat_hold(seat);
}

void toll_close(struct toll *toll)
{
	if (!toll->seat)
		return;
	toll_refund(toll, toll->size);
	weft_ledger_disown(&toll->in_ledger);
	seat_release(toll->seat);
	*toll = (struct toll){ 0 };
}

int toll_charge(struct toll *toll, size_t size)
{
	if (!toll->seat)
		return 0;
	if (!toll->ledger)
		toll->seat->service_debt += size;
	else if (weft_ledger_charge(toll->ledger, size))
		return -ENOMEM;
	toll->size += size;
	return 0;
}

void toll_refund(struct toll *toll, size_t size)
{
	if (!toll->seat)
		return;
	if (toll->ledger)
		weft_ledger_refund(toll->ledger, size);
	else
		toll->seat->service_debt -= size;
	toll->size -= size;
}
