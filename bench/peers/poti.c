/* The lines of c/paje.c, by poti:  poti OUT LINES */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <poti.h>

int main(int argc, char **argv)
{
    static const char *const aliases[] = {"$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8"};
    if (argc != 3)
        return 2;
    poti_init_custom(argv[1], false, false, true, true, false);
    for (long line = 0, lines = atol(argv[2]); line < lines; line += 2) {
        const char *on = aliases[line / 2 % 8];
        poti_PushState((double)line * 1237e-9, on, "$2", aliases[line / 16 % 8]);
        poti_PopState((double)(line + 1) * 1237e-9, on, "$2");
    }
    poti_close();
    return 0;
}
