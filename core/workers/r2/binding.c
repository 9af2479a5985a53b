/* R2 bindings: their part of a config, and the choice of the store behind them. */
#include "workers/binding.h"

#include "store/s3/address.h"
#include "workers/function_internal.h"

#define R2_FIELD "r2_buckets"

BINDING_TYPE(r2_binding);

static JSValue make_binding(JSContext *ctx, struct weft_str config)
{
	const struct compatibility *compatibility = function_of(ctx)->source.compatibility;
	JS_AUTO JSValue entry = JS_ParseJSON(ctx, config.data, config.len, R2_FIELD);
	/* Before this flag, a listing had all metadata, whatever it asked for. */
	bool heeds_include = compatibility_has(compatibility, COMPATIBILITY_R2_INCLUDE);

	if (JS_IsException(entry))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, "workers/r2/bucket.js", "makeBinding", 3,
			       (JSValueConst[]){ entry, JS_NewBool(ctx, s3_chosen() != NULL),
						 JS_NewBool(ctx, heeds_include) });
}

static const struct binding_type r2_binding = {
	.field = R2_FIELD,
	.keys =
		(const struct binding_key[]){
			{ "binding", .required = true },
			{ .name = "bucket_name" },
			{ .name = "preview_bucket_name" },
			{ .name = "jurisdiction" },
			{ "local_dev", .any = true },
			{ 0 },
		},
	.make = make_binding,
};
