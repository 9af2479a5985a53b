/* What a config's "d1_databases" say, for the binding and for those who apply migrations. */
#ifndef WEFT_WORKERS_D1_BINDING_H
#define WEFT_WORKERS_D1_BINDING_H

#include "workers/binding.h"

#define D1_FIELD "d1_databases"

/* The first of these keys that an entry has, and that is not empty, names its database. */
#define D1_NAMING_KEYS "database_name", "database_id", "binding"

#endif
