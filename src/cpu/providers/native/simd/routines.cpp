#include "cpu/providers/native/simd/entry_points.h"

namespace strop::cpu::native::HWY_NAMESPACE {

extern const Routines kRoutines = {
    .lanes = kLanes,
    .registers = kRegisters,
    .spin_floats = spin_floats,
    .spin_int8 = spin_int8,
};

}  // namespace strop::cpu::native::HWY_NAMESPACE
