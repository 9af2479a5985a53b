/*
 * A statement's parameters and rows, as a script's values. All is for the agent's stack.
 */
#ifndef WEFT_WORKERS_STORAGE_SQL_H
#define WEFT_WORKERS_STORAGE_SQL_H

#include "js/bind.h"
#include "store/sql_values.h"

/**
 * sql_put_parameter() - append @value to @to, which must be on the heap's ledger, or throw
 *
 * As for a Durable Object in workerd: undefined is null, a number is real, a buffer source is a
 * blob, and anything else is made a string.
 */
int sql_put_parameter(JSContext *ctx, struct weft_buf *to, JSValueConst value);

/**
 * enum sql_shape - how rows are given
 * @SQL_OBJECTS:     each is an object by the columns' names, and not an array
 * @SQL_BYTE_ARRAYS: a blob is an array of numbers, and not an ArrayBuffer
 */
enum sql_shape {
	SQL_OBJECTS = 1,
	SQL_BYTE_ARRAYS = 2
};

/* @at is where sql_take_result() left it, in memory that outlasts the call. */

/** sql_names() - an array of the columns' names */
JSValue sql_names(JSContext *ctx, const struct sql_result *result, const char *at);

/** sql_rows() - an array of the rows; @shape is of &enum sql_shape */
JSValue sql_rows(JSContext *ctx, const struct sql_result *result, const char *at,
		 unsigned int shape);

#endif
