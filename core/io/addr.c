/* Network addresses to and from text. */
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

static struct in6_addr map_v4(struct in_addr v4)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), v4.s_addr } };
}

bool weft_addr_ip(const union weft_addr *addr, struct in6_addr *ip)
{
	if (addr->any.sa_family == AF_INET)
		*ip = map_v4(addr->v4.sin_addr);
	else if (addr->any.sa_family == AF_INET6)
		*ip = addr->v6.sin6_addr;
	else
		return false;
	return true;
}

int weft_ip_parse(struct weft_str text, struct in6_addr *ip)
{
	char copy[INET6_ADDRSTRLEN] = "";
	struct in_addr v4;

	if (text.len >= sizeof(copy))
		return -EINVAL;
	memcpy(copy, text.data, text.len);
	if (inet_pton(AF_INET, copy, &v4) != 1)
		return inet_pton(AF_INET6, copy, ip) == 1 ? 0 : -EINVAL;
	*ip = map_v4(v4);
	return 0;
}

size_t weft_ip_format(const struct in6_addr *ip, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(ip))
		return strlen(inet_ntop(AF_INET, &ip->s6_addr32[3], text, INET6_ADDRSTRLEN));
	return strlen(inet_ntop(AF_INET6, ip, text, INET6_ADDRSTRLEN));
}
