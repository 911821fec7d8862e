/* SPDX-License-Identifier: GPL-2.0 */
/*
 * 6.12.122 does not link with NET, which 9p needs, but without INET: a function
 * that only TCP calls refers to this one. INET would add minutes to each build.
 */
#pragma weak __reqsk_free
