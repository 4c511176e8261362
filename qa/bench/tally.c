/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in front of ibsim's shim, this counts any program's MADs. The file $TALLY holds three
 * 64-bit numbers: the count, and the microseconds at which the first and the last were sent.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MESSAGE_BYTES 320

static uint64_t *tally;
static ssize_t (*next_write)(int, const void *, size_t);

__attribute__((constructor)) static void attach(void)
{
	const char *path = getenv("TALLY");

	next_write = dlsym(RTLD_NEXT, "write");
	tally = mmap(NULL, 3 * sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED,
		     path ? openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1, 0);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
	struct timespec now;

	if (!next_write)
		attach();
	/* The shim's descriptors start at 1024. */
	if (size == MESSAGE_BYTES && fd >= 1024 && tally != MAP_FAILED) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		tally[2] = (uint64_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000);
		if (!tally[0]++)
			tally[1] = tally[2];
	}
	return next_write(fd, bytes, size);
}
