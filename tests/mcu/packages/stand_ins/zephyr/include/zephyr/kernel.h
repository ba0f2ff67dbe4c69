#pragma once

#include <stdint.h>
#include <stdio.h>

#define printk printf

static inline int sys_clock_hw_cycles_per_sec(void) { return 48000000; }

static inline uint32_t k_cycle_get_32(void) {
  static uint32_t now;
  return now += 4800;
}
