#include "jobs/mem/point_kernel.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <ranges>

#include "jit/ir/random.hpp"
#include "jobs/mem/losses.hpp"
#include "jobs/mem/sampling_densities.hpp"
#include "numerics/integrate/vegas_map.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// The point kernel takes most of the time, so it becomes straight-line code up to this many operations.
constexpr std::size_t inline_limit_of_points = 20000;

class PointTracer {
  public:
    PointTracer(const Hypothesis& hypothesis, const IntegrandChoice& choice, const WeightColumns& columns)
        : hypothesis_(hypothesis),
          choice_(choice),
          setup_(*hypothesis.points[choice.scan_point].setup),
          topology_(hypothesis.points[choice.scan_point].topologies[choice.topology]),
          region_(choice.region),
          variables_(region_.split && region_.is_off_shell ? region_.split->variables
                                                           : hypothesis.variables[choice.topology]),
          inputs_(topology_, hypothesis.detectors.size()),
          columns_(columns),
          index_(inputs_.first_index.read() + inputs_.place.read()),
          cell_(index_) {}

    void trace() {
        const MappingInput input = inputs_.mapping_input.read();
        const auto [point, losses] = map_for(0, input);
        const Real of_losses = losses.probability;
        for (std::size_t axis = 0; axis < bins_.size(); ++axis) columns_.bins[axis].write(bins_[axis]);
        const PartonCollision collision =
            add_incoming_partons(interchanged(point.momenta, input.source_legs), setup_.collider.energy.greatest);
        const auto [x1, x2] = collision.fractions;
        // The flux gives one factor 1 / (x1 x2). The other is there because the PDFs come as x f(x).
        const Real of_fractions = 1 / square(x1 * x2);
        const Real measure = of_fractions * share_of_region(point.momenta) * point.volume * jacobian_ *
                             constant_factor() * inputs_.proxy_scale.read();
        const Real proxy = measure * rough_likelihood(point.likelihood, of_losses) * rough_luminosity(x1, x2) *
                           rough_production(point.momenta) * peak_shapes(point.momenta);
        const Mask counts = point.is_valid && collision.is_possible && passes_cuts(collision.momenta);
        const Mask is_finite = proxy >= 0 && proxy < std::numeric_limits<double>::max();
        columns_.non_finite.write(select(counts && !is_finite, 1, 0));
        columns_.value_factor.write(measure / play_russian_roulette(select(counts && is_finite, proxy, 0)));
        columns_.likelihoods[0].write(point.likelihood * of_losses * inputs_.detector_factors[0].read());
        columns_.density_factor.write(point.likelihood * of_losses * of_fractions);
        columns_.fractions.write(collision.fractions);
        columns_.momenta(topology_.legs.size()).write(collision.momenta);
        if (!columns_.asymmetries.empty()) write_asymmetries(input, point, losses);
    }

    /// Maps the same random numbers again for each further detector. The graph shares the momenta, which are equal.
    void trace_other_detectors() {
        const MappingInput input = inputs_.mapping_input.read();
        for (std::size_t detector = 1; detector < hypothesis_.detectors.size(); ++detector) {
            const auto [point, losses] = map_for(detector, input);
            columns_.likelihoods[detector].write(point.likelihood * losses.probability *
                                                 inputs_.detector_factors[detector].read());
        }
    }

    std::size_t dimensions() const { return dimensions_; }
    /// A run gives the columns from `first_index` on, except for a VEGAS grid's start, which the device fills in.
    std::size_t given() const {
        return ColumnRange::through(inputs_.first_index, inputs_.grid).size() - (setup_.card.regular_grid ? 0 : 1);
    }

  private:
    struct MappedPoint {
        PartonPoint partons;
        Losses losses;
    };

    MappedPoint map_for(std::size_t detector_index, const MappingInput& input) {
        const Detector& detector = *hypothesis_.detectors[detector_index];
        const Topology& topology = hypothesis_.points[choice_.scan_point].seen_by(detector_index)[choice_.topology];
        numbers_used_ = dimensions_ = 0;
        cell_ = index_;
        PartonPoint point = map_to_partons(topology, variables_, detector.met(), input, [this] {
            return setup_.card.regular_grid ? next_regular_coordinate() : next_vegas_coordinate();
        });
        Losses losses = draw_losses(detector, topology, point, [this] { return next_uniform(); });
        return {std::move(point), std::move(losses)};
    }

    void write_asymmetries(const MappingInput& input, const PartonPoint& point, const Losses& losses) const {
        const Momentum frame = sum_of(point.momenta, topology_.all_legs());
        for (const LegIndex leg : topology_.all_legs()) {
            const Topology::Leg& tau = topology_.legs[leg];
            if (!tau.decays()) continue;
            const TauDecay decay =
                losses.decays[leg] ? *losses.decays[leg] : decay_of(tau, *input.legs[leg], point.visible[leg]);
            columns_.asymmetries[leg].write(tau.sign_of_asymmetry() * decay.asymmetry(point.momenta[leg], frame));
        }
    }

    /// The proxy's likelihood. It must not vanish where that of another detector does not.
    Real rough_likelihood(Real of_seen, Real of_losses) const {
        constexpr double least_of_seen = 1e-80;
        constexpr double least_of_losses = 0.1;
        if (hypothesis_.detectors.size() == 1) return of_seen * of_losses;
        return (of_seen + least_of_seen) * max(of_losses, least_of_losses);
    }

    /// The next coordinate of the lattice point, without any map.
    Real next_uniform() { return jit::lattice_number(index_, numbers_used_++); }

    /// The next coordinate of a midpoint of the regular grid. The digits of the point's index, to the base of the
    /// points per axis, give its cell on each axis.
    Real next_regular_coordinate() {
        const Real per_axis = inputs_.grid.read();
        const Real rest = floor((cell_ + 0.5) / per_axis);
        ++dimensions_;
        return (std::exchange(cell_, rest) - rest * per_axis + 0.5) / per_axis;
    }

    /// The next coordinate of the lattice point, mapped through the next axis of the sweep's VEGAS grid.
    Real next_vegas_coordinate() {
        const VegasAxis axis{.edges = jit::launch_table,
                             .first_edge = inputs_.grid.read(),
                             .offset = dimensions_ * (VegasAxis::bins + 1)};
        const VegasAxis::Image image = axis.map(next_uniform(), VegasAxis::UpperEnd::excluded);
        ++dimensions_;
        bins_.push_back(image.bin);
        jacobian_ *= image.jacobian;
        return image.value;
    }

    /// Gives each interchangeable leg the momentum that was mapped for its source leg. Assignments that differ only by
    /// such legs have the same mapping up to here, and so can share a grid.
    Momenta interchanged(const Momenta& mapped, const Reals& source_legs) const {
        Momenta momenta = mapped;
        for (auto source = source_legs.begin(); const LegSet legs : topology_.interchangeable) {
            for (const LegIndex leg : legs) {
                for (const LegIndex other : legs.without(leg)) {
                    const Mask is_source = abs(*source - static_cast<double>(other)) < 0.5;
                    momenta[leg] = select(is_source, mapped[other], momenta[leg]);
                }
                ++source;
            }
        }
        return momenta;
    }

    Real share_of_region(const Momenta& outgoing) const {
        if (!region_.split) return 1;
        const OffShellSplit::Shares shares = region_.split->shares(topology_, outgoing);
        return region_.is_off_shell ? shares.off_shell : shares.on_shell;
    }

    /// The product of (2 pi)^4 (2 / s) from the delta functions that fix x1 and x2, the flux 1 / 2s, and (2 pi)^-3 for
    /// each outgoing leg.
    Real constant_factor() const {
        const auto legs = static_cast<double>(topology_.legs.size());
        return parameter(std::pow(2 * std::numbers::pi, 4 - 3 * legs) * std::pow(setup_.collider.energy.greatest, -4));
    }

    /// Applies the parton-level cuts in the frame without total pT, as for a cross section. In the laboratory the
    /// incoming partons are tilted, and no cut there would keep a jet from being collinear with them.
    Mask passes_cuts(const Momenta& laboratory) const {
        const Momenta all = without_total_pt(laboratory);
        const Cuts cuts = setup_.cuts_for(topology_.first_member());
        Mask passes = cuts.pass(all);
        const double window = setup_.cut_settings().bwcutoff;
        if (window == CutSettings::no_window) return passes;
        for (const FinalState::Resonance& resonance : cuts.state().resonances) {
            const Real distance =
                invariant_mass(sum_of(all, resonance.legs)) - parameter(std::abs(resonance.particle->mass));
            passes = passes && abs(distance) < parameter(window * resonance.particle->width);
        }
        return passes;
    }

    /// The proxy's stand-in for x1 f(x1) x2 f(x2). It falls faster with x the more gluons there are.
    Real rough_luminosity(Real x1, Real x2) const {
        return pow((1 - x1) * (1 - x2), 2 + 2 * static_cast<double>(topology_.most_incoming_gluons())) / sqrt(x1 * x2);
    }

    /// The proxy's stand-in for the production amplitude. A t-channel exchange grows as the partonic s over the squared
    /// transverse masses of what is produced.
    Real rough_production(const Momenta& outgoing) const {
        LegSet rest = topology_.all_legs();
        Real sum = 0;
        const auto add = [&](LegSet legs) {
            const Momentum p = sum_of(outgoing, legs);
            sum += (p.e - p.z) * (p.e + p.z);
            rest -= legs;
        };
        for (const Peak& peak : std::views::reverse(topology_.peaks)) {
            if (rest.contains(peak.legs)) add(peak.legs);
        }
        for (const LegIndex leg : LegSet(rest)) add(LegSet::of(leg));
        return sum_of(outgoing, topology_.all_legs()).mass_squared() / sum;
    }

    /// The proxy's stand-in for the squared propagators of the resonances.
    Real peak_shapes(const Momenta& outgoing) const {
        Real product = 1;
        for (const Peak& peak : topology_.peaks) {
            if (peak.is_narrow) continue;
            const Real s = sum_of(outgoing, peak.legs).mass_squared();
            const double scale = std::pow(peak.poles[0]->mass, 2);
            Real shape = CauchyMixture::of(peak, 0).density(s);
            // Other diagrams may have a massless propagator here, or none.
            if (peak.is_optional)
                shape += parameter(scale / 400) / square(s + parameter(scale / 100)) + 0.03 / (s + parameter(scale));
            product *= shape * parameter(scale);
        }
        return product;
    }

    /// Decides at random whether the point is kept, and returns the probability of that. It also writes every tallied
    /// column as it must be for a point that is not kept.
    Real play_russian_roulette(Real proxy) {
        // The fourth power of a greater proxy could overflow in a sum.
        constexpr double greatest_in_moments = 1e60;

        const Real probability = clamp(proxy, inputs_.least_keep_probability.read(), 1);
        const Mask is_kept = proxy > 0 && next_uniform() < probability;
        const Real kept_proxy = select(is_kept, proxy / probability, 0);
        const Real squared = square(min(proxy, greatest_in_moments));
        columns_.proxy.write(proxy);
        columns_.outlier.write(select(proxy > 1, proxy, 0));
        columns_.outlier_label.write(inputs_.label.read());
        columns_.proxy_squared.write(squared);
        columns_.proxy_fourth.write(square(squared));
        columns_.kept_proxy.write(kept_proxy);
        columns_.is_kept.write(select(is_kept, 1, 0));
        for (std::size_t detector = 0; detector < columns_.kept_values.size(); ++detector)
            columns_.kept_values[detector].write(0);
        columns_.redone.write(0);
        return probability;
    }

    const Hypothesis& hypothesis_;
    const IntegrandChoice& choice_;
    const Setup& setup_;
    const Topology& topology_;
    const IntegrationRegion& region_;
    const IntegrationVariables& variables_;
    InputColumns inputs_;
    const WeightColumns& columns_;
    /// The point's index in the lattice rule or the regular grid.
    Real index_;
    /// The digits of the index that the regular grid has not used yet.
    Real cell_;
    /// The number of the lattice point's coordinates that have been used. Only `dimensions_` of them pass through the
    /// grid.
    std::size_t numbers_used_ = 0;
    std::size_t dimensions_ = 0;
    /// The point's VEGAS bin on each axis, and the Jacobian of that map.
    Reals bins_;
    Real jacobian_ = 1;
};

}  // namespace

std::vector<IntegrationRegion> regions_of(const Hypothesis& hypothesis, std::size_t topology) {
    const std::optional<OffShellSplit> split =
        OffShellSplit::of(hypothesis.topologies()[topology], hypothesis.variables[topology], hypothesis.detector.met());
    if (!split || hypothesis.points[0].setup->card.regular_grid) return {IntegrationRegion{}};
    return {{.split = split, .is_off_shell = false}, {.split = split, .is_off_shell = true}};
}

PointKernel trace_point_kernel(const Hypothesis& hypothesis, const IntegrandChoice& choice,
                               const WeightColumns& columns) {
    PointKernel result{};
    result.kernel = jit::trace(
        [&] {
            PointTracer tracer(hypothesis, choice, columns);
            tracer.trace();
            result.dimensions = tracer.dimensions();
            result.given = tracer.given();
        },
        inline_limit_of_points);
    if (hypothesis.detectors.size() == 1) return result;
    result.other_detectors =
        jit::trace([&] { PointTracer(hypothesis, choice, columns).trace_other_detectors(); }, inline_limit_of_points);
    result.other_detectors->condition = columns.is_kept;
    return result;
}

}  // namespace hemera
