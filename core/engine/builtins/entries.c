/* Filling a collection or an object from an iterable. */

/* Frees @entry, and sets @pair to its key and its value. Returns 0 or -1. */
static int js_open_entry(JSContext *ctx, JSValue entry, JSValue pair[2])
{
	pair[0] = pair[1] = JS_EXCEPTION;
	if (!JS_IsObject(entry))
		JS_ThrowTypeErrorNotAnObject(ctx);
	else if (!js_quick_element(ctx, entry, js_int32(0), &pair[0]))
		pair[0] = JS_GetPropertyUint32(ctx, entry, 0);
	if (!JS_IsException(pair[0]) && !js_quick_element(ctx, entry, js_int32(1), &pair[1]))
		pair[1] = JS_GetPropertyUint32(ctx, entry, 1);
	JS_FreeValue(ctx, entry);
	if (!JS_IsException(pair[1]))
		return 0;
	JS_FreeValue(ctx, pair[0]);
	return -1;
}

struct js_filling {
	JSValueConst collection;
	JSValue adder;
	bool is_set;
	/* The adder is the built-in one of the collection's class. */
	bool is_direct;
};

static int js_add_to_collection(JSContext *ctx, void *taker, JSValue item)
{
	const struct js_filling *filling = taker;
	JSValue arguments[2] = { item, JS_UNDEFINED }, result;
	int count = filling->is_set ? 1 : 2;

	if (!filling->is_set && js_open_entry(ctx, item, arguments))
		return -1;
	if (filling->is_direct)
		result = js_collection_set(ctx, filling->collection, count, arguments,
					   filling->is_set);
	else
		result = JS_Call(ctx, filling->adder, filling->collection, count, arguments);
	JS_FreeValue(ctx, arguments[0]);
	JS_FreeValue(ctx, arguments[1]);
	return -check_exception_free(ctx, result);
}

static int js_fill_collection(JSContext *ctx, JSValueConst collection, JSValueConst iterable,
			      bool is_set)
{
	struct js_filling filling = {
		.collection = collection,
		.adder = JS_GetProperty(ctx, collection, is_set ? JS_ATOM_add : JS_ATOM_set),
		.is_set = is_set,
	};
	const JSObject *adder = JS_VALUE_GET_OBJ(filling.adder);
	int result = -1;

	if (JS_IsFunction(ctx, filling.adder)) {
		filling.is_direct = adder->class_id == JS_CLASS_C_FUNCTION &&
				    adder->u.cfunc.c_function.generic_magic == js_collection_set &&
				    adder->u.cfunc.magic == is_set &&
				    JS_VALUE_GET_OBJ(collection)->class_id == JS_CLASS_MAP + is_set;
		result = js_drain(ctx, iterable, js_add_to_collection, &filling);
	} else if (!JS_IsException(filling.adder)) {
		JS_ThrowTypeError(ctx, "%s is not a function", is_set ? "add" : "set");
	}
	JS_FreeValue(ctx, filling.adder);
	return result;
}

static int js_add_to_object(JSContext *ctx, void *taker, JSValue entry)
{
	JSValue pair[2];
	JSAtom key;
	int done;

	if (js_open_entry(ctx, entry, pair))
		return -1;
	key = JS_ValueToAtom(ctx, pair[0]);
	/* No script can reach the object yet, so all its properties are ordinary. */
	done = key ? js_define_plain(ctx, taker, key, pair[1]) : -1;
	JS_FreeAtom(ctx, key);
	JS_FreeValue(ctx, pair[0]);
	JS_FreeValue(ctx, pair[1]);
	return done < 0 ? -1 : 0;
}

static JSValue js_object_fromEntries(JSContext *ctx, JSValueConst this_val, int argc,
				     JSValueConst *argv)
{
	JSValue object = JS_NewObject(ctx);

	if (!JS_IsException(object) &&
	    js_drain(ctx, argv[0], js_add_to_object, JS_VALUE_GET_OBJ(object)))
		set_value(ctx, &object, JS_EXCEPTION);
	return object;
}
