/*
 * Stream sockets, listeners and readiness watches on a thread's completion queue.
 *
 * Each belongs to the thread of its &struct weft_io. After a close no callback comes, and the
 * object frees itself once the kernel has let go of it. Any of them may be closed from a callback.
 */
#ifndef WEFT_SOCKET_H
#define WEFT_SOCKET_H

#include <netinet/in.h>
#include <weft/buf.h>
#include <weft/io.h>

union weft_addr {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

#define WEFT_ADDR_TEXT_SIZE 56

/** weft_addr_parse() - read "1.2.3.4:80", "[::1]:80" or "localhost:80"; 0 or -EINVAL */
int weft_addr_parse(const char *text, union weft_addr *addr);
char *weft_addr_format(const union weft_addr *addr, char text[WEFT_ADDR_TEXT_SIZE]);

/* An address without a port. IPv4 is held in its IPv4-mapped form, and written in its own. */

/** weft_addr_ip() - false if @addr is neither IPv4 nor IPv6 */
bool weft_addr_ip(const union weft_addr *addr, struct in6_addr *ip);

/** weft_ip_parse() - read "1.2.3.4" or "::1"; 0 or -EINVAL */
int weft_ip_parse(struct weft_str text, struct in6_addr *ip);

/** weft_ip_format() - write its usual form, with a NUL, and return the length */
size_t weft_ip_format(const struct in6_addr *ip, char text[INET6_ADDRSTRLEN]);

struct weft_socket;

/**
 * struct weft_socket_ops - what a socket tells its user
 * @connected: optional; weft_socket_connect() succeeded
 * @received:  bytes that are valid only during the call
 * @drained:   optional; all that was written has been sent
 * @ended:     0 when the peer has finished sending, after which writing still works; or a negative
 *             errno, after which nothing does, and which may follow a 0. The user still closes the
 *             socket.
 * @detached:  needed only for weft_socket_detach(), which is now complete
 */
struct weft_socket_ops {
	void (*connected)(void *user);
	void (*received)(void *user, const char *data, size_t len);
	void (*drained)(void *user);
	void (*ended)(void *user, int error);
	void (*detached)(void *user);
};

/* Both return NULL with errno set. The first takes @fd even then. Sockets start out receiving. */
struct weft_socket *weft_socket_adopt(struct weft_io *io, int fd, const struct weft_socket_ops *ops,
				      void *user);
struct weft_socket *weft_socket_connect(struct weft_io *io, const union weft_addr *addr,
					const struct weft_socket_ops *ops, void *user);

/**
 * weft_socket_output() - the buffer to append to; the next poll sends it
 *
 * It is valid until the caller returns to the loop. A failed append ends the socket with -ENOMEM.
 */
struct weft_buf *weft_socket_output(struct weft_socket *socket);

/**
 * weft_socket_swap_output() - send @buf from @start on without copying it, if no output is waiting
 *
 * Return: whether it did; @buf is then the socket's former buffer, which is empty.
 */
bool weft_socket_swap_output(struct weft_socket *socket, struct weft_buf *buf, size_t start);

/** weft_socket_unsent() - bytes written that the kernel has not taken yet */
size_t weft_socket_unsent(const struct weft_socket *socket);

/**
 * weft_socket_quiet() - say that nobody waits for drained(), which is then not called
 *
 * This saves the poll a wake-up for each send. A socket with no drained() is always quiet.
 */
void weft_socket_quiet(struct weft_socket *socket, bool quiet);

/** weft_socket_rebind() - tell another user from now on; even from a callback, or while detached */
void weft_socket_rebind(struct weft_socket *socket, const struct weft_socket_ops *ops, void *user);

/** weft_socket_keep_nothing() - from now on, free the output buffer whenever it is empty */
void weft_socket_keep_nothing(struct weft_socket *socket);

/** weft_socket_fd() - its descriptor, for asking about addresses and setting options */
int weft_socket_fd(const struct weft_socket *socket);

/** weft_socket_pause() - stop or resume receiving; bytes under way may still arrive */
void weft_socket_pause(struct weft_socket *socket, bool paused);

/** weft_socket_shutdown() - finish sending once the output is sent */
void weft_socket_shutdown(struct weft_socket *socket);

/** weft_socket_flush() - before a close: send what the kernel takes of the output at once */
void weft_socket_flush(struct weft_socket *socket);

/**
 * weft_socket_detach() - begin to take the socket off its thread
 *
 * Input that is under way is still delivered, and output is sent until the kernel takes no more.
 * Then detached() comes, unless the socket is closed first. From there on the socket, with the rest
 * of its output, belongs to no thread: any one may attach it, or flush and close it.
 */
void weft_socket_detach(struct weft_socket *socket);

/** weft_socket_attach() - go on with a detached socket on @io; on -ENOMEM it stays detached */
int weft_socket_attach(struct weft_socket *socket, struct weft_io *io);

/** weft_socket_close() - close now, dropping unsent output */
void weft_socket_close(struct weft_socket *socket);

/**
 * weft_listen_fd() - bind and listen
 * @addr: a port of 0 is replaced with the one that the kernel chose
 *
 * Return: a descriptor, or a negative errno.
 */
int weft_listen_fd(union weft_addr *addr);

/**
 * weft_listen_fd_again() - another socket on the address of @fd, which shares its connections
 * @fd: from weft_listen_fd(), which still fails on that address until all have been shut down
 *
 * Return: a descriptor, or a negative errno.
 */
int weft_listen_fd_again(int fd);

struct weft_listener;

/* The callback owns each new descriptor. The listener does not own @fd. */
struct weft_listener *weft_listener_open(struct weft_io *io, int fd,
					 void (*accepted)(void *user, int fd), void *user);

/** weft_listener_close() - stop now; connections that are accepted but not yet reported are lost */
void weft_listener_close(struct weft_listener *listener);

/**
 * weft_listener_finish() - stop without losing a connection
 * @finished: called from a poll, after all that the kernel has accepted, its backlog included, have
 *            been reported. The listener has then freed itself; until then it may still be closed.
 */
void weft_listener_finish(struct weft_listener *listener, void (*finished)(void *user));

struct weft_watch;

/* Calls @ready in each poll for as long as @fd has one of @events (POLLIN, POLLOUT). */
struct weft_watch *weft_watch_open(struct weft_io *io, int fd, unsigned int events,
				   void (*ready)(void *user, unsigned int events), void *user);
void weft_watch_close(struct weft_watch *watch);

#endif
