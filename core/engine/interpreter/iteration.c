/* Iterating over an array without an iterator, and stepping any other iterator from bytecode. */

js_operator JSObject *js_array_iterator_prototype(JSContext *ctx)
{
	return JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_ARRAY_ITERATOR]);
}

js_operator bool js_is_array_next(JSValueConst method)
{
	const JSObject *p = JS_VALUE_GET_OBJ(method);

	return JS_IsObject(method) && p->class_id == JS_CLASS_C_FUNCTION &&
	       p->u.cfunc.c_function.iterator_next == js_array_iterator_next;
}

static no_inline bool js_array_iterators_may_close(JSContext *ctx)
{
	struct js_place place;

	return !js_locate(ctx->rt, js_array_iterator_prototype(ctx), JS_ATOM_return, &place) ||
	       place.holder;
}

static no_inline bool js_learn_iteration(JSContext *ctx, JSObject *array)
{
	struct js_iteration_cache *cache = &ctx->iteration;
	JSObject *prototype = js_array_iterator_prototype(ctx);
	uint64_t array_id, iterator_id;
	struct js_place values, next;

	/* The general code makes the prototype when it is first needed. */
	if (!JS_IsObject(ctx->class_proto[JS_CLASS_ARRAY_ITERATOR]))
		return false;
	array_id = js_guard_if_common(ctx->rt, array);
	iterator_id = array_id ? js_guard_object(ctx->rt, prototype) : 0;

	if (!js_locate(ctx->rt, array, JS_ATOM_Symbol_iterator, &values) ||
	    (values.flags & JS_PROP_TMASK) ||
	    !JS_VALUE_IS_SAME(values.property->u.value, ctx->array_proto_values))
		return false;
	if (!js_locate(ctx->rt, prototype, JS_ATOM_next, &next) || (next.flags & JS_PROP_TMASK) ||
	    !js_is_array_next(next.property->u.value))
		return false;

	if (iterator_id && array->shape->id == array_id && values.holder != array &&
	    next.holder == prototype && !js_array_iterators_may_close(ctx)) {
		cache->array_id = array_id;
		cache->values = values.property;
		cache->iterator_id = iterator_id;
		cache->next_index = next.property - prototype->prop;
	}
	return true;
}

js_operator bool js_iterates_plainly(JSContext *ctx, JSValueConst value)
{
	const struct js_iteration_cache *cache = &ctx->iteration;
	JSObject *array = JS_VALUE_GET_OBJ(value), *prototype = js_array_iterator_prototype(ctx);

	if (!JS_IsObject(value) || array->class_id != JS_CLASS_ARRAY)
		return false;
	if (unlikely(array->shape->id != cache->array_id ||
		     prototype->shape->id != cache->iterator_id))
		return js_learn_iteration(ctx, array);
	return JS_VALUE_IS_SAME(cache->values->u.value, ctx->array_proto_values) &&
	       js_is_array_next(prototype->prop[cache->next_index].u.value);
}

js_operator bool js_quick_next(JSValue *record, JSValue *value)
{
	uint32_t index = JS_VALUE_GET_INT(record[1]);
	const JSObject *array = JS_VALUE_GET_OBJ(record[0]);

	if (!js_is_cursor(record[1]) || index >= array->u.array.count)
		return false;
	*value = js_dup(array->u.array.u.values[index]);
	record[1] = JS_ARRAY_CURSOR(index + 1);
	return true;
}

/* Past the dense elements: the end, a hole, or an array that is sparse. */
static JSValue js_advance_cursor(JSContext *ctx, JSValue *record, int *is_done)
{
	JSValueConst length = JS_VALUE_GET_OBJ(record[0])->prop[0].u.value;
	uint32_t index = JS_VALUE_GET_INT(record[1]);

	*is_done = index >= (js_is_int(length) ? (uint32_t)JS_VALUE_GET_INT(length) :
						 (uint32_t)JS_VALUE_GET_FLOAT64(length));
	if (*is_done)
		return JS_UNDEFINED;
	record[1] = JS_ARRAY_CURSOR(index + 1);
	return JS_GetPropertyUint32(ctx, record[0], index);
}

/* The value in an iterator's @result, which is taken over. */
static no_inline JSValue js_unpack_result(JSContext *ctx, JSValue result, int *is_done)
{
	JSObject *p = object_or_null(result);
	JSValue value;

	if (p && p->shape == ctx->ready_shapes[JS_ITERATOR_RESULT_SHAPE] &&
	    JS_IsBool(p->prop[1].u.value)) {
		*is_done = JS_VALUE_GET_BOOL(p->prop[1].u.value);
		value = *is_done ? JS_UNDEFINED : js_dup(p->prop[0].u.value);
	} else {
		value = JS_GetProperty(ctx, result, JS_ATOM_done);
		*is_done = !JS_IsException(value) && JS_ToBoolFree(ctx, value);
		if (!JS_IsException(value))
			value = *is_done ? JS_UNDEFINED :
					   JS_GetProperty(ctx, result, JS_ATOM_value);
	}
	JS_FreeValue(ctx, result);
	return value;
}

/* A step gave @value: that of the iteration, or if *@is_done is 2 a result object. */
static force_inline JSValue js_finish_step(JSContext *ctx, JSValue value, int *is_done)
{
	if (likely(!*is_done))
		return value;
	if (JS_IsException(value)) {
		*is_done = false;
		return value;
	}
	if (*is_done == 2)
		return js_unpack_result(ctx, value, is_done);
	JS_FreeValue(ctx, value);
	return JS_UNDEFINED;
}

static JSValue JS_IteratorNext(JSContext *ctx, JSValueConst iterator, JSValueConst method, int argc,
			       JSValueConst *argv, int *is_done)
{
	return js_finish_step(ctx, JS_IteratorNext2(ctx, iterator, method, argc, argv, is_done),
			      is_done);
}

/* The same, with a short way to generators, and the iterators of arrays, collections and strings. */
js_operator JSValue js_step_iterator(JSContext *ctx, JSValue *record, int *is_done)
{
	const JSObject *method = JS_VALUE_GET_OBJ(record[1]),
		       *iterator = JS_VALUE_GET_OBJ(record[0]);
	JSArrayIteratorData *state;
	JSValue value;

	if (!JS_IsObject(record[1]) || method->class_id != JS_CLASS_C_FUNCTION)
		return JS_IteratorNext(ctx, record[0], record[1], 0, NULL, is_done);
	if (method->u.cfunc.c_function.iterator_next == js_generator_next) {
		value = JS_UNDEFINED;
		value = js_generator_next(ctx, record[0], 1, &value, is_done,
					  method->u.cfunc.magic);
		return js_finish_step(ctx, value, is_done);
	}
	if (method->u.cfunc.c_function.iterator_next == js_map_iterator_next)
		return js_map_iterator_next(ctx, record[0], 0, NULL, is_done,
					    method->u.cfunc.magic);
	if (method->u.cfunc.c_function.iterator_next == js_string_iterator_next)
		return js_string_iterator_next(ctx, record[0], 0, NULL, is_done, 0);
	if (!js_is_array_next(record[1]) || iterator->class_id != JS_CLASS_ARRAY_ITERATOR)
		return JS_IteratorNext(ctx, record[0], record[1], 0, NULL, is_done);

	state = iterator->u.array_iterator_data;
	if (state->kind != JS_ITERATOR_KIND_VALUE || !JS_IsObject(state->obj) ||
	    !is_typed_array(JS_VALUE_GET_OBJ(state->obj)->class_id) ||
	    state->idx >= JS_VALUE_GET_OBJ(state->obj)->u.array.count ||
	    !js_quick_element(ctx, state->obj, js_int32(state->idx), &value))
		return JS_IteratorNext(ctx, record[0], record[1], 0, NULL, is_done);
	state->idx++;
	*is_done = false;
	return value;
}

static no_inline int js_step_record(JSContext *ctx, JSValue *record, JSValue *result)
{
	JSValue value = JS_UNDEFINED;
	int is_done = true;

	if (js_is_cursor(record[1]))
		value = js_advance_cursor(ctx, record, &is_done);
	else if (!JS_IsUndefined(record[0]))
		value = js_step_iterator(ctx, record, &is_done);

	if (is_done || JS_IsException(value)) {
		js_replace(ctx->rt, &record[0], JS_UNDEFINED);
		js_replace(ctx->rt, &record[1], JS_UNDEFINED);
		if (JS_IsException(value))
			return -1;
	}
	result[0] = value;
	result[1] = js_bool(is_done);
	return 0;
}

/* Bytecode comes here at the end of every array, so that case is kept apart from the others. */
static no_inline int js_next_of_record(JSContext *ctx, JSValue *record, JSValue *result)
{
	JSValue array = record[0];

	if (!js_is_cursor(record[1]) || !JS_VALUE_IS_SAME(JS_VALUE_GET_OBJ(array)->prop[0].u.value,
							  js_int32(JS_VALUE_GET_INT(record[1]))))
		return js_step_record(ctx, record, result);
	record[0] = record[1] = result[0] = JS_UNDEFINED;
	result[1] = JS_TRUE;
	JS_FreeValue(ctx, array);
	return 0;
}

static int js_make_iterator(JSContext *ctx, JSValue *record)
{
	JSValue iterator =
		js_create_array_iterator(ctx, record[0], 0, NULL, JS_ITERATOR_KIND_VALUE);

	if (JS_IsException(iterator))
		return -1;
	JS_VALUE_GET_OBJ(iterator)->u.array_iterator_data->idx = JS_VALUE_GET_INT(record[1]);
	set_value(ctx, &record[0], iterator);
	record[1] = JS_UNDEFINED;
	return 0;
}

static no_inline int js_delegate_to_array(JSContext *ctx, JSValue *record)
{
	JSValue method;

	if (js_make_iterator(ctx, record))
		return -1;
	method = JS_GetProperty(ctx, record[0], JS_ATOM_next);
	if (JS_IsException(method))
		return -1;
	record[1] = method;
	return 0;
}

static no_inline int js_close_iterator(JSContext *ctx, JSValue *record, bool is_throwing)
{
	if (js_is_cursor(record[1])) {
		if (!js_array_iterators_may_close(ctx))
			return 0;
		if (js_make_iterator(ctx, record))
			return -1;
	}
	return JS_IteratorClose(ctx, record[0], is_throwing);
}

js_operator int js_close_record(JSContext *ctx, JSValue *record, bool is_throwing)
{
	if (JS_IsUndefined(record[0]) ||
	    (js_is_cursor(record[1]) &&
	     js_array_iterator_prototype(ctx)->shape->id == ctx->iteration.iterator_id))
		return 0;
	return js_close_iterator(ctx, record, is_throwing);
}

static force_inline int js_drain_record(JSContext *ctx, JSValue *record, js_value_taker *take,
					void *taker)
{
	for (;;) {
		int is_done = false;
		JSValue value;

		if (js_poll_interrupts(ctx))
			return -1;
		if (!js_quick_next(record, &value))
			value = js_is_cursor(record[1]) ? js_advance_cursor(ctx, record, &is_done) :
							  js_step_iterator(ctx, record, &is_done);
		if (JS_IsException(value))
			return -1;
		if (is_done)
			return 0;
		if (unlikely(take(ctx, taker, value))) {
			if (!JS_IsUncatchableError(ctx->rt->current_exception))
				js_close_record(ctx, record, true);
			return -1;
		}
	}
}

static force_inline int js_drain(JSContext *ctx, JSValueConst iterable, js_value_taker *take,
				 void *taker)
{
	JSValue record[2] = { js_dup(iterable), JS_ARRAY_CURSOR(0) };
	int result = 0;

	if (!js_iterates_plainly(ctx, iterable))
		result = js_for_of_start(ctx, record + 1, false);
	if (!result)
		result = js_drain_record(ctx, record, take, taker);
	JS_FreeValue(ctx, record[0]);
	JS_FreeValue(ctx, record[1]);
	return result;
}

struct js_spreading {
	JSValueConst array;
	int32_t index;
};

static inline int js_take_spread(JSContext *ctx, void *taker, JSValue value)
{
	struct js_spreading *spreading = taker;

	if (likely(spreading->index < INT32_MAX))
		return js_define_element(ctx, spreading->array, spreading->index++, value);
	JS_FreeValue(ctx, value);
	JS_ThrowRangeError(ctx, "invalid array length");
	return -1;
}

static no_inline int js_spread(JSContext *ctx, JSValueConst array, JSValue *index,
			       JSValueConst iterable)
{
	struct js_spreading spreading = { array, JS_VALUE_GET_INT(*index) };
	JSObject *to = js_dense_array(array, JS_VALUE_GET_INT(*index));
	int result;

	if (to && js_packed_array(iterable) && js_iterates_plainly(ctx, iterable)) {
		JSObject *from = JS_VALUE_GET_OBJ(iterable);

		if (js_dense_splice(ctx, to, to->u.array.count, 0, from->u.array.u.values,
				    from->u.array.count))
			return -1;
		*index = js_int32(to->u.array.count);
		return 0;
	}

	result = js_drain(ctx, iterable, js_take_spread, &spreading);
	*index = js_int32(spreading.index);
	return result;
}
