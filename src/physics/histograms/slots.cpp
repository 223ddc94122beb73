#include "physics/histograms/slots.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/phasespace/observables.hpp"

namespace hemera {

namespace {

constexpr const char* kinds_of_object = "j b a l lp lm nu t tp tm w wp wm z h";

/// Gives the names in a histogram's formulas their values, and notes the objects that are absent.
class EventVocabulary {
  public:
    EventVocabulary(const Model& model, const FinalState& state, const Momenta& momenta)
        : observables_(model, state, momenta), state_(state), momenta_(momenta), objects_(objects_by_kind(state)) {}

    Real operator()(const jit::Formula& part) {
        const std::string name = lower_case(part.name);
        if (part.kind == jit::Formula::Kind::name) return name == "ht" ? ht() : observables_.number({part.name, ""});
        if (name == "count") return count(part);
        const std::size_t before = absent.size();
        const Real value = kinematic_function(part, [this](const std::string& object) { return momentum_of(object); });
        return absent.size() == before ? value : sqrt(parameter(-1));
    }

    std::vector<std::string> absent;

  private:
    /// The masses come from the momenta, since those in an event file may differ from event to event.
    Real ht() const {
        Real sum = 0;
        for (const LegIndex leg : state_.outgoing()) sum += transverse_mass(momenta_[leg]);
        return sum;
    }

    Momenta of_kind(const std::string& kind) const {
        Momenta list;
        if (const auto found = objects_.find(kind); found != objects_.end()) {
            for (const LegSet legs : found->second) list.push_back(sum_of(momenta_, legs));
        }
        return list;
    }

    Real count(const jit::Formula& call) {
        const std::vector<jit::Formula>& given = call.arguments;
        if (given.empty() || given.size() > 2 || given[0].kind != jit::Formula::Kind::name ||
            !is_among(given[0].name, kinds_of_object))
            throw InputError("count() takes a kind of object, and perhaps a least pT, as in count(j) or count(j, 30).");
        const Real least = given.size() == 2 ? jit::trace_number(given[1], std::ref(*this)) : -1;
        Real sum = 0;
        for (const Momentum& p : of_kind(lower_case(given[0].name)))
            sum += select(transverse_momentum(p) > least, 1, 0);
        return sum;
    }

    Momentum momentum_of(const std::string& name) {
        const std::size_t digits = std::min(name.find_first_of("123456789"), name.size());
        const std::string kind = lower_case(name.substr(0, digits));
        const std::optional<int> rank = to_integer(name.substr(digits));
        if (!rank || !is_among(kind, kinds_of_object))
            throw InputError("unknown object '{}'. An object is one of {}, with its rank in pT, as in j1.",
                             excerpt(name), kinds_of_object);
        Momenta list = of_kind(kind);
        if (*rank <= std::ssize(list)) return sorted_by_falling_pt(std::move(list))[*rank - 1];
        absent.push_back(name);
        return {2, 1, 0, 0};
    }

    Observables observables_;
    const FinalState& state_;
    const Momenta& momenta_;
    ObjectsByKind objects_;
};

bool has_equal_bins(const std::vector<double>& edges) {
    const double width = (edges.back() - edges.front()) / static_cast<double>(edges.size() - 1);
    for (std::size_t i = 0; i < edges.size(); ++i) {
        if (std::abs(edges.front() + width * static_cast<double>(i) - edges[i]) > 1e-12 * width) return false;
    }
    return true;
}

/// The cell is valid even for NaN.
Real cell_on(const HistogramAxis& axis, Real x) {
    const std::vector<double>& edges = axis.edges;
    const auto bins = static_cast<double>(axis.bins());
    if (!axis.is_logarithmic && !has_equal_bins(edges)) {
        const auto table = std::make_shared<const std::vector<double>>(edges);
        return select(x >= parameter(edges.front()), 1 + interval_of(table, 0, edges.size(), x), 0);
    }
    const Real steps =
        axis.is_logarithmic
            ? log(max(x * parameter(1 / edges.front()), 0.5)) * parameter(bins / std::log(edges.back() / edges.front()))
            : (x - parameter(edges.front())) * parameter(bins / (edges.back() - edges.front()));
    // Rounding must not put a value that lies on an edge, such as a count, into the bin below it.
    constexpr double nudge = 1e-10;
    return clamp(floor(steps + (1 + nudge)), 0, parameter(bins + 1));
}

}  // namespace

TracedSlot trace_slot(const HistogramDefinition& definition, const Model& model, const FinalState& state,
                      const Momenta& momenta) {
    EventVocabulary vocabulary(model, state, momenta);
    Real cell = 0;
    Mask is_number(true);
    for (const HistogramAxis& axis : definition.axes) {
        const Real x = jit::ParsedFormula(axis.formula).number(std::ref(vocabulary));
        is_number = is_number && (x < 0 || x >= 0);
        cell = cell * parameter(static_cast<double>(axis.cells())) + cell_on(axis, x);
    }
    Mask is_selected(vocabulary.absent.empty());
    if (definition.select)
        is_selected = is_selected && jit::ParsedFormula(*definition.select).condition(std::ref(vocabulary));
    const Real slot = select(is_number, cell, parameter(static_cast<double>(definition.undefined_slot())));
    return {select(is_selected, slot, parameter(static_cast<double>(definition.unselected_slot()))),
            std::move(vocabulary.absent)};
}

}  // namespace hemera
