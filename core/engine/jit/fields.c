/*
 * Native code for properties with a constant name, public or private.
 *
 * For a few shapes, the code compares ids and knows where the property is (caches/guards.h). For many
 * it searches, and if the search must run script or add a property it goes through the site's cache.
 */

/* Its number for a fact, or 0. It must have an id. */
static int jit_use_shape(struct jit *c, JSShape *shape)
{
	js_keep_shape(c->rt, shape);
	for (int i = 1; i < c->shape_id_count; i++) {
		if (c->shape_ids[i] == shape->id)
			return i;
	}
	if (c->shape_id_count == JIT_MAX_SHAPE_IDS)
		return 0;
	c->shape_ids[c->shape_id_count] = shape->id;
	return c->shape_id_count++;
}

static bool jit_resolve_own(struct jit *c, struct jit_field *field, const JSShapeProperty *entry)
{
	field->kind = JIT_OWN;
	field->index = entry - get_shape_prop(field->shape);
	switch (c->op) {
	case OP_put_field:
		return js_is_writable_value(entry->flags);
	case OP_define_field:
		return entry->flags == JS_PROP_C_W_E;
	case OP_define_private_field:
		return false;
	default:
		if ((entry->flags & JS_PROP_TMASK) == JS_PROP_GETSET)
			field->kind = JIT_OWN_GETTER;
		return field->kind == JIT_OWN_GETTER || !(entry->flags & JS_PROP_TMASK);
	}
}

static bool jit_resolve_added(struct jit *c, struct jit_field *field, JSAtom atom)
{
	field->kind = JIT_ADDED;
	field->next = field->shape->is_hashed && field->shape->prop_count < JS_SHARED_MAX_PROPS ?
			      find_hashed_shape_prop(c->rt, field->shape, atom, JS_PROP_C_W_E) :
			      NULL;
	return field->next && js_keep_shape(c->rt, field->next);
}

/* Whether the instruction's effect on an object of the field's shape can be told from that alone. */
static bool jit_resolve(struct jit *c, struct jit_field *field, JSAtom atom)
{
	JSObject any = { .shape = field->shape }, *prototype = field->shape->proto;
	const JSShapeProperty *entry = find_own_property1(&any, atom);
	struct js_place place = { .property = (JSProperty *)&c->rt->fields.absent };

	if (entry)
		return jit_resolve_own(c, field, entry);
	if (c->op == OP_define_private_field)
		return jit_resolve_added(c, field, atom);
	if (c->op == OP_get_private_field || c->op == OP_put_private_field ||
	    js_may_be_index(c->rt, atom))
		return false;
	if (c->op == OP_define_field)
		return jit_resolve_added(c, field, atom);
	if (prototype && !js_locate(c->rt, prototype, atom, &place))
		return false;
	if (c->op == OP_put_field)
		return (!place.holder || js_is_writable_value(place.flags)) &&
		       jit_resolve_added(c, field, atom);
	if (js_is_accessor(&place)) {
		field->kind = JIT_GETTER;
		field->getter = place.property->u.getset->getter;
		return field->getter;
	}
	field->kind = JIT_INHERITED;
	field->property = place.property;
	return !(place.flags & JS_PROP_TMASK);
}

static int jit_count_getters(const struct jit_fields *fields)
{
	int count = 0;

	for (int i = 0; i < fields->count; i++)
		count += fields->cases[i].kind == JIT_GETTER ||
			 fields->cases[i].kind == JIT_OWN_GETTER;
	return count;
}

/* Returns false if one of the shapes that have been seen needs the general code. */
static bool jit_list_fields(struct jit *c, struct jit_fields *fields,
			    const struct jit_value *object, JSAtom atom)
{
	const struct jit_sighting *sightings = c->code->warm->sightings;
	bool has_getters;

	fields->count = 0;
	for (uint32_t at = c->hint[1].word; at; at = sightings[at].next) {
		struct jit_field field = { .shape = js_shape_of_id(c->rt, sightings[at].what) };

		if (!field.shape)
			continue;
		if (!jit_resolve(c, &field, atom))
			return false;
		if (object->fact.shape && c->shape_ids[object->fact.shape] == field.shape->id) {
			*fields = (struct jit_fields){ 1, { field } };
			return true;
		}
		/* The list has the latest first, and the earliest is likely the commonest. */
		memmove(fields->cases + 1, fields->cases, fields->count++ * sizeof(field));
		fields->cases[0] = field;
	}
	if (!jit_has_hint(c, JIT_MANY | JIT_WARY))
		return true;
	/* A search calls no getter. */
	has_getters = jit_count_getters(fields);
	fields->count = 0;
	return !has_getters;
}

static bool jit_is_same_field(const struct jit_field *a, const struct jit_field *b)
{
	return a->kind == b->kind &&
	       (a->kind == JIT_OWN || a->kind == JIT_OWN_GETTER ? a->index == b->index :
								  a->property == b->property);
}

/*
 * Even where no script runs, an object may be given a copy of its shape, or all ids may be taken back
 * (caches/guards.c). Its properties stay where they are, but adding one needs the very shape.
 */
static bool jit_has_known_shape(struct jit *c, const struct jit_fields *fields,
				const struct jit_value *object)
{
	return fields->count == 1 && fields->cases[0].kind != JIT_ADDED && object->fact.shape &&
	       c->shape_ids[object->fact.shape] == fields->cases[0].shape->id;
}

static void jit_choose_field(struct jit *c, const struct jit_fields *fields,
			     struct jit_value *object, struct jit_jumps **chosen)
{
	if (jit_has_known_shape(c, fields, object))
		return;
	jit_move(c, JIT_B, JIT_IN_OBJECT(JIT_A, shape));
	if (fields->count > 1)
		jit_move(c, JIT_B, JIT_MEMBER(JIT_B, JSShape, id));
	for (int i = fields->count - 1; i >= 0; i--) {
		struct jit_operand id = JIT_IMM(fields->cases[i].shape->id);
		int shape = jit_use_shape(c, fields->cases[i].shape), first = 0;

		while (!jit_is_same_field(&fields->cases[first], &fields->cases[i]))
			first++;
		if (i) {
			jit_add_jump(c, &chosen[first], jit_if(c, JIT_B, SLJIT_EQUAL, id));
		} else if (fields->count > 1) {
			jit_leave_if(c, jit_if(c, JIT_B, SLJIT_NOT_EQUAL, id), JS_EXIT_SHAPE);
		} else {
			jit_leave_if(c,
				     jit_if(c, JIT_MEMBER(JIT_B, JSShape, id), SLJIT_NOT_EQUAL, id),
				     JS_EXIT_SHAPE);
			if (object->fact.types == JIT_TYPE(OBJECT))
				jit_learn(c, object, JIT_ANY, shape);
		}
	}
}

static void jit_load_object(struct jit *c, struct jit_value *object)
{
	jit_guard(c, object, JIT_TYPE(OBJECT), JS_EXIT_SHAPE);
	jit_pointer_of(c, JIT_A, jit_read(c, object, JIT_A));
}

static struct jit_operand jit_own_field(struct jit *c, int index)
{
	jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_A, prop));
	return JIT_AT(JIT_D, index * sizeof(JSProperty));
}

/* JIT_A has the object at which the search starts. */
static void jit_push_field(struct jit *c, const struct jit_fields *fields, struct jit_value *object,
			   int reg)
{
	struct jit_jumps *chosen[JIT_MAX_SHAPES] = { 0 }, *done = NULL;
	bool is_absent = true;

	jit_choose_field(c, fields, object, chosen);
	for (int i = 0; i < fields->count; i++) {
		const struct jit_field *field = &fields->cases[i];

		if (i && !chosen[i] && c->out != c->dry)
			continue;
		if (i)
			jit_add_jump(c, &done, jit_jump(c, SLJIT_JUMP));
		jit_land_all(c, chosen[i]);
		if (field->kind == JIT_OWN)
			jit_move(c, JIT_VALUE(reg), jit_own_field(c, field->index));
		else if (field->property != (JSProperty *)&c->rt->fields.absent)
			jit_move(c, JIT_VALUE(reg), JIT_ADDRESS(field->property));
		else
			jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_UNDEFINED));
		is_absent &= field->kind != JIT_OWN &&
			     field->property == (JSProperty *)&c->rt->fields.absent;
	}
	jit_land_all(c, done);
	jit_push(c, JIT_IN_REGISTER, reg, is_absent ? JIT_TYPE(UNDEFINED) : JIT_ANY);
}

static JSValue jit_search_field(JSContext *ctx, JSValueConst object, JSValueConst name)
{
	JSAtom atom = JS_VALUE_GET_INT(name);
	JSObject *p = likely(JS_IsObject(object)) ? JS_VALUE_GET_OBJ(object) :
						    js_primitive_holder(ctx, object, atom);
	JSProperty *property = likely(p) ? js_get_named(ctx->rt, p, atom) : NULL;

	if (likely(property))
		return property->u.value;
	return atom == JS_ATOM_length && JS_IsString(object) ? js_int32(js_string_length(object)) :
							       JS_UNINITIALIZED;
}

/* Returns false if it takes the general code. */
static bool jit_get_plain_field(struct jit *c, JSAtom atom)
{
	struct jit_value *object = jit_top(c, 0);
	int expected = jit_expected(c, object, c->hint->top), reg;
	JSValue string_prototype = c->ctx->class_proto[JS_CLASS_STRING];
	struct jit_fields fields;

	if (jit_has_hint(c, JIT_GENERIC) || !jit_list_fields(c, &fields, object, atom))
		return false;
	if (jit_count_getters(&fields))
		return expected == JIT_TYPE(OBJECT) && jit_getter(c, &fields);
	if (fields.count && expected == JIT_TYPE(OBJECT)) {
		reg = jit_take_register(c);
		jit_load_object(c, object);
		jit_push_field(c, &fields, object, reg);
	} else if (fields.count && jit_is_within(expected, JIT_TEXT) &&
		   jit_receiver(c->ctx, JS_MKPTR(JS_TAG_STRING, NULL), atom)) {
		reg = jit_take_register(c);
		jit_guard(c, object, expected, JS_EXIT_SHAPE);
		jit_move(c, JIT_A, JIT_IMM(JS_VALUE_GET_OBJ(string_prototype)));
		jit_push_field(c, &fields, object, reg);
	} else {
		struct jit_value name = { .constant = js_int32(atom), .place = JIT_IN_CONSTANT };

		jit_ask(c, jit_search_field, object, &name);
		jit_push_answer(c, JIT_ANY);
	}
	if (c->op != OP_get_field2)
		jit_drop(c, 1, 1);
	return true;
}

static void jit_get_field(struct jit *c, JSAtom atom)
{
	if (jit_get_plain_field(c, atom))
		return;
	if (c->op == OP_get_field2)
		jit_push_copy(c, 0);
	jit_call_through(c, JIT_CALL_GET, 1, atom);
}

static void jit_get_length(struct jit *c)
{
	struct jit_value *value = jit_top(c, 0);
	int expected = jit_expected(c, value, c->hint->top), reg;

	if (jit_is_within(expected, JIT_TEXT)) {
		reg = jit_take_register(c);
		jit_guard(c, value, expected, JS_EXIT_TYPE);
		jit_pointer_of(c, JIT_A, jit_read(c, value, JIT_A));
		jit_op1(c, SLJIT_MOV32, JIT_VALUE(reg), JIT_MEMBER(JIT_A, JSString, len));
		jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
	} else if (expected == JIT_TYPE(OBJECT) && c->hint->kind == JS_CLASS_ARRAY &&
		   !jit_has_hint(c, JIT_WARY | JIT_GENERIC)) {
		reg = jit_take_register(c);
		jit_guard_class(c, value, JIT_A, JS_CLASS_ARRAY, JS_EXIT_TYPE);
		jit_move(c, JIT_VALUE(reg), jit_own_field(c, 0));
		jit_leave_if(c, jit_if32(c, JIT_VALUE(reg), SLJIT_NOT_EQUAL, JIT_IMM(0)),
			     JS_EXIT_TYPE);
		jit_push(c, JIT_IN_REGISTER, reg, JIT_TYPE(INT));
	} else {
		jit_get_field(c, JS_ATOM_length);
		return;
	}
	jit_drop(c, 1, 1);
}

static JSObject *jit_make_room_for_field(JSContext *ctx, JSObject *p, uint32_t count)
{
	if (!js_reserve_properties(ctx, p, count)) {
		js_note_instance_size(ctx->rt, p, count);
		return p;
	}
	JS_FreeValue(ctx, JS_GetException(ctx));
	return NULL;
}

/* As js_cached_add(), but for the value itself. */
static void jit_extend_object(struct jit *c, const struct jit_field *field)
{
	JSShape *next = field->next;
	struct sljit_jump *fits;

	jit_leave_if(
		c, jit_if_bits(c, JIT_IN_OBJECT(JIT_A, flags), JIT_OBJECT_FLAG(extensible), false),
		JS_EXIT_SHAPE);
	fits = jit_if32(c, JIT_IN_OBJECT(JIT_A, prop_capacity), SLJIT_GREATER_EQUAL,
			JIT_IMM(next->prop_count));
	jit_move(c, JIT_B, JIT_A);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_move(c, JIT_C, JIT_IMM(next->prop_count));
	jit_call_c(c, jit_make_room_for_field, SLJIT_ARGS3(P, P, P, 32));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(0)), JS_EXIT_SHAPE);
	jit_land(c, fits);
	/* Both shapes are kept for as long as the first has its id. */
	jit_move(c, JIT_B, JIT_IN_OBJECT(JIT_A, shape));
	jit_op2(c, SLJIT_SUB32, JIT_REF_COUNT(JIT_B), JIT_REF_COUNT(JIT_B), JIT_IMM(1));
	jit_move(c, JIT_B, JIT_IMM(next));
	jit_op2(c, SLJIT_ADD32, JIT_REF_COUNT(JIT_B), JIT_REF_COUNT(JIT_B), JIT_IMM(1));
	jit_move(c, JIT_IN_OBJECT(JIT_A, shape), JIT_B);
}

/* Stores @value, which then stands for nothing. */
static void jit_store_field(struct jit *c, const struct jit_fields *fields,
			    struct jit_value *object, struct jit_value *value)
{
	struct jit_jumps *chosen[JIT_MAX_SHAPES] = { 0 }, *done = NULL;
	struct jit_operand place = JIT_AT(JIT_D, 0);
	int old_types = 0, next = 0;

	jit_load_object(c, object);
	jit_choose_field(c, fields, object, chosen);
	for (int i = 0; i < fields->count; i++) {
		const struct jit_field *field = &fields->cases[i];
		struct jit_operand own;

		old_types |= field->kind == JIT_OWN ? JIT_ANY : 0;
		if (i && !chosen[i])
			continue;
		if (i)
			jit_add_jump(c, &done, jit_jump(c, SLJIT_JUMP));
		jit_land_all(c, chosen[i]);
		if (field->kind == JIT_ADDED)
			jit_extend_object(c, field);
		own = jit_own_field(c, field->kind == JIT_OWN ? field->index :
								field->shape->prop_count);
		if (fields->count == 1) {
			place = own;
			break;
		}
		if (field->kind == JIT_ADDED)
			jit_move(c, own, JIT_BITS(JS_UNDEFINED));
		jit_op2(c, SLJIT_ADD, JIT_D, JIT_D, JIT_IMM(own.word));
	}
	jit_land_all(c, done);
	for (int i = 0; i < fields->count; i++) {
		if (fields->cases[i].kind != JIT_ADDED)
			continue;
		/* Any other name for an object of that shape may be one for this object. */
		jit_forget_shape(c, jit_use_shape(c, fields->cases[i].shape));
		next = jit_use_shape(c, fields->cases[i].next);
	}
	if (fields->count == 1 && next)
		jit_learn(c, object, JIT_ANY, next);
	jit_assign(c, place, old_types, value);
}

static bool jit_put_field(struct jit *c, JSAtom atom)
{
	struct jit_value *object = jit_top(c, 1);
	struct jit_fields fields;

	if (!jit_has_hint(c, JIT_GENERIC) &&
	    jit_expected(c, object, c->hint->second) == JIT_TYPE(OBJECT) &&
	    jit_list_fields(c, &fields, object, atom) && fields.count) {
		jit_store_field(c, &fields, object, jit_top(c, 0));
		jit_drop(c, c->op == OP_put_field ? 2 : 1, 0);
		return true;
	}
	if (c->op != OP_put_field)
		return false;
	jit_call_through(c, JIT_CALL_PUT, 2, atom);
	jit_drop(c, 1, 0);
	return true;
}

/* A shape that has the name as a key keeps its atom from being used for another. */
static bool jit_private_field(struct jit *c)
{
	bool is_read = c->op == OP_get_private_field, is_new = c->op == OP_define_private_field;
	struct jit_value *object = jit_top(c, is_read ? 1 : 2), *name = jit_top(c, is_new);
	JSAtom atom = c->hint[2].word;
	struct jit_fields fields;
	int reg;

	/* The atom may have been freed, and only a shape that has it shows that it has not. */
	if (jit_has_hint(c, JIT_GENERIC | JIT_MANY) || !atom ||
	    !jit_list_fields(c, &fields, object, atom) || !fields.count)
		return false;
	reg = is_read ? jit_take_register(c) : 0;
	jit_guard(c, name, JIT_TYPE(SYMBOL), JS_EXIT_SHAPE);
	jit_pointer_of(c, JIT_A, jit_read(c, name, JIT_A));
	jit_leave_if(c,
		     jit_if32(c, JIT_MEMBER(JIT_A, JSString, atom), SLJIT_NOT_EQUAL, JIT_IMM(atom)),
		     JS_EXIT_SHAPE);
	if (is_read) {
		jit_load_object(c, object);
		jit_push_field(c, &fields, object, reg);
		jit_drop(c, 2, 1);
	} else {
		jit_store_field(c, &fields, object, jit_top(c, !is_new));
		jit_drop(c, is_new ? 2 : 3, 0);
	}
	return true;
}

static bool jit_field(struct jit *c)
{
	switch (c->op) {
	case OP_get_field:
	case OP_get_field2:
		jit_get_field(c, js_operand_atom(c->code, c->pc + 1));
		return true;
	case OP_get_length:
		jit_get_length(c);
		return true;
	case OP_put_field:
	case OP_define_field:
		return jit_put_field(c, js_operand_atom(c->code, c->pc + 1));
	case OP_get_private_field:
	case OP_put_private_field:
	case OP_define_private_field:
		return jit_private_field(c);
	default:
		return false;
	}
}
