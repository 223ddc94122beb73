#include <cmath>
#include <numbers>
#include <random>

#include "helpers.hpp"
#include "numerics/flow/conditionals.hpp"
#include "numerics/flow/flow_fit.hpp"
#include "numerics/flow/regression.hpp"

namespace hemera {
namespace {

/// A flow of two variables: x falls from zero, and y is a mixture of a peak that depends on x and a uniform density.
class ToyFlow {
  public:
    static constexpr std::size_t points = 20000;
    static constexpr double greatest = 30;

    ToyFlow() {
        sample_ = device_->load_one(jit::trace([&] {
            FlowTracer flow(places(), randoms_.read());
            density_.write(trace(flow));
        }));
        replay_ = device_->load_one(jit::trace([&] {
            Layout statistics(layout_.size());
            FlowTracer flow(places(), statistics);
            density_.write(trace(flow));
            shape = flow.shape();
            batch_.reshape(statistics.size(), points);
        }));
    }

    /// Draws points, and gives their weights for the density exp(-x) times a unit Gaussian of y around 3 + x.
    std::vector<double> weights(std::span<const double> parameters) {
        std::uniform_real_distribution<double> uniform(1e-9, 1 - 1e-9);
        for (std::size_t k = 0; k < randoms_.size(); ++k)
            std::generate_n(batch_[randoms_[k]], points, [&] { return uniform(engine_); });
        run(*sample_, parameters);
        std::vector<double> all;
        for (std::size_t i = 0; i < points; ++i) {
            const double x = batch_[variables_[0]][i];
            const double gaussian = std::exp(-std::pow(batch_[variables_[1]][i] - 3 - x, 2) / 2);
            all.push_back(std::exp(-x) * gaussian / std::sqrt(2 * std::numbers::pi) / batch_[density_][i]);
        }
        return all;
    }
    const Batch& replay(std::span<const double> parameters) { return run(*replay_, parameters); }
    std::vector<double> densities() const { return {batch_[density_], batch_[density_] + points}; }

    FlowShape shape;

  private:
    FlowTracer::Places places() const { return {{table_start_.read()}, 0, variables_[0]}; }

    static Real trace(FlowTracer& flow) {
        const LearnedFall fall(flow, 0.3, {}, greatest);
        const Real x = flow.settle([&] { return fall.sample(); });
        const LearnedPeak peak(flow, {.centre = 0, .width = 3}, {x}, {-greatest, greatest});
        FlowTracer::Choice choice(flow, {1, 1}, {{{{0, 1}}}, {{{1, 1}}}});
        const Real y = flow.settle([&] {
            const Real option = choice.sample();
            const Real anywhere = greatest * (2 * flow.uniform() - 1);
            return select(option > 0, anywhere, peak.sample());
        });
        const Real density = fall.density(x) * choice.mix({peak.density(y), 0.5 / greatest});
        fall.observe(x, 1);
        peak.observe(y, choice.share(0));
        return density;
    }

    const Batch& run(const Program& program, std::span<const double> parameters) {
        table_.resize(shape.entries);
        shape.fill(table_, parameters);
        batch_.table = table_;
        std::fill_n(batch_[table_start_], points, 0);
        program.run(batch_, {});
        return batch_;
    }

    Layout layout_;
    Column table_start_ = layout_.column();
    Column density_ = layout_.column();
    Columns<Reals> randoms_ = layout_.columns(Reals(4));
    ColumnRange variables_ = layout_.range(2);
    std::unique_ptr<Device> device_ = make_cpu_device();
    std::shared_ptr<const Program> sample_;
    std::shared_ptr<const Program> replay_;
    std::vector<double> table_;
    Batch batch_;
    std::mt19937_64 engine_{1};  // NOLINT(bugprone-random-generator-seed): the test is to be repeatable.
};

/// Checks that the weights integrate to 1, and returns their relative variance.
double checked_variance(const std::vector<double>& weights) {
    const auto count = static_cast<double>(weights.size());
    const double mean = sum_of_products(weights, std::vector<double>(weights.size(), 1 / count).data());
    const double variance = sum_of_products(weights, weights.data()) / count - mean * mean;
    EXPECT_NEAR(mean, 1, 4 * std::sqrt(variance / count));
    return variance;
}

TEST(Flow, StaysNormalisedWhileItLearnsACorrelatedDensity) {
    ToyFlow flow;
    std::vector<double> parameters = flow.shape.initial;
    EXPECT_GT(checked_variance(flow.weights(parameters)), 10);
    for (int lesson = 0; lesson < 6; ++lesson) {
        std::vector<double> weights = flow.weights(parameters);
        const double variance = checked_variance(weights);
        for (double& weight : weights) weight /= 1 + variance;
        parameters = fit_flow(flow.shape, weights, {parameters, 0},
                              [&](std::span<const double> tried) -> const Batch& { return flow.replay(tried); });
    }
    EXPECT_LT(checked_variance(flow.weights(parameters)), 0.15);
    EXPECT_NEAR(parameters[flow.shape.linears[1].first_parameter + 1], 1, 0.05);

    const std::vector<double> sampled = flow.densities();
    flow.replay(parameters);
    const std::vector<double> replayed = flow.densities();
    for (std::size_t i = 0; i < sampled.size(); ++i) ASSERT_NEAR(replayed[i], sampled[i], 1e-12 * sampled[i]);
}

TEST(Regression, FindsAPlaneAndKeepsWhatThePointsLeaveOpen) {
    const std::vector<double> a{0, 1, 2, 3, 0, 1};
    const std::vector<double> b{5, 5, 7, 4, 6, 9};
    const std::vector<double> constant(a.size(), 2);
    const std::vector<double> earlier{0, 0, 0, 4};
    std::vector<double> residuals(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) residuals[i] = 1 + 2 * a[i] - 3 * b[i];
    const auto fitted = [&](double memory) {
        std::vector<double> coefficients = earlier;
        const std::vector<double> weights{1, 2, 1, 3, 1, 1};
        Regression({a.data(), b.data(), constant.data()}, weights, {.memory = memory, .ridge = 1e-6})
            .improve(coefficients, earlier, residuals.data());
        return coefficients;
    };
    const std::vector<double> plane{1, 2, -3, 4};
    for (std::size_t k = 0; k < plane.size(); ++k) {
        EXPECT_NEAR(fitted(0)[k], plane[k], 1e-4);
        EXPECT_NEAR(fitted(1)[k], (plane[k] + earlier[k]) / 2, 1e-4);
    }
}

}  // namespace
}  // namespace hemera
