#include "jobs/mem/hypothesis.hpp"

#include <algorithm>
#include <set>

#include "core/support/error.hpp"
#include "jobs/mem/tau_helicities.hpp"

namespace hemera {

namespace {

/// The integration may miss a peak whose width over its mass is below this, unless a variable follows it.
constexpr double narrowest_peak_left_to_grid = 2e-3;

Visibility read_visibility(const HypothesisCard& card, const Detector& detector, const ParticleNames& names) {
    Visibility visibility{card.roles(detector, names), std::vector<std::size_t>(detector.kinds().size()), {}};
    if (card.lost) {
        for (const Entry& kind : card.lost->members()) visibility.lost[detector.kind_named(kind)] = kind.whole(0, 4);
    }
    if (card.narrow) visibility.narrow = names.all_of(card.narrow->texts(), card.narrow->place());
    return visibility;
}

void require_narrow_peaks(const Hypothesis& hypothesis) {
    const auto has_one = [](const Topology& topology) { return std::ranges::any_of(topology.peaks, &Peak::is_narrow); };
    if (hypothesis.card.narrow && std::ranges::none_of(hypothesis.topologies(), has_one))
        hypothesis.card.narrow->fail("a list of resonances of the process");
}

void require_enough_candidates(const Hypothesis& hypothesis) {
    for (const Topology& topology : hypothesis.topologies()) {
        std::vector<std::size_t> legs(hypothesis.detector.kinds().size());
        for (const LegIndex leg : topology.with_fate(Topology::Leg::Fate::seen)) {
            const std::size_t index = topology.legs[leg].kind;
            const ObjectKind& kind = hypothesis.detector.kinds()[index];
            if (++legs[index] <= kind.hardest + hypothesis.visibility.lost[index]) continue;
            throw InputError("more particles become a {} than its `hardest` of {} allows. Raise that.", kind.name,
                             kind.hardest);
        }
    }
}

void warn_of_divergence(const Hypothesis& hypothesis, Reporter& reporter) {
    const CutSettings& cuts = hypothesis.points[0].setup->cut_settings();
    const auto found =
        std::ranges::find_if(hypothesis.topologies(), [](const Topology& t) { return !t.radiated.empty(); });
    if (found == hypothesis.topologies().end() || !cuts.values.empty() || !cuts.by_pdg.empty() ||
        !cuts.formulas.empty())
        return;
    reporter.note(
        fmt::format("Warning: '{}' diverges where {} runs along a beam, as a recoil or a loss allows. Give it loose "
                    "cuts, such as cuts = {{ ptj = 10 }}.",
                    hypothesis.card.name, found->names(LegSet::of(found->radiated.first()))));
}

/// Whether exchanging electrons and muons turns some final state into one that the hypothesis lacks.
bool lacks_other_flavours(const Hypothesis& hypothesis) {
    using Leptons = std::multiset<std::pair<std::size_t, int>>;
    std::set<Leptons> written;
    std::set<Leptons> exchanged;
    for (const Topology& topology : hypothesis.topologies()) {
        Leptons own;
        Leptons other;
        for (const Topology::Leg& leg : topology.legs) {
            if (leg.own_flavour() == 0) continue;
            const int sign = leg.particle->pdg > 0 ? 1 : -1;
            own.emplace(leg.kind, sign * leg.own_flavour());
            other.emplace(leg.kind, sign * (electron_code + muon_code - leg.own_flavour()));
        }
        written.insert(std::move(own));
        exchanged.insert(std::move(other));
    }
    return written != exchanged;
}

void refuse_lost_taus_outside_met(const Hypothesis& hypothesis) {
    const auto is_lost_tau = [](const Topology::Leg& leg) {
        return leg.fate == Topology::Leg::Fate::lost && leg.decays();
    };
    for (const Topology& topology : hypothesis.topologies()) {
        if (!hypothesis.detector.met().includes_lost && std::ranges::any_of(topology.legs, is_lost_tau))
            hypothesis.card.lost->fail("without the kinds that taus decay to, since MET has includes_lost = false");
    }
}

}  // namespace

Hypothesis::Hypothesis(const HypothesisCard& given, const Detector& seen_by,
                       const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter)
    : card(given), detector(seen_by), detectors{&seen_by}, weights{{card.name, 0}} {
    const std::string place = fmt::format("{}: in the hypothesis '{}'", card.place, card.name);
    auto nominal = std::make_unique<Setup>(card.physics, pdf_folders, reporter);
    if (!nominal->collider.pdf)
        throw InputError("{}: weights need hadron beams. Give a process of two partons, as in \"p p > ...\".", place);
    if (!nominal->collider.has_one_pdf() || nominal->collider.boost != 1)
        throw InputError(
            "{}: weights need two proton or antiproton beams of one energy and one PDF. Change collider.{}.", place,
            nominal->collider.has_one_pdf() ? "energies to sqrt_s" : "beams or collider.pdf");
    visibility = read_visibility(card, detector, ParticleNames(nominal->model, card.physics.definitions));
    at_place(place, [&] { separate_tau_helicities(*nominal, detector, visibility.roles); });
    std::vector<Topology> found = at_place(place, [&] { return find_topologies(*nominal, detector, visibility); });
    points.push_back({std::move(nominal), std::move(found)});
    refuse_lost_taus_outside_met(*this);
    require_narrow_peaks(*this);
    at_place(place, [&] { require_enough_candidates(*this); });

    const auto is_indirect = [](const Topology::Leg& leg) { return leg.decays() || leg.fake != nullptr; };
    const auto has_indirect = [&](const Topology& each) { return std::ranges::any_of(each.legs, is_indirect); };
    if (card.is_mean_of_assignments && std::ranges::any_of(topologies(), has_indirect))
        throw InputError("{}: with fakes or decays of taus, the assignments must be a \"sum\".", place);
    warn_of_divergence(*this, reporter);

    leptons_may_stand_in = lacks_other_flavours(*this);
    if (leptons_may_stand_in) {
        reporter.note(fmt::format(
            "'{}' has only some lepton flavours. In events with others, its leptons stand for either.", card.name));
    }
    at_place(place, [&] { add_scan(pdf_folders); });

    for (const Topology& topology : topologies()) {
        std::vector<IntegrationVariables> choices =
            at_place(place, [&] { return choose_variables(topology, detector.met(), card.variables + 1); });
        if (choices.size() <= card.variables)
            throw InputError("{}: there are only {} choice(s) of variables. Lower `variables`.", place, choices.size());
        variables.push_back(std::move(choices.back()));
        missed_factors.push_back(left_to_grid(variables.back(), topology, detector.met()).size());
        for (const Peak& peak : topology.peaks) {
            if (variables.back().follows(peak) || topology.exact_legs().contains(peak.legs) ||
                peak.relative_width() > narrowest_peak_left_to_grid)
                continue;
            reporter.note(
                fmt::format("Warning: in '{}', no variable follows the narrow {} ({}), so the weights may miss it. "
                            "Give more objects a transfer function, or [met] a covariance.",
                            card.name, peak.poles.back()->name, topology.names(peak.legs)));
        }
    }
    proxy_classes = find_proxy_classes(*points[0].setup, topologies(), variables);
}

std::size_t Hypothesis::most_outgoing_legs() const {
    std::size_t most = 0;
    for (const Topology& topology : topologies()) most = std::max(most, topology.legs.size());
    return most;
}

}  // namespace hemera
