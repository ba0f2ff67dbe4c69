/* The command line defines where the memories start. The emulator loads the data in place. */
ENTRY(on_reset)

SECTIONS {
  .text flash_origin : { KEEP(*(.vectors)) *(.text* .rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .data ram_origin : { *(.data*) }
  .bss : { bss_start = .; *(.bss* COMMON) bss_end = .; }
  end = bss_end;
  stack_top = ram_origin + 512K;
}
