// Reads a Detector from a card, and checks that its kinds of object agree with each other and with the model.
#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/detector/detector.hpp"
#include "physics/detector/vocabulary.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_kinds = 32;

/// Whether `count` objects of the kind make the condition false, whatever else the event has.
bool fails_by_count(const jit::Formula& condition, const std::string& kind, std::size_t count) {
    const auto fails = [&](const jit::Formula& part) { return fails_by_count(part, kind, count); };
    if (condition.name == "and") return std::ranges::any_of(condition.arguments, fails);
    if (condition.name == "or") return std::ranges::all_of(condition.arguments, fails);
    bool is_known = true;
    const Mask holds = jit::trace_condition(condition, [&](const jit::Formula& part) {
        is_known = is_known && lower_case(part.name) == "count" && part.arguments.size() == 1 &&
                   lower_case(part.arguments[0].name) == lower_case(kind);
        return static_cast<double>(count);
    });
    return is_known && holds.is(false);
}

bool names_ranks(const jit::ParsedFormula& condition) {
    bool has_rank = false;
    condition.condition([&](const jit::Formula& part) {
        const std::string name = lower_case(part.name);
        has_rank = has_rank || part.arguments.size() > 2 ||
                   (part.arguments.size() == 2 && part.arguments[1].kind != jit::Formula::Kind::number) ||
                   (name != "count" && name != "tags" && name != "ht" && name != "met");
        return 1;
    });
    return has_rank;
}

}  // namespace

Detector::Detector(const Entry& card, const Model& model, const ParticleNames& names, const DetectorParameters& changes)
    : card_(card), model_(model), names_(names) {
    if (const Entry* table = card.find("parameters")) read_parameters(*table, changes);
    const Entry* objects = card.find("objects");
    if (objects == nullptr || objects->members().empty() || objects->members().size() > max_kinds) {
        throw InputError("{}: a card needs 1 to {} kinds of object. Add a table such as [objects.jet].", card.place(),
                         max_kinds);
    }
    if (const Entry* met = card.find("met")) read_met(*met, names);
    for (const Entry& table : objects->members()) {
        const ObjectKind& kind = kinds_.emplace_back(table, model, names, parameters_);
        if (kind_named(table) + 1 != kinds_.size())
            throw InputError("{}: two objects are named '{}'. Rename one.", kind.place, kind.name);
        for (const int pdg : kind.particles) {
            if (roles_.kinds.emplace(pdg, kinds_.size() - 1).second) continue;
            throw InputError("{}: the particle {} already becomes a {}. List it for one kind of object only.",
                             kind.place, pdg, kinds_[roles_.kinds[pdg]].name);
        }
    }
    for (auto kind = kinds_.begin(); const Entry& table : objects->members()) {
        if (const Entry* distances = table.find("apart_from")) {
            for (const Entry& other : distances->members())
                kind->apart_from.emplace_back(kind_named(other), other.between(0, 100));
        }
        ++kind;
    }
    if (const Entry* selection = card.find("select")) selection_ = parse_formulas(*selection);
    std::ranges::transform(selection_, std::back_inserter(names_ranks_), names_ranks);
    // Selecting an empty event reports any fault in the formulas now.
    RecoEvent empty{std::vector<std::vector<RecoObject>>(kinds_.size())};
    select(empty);
    check_taus();
    if (const Entry* polarisation = card.find("tau_polarisation")) {
        has_polarised_taus_ = polarisation->flag();
        const auto takes_decays = [](const ObjectKind& kind) {
            return std::ranges::count(kind.takes_tau_mode, true) > 0;
        };
        if (has_polarised_taus_ && std::ranges::none_of(kinds_, takes_decays))
            polarisation->fail("left out unless some object has `tau_decays`");
    }
    for (const ObjectKind& kind : kinds_) {
        most_selected_.push_back(find_most_selected(kind));
        Demand& demand = demands_.emplace_back();
        for (const jit::ParsedFormula& formula : selection_)
            demand.add(jit::parse_formula(formula.source().text), lower_case(kind.name));
    }
}

void Detector::Demand::add(const jit::Formula& formula, const std::string& kind) {
    const auto is_of_kind = [&](const jit::Formula& call, std::string_view function) {
        return lower_case(call.name) == function && !call.arguments.empty() &&
               lower_case(call.arguments[0].name) == kind;
    };
    const auto is_count = [&](const jit::Formula& part) {
        return is_of_kind(part, "count") || is_of_kind(part, "tags");
    };
    const auto raise_to = [&](double named) {
        count = std::max(count, static_cast<std::size_t>(std::clamp(named, 0.0, 64.0)));
    };
    has_sum = has_sum || is_of_kind(formula, "ht");
    if (formula.kind == jit::Formula::Kind::name && lower_case(formula.name).starts_with(kind))
        raise_to(to_integer(std::string_view(formula.name).substr(kind.size())).value_or(0));
    const bool compares_count = formula.name == "compare" && std::ranges::any_of(formula.arguments, is_count);
    const bool is_strict = compares_count && std::ranges::count(formula.arguments, ">", &jit::Formula::name) > 0;
    for (const jit::Formula& part : formula.arguments) {
        if (compares_count && part.kind == jit::Formula::Kind::number) raise_to(part.number + (is_strict ? 1 : 0));
        add(part, kind);
    }
}

void Detector::read_parameters(const Entry& table, const DetectorParameters& changes) {
    parameters_ = read_detector_parameters(table);
    for (const ModelDefinition::Input& input : model_.inputs()) {
        if (!parameters_.contains(lower_case(input.name))) continue;
        throw InputError(
            "{}: {} is a parameter of the model. Set it under [model.parameters], or give the detector's another name.",
            table.place(), input.name);
    }
    for (const auto& [name, value] : changes) parameters_.at(name) = value;
}

/// Each decay of the tau may go to one kind of object only, and the model must have the particles that it needs.
void Detector::check_taus() const {
    for (std::size_t index = 0; index < tau_modes.size(); ++index) {
        const ObjectKind* taker = nullptr;
        for (const ObjectKind& kind : kinds_) {
            if (!kind.takes_tau_mode[index]) continue;
            if (taker != nullptr) {
                throw InputError("{}: a tau's decay to {} already becomes a {}. List it for one kind of object only.",
                                 kind.place, tau_modes[index].name, taker->name);
            }
            taker = &kind;
        }
        if (taker == nullptr) continue;
        if (roles_.kinds.contains(tau_code) || roles_.kinds.contains(-tau_code)) {
            throw InputError("{}: with `tau_decays`, taus are not seen whole. Take them out of `particles`.",
                             taker->place);
        }
        if (!model_.particles().contains(tau_code) || !model_.particles().contains(tau_modes[index].product) ||
            model_.particle(tau_code).mass <= TauDecay::heaviest_hadrons) {
            throw InputError("{}: `tau_decays` needs a model with leptons, and a tau of its true mass. Set that mass.",
                             taker->place);
        }
    }
}

std::size_t Detector::find_most_selected(const ObjectKind& kind) const {
    std::vector<jit::Formula> conditions;
    conditions.reserve(selection_.size());
    for (const jit::ParsedFormula& formula : selection_)
        conditions.push_back(jit::parse_formula(formula.source().text));
    std::size_t count = 4 * max_legs;
    const auto fails = [&](const jit::Formula& condition) { return fails_by_count(condition, kind.name, count); };
    while (count > 0 && std::ranges::any_of(conditions, fails)) --count;
    return count;
}

void Detector::read_met(const Entry& table, const ParticleNames& names) {
    const auto read_kind = [&](const Entry& e) {
        const std::vector<std::string> choices{"balance", "invisible", "unused"};
        met_.kind = static_cast<MetModel::Kind>(std::ranges::find(choices, e.choice(choices)) - choices.begin());
    };
    const auto read_covariance = [&](const Entry& e) {
        met_.has_covariance = true;
        if (e.is_text() && lower_case(e.text()) == "file") return;
        const std::vector<Entry> terms = e.elements();
        if (terms.size() != 3) e.fail("\"file\", or [xx, xy, yy] in GeV^2");
        met_.covariance = {terms[0].number(), terms[1].number(), terms[2].number()};
        const auto [xx, xy, yy] = *met_.covariance;
        if (xx <= 0 || xx * yy <= xy * xy) e.fail("positive definite; leave it out for exact MET");
    };
    table.read({{"kind", read_kind},
                {"covariance", read_covariance},
                {"includes_lost", [&](const Entry& e) { met_.includes_lost = e.flag(); }},
                {"recoil", [&](const Entry& e) { met_.recoil.emplace(e, "pt", FormulaScope{parameters_}); }},
                {"particles", [&](const Entry& e) { met_.particles = names.all_of(e.texts(), e.place()); }}});
    if (met_.recoil && met_.recoil->low() < 0) table.required("recoil").fail("a spectrum that starts at 0 or above");
    if (met_.kind != MetModel::Kind::unused) return;
    if (met_.recoil)
        table.required("recoil").fail("left out if MET is unused. A `covariance` then describes the recoil");
    if (!met_.includes_lost) table.required("includes_lost").fail("left out if MET is unused");
}

std::size_t Detector::kind_named(const Entry& naming) const {
    std::vector<std::string> known;
    for (const ObjectKind& kind : kinds_) {
        if (lower_case(kind.name) == lower_case(naming.name())) return known.size();
        known.push_back(kind.name);
    }
    throw InputError("{}: there is no object '{}' under [objects]. {}", naming.place(), excerpt(naming.name()),
                     suggestion(naming.name(), known));
}

}  // namespace hemera
