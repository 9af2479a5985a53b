/*
 * A JSON or TOML file as a tree whose values know their lines. For any thread, in C or C++.
 *
 * Both parsers take UTF-8 text that has a NUL only after it, and "\n" as its only line ending.
 */
#ifndef WEFT_HOST_CONFIG_TREE_H
#define WEFT_HOST_CONFIG_TREE_H

#include <stdbool.h>
#include <stddef.h>

#define TREE_MAX_DEPTH 64
#define TREE_MAX_VALUES 65536

struct weft_buf;
struct weft_ledger;

enum tree_type {
	TREE_NULL,
	TREE_BOOL,
	TREE_NUMBER,
	TREE_STRING,
	TREE_ARRAY,
	TREE_OBJECT,
	TREE_FOREIGN, /* JSON has no such value, and its text says what it is, such as "a date" */
};

/**
 * struct tree_value
 * @name:   that of an object's member. Members are in the file's order, and two may share a name.
 * @index:  its place among its @parent's @count children
 * @text:   a string's, with a NUL after @len bytes and maybe among them
 * @number: a number, which is finite; or 0 or 1 for a boolean
 */
struct tree_value {
	enum tree_type type;
	int line, depth, index, count;
	const char *name, *text;
	size_t len;
	double number;
	struct tree_value *parent, *first, *last, *next;
};

/* Its user sets @arena, which holds the rest. After a failure, @fault is what is wrong at @line. */
struct tree {
	struct weft_ledger *arena;
	struct tree_value *root;
	int count, line;
	const char *fault;
	bool out_of_memory;
};

/* Each returns false if it fails. */
bool tree_parse_jsonc(struct tree *tree, const char *text);
bool tree_parse_toml(struct tree *tree, const char *text);

#define tree_for_each(child, value)                                                   \
	for (const struct tree_value *child = (value) ? (value)->first : NULL; child; \
	     child = child->next)

/** tree_member() - the last member called @name; NULL if that is null, or @object is no object */
const struct tree_value *tree_member(const struct tree_value *object, const char *name);

/** tree_is_empty() - it is NULL, null, false or "", or holds nothing but such values */
bool tree_is_empty(const struct tree_value *value);

/** tree_put_path() - append the way to @value from the root, such as "services[0].binding" */
void tree_put_path(const struct tree_value *value, struct weft_buf *out);

/** tree_put_json() - append @value as JSON. Return: NULL, or a value in it that is foreign. */
const struct tree_value *tree_put_json(const struct tree_value *value, struct weft_buf *out);

/* For the parsers. All three note a failure in @tree, and return NULL or false for it. */

/** tree_add() - a null that is the last child of @parent, or the root; @name is optional */
struct tree_value *tree_add(struct tree *tree, struct tree_value *parent, const char *name,
			    size_t name_len, int line);
bool tree_set_text(struct tree *tree, struct tree_value *value, const char *text, size_t len);
bool tree_fail(struct tree *tree, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
