/* What a vendor's start-up file does. Output goes to the emulator by semihosting. */
#include <stdlib.h>
#include <string.h>

extern char data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];
void initialise_monitor_handles(void);
int main(void);

void on_reset(void) {
  memcpy(data_start, data_image, data_end - data_start);
  memset(bss_start, 0, bss_end - bss_start);
  initialise_monitor_handles();
  _Exit(main());
}

static void on_fault(void) { _Exit(EXIT_FAILURE); }

static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, {on_reset, on_fault, on_fault}};
