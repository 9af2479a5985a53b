/* What a server does for Intl before it starts. */
#ifndef WEFT_WEB_INTL_H
#define WEFT_WEB_INTL_H

/**
 * web_intl_setup() - have ICU look for its files now, and not on a script's thread at first use
 *
 * Context: before any script runs.
 */
void web_intl_setup(void);

#endif
