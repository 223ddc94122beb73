#include "jobs/mem/normalisation.hpp"

#include "jobs/mem/grid_smoothing.hpp"
#include "jobs/mem/tau_helicities.hpp"
#include "numerics/integrate/vegas.hpp"
#include "physics/detector/simulation.hpp"

namespace hemera {

AcceptedCrossSection::AcceptedCrossSection(const Hypothesis& hypothesis,
                                           const std::vector<std::filesystem::path>& pdf_folders, Precision precision,
                                           Device& host, Dispatcher& dispatcher, Reporter& reporter)
    : hypothesis_(hypothesis), dispatcher_(dispatcher), reporter_(reporter) {
    hypothesis.detector.met().require_own_covariance(hypothesis.card.place);
    Reporter silent;
    for (const Hypothesis::ScanPoint& point : hypothesis.points) {
        const Model& model = point.setup->model;
        Card card = point.setup->card;
        card.regular_grid = false;
        auto setup = std::make_unique<Setup>(std::move(card), pdf_folders, silent, [&](const Subprocess& subprocess) {
            return detector_signature(subprocess, model, hypothesis.detector, hypothesis.visibility.roles);
        });
        if (setups_.empty()) {
            at_place(fmt::format("{}: to normalise '{}', its partons need `cuts` that are looser than the selection",
                                 hypothesis.card.place, hypothesis.card.name),
                     [&] { setup->refuse_divergences(host); });
        }
        separate_tau_helicities(*setup, hypothesis.detector, hypothesis.visibility.roles);
        setups_.push_back(std::move(setup));
    }
    for (const auto& [name, index] : hypothesis.weights) {
        if (integrands_.contains(index)) continue;
        const std::size_t point = index / hypothesis.detectors.size();
        const Detector& detector = *hypothesis.detectors[index % hypothesis.detectors.size()];
        integrands_[index] = std::make_unique<const ProcessIntegrator>(
            *setups_[point], precision, dispatcher, reporter,
            [&](const Subprocess& subprocess, const Momenta& momenta) {
                return acceptance(detector, hypothesis.points[point].setup->model, subprocess, momenta);
            },
            fmt::format(" {} {}", hypothesis.card.name, index + 1));
    }
}

Real AcceptedCrossSection::acceptance(const Detector& detector, const Model& model, const Subprocess& subprocess,
                                      const Momenta& momenta) const {
    const Visibility& visibility = hypothesis_.visibility;
    const std::vector<int> codes = subprocess.legs();
    const std::vector<int> helicities = fixed_helicities(subprocess);
    std::vector<TrueParticle> particles;
    for (std::size_t leg = subprocess.incoming.size(); leg < codes.size(); ++leg) {
        const Particle& species = model.particle(codes[leg]);
        particles.push_back({&species, momenta[leg], parameter(std::abs(species.mass)), helicities[particles.size()]});
    }
    const Reals numbers = jit::uniform_numbers(sample_columns.item.read(), Sampler::counter(),
                                               random_numbers_to_simulate(detector, particles, visibility.roles),
                                               jit::Sequence::deciding);
    std::size_t used = 0;
    const SimulatedEvent seen =
        simulate_detector(detector, particles, visibility.roles, [&] { return numbers.at(used++); });
    Mask is_accepted = seen.is_selected && !seen.has_recoil && !seen.is_beyond_weights;
    for (std::size_t kind = 0; kind < visibility.lost.size(); ++kind) {
        const Real needed = seen.candidates[kind] - static_cast<double>(visibility.lost[kind]);
        is_accepted = is_accepted && seen.accepted[kind] >= needed;
    }
    return select(is_accepted, seen.weight, 0);
}

std::vector<Estimate> AcceptedCrossSection::integrate(std::uint64_t seed, double accuracy) const {
    const IntegrationGoal goal{seed, accuracy};
    const Integral first = integrands_.at(0)->integrate(goal);
    if (hypothesis_.estimates() == 1) return {first.total()};
    std::vector<Estimate> estimates(hypothesis_.estimates(), Estimate{1, 0});
    for (double finished = 0; const auto& [index, integrand] : integrands_) {
        const auto progress = [&](double done) {
            reporter_.progress("normalising", (finished + done) / static_cast<double>(integrands_.size()));
        };
        const std::optional<Estimate> alike =
            integrate_alike(integrand->tallies(), integrands_.at(0)->tallies(), first, seed, dispatcher_, progress);
        estimates[index] = alike && alike->value != 0 ? *alike : integrand->integrate(goal).total();
        ++finished;
    }
    std::vector<Estimate*> on_grid;
    for (const auto& [name, index] : std::span(hypothesis_.weights).subspan(1)) on_grid.push_back(&estimates[index]);
    smooth_over_grid(hypothesis_.card.grid_axes, on_grid);
    return estimates;
}

}  // namespace hemera
