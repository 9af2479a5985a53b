/*
 * Following just enough of the grammar, token by token, to tell a '/' that starts a pattern from a
 * division. Two things take a parser to settle: whether `await` or `yield` is a variable's name, and
 * whether a semicolon is implied at the end of a line. There it makes the likelier guess, or the
 * other one if it is asked to.
 */
#ifndef WEFT_ENGINE_COMPILER_GRAMMAR_H
#define WEFT_ENGINE_COMPILER_GRAMMAR_H

#include "engine/compiler/scan.h"

/* What the tokens so far allow next. */
enum js_expectation {
	JS_EXPECT_OPERATOR,
	JS_EXPECT_OPERAND,
	JS_EXPECT_STATEMENT,
	JS_EXPECT_PROPERTY,
	/* The parentheses after `if`, `while`, `for` or `with`. */
	JS_EXPECT_CONDITION,
	/* The next token turns each of these into one of the first three. */
	JS_EXPECT_AFTER_ARROW,
	JS_EXPECT_AFTER_ASYNC,
	JS_EXPECT_AFTER_AWAIT,
	JS_EXPECT_AFTER_LET,
	JS_EXPECT_AFTER_RETURN,
	JS_EXPECT_AFTER_YIELD,
};

/**
 * struct js_bracket - the text directly inside a pair of brackets
 * @questions: how many '?' still lack their ':'
 * @bodies:    how many function and class expressions still lack their body
 * @after:     what is expected after the closing bracket
 */
struct js_bracket {
	uint32_t questions, bodies;
	enum js_expectation after;
	bool has_statements;
};

/* @is_contrary asks for the less likely guesses. */
struct js_grammar {
	enum js_expectation expected;
	struct js_bracket bracket;
	bool is_contrary, has_guessed;
};

/*
 * Takes in the scanner's token, and makes it a pattern if it starts one. At an opening bracket,
 * @grammar->bracket becomes the new one; the caller puts @outer back when that has been closed.
 */
static inline void js_follow_token(struct js_grammar *grammar, struct js_scanner *scanner,
				   struct js_bracket *outer);

#endif
