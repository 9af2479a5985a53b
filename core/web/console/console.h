/* Values as text, as the console shows them. */
#ifndef WEFT_WEB_CONSOLE_H
#define WEFT_WEB_CONSOLE_H

#include "js/bind.h"

/** web_inspect() - append what console.log(@value) would print; it never throws */
void web_inspect(JSContext *ctx, JSValueConst value, struct weft_buf *out);

#endif
