/* The linker's command line defines where the board's memories are. The harness comes first and
   uses no library, so all that follows it is what the model costs. */
MEMORY {
  BOOT (rx) : ORIGIN = boot_origin, LENGTH = 1K
  FLASH (rx) : ORIGIN = flash_origin, LENGTH = flash_length
  RAM (rw) : ORIGIN = ram_origin, LENGTH = ram_length
}

ENTRY(on_reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > BOOT

  .harness : { harness.o(.text* .rodata*) *(.rodata.harness_*) } > FLASH

  .model : ALIGN(16) {
    model_flash_start = .;
    *(.text* .rodata*)
  } > FLASH
  .ARM.exidx : { *(.ARM.extab* .ARM.exidx*) . = ALIGN(4); } > FLASH

  .stack (NOLOAD) : {
    stack_bottom = .;
    . += 64K;
    stack_top = .;
  } > RAM

  .arena (NOLOAD) : { *(.bss.harness_*) } > RAM

  .data : ALIGN(4) {
    model_data_start = .;
    *(.data*)
    . = ALIGN(4);
    model_data_end = .;
  } > RAM AT > FLASH
  model_data_image = LOADADDR(.data);
  model_flash_end = LOADADDR(.data) + SIZEOF(.data);

  .bss (NOLOAD) : {
    *(.bss* COMMON)
    . = ALIGN(4);
    model_bss_end = .;
  } > RAM
}
