#include "physics/derivation/selection_probe.hpp"

namespace hemera::derivation {

namespace {

constexpr double edge_precision = 1e-4;

/// Mixes the windows without and with a tag. The rate is taken as constant between the trial values.
Window mixed(const Window& untagged, const Window& tagged, const std::function<double(double)>& rate, Numbers edges) {
    for (const Window* window : {&untagged, &tagged}) std::ranges::copy(window->edges(), std::back_inserter(edges));
    std::ranges::sort(edges);
    Window sum;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        const double middle = i + 1 < edges.size() ? (edges[i] + edges[i + 1]) / 2 : 2 * edges[i];
        const double gain = tagged.at(middle) - untagged.at(middle);
        sum.set_from(edges[i], untagged.at(middle) + (gain != 0 ? gain * rate(middle) : 0));
    }
    return sum;
}

double variance_of_pt(const Parton& parton) {
    double variance = 0;
    for (const Vector& error : parton.errors)
        variance += std::pow(error.x * parton.momentum.x + error.y * parton.momentum.y, 2);
    return variance / parton.momentum.pt_squared();
}

/// Puts trial objects in the place of one parton's own. As in the weights, they have the parton's direction.
class Replacement {
  public:
    Replacement(const TruthEvent& event, const Parton& parton, const MetConvention& met)
        : parton_(parton),
          met_(met),
          rest_(parton.object ? without_object(event.reco, *parton.kind, *parton.object) : event.reco),
          unit_(object_along(1, eta_of(parton.momentum), std::atan2(parton.momentum.y, parton.momentum.x))),
          met_of_rest_(constant_momentum(rest_.met) -
                       met.share_of(parton, parton.object ? &event.object_of(parton) : nullptr)) {
        unit_.charge = visible_charge(*parton.species);
        if (parton.object) unit_.fields = event.object_of(parton).fields;
    }

    RecoObject object(double pt, double tag) const {
        RecoObject object = unit_;
        object.momentum = object.momentum * pt;
        object.tag = tag;
        return object;
    }
    /// The other objects, with the MET that goes with this one. It is null if the parton is lost.
    const RecoEvent& rest(const RecoObject* object) {
        rest_.met = as_momentum(met_of_rest_ + met_.share_of(parton_, object));
        return rest_;
    }

  private:
    const Parton& parton_;
    const MetConvention& met_;
    RecoEvent rest_;
    RecoObject unit_;
    Vector met_of_rest_;
};

Outcome outcome_of(const TruthEvent& event, const Parton& parton, const MetConvention& met, const TagRate& tag_rate,
                   SelectionProbe& probe) {
    Outcome outcome{parton.species->pdg, pt_of(parton.momentum), eta_of(parton.momentum), variance_of_pt(parton)};
    Numbers trials{1e-2, 1e4};
    for (const double factor : {0.3, 0.6, 0.8, 1.0, 1.25, 1.7, 3.0}) trials.push_back(factor * outcome.pt);
    if (parton.object) outcome.measured = trials.emplace_back(pt_of(event.object_of(parton)));
    Replacement replacement(event, parton, met);
    const auto window_of = [&](auto test) {
        const auto with_tag = [&](double tag) {
            const auto holds = [&](double pt) {
                const RecoObject object = replacement.object(pt, tag);
                return (probe.*test)(replacement.rest(&object), *parton.kind, object);
            };
            return probe.window(holds, trials);
        };
        const auto rate = [&](double pt) { return tag_rate(outcome.pdg, pt, outcome.eta); };
        return tag_rate ? mixed(with_tag(0), with_tag(1), rate, trials) : with_tag(0);
    };
    outcome.accepted = window_of(&SelectionProbe::is_accepted);
    outcome.selected = window_of(&SelectionProbe::is_selected_with);
    outcome.may_be_lost = !parton.object || probe.is_selected(replacement.rest(nullptr));
    outcome.usage = event.usage;
    return outcome;
}

}  // namespace

void Window::set_from(double edge, double value) {
    const double rise = value - at(HUGE_VAL);
    if (std::abs(rise) > 1e-9) steps_.push_back({edge, rise});
}

double Window::at(double x) const {
    double value = 0;
    for (const Step& step : steps_) value += x >= step.edge ? step.rise : 0;
    return value;
}

Numbers Window::edges() const {
    Numbers edges(steps_.size());
    std::ranges::transform(steps_, edges.begin(), &Step::edge);
    return edges;
}

Window Window::scaled(double factor) const {
    Window result = *this;
    for (Step& step : result.steps_) step.edge *= factor;
    return result;
}

Vector MetConvention::share_of(const Parton& parton, const RecoObject* object) const {
    if (object != nullptr) return is_balance ? parton.momentum - constant_momentum(object->momentum) : Vector();
    return parton.is_invisible || (includes_lost && parton.kind) ? parton.momentum : Vector();
}

RecoObject object_along(double pt, double eta, double phi) {
    return {{pt * std::cosh(eta), pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta)}};
}

RecoEvent without_object(RecoEvent reco, std::size_t kind, std::size_t index) {
    reco.objects[kind].erase(reco.objects[kind].begin() + static_cast<std::ptrdiff_t>(index));
    return reco;
}

bool SelectionProbe::is_accepted(const RecoEvent& reco, std::size_t kind, const RecoObject& object) const {
    return detector_.passes_cuts(kind, object).is(true) && detector_.keeps_distance(kind, object, reco).is(true);
}

bool SelectionProbe::is_selected_with(const RecoEvent& reco, std::size_t kind, const RecoObject& object) const {
    if (!is_accepted(reco, kind, object)) return false;
    RecoEvent with = reco;
    with.objects[kind].push_back(object);
    return detector_.sort_and_select(with).is(true);
}

bool SelectionProbe::has_free_tag(const RecoEvent& reco, std::size_t kind, std::size_t index) const {
    RecoObject object = reco.objects[kind][index];
    object.tag = 1 - object.tag;
    return is_selected_with(without_object(reco, kind, index), kind, object);
}

Window SelectionProbe::window(const std::function<bool(double)>& holds, Numbers trials) {
    std::ranges::sort(trials);
    Window window;
    bool held = holds(trials[0]);
    window.set_from(0, held ? 1 : 0);
    for (std::size_t i = 1; i < trials.size(); ++i) {
        if (holds(trials[i]) == held) continue;
        window.set_from(edge_between(holds, trials[i - 1], trials[i], held), held ? 0 : 1);
        held = !held;
    }
    return window;
}

double SelectionProbe::edge_between(const std::function<bool(double)>& holds, double low, double high,
                                    bool holds_below) {
    constexpr std::size_t most_known_edges = 4;
    for (const double edge : known_edges_) {
        if (low < edge && edge < high && holds(edge * (1 - edge_precision)) == holds_below &&
            holds(edge * (1 + edge_precision)) != holds_below)
            return edge;
    }
    while (high > low * (1 + edge_precision)) {
        const double middle = std::sqrt(low * high);
        (holds(middle) == holds_below ? low : high) = middle;
    }
    if (known_edges_.size() == most_known_edges) known_edges_.erase(known_edges_.begin());
    return known_edges_.emplace_back(std::sqrt(low * high));
}

Sample<Outcome> outcomes_of(const Simulation& simulation, std::size_t kind, const MetConvention& met,
                            const TagRate& tag_rate) {
    const double inverse_scale = 1 / simulation.detector.kinds()[kind].energy_scale;
    SelectionProbe probe(simulation.detector);
    auto outcomes = simulation.new_sample<Outcome>();
    for (const TruthEvent& event : simulation.events) {
        for (const Parton& parton : event.partons) {
            if (parton.kind != kind || pt_of(parton.momentum) < 1e-2) continue;
            Outcome outcome = outcome_of(event, parton, met, tag_rate, probe);
            if (outcome.measured ? outcome.selected.at(*outcome.measured) < 1e-9 : outcome.selected.edges().empty())
                continue;
            if (outcome.measured) *outcome.measured *= inverse_scale;
            outcome.accepted = outcome.accepted.scaled(inverse_scale);
            outcome.selected = outcome.selected.scaled(inverse_scale);
            outcomes.add(outcome);
        }
    }
    return outcomes;
}

}  // namespace hemera::derivation
