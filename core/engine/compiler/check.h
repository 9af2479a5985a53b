/*
 * The checker reads a function without compiling it. It finds where the function ends and which
 * names it takes from outside, and so for each function within.
 *
 * It reports no error. It accepts only what the parser is sure to accept, and gives up on all else:
 * on mistakes, but also on `with`, `eval`, `using`, and whatever strict mode would change. The
 * functions that were open then go through the parser at once, which has the last word.
 *
 * Once it has given up, every token is TOK_EOF, so its steps return without testing for that.
 */
#ifndef WEFT_ENGINE_COMPILER_CHECK_H
#define WEFT_ENGINE_COMPILER_CHECK_H

#include "engine/compiler/scan.h"

/* More arguments, parameters or substitutions than this are left to the parser, with its limits. */
#define JS_CHECK_MAX_LIST 1024

/* A name is an index into js_checker.names. These come first, and are followed by the keywords. */
enum {
	JS_NAME_NONE,
	/* What every function but an arrow binds. The first four cannot be written as variables. */
	JS_NAME_THIS,
	JS_NAME_NEW_TARGET,
	JS_NAME_HOME_OBJECT,
	JS_NAME_ACTIVE_FUNCTION,
	JS_NAME_ARGUMENTS,
	JS_NAME_FIELDS_INIT,
	JS_NAME_EVAL,
	JS_NAME_ASYNC,
	JS_NAME_GET,
	JS_NAME_SET,
	JS_NAME_OF,
	JS_NAME_TARGET,
	JS_NAME_META,
	JS_NAME_PROTO,
	JS_NAME_PROTOTYPE,
	JS_NAME_CONSTRUCTOR,
	JS_NAME_PRIVATE_CONSTRUCTOR,
	JS_NAME_FIRST_KEYWORD,
};

/**
 * struct js_name - a word of the text
 * @head:     its first eight bytes
 * @atom:     made when it is first needed
 * @lexical:  its innermost entry in js_checker.lexicals, or -1; likewise @var
 * @used_at:  its latest place in js_checker.uses, which may be out of date
 */
struct js_name {
	uint64_t head;
	const uint8_t *text;
	uint32_t length;
	JSAtom atom;
	int token, lexical, var, used_at;
};

enum js_binding_kind {
	JS_BIND_VAR,
	JS_BIND_LEXICAL,
	/* A `var` may have the same name as one of these. */
	JS_BIND_PARAMETER,
	/* A private accessor: add 1 for a setter, and 2 if it is static. */
	JS_BIND_ACCESSOR = 4,
};

/* @at is where a `var` was last declared, and @hidden is the entry that this one hides. */
struct js_binding {
	int name, hidden;
	enum js_binding_kind kind;
	uint32_t at;
};

/* Where the scope's part of each stack starts. No name may be in lexicals twice from @distinct on. */
struct js_check_scope {
	int lexicals, uses, distinct;
	uint32_t at;
};

struct js_check_label {
	const struct js_check_label *outer;
	int name;
	bool is_loop;
};

enum {
	JS_MAY_AWAIT = 1 << 0,
	JS_MAY_YIELD = 1 << 1,
	JS_MAY_RETURN = 1 << 2,
	JS_MAY_BREAK = 1 << 3,
	JS_MAY_CONTINUE = 1 << 4,
	/* An arrow inherits the rest. */
	JS_MAY_NEW_TARGET = 1 << 5,
	JS_MAY_ARGUMENTS = 1 << 6,
	JS_MAY_SUPER = 1 << 7,
	JS_MAY_SUPER_CALL = 1 << 8,
};

/* The function that is being read. @inner_bytes and @height measure the functions within it. */
struct js_check_frame {
	int may, lexicals, vars, height;
	uint32_t inner_bytes;
	const struct js_check_label *labels;
};

/**
 * struct js_checked - what the checker found out about a function
 * @start:      the offset of its parameters
 * @end:        just after its last token, or 0 if the checker gave up inside it
 * @first_free: its free names are @free_count of js_checker.free, from this one on
 * @is_eager:   compiling it later would be a waste
 */
struct js_checked {
	uint32_t start, end;
	int end_line, first_free, free_count;
	const uint8_t *end_line_start;
	uint16_t length;
	bool is_eager, has_use_strict, has_simple_parameters, uses_home_object;
};

#define JS_CHECK_STACK(type)     \
	struct {                 \
		type *all;       \
		int count, size; \
	}

/**
 * struct js_checker
 * @name:      that of the token, if it is a word or a private name
 * @previous:  where the token before it ended
 * @slots:     the hash table of @names
 * @uses:      the names that have been used and are not yet known to be bound
 * @functions: in the order of their starts; the parser has passed @next_function of them
 * @threw:     it was stopped, and there is an exception
 */
struct js_checker {
	struct js_scanner scanner;
	int name, depth;
	struct {
		const uint8_t *at, *line_start;
		int line;
	} previous;
	struct js_check_scope scope;
	struct js_check_frame frame;
	JSParseState *parser;
	uint32_t *slots, slot_mask;
	JS_CHECK_STACK(struct js_name) names;
	JS_CHECK_STACK(struct js_binding) lexicals, vars;
	JS_CHECK_STACK(int) uses, free;
	JS_CHECK_STACK(struct js_checked) functions;
	int next_function;
	bool threw;
};

/* Return: a place for a new entry, or NULL after giving up. */
#define js_check_push(c, stack)                                                                \
	((stack).count < (stack).size ||                                                       \
			 js_check_grow(c, &(stack).all, &(stack).size, sizeof(*(stack).all)) ? \
		 &(stack).all[(stack).count++] :                                               \
		 NULL)

/* What an expression may be besides a value. The order matters. */
enum js_form {
	JS_FORM_VALUE,
	JS_FORM_UNARY,
	/* It can be neither assigned nor deleted. */
	JS_FORM_FIXED,
	/* A target with a default value, which is what an assignment is inside a pattern. */
	JS_FORM_DEFAULTED,
	JS_FORM_PATTERN,
	JS_FORM_MEMBER,
	/* A variable or private field, which can be assigned but not deleted. */
	JS_FORM_NAME,
};

/* check_names.c */
static bool js_check_grow(struct js_checker *c, void *array, int *size, size_t entry_size);
static void js_check_give_up(struct js_checker *c);
static inline void js_check_require(struct js_checker *c, bool holds);
static bool js_check_init_names(struct js_checker *c);
static int js_check_intern(struct js_checker *c, const uint8_t *text, uint32_t length);
static void js_check_name_token(struct js_checker *c);
static void js_check_next(struct js_checker *c);
/* For a token that, if it is a word, is the name of a property. */
static void js_check_next_property(struct js_checker *c);
static inline bool js_check_take(struct js_checker *c, int token);
static inline void js_check_expect(struct js_checker *c, int token);
static inline bool js_check_before(struct js_checker *c, int token);
static inline bool js_check_at_word(struct js_checker *c, int name);
static inline bool js_check_enter(struct js_checker *c);
static inline void js_check_use(struct js_checker *c, int name);
static void js_check_declare(struct js_checker *c, int name, enum js_binding_kind kind);
static struct js_check_scope js_check_open_scope(struct js_checker *c);
static void js_check_close_scope(struct js_checker *c, struct js_check_scope outer);
static void js_check_close_vars(struct js_checker *c);
static void js_check_list_free(struct js_checker *c, struct js_checked *function);

/* check_expressions.c */
static enum js_form js_check_assignment(struct js_checker *c, bool allows_in);
static enum js_form js_check_expression(struct js_checker *c, bool allows_in);
static enum js_form js_check_postfix(struct js_checker *c, bool allows_call);
static int js_check_key(struct js_checker *c);

/* check_statements.c */
static void js_check_semicolon(struct js_checker *c);
static void js_check_binding(struct js_checker *c, enum js_binding_kind kind);
static void js_check_statements(struct js_checker *c, enum js_binding_kind functions);

/* check_functions.c; @type is a JSParseFunctionEnum, and @kind a JSFunctionKindEnum. */
static void js_check_function(struct js_checker *c, int type, int kind, int own_name);
static void js_check_function_keyword(struct js_checker *c, bool is_declaration,
				      enum js_binding_kind binding);
static bool js_check_at_async(struct js_checker *c, struct js_scanner *after);
static inline bool js_check_at_use_strict(struct js_checker *c);
static int js_check_method_head(struct js_checker *c, int *type, int *kind);
static void js_check_class(struct js_checker *c, bool is_declaration);

/*
 * The parser's token starts the parameters of @fd. Return: what is known of that function, until
 * the next call; or NULL with an exception.
 */
static const struct js_checked *js_check(JSParseState *s, JSFunctionDef *fd);
static void js_free_checker(JSContext *ctx, struct js_checker *c);

#endif
