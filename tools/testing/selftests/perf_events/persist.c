// SPDX-License-Identifier: GPL-2.0
/*
 * Rings in reserved memory: all that can be seen without a reset.
 */
#define _GNU_SOURCE

#include <linux/capability.h>
#include <linux/perf_persist.h>

#include "snapshot_set.h"

#define NR_SLOTS	2
#define TAG		7

FIXTURE(persist) {
	int region;
	off_t size;
	struct perf_persist_claim claim;
	struct perf_persist_header header;
};

static int open_region(unsigned long flags)
{
	struct perf_event_attr attr = dummy_attr();
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int region = ioctl(fd, PERF_EVENT_IOC_PERSIST_OPEN, flags);
	int err = errno;

	close(fd);
	errno = err;
	return region;
}

static int wipe(int region)
{
	return ioctl(region, PERF_PERSIST_IOC_WIPE, 0);
}

static int place(int region, int fd, __u32 nr_pages)
{
	const struct perf_persist_place arg = { sizeof(arg), fd, nr_pages, TAG };

	return ioctl(region, PERF_PERSIST_IOC_PLACE, &arg);
}

static int claim(FIXTURE_DATA(persist) * self)
{
	return ioctl(self->region, PERF_PERSIST_IOC_CLAIM, &self->claim) ||
	       pread(self->region, &self->header, sizeof(self->header), 0) < 0 ? -1 : 0;
}

FIXTURE_SETUP(persist)
{
	char byte;

	self->size = 0;
	self->region = open_region(0);
	if (self->region < 0 && errno == ENOTTY)
		SKIP(return, "the kernel lacks CONFIG_PERF_PERSIST");
	if (self->region < 0 && (errno == ENODEV || errno == EBUSY))
		SKIP(return, "no region is free: %s", strerror(errno));
	ASSERT_GE(self->region, 0);
	if (!have_tracefs())
		SKIP(return, NO_TRACEFS);
	if (read(self->region, &byte, 1) > 0 || errno != ENODATA)
		SKIP(return, "the region holds an image");

	self->size = lseek(self->region, 0, SEEK_END);
	self->claim = (struct perf_persist_claim){ sizeof(self->claim), NR_SLOTS, getpagesize() };
}

FIXTURE_TEARDOWN(persist)
{
	if (self->size)
		EXPECT_EQ(0, wipe(self->region));
}

static struct ring placed_ring(struct __test_metadata *_metadata, FIXTURE_DATA(persist) * self)
{
	const struct perf_event_attr attr = lseek_attr();
	int fd;

	ASSERT_EQ(0, pin_to(0));
	fd = open_event(_metadata, &attr, 0, 0);
	ASSERT_EQ(0, place(self->region, fd, RING_PAGES));
	return map_ring(_metadata, fd, RING_PAGES, true);
}

static struct perf_persist_slot get_slot(struct __test_metadata *_metadata,
					 FIXTURE_DATA(persist) * self, int index)
{
	struct perf_persist_slot slot;

	ASSERT_EQ(sizeof(slot), pread(self->region, &slot, sizeof(slot),
				      self->header.slots + index * sizeof(slot)));
	return slot;
}

/* As the next kernel's reader would get it. */
static void expect_newest(struct __test_metadata *_metadata, FIXTURE_DATA(persist) * self,
			  unsigned long seq)
{
	const struct perf_persist_slot slot = get_slot(_metadata, self, 0);
	struct perf_event_mmap_page page;
	struct lseek_sample sample;

	ASSERT_EQ(sizeof(page), pread(self->region, &page, sizeof(page), slot.offset));
	ASSERT_EQ(sizeof(sample), pread(self->region, &sample, sizeof(sample),
					slot.offset + getpagesize() +
					page.data_head % slot.data_size));
	EXPECT_TRUE(is_sample(&sample, seq));
}

static int open_with_perfmon_only(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = { };

	caps[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	caps[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
	return syscall(SYS_capset, &header, caps) ? 0 : open_region(0);
}

TEST_F(persist, opening)
{
	pid_t pid;

	EXPECT_EQ(FD_CLOEXEC, fcntl(self->region, F_GETFD));
	EXPECT_ERRNO(EINVAL, open_region(1));
	EXPECT_ERRNO(EBUSY, open_region(0));
	EXPECT_ERRNO(ENOTTY, freeze(self->region));

	pid = fork();
	if (!pid)
		_exit(open_with_perfmon_only() >= 0 || errno != EPERM);
	EXPECT_TRUE(exited_cleanly(pid));

	pid = fork();
	if (!pid)
		_exit(unshare(CLONE_NEWUSER) || open_region(0) >= 0 || errno != EPERM);
	EXPECT_TRUE(exited_cleanly(pid));
}

#define EXPECT_REFUSED(err, member, value) ({					\
	const struct perf_persist_claim __good = self->claim;			\
										\
	self->claim.member = (value);						\
	EXPECT_ERRNO(err, claim(self));						\
	self->claim = __good;							\
})

TEST_F(persist, claiming)
{
	EXPECT_ERRNO(EFAULT, ioctl(self->region, PERF_PERSIST_IOC_CLAIM, NULL));
	EXPECT_REFUSED(EMSGSIZE, size, 8);
	EXPECT_REFUSED(E2BIG, size, 1 << 20);
	EXPECT_REFUSED(EINVAL, nr_slots, 0);
	EXPECT_REFUSED(EINVAL, nr_slots, PERF_PERSIST_MAX_SLOTS + 1);
	EXPECT_REFUSED(EINVAL, notes_size, 1);
	EXPECT_REFUSED(ENOSPC, notes_size, self->size);
	EXPECT_REFUSED(ENOSPC, notes_size, -(__u64)getpagesize());

	ASSERT_EQ(0, claim(self));
	EXPECT_ERRNO(EEXIST, claim(self));
	EXPECT_EQ(PERF_PERSIST_MAGIC, self->header.magic);
	EXPECT_EQ(PERF_PERSIST_LIVE, self->header.status.state);
	EXPECT_EQ(self->size, self->header.size);
	EXPECT_EQ(0, self->header.address % PERF_PERSIST_ALIGN);
}

TEST_F(persist, only_notes_can_be_written)
{
	char text[8] = "";
	off_t notes;

	EXPECT_ERRNO(EPERM, pwrite(self->region, "note", 4, 2 * getpagesize()));
	ASSERT_EQ(0, claim(self));
	notes = self->header.notes;
	EXPECT_ERRNO(EINVAL, pwrite(self->region, "note", 4, 0));
	EXPECT_ERRNO(EINVAL, pwrite(self->region, "note", 4, notes - 1));
	EXPECT_ERRNO(EINVAL, pwrite(self->region, "note", 4, notes + getpagesize() - 3));
	EXPECT_ERRNO(EFAULT, pwrite(self->region, (void *)1, 4, notes));

	ASSERT_EQ(4, pwrite(self->region, "note", 4, notes));
	ASSERT_EQ(4, pread(self->region, text, 4, notes));
	EXPECT_STREQ("note", text);
	EXPECT_EQ(1, pread(self->region, text, 4, self->size - 1));
	EXPECT_EQ(0, pread(self->region, text, 4, self->size));
}

TEST_F(persist, placing)
{
	const struct perf_event_attr attr = dummy_attr();
	const int fd = open_event(_metadata, &attr, 0, 0);
	struct ring ring;

	EXPECT_ERRNO(EPERM, place(self->region, fd, 1));
	ASSERT_EQ(0, claim(self));
	EXPECT_ERRNO(EFAULT, ioctl(self->region, PERF_PERSIST_IOC_PLACE, NULL));
	EXPECT_ERRNO(EINVAL, place(self->region, fd, 0));
	EXPECT_ERRNO(EINVAL, place(self->region, fd, 3));
	EXPECT_ERRNO(EBADF, place(self->region, -1, 1));
	EXPECT_ERRNO(EBADFD, place(self->region, self->region, 1));
	EXPECT_ERRNO(ENOSPC, place(self->region, fd, 1U << 31));

	/* One of another size is an ordinary ring. */
	ASSERT_EQ(0, place(self->region, fd, 2));
	ring = map_ring(_metadata, fd, 1, true);
	EXPECT_ERRNO(EEXIST, place(self->region, fd, 1));
	EXPECT_EQ(0, get_slot(_metadata, self, 0).offset);
	unmap_ring(&ring);

	for (int i = 0; i < NR_SLOTS; i++) {
		ring = placed_ring(_metadata, self);
		close_ring(&ring);
	}
	EXPECT_ERRNO(ENOSPC, place(self->region, fd, 1));
}

TEST_F(persist, image_outlasts_its_ring_and_its_file)
{
	struct perf_persist_slot slot;
	struct ring ring;

	ASSERT_EQ(0, claim(self));
	ring = placed_ring(_metadata, self);
	emit_range(0, 10);
	expect_newest(_metadata, self, 9);

	slot = get_slot(_metadata, self, 0);
	EXPECT_EQ(ring.id, slot.id);
	EXPECT_EQ(ring.size, slot.data_size);
	EXPECT_EQ(TAG, slot.tag);
	EXPECT_EQ(PERF_PERSIST_SLOT_BACKWARD, slot.flags);

	close_ring(&ring);
	close(self->region);
	self->region = open_region(0);
	expect_newest(_metadata, self, 9);
	ASSERT_LT(0, read(self->region, &self->header, sizeof(self->header)));
	EXPECT_EQ(PERF_PERSIST_CLOSED, self->header.status.state);
	EXPECT_ERRNO(EEXIST, claim(self));
	EXPECT_ERRNO(EPERM, pwrite(self->region, "note", 4, self->header.notes));
}

TEST_F(persist, wipe_waits_for_the_rings)
{
	struct ring ring;
	char byte;

	EXPECT_ERRNO(EINVAL, ioctl(self->region, PERF_PERSIST_IOC_WIPE, 1));
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, claim(self));
		ring = placed_ring(_metadata, self);
		EXPECT_EQ(0, ring_head(&ring));
		for (size_t i = 0; i < ring.size; i += sizeof(long))
			ASSERT_EQ(0, *(long *)((char *)ring.page + getpagesize() + i));

		emit_range(0, 1000);
		EXPECT_ERRNO(EBUSY, wipe(self->region));
		close_ring(&ring);
		ASSERT_EQ(0, wipe(self->region));
		EXPECT_ERRNO(ENODATA, pread(self->region, &byte, 1, 0));
	}
}

TEST_F(persist, ring_works_in_a_set)
{
	const int set = create_set();
	struct ring ring;

	ASSERT_EQ(0, claim(self));
	ring = placed_ring(_metadata, self);
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));
	emit_range(0, 1000);
	ASSERT_EQ(0, freeze(set));
	EXPECT_EQ(999, read_samples(_metadata, set, 0).newest);
	close(set);
	close_ring(&ring);
}

TEST_HARNESS_MAIN
