#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

TEST(Limits, OversizedSimulationIsRejectedBeforeAnyFileIsWritten) {
  const Workspace workspace;
  const auto reject = [&](const std::string& config) {
    return workspace.expect_input_error(config, "simulate");
  };
  std::string groups;
  for (const char* name : {"a", "b", "c", "d", "e"})
    groups.append(name).append(": {count: 5000, type: q_learning}, ");
  EXPECT_THAT(reject("task: {name: bandit}\nagents: {" + groups + "}"),
              contains_substrings({"25000 agents", "20000"}));
  const std::string agents = "agents: {a: {count: 50, type: q_learning}}\n";
  EXPECT_THAT(reject(agents + "task: {name: bandit}\nbold: {voxel_mm: 1}"),
              contains_substrings({"limit of 200 GB"}));
  EXPECT_THAT(reject(agents + "task: {name: bandit, runs: 1, trials: 1000}\nbold: {tr: 0.1}"),
              contains_substrings({"limit of 32767"}));
}

TEST(Limits, ConfigSectionHasAtMostTenThousandEntries) {
  std::string config = "rois:\n";
  for (int index = 0; index <= 10'000; ++index) config += "  r" + std::to_string(index) + ": {mask: m.nii}\n";
  EXPECT_THAT(Workspace().expect_input_error(config),
              contains_substrings({"10001 entries are over the limit of 10000"}));
}

}  // namespace
}  // namespace deltabold::test
