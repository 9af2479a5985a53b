/*
 * The assertion that a caller runs on the thread of a &struct weft_io. It is checked in debug and
 * sanitizer builds, and costs nothing in others.
 */
#ifndef WEFT_IO_OWNER_H
#define WEFT_IO_OWNER_H

#include <weft/io.h>

void weft_io_check_owner(const struct weft_io *io, const char *function);

/* @io is NULL for an object that is between threads, which any one thread may use. */
#define expect_owner(io) ((void)(WEFT_DEBUG && (weft_io_check_owner(io, __func__), 0)))

#endif
