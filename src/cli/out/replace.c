/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/replace.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/mem.h"

static int fill(int fd, const char *bytes, size_t size, const struct stat *like)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, bytes + done, size - done);

		if (count < 0)
			return -errno;
		done += (size_t)count;
	}
	/* A web server may read it through its group, but only a member can give it that. */
	if (fchown(fd, (uid_t)-1, like->st_gid) && errno != EPERM && errno != EINVAL)
		return -errno;
	return fchmod(fd, like->st_mode & 0777) || fsync(fd) ? -errno : 0;
}

static int write_and_rename(const char *path, const char *bytes, size_t size,
			    const struct stat *like)
{
	const char *name = basename(path);
	char *draft = mem_format("%.*s.%.200s.XXXXXX", (int)(name - path), path, name);
	int fd = mkstemp(draft), error = fd < 0 ? -errno : fill(fd, bytes, size, like);

	if (fd >= 0 && close(fd) && !error)
		error = -errno;
	if (!error && rename(draft, path))
		error = -errno;
	if (error && fd >= 0)
		unlink(draft);
	free(draft);
	return error;
}

int replace_file(const char *path, const char *bytes, size_t size)
{
	mode_t mask = umask(0);
	struct stat old;
	sigset_t all, before;

	umask(mask);
	if (stat(path, &old))
		old = (struct stat){ .st_mode = S_IFREG | (0666 & ~mask), .st_gid = (gid_t)-1 };
	if (!S_ISREG(old.st_mode))
		return -EINVAL;

	char *real = realpath(path, NULL);

	/* A signal waits, so that no draft is left behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	int error = write_and_rename(real ? real : path, bytes, size, &old);

	sigprocmask(SIG_SETMASK, &before, NULL);
	free(real);
	return error;
}

char *replace_error(const char *path, int error)
{
	return mem_format("cannot replace %s: %s%s", path,
			  error == -EINVAL ? "it is no regular file" : strerror(-error),
			  error == -EACCES ? "; its folder must be writable" : "");
}
