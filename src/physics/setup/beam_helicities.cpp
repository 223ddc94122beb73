#include "physics/setup/beam_helicities.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/support/error.hpp"
#include "physics/kinematics/two_body.hpp"
#include "physics/phasespace/rambo.hpp"

namespace hemera {

namespace {

/// The subprocess once for each combination of helicities that the beams resolve, and that they can have.
std::vector<Subprocess> with_each_beam_helicity(const Setup& setup, const Subprocess& subprocess) {
    std::vector<Subprocess> variants{subprocess};
    for (const std::size_t side : {0, 1}) {
        const Beam& beam = setup.collider.sides[side];
        if (!beam.resolves_helicities()) continue;
        const Particle& particle = setup.model.particle(subprocess.incoming[side]);
        for (Subprocess& variant : std::exchange(variants, {})) {
            for (const int helicity : subprocess.incoming_polarisations[side].helicities(particle)) {
                // A W comes only from a left-handed lepton or a right-handed antilepton.
                const bool never_occurs = beam.has_effective_bosons()
                                              ? std::abs(particle.pdg) == 24 && beam.polarisation * particle.pdg == -24
                                              : beam.polarisation * helicity == -1;
                variant.incoming_polarisations[side] = Polarisation(std::to_string(helicity));
                if (!never_occurs) variants.push_back(variant);
            }
        }
    }
    return variants;
}

/// The sum of |M|^2 over a few points that are in no special position.
double typical_size(const Setup& setup, const Subprocess& subprocess, Device& device) {
    constexpr int points = 4;
    const Cuts cuts = setup.cuts_for(subprocess);
    const std::vector<double> incoming = cuts.state().masses_of(LegSet::below(2));
    const std::vector<double> outgoing = cuts.state().masses_of(cuts.state().outgoing());
    const double threshold = std::accumulate(outgoing.begin(), outgoing.end(), incoming[0] + incoming[1]);
    const double energy = outgoing.size() == 1 ? outgoing[0] : std::max(setup.collider.sqrt_s, 1.5 * threshold);

    const AmplitudeColumns columns = AmplitudeColumns::alone(cuts.state().legs.size());
    MatrixElement::Kernels traced =
        setup.matrix_element(subprocess, Setup::Beams::along_z)->kernels(columns, Precision::full, 0);
    // The sweep gives each point its number in the column of alpha_s.
    traced.kernels.insert(traced.kernels.begin(), jit::trace([&] {
                              Reals units(4 * outgoing.size());
                              for (double count = 1; Real& unit : units) {
                                  const Real multiple =
                                      columns.alpha_s.read() * (std::sqrt(++count) * std::numbers::pi);
                                  unit = multiple - floor(multiple);
                              }
                              const Real total = parameter(energy);
                              Momenta momenta = incoming_momenta(square(total), incoming);
                              const Momenta made = outgoing.size() == 1 ? Momenta(1, {total, 0, 0, 0})
                                                                        : rambo_momenta(total, outgoing, units);
                              momenta.insert(momenta.end(), made.begin(), made.end());
                              columns.momenta.write(momenta);
                              columns.alpha_s.write(parameter(setup.model.alpha_s()));
                          }));
    const Recipe recipe{.columns = traced.columns,
                        .given = 1,
                        .programs = device.load(std::move(traced.kernels)),
                        .kept = {columns.result, 1}};
    Sweep sweep{.recipe = &recipe};
    for (int point = 1; point <= points; ++point) sweep.add_run(1, {static_cast<double>(point)});
    device.make_queue()->run_and_wait({&sweep});
    return std::accumulate(sweep.rows.begin(), sweep.rows.end(), 0.0,
                           [](double sum, double value) { return sum + std::abs(value); });
}

class MeanOverHelicities final : public MatrixElement {
  public:
    void add(double share, std::unique_ptr<MatrixElement> part) { parts_.emplace_back(share, std::move(part)); }

    Kernels kernels(const AmplitudeColumns& columns, Precision precision, std::size_t inline_limit) const override {
        AmplitudeColumns own = columns;
        const ColumnRange results = own.in_use.range(parts_.size());
        Kernels all{.kernels = {}, .columns = own.in_use.size(), .operations = 0};
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            own.result = results[i];
            Kernels part = parts_[i].second->kernels(own, precision, inline_limit);
            std::ranges::move(part.kernels, std::back_inserter(all.kernels));
            all.columns = std::max(all.columns, part.columns);
            all.operations += part.operations;
        }
        all.kernels.push_back(jit::trace([&] {
            Real mean = 0;
            for (std::size_t i = 0; i < parts_.size(); ++i) mean += parameter(parts_[i].first) * results[i].read();
            columns.result.write(mean);
        }));
        all.kernels.back().condition = columns.wanted;
        return all;
    }

  private:
    std::vector<std::pair<double, std::unique_ptr<MatrixElement>>> parts_;
};

}  // namespace

std::vector<AmplitudeClass> split_by_beam_helicity(const Setup& setup, Device& device) {
    // The square of an amplitude that vanishes but for rounding is below this share of the largest.
    constexpr double rounding = 1e-26;
    std::vector<AmplitudeClass> classes;
    for (const AmplitudeClass& members : setup.classes) {
        const std::vector<Subprocess> variants = with_each_beam_helicity(setup, members[0]);
        std::vector<double> sizes(variants.size());
        std::ranges::transform(variants, sizes.begin(),
                               [&](const Subprocess& variant) { return typical_size(setup, variant, device); });
        for (std::size_t i = 0; i < variants.size(); ++i) {
            if (sizes[i] <= rounding * std::ranges::max(sizes)) continue;
            for (Subprocess& member : classes.emplace_back(members))
                member.incoming_polarisations = variants[i].incoming_polarisations;
        }
    }
    if (classes.empty())
        throw InputError("{} vanishes for all helicities that these beams have. Change collider.polarisation.",
                         setup.classes[0][0].name(setup.model));
    return classes;
}

std::unique_ptr<MatrixElement> mean_over_beam_helicities(
    const Setup& setup, const Subprocess& subprocess,
    const std::function<std::unique_ptr<MatrixElement>(const Subprocess&)>& pure) {
    const auto is_open = [&](std::size_t side) {
        const Beam& beam = setup.collider.sides[side];
        return beam.polarisation != 0 && beam.collides_itself() && !subprocess.incoming_polarisations[side].is_set();
    };
    if (!is_open(0) && !is_open(1)) return nullptr;
    auto mean = std::make_unique<MeanOverHelicities>();
    for (const Subprocess& variant : with_each_beam_helicity(setup, subprocess))
        mean->add(setup.collider.share_of_helicities(variant), pure(variant));
    return mean;
}

}  // namespace hemera
