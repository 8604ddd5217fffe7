/* Writes the scene that its argument names through poti.h, with the help of library.cpp. */
#include <assert.h>
#include <poti.h>
#include <pthread.h>

void work_in_library(const char *container);
void record_in_library(void);

static void everything(void)
{
    extern FILE *paje_file;
    int marked, sized;
    assert(poti_init() && paje_file == stdout);
    poti_header();
    printf("# printed\n");
    poti_comment("%d lines\nof comment", 2);
    marked = poti_header_DeclareEvent(PAJE_PushState, 2, "Mark string", "Note string");
    sized = poti_header_DeclareEvent(PAJE_StartLink, 2, "Size int", "Tag int");
    poti_DefineContainerType("P", "0", "A process");
    poti_DefineStateType("S", "P", "State");
    poti_DefineEventType("E", "P", "Event");
    poti_DefineVariableType("V", "P", "Load", "1 0 0");
    poti_DefineLinkType("L", "0", "P", "P", "Link");
    poti_DefineEntityValue("r", "S", "running", "0 1 0");
    poti_CreateContainer(100, "p", "P", "0", "first one");
    poti_CreateContainer(100, "q #2", "P", "0", "second");
    poti_SetState(101, "p", "S", "r");
    poti_user_PushState(marked, 102, "p", "S", "it's \"so\"\n", 2, "a b", "\"c d\"");
    poti_PopState(103, "p", "S");
    poti_ResetState(104, "p", "S");
    poti_NewEvent(105, "\"q #2\"", "E", "");
    poti_SetVariable(105, "p", "V", 1e-9);
    poti_AddVariable(106, "p", "V", 3);
    poti_SubVariable(107, "p", "V", 0.5);
    poti_user_StartLink(sized, 107, "0", "L", "p", "message", "key-1", 1, "64 7");
    poti_EndLink(108, "0", "L", "q #2", "message", "key-1");
    poti_DestroyContainer(109, "P", "p");
    poti_DestroyContainer(109, "P", "q #2");
    poti_close();
}

/* Two traces in turn. The second has no header, and aliases are on though it gives none. */
static void unaliased(void)
{
    int round;
    assert(!poti_init_filename("missing/trace.paje"));
    poti_PopState(0, "nowhere", "S");
    for (round = 0; round < 2; round++) {
        assert(poti_init_custom(round ? "1.paje" : "0.paje", false, false, false, round == 1, round == 1));
        if (round == 0)
            poti_header();
        poti_DContainerType("0", "A process");
        poti_DStateType("A process", "S");
        poti_DEntityValue("S", "busy", "0 0 1");
        poti_ECreateContainer(5, "A process", "0", "p 1");
        poti_EPushState(6, "p 1", "S", "busy");
        poti_EPopState(7, "p 1", "S");
        poti_EDestroyContainer(8, "A process", "p 1");
        poti_close();
    }
    poti_close();
}

static void *work(void *container)
{
    work_in_library((const char *)container);
    return NULL;
}

static void threads(void)
{
    static char names[4][2] = {"a", "b", "c", "d"};
    pthread_t workers[4];
    int i;
    poti_init_filename("0.paje");
    poti_header();
    poti_DefineContainerType("T", "0", "T");
    poti_DefineStateType("S", "T", "S");
    for (i = 0; i < 4; i++) {
        poti_CreateContainer(10, names[i], "T", "0", names[i]);
        pthread_create(&workers[i], NULL, work, names[i]);
    }
    for (i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
    poti_close();
}

#include <rastro.h>

static void both(void)
{
    rst_init(0, 0);
    rst_event(1);
    record_in_library();
    rst_finalize();
    poti_init_filename("/dev/full");
    poti_header();
    poti_close();
}

int main(int argc, char **argv)
{
    assert(argc == 2);
#define SCENE(name) if (strcmp(argv[1], #name) == 0) name()
    SCENE(everything);
    SCENE(unaliased);
    SCENE(threads);
    SCENE(both);
    return 0;
}
