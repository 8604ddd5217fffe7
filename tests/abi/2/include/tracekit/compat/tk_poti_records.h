// Part of poti.h: the functions that write a record, in their three forms. MIT OR Apache-2.0.

#ifndef TK_POTI_RECORDS_H
#define TK_POTI_RECORDS_H

#include "tk_poti_lines.h"

// With extra fields: `unique` is what poti_header_DeclareEvent returned, and `extra` texts follow.

#define TK_POTI_USER_RECORD(kind, ...)                             \
    do {                                                           \
        va_list extras;                                            \
        va_start(extras, extra);                                   \
        tk_poti_record(kind, unique, extra, &extras, __VA_ARGS__); \
        va_end(extras);                                            \
    } while (0)

static inline void poti_user_DefineContainerType(const int unique, const char *alias, const char *containerType,
                                                 const char *name, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineContainerType, alias, containerType, name);
}

static inline void poti_user_DefineVariableType(const int unique, const char *alias, const char *containerType,
                                                const char *name, const char *color, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineVariableType, alias, containerType, name, color);
}

static inline void poti_user_DefineStateType(const int unique, const char *alias, const char *containerType,
                                             const char *name, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineStateType, alias, containerType, name);
}

static inline void poti_user_DefineEventType(const int unique, const char *alias, const char *containerType,
                                             const char *name, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineEventType, alias, containerType, name);
}

static inline void poti_user_DefineLinkType(const int unique, const char *alias, const char *containerType,
                                            const char *startContainerType, const char *endContainerType,
                                            const char *name, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineLinkType, alias, containerType, startContainerType, endContainerType, name);
}

static inline void poti_user_DefineEntityValue(const int unique, const char *alias, const char *entityType,
                                               const char *name, const char *color, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DefineEntityValue, alias, entityType, name, color);
}

static inline void poti_user_CreateContainer(const int unique, double timestamp, const char *alias, const char *type,
                                             const char *container, const char *name, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_CreateContainer, timestamp, alias, container, type, name);
}

static inline void poti_user_DestroyContainer(const int unique, double timestamp, const char *type,
                                              const char *container, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_DestroyContainer, timestamp, type, container);
}

static inline void poti_user_SetVariable(const int unique, double timestamp, const char *container, const char *type,
                                         double value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_SetVariable, timestamp, container, type, value);
}

static inline void poti_user_AddVariable(const int unique, double timestamp, const char *container, const char *type,
                                         double value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_AddVariable, timestamp, container, type, value);
}

static inline void poti_user_SubVariable(const int unique, double timestamp, const char *container, const char *type,
                                         double value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_SubVariable, timestamp, container, type, value);
}

static inline void poti_user_SetState(const int unique, double timestamp, const char *container, const char *type,
                                      const char *value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_SetState, timestamp, container, type, value);
}

static inline void poti_user_PushState(const int unique, double timestamp, const char *container, const char *type,
                                       const char *value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_PushState, timestamp, container, type, value);
}

static inline void poti_user_PopState(const int unique, double timestamp, const char *container, const char *type,
                                      int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_PopState, timestamp, container, type);
}

static inline void poti_user_ResetState(const int unique, double timestamp, const char *container, const char *type,
                                        int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_ResetState, timestamp, container, type);
}

static inline void poti_user_StartLink(const int unique, double timestamp, const char *container, const char *type,
                                       const char *sourceContainer, const char *value, const char *key, int extra,
                                       ...)
{
    TK_POTI_USER_RECORD(PAJE_StartLink, timestamp, container, type, sourceContainer, value, key);
}

static inline void poti_user_EndLink(const int unique, double timestamp, const char *container, const char *type,
                                     const char *endContainer, const char *value, const char *key, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_EndLink, timestamp, container, type, endContainer, value, key);
}

static inline void poti_user_NewEvent(const int unique, double timestamp, const char *container, const char *type,
                                      const char *value, int extra, ...)
{
    TK_POTI_USER_RECORD(PAJE_NewEvent, timestamp, container, type, value);
}

#undef TK_POTI_USER_RECORD

// Without extra fields.

static inline void poti_DefineContainerType(const char *alias, const char *containerType, const char *name)
{
    poti_user_DefineContainerType(TK_POTI_PLAIN, alias, containerType, name, 0);
}

static inline void poti_DefineVariableType(const char *alias, const char *containerType, const char *name,
                                           const char *color)
{
    poti_user_DefineVariableType(TK_POTI_PLAIN, alias, containerType, name, color, 0);
}

static inline void poti_DefineStateType(const char *alias, const char *containerType, const char *name)
{
    poti_user_DefineStateType(TK_POTI_PLAIN, alias, containerType, name, 0);
}

static inline void poti_DefineEventType(const char *alias, const char *containerType, const char *name)
{
    poti_user_DefineEventType(TK_POTI_PLAIN, alias, containerType, name, 0);
}

static inline void poti_DefineLinkType(const char *alias, const char *containerType, const char *startContainerType,
                                       const char *endContainerType, const char *name)
{
    poti_user_DefineLinkType(TK_POTI_PLAIN, alias, containerType, startContainerType, endContainerType, name, 0);
}

static inline void poti_DefineEntityValue(const char *alias, const char *entityType, const char *name,
                                          const char *color)
{
    poti_user_DefineEntityValue(TK_POTI_PLAIN, alias, entityType, name, color, 0);
}

static inline void poti_CreateContainer(double timestamp, const char *alias, const char *type, const char *container,
                                        const char *name)
{
    poti_user_CreateContainer(TK_POTI_PLAIN, timestamp, alias, type, container, name, 0);
}

static inline void poti_DestroyContainer(double timestamp, const char *type, const char *container)
{
    poti_user_DestroyContainer(TK_POTI_PLAIN, timestamp, type, container, 0);
}

static inline void poti_SetVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_user_SetVariable(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

static inline void poti_AddVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_user_AddVariable(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

static inline void poti_SubVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_user_SubVariable(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

static inline void poti_SetState(double timestamp, const char *container, const char *type, const char *value)
{
    poti_user_SetState(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

static inline void poti_PushState(double timestamp, const char *container, const char *type, const char *value)
{
    poti_user_PushState(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

static inline void poti_PopState(double timestamp, const char *container, const char *type)
{
    poti_user_PopState(TK_POTI_PLAIN, timestamp, container, type, 0);
}

static inline void poti_ResetState(double timestamp, const char *container, const char *type)
{
    poti_user_ResetState(TK_POTI_PLAIN, timestamp, container, type, 0);
}

static inline void poti_StartLink(double timestamp, const char *container, const char *type,
                                  const char *sourceContainer, const char *value, const char *key)
{
    poti_user_StartLink(TK_POTI_PLAIN, timestamp, container, type, sourceContainer, value, key, 0);
}

static inline void poti_EndLink(double timestamp, const char *container, const char *type, const char *endContainer,
                                const char *value, const char *key)
{
    poti_user_EndLink(TK_POTI_PLAIN, timestamp, container, type, endContainer, value, key, 0);
}

static inline void poti_NewEvent(double timestamp, const char *container, const char *type, const char *value)
{
    poti_user_NewEvent(TK_POTI_PLAIN, timestamp, container, type, value, 0);
}

// Without aliases too.

static inline void poti_DContainerType(const char *containerType, const char *name)
{
    poti_DefineContainerType(NULL, containerType, name);
}

static inline void poti_DVariableType(const char *containerType, const char *name, const char *color)
{
    poti_DefineVariableType(NULL, containerType, name, color);
}

static inline void poti_DStateType(const char *containerType, const char *name)
{
    poti_DefineStateType(NULL, containerType, name);
}

static inline void poti_DEventType(const char *containerType, const char *name)
{
    poti_DefineEventType(NULL, containerType, name);
}

static inline void poti_DLinkType(const char *containerType, const char *startContainerType,
                                  const char *endContainerType, const char *name)
{
    poti_DefineLinkType(NULL, containerType, startContainerType, endContainerType, name);
}

static inline void poti_DEntityValue(const char *entityType, const char *name, const char *color)
{
    poti_DefineEntityValue(NULL, entityType, name, color);
}

static inline void poti_ECreateContainer(double timestamp, const char *type, const char *container, const char *name)
{
    poti_CreateContainer(timestamp, NULL, type, container, name);
}

static inline void poti_EDestroyContainer(double timestamp, const char *type, const char *container)
{
    poti_DestroyContainer(timestamp, type, container);
}

static inline void poti_ESetVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_SetVariable(timestamp, container, type, value);
}

static inline void poti_EAddVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_AddVariable(timestamp, container, type, value);
}

static inline void poti_ESubVariable(double timestamp, const char *container, const char *type, double value)
{
    poti_SubVariable(timestamp, container, type, value);
}

static inline void poti_ESetState(double timestamp, const char *container, const char *type, const char *value)
{
    poti_SetState(timestamp, container, type, value);
}

static inline void poti_EPushState(double timestamp, const char *container, const char *type, const char *value)
{
    poti_PushState(timestamp, container, type, value);
}

static inline void poti_EPopState(double timestamp, const char *container, const char *type)
{
    poti_PopState(timestamp, container, type);
}

static inline void poti_EResetState(double timestamp, const char *container, const char *type)
{
    poti_ResetState(timestamp, container, type);
}

static inline void poti_EStartLink(double timestamp, const char *container, const char *type,
                                   const char *sourceContainer, const char *value, const char *key)
{
    poti_StartLink(timestamp, container, type, sourceContainer, value, key);
}

static inline void poti_EEndLink(double timestamp, const char *container, const char *type, const char *endContainer,
                                 const char *value, const char *key)
{
    poti_EndLink(timestamp, container, type, endContainer, value, key);
}

#endif
