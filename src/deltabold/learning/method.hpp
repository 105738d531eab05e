#pragma once

namespace deltabold::learning {

enum class Method { map, ml, hierarchical };

}  // namespace deltabold::learning
