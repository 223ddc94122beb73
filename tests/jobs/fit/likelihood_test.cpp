#include "jobs/fit/likelihood.hpp"

#include <numeric>
#include <random>

#include "helpers.hpp"

namespace hemera::testing {
namespace {

TEST(ExactSum, DependsOnNoOrderOrGrouping) {
    std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    std::vector terms{-1e-3, 5e-324};
    for (int exponent = -1000; exponent < 1000; exponent += 7) {
        const double term = std::ldexp(static_cast<double>(engine() >> 11), exponent - 40);
        terms.insert(terms.end(), {term, -term});
    }
    std::ranges::shuffle(terms, engine);
    std::array<ExactSum, 3> parts;
    for (const double term : terms) parts.at(engine() % 3) += term;
    EXPECT_EQ(((parts[0] += parts[1]) += parts[2]).value(), -1e-3);
    EXPECT_TRUE(std::isnan((parts[0] += NAN).value()));
}

/// Compares the traced gradient with finite differences, on a card that has a sample for each kind of density.
void expect_gradients_of_finite_differences(const std::vector<Override>& overrides) {
    const FitCard card(HEMERA_SOURCE_DIR "/tests/jobs/fit/every_density.toml", overrides);
    const std::unique_ptr<Device> device = make_interpreter_device();
    Dispatcher dispatcher(1, {device.get()});
    Ranks alone;
    Numbers start;
    for (const FitParameter& parameter : card.parameters) start.push_back(parameter.value);
    for (const SampleCard& sample : card.samples) {
        const std::unique_ptr<TableReader> table = open_table(sample.file.value_or(""));
        std::deque<SampleModel> models;
        std::vector<SampleData> data;
        data.emplace_back(models.emplace_back(card, sample, table.get(), *device), *table, 0, 1);
        Likelihood likelihood(models, data, card.parameters, dispatcher, alone);
        const Numbers gradient = likelihood.at({start})[0].gradient;
        for (std::size_t i = 0; i < start.size(); ++i) {
            constexpr double step = 1e-5;
            std::vector points{start, start};
            points[0][i] += step;
            points[1][i] -= step;
            const auto sides = likelihood.at(points);
            const double expected = (sides[0].value - sides[1].value) / (2 * step);
            EXPECT_NEAR(gradient[i], expected, 1e-6 * (1 + std::abs(expected)))
                << sample.name << " by " << card.parameters[i].name;
            EXPECT_EQ(gradient[i] != 0, models[0].uses_parameter[i] || card.parameters[i].constraint) << sample.name;
        }
    }
}

TEST(Likelihood, HasTheGradientOfFiniteDifferencesForEveryDensity) {
    expect_gradients_of_finite_differences({});
}

TEST(Likelihood, HasThatGradientOnSidebands) {
    expect_gradients_of_finite_differences({{"select", "x < 1.4 or 2.2 < x < 2.2001 or x > 2.3", "--set", true}});
}

TEST(Likelihood, HasThatGradientFarInTheTails) {
    expect_gradients_of_finite_differences(
        {{"densities.gaussian.mean", "m + 50", "--set", true},
         {"densities.left_tail.mean", "m + 50", "--set", true},
         {"densities.far_gaussian.mean", "m + 50.01", "--set", true},
         {"densities.fractions.of", R"(["gaussian", "far_gaussian", "far_gaussian"])", "--set"}});
}

}  // namespace
}  // namespace hemera::testing
