#include "plan.h"

struct plan *_Atomic plan;
