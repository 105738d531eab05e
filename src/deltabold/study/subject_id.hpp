#pragma once

#include <string>

namespace deltabold {

/// Identifies a subject: a participant or, if sessions are analysed separately, one of their sessions.
struct SubjectId {
  /// "sub-01".
  std::string participant_id;
  /// "sub-01" or "sub-01_ses-a".
  std::string name;
  bool is_selected = true;
};

}  // namespace deltabold
