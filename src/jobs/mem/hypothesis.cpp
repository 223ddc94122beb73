#include "jobs/mem/hypothesis.hpp"

#include <algorithm>

#include "core/support/error.hpp"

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

/// Whether the topologies of two scan points can share their variables and assignments.
bool are_alike(const Topology& a, const Topology& b) {
    const auto class_of = [](const auto& entry) { return entry.first; };
    const auto seen_mass = [](const Topology::Leg& leg) { return leg.transfer ? leg.mass() : 0; };
    return a.names(a.all_legs()) == b.names(b.all_legs()) &&
           std::ranges::equal(a.legs, b.legs, {}, seen_mass, seen_mass) &&
           std::ranges::equal(a.peaks, b.peaks, {}, &Peak::legs, &Peak::legs) &&
           std::ranges::equal(a.members, b.members, {}, class_of, class_of);
}

}  // namespace

Hypothesis::Hypothesis(const HypothesisCard& given, const Detector& seen_by,
                       const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter)
    : card(given), detector(seen_by), weights{{card.name, 0}} {
    const std::string place = fmt::format("{}: in the hypothesis '{}'", card.place, card.name);
    const auto add_point = [&](std::unique_ptr<const Setup> setup) {
        std::vector<Topology> found = at_place(place, [&] { return find_topologies(*setup, detector, visibility); });
        points.push_back({std::move(setup), std::move(found)});
    };
    auto nominal = std::make_unique<const Setup>(card.physics, pdf_folders, reporter);
    if (!nominal->collider.pdf)
        throw InputError("{}: weights need hadron beams. Give a process of two partons, as in \"p p > ...\".", place);
    visibility = read_visibility(card, detector, ParticleNames(nominal->model, card.physics.definitions));
    add_point(std::move(nominal));
    require_narrow_peaks(*this);
    at_place(place, [&] { require_enough_candidates(*this); });

    const auto is_indirect = [](const Topology::Leg& leg) { return leg.decays() || leg.fake != nullptr; };
    const auto has_indirect = [&](const Topology& each) { return std::ranges::any_of(each.legs, is_indirect); };
    if (card.is_mean_of_assignments && std::ranges::any_of(topologies(), has_indirect))
        throw InputError("{}: with fakes or decays of taus, the assignments must be a \"sum\".", place);
    warn_of_divergence(*this, reporter);

    Reporter silent;
    for (const HypothesisCard::ScanPoint& scanned : card.scan) {
        Card changed = points[0].setup->card;
        for (const auto& [name, value] : scanned.parameters) changed.model.set(name, value);
        auto setup = std::make_unique<const Setup>(std::move(changed), pdf_folders, silent);
        const bool is_nominal = setup->model.parameters() == points[0].setup->model.parameters();
        weights.emplace_back(card.name + scanned.suffix, is_nominal ? 0 : points.size());
        if (is_nominal) continue;
        add_point(std::move(setup));
        if (!std::ranges::equal(points.back().topologies, topologies(), are_alike)) {
            throw InputError(
                "{}: {} has other diagrams, resonances or masses of objects than the card's own parameters. Make it a "
                "hypothesis of its own.",
                place, weights.back().first);
        }
    }

    for (const Topology& topology : topologies()) {
        std::vector<IntegrationVariables> choices =
            at_place(place, [&] { return choose_variables(topology, detector.met(), card.variables + 1); });
        if (choices.size() <= card.variables)
            throw InputError("{}: there are only {} choice(s) of variables. Lower `variables`.", place, choices.size());
        variables.push_back(std::move(choices.back()));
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
}

std::size_t Hypothesis::most_outgoing_legs() const {
    std::size_t most = 0;
    for (const Topology& topology : topologies()) most = std::max(most, topology.legs.size());
    return most;
}

}  // namespace hemera
