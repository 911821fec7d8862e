// SPDX-License-Identifier: GPL-2.0
/* Preloaded, this gives a server a USDT probe where it reads a request, and where it answers. */
#include <unistd.h>
#include <sys/sdt.h>
#include <sys/syscall.h>

ssize_t read(int fd, void *buf, size_t size)
{
	STAP_PROBE1(server, request, fd);
	return syscall(SYS_read, fd, buf, size);
}

ssize_t write(int fd, const void *buf, size_t size)
{
	STAP_PROBE1(server, answer, fd);
	return syscall(SYS_write, fd, buf, size);
}
