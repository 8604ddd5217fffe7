// The release of poti whose interface poti.h has. MIT OR Apache-2.0.

#ifndef POTI_VERSION
#define POTI_VERSION "5.0"
#endif
