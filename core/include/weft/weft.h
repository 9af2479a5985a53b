/* All of libweft. Build with: cc program.c $(pkg-config --cflags --libs weft) */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/agent.h>
#include <weft/buf.h>
#include <weft/clock.h>
#include <weft/codec.h>
#include <weft/dns.h>
#include <weft/engine.h>
#include <weft/group.h>
#include <weft/http.h>
#include <weft/http_client.h>
#include <weft/http_server.h>
#include <weft/io.h>
#include <weft/ledger.h>
#include <weft/list.h>
#include <weft/pipe.h>
#include <weft/policy.h>
#include <weft/queue.h>
#include <weft/site.h>
#include <weft/socket.h>
#include <weft/task.h>
#include <weft/thread.h>
#include <weft/tls.h>
#include <weft/transport.h>
#include <weft/version.h>
#include <weft/waiter.h>
#include <weft/websocket.h>

#endif
