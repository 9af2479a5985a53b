/*
 * Brings the patched file into one of the engine's units (tools/scripts/Makefile.engine). As a system
 * header it is spared our warnings and the analyzer, but for the warnings that come after inlining.
 */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#include UPSTREAM_FILE
#pragma GCC diagnostic pop
