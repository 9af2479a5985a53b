/* The engine's own types by name, for our headers, which come before quickjs.c defines them. */
#ifndef WEFT_ENGINE_TYPES_H
#define WEFT_ENGINE_TYPES_H

#include <quickjs.h>

typedef struct JSFunctionBytecode JSFunctionBytecode;
typedef struct JSFunctionDef JSFunctionDef;
typedef struct JSGCObjectHeader JSGCObjectHeader;
typedef struct JSParseState JSParseState;
typedef struct JSProperty JSProperty;
typedef struct JSShape JSShape;
typedef struct JSShapeProperty JSShapeProperty;
typedef struct JSStackFrame JSStackFrame;
typedef struct JSString JSString;
typedef struct JSVarRef JSVarRef;
typedef struct StringBuffer StringBuffer;

#endif
