/* Round-trips data through zlib, in memory and in a file. */
#include "../../c/check.h"
#include "zlib.h"

int main(void)
{
    static const char message[] = "hello, hello, hello";
    Bytef packed[64];
    char unpacked[64] = "";
    uLongf packed_size = sizeof packed, size = sizeof unpacked;
    CHECK(compress2(packed, &packed_size, (const Bytef *)message, sizeof message, 9) == Z_OK);
    CHECK(uncompress((Bytef *)unpacked, &size, packed, packed_size) == Z_OK && strcmp(unpacked, message) == 0);
    CHECK(uncompress((Bytef *)unpacked, &size, (const Bytef *)"junk", 4) == Z_DATA_ERROR);
    CHECK(crc32(0, (const Bytef *)"123456789", 9) == 0xcbf43926);

    gzFile file = gzopen("note.gz", "wb");
    CHECK(gzprintf(file, "%d lines\n", 12) == 9 && gzclose(file) == Z_OK);
    file = gzopen("note.gz", "rb");
    CHECK(strcmp(gzgets(file, unpacked, sizeof unpacked), "12 lines\n") == 0 && gzclose(file) == Z_OK);
    return 0;
}
