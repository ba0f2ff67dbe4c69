/* A small part's share of QEMU's mps2-an386. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32K
}

ENTRY(on_reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss* COMMON) bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  end = bss_end; /* Where the C library's heap starts. */
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
