/* From reset to `main`, and from a fault to the emulator's exit. */
#ifndef STARTUP_H
#define STARTUP_H

#include "semihosting.h"

#define CCR (*(volatile uint32_t*)0xE000ED14)
#define CCR_TRAP_UNALIGNED (1u << 3)
#define CPACR (*(volatile uint32_t*)0xE000ED88)
#define CPACR_ENABLE_FPU_AND_MVE (0xFu << 20)

extern uint32_t stack_bottom[], stack_top[];
extern uint32_t model_data_start[], model_data_end[], model_data_image[], model_bss_end[];

int main(void);

void on_reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  CPACR |= CPACR_ENABLE_FPU_AND_MVE;
#endif
#ifndef __ARM_FEATURE_UNALIGNED
  CCR |= CCR_TRAP_UNALIGNED; /* The board's own core is more forgiving than the one we stand for. */
#endif
  __asm__ volatile("dsb\n\tisb" ::: "memory");

  const uint32_t* image = model_data_image;
  uint32_t* word = model_data_start;
  while (word < model_data_end) *word++ = *image++;
  while (word < model_bss_end) *word++ = 0;
  exit_emulator((uint32_t)main());
}

/* Saves where the fault was, or zero if the stack is gone. `frame` is what the core pushed. */
void report_fault(const uint32_t* frame) {
  const uint32_t saved_pc = 6;
  const uint32_t address = frame >= stack_bottom && frame < stack_top ? frame[saved_pc] : 0;
  write_file(open_file("fault", OPEN_TO_WRITE), &address, sizeof address);
  exit_emulator(EXIT_FAULT);
}

/* The stack may be the trouble, so the report starts on an empty one. */
__attribute__((naked)) static void on_fault(void) {
  __asm__(
      "mov r0, sp\n\t"
      "ldr r1, =stack_top\n\t"
      "mov sp, r1\n\t"
      "bl report_fault\n\t"
      ".ltorg");
}

/* Every fault escalates to a hard fault, since none is enabled. */
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* initial_stack;
  void (*reset)(void);
  void (*non_maskable)(void);
  void (*hard_fault)(void);
} vectors = {stack_top, on_reset, on_fault, on_fault};

#endif
