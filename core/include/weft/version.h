/* The version of the library. */
#ifndef WEFT_VERSION_H
#define WEFT_VERSION_H

/** weft_version() - the library's release, such as "0.1.0" */
const char *weft_version(void);

#endif
