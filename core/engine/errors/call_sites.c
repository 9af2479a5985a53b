/* The CallSite objects that Error.prepareStackTrace gets. Each holds an array with its frame. */

enum js_call_site_question {
	JS_ASK_TEXT,
	JS_ASK_THIS,
	JS_ASK_FUNCTION,
	JS_ASK_FUNCTION_NAME,
	JS_ASK_TYPE_NAME,
	JS_ASK_METHOD_NAME,
	JS_ASK_FILE_NAME,
	JS_ASK_LINE,
	JS_ASK_COLUMN,
	JS_ASK_EVAL_ORIGIN,
	JS_ASK_PROMISE_INDEX,
	JS_ASK_IS_TOPLEVEL,
	JS_ASK_IS_EVAL,
	JS_ASK_IS_NATIVE,
	JS_ASK_IS_CONSTRUCTOR,
	JS_ASK_IS_ASYNC,
	JS_ASK_IS_PROMISE_ALL,
};

static JSValue js_call_site_answer(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int question)
{
	const JSObject *site = object_or_null(this_val);
	const union js_trace_frame *frame;
	bool is_combinator, is_shown;
	int line, column;
	StringBuffer b;

	if (!site || site->class_id != JS_CLASS_CALL_SITE)
		return JS_ThrowTypeErrorInvalidClass(ctx, JS_CLASS_CALL_SITE);
	frame = (const union js_trace_frame *)JS_VALUE_GET_OBJ(site->u.object_data)
			->u.array.u.values;
	is_combinator = JS_VALUE_GET_TAG(frame->combinator.kind) == JS_TAG_INT;
	is_shown = js_frame_code(frame) && !(js_frame_flags(frame) & JS_TRACE_IS_PRIVATE);

	switch (question) {
	case JS_ASK_TEXT:
		string_buffer_init(ctx, &b, 0);
		js_write_frame(&b, frame);
		return string_buffer_end(&b);
	case JS_ASK_THIS:
		if (!is_shown)
			return JS_UNDEFINED;
		return js_dup(js_frame_is_toplevel(ctx, frame) ? ctx->global_obj :
								 frame->call.receiver);
	case JS_ASK_FUNCTION:
		/* The function that the compiler makes of a whole script is not for calling. */
		return is_shown && js_frame_code(frame)->func_name != JS_ATOM__eval_ ?
			       js_dup(frame->call.function) :
			       JS_UNDEFINED;
	case JS_ASK_FUNCTION_NAME:
		return js_frame_function_name(ctx, frame);
	case JS_ASK_TYPE_NAME:
		return js_frame_type_name(ctx, frame);
	case JS_ASK_METHOD_NAME:
		return js_frame_method_name(ctx, frame);
	case JS_ASK_FILE_NAME:
		return js_frame_file_name(ctx, frame);
	case JS_ASK_LINE:
	case JS_ASK_COLUMN:
		if (!js_frame_position(ctx, frame, &line, &column))
			return JS_NULL;
		return js_int32(question == JS_ASK_LINE ? line : column);
	case JS_ASK_PROMISE_INDEX:
		return is_combinator ? frame->combinator.index : JS_NULL;
	case JS_ASK_IS_TOPLEVEL:
		return js_bool(js_frame_is_toplevel(ctx, frame) &&
			       !(js_frame_flags(frame) & JS_TRACE_IS_CONSTRUCTOR));
	case JS_ASK_IS_EVAL:
		return JS_FALSE;
	case JS_ASK_IS_NATIVE:
		return js_bool(!js_frame_code(frame) && !JS_IsString(frame->syntax.file));
	case JS_ASK_IS_CONSTRUCTOR:
		return js_bool(js_frame_flags(frame) & JS_TRACE_IS_CONSTRUCTOR);
	case JS_ASK_IS_ASYNC:
		return js_bool(is_combinator || js_frame_flags(frame) & JS_TRACE_IS_ASYNC);
	case JS_ASK_IS_PROMISE_ALL:
		return js_bool(is_combinator &&
			       JS_VALUE_GET_INT(frame->combinator.kind) == PROMISE_MAGIC_all);
	default:
		return JS_UNDEFINED;
	}
}

static JSValue js_new_call_sites(JSContext *ctx, const JSObject *trace)
{
	JSValue sites = JS_NewArray(ctx);

	for (uint32_t i = JS_TRACE_FRAMES; i < trace->u.array.count && !JS_IsException(sites);
	     i += JS_TRACE_FRAME_VALUES) {
		JSValue frame = js_create_array(ctx, JS_TRACE_FRAME_VALUES,
						vc(trace->u.array.u.values + i));
		JSValue site = JS_IsException(frame) ?
				       frame :
				       js_create_from_ctor(ctx, JS_UNDEFINED, JS_CLASS_CALL_SITE);

		if (JS_IsException(site))
			JS_FreeValue(ctx, frame);
		else
			JS_VALUE_GET_OBJ(site)->u.object_data = frame;
		if (JS_IsException(site) ||
		    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(sites), site, 0) < 0)
			set_value(ctx, &sites, JS_EXCEPTION);
	}
	return sites;
}

#define JS_CALL_SITE_METHOD(name, question) \
	JS_CFUNC_MAGIC_DEF(name, 0, js_call_site_answer, question)

static const JSCFunctionListEntry js_call_site_methods[] = {
	JS_CALL_SITE_METHOD("toString", JS_ASK_TEXT),
	JS_CALL_SITE_METHOD("getThis", JS_ASK_THIS),
	JS_CALL_SITE_METHOD("getFunction", JS_ASK_FUNCTION),
	JS_CALL_SITE_METHOD("getFunctionName", JS_ASK_FUNCTION_NAME),
	JS_CALL_SITE_METHOD("getTypeName", JS_ASK_TYPE_NAME),
	JS_CALL_SITE_METHOD("getMethodName", JS_ASK_METHOD_NAME),
	JS_CALL_SITE_METHOD("getFileName", JS_ASK_FILE_NAME),
	JS_CALL_SITE_METHOD("getScriptNameOrSourceURL", JS_ASK_FILE_NAME),
	JS_CALL_SITE_METHOD("getLineNumber", JS_ASK_LINE),
	JS_CALL_SITE_METHOD("getColumnNumber", JS_ASK_COLUMN),
	JS_CALL_SITE_METHOD("getEvalOrigin", JS_ASK_EVAL_ORIGIN),
	JS_CALL_SITE_METHOD("getPromiseIndex", JS_ASK_PROMISE_INDEX),
	JS_CALL_SITE_METHOD("isToplevel", JS_ASK_IS_TOPLEVEL),
	JS_CALL_SITE_METHOD("isEval", JS_ASK_IS_EVAL),
	JS_CALL_SITE_METHOD("isNative", JS_ASK_IS_NATIVE),
	JS_CALL_SITE_METHOD("isConstructor", JS_ASK_IS_CONSTRUCTOR),
	JS_CALL_SITE_METHOD("isAsync", JS_ASK_IS_ASYNC),
	JS_CALL_SITE_METHOD("isPromiseAll", JS_ASK_IS_PROMISE_ALL),
	JS_PROP_STRING_DEF("[Symbol.toStringTag]", "CallSite", JS_PROP_CONFIGURABLE),
};

static int js_add_call_site_class(JSContext *ctx)
{
	static const JSClassShortDef class = { JS_ATOM_CallSite, js_object_data_finalizer,
					       js_object_data_mark };

	if (!JS_IsRegisteredClass(ctx->rt, JS_CLASS_CALL_SITE) &&
	    init_class_range(ctx->rt, &class, JS_CLASS_CALL_SITE, 1))
		return -1;
	ctx->class_proto[JS_CLASS_CALL_SITE] = JS_NewObject(ctx);
	if (JS_IsException(ctx->class_proto[JS_CLASS_CALL_SITE]))
		return -1;
	return JS_SetPropertyFunctionList(ctx, ctx->class_proto[JS_CLASS_CALL_SITE],
					  js_call_site_methods, countof(js_call_site_methods));
}
