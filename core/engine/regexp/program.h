/*
 * The instructions of a compiled pattern, and the layout of its words: code, then data, then tables.
 *
 * The code is emitted last instruction first, so an address counts words back from the code's end.
 * An instruction's first word has its operation in the low byte, and may have an operand above it.
 *
 * A byte set has one bit in each entry of a 256-byte table, which eight sets share. It is named by
 * the table's offset plus that bit. A class is a byte set for the characters up to 255, and the
 * offset in the data of the others: a count, then the sorted points at which membership flips.
 *
 * A guard is a byte set that tells from the next character whether a path is worth trying. It may
 * say yes wrongly, but never no. The text's end counts as 0, and any character above 255 as 255.
 *
 * Slots hold the start and end of each group, and then the loops' and lookarounds' variables.
 */
#ifndef WEFT_ENGINE_REGEXP_PROGRAM_H
#define WEFT_ENGINE_REGEXP_PROGRAM_H

#include "engine/regexp/regexp.h"

#define UNBOUNDED INT32_MAX
#define GUARD_END 0
#define GUARD_HIGH 255

enum encoding {
	LATIN1,
	CODE_UNITS,
	CODE_POINTS
};

enum operation {
	OP_EXHAUSTED, /* there is no match at this start */
	OP_MATCH,
	OP_UNIT, /* has a unit's test above it; see UNIT_TEST() */
	OP_UNIT_BACK,
	OP_UNITS, /* count, then that many tests */
	OP_CLASS, /* byte set, others */
	OP_CLASS_BACK,
	OP_PEEK, /* byte set, others: a lookaround of one class, with IS_NEGATED or IS_BACKWARD */
	OP_SPAN, /* byte set, others, min, max: a greedy loop of one class */
	OP_RETREAT,   /* guard: follows a span that GIVES_BACK, and is where that resumes */
	OP_LAZY_SPAN, /* byte set, others, guard */
	OP_JUMP,      /* address */
	OP_FORK,      /* first guard, first address, second guard, second address */
	OP_COMMIT,    /* the match is certain, so earlier choices are forgotten */
	OP_SAVE,      /* slot */
	OP_CLEAR,     /* first slot, last slot */
	OP_ZERO,      /* slot */
	OP_COUNT,     /* slot, min, max, body, exit: a fork follows, for between min and max */
	OP_INCREMENT, /* slot, address */
	OP_PROGRESS,  /* slot of the turn's start, slot of the count, min */
	OP_TEXT_START,
	OP_TEXT_END,
	OP_LINE_START,
	OP_LINE_END,
	OP_BOUNDARY,  /* with IS_NEGATED or IGNORES_CASE */
	OP_REFERENCE, /* group; with IS_BACKWARD, IGNORES_CASE or BY_NAME */
	OP_LOOK,      /* slot: it and the next get the stack's depth and the position */
	OP_LOOK_END,  /* slot */
	OP_NOT,	      /* slot for the stack's depth, guard, address after OP_NOT_END */
	OP_NOT_END,   /* slot */
};

/* The operands in an instruction's first word. */
enum {
	IS_NEGATED = 1 << 8,
	IS_BACKWARD = 1 << 9,
	IGNORES_CASE = 1 << 10,
	BY_NAME = 1 << 11, /* earlier groups of the same name count too */
	GIVES_BACK = 1 << 12,
	IS_LEADING = 1 << 13, /* if this start fails, so does any other inside the span */
	TAKES_ALL = 1 << 14,
	STOPS_AT_BYTE = 1 << 15, /* the class lacks only the byte in the word's upper half */
};

/* A unit passes if, with @ignored set in it, it is @unit. That covers both cases of most letters. */
#define UNIT_TEST(unit, ignored) ((uint32_t)((unit) | (ignored)) << 16 | (ignored) << 8)

/* The data has one of these for each group, if any has a name. */
struct group_name {
	uint32_t units; /* their offset in the data */
	uint32_t length;
	uint32_t namesake; /* the previous group of this name, or 0 */
};

#endif
