// The convolution of two densities of one observable.

#include <algorithm>

#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// The density is proportional to the integral of a(t) b(x - t) over the true values t, where a is the true density and
/// b the resolution. Each event has its own nodes, which gather around the peaks of both. So unlike a fast Fourier
/// transform, this needs no grid finer than the narrower peak, and the resolution may differ between events.
class Convolution : public Density {
  public:
    Convolution(const Entry& table, DensityReader& reader) : Density(table, {"of", "true_range", "points"}) {
        const std::vector<Entry> names = table.required("of").elements();
        if (names.size() != 2) table.required("of").fail("two densities: the true one, and then the resolution");
        if (reader.is_inside("convolution")) table.fail("no part of another convolution");
        const Entry* limits = table.find("true_range");
        if (limits != nullptr) true_range_ = finite_range(*limits);
        true_ = limits != nullptr ? reader.density_over(names[0], true_range_) : reader.density(names[0]);
        observables = true_->observables;
        if (observables.size() != 1) names[0].fail("a density of one observable");
        column_ = *observables.begin();
        selected_ = reader.columns[column_].selected;
        const auto [low, high] = *reader.columns[column_].range;
        if (limits == nullptr) true_range_ = {low - (high - low), high + (high - low)};
        const double reach = std::max(high - true_range_[0], true_range_[1] - low);
        resolution_ = reader.density_over(names[1], {-reach, reach});
        if (resolution_->observables != observables) table.required("of").fail("densities of the same observable");
        if (true_->is_extended || resolution_->is_extended)
            table.required("of").fail("shapes without yields. Give the yield in a sum that holds the convolution");

        const bool are_closed = true_->has_closed_integral() && resolution_->has_closed_integral();
        points_ = table.find("points") != nullptr ? table.find("points")->whole(8, 256) : (are_closed ? 32 : 48);
        Scope trial = reader.trial_scope();
        steps_ = true_->steps(trial).size() + (true_->steps(trial).empty() ? resolution_->steps(trial).size() : 0);
        if (steps_ > most_steps)
            table.required("of").fail(fmt::format("no histogram of over {} filled bins", most_steps));
        if (!has_closed_integral() && !(true_->given.empty() && resolution_->given.empty()))
            table.fail("the same for all events, unless its resolution is a built-in peak and it has no histogram");
    }

    Scaled at(Scope& scope) const override {
        const Scaled value = curve(scope, points_);
        return {value.factor, value.exponent - log_area(scope)};
    }

    bool has_closed_integral() const override { return steps_ == 0 && resolution_->has_closed_integral(); }

    Scaled share_in(Scope& scope, const Bin& bin) const override {
        // The kernel grows with the product of these points and the convolution's own.
        if (!has_closed_integral()) return Density::share_in(scope, {bin.sides, std::min<std::size_t>(bin.points, 6)});
        const auto [from, to] = bin.sides.at(column_);
        const Scaled value = closed_integral(scope, from, to, points_);
        return {value.factor, value.exponent - log_area(scope)};
    }

    void find_features(Scope& scope, NarrowFeatures& features) const override {
        const std::size_t smearings = smearing_landmarks(scope).size();
        for (std::size_t i = 0; i < true_->landmarks(scope).size() * smearings; ++i) {
            const auto both = [this, first = i / smearings, second = i % smearings](Scope& inner) {
                // Parameters that happen to be equal merge landmarks, so their number may differ between scopes.
                const std::array lists{true_->landmarks(inner), smearing_landmarks(inner)};
                return std::array{lists[0][first % lists[0].size()], lists[1][second % lists[1].size()]};
            };
            const auto centre = [both](Scope& inner) {
                const auto [peak, smearing] = both(inner);
                return peak.place + smearing.place;
            };
            const auto width = [both](Scope& inner) {
                const auto [peak, smearing] = both(inner);
                return sqrt(square(peak.width) + square(smearing.width));
            };
            features.peaks.push_back({column_, given, centre, width});
        }
    }

    void review(std::span<Scope> examples, double events, std::vector<std::string>& warnings) const override {
        const auto warn = [&](const std::string& text) {
            warnings.push_back(fmt::format("{}: {}", card_place(), text));
        };
        const std::vector<Landmark> peaks = true_->landmarks(examples[0]);
        const auto is_outside = [&](const Landmark& peak) {
            return peak.place.constant() < true_range_[0] || peak.place.constant() > true_range_[1];
        };
        if (!peaks.empty() && std::ranges::all_of(peaks, is_outside)) {
            warn(
                fmt::format("the first density peaks at {:.4g}, but true values are only taken from {} to {}. Name the "
                            "resolution second, or set `true_range`.",
                            peaks[0].place.constant(), true_range_[0], true_range_[1]));
        }
        double error = 0;
        if (has_closed_integral())
            error = std::abs((log_of_closed_area(examples[0], 3 * points_) - log_area(examples[0])).constant());
        for (Scope& scope : examples) error = std::fmax(error, error_at(scope));
        error = std::fmax(error, error_in_tails(examples[0]));
        // The error swings as the nodes move with the parameters, so it may shift a fit by ten times its own size.
        if (error * std::sqrt(events) >= 0.002) {
            warn(
                fmt::format("this convolution is only good to {:.1g}, so its fits and toys are not reliable. Raise its "
                            "`points` above {}, give a formula its `peak`, or end `true_range` where the true density "
                            "ends.",
                            error, points_));
        }
        if (has_closed_integral()) return;
        const double area_error =
            (log(examples[0].unrolled(area_sum(panels / 2 - 1))) - log_area(examples[0])).constant();
        if (std::abs(area_error) * std::sqrt(events) >= 0.05)
            warn(
                "this convolution is too narrow for its normalisation, so its fits are not reliable. Narrow the "
                "range.");
    }

  private:
    static constexpr std::size_t most_steps = 256;
    static constexpr std::size_t panels = 512;

    double error_at(Scope& scope) const {
        const Real finer = curve(scope, 3 * points_).log_value();
        return std::abs((curve(scope, points_).log_value() - finer).constant());
    }

    /// Probes at growing distances from an event. Each error counts with the root of the share of the events near it.
    double error_in_tails(Scope scope) const {
        constexpr int distances = 6;
        const double start = scope.columns[column_].constant();
        double error = 0;
        for (int i = 0; i < 2 * distances; ++i) {
            const double distance = length_of(selected_) * std::pow(0.25, 1 + i % distances);
            const double x = start + (i < distances ? -distance : distance);
            if (x < selected_.front()[0] || x > selected_.back()[1]) continue;
            scope.columns[column_] = x;
            error = std::fmax(error, error_at(scope) * std::sqrt(std::min(value(scope).constant() * distance, 1.0)));
        }
        return error;
    }

    /// A resolution without a known peak is taken to have one at 0.
    std::vector<Landmark> smearing_landmarks(Scope& scope) const {
        std::vector<Landmark> found = resolution_->landmarks(scope);
        if (found.empty() || !resolution_->has_known_peak()) found.push_back({0, length_of(selected_) / 100});
        return found;
    }

    Scaled value_of(const Density& density, Scope& scope, Real place) const {
        const Real kept = std::exchange(scope.columns[column_], place);
        const Scaled value = density.at(scope);
        scope.columns[column_] = kept;
        return value;
    }

    /// Integrates a(t) smeared(t) over the true values. `smeared` changes quickly where t plus a peak of the resolution
    /// is at one of the `places`.
    Scaled over_true_values(Scope& scope, const Reals& places, std::size_t points,
                            const std::function<Scaled(Real)>& smeared) const {
        std::vector<Landmark> landmarks = true_->landmarks(scope);
        for (const auto& [shift, width] : smearing_landmarks(scope)) {
            for (const Real& place : places) landmarks.push_back({place - shift, width});
        }
        const Real from = parameter(true_range_[0]);
        return integral_around(landmarks, from, parameter(true_range_[1]), points, [&](Real t) {
            const Scaled true_value = value_of(*true_, scope, t);
            return true_value * smeared(t);
        });
    }

    /// The convolution at the event, before its normalisation.
    Scaled curve(Scope& scope, std::size_t points) const {
        const Real x = scope.columns[column_];
        if (steps_ == 0)
            return over_true_values(scope, {x}, points, [&](Real t) { return value_of(*resolution_, scope, x - t); });
        // A histogram's step contributes its height times an integral of the other density.
        std::vector<Scaled> terms;
        const auto add = [&](Real height, const Density& other, Real from, Real to) {
            terms.push_back(Scaled{height} * other.share_in(scope, {{{column_, {from, to}}}, points / 8}));
        };
        const auto clamped = [&](Real t) { return clamp(t, true_range_[0], true_range_[1]); };
        const std::vector<Step> true_steps = true_->steps(scope);
        for (const auto& [interval, height] : true_steps) {
            const std::array ends{x - clamped(interval[1]), x - clamped(interval[0])};
            add(height, *resolution_, ends[0], ends[1]);
        }
        for (const auto& [interval, height] : true_steps.empty() ? resolution_->steps(scope) : std::vector<Step>()) {
            const std::array ends{clamped(x - interval[1]), clamped(x - interval[0])};
            add(height, *true_, ends[0], ends[1]);
        }
        return sum_of(terms);
    }

    /// The integral of the convolution is that of a(t) times the chance that t is smeared into the interval.
    Scaled closed_integral(Scope& scope, Real from, Real to, std::size_t points) const {
        return over_true_values(scope, {from, to}, points, [&](Real t) {
            return resolution_->share_in(scope, {{{column_, {from - t, to - t}}}});
        });
    }

    PanelSum area_sum(std::size_t count) const {
        return {{{column_, selected_}}, count, 2, [this](Scope& scope, const Bin& bin) {
                    return integral_over(bin, observables, scope, [this](Scope& node) { return curve(node, points_); })
                        .value();
                }};
    }

    Real log_of_closed_area(Scope& scope, std::size_t points) const {
        std::vector<Scaled> terms;
        for (const auto& [from, to] : selected_) {
            const Real start = parameter(from);
            terms.push_back(closed_integral(scope, start, parameter(to), points));
        }
        return sum_of(terms).log_value();
    }

    Real log_area(Scope& scope) const {
        return scope.shared({this, "log_area"}, [&] {
            return has_closed_integral() ? log_of_closed_area(scope, points_)
                                         : log(scope.summed({this, "area"}, area_sum(panels)));
        });
    }

    std::unique_ptr<const Density> true_;
    std::unique_ptr<const Density> resolution_;
    std::size_t column_ = 0;
    Intervals selected_;
    Interval true_range_{};
    /// The number of nodes on each side of a landmark.
    std::size_t points_ = 0;
    /// The number of filled bins, if one of the two densities is a histogram.
    std::size_t steps_ = 0;
};

}  // namespace

ShapeTable convolution_shapes() {
    return {{"convolution", make_density<Convolution>}};
}

}  // namespace hemera
