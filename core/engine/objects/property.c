/* The properties that are not plain values, and how they fit in one word. */

static struct js_accessors *js_new_accessors(JSContext *ctx)
{
	struct js_accessors *accessors = js_malloc(ctx, sizeof(*accessors));

	if (accessors)
		*accessors = (struct js_accessors){ NULL, NULL };
	return accessors;
}

static void js_free_accessors(JSRuntime *rt, struct js_accessors *accessors)
{
	if (accessors->getter)
		JS_FreeValueRT(rt, JS_MKPTR(JS_TAG_OBJECT, accessors->getter));
	if (accessors->setter)
		JS_FreeValueRT(rt, JS_MKPTR(JS_TAG_OBJECT, accessors->setter));
	js_free_rt(rt, accessors);
}

/*
 * Most built-ins are lazy properties, and most runtimes have one realm. So JSProperty.u.lazy has the
 * id in its low byte and the opaque pointer in its top 48 bits, and the realm is rt->first_realm.
 * In another realm the pointer is to a struct js_lazy_property, and this bit is set.
 */
#define JS_LAZY_IS_BOXED 0x100
#define JS_LAZY_POINTER_SHIFT 16

static inline void *js_lazy_pointer(const JSProperty *property)
{
	return (void *)(uintptr_t)(property->u.lazy >> JS_LAZY_POINTER_SHIFT);
}

_Static_assert(JS_LAZY_PROTOTYPE == JS_TAG_INT, "see JS_LAZY_PROTOTYPE");

static inline bool js_is_lazy_prototype(const JSProperty *property)
{
	return (uint16_t)property->u.lazy == JS_LAZY_PROTOTYPE;
}

static int js_init_lazy_property(JSContext *ctx, JSProperty *property, int id, void *opaque)
{
	struct js_lazy_property *box;

	assert(id != JS_AUTOINIT_ID_PROTOTYPE && id <= UINT8_MAX);
	if (ctx == ctx->rt->first_realm) {
		property->u.lazy = (uintptr_t)opaque << JS_LAZY_POINTER_SHIFT | id;
	} else {
		box = js_malloc(ctx, sizeof(*box));
		if (!box)
			return -1;
		*box = (struct js_lazy_property){ ctx, opaque, id };
		property->u.lazy = (uintptr_t)box << JS_LAZY_POINTER_SHIFT | JS_LAZY_IS_BOXED;
	}
	JS_DupContext(ctx);
	return 0;
}

static inline struct js_lazy_property js_read_lazy_property(JSRuntime *rt,
							    const JSProperty *property)
{
	if (property->u.lazy & JS_LAZY_IS_BOXED)
		return *(struct js_lazy_property *)js_lazy_pointer(property);
	return (struct js_lazy_property){
		.realm = js_is_lazy_prototype(property) ? NULL : rt->first_realm,
		.opaque = js_lazy_pointer(property),
		.id = (uint8_t)property->u.lazy,
	};
}

static inline void js_free_lazy_property(JSRuntime *rt, JSProperty *property)
{
	JSContext *realm = js_read_lazy_property(rt, property).realm;

	if (property->u.lazy & JS_LAZY_IS_BOXED)
		js_free_rt(rt, js_lazy_pointer(property));
	if (realm)
		JS_FreeContext(realm);
}

/* The object must not have the property yet. */
static int JS_DefineAutoInitProperty(JSContext *ctx, JSValueConst object, JSAtom name, int id,
				     void *opaque, int flags)
{
	JSProperty lazy, *property;

	if (!JS_IsObject(object))
		return false;
	if (find_own_property1(JS_VALUE_GET_OBJ(object), name))
		abort();
	if (js_init_lazy_property(ctx, &lazy, id, opaque))
		return -1;
	property = add_property(ctx, JS_VALUE_GET_OBJ(object), name,
				(flags & JS_PROP_C_W_E) | JS_PROP_AUTOINIT);
	if (unlikely(!property)) {
		js_free_lazy_property(ctx->rt, &lazy);
		return -1;
	}
	*property = lazy;
	return true;
}
