#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/socket.h>

static int parse_port(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	long port = strtol(text, NULL, 10);

	return digits && !text[digits] && port <= UINT16_MAX ? (int)port : -EINVAL;
}

int weft_addr_parse(const char *text, union weft_addr *addr)
{
	const char *colon = strrchr(text, ':');
	int port = colon ? parse_port(colon + 1) : -EINVAL;
	char host[WEFT_ADDR_TEXT_SIZE];
	size_t len;

	if (port < 0 || (size_t)(colon - text) >= sizeof(host))
		return -EINVAL;
	len = colon - text;
	memcpy(host, text, len);
	host[len] = '\0';

	memset(addr, 0, sizeof(*addr));
	if (host[0] == '[' && host[len - 1] == ']') {
		host[len - 1] = '\0';
		addr->v6.sin6_family = AF_INET6;
		addr->v6.sin6_port = htons(port);
		return inet_pton(AF_INET6, host + 1, &addr->v6.sin6_addr) == 1 ? 0 : -EINVAL;
	}
	addr->v4.sin_family = AF_INET;
	addr->v4.sin_port = htons(port);
	if (!strcasecmp(host, "localhost")) {
		addr->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		return 0;
	}
	return inet_pton(AF_INET, host, &addr->v4.sin_addr) == 1 ? 0 : -EINVAL;
}

char *weft_addr_format(const union weft_addr *addr, char text[WEFT_ADDR_TEXT_SIZE])
{
	char host[INET6_ADDRSTRLEN];

	if (addr->any.sa_family == AF_INET6)
		snprintf(text, WEFT_ADDR_TEXT_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &addr->v6.sin6_addr, host, sizeof(host)),
			 ntohs(addr->v6.sin6_port));
	else
		snprintf(text, WEFT_ADDR_TEXT_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &addr->v4.sin_addr, host, sizeof(host)),
			 ntohs(addr->v4.sin_port));
	return text;
}
