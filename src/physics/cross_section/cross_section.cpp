#include "physics/cross_section/cross_section.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "core/support/error.hpp"
#include "physics/collider/luminosity.hpp"
#include "physics/collider/scale_choice.hpp"
#include "physics/cross_section/merged_pdfs.hpp"
#include "physics/setup/bias.hpp"
#include "physics/setup/stored_steps.hpp"

namespace hemera {

namespace {

/// One way in which a pair of flavours can come from the two beams.
struct BeamAssignment {
    /// The number of subprocesses that have these flavours in this orientation.
    Real count;
    PartonDensities::Pair densities;

    Real luminosity() const { return count * densities.first * densities.second; }
};

}  // namespace

CrossSection::Columns::Columns(const Layout& sampler, const Setup& setup, const FinalState& state)
    : Layout(sampler),
      momenta(columns(Momenta(state.legs.size()))),
      scales(*this, setup, state),
      beams(columns(std::vector<BeamState>(setup.collider.energy.is_given ? 1 : 0))) {}

void CrossSection::Columns::write(const Setup& setup, const FinalState& state, const Collision& point,
                                  Real acceptance) const {
    // The clustering's kernels replace the scales that are theirs.
    const auto scale_of = [&](const UserFormula& formula) {
        return clustering_factor(formula) ? EventScale{z_mass, Mask(true)}
                                          : scale_of_event(formula, setup.model, state, point.laboratory);
    };
    EventScale event_scale = scale_of(setup.collider.scale);
    if (!scales.factorisation.empty()) {
        const std::array of_beams{scale_of(setup.collider.factorisation_scales[0]),
                                  scale_of(setup.collider.factorisation_scales[1])};
        event_scale.is_valid = event_scale.is_valid && of_beams[0].is_valid && of_beams[1].is_valid;
        for (const std::size_t side : {0, 1})
            scales.factorisation[side].write(
                select(point.orientation < 0, of_beams[1 - side].value, of_beams[side].value));
    }
    const Real bias = bias_of(setup, state, point.laboratory);
    const Mask is_valid = event_scale.is_valid && bias > 0 && bias < std::numeric_limits<double>::max();
    passes.write(select(point.passes && is_valid, acceptance * bias, 0));
    sample_columns.fault.write(select(point.passes && !is_valid, 1, 0));
    sample_columns.weight.write(0);
    sample_columns.redone.write(0);
    exp_rapidity.write(point.exp_rapidity);
    orientation.write(point.orientation);
    scale.write(event_scale.value);
    flavour_unit.write(point.flavour_unit);
    momenta.write(point.partonic);
    beams.write(point.beams);
    alpha_s.write(alpha_s_at(setup.collider, setup.model, square(event_scale.value)));
}

Real flux_of(const Collider& collider, const Momenta& partonic) {
    return collider.is_decay() ? 2 * partonic[0].e
                               : partonic[0].z * (partonic[0].e + partonic[1].e) * (4 / picobarn_per_inverse_gev2);
}

CrossSection::CrossSection(const Setup& setup, const AmplitudeClass& members)
    : setup_(setup), members_(members), cuts_(setup.cuts_for(members[0])) {
    std::map<std::vector<int>, std::vector<const Subprocess*>> by_incoming;
    for (const Subprocess& member : members) by_incoming[member.incoming].push_back(&member);
    for (auto& [incoming, list] : by_incoming) by_initial_state_.push_back(std::move(list));
}

bool CrossSection::is_mirrored() const {
    return std::ranges::any_of(members_, &Subprocess::mirrored);
}

std::vector<const Subprocess*> CrossSection::members_with(std::size_t initial_state, bool swapped) const {
    std::vector<const Subprocess*> list = by_initial_state_[initial_state];
    std::erase_if(list, [&](const Subprocess* member) { return swapped && !member->mirrored; });
    return list;
}

MatrixElement::Kernels CrossSection::trace_amplitude(Precision precision, const Layout& in_use) const {
    const AmplitudeColumns columns{.alpha_s = layout().alpha_s,
                                   .momenta = layout().momenta,
                                   .result = layout().me2,
                                   .redone = sample_columns.redone,
                                   .in_use = Layout(in_use.size()),
                                   .wanted = layout().passes};
    const std::string step = fmt::format("amplitude of {} in process {}, in {} precision",
                                         members_[0].name(setup_.model), members_[0].process, name_of(precision));
    return recall_kernels(setup_.card, step, [&] {
        return setup_.matrix_element(members_[0], Setup::Beams::along_z)
            ->kernels(columns, precision, inline_limit_among(setup_.classes.size()));
    });
}

jit::Kernel CrossSection::trace_random_numbers() const {
    return jit::trace([&] {
        const Reals numbers = random_numbers();
        Layout(columns()).column().write(std::accumulate(numbers.begin(), numbers.end(), Real(0)));
    });
}

std::array<Real, 2> CrossSection::squared_pdf_scales() const {
    const ScaleColumns& scales = layout().scales;
    const Reals first_emissions = scales.merged.read().first_emissions;
    const auto of_side = [&](std::size_t side) {
        const Real scale = (scales.factorisation.empty() ? layout().scale : scales.factorisation[side]).read();
        return square(first_emissions.empty() ? scale : min(scale, first_emissions[side]));
    };
    return {of_side(0), of_side(1)};
}

Reals CrossSection::parton_luminosities(std::array<Real, 2> fractions, double factor) const {
    const Collider& collider = setup_.collider;
    PartonDensities densities(collider.pdf.value(), fractions, squared_pdf_scales());
    const auto assignment = [&](std::size_t state, bool swapped) {
        const std::vector<int>& partons = by_initial_state_[state][0]->incoming;
        return BeamAssignment{.count = parameter(factor * static_cast<double>(members_with(state, swapped).size())),
                              .densities = densities.of_pair(collider.in_proton(partons[0], swapped ? 1 : 0),
                                                             collider.in_proton(partons[1], swapped ? 0 : 1))};
    };
    Subroutine luminosity_of([](Real orientation, const BeamAssignment& direct, const BeamAssignment& mirror) {
        return select(orientation < 0, mirror.luminosity(), direct.luminosity());
    });
    Reals luminosities;
    for (std::size_t state = 0; state < by_initial_state_.size(); ++state) {
        const BeamAssignment direct = assignment(state, false);
        const BeamAssignment mirror = assignment(state, true);
        luminosities.push_back(luminosity_of(layout().orientation.read(), direct, mirror));
    }
    return luminosities;
}

Reals CrossSection::beam_luminosities(std::array<Real, 2> fractions, double factor) const {
    BeamDensities densities(setup_.collider, fractions, squared_pdf_scales(), layout().beams.read());
    Reals luminosities;
    for (const std::vector<const Subprocess*>& alike : by_initial_state_)
        luminosities.push_back(parameter(factor * static_cast<double>(alike.size())) * densities.of(*alike[0]));
    return luminosities;
}

Real CrossSection::trace_luminosity() const {
    const Collider& collider = setup_.collider;
    const double branching_ratio =
        setup_.branching_ratios.empty() ? 1 : setup_.branching_ratios.at(&members_ - setup_.classes.data());
    const double factor = branching_ratio * collider.share_of_helicities(members_[0]);
    const ColumnRange clustering_weight = layout().scales.clustering_weight;
    Real common = clustering_weight.empty() ? Real(1) : clustering_weight[0].read();
    for (const BeamState& state : layout().beams.read()) common *= state.weight;
    if (!collider.radiates()) {
        layout().initial_state.write(0);
        return common * parameter(factor * static_cast<double>(members_.size()));
    }
    const Momenta momenta = layout().momenta.read();
    const Real sqrt_tau = (momenta[0].e + momenta[1].e) * parameter(1 / collider.sqrt_s);
    Real exp_rapidity = layout().exp_rapidity.read();
    if (collider.boost != 1)
        exp_rapidity *=
            select(layout().orientation.read() < 0, parameter(collider.boost), parameter(1 / collider.boost));
    const std::array fractions{sqrt_tau * exp_rapidity, sqrt_tau / exp_rapidity};
    const Reals luminosities =
        collider.has_one_pdf() ? parton_luminosities(fractions, factor) : beam_luminosities(fractions, factor);

    // A PDF may be negative. So a state is picked by the size of its luminosity, and gives the weight its sign.
    Real total = 0;
    for (const Real& luminosity : luminosities) total += abs(luminosity);
    Real left = total * layout().flavour_unit.read();
    Real picked = 0;
    Real picked_luminosity = luminosities[0];
    for (std::size_t state = 1; state < luminosities.size(); ++state) {
        left -= abs(luminosities[state - 1]);
        picked = select(left > 0, static_cast<double>(state), picked);
        picked_luminosity = select(left > 0, luminosities[state], picked_luminosity);
    }
    layout().initial_state.write(picked);
    return select(picked_luminosity < 0, -total, total) * common * trace_pdf_ratios(collider, *this, picked, fractions);
}

void CrossSection::throw_fault() const {
    UserFormula formula = setup_.collider.scale;
    for (const UserFormula& other : setup_.card.factorisation_scales) formula.text += "' or '" + other.text;
    if (const std::optional<UserFormula>& bias = setup_.card.bias)
        formula = {formula.text + "' or the bias '" + bias->text, bias->place};
    throw FutileWork(
        "{}{}the scale '{}' is zero, negative or not finite in an event that passes the cuts. It must be positive: "
        "bound it with max().",
        formula.place, formula.place.empty() ? "" : ": ", formula.text);
}

}  // namespace hemera
