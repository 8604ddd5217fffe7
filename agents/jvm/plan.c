#include "plan.h"

struct plan *plan;
