/* What the shapes that an instruction has met say of the property that it names. */
#ifndef WEFT_ENGINE_JIT_FIELDS_H
#define WEFT_ENGINE_JIT_FIELDS_H

#include "engine/jit/hints.h"
#include "engine/jit/values.h"

enum jit_field_kind {
	JIT_OWN,
	JIT_INHERITED, /* or absent */
	JIT_GETTER,
	JIT_OWN_GETTER,
	JIT_ADDED,
};

struct jit_field {
	JSShape *shape;
	enum jit_field_kind kind;
	union {
		int index;
		JSProperty *property;
		JSObject *getter;
		JSShape *next;
	};
};

struct jit_fields {
	int count;
	struct jit_field cases[JIT_MAX_SHAPES];
};

static bool jit_is_same_field(const struct jit_field *a, const struct jit_field *b);
static void jit_load_object(struct jit *c, struct jit_value *object);

/*
 * Jumps to @chosen[i] for the object in JIT_A, where i is the first case with the effect that its shape
 * needs. For the first case it goes on instead.
 */
static void jit_choose_field(struct jit *c, const struct jit_fields *fields,
			     struct jit_value *object, struct jit_jumps **chosen);

/* The object is in JIT_A, and the place uses JIT_D. */
static struct jit_operand jit_own_field(struct jit *c, int index);

#endif
