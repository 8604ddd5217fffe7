/* Names addresses from a linker map:  lookup MAP HEX_ADDRESS... */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracekit.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s MAP HEX_ADDRESS...\n", argv[0]);
        return 2;
    }
    tk_symbols *symbols;
    tk_error error;
    if (tk_symbols_open_file(argv[1], NULL, &symbols, &error) != TK_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int i = 2; i < argc; i++) {
        uint64_t address = strtoull(argv[i], NULL, 16);
        tk_symbol symbol;
        if (tk_symbols_lookup(symbols, address, &symbol) == TK_OK) /* also safe in a signal handler */
            printf("0x%" PRIx64 "  %s+%" PRIu64 "  (%" PRIu64 " bytes, %s)\n", address, symbol.name,
                   address - symbol.start, symbol.size, symbol.object);
        else
            printf("0x%" PRIx64 "  no symbol\n", address);
    }
    tk_symbols_close(symbols);
    return 0;
}
