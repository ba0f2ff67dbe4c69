#pragma once

// The whole public API.

#include "strop/compile.h"
#include "strop/dtype.h"
#include "strop/error.h"
#include "strop/model.h"
#include "strop/session.h"
#include "strop/tracer.h"
