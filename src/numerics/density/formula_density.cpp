// The density that a card gives as a formula, which is normalised numerically.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// A formula of up to three observables, divided by its integral. The integral comes from a composite Gauss-Legendre
/// rule with fixed nodes, since an adaptive rule would make the likelihood jump as the parameters change.
class FormulaDensity : public Density {
  public:
    FormulaDensity(const Entry& table, DensityReader& reader)
        : Density(table, {"of", "formula", "points", "peak"}),
          formula_(reader.expression(table.required("formula").formula())) {
        for (const std::size_t column : reader.observables_of(table)) {
            observables.insert(column);
            region_[column] = reader.normalised_over(column);
        }
        std::ranges::copy_if(formula_.parameters(), std::back_inserter(free_parameters_),
                             [&](std::size_t i) { return !reader.is_fixed(i); });
        const std::size_t axes = region_.size();
        if (axes > 3) table.required("of").fail("at most three observables");
        is_conditional_ = !std::ranges::includes(observables, formula_.columns());
        const double most = std::pow(is_conditional_ ? 1024 : 262144, 1 / static_cast<double>(axes));
        std::size_t points = is_conditional_ ? std::array{64, 16, 8}[axes - 1] : std::array{2048, 96, 24}[axes - 1];
        if (const Entry* chosen = table.find("points")) points = chosen->whole(order, std::round(most));
        panels_ = (points + order - 1) / order;
        if (const Entry* peak = table.find("peak")) {
            if (axes != 1 || peak->elements().size() != 2)
                peak->fail("[centre, width], for a formula of one observable");
            for (const UserFormula& formula : peak->formulas())
                peak_.push_back(reader.expression(formula, observables));
        }
    }

    Scaled at(Scope& scope) const override {
        const Scaled factor{height(scope)};
        return factor * formula_.scaled(scope);
    }

    Scaled share_in(Scope& scope, const Bin& bin) const override {
        const Real factor = height(scope);
        return {factor * piecewise_integral(scope, bin, 1)};
    }

    /// These are the card's `peak`, and the kinks whose switch is a straight line or close to one.
    std::vector<Landmark> landmarks(Scope& scope) const override {
        constexpr std::size_t most_landmarks = 4;
        std::vector<Landmark> found;
        if (!peak_.empty()) found.push_back({peak_[0](scope), peak_[1](scope)});
        const Intervals& intervals = region_.begin()->second;
        const double low = intervals.front()[0];
        const double high = intervals.back()[1];
        const Real width = peak_.empty() ? (high - low) / 200 : found[0].width;
        for (const auto& [share, is_crossed] : roots_between(scope, low, high))
            found.push_back({low + select(is_crossed, share, 1) * (high - low), width});
        found = merged(found);
        found.resize(std::min(found.size(), most_landmarks));
        return found;
    }

    bool has_known_peak() const override { return !peak_.empty(); }

    void find_features(Scope& scope, NarrowFeatures& features) const override {
        if (is_conditional_) return;
        const std::shared_ptr<const Adapted> found = adapted(scope);
        for (std::size_t axis = 0; const std::size_t column : observables)
            features.histograms.push_back(marginal(axis++, column, *found));
    }

    /// Compares the fixed rule with an adaptive one, and warns if the difference matters for that many events.
    void review(std::span<Scope> examples, double events, std::vector<std::string>& warnings) const override {
        if (region_.size() > 1 && has_moving_kink(examples[0])) {
            warnings.push_back(fmt::format(
                "{}: this formula of several observables has a kink or a jump that moves with a parameter, so "
                "that parameter's error is not reliable. Write it as a product of formulas of one observable each.",
                card_place()));
        }
        for (Scope& scope : examples.first(is_conditional_ ? examples.size() : 1)) {
            const std::shared_ptr<const Adapted> found = adapted(scope);
            const double right = std::accumulate(found->integrals.begin(), found->integrals.end(), 0.0);
            const double error = std::abs(1 / (height(scope).constant() * right) - 1);
            // An integral that is 0 or NaN makes the density undefined, which has a message of its own.
            if (!(error * std::sqrt(events) >= 0.01)) continue;
            warnings.push_back(fmt::format(
                "{}: this formula's integral is only good to {:.1g}, so its fits and toys are not reliable. Raise its "
                "`points` above {}, or give a narrow peak a built-in shape.",
                card_place(), error, panels_ * order));
            return;
        }
    }

  private:
    /// The number of Gauss-Legendre nodes along each axis of a panel.
    static constexpr std::size_t order = 8;

    /// Boxes that close in on the formula's peaks at some parameters, and its integral over each.
    struct Adapted {
        std::vector<double> parameters;
        std::vector<AxisBox> boxes{};
        std::vector<double> integrals{};
    };

    Real plain_integral(Scope& scope, const Bin& bin) const {
        const auto value = [this](Scope& node) { return Scaled{formula_.scaled(node).value()}; };
        return integral_over(bin, observables, scope, value).factor;
    }

    /// Where a switch of the formula changes its sign, as a share of the way between two places.
    struct Root {
        Real share;
        Mask is_crossed;
    };

    /// Interpolates each switch of a formula of one observable linearly.
    std::vector<Root> roots_between(Scope end, Real low, Real high) const {
        Real& place = end.columns[*observables.begin()];
        place = low;
        const Reals at_low = formula_.switches(end);
        place = high;
        const Reals at_high = formula_.switches(end);
        std::vector<Root> roots;
        roots.reserve(at_low.size());
        for (std::size_t i = 0; i < at_low.size(); ++i)
            roots.push_back({at_low[i] / (at_low[i] - at_high[i]), at_low[i] * at_high[i] < 0});
        return roots;
    }

    bool has_moving_kink(const Scope& example) const {
        Scope scope{example.parameters, example.columns};
        const Reals before = formula_.switches(scope);
        for (const std::size_t i : free_parameters_) scope.parameters[i] = 1.001 * scope.parameters[i] + 1e-3;
        return !std::ranges::equal(before, formula_.switches(scope), {}, &Real::constant, &Real::constant);
    }

    /// The places at which a bin of one observable is cut, in rising order: its first kink or jump, and with `cuts` = 2
    /// also its last. Without one, they are at the bin's upper end. The list is empty if the formula is smooth.
    Reals kinks_in(Scope& scope, const Bin& bin, std::size_t cuts) const {
        const auto [low, high] = bin.sides.at(*observables.begin());
        const std::vector<Root> roots = roots_between(scope, low, high);
        Reals kinks{high, low};
        for (const auto& [share, is_crossed] : roots) {
            const Real root = low + share * (high - low);
            kinks = {min(select(is_crossed, root, high), kinks[0]), max(select(is_crossed, root, low), kinks[1])};
        }
        kinks[1] = max(kinks[0], kinks[1]);
        kinks.resize(std::min(cuts, roots.size()));
        return kinks;
    }

    /// If a kink moved past fixed nodes, the second derivatives of the integral would jump, and so would a fit's
    /// errors.
    Real piecewise_integral(Scope& scope, Bin bin, std::size_t cuts) const {
        if (region_.size() > 1) return plain_integral(scope, bin);
        std::array<Real, 2>& side = bin.sides.at(*observables.begin());
        Reals ends = kinks_in(scope, bin, cuts);
        ends.push_back(side[1]);
        Real sum = 0;
        for (const Real& end : ends) {
            side[1] = end;
            const Mask has_length = end > side[0];
            sum += select(has_length, plain_integral(scope, bin), 0);
            side[0] = end;
        }
        return sum;
    }

    PanelSum fixed_rule() const {
        return {region_, panels_, order, [this](Scope& scope, const Bin& bin) {
                    return piecewise_integral(scope, bin, is_conditional_ ? 2 : 1);
                }};
    }

    Real height(Scope& scope) const {
        return scope.shared({this, "height"}, [&] {
            return 1 / (is_conditional_ ? scope.unrolled(fixed_rule()) : scope.summed({this, "area"}, fixed_rule()));
        });
    }

    /// Starts from panels finer than those of the fixed rule, and halves them wherever the formula may vary most. The
    /// review, the plots and the toys of a fit all need this at the same parameters, so the last result is kept.
    std::shared_ptr<const Adapted> adapted(Scope& scope) const {
        Adapted found;
        std::ranges::transform(scope.parameters, std::back_inserter(found.parameters), &Real::constant);
        const std::scoped_lock lock(mutex_);
        if (last_ && !is_conditional_ && last_->parameters == found.parameters) return last_;
        const std::size_t splits = std::array{1000, 400, 200}[region_.size() - 1] / (is_conditional_ ? 2 : 1);
        std::vector<Interval> columns;
        for (const Real& value : scope.columns) columns.push_back({value.constant(), value.constant()});
        found.boxes = refined(panels_of(region_, 2 * panels_ + 1), splits, [&](const AxisBox& box) {
            for (auto side = box.begin(); const std::size_t column : observables) columns[column] = *side++;
            return formula_.enclosure(scope.parameters, columns);
        });
        const PanelSum rule = fixed_rule();
        for (const AxisBox& box : found.boxes)
            found.integrals.push_back(plain_integral(scope, rule.bin_with(edges_of(box))).constant());
        return last_ = std::make_shared<const Adapted>(std::move(found));
    }

    /// The marginal distribution along one axis, in which each box's integral is spread evenly over its side.
    static NarrowFeatures::Histogram marginal(std::size_t axis, std::size_t column, const Adapted& adapted) {
        const auto& [parameters, boxes, integrals] = adapted;
        std::set<double> ends;
        for (const AxisBox& box : boxes) ends.insert(box[axis].begin(), box[axis].end());
        NarrowFeatures::Histogram histogram{column, {ends.begin(), ends.end()}, std::vector<double>(ends.size() - 1)};
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            const auto [low, high] = boxes[i][axis];
            for (auto edge = std::ranges::lower_bound(histogram.edges, low); *edge < high; ++edge)
                histogram.contents[edge - histogram.edges.begin()] +=
                    std::abs(integrals[i]) * ((edge[1] - edge[0]) / (high - low));
        }
        return histogram;
    }

    ScopedFormula formula_;
    std::vector<std::size_t> free_parameters_;
    Region region_;
    /// The centre and the width of the peak that the card points out, if it does.
    std::vector<ScopedFormula> peak_;
    /// Whether the formula uses columns other than its observables, so that each event needs its own integral.
    bool is_conditional_;
    std::size_t panels_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const Adapted> last_;
};

}  // namespace

ShapeTable formula_shapes() {
    return {{"formula", make_density<FormulaDensity>}};
}

}  // namespace hemera
