#include "jobs/mem/kept_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "jit/ir/subroutine.hpp"
#include "jobs/mem/parton_mapping.hpp"
#include "jobs/mem/tau_helicities.hpp"
#include "physics/collider/luminosity.hpp"

namespace hemera {

namespace {

/// Whether a subprocess's first parton comes from the first beam, or from the second.
enum class BeamOrder : std::uint8_t { direct, mirrored };

/// The sums below call this function as a subroutine, so that their code does not grow with the number of subprocesses.
Real plus_product(Real sum, Real a, Real b) {
    return sum + a * b;
}

class KeptTracer {
  public:
    KeptTracer(const Setup& setup, const Topology& topology, const WeightColumns& columns)
        : setup_(setup), topology_(topology), columns_(columns) {}

    void trace_luminosities() const {
        // This scale, in GeV, keeps the arithmetic valid where the user's is not. Such points end as NaN all the same.
        constexpr double stand_in_scale = 100;
        const Collider& collider = setup_.collider;
        const Cuts cuts = setup_.cuts_for(topology_.first_member());
        const Momenta momenta = columns_.momenta(topology_.legs.size()).read();
        const EventScale scale = scale_of_event(collider.scale, setup_.model, cuts.state(), momenta);
        const Real scale_squared = square(select(scale.is_valid, scale.value, stand_in_scale));
        columns_.alpha_s.write(alpha_s_at(collider, setup_.model, scale_squared));
        PartonDensities densities(*collider.pdf, columns_.fractions.read(), scale_squared);
        Subroutine add_product(plus_product);
        for (const auto& [index, members] : topology_.members) {
            const Real of_spins = spin_factor(index);
            for (const BeamOrder order : {BeamOrder::direct, BeamOrder::mirrored}) {
                Real sum = 0;
                for (const Subprocess* member : members) {
                    if (order == BeamOrder::mirrored && !member->mirrored) continue;
                    const PartonDensities::Pair pair =
                        densities.of_pair(flavour_in(0, *member, order), flavour_in(1, *member, order));
                    sum = add_product(sum, pair.first, pair.second);
                }
                luminosity(index, order).write(sum * of_spins);
            }
        }
        columns_.partonic_sum.write(select(scale.is_valid, 0, NAN));
    }

    /// The incoming momenta are computed again, because a column's old value is gone once the kernel has written it.
    void trace_beam_exchange() const {
        const Momenta outgoing = columns_.outgoing_momenta(topology_.legs.size()).read();
        const Momenta all = add_incoming_partons(outgoing, setup_.collider.energy.greatest).momenta;
        columns_.partonic_sum.write(partonic_sum_with(BeamOrder::direct));
        columns_.incoming_momenta().write({all[1], all[0]});
    }

    void trace_values() const {
        const Real sum = partonic_sum_with(BeamOrder::mirrored);
        const Real common = sum * columns_.value_factor.read();
        Mask are_finite(true);
        for (std::size_t detector = 0; detector < columns_.kept_values.size(); ++detector) {
            const Real product = common * columns_.likelihoods[detector].read();
            const Mask is_finite = abs(product) <= std::numeric_limits<double>::max();
            columns_.kept_values[detector].write(select(is_finite, product, 0));
            are_finite = are_finite && is_finite;
        }
        columns_.non_finite.write(select(are_finite, 0, 1));
        columns_.density.write(sum * columns_.density_factor.read());
    }

  private:
    /// The factor by which the helicities that a class gives its taus change the density of their decays.
    Real spin_factor(std::size_t amplitude) const {
        if (columns_.asymmetries.empty()) return 1;
        const std::vector<int> helicities = fixed_helicities(setup_.classes[amplitude][0]);
        Real factor = setup_.branching_ratios[amplitude];
        for (const LegIndex leg : topology_.all_legs()) {
            if (topology_.legs[leg].decays()) factor *= 1 + helicities[leg] * columns_.asymmetries[leg].read();
        }
        return factor;
    }

    /// The flavour to look up in the proton's PDF for the parton that this beam gives.
    int flavour_in(std::size_t beam, const Subprocess& subprocess, BeamOrder order) const {
        return setup_.collider.in_proton(subprocess.incoming[order == BeamOrder::direct ? beam : 1 - beam], beam);
    }

    Column luminosity(std::size_t amplitude, BeamOrder order) const {
        const WeightColumns::OfAmplitude& own = columns_.amplitudes[amplitude];
        return order == BeamOrder::direct ? own.luminosity : own.mirrored_luminosity;
    }

    /// The sum so far, plus luminosity times |M|^2 of each class for this order of the beams.
    Real partonic_sum_with(BeamOrder order) const {
        Subroutine add_product(plus_product);
        Real sum = columns_.partonic_sum.read();
        for (const auto& [index, members] : topology_.members) {
            if (order == BeamOrder::mirrored && !has_mirror_image(members)) continue;
            const Real squared_amplitude = columns_.amplitudes[index].squared_amplitude.read();
            sum = add_product(sum, squared_amplitude, luminosity(index, order).read());
        }
        return sum;
    }

    const Setup& setup_;
    const Topology& topology_;
    const WeightColumns& columns_;
};

}  // namespace

KeptPointKernels::KeptPointKernels(const Setup& setup, const Topology& topology, const WeightColumns& columns) {
    const KeptTracer tracer(setup, topology, columns);
    luminosities = jit::trace([&] { tracer.trace_luminosities(); });
    beam_exchange = jit::trace([&] { tracer.trace_beam_exchange(); });
    values = jit::trace([&] { tracer.trace_values(); });
    for (jit::Kernel* kernel : {&luminosities, &beam_exchange, &values}) kernel->condition = columns.is_kept;
}

bool has_mirror_image(const std::vector<const Subprocess*>& members) {
    return std::ranges::any_of(members, &Subprocess::mirrored);
}

}  // namespace hemera
