#pragma once

#include <limits>

namespace deltabold {

/// A missing number, written "n/a" in tables. Test for it with std::isnan.
inline constexpr double not_available = std::numeric_limits<double>::quiet_NaN();

}  // namespace deltabold
