/*
 * From a name to a connection: DNS, the policy, then each address in turn. The HTTP client and raw
 * sockets share it. A dial belongs to the thread of its &struct weft_io.
 */
#ifndef WEFT_NET_DIAL_H
#define WEFT_NET_DIAL_H

#include <weft/dns.h>
#include <weft/policy.h>
#include <weft/transport.h>

#define WEFT_DIAL_TIMEOUT (10 * WEFT_SEC)

/**
 * struct weft_dial_plan - all that it points to must last until the dial is stopped
 * @host:      a name, or an IP address without brackets
 * @family:    AF_INET or AF_INET6 to try only those addresses, or else 0
 * @timeout:   for DNS, TCP and TLS together
 * @secure:    make a TLS connection, which is verified against the system's authorities
 * @background_files: as in &struct weft_http_client_options
 * @transport, @addr: where each attempt's connection and its peer are put
 * @ops:       for @transport. Its connected() stops the dial; until then, its ended() calls
 *             weft_dial_failed().
 * @failed:    no address is left to try. It stops the dial, and closes @transport.
 */
struct weft_dial_plan {
	struct weft_io *io;
	struct weft_dns *dns;
	const char *host;
	uint16_t port;
	sa_family_t family;
	const struct weft_policy *policy;
	uint64_t timeout;
	bool secure, background_files;
	struct weft_transport *transport;
	union weft_addr *addr;
	const struct weft_socket_ops *ops;
	void (*failed)(void *user, int error, const char *cause);
	void *user;
};

struct weft_dial;

/** weft_dial_start() - 0 or a negative errno; either way, *@dial is to be stopped */
int weft_dial_start(struct weft_dial **dial, const struct weft_dial_plan *plan);

/** weft_dial_failed() - go on to the next address, or give up */
void weft_dial_failed(struct weft_dial *dial, int error, const char *cause);

/** weft_dial_stop() - free *@dial, if there is one, and leave NULL; its transport stays open */
void weft_dial_stop(struct weft_dial **dial);

#endif
