# Adds up, from a GNU ld map, the flash that the library's sections take, and libgcc's.
function hex(text,    at, value) {
    for (at = 3; at <= length(text); at++)
        value = value * 16 + index("0123456789abcdef", substr(text, at, 1)) - 1
    return value
}
/^\.text/ { in_flash = 1 }
/^\.data/ { in_flash = 0 }
in_flash && /libtracekit\.a\(/ && $(NF - 1) ~ /^0x/ { library += hex($(NF - 1)) }
in_flash && /libgcc\.a\(/ && $(NF - 1) ~ /^0x/ { helpers += hex($(NF - 1)) }
END { printf "  flash with %s, bytes: %d, and %d of libgcc\n", what, library, helpers }
