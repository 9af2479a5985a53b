/*
 * Our part of the body of js_interpret(). The patched file is a system header, and so is whatever it
 * includes. The line marker ends that, so that the handlers get our warnings and clang-tidy's checks.
 */
# 6 "core/engine/interpreter/handlers/all.h"

/* Unless it optimises fully, gcc cannot see that a js_quick_ function sets its result on success. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "engine/interpreter/handlers/arithmetic.h"
#include "engine/interpreter/handlers/branches.h"
#include "engine/interpreter/handlers/elements.h"
#include "engine/interpreter/handlers/fused.h"
#include "engine/interpreter/handlers/tiers.h"

#pragma GCC diagnostic pop
