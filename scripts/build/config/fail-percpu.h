/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fault injection does not reach the per-CPU allocator. In a file that is built
 * with this, each per-CPU allocation depends on one from the slab, which it does.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

static inline void __percpu *fallible_alloc_percpu(size_t size, size_t align, gfp_t gfp)
{
	void *proxy = kmalloc(size, gfp);

	if (!proxy)
		return NULL;

	kfree(proxy);
	return __alloc_percpu_gfp(size, align, gfp);
}

#undef __alloc_percpu_gfp
#define __alloc_percpu_gfp fallible_alloc_percpu
