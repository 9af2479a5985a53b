/* What our fork adds to <quickjs.h>, for the layers above the engine. */
#ifndef WEFT_ENGINE_API_H
#define WEFT_ENGINE_API_H

#include <quickjs.h>

/* the lowest address that the engine may use on the running stack */
void JS_SetStackLimit(JSRuntime *rt, void *lowest);
/* Move all that the runtime knows about the running machine stack to 'state'
   (8-byte aligned), so that script can run on another; and move it back. */
#define JS_STACK_STATE_SIZE 96
void JS_SaveStackState(JSRuntime *rt, void *state);
void JS_RestoreStackState(JSRuntime *rt, const void *state);
/* While this is true, an allocator must not fail: the compiler would crash. */
bool JS_IsCompiling(JSRuntime *rt);
/* For JS_Eval(): only check inner functions, and compile each at its first call. */
#define JS_EVAL_FLAG_LAZY (1 << 8)
/* For JS_Eval(): the source outlives the code, which therefore need not copy it. */
#define JS_EVAL_FLAG_BORROW (1 << 9)
/* for the hashes of property names and of the keys of maps; call it before making a context */
void JS_SetHashSeed(JSRuntime *rt, uint32_t seed);

/* Sorts 'items', with room for half as many in 'scratch'. They must stay a
   permutation, whatever 'compare' returns. */
typedef int JSSortCompare(uint32_t a, uint32_t b, void *opaque);
typedef void JSSortFunc(uint32_t *items, uint32_t count, uint32_t *scratch, JSSortCompare *compare,
			void *opaque);
/* required of a runtime that runs scripts */
void JS_SetSortFuncs(JSRuntime *rt, JSSortFunc *for_arrays, JSSortFunc *for_typed_arrays);

/* Give each error of this realm its own 'stack', as V8 does. It takes any value
   and stays hidden, unlike what the standard's setter defines. */
void JS_UseOwnErrorStacks(JSContext *ctx);

typedef enum JSLocaleMethod {
	JS_LOCALE_COMPARE,
	JS_LOCALE_LOWER_CASE,
	JS_LOCALE_UPPER_CASE,
	JS_LOCALE_NUMBER,
	JS_LOCALE_BIGINT,
	JS_LOCALE_DATE_TIME,
	JS_LOCALE_DATE,
	JS_LOCALE_TIME,
} JSLocaleMethod;
/* does all the steps of localeCompare() and the toLocale...() methods */
typedef JSValue JSLocaleHook(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			     JSLocaleMethod method);
void JS_SetLocaleHook(JSRuntime *rt, JSLocaleHook *hook);

typedef struct JSDateHooks {
	/* ms from 1970 or NaN, for Latin-1 or UTF-16 text */
	double (*parse)(const void *chars, size_t len, bool is_wide, bool *is_local);
	/* local time minus UTC in seconds, at a time in ms on either clock */
	int (*local_offset)(int64_t time, bool is_local);
} JSDateHooks;
/* without them, no text is a date and local time is UTC */
void JS_SetDateHooks(JSRuntime *rt, const JSDateHooks *hooks);

/* Define or replace a data property whose value make() gives when it is first
   needed. make() may run script; if it throws, the property stays lazy. */
typedef JSValue JSLazyFunc(JSContext *ctx, const void *opaque);
int JS_DefineLazyProperty(JSContext *ctx, JSValueConst obj, JSAtom prop, JSLazyFunc *make,
			  const void *opaque, int flags);

/* An object of a class of the host's, whose opaque is 'size' zeroed bytes of its own block. They
   are valid until its finalizer returns. Unless 'proto' is an object, the class's is used. */
JSValue JS_NewHostObject(JSContext *ctx, JSValueConst proto, JSClassID class_id, size_t size,
			 void **data);

/* These two lend what they find, until script next runs. They run none, and throw nothing. */

/* What JS_GetProperty() would give; JS_UNINITIALIZED if that takes a getter or a hook. */
JSValueConst JS_PeekProperty(JSContext *ctx, JSValueConst object, JSAtom atom);
/* False unless 'value' is an array without holes that would get the built-in iterator. */
bool JS_PeekElements(JSContext *ctx, JSValueConst value, const JSValueConst **elements,
		     uint32_t *count);

/* A result of JS_ToCStringLen() as a string that keeps those bytes, and is of no use to script.
   It is borrowed from 'text'. */
JSValue JS_GetCStringHolder(const char *text);

bool JS_IsSharedArrayBuffer(JSValueConst obj);
/* the bytes of a buffer, typed array or DataView; NULL if it has none */
uint8_t *JS_GetBufferSourceBytes(JSValueConst obj, size_t *psize);

typedef enum JSSlotsKind {
	JS_SLOTS_OTHER,
	JS_SLOTS_OBJECT,
	JS_SLOTS_ARRAY,		/* length; dense */
	JS_SLOTS_BOXED,		/* value: the primitive */
	JS_SLOTS_DATE,		/* value: the time */
	JS_SLOTS_REGEXP,	/* value: the source; flags */
	JS_SLOTS_BUFFER,	/* data, length, max_length, realloc_func; unusable */
	JS_SLOTS_SHARED_BUFFER, /* data, length, max_length */
	JS_SLOTS_VIEW,		/* value: the buffer; type, offset, length; unusable */
	JS_SLOTS_MAP,
	JS_SLOTS_SET,
	JS_SLOTS_ERROR,		/* to make one, type: -1, or 0 for EvalError and so on */
	JS_SLOTS_BIG_INT,	/* only to make a primitive; value: its digits */
	JS_SLOTS_DOM_EXCEPTION, /* value: the name; message */
} JSSlotsKind;

#define JS_SLOTS_DATA_VIEW (JS_TYPED_ARRAY_FLOAT64 + 1)

/* An object's internal slots. All is borrowed from the object. */
typedef struct JSSlots {
	JSSlotsKind kind;
	JSValueConst value, message;
	uint8_t *data;
	JSReallocArrayBufferDataFunc *realloc_func;
	int64_t length;	    /* in elements; -1 for a view that follows its buffer */
	int64_t max_length; /* -1 unless it is resizable */
	uint32_t offset;
	int type; /* a JSTypedArrayEnum, or JS_SLOTS_DATA_VIEW */
	char flags[9];
	bool dense;    /* no holes, and no properties but its elements */
	bool unusable; /* detached, or out of bounds */
} JSSlots;

void JS_GetSlots(JSValueConst obj, JSSlots *slots);
/* For a RegExp, a view, a DOMException, a BigInt, an empty Error, Map or Set, or an
   ArrayBuffer, which copies 'data' unless it has a 'realloc_func'. */
JSValue JS_NewFromSlots(JSContext *ctx, const JSSlots *slots);
/* An ordinary object's enumerable string keys and their values, as new
   references. -1 if it has over 'max', an accessor or an index. */
int JS_GetPlainProperties(JSContext *ctx, JSValueConst obj, JSAtom *keys, JSValue *values, int max);
/* JS_DefinePropertyValue(), quicker for a new key or element of an object that
   the caller has just made */
int JS_AddPlainProperty(JSContext *ctx, JSValueConst obj, JSAtom key, JSValue value, int flags);
/* an array of a Set's values, or of a Map's keys and values in turn */
JSValue JS_GetMapContents(JSContext *ctx, JSValueConst obj);
int JS_AddMapEntry(JSContext *ctx, JSValueConst obj, JSValueConst entry[2]);
/* 'str' is a result of JS_ToString(); 'wide' tells UTF-16 from Latin-1 */
const void *JS_GetStringUnits(JSValueConst str, size_t *len, bool *wide);
/* As UTF-8, with U+FFFD for a lone surrogate. Only whole code points are written; 'read' counts units. */
JSValue JS_EncodeUTF8(JSContext *ctx, JSValueConst str); /* a Uint8Array */
size_t JS_WriteUTF8(JSValueConst str, void *to, size_t room, size_t *read);
JSValue JS_NewStringUnits(JSContext *ctx, const void *units, size_t len, bool wide);

/* A promise with no resolving functions, which the host settles at most once. */
JSValue JS_NewPendingPromise(JSContext *ctx);
void JS_SettlePromise(JSContext *ctx, JSValueConst promise, bool is_reject, JSValueConst value);
/* If 'func' is, or has captured, the unused resolve function of a promise of
   the running activity: that promise, which is from now on the host's to
   settle. Otherwise undefined. */
JSValue JS_ClaimCallbackPromise(JSContext *ctx, JSValueConst func);
/* The promise of a JSDynamicImportFunc's token, to settle in the same way. */
JSValue JS_GetImportPromise(JSContext *ctx, JSValueConst token);
/* A reaction with no derived promise. The magic of 'func' is 1 for a rejection. */
int JS_ObservePromise(JSContext *ctx, JSValueConst promise, JSCFunctionData *func, int data_len,
		      JSValueConst *data);

/* Have the handler called at the next call or branch. It is async-signal-safe,
   and from inside the handler it asks for one more call. */
void JS_RequestInterrupt(JSRuntime *rt);
/* Call the handler if that is due, as a loop of the engine's would. Return -1 if it threw. */
int JS_PollInterrupt(JSContext *ctx);

/* The host keeps the waiters. The engine has checked the arguments and CanBlock.
   wait() returns the result string or, if 'async', the { async, value } object;
   'timeout_ms' is at least 0 and may be infinite. notify() returns how many it
   woke. */
typedef struct JSAtomicsHooks {
	JSValue (*wait)(JSContext *ctx, JSValueConst buffer, void *address, int64_t expected,
			size_t size, double timeout_ms, bool async);
	size_t (*notify)(JSContext *ctx, void *address, size_t count);
} JSAtomicsHooks;
/* 'hooks' must outlive the runtime */
void JS_SetAtomicsHooks(JSRuntime *rt, const JSAtomicsHooks *hooks);

/* 'name' is imported from 'specifier'. Without a specifier it is exported, and
   without a name all that the specifier exports is. */
typedef void JSModuleNameVisitor(void *opaque, JSAtom specifier, JSAtom name);
void JS_VisitModuleNames(JSModuleDef *m, JSModuleNameVisitor *visit, void *opaque);

/* A function's realm; for another object, the realm whose Object.prototype it
   inherits from; failing that, 'ctx'. */
JSContext *JS_GetObjectRealm(JSContext *ctx, JSValueConst obj);
/* the current stack frame, to tell later ones from it */
const void *JS_GetStackMark(JSRuntime *rt);
/* the realm of the topmost frame (or bytecode frame) above 'mark', or NULL */
JSContext *JS_GetRunningRealm(JSRuntime *rt, bool author_only, const void *mark);

/**
 * struct JSImage - stored code, which runtimes on any thread may run in place
 * @code: from JS_WriteImage() of this build, aligned to 8 bytes. If it was compiled with
 *        JS_EVAL_FLAG_LAZY it must be writable, and needs @take_room.
 * @take_room: gives aligned memory for a function that has been compiled late, or NULL. If it
 *        @is_shared it lasts as long as the image, and otherwise as long as the runtime.
 */
typedef struct JSImage {
	const void *code;
	size_t size;
	void *(*take_room)(JSContext *ctx, const struct JSImage *image, size_t size,
			   bool *is_shared);
} JSImage;

/**
 * JS_WriteImage() - the stored form of a script or module that has only just been @compiled
 * @source: what it was compiled from. Without that its functions look like native ones, and it must
 *          not have been compiled with JS_EVAL_FLAG_LAZY.
 *
 * Return: @size bytes for js_free(), or NULL if it threw.
 */
void *JS_WriteImage(JSContext *ctx, JSValueConst compiled, const char *source, size_t *size);
/* What JS_Eval() gave with JS_EVAL_FLAG_COMPILE_ONLY. @image must outlast the runtime. */
JSValue JS_ReadImage(JSContext *ctx, const JSImage *image);

/* Who a job is for: two identifiers that mean something to the host alone. */
typedef struct JSJobOwner {
	uint64_t scope, activity;
} JSJobOwner;

/* A job is held by value. The empty one stands for a job that there was no
   memory for. */
typedef struct JSJob {
	uint64_t what, value;
} JSJob;

/* With these the host queues all jobs, and gives each to JS_RunJob() or not,
   then to JS_FreeJob(). */
typedef struct JSJobHooks {
	void (*enqueue)(JSContext *ctx, JSJobOwner owner, JSJob job);
	/* called by the collector, so it must only queue */
	void (*enqueue_cleanup)(JSContext *ctx, JSJobOwner owner, JSJob job);
	/* AddToKeptObjects. '*stamp' is the host's, one for each WeakRef, and 0 at
       first. Return -1 if it threw. */
	int (*keep)(JSContext *ctx, JSValueConst target, uint64_t *stamp);
	/* The running code has added a reaction to a pending promise that was made
       for another activity, 'maker'. It must run no script. */
	void (*wait_across)(JSContext *ctx, uint64_t maker, JSValueConst promise);
	/* Script is being given the resolving functions of a new promise. Call
       'executor' with the two, unless it is undefined, and return its result. */
	JSValue (*execute)(JSContext *ctx, JSValueConst promise, JSValueConst executor,
			   JSValueConst *resolving_funcs);
} JSJobHooks;

/* '**current' is the owner of the code that is running */
void JS_SetJobHooks(JSRuntime *rt, const JSJobHooks *hooks, const JSJobOwner *const *current);
/* a job that calls 'func' with no arguments; it allocates nothing */
void JS_EnqueueCall(JSContext *ctx, JSValueConst func);
/* the realm that it runs in, and that of whoever handed its callback over */
JSContext *JS_GetJobRealm(JSJob job, JSContext **incumbent);
/* 'ctx' is its realm; return -1 if it threw */
int JS_RunJob(JSContext *ctx, JSJob job);
void JS_FreeJob(JSRuntime *rt, JSJob job);
/* The async context is an object of the host's, or undefined. Each job runs in
   the one that was current when its callback was handed over. */
JSValue JS_GetAsyncContext(JSRuntime *rt);
/* take 'context', and return the one that it replaces, which must be put back */
JSValue JS_SwapAsyncContext(JSRuntime *rt, JSValue context);
/* the scope in which it was made */
uint64_t JS_GetPromiseScope(JSValueConst promise);
bool JS_IsPromiseHandled(JSValueConst promise);

#endif
