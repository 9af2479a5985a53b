/* Making atoms of the names of variables, on need. */
#include "engine/image/names.h"

#include "engine/image/read.h"

static int read_var_name(JSContext *ctx, const JSFunctionBytecode *b, const JSAtom *name,
			 JSAtom *atom)
{
	if (b->image)
		return read_reference(ctx, name, atom);
	*atom = JS_DupAtom(ctx, *name);
	return 0;
}

static JSAtom js_variable_name(JSContext *ctx, const JSFunctionBytecode *b, int index)
{
	JSAtom atom;

	read_var_name(ctx, b, &b->vardefs[index].var_name, &atom);
	return atom;
}

static JSAtom js_closure_name(JSContext *ctx, const JSFunctionBytecode *b, int index)
{
	JSAtom atom;

	read_var_name(ctx, b, &b->closure_var[index].var_name, &atom);
	return atom;
}

static void free_copy_with_names(JSContext *ctx, JSFunctionBytecode *copy)
{
	for (int i = 0; i < copy->arg_count + copy->var_count; i++)
		JS_FreeAtom(ctx, copy->vardefs[i].var_name);
	for (int i = 0; i < copy->closure_var_count; i++)
		JS_FreeAtom(ctx, copy->closure_var[i].var_name);
	js_free(ctx, copy->vardefs);
}

static int copy_with_names(JSContext *ctx, const JSFunctionBytecode *b, JSFunctionBytecode *copy)
{
	int count = b->arg_count + b->var_count, err = 0;
	size_t size = count * sizeof(JSVarDef) + b->closure_var_count * sizeof(JSClosureVar);

	*copy = *b;
	copy->image = NULL;
	copy->borrows_source = true;
	copy->vardefs = js_mallocz(ctx, size ?: 1);
	if (!copy->vardefs)
		return -1;
	copy->closure_var = (JSClosureVar *)(copy->vardefs + count);
	for (int i = 0; i < count && !err; i++) {
		copy->vardefs[i] = b->vardefs[i];
		err = read_var_name(ctx, b, &b->vardefs[i].var_name, &copy->vardefs[i].var_name);
	}
	for (int i = 0; i < b->closure_var_count && !err; i++) {
		copy->closure_var[i] = b->closure_var[i];
		err = read_var_name(ctx, b, &b->closure_var[i].var_name,
				    &copy->closure_var[i].var_name);
	}
	if (err)
		free_copy_with_names(ctx, copy);
	return err;
}

static int add_variables_in_scope(JSContext *ctx, JSFunctionDef *fd, JSFunctionBytecode *b,
				  int scope)
{
	JSFunctionBytecode named;
	int err;

	if (copy_with_names(ctx, b, &named))
		return -1;
	err = add_closure_variables(ctx, fd, &named, scope);
	free_copy_with_names(ctx, &named);
	return err;
}
