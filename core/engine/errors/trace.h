/*
 * Stack traces: error.stack and call sites, in the form that V8 gives them.
 *
 * Most errors are caught unread. So making one only records its frames, in an array that script never
 * sees, and the text is written when it is first asked for. An Error's u.object_data is undefined
 * before that, then this trace, and then the text.
 */
#ifndef WEFT_ENGINE_ERRORS_TRACE_H
#define WEFT_ENGINE_ERRORS_TRACE_H

#include "engine/calls/frame.h"

#define JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL (1 << 0)
/* The place of a syntax error is the only frame. */
#define JS_BACKTRACE_FLAG_SINGLE_LEVEL (1 << 1)
/* The trace starts at the newest call of the given function, if there is one. */
#define JS_BACKTRACE_FLAG_FILTER_FUNC (1 << 2)
#define JS_BACKTRACE_FLAG_OWN_PROPERTY (1 << 3)

/*
 * A trace has the error's name, once the text is written, its message, and then the frames. A trace of
 * one element instead holds what Error.prepareStackTrace returned.
 */
enum {
	JS_TRACE_NAME,
	JS_TRACE_MESSAGE,
	JS_TRACE_FRAMES
};

/* If Error.prepareStackTrace threw, an Error holds these instead. A name is never an object. */
enum {
	JS_FAILED_HOOK,
	JS_FAILED_THROWN,
	JS_FAILED_TRACE,
	JS_FAILED_VALUES
};

/* Three elements of a trace. The type of the first tells which member they are. */
union js_trace_frame {
	JSValue values[3];
	struct {
		JSValue function, receiver;
		JSValue place; /* an offset in its bytecode, above JS_TRACE_FLAG_BITS flags */
	} call;
	struct {
		JSValue file, line, column;
	} syntax;
	struct {
		JSValue kind, index; /* the kind is a PROMISE_MAGIC_* */
	} combinator;
};

#define JS_TRACE_FRAME_VALUES 3
#define JS_TRACE_FLAG_BITS 3

enum {
	JS_TRACE_IS_CONSTRUCTOR = 1 << 0,
	JS_TRACE_IS_ASYNC = 1 << 1,
	JS_TRACE_IS_PRIVATE = 1 << 2, /* script gets neither its function nor its receiver */
};

struct js_tracer {
	JSContext *ctx;
	JSObject *trace;
	int frames_left;
	unsigned inherited_flags;
};

/* trace.c. The first never throws, and leaves a pending exception alone. */
static void build_backtrace(JSContext *ctx, JSValueConst error, JSValueConst filter,
			    const char *filename, int line, int column, int flags);
static JSValue js_error_stack(JSContext *ctx, JSObject *error);
/* For when `stack` is about to be assigned or redefined, which must not throw. */
static void js_forget_failed_hook(JSContext *ctx, JSObject *object);
static JSValue js_make_lazy_stack(JSContext *ctx, JSObject *error, JSAtom name, void *opaque);
static inline void js_trace_add(struct js_tracer *tracer, JSValue first, JSValue second,
				JSValue third);
static inline void js_trace_call(struct js_tracer *tracer, const JSStackFrame *sf, unsigned flags);

/* create.c. build_backtrace() must follow. */
static JSValue js_new_error_with_message(JSContext *ctx, JSValueConst prototype,
					 JSValueConst message);

/* awaiters.c */
static void js_trace_awaiters(struct js_tracer *tracer, const JSStackFrame *outermost);

/* frame_names.c */
static JSFunctionBytecode *js_frame_code(const union js_trace_frame *frame);
static unsigned js_frame_flags(const union js_trace_frame *frame);
static bool js_frame_is_toplevel(JSContext *ctx, const union js_trace_frame *frame);
/* Each of these gives a string or null, and runs no script. */
static JSValue js_frame_function_name(JSContext *ctx, const union js_trace_frame *frame);
static JSValue js_frame_type_name(JSContext *ctx, const union js_trace_frame *frame);
static JSValue js_frame_method_name(JSContext *ctx, const union js_trace_frame *frame);

/* stack_text.c */
static JSValue js_frame_file_name(JSContext *ctx, const union js_trace_frame *frame);
static bool js_frame_position(JSContext *ctx, const union js_trace_frame *frame, int *line,
			      int *column);
static void js_write_frame(StringBuffer *b, const union js_trace_frame *frame);
static JSValue js_format_trace(JSContext *ctx, const JSObject *trace);

/* call_sites.c */
static JSValue js_new_call_sites(JSContext *ctx, const JSObject *trace);
static int js_add_call_site_class(JSContext *ctx);

#endif
