/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded in front of ibsim's shim, this counts and records any program's MADs. */
#include "tally.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/umad_types.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FIRST_UMAD_FD 1024 /* the shim's */

static struct mad_tally *tally;
static size_t room;
static ssize_t (*next_write)(int, const void *, size_t);

__attribute__((constructor)) static void attach(void)
{
	const char *path = getenv("TALLY");
	int fd = path ? openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
	size_t size = fd < 0 ? 0 : (size_t)lseek(fd, 0, SEEK_END);

	next_write = dlsym(RTLD_NEXT, "write");
	tally = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (tally != MAP_FAILED)
		room = (size - sizeof(*tally)) / TALLY_MESSAGE_BYTES;
}

static void count(const uint8_t *message)
{
	uint8_t class = message[TALLY_CLASS_AT];
	uint64_t index = tally->mads++;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	tally->last = (uint64_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000);
	if (!index)
		tally->first = tally->last;
	if (class == UMAD_CLASS_SUBN_LID_ROUTED || class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		tally->smps++;
	if (index < room)
		memcpy(tally->messages[index], message, TALLY_MESSAGE_BYTES);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
	if (!next_write)
		attach();
	if (size == TALLY_MESSAGE_BYTES && fd >= FIRST_UMAD_FD && tally != MAP_FAILED)
		count(bytes);
	return next_write(fd, bytes, size);
}
