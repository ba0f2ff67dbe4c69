/* QEMU has no DWT cycle counter, so the self-test reads the MPS2's own counter of clock ticks. */
#pragma once

#include <stdint.h>

#define SHAPES_CYCLES() (*(volatile uint32_t*)0x40028018)
