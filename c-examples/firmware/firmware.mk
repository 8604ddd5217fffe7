# `make firmware` builds the example for two boards, runs it under QEMU, and converts what it recorded.

FIRMWARE := c-examples/firmware
BOARDS := microbit mps2
BENCH_BOARDS := microbit an385 mps2

TRIPLE_microbit := thumbv6m-none-eabi
CPU_microbit := -mcpu=cortex-m0
MACHINE_microbit := microbit
TRIPLE_an385 := thumbv7m-none-eabi
CPU_an385 := -mcpu=cortex-m3
MACHINE_an385 := mps2-an385
TRIPLE_mps2 := thumbv7em-none-eabihf
CPU_mps2 := -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16
MACHINE_mps2 := mps2-an386

# In these, $* is the board. QEMU counts 64 ns for an instruction, so every run is the same.
FIRMWARE_CC = arm-none-eabi-gcc -std=c11 -Os -g -mthumb -DTK_FREESTANDING -Iinclude -I$(FIRMWARE)
FIRMWARE_LINKING := -nostartfiles --specs=nano.specs -T$(FIRMWARE)/link.ld -Wl,--gc-sections
FIRMWARE_LINK = $(FIRMWARE_CC) $(CPU_$*) $(FIRMWARE_LINKING) $(filter %.c %.a,$^)
run-firmware = timeout 60 qemu-system-arm -M $(MACHINE_$1) -display none -monitor none -icount shift=6,sleep=off \
	-semihosting-config enable=on,target=native
FIRMWARE_RUN = $(call run-firmware,$*)
BOARD_PARTS = $(addprefix $(FIRMWARE)/,cortex_m.c $(subst an385,mps2,$*).c board.h link.ld) $(wildcard include/*.h include/*/*.h) \
	build/$(TRIPLE_$*)/libtracekit.a

.PHONY: firmware lint-firmware bench-firmware $(BOARDS:%=firmware-%) $(BENCH_BOARDS:%=bench-firmware-%)
.SECONDEXPANSION:

firmware: $(BOARDS:%=firmware-%)

# The first link places the functions, and the second adds their names.
build/firmware/%/sensor.elf: $(FIRMWARE)/main.c $$(BOARD_PARTS) build/bin/tracekit
	@mkdir -p $(@D)
	$(FIRMWARE_LINK) -Wl,--defsym=tk_name_table=0,--defsym=tk_name_table_size=0 -o $@
	build/bin/tracekit symbolize $@ --emit-table -o $(@D)/names.c
	$(FIRMWARE_LINK) $(@D)/names.c -o $@
	build/bin/tracekit symbolize $@ --emit-table=c | cmp - $(@D)/names.c

$(BOARDS:%=firmware-%): firmware-%: build/firmware/%/sensor.elf
	cd $(<D) && $(FIRMWARE_RUN) -serial file:uart.bin -kernel sensor.elf
	build/bin/tracekit convert $(<D)/uart.bin --symbols $< -o $(<D)/uart.paje
	build/bin/tracekit convert $(<D)/ram.bin --symbols $< -o $(<D)/ram.paje
	@echo "That example faults on purpose, and its ring keeps only the latest events for the dump."
	@echo "The timelines are $(<D)/uart.paje and $(<D)/ram.paje."

bench-firmware: $(BENCH_BOARDS:%=bench-firmware-%)

build/firmware/%/cost.elf: bench/firmware/cost.c $$(BOARD_PARTS)
	@mkdir -p $(@D)
	$(FIRMWARE_LINK) -o $@

build/firmware/%/constant.map: bench/firmware/smallest.c $$(BOARD_PARTS)
	@mkdir -p $(@D)
	$(FIRMWARE_LINK) -Wl,-Map=$@ -o $(@:.map=.elf)

build/firmware/%/run-time.map: bench/firmware/smallest.c $$(BOARD_PARTS)
	@mkdir -p $(@D)
	$(FIRMWARE_LINK) -DDECLARE_AT_RUN_TIME -Wl,-Map=$@ -o $(@:.map=.elf)

$(BENCH_BOARDS:%=bench-firmware-%): bench-firmware-%: $(addprefix build/firmware/%/,cost.elf constant.map run-time.map)
	@echo "$* ($(TRIPLE_$*))"
	@awk -v what='constant declarations' -f bench/firmware/flash.awk $(<D)/constant.map
	@awk -v what='declarations at run time' -f bench/firmware/flash.awk $(<D)/run-time.map
	@$(FIRMWARE_RUN) -serial none -kernel $<

lint: lint-firmware
lint-firmware:
	$(FIRMWARE_CC) $(CPU_microbit) $(WARNINGS) -fsyntax-only $(FIRMWARE)/*.c bench/firmware/*.c
