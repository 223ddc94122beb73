#include "jobs/fit/bin_likelihood.hpp"

#include <algorithm>

#include "jit/ir/derivative.hpp"
#include "jit/ir/layout.hpp"

namespace hemera {

namespace {

/// What one template adds to a bin.
struct Source {
    /// The number of simulated events, or 0 if the content is exact.
    Real simulated;
    /// The number of expected events that each of them stands for.
    Real weight;
};

struct BinModel {
    Scaled events;
    std::vector<Source> sources{};
    /// The expected events that have no statistical error.
    Real exact = 0;
};

BinModel model_of_bin(const SampleModel& model, const Binning& binning, Scope& scope, const BinRow<Real>& row) {
    Bin bin{{}, binning.points};
    for (std::size_t axis = 0; axis < model.axes.size(); ++axis)
        bin.sides[model.axes[axis]] = {row.edges[2 * axis], row.edges[2 * axis + 1]};
    const Real total = model.is_extended ? model.expected(scope) : row.total;
    BinModel found{Scaled{total} * model.density->share_in(scope, bin)};
    found.exact = found.events.value();
    for (auto fluctuation = row.fluctuations.begin();
         const auto& [share, worth] : model.density->simulated_in(scope, bin)) {
        const Real events = select(worth > 0, total * share, 0);
        const Real simulated = worth * *fluctuation++;
        found.sources.push_back({simulated, select(simulated > 0, events / worth, 0)});
        found.exact -= events;
    }
    return found;
}

Real log_of_one_plus(Real x) {
    const Real series = x * (1 - x * (0.5 - x * (1.0 / 3 - 0.25 * x)));
    return select(abs(x) < 1e-3, series, log(1 + x));
}

/// With m_j simulated events of the weight a_j, the best factors are 1 / (1 + t a_j), where t solves
///
///     (1 - t) (exact + sum_j m_j a_j / (1 + t a_j)) = n.
///
/// The root must leave all factors positive, which brackets it. If no term is negative, the left side is convex and
/// falls, and the root of each of its terms alone lies below t. So Newton's method from the greatest of those roots
/// rises steadily to t. Otherwise it starts at 0, and a step that leaves the bracket goes half of the way to its end.
Real barlow_beeston_root(const BinModel& bin, Real count) {
    constexpr int newton_steps = 20;
    constexpr double far = 1e100;
    const Real tiny = 1e-12 * abs(bin.events.value());
    const Mask is_empty = equal(count, 0);
    Real t = select(bin.exact > tiny, 1 - count / bin.exact, -far);
    Real low = -far;
    Real high = 1;
    Real sum_at_one = bin.exact;
    Mask has_negative = bin.exact < -tiny;
    for (const auto& [simulated, weight] : bin.sources) {
        const Real events = simulated * weight;
        const Real excess = events - count;
        t = max(select(events > 0, excess / (events + count * weight), -far), t);
        low = max(select(weight > 0, -1 / weight, -far), low);
        high = min(select(weight < 0, -1 / weight, 1), high);
        sum_at_one += events / (1 + weight);
        has_negative = has_negative || weight < 0;
    }
    // In an empty bin t is 1, unless negative terms would then take the expectation below 0. It ends at 0 in that case.
    const Mask is_one = is_empty && high >= 1 && sum_at_one >= -tiny;
    t = select(has_negative, 0, t);
    Real step = 0;
    for (int i = 0; i < newton_steps; ++i) {
        Real sum = bin.exact;
        Real fall = 0;
        for (const auto& [simulated, weight] : bin.sources) {
            const Real shrunk = weight / (1 + t * weight);
            sum += simulated * shrunk;
            fall += simulated * square(shrunk);
        }
        const Real rest = select(is_empty, 1, 1 - t);
        const Real excess = rest * sum - count;
        low = select(excess > 0, t, low);
        high = select(excess < 0, t, high);
        const Real own_fall = select(is_empty, 0, max(sum, 0));
        step = excess / (own_fall + rest * fall);
        step = select(t + step > high, (high - t) / 2, select(t + step < low, (low - t) / 2, step));
        t += step;
    }
    const Mask has_settled = abs(step) <= 1e-7 * (1 + abs(t));
    return select(is_one, 1, select(has_settled, t, NAN));
}

/// This form of the half deviance is stationary in t, so t counts as a constant in its derivatives.
Real half_deviance_with_sources(const BinModel& bin, Real count) {
    const Real t = jit::with_derivatives(barlow_beeston_root(bin, count), {});
    Real sum = select(equal(count, 0), 0, count * log_of_one_plus(-t));
    sum += t * bin.exact;
    for (const auto& [simulated, weight] : bin.sources) sum += simulated * log_of_one_plus(t * weight);
    return sum;
}

}  // namespace

BinTerm bin_term(const SampleModel& model, const Binning& binning, Scope& scope, const BinRow<Real>& row) {
    const BinModel bin = model_of_bin(model, binning, scope, row);
    const Real events = bin.events.value();
    const Real log_ratio =
        Scaled{bin.events.factor / select(equal(row.count, 0), 1, abs(row.count)), bin.events.exponent}.log_value();
    const Real of_count = select(equal(row.count, 0), 0, row.count * log_ratio);
    const Real term =
        bin.sources.empty() ? of_count + (row.count - events) : -half_deviance_with_sources(bin, row.count);
    // An empty bin would otherwise reward an expectation that is negative.
    const Real checked = select(events >= 0 && (bin.events.factor > 0 || equal(row.count, 0)), term, NAN);
    return {checked, select(row.variance > 0, sqrt(row.variance) * log_ratio, 0)};
}

namespace {

struct ExpectationColumns : Layout {
    explicit ExpectationColumns(const SampleModel& model)
        : edges(columns(Reals(2 * model.axes.size()))),
          shared(columns(Reals(model.varies.size()))),
          worths(columns(Reals(model.uncertain_templates))),
          factors(columns(Reals(model.uncertain_templates))) {}

    Columns<Reals> edges;
    Columns<Reals> shared;
    Columns<Reals> worths;
    Columns<Reals> factors;
    Column count = column();
    Column total = column();
    Column adjusted_events = column();
    Column events = column();
    Column variance = column();
};

}  // namespace

BinExpectations::BinExpectations(const SampleModel& model, const Binning& binning) : model_(model) {
    const ExpectationColumns columns(model);
    program_ = load_in_turn(model.host, jit::trace([&] {
                                Scope scope = model.scope(columns.shared.read(), Reals(model.columns.size()));
                                const BinRow<Real> row{columns.edges.read(), columns.count.read(), 0,
                                                       columns.total.read(), Reals(model.uncertain_templates, 1)};
                                const BinModel bin = model_of_bin(model, binning, scope, row);
                                Real variance = 0;
                                Real adjusted = bin.exact;
                                const Real t = bin.sources.empty() ? 0 : barlow_beeston_root(bin, row.count);
                                for (std::size_t i = 0; const auto& [simulated, weight] : bin.sources) {
                                    const Real factor = 1 / (1 + t * weight);
                                    columns.worths[i].write(simulated);
                                    columns.factors[i++].write(factor);
                                    adjusted += factor * simulated * weight;
                                    variance += simulated * square(weight);
                                }
                                columns.events.write(bin.events.value());
                                columns.variance.write(variance);
                                columns.adjusted_events.write(adjusted);
                            }));
}

std::vector<BinExpectations::InBin> BinExpectations::at(const Numbers& parameters, const BinRows& rows) const {
    constexpr std::size_t bins_at_once = 512;
    const ExpectationColumns columns(model_);
    const Numbers shared = model_.shared_values(parameters);
    std::vector<InBin> found;
    Batch batch;
    while (found.size() < rows.size()) {
        batch.reshape(columns.size(), std::min(bins_at_once, rows.size() - found.size()));
        for (std::size_t k = 0; k < shared.size(); ++k) std::fill_n(batch[columns.shared[k]], batch.size(), shared[k]);
        for (std::size_t i = 0; const BinRow<double>& row : std::span(rows).subspan(found.size(), batch.size())) {
            for (std::size_t k = 0; k < row.edges.size(); ++k) batch[columns.edges[k]][i] = row.edges[k];
            batch[columns.count][i] = row.count;
            batch[columns.total][i++] = row.total;
        }
        program_->run(batch, {});
        for (std::size_t i = 0; i < batch.size(); ++i) {
            InBin& bin = found.emplace_back(
                InBin{batch[columns.events][i], batch[columns.variance][i], {}, {}, batch[columns.adjusted_events][i]});
            for (std::size_t k = 0; k < columns.worths.size(); ++k) {
                bin.worths.push_back(batch[columns.worths[k]][i]);
                bin.factors.push_back(batch[columns.factors[k]][i]);
            }
        }
    }
    return found;
}

}  // namespace hemera
