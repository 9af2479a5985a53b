/*
 * Assertions of the thread and the stack that a function needs. They are checked in debug and
 * sanitizer builds, and cost nothing in others.
 */
#ifndef WEFT_SCHED_EXPECT_H
#define WEFT_SCHED_EXPECT_H

#include <weft/agent.h>

_Noreturn void weft_expectation_failed(const char *function, const char *need);

#define weft_expect(condition, need) \
	((void)(WEFT_DEBUG && !(condition) && (weft_expectation_failed(__func__, need), 0)))

/* The caller runs on @thread, on any of its stacks. */
#define expect_thread(thread) \
	weft_expect(weft_thread_self == (thread), "the thread that owns its object")

/* The caller runs on the scheduler stack of @thread, where it cannot be preempted or killed. */
#define expect_scheduler_stack(thread) \
	(expect_thread(thread), weft_expect(!weft_agent_self, "the scheduler stack"))

/* The caller runs in a task of @agent, and so may call its engine. */
#define expect_agent_stack(agent) weft_expect(weft_agent_self == (agent), "its agent's stack")

/* The same, for a function that works on whichever agent is running. */
#define expect_any_agent_stack() weft_expect(weft_agent_self, "an agent's stack")

/* The caller runs on one of a runtime's threads, on any of its stacks. */
#define expect_runtime_thread() weft_expect(weft_thread_self, "a runtime's thread")

#endif
