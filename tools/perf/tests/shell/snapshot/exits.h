/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of exits.S that can be called. */
long cold_return(long us);
long cold_case(long us);
long tail_if(long us);
long tail_unless(long us);
long only_tail(long us);
long vector_entry(long us, double stored);
long data_in_code(long us);
long loop_at_entry(long us);
