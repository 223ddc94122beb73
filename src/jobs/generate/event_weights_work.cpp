// The part of EventWeights that works on events.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/support/error.hpp"
#include "jobs/generate/event_weights.hpp"

namespace hemera {

EventWeights::Point EventWeights::locate(const Event& event) const {
    ExternalPoint external = ExternalPoint::of(event);
    const auto [amplitude, subprocess] = matcher_->match(external.pdgs, external.incoming, event.process);
    if (!(event.scale > 0) && (setup_.collider.pdf || setup_.collider.alpha_s))
        throw InputError("the event's scale is {}, but PDFs and alpha_s need a positive one. Repair the file.",
                         event.scale);
    const Event::Scales& scales = event.scales;
    const bool has_one_scale = scales.renormalisation == 0;
    Point point{.amplitude = amplitude,
                .pdf_factors = {},
                .renormalisation_scale = has_one_scale ? event.scale : scales.renormalisation,
                .emission_scales = scales.emissions,
                .momenta = {}};
    for (std::size_t parton = 0; parton < 2 && setup_.collider.pdf && !setup_.collider.second_pdf; ++parton) {
        const FourVector<double>& p = external.momenta[parton];
        const std::size_t beam = (external.momenta[0].z > external.momenta[1].z) == (parton == 0) ? 0 : 1;
        if (!setup_.collider.sides[beam].has_partons()) continue;
        const double fraction = (p.e + std::abs(p.z)) / setup_.collider.sides[beam].light_cone;
        if (!(fraction > 0 && fraction <= 1))
            throw InputError("a parton has {:.4g} of its beam's energy. Repair the file.", fraction);
        point.pdf_factors.push_back({setup_.collider.in_proton(external.pdgs[parton], beam), fraction,
                                     has_one_scale ? event.scale : scales.factorisation[beam]});
    }
    for (const auto& [beam, flavour, fraction, numerator, denominator] : scales.pdf_ratios) {
        point.pdf_factors.push_back({flavour, fraction, scales.factorisation.at(beam), 1, numerator});
        point.pdf_factors.push_back({flavour, fraction, scales.factorisation.at(beam), -1, denominator});
    }
    if (amplitudes_[amplitude].recipes.empty()) return point;
    const std::vector<FourVector<double>> momenta = in_order_of(*subprocess, external.pdgs, external.momenta);
    check_kinematics(momenta, *subprocess, setup_.model);
    const FourVector<double> total = external.incoming == 2 ? momenta[0] + momenta[1] : momenta[0];
    for (const FourVector<double>& p : momenta)
        std::ranges::copy(p.boosted(total.reversed(), 1 / std::sqrt(total.mass_squared())).components(),
                          std::back_inserter(point.momenta));
    return point;
}

/// A member in which a denominator vanishes cannot give the event's chain of emissions, and has no luminosity.
void EventWeights::compute_luminosities(const Point& point, std::vector<double>& products,
                                        std::vector<double>& densities) const {
    products.assign(std::max<std::size_t>(luminosity_count_, 1), 1);
    for (double* own = products.data(); const auto& [members, scale_factor] : luminosities_) {
        densities.resize(members->size());
        for (const PdfFactor& factor : point.pdf_factors) {
            const double scale = std::min(factor.scale * scale_factor, factor.emission_scale);
            members->evaluate(factor.flavour, factor.momentum_fraction, scale * scale, densities);
            if (factor.power < 0) {
                for (double& density : densities) density = density != 0 ? 1 / density : 0;
            }
            for (std::size_t i = 0; i < densities.size(); ++i) own[i] *= densities[i];
        }
        own += members->size();
    }
}

/// An amplitude with one power of g_s is evaluated only at the event's own alpha_s, and is scaled from there.
std::vector<Sweep> EventWeights::Work::plan_amplitudes() {
    const std::vector<Setting>& settings = weights_.settings_;
    std::vector<Sweep> sweeps;
    std::map<const Recipe*, std::size_t> open;
    amplitudes_.assign(points_.size() * settings.size(), 1);
    for (std::size_t point = 0; point < points_.size(); ++point) {
        const auto& [recipes, power] = weights_.amplitudes_[points_[point].amplitude];
        for (std::size_t setting = 0; setting < settings.size() && !recipes.empty(); ++setting) {
            const auto& [model, alpha_s, scale_factor] = settings[setting];
            if (power && setting != weights_.setting_of_model_[model]) continue;
            const Recipe* recipe = &recipes[model];
            if (!open.contains(recipe) || sweeps[open[recipe]].points() == Sweep::most_points) {
                open[recipe] = sweeps.size();
                sweeps.push_back({recipe});
                targets_.emplace_back();
            }
            std::vector<double> given{alpha_s != nullptr
                                          ? alpha_s->at(points_[point].renormalisation_scale * scale_factor)
                                          : weights_.models_[model]->alpha_s()};
            given.insert(given.end(), points_[point].momenta.begin(), points_[point].momenta.end());
            sweeps[open[recipe]].add_run(1, given);
            targets_[open[recipe]].push_back(point * settings.size() + setting);
        }
    }
    return sweeps;
}

std::vector<Sweep> EventWeights::Work::next(std::vector<Sweep> done) {
    if (done.empty()) return plan_amplitudes();
    for (std::size_t sweep = 0; sweep < done.size(); ++sweep) {
        for (auto value = done[sweep].rows.begin(); const std::size_t target : targets_[sweep])
            amplitudes_[target] = *value++;
    }
    return {};
}

void EventWeights::Work::compute_hard_parts(std::size_t point, std::vector<double>& parts) const {
    const std::vector<Setting>& settings = weights_.settings_;
    const std::optional<int> power = weights_.amplitudes_[points_[point].amplitude].power;
    parts.resize(settings.size());
    for (std::size_t setting = 0; setting < settings.size(); ++setting) {
        const auto& [model, running, scale_factor] = settings[setting];
        parts[setting] = amplitudes_[point * settings.size() + (power ? weights_.setting_of_model_[model] : setting)];
        if (running == nullptr) continue;
        const double alpha_s = running->at(points_[point].renormalisation_scale * scale_factor);
        parts[setting] *= std::pow(alpha_s, power.value_or(0));
        for (const double scale : points_[point].emission_scales) parts[setting] *= running->at(scale) / alpha_s;
    }
}

std::vector<std::vector<double>> EventWeights::Work::ratios() const {
    std::vector<std::vector<double>> all(points_.size(), std::vector<double>(weights_.variations_.size()));
    std::vector<double> hard_parts;
    std::vector<double> luminosities;
    std::vector<double> densities;
    for (std::size_t point = 0; point < points_.size(); ++point) {
        compute_hard_parts(point, hard_parts);
        weights_.compute_luminosities(points_[point], luminosities, densities);
        const double own = hard_parts[0] * luminosities[0];
        std::ranges::transform(weights_.variations_, all[point].begin(), [&](const Variation& variation) {
            return hard_parts[variation.setting] * luminosities[variation.luminosity] / own;
        });
    }
    return all;
}

}  // namespace hemera
