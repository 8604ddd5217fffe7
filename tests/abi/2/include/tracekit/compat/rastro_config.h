// The clocks that librastro's build found. tracekit's targets have both. MIT OR Apache-2.0.

#ifndef HAVE_CLOCKGETTIME
#define HAVE_CLOCKGETTIME 1
#endif

#ifndef HAVE_GETTIMEOFDAY
#define HAVE_GETTIMEOFDAY 1
#endif
