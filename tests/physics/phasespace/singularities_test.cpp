// Checks which singular limits the named cuts are known to remove, so that no search by sampling is needed.
#include "physics/phasespace/singularities.hpp"

#include <map>
#include <string>

#include "helpers.hpp"

namespace hemera::testing {
namespace {

std::size_t open_limits(const std::string& process, const std::map<std::string, double>& values) {
    const Subprocess subprocess = expand(process)[0];
    CutSettings settings;
    settings.values = values;
    const Cuts cuts(settings, standard_model(), {standard_model(), subprocess, 4});
    const Skeleton rooted(standard_model(), subprocess, DiagramSplit::at_first_leg);
    return unprotected_singularities(rooted, cuts, {.greatest = 13000, .is_fixed = false}, Widths::stable).size();
}

TEST(Singularities, OfALeptonPairAreRemovedByItsMassAlone) {
    EXPECT_EQ(open_limits("u u~ > e+ e- g g", {{"ptj", 30}, {"drjj", 0.4}, {"mmll", 66}}), 0);
    EXPECT_GT(open_limits("u u~ > e+ e- g g", {{"ptj", 30}, {"drjj", 0.4}}), 0);
    EXPECT_GT(open_limits("u u~ > e+ e- g g", {{"mmjj", 30}, {"mmll", 66}}), 0);
}

}  // namespace
}  // namespace hemera::testing
