/* For any board: give flash_start and ram_start with --defsym. */
MEMORY {
    FLASH (rx) : ORIGIN = flash_start, LENGTH = 1024K
    RAM (rw) : ORIGIN = ram_start, LENGTH = 128K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : ALIGN(4) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);

    names_start = LOADADDR(.data) + SIZEOF(.data);
    names_end = ORIGIN(FLASH) + LENGTH(FLASH);
}
