/*
 * The system calls that take a path in the data folder. A request is plain bytes, so that another
 * process can perform it; whatever it holds, it reaches nothing outside the folder.
 */
#ifndef WEFT_STORE_PATHS_H
#define WEFT_STORE_PATHS_H

#define STORE_PATH_SIZE 768

enum store_verb {
	STORE_OPEN,
	STORE_MAKE_FOLDER,
	STORE_UNLINK,
	STORE_RENAME,
};

/* @flags are those of open(), unlinkat() or renameat2(). Only the last has a path @to. */
struct store_request {
	int verb, flags;
	char path[STORE_PATH_SIZE], to[STORE_PATH_SIZE];
};

/** store_perform() - Return: a descriptor for STORE_OPEN, else 0; or a negative errno */
int store_perform(int folder, const struct store_request *request);

/** store_make_folder() - make the data folder and those above it. Return: as STORE_OPEN. */
int store_make_folder(const char *path);

#endif
