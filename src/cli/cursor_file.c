/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/cursor_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

#define MAGIC "pmdaib cursor 1"
/* The last run may still be finishing a line. */
#define LOCK_TRIES 20
#define LOCK_PAUSE_MS 50

/* Its length never changes, so one write replaces it. */
static struct words text_of(const struct position *position)
{
	return words_format(MAGIC " %020" PRIu64 " %020" PRIu64 " %020" PRIu64 "\n",
			    position->serial, position->digest, (uint64_t)position->newest);
}

int cursor_file_open(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0644);
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		die("cannot open the cursor %s: %s", path, strerror(errno));
	if (!S_ISREG(info.st_mode))
		die("the cursor %s is not a plain file", path);
	for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB); tries++) {
		if (errno != EWOULDBLOCK)
			die("cannot lock the cursor %s: %s", path, strerror(errno));
		if (tries == LOCK_TRIES)
			die("the cursor %s is in use; give each follower its own", path);
		poll(NULL, 0, LOCK_PAUSE_MS);
	}
	return fd;
}

bool cursor_file_read(int fd, const char *path, struct position *position)
{
	struct words found = { "" };
	ssize_t size = pread(fd, found.text, sizeof(found.text) - 1, 0);
	char *rest = found.text + strlen(MAGIC);

	if (size < 0)
		die("cannot read the cursor %s: %s", path, strerror(errno));
	if (!size)
		return false;
	position->serial = strtoull(rest, &rest, 10);
	position->digest = strtoull(rest, &rest, 10);
	position->newest = (usec_t)strtoull(rest, &rest, 10);
	if (strcmp(found.text, text_of(position).text) != 0)
		die("%s is no cursor, or is damaged; name another file, or delete it", path);
	return true;
}

void cursor_file_write(int fd, const char *path, const struct position *position)
{
	struct words line = text_of(position);
	ssize_t written = pwrite(fd, line.text, strlen(line.text), 0);

	if (written != (ssize_t)strlen(line.text))
		die("cannot write the cursor %s: %s", path, strerror(written < 0 ? errno : ENOSPC));
}
