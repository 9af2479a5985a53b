/* Reading and filling objects' internal slots for the host, without running script. */

bool JS_IsSharedArrayBuffer(JSValueConst obj)
{
	return JS_GetClassID(obj) == JS_CLASS_SHARED_ARRAY_BUFFER;
}

uint8_t *JS_GetBufferSourceBytes(JSValueConst obj, size_t *psize)
{
	JSClassID class_id = JS_GetClassID(obj);
	JSObject *p = JS_VALUE_GET_OBJ(obj);
	JSArrayBuffer *abuf;
	JSTypedArray *ta;

	*psize = 0;
	if (class_id == JS_CLASS_ARRAY_BUFFER || class_id == JS_CLASS_SHARED_ARRAY_BUFFER) {
		*psize = p->u.array_buffer->byte_length;
		return p->u.array_buffer->data;
	}
	if (is_typed_array(class_id) && !typed_array_is_oob(p)) {
		*psize = (size_t)p->u.array.count << typed_array_size_log2(class_id);
		return p->u.array.u.ptr;
	}
	if (class_id != JS_CLASS_DATAVIEW || dataview_is_oob(p))
		return NULL;
	ta = p->u.typed_array;
	abuf = ta->buffer->u.array_buffer;
	*psize = ta->track_rab ? abuf->byte_length - ta->offset : ta->length;
	return abuf->data + ta->offset;
}

static void js_get_view_slots(JSObject *p, JSSlots *s)
{
	JSTypedArray *ta = p->u.typed_array;
	bool data_view = p->class_id == JS_CLASS_DATAVIEW;

	s->kind = JS_SLOTS_VIEW;
	s->value = JS_MKPTR(JS_TAG_OBJECT, ta->buffer);
	s->type = p->class_id - JS_CLASS_UINT8C_ARRAY;
	s->offset = ta->offset;
	s->length = ta->length >> (data_view ? 0 : typed_array_size_log2(p->class_id));
	if (ta->track_rab)
		s->length = -1;
	s->unusable = data_view ? dataview_is_oob(p) : typed_array_is_oob(p);
}

void JS_GetSlots(JSValueConst obj, JSSlots *s)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj);

	*s = (JSSlots){ .value = JS_UNDEFINED, .message = JS_UNDEFINED };
	switch (p->class_id) {
	case JS_CLASS_OBJECT:
	case JS_CLASS_ARGUMENTS:
	case JS_CLASS_MAPPED_ARGUMENTS:
		s->kind = JS_SLOTS_OBJECT;
		break;
	case JS_CLASS_ARRAY:
		s->kind = JS_SLOTS_ARRAY;
		if (JS_VALUE_GET_TAG(p->prop[0].u.value) == JS_TAG_INT)
			s->length = JS_VALUE_GET_INT(p->prop[0].u.value);
		else
			s->length = JS_VALUE_GET_FLOAT64(p->prop[0].u.value);
		s->dense =
			p->fast_array && p->u.array.count == s->length && p->shape->prop_count == 1;
		break;
	case JS_CLASS_NUMBER:
	case JS_CLASS_STRING:
	case JS_CLASS_BOOLEAN:
	case JS_CLASS_BIG_INT:
	case JS_CLASS_DATE:
		s->kind = p->class_id == JS_CLASS_DATE ? JS_SLOTS_DATE : JS_SLOTS_BOXED;
		s->value = p->u.object_data;
		break;
	case JS_CLASS_REGEXP:
		s->kind = JS_SLOTS_REGEXP;
		s->value = JS_MKPTR(JS_TAG_STRING, p->u.regexp->source);
		js_spell_regexp_flags(s->flags, p->u.regexp->flags);
		break;
	case JS_CLASS_ARRAY_BUFFER:
	case JS_CLASS_SHARED_ARRAY_BUFFER:
		s->kind = p->u.array_buffer->shared ? JS_SLOTS_SHARED_BUFFER : JS_SLOTS_BUFFER;
		s->data = p->u.array_buffer->data;
		s->realloc_func = p->u.array_buffer->realloc_func;
		s->length = p->u.array_buffer->byte_length;
		s->max_length = p->u.array_buffer->max_byte_length;
		s->unusable = p->u.array_buffer->detached;
		break;
	case JS_CLASS_MAP:
		s->kind = JS_SLOTS_MAP;
		break;
	case JS_CLASS_SET:
		s->kind = JS_SLOTS_SET;
		break;
	case JS_CLASS_ERROR:
		s->kind = JS_SLOTS_ERROR;
		break;
	case JS_CLASS_DOM_EXCEPTION:
		s->kind = JS_SLOTS_DOM_EXCEPTION;
		s->value = ((JSDOMExceptionData *)p->u.opaque)->name;
		s->message = ((JSDOMExceptionData *)p->u.opaque)->message;
		break;
	default:
		if (is_typed_array(p->class_id) || p->class_id == JS_CLASS_DATAVIEW)
			js_get_view_slots(p, s);
	}
}

JSValue JS_NewFromSlots(JSContext *ctx, const JSSlots *s)
{
	JSValueConst argv[3] = { s->value, JS_UNDEFINED, JS_UNDEFINED };
	uint64_t max_length = s->max_length;
	JSValue flags, regexp;

	switch (s->kind) {
	case JS_SLOTS_REGEXP:
		flags = JS_NewString(ctx, s->flags);
		if (JS_IsException(flags))
			return flags;
		regexp = js_construct_regexp(ctx, JS_UNDEFINED, s->value, flags);
		JS_FreeValue(ctx, flags);
		return regexp;
	case JS_SLOTS_BUFFER:
		return js_array_buffer_constructor3(
			ctx, JS_UNDEFINED, s->length, s->max_length < 0 ? NULL : &max_length,
			JS_CLASS_ARRAY_BUFFER, s->data,
			s->realloc_func ? s->realloc_func : js_array_buffer_realloc, NULL,
			!s->realloc_func);
	case JS_SLOTS_VIEW:
		argv[1] = js_uint32(s->offset);
		if (s->length >= 0)
			argv[2] = js_int64(s->length);
		if (s->type == JS_SLOTS_DATA_VIEW)
			return js_dataview_constructor(ctx, JS_UNDEFINED, 3, argv);
		return JS_NewTypedArray(ctx, 3, argv, s->type);
	case JS_SLOTS_MAP:
	case JS_SLOTS_SET:
		return js_map_constructor(ctx, JS_UNDEFINED, 0, NULL,
					  s->kind == JS_SLOTS_SET ? MAGIC_SET : 0);
	case JS_SLOTS_ERROR:
		return JS_NewObjectProtoClass(ctx,
					      s->type < 0 ? ctx->class_proto[JS_CLASS_ERROR] :
							    ctx->native_error_proto[s->type],
					      JS_CLASS_ERROR);
	case JS_SLOTS_BIG_INT:
		return JS_ToBigInt(ctx, s->value);
	case JS_SLOTS_DOM_EXCEPTION:
		argv[0] = s->message;
		argv[1] = s->value;
		return js_domexception_constructor0(ctx, JS_UNDEFINED, 2, argv, 0);
	default:
		return JS_ThrowTypeError(ctx, "no object can be made of these slots");
	}
}

int JS_GetPlainProperties(JSContext *ctx, JSValueConst obj, JSAtom *keys, JSValue *values, int max)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj);
	JSShapeProperty *prs = get_shape_prop(p->shape);
	uint32_t index;
	int i, n = 0;

	if (p->class_id != JS_CLASS_OBJECT || p->is_exotic || p->shape->prop_count > max)
		return -1;
	for (i = 0; i < p->shape->prop_count; i++, prs++) {
		if (prs->atom == JS_ATOM_NULL || !(prs->flags & JS_PROP_ENUMERABLE))
			continue;
		if ((prs->flags & JS_PROP_TMASK) || JS_AtomIsArrayIndex(ctx, &index, prs->atom) ||
		    JS_AtomGetKind(ctx, prs->atom) != JS_ATOM_KIND_STRING)
			return -1;
		keys[n] = prs->atom;
		values[n++] = p->prop[i].u.value;
	}
	for (i = 0; i < n; i++) {
		JS_DupAtom(ctx, keys[i]);
		js_dup(values[i]);
	}
	return n;
}

int JS_AddPlainProperty(JSContext *ctx, JSValueConst obj, JSAtom key, JSValue value, int flags)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj);
	JSProperty *pr;

	if (p->class_id == JS_CLASS_ARRAY && p->fast_array && flags == JS_PROP_C_W_E &&
	    __JS_AtomIsTaggedInt(key) && __JS_AtomToUInt32(key) == p->u.array.count)
		return add_fast_array_element(ctx, p, value, JS_PROP_THROW);
	if (p->class_id != JS_CLASS_OBJECT || find_own_property1(p, key))
		return JS_DefinePropertyValue(ctx, obj, key, value, flags);
	pr = add_property(ctx, p, key, flags);
	if (!pr) {
		JS_FreeValue(ctx, value);
		return -1;
	}
	pr->u.value = value;
	return true;
}

JSValue JS_GetMapContents(JSContext *ctx, JSValueConst obj)
{
	JSObject *p = JS_VALUE_GET_OBJ(obj);
	JSValue array = JS_NewArray(ctx);
	struct js_table_entry *entry;
	uint32_t n = 0;

	if (JS_IsException(array))
		return array;
	for (uint32_t index = 0; (entry = js_table_next(p->u.opaque, &index));) {
		if (JS_DefinePropertyValueUint32(ctx, array, n++, js_dup(entry->key),
						 JS_PROP_C_W_E) < 0 ||
		    (p->class_id == JS_CLASS_MAP &&
		     JS_DefinePropertyValueUint32(ctx, array, n++, js_dup(entry->value),
						  JS_PROP_C_W_E) < 0)) {
			JS_FreeValue(ctx, array);
			return JS_EXCEPTION;
		}
	}
	return array;
}

int JS_AddMapEntry(JSContext *ctx, JSValueConst obj, JSValueConst entry[2])
{
	JSValue ret = js_collection_set(ctx, obj, 2, entry, JS_IsSet(obj) ? MAGIC_SET : 0);

	JS_FreeValue(ctx, ret);
	return JS_IsException(ret) ? -1 : 0;
}

const void *JS_GetStringUnits(JSValueConst str, size_t *len, bool *wide)
{
	JSString *p = JS_VALUE_GET_STRING(str);

	*len = p->len;
	*wide = p->is_wide_char;
	return p->is_wide_char ? (const void *)str16(p) : str8(p);
}

JSValue JS_NewStringUnits(JSContext *ctx, const void *units, size_t len, bool wide)
{
	if (wide || !len || len > JS_STRING_LEN_MAX)
		return JS_NewStringUTF16(ctx, units, len);
	return js_new_string8_len(ctx, units, len);
}
