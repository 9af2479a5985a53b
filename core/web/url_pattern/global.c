/* Adds the URLPattern global, which is written in JavaScript. */
#include "js/bind.h"

JS_GLOBAL("URLPattern", JS_IN_MOST, .module = "web/url_pattern/index.js");
