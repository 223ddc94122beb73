#include "physics/derivation/radiation_fit.hpp"

#include <numbers>

#include <fmt/format.h>

#include "physics/derivation/selection_probe.hpp"

namespace hemera::derivation {

namespace {

constexpr double least_radiated_entries = 20;
constexpr double most_radiated_mean = 10;

/// An extra object, or a point of the integral. The pT is divided by the energy scale.
struct RadiationPoint {
    double pt;
    double eta;
    Usage usage;
    /// The area in pT and eta that a point of the integral stands for, times the chance that the event is selected.
    double area = 0;
};

/// The density pT^-power (1 + pT / knee)^-steepening exp(-narrowing eta^2), which is not normalised.
struct RadiationShape {
    /// With two parameters there is no knee.
    RadiationShape(const Numbers& parameters, double least_pt) : power(parameters[0]), narrowing(parameters[1]) {
        if (parameters.size() == 2) return;
        knee = least_pt * std::exp(parameters[2]);
        steepening = std::exp(parameters[3]);
    }

    double log_density(double pt, double eta) const {
        return -power * std::log(pt) - steepening * std::log1p(pt / knee) - narrowing * eta * eta;
    }
    double density(double pt, double eta) const { return std::exp(log_density(pt, eta)); }

    double power;
    double narrowing;
    double knee = 1;
    double steepening = 0;
};

bool passes_with_some_tag(const Detector& detector, std::size_t kind, double pt, double eta) {
    RecoObject object = object_along(pt, eta, 0);
    for (const double tag : {0, 1}) {
        for (const double charge : {-1, 1}) {
            object.tag = tag;
            object.charge = charge;
            if (detector.passes_cuts(kind, object).is(true)) return true;
        }
    }
    return false;
}

class RadiationFit {
  public:
    RadiationFit(const Simulation& simulation, std::size_t kind)
        : simulation_(simulation),
          kind_(kind),
          scale_(simulation.detector.kinds()[kind].energy_scale),
          probe_(simulation.detector),
          objects_(simulation.new_sample<RadiationPoint>()),
          points_(objects_) {
        for (const TruthEvent& event : simulation.events) {
            for (const std::size_t index : event.extra_objects(kind)) {
                const RecoObject& object = event.reco.objects[kind][index];
                if (probe_.is_selected(without_object(event.reco, kind, index)))
                    objects_.add({pt_of(object) / scale_, eta_of(object), event.usage});
            }
        }
    }

    const Sample<RadiationPoint>& objects() const { return objects_; }

    std::optional<Piece> piece(const TagFit* tags) {
        find_ranges();
        scatter_points(tags);
        const RadiationShape shape = best_shape();
        const double factor = objects_.weight() / expected(shape);
        const double mean = factor * integral_over_ranges(shape);
        if (!(mean > 0 && mean <= most_radiated_mean)) return std::nullopt;
        const std::string& name = simulation_.detector.kinds()[kind_].name;
        const std::string knee =
            shape.steepening > 0 ? fmt::format("*(1 + pt/{:.4g})^{:.4g}", shape.knee, -shape.steepening) : "";
        std::string text = fmt::format(
            "[objects.{0}.radiation]\nmean = {1:.4g}\npt = {{ density = \"pt^{2:.4g}{3}\", range = [{4:g}, {5:g}] }}\n"
            "eta = {{ density = \"exp({6:.4g}*eta^2)\", range = [-{7:g}, {7:g}] }}\n",
            name, mean, -shape.power, knee, range_start(), most_pt_, -shape.narrowing, most_eta_);
        if (tags != nullptr && tags->radiated_b_share())
            text += fmt::format("flavours = {{ b = {:.3g} }}\n", *tags->radiated_b_share());
        return Piece{"radiation", text, {check(shape, factor, "radiation of " + name)}};
    }

  private:
    /// The range starts below the cut, so that another energy scale can move objects across it.
    double range_start() const { return rounded(0.75 * least_pt_, 2); }

    /// The ranges hold all that the card's selection accepts, as far as any collider reaches.
    void find_ranges() {
        const Detector& detector = simulation_.detector;
        const Numbers pts = objects_.values(&RadiationPoint::pt);
        const double cut = least_accepted_pt(detector, kind_) / scale_;
        least_pt_ = cut > 0 ? std::min(cut, std::ranges::min(pts)) : std::ranges::min(pts);
        most_pt_ = std::max(7000.0, rounded(3 * std::ranges::max(pts), 1));
        const Numbers etas = objects_.values([](const RadiationPoint& object) { return std::abs(object.eta); });
        int tenths = static_cast<int>(std::ceil(10 * std::ranges::max(etas) + 1e-9));
        const auto is_accepted = [&](double eta) { return passes_with_some_tag(detector, kind_, 5 * least_pt_, eta); };
        for (int step = tenths; step < 60; ++step) {
            if (is_accepted(0.1 * step + 1e-3) || is_accepted(-0.1 * step - 1e-3)) tenths = step + 1;
        }
        most_eta_ = tenths / 10.0;
    }

    /// The points follow 1 / pT^2, and come from an additive sequence of low discrepancy that runs on through the
    /// events.
    void scatter_points(const TagFit* tags) {
        constexpr std::array strides{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
        const std::size_t per_event = std::clamp<std::size_t>(30000 / simulation_.events.size(), 6, 200);
        const double span = 1 / least_pt_ - 1 / most_pt_;
        std::array<double, 3> place{};
        for (const TruthEvent& event : simulation_.events) {
            for (std::size_t i = 0; i < per_event; ++i) {
                for (std::size_t axis = 0; axis < 3; ++axis) place[axis] = std::fmod(place[axis] + strides[axis], 1);
                const double pt = 1 / (1 / least_pt_ - place[0] * span);
                const double eta = (2 * place[1] - 1) * most_eta_;
                RecoObject object = object_along(pt * scale_, eta, 2 * std::numbers::pi * place[2]);
                object.charge = i % 2 == 0 ? 1 : -1;
                const double rate = tags != nullptr ? tags->rate_of_radiation(pt * scale_, eta) : 0;
                double chance = probe_.is_selected_with(event.reco, kind_, object) ? 1 - rate : 0;
                object.tag = 1;
                if (rate > 0 && probe_.is_selected_with(event.reco, kind_, object)) chance += rate;
                const double area = span * pt * pt * 2 * most_eta_ / static_cast<double>(per_event);
                if (chance > 0) points_.add({pt, eta, event.usage, chance * area});
            }
        }
    }

    double expected(const RadiationShape& shape) const {
        double sum = 0;
        for (const RadiationPoint& point : points_.fitted)
            sum += point.usage.weight * point.area * shape.density(point.pt, point.eta);
        return sum;
    }

    RadiationShape best_shape() const {
        const auto log_terms = [&](const Numbers& parameters, Numbers& terms) {
            const RadiationShape shape(parameters, least_pt_);
            const double log_total = std::log(expected(shape));
            std::ranges::transform(objects_.fitted, terms.begin(), [&](const RadiationPoint& object) {
                return shape.log_density(object.pt, object.eta) - log_total;
            });
        };
        const Maximum plain = maximise(log_terms, objects_.weights, {{2.5, 2}, {0, 1}});
        const Maximum bent = maximise(log_terms, objects_.weights, {{1.5, 2}, {0, 1}, {2, 1.5}, {1, 1}});
        return {(is_better(bent, plain, objects_.size()) ? bent : plain).parameters, least_pt_};
    }

    /// The density is a product, so each factor takes the midpoint rule: in log(pT), and in eta.
    double integral_over_ranges(const RadiationShape& shape) const {
        constexpr int steps = 2000;
        const double log_range = std::log(most_pt_ / range_start());
        double over_pt = 0;
        double over_eta = 0;
        for (int step = 0; step < steps; ++step) {
            const double share = (step + 0.5) / steps;
            const double pt = range_start() * std::exp(share * log_range);
            over_pt += shape.density(pt, 0) * pt * log_range / steps;
            over_eta += std::exp(-shape.narrowing * std::pow(share * most_eta_, 2)) * 2 * most_eta_ / steps;
        }
        return over_pt * over_eta;
    }

    Check check(const RadiationShape& shape, double factor, const std::string& name) const {
        Check check = objects_.check(name, shape.steepening > 0 ? "two powers" : "power law");
        for (const auto variable : {&RadiationPoint::pt, &RadiationPoint::eta}) {
            const bool is_pt = variable == &RadiationPoint::pt;
            Comparison comparison = Comparison::across(is_pt ? "pT (GeV)" : "eta", objects_.values(variable), 20);
            for (const RadiationPoint& object : objects_.tested())
                comparison.observe(object.*variable, object.usage.weight);
            for (const RadiationPoint& point : points_.tested())
                comparison.expect_count(point.*variable, factor * point.area * shape.density(point.pt, point.eta),
                                        point.usage.weight);
            check.add(comparison, is_pt ? "pT" : "eta");
        }
        return check;
    }

    const Simulation& simulation_;
    std::size_t kind_;
    double scale_;
    SelectionProbe probe_;
    Sample<RadiationPoint> objects_;
    Sample<RadiationPoint> points_;
    double least_pt_ = 0;
    double most_pt_ = 0;
    double most_eta_ = 0;
};

}  // namespace

double least_accepted_pt(const Detector& detector, std::size_t kind) {
    const auto passes = [&](double pt) { return passes_with_some_tag(detector, kind, pt, 0.1); };
    const Numbers edges = SelectionProbe(detector).window(passes, {1e-2, 10, 30, 100, 300, 1e4}).edges();
    return edges.empty() ? 0 : rounded(edges[0], 3);
}

std::optional<Piece> fit_radiation(const Simulation& simulation, std::size_t kind, const TagFit* tags,
                                   Reporter& reporter) {
    const std::string& name = simulation.detector.kinds()[kind].name;
    RadiationFit fit(simulation, kind);
    const long entries = fit.objects().count();
    if (fit.objects().size() < least_radiated_entries) {
        if (entries > 0) {
            reporter.note(
                fmt::format("The radiation of {} stays as the card has it. It needs {} extra objects without "
                            "which their events would be selected, and there are {}.",
                            name, least_radiated_entries, entries));
        }
        return std::nullopt;
    }
    std::optional<Piece> piece = fit.piece(tags);
    if (!piece) {
        reporter.note(
            fmt::format("Warning: the radiation of {} stays as the card has it, since its mean would exceed {}. "
                        "Raise the least pT in its `select`.",
                        name, most_radiated_mean));
    }
    return piece;
}

}  // namespace hemera::derivation
