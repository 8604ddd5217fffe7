// librastro's interface, over tracekit's encoder and reader. Link with -ltracekit. MIT OR Apache-2.0.
// The manual's page is docs/librastro-and-poti.md.

#ifndef TK_COMPAT_RASTRO_H
#define TK_COMPAT_RASTRO_H

// A program's own warning flags should not apply to a library's code.
#ifndef TK_COMPAT_WARNINGS
#pragma GCC system_header
#endif

// Programs count on rastro.h to include all of these.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <unistd.h>

#include "rastro_config.h"
#include "tk_rastro_generate.h"
#include "tk_rastro_merge.h"
#include "tk_rastro_write.h"

#endif
