#include "jobs/mem/event_source.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/formula_names.hpp"
#include "physics/detector/vocabulary.hpp"

namespace hemera {

namespace {

std::string tree_in(const Entry& card) {
    const Entry* input = card.find("input");
    if (input == nullptr) return "";
    std::string tree;
    input->read({{"tree", [&](const Entry& e) { tree = e.text(); }}, {"require", [](const Entry&) {}}});
    return tree;
}

bool has_formula_of_met(const WeighCard& card) {
    const Entry* selection = card.all.find("select");
    std::vector<UserFormula> formulas = selection != nullptr ? selection->formulas() : std::vector<UserFormula>();
    for (const auto& [name, formula] : card.output.observables) formulas.push_back(formula);
    return std::ranges::any_of(formulas, [](const UserFormula& formula) {
        const std::set<std::string> names = names_used_by(formula);
        return names.contains("met") || names.contains("collinear_mass");
    });
}

}  // namespace

EventSource::EventSource(const TableSource& source, const WeighCard& card, const Model& model, const Detector& detector,
                         Reporter& reporter, bool weights_use_met)
    : detector_(detector), table_(source.open(tree_in(card.all))), fields_(*table_), entries_(source.first_entry()) {
    if (find_field(*table_, smeared_marker)) smeared_slot_ = fields_.add(smeared_marker);
    if (GeneratedParticles::are_in(*table_)) generated_.emplace(fields_, model, detector, reporter);
    const Entry* branches = card.all.find("branches");
    const Entry* input = card.all.find("input");
    const Entry* required = input != nullptr ? input->find("require") : nullptr;
    if (smeared_slot_ || generated_) {
        if (branches != nullptr || required != nullptr)
            reporter.note(
                "These events are generated or smeared, so the card's branches and input.require do not apply.");
        branches = required = nullptr;
    }
    if (!generated_) map_branches(branches, weights_use_met || has_formula_of_met(card), reporter);
    for (const UserFormula& formula : required != nullptr ? required->formulas() : std::vector<UserFormula>()) {
        if (required_.emplace_back(formula, fields_).is_list())
            required->fail("about fields that have one value an event");
    }
    if (const Entry* met = card.all.find("met"); met != nullptr && generated_)
        detector.met().require_own_covariance(met->place());
    copied_.emplace(card.output.copied, source, smeared_slot_ || generated_, fields_, reporter);
    if (smeared_slot_) copied_->add_if_present({"weight", trials_field}, fields_);
    for (const auto& [name, formula] : card.output.observables) observables_.emplace_back(name, formula);
    // The observables are tried on an empty event, so that faults in their formulas show at once.
    reco_.objects.resize(detector.kinds().size());
    std::vector<Cell> cells;
    add_observables(cells);
    fields_.commit();
}

std::vector<Field> EventSource::own_fields() const {
    std::vector<Field> fields = copied_->fields();
    for (const auto& [name, formula] : observables_) fields.push_back({name});
    return fields;
}

void EventSource::add_observables(std::vector<Cell>& cells) const {
    for (const auto& [name, formula] : observables_) {
        const double value = formula.number_or_condition(event_vocabulary(detector_.kinds(), reco_)).constant();
        cells.push_back(std::isnan(value) ? Cell() : Cell(value));
    }
}

void EventSource::map_branches(const Entry* branches, bool needs_met, Reporter& reporter) {
    std::vector<std::string> known;
    const auto table_of = [&](const std::string& name) -> const Entry* {
        known.push_back(lower_case(name));
        if (branches == nullptr) return nullptr;
        const auto found =
            std::ranges::find(branches->members(), known.back(), [](auto& e) { return lower_case(e.name()); });
        return found == branches->members().end() ? nullptr : &*found;
    };
    for (const ObjectKind& kind : detector_.kinds()) {
        std::vector<CollectionReader>& groups = collections_.emplace_back();
        for (const std::string& name : smeared_slot_ ? std::vector{kind.name} : kind.from) {
            for (const Quantities& quantities : map_objects(name, table_of(name), kind, fields_, reporter))
                groups.emplace_back(kind, quantities, *table_);
            if (kind.may_be_positive && kind.may_be_negative && !groups.back().has_charge())
                reporter.note(fmt::format("The file gives '{}' no charge, so it is tried with both.", name));
        }
    }
    const MetModel& met = detector_.met();
    const Entry* met_table = table_of("met");
    if (met.kind != MetModel::Kind::unused && (needs_met || met_table != nullptr))
        met_ = map_met(met_table, met.has_covariance && !met.covariance, fields_);
    if (met_.contains("covxx") && !met.has_covariance)
        throw InputError("{}: MET is exact here. To use its covariance, write covariance = \"file\" under [met].",
                         met_table->place());
    if (branches == nullptr) return;
    for (const Entry& table : branches->members()) {
        if (std::ranges::count(known, lower_case(table.name())) > 0) continue;
        throw InputError("{}: no object is read from '{}'. {}", table.place(), excerpt(table.name()),
                         suggestion(table.name(), known));
    }
}

void EventSource::add_met(RecoEvent& reco) const {
    const auto get = [&](const char* key) { return usable_value(met_.at(key), entry_, 0); };
    if (met_.contains("px")) reco.met = {0, get("px"), get("py"), 0};
    if (met_.contains("pt")) reco.met = {0, get("pt") * std::cos(get("phi")), get("pt") * std::sin(get("phi")), 0};
    if (detector_.met().covariance) std::ranges::copy(*detector_.met().covariance, reco.covariance.begin());
    if (!met_.contains("covxx")) return;
    reco.covariance = {get("covxx"), get("covxy"), get("covyy")};
    if (!(cholesky(reco.covariance).yy.constant() > 0))
        throw UnusableEvent(WeightStatus::bad_value, "the covariance of MET is not positive definite");
}

void EventSource::add_particles(RecoEvent& reco) {
    const auto particles = generated_->of(entry_);
    if (!particles)
        throw UnusableEvent(WeightStatus::bad_value, "a particle's momentum is not finite, or its energy not positive");
    for (const auto& [species, momentum, mass, helicity] : *particles) {
        if (!genuine_modes_.contains(species))
            genuine_modes_.emplace(species, detector_.detection_modes(*species, detector_.roles())[0]);
        const DetectionMode& genuine = genuine_modes_.at(species);
        if (genuine.decays())
            throw InputError("{}: this event's taus have not decayed. Pass the file through `hemera smear` first.",
                             table_->place());
        if (genuine.is_object()) reco.objects[genuine.kind].push_back(genuine.unsmeared(momentum));
        if (genuine.is_invisible) reco.met += momentum;
    }
}

bool EventSource::read_and_select(RecoEvent& reco) {
    if (!entry_.fault.empty()) throw UnusableEvent(WeightStatus::bad_value, entry_.fault);
    if (smeared_slot_ && !entry_.values[*smeared_slot_].empty() && entry_.values[*smeared_slot_][0] > smeared_version)
        throw InputError("{}: these events need a newer Hemera. Update it.", table_->place());
    for (const Quantity& condition : required_) {
        if (usable_value(condition, entry_, 0) == 0) return false;
    }
    reco.met = {};
    for (std::vector<RecoObject>& objects : reco.objects) objects.clear();
    if (generated_) add_particles(reco);
    for (std::size_t kind = 0; kind < collections_.size(); ++kind) {
        for (const CollectionReader& collection : collections_[kind])
            collection.add_objects(entry_, reco.objects[kind]);
    }
    add_met(reco);
    if (!(generated_ ? detector_.select_particles(reco) : detector_.select(reco)).is(true)) return false;
    for (const std::vector<RecoObject>& objects : reco.objects) {
        if (std::ranges::any_of(objects, [](const RecoObject& object) { return object.momentum.pt_squared().is(0); }))
            throw UnusableEvent(WeightStatus::bad_value, "a selected object has no pT");
    }
    return true;
}

std::optional<EventSource::Row> EventSource::next() {
    if (!table_->next(entry_)) return std::nullopt;
    Row row{.cells = copied_->cells(entry_)};
    try {
        if (read_and_select(reco_)) {
            row.event = ObservedEvent::of(reco_, detector_, entries_);
            add_observables(row.cells);
        } else {
            row.status = WeightStatus::not_selected;
        }
    } catch (const UnusableEvent& unusable) {
        row.status = unusable.status;
        row.fault = entry_.fault.empty() ? fmt::format("{}: {}", table_->place(), unusable.what()) : entry_.fault;
    }
    if (row.status != WeightStatus::ok) row.cells.resize(row.cells.size() + observables_.size());
    ++entries_;
    return row;
}

}  // namespace hemera
