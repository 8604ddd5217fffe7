# `make firmware` also runs a FreeRTOS application. Set FREERTOS to use your own copy of the kernel.

FREERTOS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tracekit/freertos-11.2.0
FREERTOS_SOURCES = $(addprefix $(FREERTOS)/,tasks.c queue.c list.c portable/GCC/ARM_CM4F/port.c portable/MemMang/heap_4.c)
FREERTOS_FLAGS = $(CPU_mps2) -ffunction-sections -Ic-examples/freertos -isystem $(FREERTOS)/include \
	-isystem $(FREERTOS)/portable/GCC/ARM_CM4F
FREERTOS_OUT := build/firmware/freertos

.PHONY: firmware-freertos freertos-kernel

firmware: firmware-freertos

$(FREERTOS)/tasks.c:
	CARGO='$(CARGO)' sh tests/freertos/install.sh '$(FREERTOS)'

freertos-kernel: $(FREERTOS)/tasks.c
	@echo '$(FREERTOS)'

$(FREERTOS_OUT)/app.elf: $(wildcard c-examples/freertos/*.[ch] include/*.h include/*/*.h) \
		$(addprefix c-examples/firmware/,cortex_m.c mps2.c board.h link.ld) $(FREERTOS)/tasks.c \
		build/thumbv7em-none-eabihf/libtracekit.a
	@mkdir -p $(@D)
	$(FIRMWARE_CC) $(FREERTOS_FLAGS) $(FIRMWARE_LINKING) -Wall -Wextra -Werror \
		$(filter c-examples/%.c,$^) $(FREERTOS_SOURCES) $(filter %.a,$^) -o $@

firmware-freertos: $(FREERTOS_OUT)/app.elf build/bin/tracekit
	cd $(<D) && $(call run-firmware,mps2) -serial file:uart.bin -kernel app.elf 2>counts.txt
	@cat $(<D)/counts.txt
	build/bin/tracekit summary $(<D)/uart.bin --symbols $<
	build/bin/tracekit locks --report $(<D)/uart.bin -o -
	build/bin/tracekit backtrace $(<D)/ram.bin --symbols $<
	build/bin/tracekit convert $(<D)/uart.bin --symbols $< -o $(<D)/uart.pftrace
	@echo "The capture is $(<D)/uart.bin, and the RAM dump $(<D)/ram.bin."
