/* The URL of a Valkey or Redis server. For any thread. */
#ifndef WEFT_STORE_REDIS_URL_H
#define WEFT_STORE_REDIS_URL_H

#include <weft/dns.h>

#define REDIS_MAX_SECRET 1024

/* @host has no brackets. @user and @password are decoded, and may be empty. */
struct redis_url {
	char host[WEFT_DNS_MAX_NAME + 1];
	char user[REDIS_MAX_SECRET + 1], password[REDIS_MAX_SECRET + 1];
	uint16_t port;
	unsigned int database;
	bool secure;
};

/** redis_url_parse() - Return: NULL; or what is wrong, in words that repeat nothing of @text. */
const char *redis_url_parse(struct redis_url *url, const char *text);

#endif
