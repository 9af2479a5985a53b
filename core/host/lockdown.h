/* Giving up what a running host does not need, in case a tenant breaks out of the engine. */
#ifndef WEFT_HOST_LOCKDOWN_H
#define WEFT_HOST_LOCKDOWN_H

/**
 * lockdown_files() - with Landlock, allow only reading: below @root_fd, and a few system files
 * @data_fd: the one folder that may be written too, or -1
 *
 * Context: before there is a second thread, as only those that start later inherit it; and after
 *          weft_tls_client_context(), which reads authorities that are out of reach afterwards.
 * Return: 0, or a negative errno.
 */
int lockdown_files(int root_fd, int data_fd);

/**
 * lockdown_system_calls() - with seccomp, refuse on every thread all but those that a host makes
 *
 * Context: once every ring and listener exists.
 * Return: 0, or a negative errno.
 */
int lockdown_system_calls(void);

#endif
