/* The micro:bit's memory, which the MPS2 has too. The table of names is in .rodata, after all code. */
MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) text_start = .; *(.text*) text_end = .; *(.rodata*) } > FLASH
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : ALIGN(4) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
    data_image = LOADADDR(.data);
    ram_start = ORIGIN(RAM);
    ram_end = ORIGIN(RAM) + LENGTH(RAM);
}
