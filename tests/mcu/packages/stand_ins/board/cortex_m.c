/* Starts a program on QEMU's MPS boards. Its output and exit status go through semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char bss_start[], bss_end[], stack_top[];
void initialise_monitor_handles(void);
int main(void);

void _fini(void) {}

void on_reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  *(volatile uint32_t*)0xE000ED88 |= 0xFu << 20; /* CPACR: the FPU and Helium. */
#endif
#if !defined(__ARM_FEATURE_UNALIGNED) || defined(CONFIG_TRAP_UNALIGNED_ACCESS)
  *(volatile uint32_t*)0xE000ED14 |= 1u << 3; /* CCR.UNALIGN_TRP. */
#endif
  __asm__ volatile("dsb\n\tisb" ::: "memory");
  memset(bss_start, 0, bss_end - bss_start);
  initialise_monitor_handles();
  exit(main());
}

static void on_fault(void) { _Exit(EXIT_FAILURE); }

static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, {on_reset, on_fault, on_fault}};
