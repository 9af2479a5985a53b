/*
 * The sleep and wake protocol of core/sched/mailbox.h, on a machine whose stores may wait in a
 * buffer while later loads go ahead. A lost wake-up leaves the owner blocked for ever, which spin
 * reports as an invalid end state. Each NO_... macro takes one step out of the protocol.
 */
#define PRODUCERS 2
#define EACH 2

byte messages;		/* on the stack, as other threads see it */
bool asleep, eventfd;
byte pushing[PRODUCERS];	/* store buffers */
bool falling_asleep;

/* The hardware drains a buffer whenever it likes. */
active proctype memory()
{
end:	do
	:: atomic { pushing[0] > 0 -> pushing[0]--; messages++ }
	:: atomic { pushing[1] > 0 -> pushing[1]--; messages++ }
	:: atomic { falling_asleep -> falling_asleep = false; asleep = true }
	od
}

proctype producer(byte me)
{
	byte sent;
	bool was_asleep;

	do
	:: sent == EACH -> break
	:: else ->
		sent++;
		pushing[me]++;
#ifndef NO_PRODUCER_FENCE
		pushing[me] == 0;
#endif
		if
		:: asleep ->
			atomic { was_asleep = asleep; asleep = false };
			if
			:: was_asleep -> eventfd = true
			:: else
			fi
		:: else
		fi
	od
}

proctype owner()
{
	byte taken;

	do
	:: atomic { taken = taken + messages; messages = 0 };
		if
		:: taken == PRODUCERS * EACH -> break
		:: else
		fi;
		falling_asleep = true;
#ifndef NO_OWNER_FENCE
		!falling_asleep;
#endif
		if
#ifndef NO_RECHECK
		:: messages > 0
		:: else ->
#else
		::
#endif
			/* Entering the kernel drains the buffer. */
			!falling_asleep;
			atomic { eventfd -> eventfd = false }
		fi;
		/* Stores to one address keep their order. */
		!falling_asleep;
		asleep = false
	od;
	assert(messages == 0)
}

init
{
	atomic { run owner(); run producer(0); run producer(1) }
}
