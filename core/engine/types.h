/* The engine's own types by name, for our headers, which come before quickjs.c defines them. */
#ifndef WEFT_ENGINE_TYPES_H
#define WEFT_ENGINE_TYPES_H

#include <cutils.h>
#include <list.h>

#include "engine/api.h"

#define JS_ALWAYS_INLINE inline __attribute__((always_inline))

typedef struct JSAsyncFunctionData JSAsyncFunctionData;
typedef struct DynBuf DynBuf;
typedef struct JSFunctionBytecode JSFunctionBytecode;
typedef struct JSFunctionDef JSFunctionDef;
typedef struct JSGCObjectHeader JSGCObjectHeader;
typedef struct JSMapRecord JSMapRecord;
typedef struct JSParseState JSParseState;
typedef struct JSPromiseData JSPromiseData;
typedef struct JSPromiseReactionData JSPromiseReactionData;
typedef struct JSProperty JSProperty;
typedef struct JSShape JSShape;
typedef struct JSShapeProperty JSShapeProperty;
typedef struct JSStackFrame JSStackFrame;
typedef struct JSString JSString;
typedef struct JSVarRef JSVarRef;
typedef struct JSWeakRefData JSWeakRefData;
typedef struct StringBuffer StringBuffer;

#endif
