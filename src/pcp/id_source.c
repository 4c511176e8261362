/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/id_source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define ID_MASK 0x7fffffffU
/* libpcp_pmda counts from 0, so an earlier agent may have used any id below this. */
#define FIRST_ID (1U << 24)
#define HEADER "pmdaib ids 1\n"
#define TEXT_SIZE 64

/* The length is always the same, so that the file never has to grow. */
static size_t format_mark(char text[TEXT_SIZE], uint32_t mark)
{
	return (size_t)snprintf(text, TEXT_SIZE, HEADER "%010" PRIu32 " %010" PRIu32 "\n", mark,
				ID_MASK - mark);
}

static bool read_mark(int fd, uint32_t *mark)
{
	char text[TEXT_SIZE] = "", expected[TEXT_SIZE];

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0)
		return false;
	*mark = (uint32_t)strtoul(text + strlen(HEADER), NULL, 10) & ID_MASK;
	return !memcmp(text, expected, format_mark(expected, *mark));
}

static int write_mark(int fd, uint32_t mark)
{
	char text[TEXT_SIZE];
	size_t length = format_mark(text, mark);

	errno = ENOSPC;
	if (pwrite(fd, text, length, 0) != (ssize_t)length)
		return -errno;
	/* Starts it on its way to the disk. fsync() could take longer than pmcd waits. */
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	return 0;
}

static uint32_t random_place(void)
{
	uint64_t bits = 0;

	while (getrandom(&bits, sizeof(bits), 0) < 0 && errno == EINTR)
		;
	return FIRST_ID + (uint32_t)(bits % (ID_MASK - 2 * FIRST_ID));
}

void id_source_reserve(struct id_source *source, uint32_t count)
{
	int fd = open(source->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);
	int error = fd < 0 || flock(fd, LOCK_EX | LOCK_NB) ? -errno : 0;
	uint32_t mark = 0;

	if (!source->started)
		source->next = random_place();
	if (!error && !read_mark(fd, &mark))
		mark = source->next;
	if (!error)
		error = write_mark(fd, (mark + count) & ID_MASK);
	if (fd >= 0)
		close(fd);

	if (!error)
		source->next = mark;
	/* The ids that follow the mark on disk are the ones that the next run will take. */
	else if (!source->error)
		source->next = random_place();
	source->left = count;
	source->started = true;
	source->error = error;
}

int id_source_take(struct id_source *source)
{
	uint32_t id = source->next;

	if (!source->left)
		return -1;
	source->left--;
	source->next = (id + 1) & ID_MASK;
	return (int)id;
}
