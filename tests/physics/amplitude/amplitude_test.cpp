// Tests the tree amplitudes against closed forms and symmetries. test_madgraph_amplitudes.py compares with MadGraph.
#include <cfenv>
#include <cmath>

#include "helpers.hpp"
#include "jobs/evaluate/invariance.hpp"
#include "jobs/evaluate/test_points.hpp"
#include "physics/amplitude/tree_matrix_element.hpp"

namespace hemera::testing {
namespace {

RecursionPlan plan_of(const std::string& process) {
    return {Skeleton(standard_model(), expand(process).at(0)), SuppressedFlows::merged};
}

TEST(ColourBasis, IsMinimal) {
    EXPECT_EQ(plan_of("g g > g g g g").basis.size(), 24);  // A basis for n gluons has (n - 2)! elements.
    EXPECT_EQ(plan_of("g g > t t~ g").basis.size(), 6);
    EXPECT_EQ(plan_of("u u~ > d d~").basis.size(), 1);
}

TEST(ColourBasis, HasTheTextbookOverlaps) {
    const auto gram = plan_of("g g > t t~").basis.gram_matrix();
    EXPECT_NEAR(gram[0][0], 16.0 / 3, 1e-13);
    EXPECT_NEAR(gram[0][1], -2.0 / 3, 1e-13);
}

TEST(Amplitude, OfFourGluonsHasItsClosedFormOnEveryDevice) {
    const Subprocess subprocess = expand("g g > g g")[0];
    const AmplitudeColumns columns = AmplitudeColumns::alone(4);
    const TreeMatrixElement amplitude(standard_model(), subprocess, {});
    for (const auto& device : all_devices()) {
        Batch batch = test_points(standard_model(), subprocess, 11, 1, *device);
        std::fill_n(batch[columns.alpha_s], batch.size(), 0.2);
        device->load_one(amplitude.kernel(columns, 0))->run(batch, {});
        for (std::size_t point = 0; point < batch.size(); ++point) {
            const auto p = [&](std::size_t leg) { return momentum_in(batch, columns.momenta, leg, point); };
            const double s = 2 * p(0).dot(p(1));
            const double t = -2 * p(0).dot(p(2));
            const double u = -s - t;
            const double expected =
                std::pow(0.8 * M_PI, 2) * 2.25 * (3 - t * u / (s * s) - s * u / (t * t) - s * t / (u * u));
            EXPECT_NEAR(batch[columns.result][point] / expected, 1, 1e-11) << device->description();
        }
    }
}

TEST(Amplitude, ShortCutsForBeamsAndMirroredHelicitiesChangeNothing) {
    const auto device = make_interpreter_device();

    for (const auto& [start, rest] : std::vector<std::pair<std::string, std::string>>{
             {"g g > t", "t~ g"}, {"u u > u", "u g"}, {"b g > b", "h"}, {"e+ e- > ta+", "ta- a"}, {"z w+ > t", "b~"}}) {
        const auto value = [&](const char* polarisation, bool along_z) {
            const Subprocess subprocess = expand(fmt::format("{}{} {}", start, polarisation, rest))[0];
            const AmplitudeColumns columns = AmplitudeColumns::alone(subprocess.legs().size());
            Batch batch = test_points(standard_model(), subprocess, 1, 1, *device);
            const TreeMatrixElement amplitude(standard_model(), subprocess, {.has_beams_along_z = along_z});
            device->load_one(amplitude.kernel(columns))->run(batch, {});
            return batch[columns.result][0] * subprocess.symmetry_factor();
        };
        const double both = value("{L}", false) + value("{R}", false);
        EXPECT_NEAR(value("", true) / both, 1, 1e-12) << start;
    }
}

TEST(Amplitude, RunsAlphaSInInterferingOrders) {
    Reporter silent;
    const Model changed({.parameters = {{"aS", {0.2}}}}, silent);
    const Subprocess subprocess = expand("u u > u u g QED=2")[0];
    const AmplitudeColumns columns = AmplitudeColumns::alone(5);
    const auto device = make_interpreter_device();
    Batch direct = test_points(changed, subprocess, 3, 1, *device);
    Batch rescaled = direct;
    device->load_one(TreeMatrixElement(changed, subprocess, {}).kernel(columns))->run(direct, {});
    device->load_one(TreeMatrixElement(standard_model(), subprocess, {}).kernel(columns, 0))->run(rescaled, {});
    for (std::size_t i = 0; i < 3; ++i) EXPECT_NEAR(rescaled[columns.result][i] / direct[columns.result][i], 1, 1e-13);
}

TEST(Amplitude, RaisesNoFloatingPointFaultAlongTheBeamOrAtRest) {
    const Subprocess subprocess = expand("g g > t t~ z")[0];
    const AmplitudeColumns columns = AmplitudeColumns::alone(5);
    const double top = std::hypot(173, 100);
    const double beam = top + 91.188 / 2;
    const std::vector<FourVector<double>> momenta{
        {beam, 0, 0, beam}, {beam, 0, 0, -beam}, {top, 0, 0, 100}, {top, 0, 0, -100}, {91.188, 0, 0, 0}};
    for (const auto& device : all_devices()) {
        const auto program = device->load_one(TreeMatrixElement(standard_model(), subprocess, {}).kernel(columns, 0));
        Batch batch(columns.in_use.size(), 1);
        batch[columns.alpha_s][0] = 0.118;
        for (std::size_t leg = 0; leg < 5; ++leg) set_momentum_in(batch, columns.momenta, leg, 0, momenta[leg]);
        std::feclearexcept(FE_ALL_EXCEPT);
        program->run(batch, {});
        EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0) << device->description();
        EXPECT_GT(batch[columns.result][0], 0);
    }
}

TEST(Amplitude, KeepsItsCodeWhenAMassChanges) {
    Reporter silent;
    const auto routines = [&](double mass) {
        const Model model({.parameters = {{"MT", {mass}}}}, silent);
        return TreeMatrixElement(model, expand("g g > t t~ h")[0], {Widths::all})
            .kernel(AmplitudeColumns::alone(5))
            .routines;
    };
    EXPECT_EQ(routines(173), routines(168.4));
}

TEST(Amplitude, IsGaugeAndLorentzInvariant) {
    const auto device = make_interpreter_device();
    for (const char* process :
         {"u u~ > w+ w- a g", "g g > t t~ g, t > b w+ a", "w+ w- > a a z", "t > b u d~ g", "u u > u u g QED=2"}) {
        const Invariance result = check_invariance(standard_model(), expand(process)[0], 2, 1, *device);
        EXPECT_LT(result.lorentz, 1e-9) << process;
        EXPECT_LT(result.gauge.value_or(1), 1e-9) << process;
    }
    EXPECT_FALSE(check_invariance(standard_model(), expand("g g > t t~ $$ g")[0], 2, 1, *device).holds());
}

}  // namespace
}  // namespace hemera::testing
