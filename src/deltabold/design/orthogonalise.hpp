#pragma once

#include <Eigen/Core>

namespace deltabold::design {

/// Serial Gram-Schmidt without rescaling. A column that the earlier ones explain becomes exactly
/// 0 and keeps its index; SPM can move the next column into it, under the wrong name.
void orthogonalise_columns(Eigen::Ref<Eigen::MatrixXd> columns);

}  // namespace deltabold::design
