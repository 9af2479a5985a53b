/* The atoms that every runtime has from the start, such as JS_ATOM_Symbol_iterator. */
#ifndef WEFT_JS_ATOMS_H
#define WEFT_JS_ATOMS_H

enum {
	JS_ATOM_BEFORE_FIRST,
#define DEF(name, text) JS_ATOM_##name,
#include <quickjs-atom.h>
#undef DEF
};

#endif
