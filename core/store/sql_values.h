/*
 * How a statement's parameters and rows travel between a script's thread and a job. None of this is
 * stored, so it is in the machine's byte order.
 */
#ifndef WEFT_STORE_SQL_VALUES_H
#define WEFT_STORE_SQL_VALUES_H

#include <weft/buf.h>

enum sql_type {
	SQL_NULL,
	SQL_INTEGER,
	SQL_REAL,
	SQL_TEXT,
	SQL_BLOB
};

/* It travels as a byte for its type, and then as 8 bytes of a number, or 4 of a length and @bytes. */
struct sql_value {
	enum sql_type type;
	union {
		int64_t integer;
		double real;
		struct weft_str bytes;
	};
};

/**
 * struct sql_result - it is followed by the columns' names, as text, and by each row's values
 * @size:         the bytes of those
 * @cursor:       for sql_fetch() if there is at least one more row, or else 0
 * @rows_read:    since the query began, as are the next two
 * @changes:      rows that were inserted, updated or deleted, also by triggers
 * @last_row_id:  of the connection's last insertion
 * @wrote:        the query has a statement that may write
 */
struct sql_result {
	uint64_t size, cursor, rows;
	uint64_t rows_read, rows_written, changes;
	int64_t last_row_id;
	uint32_t columns;
	bool wrote;
};

/** sql_value_size() - the bytes that sql_write_value() writes */
static inline size_t sql_value_size(const struct sql_value *value)
{
	if (value->type >= SQL_TEXT)
		return 1 + sizeof(uint32_t) + value->bytes.len;
	return value->type == SQL_NULL ? 1 : 1 + sizeof(value->integer);
}

/** sql_write_value() - Return: the end of what it wrote. */
static inline char *sql_write_value(char *to, const struct sql_value *value)
{
	*to = (char)value->type;
	if (value->type >= SQL_TEXT) {
		uint32_t len = value->bytes.len;

		memcpy(to + 1, &len, sizeof(len));
		if (len)
			memcpy(to + 1 + sizeof(len), value->bytes.data, len);
	} else if (value->type != SQL_NULL) {
		memcpy(to + 1, &value->integer, sizeof(value->integer));
	}
	return to + sql_value_size(value);
}

static inline void sql_put_value(struct weft_buf *to, const struct sql_value *value)
{
	char *room = weft_buf_reserve(to, sql_value_size(value));

	if (room)
		to->len += sql_write_value(room, value) - room;
}

/** sql_take_value() - the value at @at, which moves past it */
static inline struct sql_value sql_take_value(const char **at)
{
	struct sql_value value = { .type = (enum sql_type)(*at)[0] };

	if (value.type >= SQL_TEXT) {
		uint32_t len;

		memcpy(&len, *at + 1, sizeof(len));
		value.bytes = (struct weft_str){ *at + 1 + sizeof(len), len };
	} else if (value.type != SQL_NULL) {
		memcpy(&value.integer, *at + 1, sizeof(value.integer));
	}
	*at += sql_value_size(&value);
	return value;
}

/** sql_take_result() - the result at @at, which moves on to its columns' names */
static inline struct sql_result sql_take_result(const char **at)
{
	struct sql_result result;

	memcpy(&result, *at, sizeof(result));
	*at += sizeof(result);
	return result;
}

#endif
