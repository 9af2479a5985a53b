/*
 * Descriptors that the process holds back, so that one listener still accepts when all others are
 * taken. Any thread may call these, but only one may open and close the reserve.
 *
 * All threads draw on one table, so a number that the reserve frees can go to any of them. Code
 * that keeps a new descriptor for long therefore passes it through weft_reserve_admit().
 */
#ifndef WEFT_IO_RESERVE_H
#define WEFT_IO_RESERVE_H

#include <weft/socket.h>

#define WEFT_RESERVE_MAX 16

/**
 * weft_reserve_open() - hold back up to @count descriptors, which may be 0
 * @ran_out: called on any thread, with EMFILE or ENFILE, each time that a socket cannot be had
 *
 * Context: no other thread does I/O yet; and for weft_reserve_close(), none does any more.
 */
void weft_reserve_open(unsigned int count, void (*ran_out)(int error));
void weft_reserve_close(void);

/** weft_reserve_refill() - take back what was lent, as far as possible; true if it is full */
bool weft_reserve_refill(void);

/**
 * weft_reserve_admit() - judge the result of socket() or accept()
 * @fd: a new descriptor, or -1 with errno set
 *
 * Return: @fd; or -1 with errno set, which is EMFILE if the reserve needed its place.
 */
int weft_reserve_admit(int fd);

/** weft_reserve_accept() - accept a connection in the place of a spare; a descriptor, or -1 */
int weft_reserve_accept(int listen_fd);

/** weft_listener_use_reserve() - let @listener draw on the reserve */
void weft_listener_use_reserve(struct weft_listener *listener);

#endif
