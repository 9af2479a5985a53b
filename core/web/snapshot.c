/* Finding the snapshot that a buffer or a string already has, or else taking one. */
#include "web/snapshot.h"

#include "js/bulk.h"

/* How many snapshots, the most recently used first, are looked through. */
#define MAX_SEARCH 512

/**
 * struct snapshot
 * @link:   in its realm's index, which does not keep it alive
 * @self:   its own object, not counted
 * @origin: where its buffer's bytes were. That is only a hint, as they may have changed or gone.
 * @string: what @bytes is the text of; or undefined, if they are a block of its own
 */
struct snapshot {
	struct weft_list link;
	JSValue self, string;
	uintptr_t origin;
	struct weft_str bytes;
};

JS_SLOT(snapshots);

/* Snapshots may outlive their realm, and are then left linked to each other alone. */
static void index_finalize(JSRuntime *rt, void *list)
{
	weft_list_del(list);
}

JS_CLASS(web_snapshot_index_class) = {
	.name = "Snapshots",
	.size = sizeof(struct weft_list),
	.finalize = index_finalize,
};

static void snapshot_finalize(JSRuntime *rt, void *data)
{
	struct snapshot *snapshot = data;

	weft_list_del(&snapshot->link);
	if (!JS_IsString(snapshot->string))
		js_free_rt(rt, (char *)snapshot->bytes.data);
	else if (snapshot->bytes.data)
		JS_FreeCStringRT(rt, snapshot->bytes.data);
	JS_FreeValueRT(rt, snapshot->string);
}

JS_CLASS(web_snapshot_class) = {
	.name = "Snapshot",
	.size = sizeof(struct snapshot),
	.finalize = snapshot_finalize,
};

static struct weft_list *realm_index(JSContext *ctx)
{
	JSValue *slot = js_slot(ctx, &snapshots);
	struct weft_list *list = js_unwrap(*slot, &web_snapshot_index_class);
	JSValue object;

	if (list)
		return list;
	object = js_new(ctx, &web_snapshot_index_class, JS_UNDEFINED, &list);
	if (JS_IsException(object))
		return NULL;
	weft_list_init(list);
	*slot = object;
	return list;
}

static JSValue snapshot_new(JSContext *ctx, struct snapshot **snapshot)
{
	JSValue self = js_new(ctx, &web_snapshot_class, JS_UNDEFINED, snapshot);

	if (!JS_IsException(self)) {
		weft_list_init(&(*snapshot)->link);
		(*snapshot)->self = self;
	}
	return self;
}

static JSValue use(JSContext *ctx, struct weft_list *index, struct snapshot *snapshot)
{
	weft_list_del(&snapshot->link);
	weft_list_add(&snapshot->link, index);
	return JS_DupValue(ctx, snapshot->self);
}

/* The latest whose origin holds @len bytes at @origin, so that parts of a file share it too. */
static struct snapshot *find(struct weft_list *index, uintptr_t origin, size_t len, bool of_text)
{
	struct snapshot *snapshot;
	int left = MAX_SEARCH;

	weft_list_for_each(snapshot, index, link) {
		size_t span = of_text ? 0 : snapshot->bytes.len;

		if (!left--)
			break;
		if (JS_IsString(snapshot->string) == of_text && origin >= snapshot->origin &&
		    origin + len <= snapshot->origin + span)
			return snapshot;
	}
	return NULL;
}

JSValue web_snapshot(JSContext *ctx, struct weft_str *bytes)
{
	struct weft_list *index = realm_index(ctx);
	uintptr_t origin = (uintptr_t)bytes->data;
	JS_AUTO JSValue self = JS_UNDEFINED;
	struct snapshot *snapshot;
	char *copy;

	if (!index)
		return JS_EXCEPTION;
	snapshot = find(index, origin, bytes->len, false);
	if (snapshot) {
		const char *kept = snapshot->bytes.data + (origin - snapshot->origin);

		if (!js_bulk_memcmp(kept, bytes->data, bytes->len)) {
			bytes->data = kept;
			return use(ctx, index, snapshot);
		}
	}
	self = snapshot_new(ctx, &snapshot);
	copy = JS_IsException(self) ? NULL : js_malloc(ctx, bytes->len);
	if (!copy)
		return JS_EXCEPTION;
	js_bulk_memcpy(copy, bytes->data, bytes->len);
	bytes->data = copy;
	snapshot->origin = origin;
	snapshot->bytes = *bytes;
	return use(ctx, index, snapshot);
}

JSValue web_snapshot_text(JSContext *ctx, JSValueConst string, struct weft_str *bytes)
{
	uintptr_t origin = (uintptr_t)JS_VALUE_GET_PTR(string);
	struct weft_list *index = realm_index(ctx);
	JS_AUTO JSValue self = JS_UNDEFINED;
	struct snapshot *snapshot;

	if (!index)
		return JS_EXCEPTION;
	snapshot = find(index, origin, 0, true);
	if (!snapshot) {
		self = snapshot_new(ctx, &snapshot);
		if (JS_IsException(self))
			return JS_EXCEPTION;
		snapshot->origin = origin;
		snapshot->string = JS_DupValue(ctx, string);
		snapshot->bytes = js_to_usv_string(ctx, string);
		if (!snapshot->bytes.data)
			return JS_EXCEPTION;
	}
	*bytes = snapshot->bytes;
	return use(ctx, index, snapshot);
}

bool web_is_long_text(JSContext *ctx, JSValueConst value)
{
	int64_t len;

	return JS_IsString(value) && !JS_GetLength(ctx, value, &len) &&
	       (size_t)len > WEB_SNAPSHOT_SIZE;
}
