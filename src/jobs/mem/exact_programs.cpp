#include "jobs/mem/exact_programs.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/followed_mass.hpp"
#include "jobs/mem/parton_mapping.hpp"
#include "jobs/mem/tau_helicities.hpp"
#include "physics/collider/luminosity.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// The columns that the device fills for one topology.
struct ExactInputs : Layout {
    ExactInputs(const Hypothesis& hypothesis, std::size_t legs)
        : measured(columns(Momenta(legs))),
          extra_pt(range(hypothesis.detector.met().recoil ? 2 : 0)),
          met(range(uses_met(hypothesis) ? 5 : 0)) {}

    /// This is 1 where the first parton comes from the second beam, and else 0.
    Column is_mirrored = column();
    MomentaColumns measured;
    /// The x and y of the sum of the objects that are not assigned.
    ColumnRange extra_pt;
    /// The x and y of the total pT that MET implies, and the CholeskyFactor of its covariance.
    ColumnRange met;
};

/// The columns that the kernels write. They come after the longest ExactInputs, so that all topologies of a hypothesis
/// can share the amplitudes' kernels. The first are in the order of an ExactRow.
struct ExactColumns : Layout {
    explicit ExactColumns(const Hypothesis& hypothesis)
        : Layout(ExactInputs(hypothesis, hypothesis.most_outgoing_legs()).size()),
          outgoing(range(4 * hypothesis.most_outgoing_legs())),
          all_momenta(range(4 * Topology::incoming_legs + outgoing.size())),
          luminosities(range(hypothesis.points[0].setup->classes.size())),
          squared_amplitudes(range(luminosities.size())) {}

    MomentaColumns momenta(std::size_t outgoing_legs) const {
        return {all_momenta.first(), Momenta(Topology::incoming_legs + outgoing_legs)};
    }

    Column value = column();
    Column is_within_bounds = column();
    Column density = column();
    ColumnRange outgoing;
    ColumnRange all_momenta;
    /// The next two have a column for each of Setup::classes. A luminosity includes the couplings that follow a mass.
    ColumnRange luminosities;
    ColumnRange squared_amplitudes;
    /// The sum of luminosity times |M|^2 times the first is the density, and times both it is the value.
    Column density_factor = column();
    Column volume = column();
    /// This is 1 where the point passes the cuts, and else 0.
    Column counts = column();
    Column alpha_s = column();
    Column redone = column();
};

std::optional<FollowedMass> followed_mass_of(const Hypothesis& hypothesis, const Setup& setup) {
    if (!hypothesis.card.follow) return std::nullopt;
    return FollowedMass(*hypothesis.card.follow, setup);
}

/// Amplitudes are quicker with the beams along z, so they are computed in such a frame if it cannot matter. It can for
/// helicities, for the states of a massless boson where widths break gauge invariance, and for massive partons, which
/// get massless momenta.
Setup::Beams beams_for_amplitudes(const Setup& setup) {
    const auto is_invariant = [&](const Subprocess& subprocess) {
        const auto is_massless = [&](int pdg) { return setup.model.particle(pdg).mass == 0; };
        const auto is_gauge_boson = [&](int pdg) { return is_massless(pdg) && setup.model.particle(pdg).spin > 2; };
        return !subprocess.is_polarised() && std::ranges::all_of(subprocess.incoming, is_massless) &&
               std::ranges::none_of(subprocess.legs(), is_gauge_boson);
    };
    return std::ranges::all_of(setup.subprocesses, is_invariant) ? Setup::Beams::along_z : Setup::Beams::anywhere;
}

class ExactTracer {
  public:
    ExactTracer(const Hypothesis& hypothesis, const Setup& setup, const Topology& topology,
                const std::optional<FollowedMass>& followed, const ExactColumns& columns)
        : met_(hypothesis.detector.met()),
          setup_(setup),
          topology_(topology),
          followed_(followed),
          cuts_(setup.cuts_for(topology.first_member())),
          inputs_(hypothesis, topology.legs.size()),
          columns_(columns) {}

    std::size_t given() const { return inputs_.size() - 1; }

    /// Writes all that the amplitudes need, and the factors that multiply them.
    void trace_kinematics() const {
        Momenta outgoing = inputs_.measured.read();
        Real volume = 1;
        Real likelihood = 1;
        for (const LegIndex leg : topology_.all_legs()) {
            outgoing[leg] = on_shell(topology_.legs[leg], outgoing[leg], volume);
            likelihood *=
                topology_.legs[leg].probability(outgoing[leg]) * topology_.legs[leg].efficiency(outgoing[leg]);
        }
        const Momentum total = sum_of(outgoing, topology_.all_legs());
        if (!inputs_.met.empty()) likelihood *= met_density(total);
        if (met_.recoil)
            likelihood *= recoil_density(met_, total, inputs_.extra_pt[0].read(), inputs_.extra_pt[1].read());
        const PartonCollision collision = add_incoming_partons(outgoing, setup_.collider.energy.greatest);
        const auto [is_light_enough, is_heavy_enough] = against_windows(collision.momenta);
        const Mask counts = collision.is_possible && is_light_enough && is_heavy_enough &&
                            cuts_.pass(without_total_pt(collision.momenta));
        const Mask has_scale = write_luminosities(collision, counts);
        // The flux gives one factor 1 / (x1 x2). The other is there because the PDFs come as x f(x).
        const Real density_factor = likelihood / square(collision.fractions[0] * collision.fractions[1]);
        columns_.density_factor.write(select(has_scale, density_factor, NAN));
        const auto legs = static_cast<double>(outgoing.size());
        columns_.volume.write(volume * parameter(std::pow(2 * std::numbers::pi, 4 - 3 * legs) *
                                                 std::pow(setup_.collider.energy.greatest, -4)));
        columns_.is_within_bounds.write(select(is_light_enough, 1, 0));
        columns_.counts.write(select(counts, 1, 0));
        columns_.redone.write(0);
        MomentaColumns(columns_.outgoing.first(), outgoing).write(outgoing);
        columns_.momenta(outgoing.size()).write(for_amplitudes(collision.momenta));
    }

    void trace_values() const {
        Real sum = 0;
        for (const auto& [index, members] : topology_.members)
            sum += columns_.luminosities[index].read() * columns_.squared_amplitudes[index].read();
        const Mask counts = columns_.counts.read() > 0;
        const Real density = sum * columns_.density_factor.read();
        columns_.density.write(select(counts, density, 0));
        columns_.value.write(select(counts, density * columns_.volume.read(), 0));
    }

  private:
    Mask is_mirrored() const { return inputs_.is_mirrored.read() > 0; }

    /// A mirror image exchanges the incoming partons. A half turn about x then brings the first back to +z.
    Momenta for_amplitudes(const Momenta& laboratory) const {
        const bool is_along_z = beams_for_amplitudes(setup_) == Setup::Beams::along_z;
        Momenta all = is_along_z ? without_total_pt(laboratory) : laboratory;
        const Momentum first = select(is_mirrored(), all[1], all[0]);
        all[1] = select(is_mirrored(), all[0], all[1]);
        all[0] = first;
        if (!is_along_z) return all;
        for (Momentum& p : all) p = select(is_mirrored(), Momentum{p.e, p.x, -p.y, -p.z}, p);
        return all;
    }

    /// The particle has its own mass, and the object's direction and energy or pT. `volume` gains d^3p / 2E per
    /// dE dtheta dphi of the object.
    static Momentum on_shell(const Topology::Leg& leg, const Momentum& measured, Real& volume) {
        const Real mass = parameter(leg.mass());
        const Real measured_size = sqrt(measured.spatial_dot(measured));
        const bool keeps_size = leg.transfer->is_in_pt();
        const Real energy = keeps_size ? sqrt(square(measured_size) + square(mass)) : measured.e;
        const Real size = keeps_size ? measured_size : (mass.is(0) ? energy : sqrt(square(energy) - square(mass)));
        const Direction direction = Direction::of(measured);
        volume *= size * direction.sine() / 2;
        if (keeps_size) volume *= measured.e / energy;
        return direction.momentum(energy, size);
    }

    Real met_density(const Momentum& total) const {
        const auto given = [&](std::size_t i) { return inputs_.met[i].read(); };
        return gaussian_density(Momentum{0, given(0), given(1), 0} - total, {given(2), given(3), given(4)});
    }

    /// Whether all written decays lie below the upper ends of their windows, and whether they lie above the lower ones.
    /// A resonance whose mass follows the event always does.
    std::pair<Mask, Mask> against_windows(const Momenta& all) const {
        const double window = setup_.cut_settings().bwcutoff;
        std::pair within{Mask(true), Mask(true)};
        if (window == CutSettings::no_window) return within;
        const int followed = followed_ ? followed_->resonance(topology_.members.begin()->first).value_or(0) : 0;
        for (const auto& [legs, particle] : cuts_.state().resonances) {
            if (std::abs(particle->pdg) == std::abs(followed)) continue;
            const Real distance = invariant_mass(sum_of(all, legs)) - parameter(std::abs(particle->mass));
            const Real reach = parameter(window * particle->width);
            within = {within.first && distance < reach, within.second && distance > -reach};
        }
        return within;
    }

    /// Writes alpha_s too, and returns whether the card's scale is valid. The stand-ins keep the look-ups in the PDFs
    /// valid at points that do not count.
    Mask write_luminosities(const PartonCollision& collision, Mask counts) const {
        constexpr double stand_in_scale = 100;
        constexpr double stand_in_fraction = 0.1;
        const Collider& collider = setup_.collider;
        const EventScale scale = scale_of_event(collider.scale, setup_.model, cuts_.state(), collision.momenta);
        const Real scale_squared = square(select(scale.is_valid, scale.value, stand_in_scale));
        columns_.alpha_s.write(alpha_s_at(collider, setup_.model, scale_squared));
        std::array<Real, 2> fractions = collision.fractions;
        for (Real& fraction : fractions) fraction = select(counts, fraction, stand_in_fraction);
        PartonDensities densities(*collider.pdf, fractions, scale_squared);
        for (const auto& [index, members] : topology_.members) {
            std::array<Real, 2> by_order{0, 0};
            for (const Subprocess* member : members) {
                for (std::size_t order = 0; order < (member->mirrored ? 2U : 1U); ++order) {
                    const PartonDensities::Pair pair =
                        densities.of_pair(collider.in_proton(member->incoming[order], 0),
                                          collider.in_proton(member->incoming[1 - order], 1));
                    by_order[order] += pair.first * pair.second;
                }
            }
            const Real couplings = followed_ ? followed_->coupling_factor(index, collision.momenta) : 1;
            columns_.luminosities[index].write(select(is_mirrored(), by_order[1], by_order[0]) * couplings);
        }
        return scale.is_valid;
    }

    const MetModel& met_;
    const Setup& setup_;
    const Topology& topology_;
    const std::optional<FollowedMass>& followed_;
    Cuts cuts_;
    ExactInputs inputs_;
    const ExactColumns& columns_;
};

/// Traces and loads the kernels of one scan point, and returns a recipe for each topology.
std::vector<Recipe> compile_exact_point(const Hypothesis& hypothesis, const Hypothesis::ScanPoint& point,
                                        bool returns_momenta, Precision precision, Dispatcher& dispatcher) {
    const Setup& setup = *point.setup;
    const std::optional<FollowedMass> followed = followed_mass_of(hypothesis, setup);
    const ExactColumns columns(hypothesis);
    const Setup::Beams beams = beams_for_amplitudes(setup);
    const std::size_t classes = setup.classes.size();
    std::vector<std::vector<jit::Kernel>> groups(classes + point.topologies.size());
    std::vector<std::size_t> column_counts(classes);
    std::vector<std::size_t> given(point.topologies.size());
    const auto trace_class = [&](std::size_t index) {
        const Subprocess& subprocess = setup.classes[index][0];
        const AmplitudeColumns places{.alpha_s = columns.alpha_s,
                                      .momenta = columns.momenta(subprocess.legs().size() - Topology::incoming_legs),
                                      .result = columns.squared_amplitudes[index],
                                      .redone = columns.redone,
                                      .in_use = Layout(columns.size()),
                                      .wanted = columns.counts};
        const std::optional<int> on_peak = followed ? followed->resonance(index) : std::nullopt;
        MatrixElement::Kernels traced = matrix_element_in_laboratory(setup, subprocess, beams, on_peak)
                                            ->kernels(places, precision, inline_limit_among(classes));
        groups[index] = std::move(traced.kernels);
        column_counts[index] = traced.columns;
    };
    const auto trace_topology = [&](std::size_t index) {
        const ExactTracer tracer(hypothesis, setup, point.topologies[index], followed, columns);
        groups[classes + index] = {jit::trace([&] { tracer.trace_kinematics(); }),
                                   jit::trace([&] { tracer.trace_values(); })};
        given[index] = tracer.given();
    };
    dispatcher.for_each(
        groups.size(), [&](std::size_t i) { i < classes ? trace_class(i) : trace_topology(i - classes); },
        [](std::size_t) {});

    const std::vector<Programs> loaded = dispatcher.load_groups(std::move(groups));
    std::vector<Recipe> recipes;
    for (const Topology& topology : point.topologies) {
        const Programs& own = loaded[classes + recipes.size()];
        Programs programs{own.front()};
        for (const auto& [index, members] : topology.members)
            std::ranges::copy(loaded[index], std::back_inserter(programs));
        programs.push_back(own.back());
        recipes.push_back({.columns = std::ranges::max(column_counts),
                           .given = given[recipes.size()],
                           .programs = std::move(programs),
                           .kept = {columns.value, returns_momenta ? ExactRow::momenta + 4 * topology.legs.size()
                                                                   : ExactRow::density}});
    }
    return recipes;
}

}  // namespace

bool is_fully_measured(const Hypothesis& hypothesis) {
    // Only the integral has the factors of classes that are separated by the helicities of taus.
    const std::vector<double>& shares = hypothesis.points[0].setup->branching_ratios;
    if (std::ranges::any_of(shares, [](double share) { return share != 1; })) return false;
    return std::ranges::all_of(hypothesis.topologies(),
                               [](const Topology& topology) { return topology.exact_legs() == topology.all_legs(); });
}

bool needs_integrals(const Hypothesis& hypothesis) {
    return !is_fully_measured(hypothesis) || hypothesis.card.physics.regular_grid || hypothesis.detectors.size() > 1 ||
           hypothesis.scans_seen_masses;
}

bool uses_met(const Hypothesis& hypothesis) {
    return !is_fully_measured(hypothesis) ||
           !legs_in_total_pt(hypothesis.topologies()[0], hypothesis.detector.met()).empty();
}

void check_total_pt(const Hypothesis& hypothesis) {
    const MetModel& met = hypothesis.detector.met();
    if (is_fully_measured(hypothesis) || met.has_covariance || met.kind == MetModel::Kind::invisible) return;
    for (const Topology& topology : hypothesis.topologies()) {
        if (topology.exact_legs() != topology.all_legs()) continue;
        throw InputError(
            "{}: in the hypothesis '{}', only some final states are fully measured, such as {}. With an exact MET, "
            "their weights have other units than the rest. Give [met] a covariance.",
            hypothesis.card.place, hypothesis.card.name, topology.names(topology.all_legs()));
    }
}

void check_followed_mass(const Hypothesis& hypothesis, const WeighCard& card) {
    if (!hypothesis.card.follow) return;
    const Entry& key = *hypothesis.card.follow;
    const auto refuse = [&](const char* cause_and_remedy) {
        throw InputError("{}: the mass {} cannot follow the event, because {}.", key.place(), excerpt(key.text()),
                         cause_and_remedy);
    };
    for (const Hypothesis::ScanPoint& point : hypothesis.points) followed_mass_of(hypothesis, *point.setup);
    if (!is_fully_measured(hypothesis))
        refuse(
            "some particle is invisible, lost, decayed or has a transfer function. Make all of them exact objects, or "
            "use `scan`");
    if (card.normalisation)
        refuse("each event would need a cross section of its own. Set normalise = false, or use `scan`");
    if (card.physics.regular_grid) refuse("the regular grid knows only fixed masses. Remove integration.method");
    if (needs_integrals(hypothesis))
        refuse("the scan changes the detector or an object's mass. Make several hypotheses");
    for (const HypothesisCard::ScanPoint& point : hypothesis.card.scan) {
        for (const auto& [name, value] : point.parameters) {
            if (lower_case(name) == lower_case(key.text())) refuse("it is scanned too. Make two hypotheses");
        }
    }
}

ExactPrograms::ExactPrograms(const Hypothesis& hypothesis, const OutputCard& output, Precision precision,
                             Dispatcher& dispatcher, Reporter& reporter) {
    for (const Hypothesis::ScanPoint& point : hypothesis.points) {
        recipes_.push_back(
            compile_exact_point(hypothesis, point, output.has_momenta && recipes_.empty(), precision, dispatcher));
        reporter.progress("compiling " + hypothesis.card.name,
                          static_cast<double>(recipes_.size()) / static_cast<double>(hypothesis.points.size()));
    }
    for (const Topology& topology : hypothesis.topologies()) {
        const auto has_mirror = [](const auto& entry) {
            return std::ranges::any_of(entry.second, &Subprocess::mirrored);
        };
        beam_orders_.push_back(std::ranges::any_of(topology.members, has_mirror) ? 2 : 1);
    }
}

}  // namespace hemera
