#include "deltabold/inference/random_field.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"

namespace deltabold::inference {
namespace {

using Kind = RandomField::Kind;

TEST(RandomField, MatchesSpmForTAndF) {
  int compared = 0;
  for (const nlohmann::json& row :
       nlohmann::json::parse(std::ifstream(test::get_reference_path("spm/rft/p_values.json")))) {
    if (row["n"] != 1 || (row["stat"] != "T" && row["stat"] != "F")) continue;
    const RandomField field{row["stat"] == "T" ? Kind::t : Kind::f, row["df"][0], row["df"][1], row["resels"],
                            row["voxels"]};
    SCOPED_TRACE(row.dump());
    // The same closed forms in double precision.
    EXPECT_NEAR(field.compute_family_p(row["u"], row["k_resels"], row["c"]), row["P"], 1e-9);
    EXPECT_NEAR(field.compute_extent_p(row["u"], row["k_resels"]), row["p_extent"], 1e-9);
    ++compared;
  }
  EXPECT_GT(compared, 200);
}

TEST(RandomField, GivesAlphaAtSpmThresholds) {
  int compared = 0;
  for (const nlohmann::json& row :
       nlohmann::json::parse(std::ifstream(test::get_reference_path("spm/rft/thresholds.json")))) {
    if (row["n"] != 1 || (row["stat"] != "T" && row["stat"] != "F") || !row["u_rft"].is_number()) continue;
    const RandomField field{row["stat"] == "T" ? Kind::t : Kind::f, row["df"][0], row["df"][1], row["resels"],
                            row["voxels"]};
    SCOPED_TRACE(row.dump());
    // SPM's search stops at a step of 1e-6.
    EXPECT_NEAR(field.compute_family_p(row["u"]), row["alpha"], 1e-6);
    EXPECT_NEAR(-std::expm1(-field.compute_expected_clusters(row["u_rft"])), row["alpha"], 1e-6);

    ++compared;
  }
  EXPECT_GT(compared, 30);
}

TEST(RandomField, HotellingOfOneComponentIsFField) {
  const std::array<double, 4> hotelling = RandomField{Kind::hotelling, 1, 17}.compute_densities(14);
  const std::array<double, 4> f = RandomField{Kind::f, 1, 17}.compute_densities(14);
  for (std::size_t d = 0; d < 4; ++d) EXPECT_NEAR(hotelling[d] / f[d], 1, 1e-12);
}

TEST(RandomField, HotellingFieldConvergesToFFieldAtHighDf) {
  for (const double components : {2, 3, 6}) {  // both tend to the chi-squared field, as 1 / df
    const std::array<double, 4> hotelling =
        RandomField{Kind::hotelling, components, 1e6}.compute_densities(7);
    const std::array<double, 4> f = RandomField{Kind::f, components, 1e6}.compute_densities(7);
    for (std::size_t d = 0; d < 4; ++d) EXPECT_NEAR(hotelling[d] / f[d], 1, 1e-4);
  }
}

TEST(Resels, OfBoxAreItsIntrinsicVolumes) {
  const space::Mask box = space::make_full_mask({.shape = {9, 7, 5}});  // sides of 4, 2 and 1 FWHM
  const Resels resels = compute_mask_resels(box, {2, 3, 4});
  const Resels expected{1, 4 + 2 + 1, 8 + 4 + 2, 8};
  for (std::size_t d = 0; d < 4; ++d) EXPECT_NEAR(resels[d], expected[d], 1e-12);
}

}  // namespace
}  // namespace deltabold::inference
