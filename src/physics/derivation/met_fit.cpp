#include "physics/derivation/met_fit.hpp"

#include <numbers>

#include <fmt/format.h>

namespace hemera::derivation {

namespace {

/// No width in the transverse plane is taken to be smaller than this, in GeV.
constexpr double least_transverse_width = 0.1;

/// The length of a transverse vector that the model takes as random.
struct Imbalance {
    double size;
    /// The variance of each component that the error of the event's boost adds.
    double blur;
    Usage usage;
    /// The share of the directions in which a vector of each length leaves the event selected.
    Window selected{};
};

/// A sum of the partons' momenta, with its errors.
struct PartonSum {
    void add(const Parton& parton) {
        errors.resize(parton.errors.size());
        for (std::size_t i = 0; i < errors.size(); ++i) errors[i] += parton.errors[i];
    }
    double blur() const {
        double sum = 0;
        for (const Vector& error : errors) sum += error.pt_squared();
        return sum / 2;
    }

    Vector total{};
    std::vector<Vector> errors{};
};

PartonSum predicted_met(const TruthEvent& event, const MetConvention& convention) {
    PartonSum sum;
    for (const Parton& parton : event.partons) {
        const Vector share = convention.share_of(parton, parton.object ? &event.object_of(parton) : nullptr);
        sum.total += share;
        if (share.pt_squared() > 0) sum.add(parton);
    }
    return sum;
}

bool selects_on_met(const Simulation& simulation) {
    const SelectionProbe probe(simulation.detector);
    for (std::size_t i = 0; i < std::min<std::size_t>(simulation.events.size(), 200); ++i) {
        RecoEvent reco = simulation.events[i].reco;
        for (const double size : {1.0, 50.0, 1000.0}) {
            reco.met = object_along(size, 0, static_cast<double>(i) + size).momentum;
            if (!probe.is_selected(reco)) return true;
        }
    }
    return false;
}

/// Tries the selection on rings around the predicted MET, out to five times the rough width.
Window rings_around(const Vector& centre, RecoEvent reco, double width, const SelectionProbe& probe) {
    constexpr int rings = 15;
    constexpr int directions = 8;
    const double spacing = 5 * width / rings;
    Window window;
    for (int ring = 0; ring < rings; ++ring) {
        double share = 0;
        for (int i = 0; i < directions; ++i) {
            const double angle = 2 * std::numbers::pi * (i + std::numbers::phi * ring) / directions;
            reco.met = as_momentum(centre) + object_along((ring + 0.5) * spacing, 0, angle).momentum;
            share += probe.is_selected(reco) ? 1.0 / directions : 0;
        }
        window.set_from(ring * spacing, share);
    }
    return window;
}

/// The width of each component of a round Gaussian that has the sample's median.
double rough_width(const Sample<Imbalance>& sample) {
    return std::max(quantile(sample.values(&Imbalance::size), 0.5) / 1.177, least_transverse_width);
}

Sample<Imbalance> met_errors(const Simulation& simulation, const MetConvention& convention, bool has_cut) {
    const SelectionProbe probe(simulation.detector);
    const auto collect = [&](std::optional<double> width) {
        auto sample = simulation.new_sample<Imbalance>();
        for (const TruthEvent& event : simulation.events) {
            const PartonSum predicted = predicted_met(event, convention);
            Imbalance error{pt_of(constant_momentum(event.reco.met) - predicted.total), predicted.blur(), event.usage};
            error.selected.set_from(0, 1);
            if (width) error.selected = rings_around(predicted.total, event.reco, *width, probe);
            sample.add(error);
        }
        return sample;
    };
    const Sample<Imbalance> plain = collect(std::nullopt);
    return has_cut ? collect(rough_width(plain)) : plain;
}

/// A round distribution in the plane: Student's t, or a Gaussian if it has no degrees of freedom.
struct RoundShape {
    double survival(const Imbalance& entry, double size) const {
        const double square = size * size / (variance + entry.blur);
        return degrees ? std::pow(1 + square / *degrees, -*degrees / 2) : std::exp(-square / 2);
    }
    double within(const Imbalance& entry, double least = 0) const {
        return entry.selected.integral([&](double size) { return survival(entry, size); }, least);
    }
    /// The density in the plane. The few points of the rings cannot resolve a small chance of selection.
    double log_density(const Imbalance& entry) const {
        const double total = variance + entry.blur;
        const double square = entry.size * entry.size / total;
        const double fall = degrees ? (*degrees + 2) / 2 * std::log1p(square / *degrees) : square / 2;
        return -fall - std::log(total * std::max(within(entry), 0.01));
    }

    double variance;
    std::optional<double> degrees{};
};

/// The blur is only an estimate, so it may explain no more than most of the width. A small and very wide term takes
/// the events in which a lost parton is matched to a hard extra object, since they would dominate a Gaussian's width.
std::pair<RoundShape, double> fit_round_shape(const Sample<Imbalance>& sample, bool has_tails) {
    const double width = rough_width(sample);
    constexpr double share_of_outliers = 0.003;
    const RoundShape outliers{25 * width * width, 1};
    const auto shape_of = [&](const Numbers& parameters) {
        RoundShape shape{width * width * (0.1 + std::exp(parameters[0]))};
        if (has_tails) shape.degrees = 1 + 29 / (1 + std::exp(-parameters[1]));
        return shape;
    };
    const auto log_terms = [&](const Numbers& parameters, Numbers& terms) {
        const RoundShape shape = shape_of(parameters);
        std::ranges::transform(sample.fitted, terms.begin(), [&](const Imbalance& each) {
            return std::log(std::exp(shape.log_density(each)) +
                            share_of_outliers * std::exp(outliers.log_density(each)));
        });
    };
    std::vector<Prior> priors{{0, 3}};
    if (has_tails) priors.push_back({-2, 2});
    const Maximum best = maximise(log_terms, sample.weights, priors);
    return {shape_of(best.parameters), best.log_likelihood};
}

Check check_round_shape(const RoundShape& shape, const Sample<Imbalance>& sample, const std::string& name) {
    Check check = sample.check(name, shape.degrees ? "Student's t" : "Gaussian");
    Comparison comparison = Comparison::across("Length of the vector (GeV)", sample.values(&Imbalance::size), 20);
    for (const Imbalance& entry : sample.tested()) {
        const double total = shape.within(entry);
        if (total < 0.01) continue;
        comparison.observe(entry.size, entry.usage.weight);
        comparison.expect([&](double size) { return shape.within(entry, size) / total; }, entry.usage.weight);
    }
    check.add(comparison);
    return check;
}

}  // namespace

MetFit fit_met(const Simulation& simulation, const std::vector<MetConvention>& conventions) {
    const bool has_cut = selects_on_met(simulation);
    MetFit best;
    double to_beat = -HUGE_VAL;
    for (const MetConvention& convention : conventions) {
        const Sample<Imbalance> errors = met_errors(simulation, convention, has_cut);
        const auto [shape, log_likelihood] = fit_round_shape(errors, false);
        if (log_likelihood <= to_beat) continue;
        to_beat = log_likelihood + 1;
        best = {convention,
                {{"kind", fmt::format("kind = \"{}\"\n", convention.is_balance ? "balance" : "invisible")},
                 {"includes_lost", fmt::format("includes_lost = {}\n", convention.includes_lost)},
                 {"covariance",
                  fmt::format("covariance = [{0:.4g}, 0, {0:.4g}]\n", shape.variance),
                  {check_round_shape(shape, errors, "error of MET")}}}};
    }
    return best;
}

/// The error of the boosts is not taken out here. It widens the recoil, but their priors narrow it, and a spectrum that
/// is too wide does less harm.
std::optional<Piece> fit_recoil(const Simulation& simulation, Reporter& reporter) {
    auto sample = simulation.new_sample<Imbalance>();
    Numbers blurs;
    for (const TruthEvent& event : simulation.events) {
        PartonSum sum;
        for (const Parton& parton : event.partons) {
            sum.total += parton.momentum;
            sum.add(parton);
        }
        for (std::size_t kind = 0; kind < event.reco.objects.size(); ++kind) {
            for (const std::size_t index : event.extra_objects(kind))
                sum.total += constant_momentum(event.reco.objects[kind][index].momentum);
        }
        blurs.push_back(sum.blur());
        Imbalance recoil{pt_of(sum.total), 0, event.usage};
        recoil.selected.set_from(0, 1);
        sample.add(recoil);
    }
    if (quantile(sample.values(&Imbalance::size), 0.1) < least_transverse_width) {
        reporter.note("The recoil stays as the card has it, since it is zero in many events.");
        return std::nullopt;
    }
    if (std::pow(rough_width(sample), 2) < quantile(blurs, 0.5)) {
        reporter.note("The recoil stays as the card has it, since it is smaller than the error of the fitted boosts.");
        return std::nullopt;
    }
    const RoundShape shape = fit_round_shape(sample, true).first;
    return Piece{"recoil",
                 fmt::format("recoil = {{ density = \"pt*(1 + pt^2/{:.4g})^{:.4g}\", range = [0, 14000] }}\n",
                             *shape.degrees * shape.variance, -(*shape.degrees + 2) / 2),
                 {check_round_shape(shape, sample, "recoil")}};
}

}  // namespace hemera::derivation
