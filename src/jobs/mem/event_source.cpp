#include "jobs/mem/event_source.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/detector/vocabulary.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_objects_of_kind = 2000;

/// The exception that ends the reading of one entry and gives that entry a status. EventSource::next() catches it.
class UnusableEvent : public std::runtime_error {
  public:
    UnusableEvent(WeightStatus why, const std::string& cause) : std::runtime_error(cause), status(why) {}

    WeightStatus status;
};

std::string tree_in(const Entry& card) {
    const Entry* input = card.find("input");
    if (input == nullptr) return "";
    std::string tree;
    input->read({{"tree", [&](const Entry& e) { tree = e.text(); }}, {"require", [](const Entry&) {}}});
    return tree;
}

using MomentumKeys = std::array<const char*, 3>;

/// Some files pad their lists to a fixed length. The momentum of a padding object is wholly absent, NaN, zero or a
/// marker such as -999.
bool is_padding(const Quantities& quantities, const MomentumKeys& keys, const TableEntry& entry, std::size_t index) {
    const auto part = [&](const char* key) { return quantities.at(key).possibly_infinite(entry, index); };
    constexpr std::array fillers{0.0, -99.0, -999.0, -9999.0, -99999.0};
    const double first = part(keys[0]);
    if (std::isnan(first)) return std::isnan(part(keys[1])) && std::isnan(part(keys[2]));
    return std::ranges::count(fillers, first) > 0 && part(keys[1]) == first && part(keys[2]) == first;
}

}  // namespace

EventSource::EventSource(const TableSource& source, const WeighCard& card, const Model& model, const Detector& detector,
                         Reporter& reporter)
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
    if (!generated_) map_branches(branches, reporter);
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
    observables_of({std::vector<std::vector<RecoObject>>(detector.kinds().size())});
    fields_.commit();
}

std::vector<Field> EventSource::own_fields() const {
    std::vector<Field> fields = copied_->fields();
    for (const auto& [name, formula] : observables_) fields.push_back({name});
    return fields;
}

std::vector<Cell> EventSource::observables_of(const RecoEvent& reco) const {
    std::vector<Cell> cells;
    for (const auto& [name, formula] : observables_) {
        const double value = formula.number_or_condition(event_vocabulary(detector_.kinds(), reco)).constant();
        cells.push_back(std::isnan(value) ? Cell() : Cell(value));
    }
    return cells;
}

void EventSource::map_branches(const Entry* branches, Reporter& reporter) {
    std::vector<std::string> known;
    const auto table_of = [&](const std::string& name) -> const Entry* {
        known.push_back(lower_case(name));
        if (branches == nullptr) return nullptr;
        const auto found =
            std::ranges::find(branches->members(), known.back(), [](auto& e) { return lower_case(e.name()); });
        return found == branches->members().end() ? nullptr : &*found;
    };
    for (const ObjectKind& kind : detector_.kinds()) {
        std::vector<Quantities>& groups = collections_.emplace_back();

        for (const std::string& name : smeared_slot_ ? std::vector{kind.name} : kind.from) {
            std::ranges::move(map_objects(name, table_of(name), kind, fields_, reporter), std::back_inserter(groups));
            if (kind.may_be_positive && kind.may_be_negative && !groups.back().contains("charge"))
                reporter.note(fmt::format("The file gives '{}' no charge, so it is tried with both.", name));
        }
    }
    const MetModel& met = detector_.met();
    const Entry* met_table = table_of("met");
    if (met.kind != MetModel::Kind::unused) met_ = map_met(met_table, met.has_covariance && !met.covariance, fields_);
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

double EventSource::value(const Quantity& quantity, std::size_t index) const {
    const double number = quantity.at(entry_, index);
    if (std::isnan(number))
        throw UnusableEvent(WeightStatus::bad_value,
                            fmt::format("'{}' is absent or not finite", excerpt(quantity.text())));
    return number;
}

void EventSource::add_objects(const ObjectKind& kind, const Quantities& quantities,
                              std::vector<RecoObject>& objects) const {
    // Rounding may leave a light object's energy a little below its momentum.
    constexpr double least_energy_over_momentum = 0.99;
    const bool is_polar = quantities.contains("pt");
    const MomentumKeys keys = is_polar ? MomentumKeys{"pt", "eta", "phi"} : MomentumKeys{"px", "py", "pz"};
    std::size_t count = 0;
    for (const char* key : keys) count = std::max(count, quantities.at(key).count(entry_));
    if (count > max_objects_of_kind)
        throw UnusableEvent(WeightStatus::bad_value,
                            fmt::format("a collection has more than {} objects", max_objects_of_kind));
    for (std::size_t i = 0; i < count; ++i) {
        const auto get = [&](const char* key, double otherwise = 0) {
            const auto found = quantities.find(key);
            return found == quantities.end() ? otherwise : value(found->second, i);
        };
        if (is_padding(quantities, keys, entry_, i) || get("require", 1) == 0) continue;
        const double pt = get("pt");
        // A negative pT marks the padding of a flat tree.
        if (pt < 0) continue;
        FourVector<double> p{0, get("px"), get("py"), get("pz")};
        if (is_polar) p = {0, pt * std::cos(get("phi")), pt * std::sin(get("phi")), pt * std::sinh(get("eta"))};
        const double size = std::sqrt(p.spatial_dot(p));
        // As in ROOT, a negative mass stands for a negative squared mass.
        const double mass = get("mass");
        p.e = get("energy", std::sqrt(std::max(size * size + mass * std::abs(mass), 0.0)));
        if (!std::isfinite(size + p.e)) throw UnusableEvent(WeightStatus::bad_value, "a momentum is too large");
        if (p.e < mass || p.e < least_energy_over_momentum * size)
            throw UnusableEvent(WeightStatus::energy_below_mass,
                                "an object's energy is below its mass or its momentum");
        p.e = std::max(p.e, size);
        const double tag = get("tag");
        if (tag < 0 || tag != std::floor(tag)) {
            throw InputError(
                "{0}: the tag '{1}' is {2}, and so no yes or no. Under [branches], write a cut such as tag = \"{1} > "
                "0.8\".",
                table_->place(), excerpt(quantities.at("tag").text()), tag);
        }
        RecoObject& object = objects.emplace_back(RecoObject{{p.e, p.x, p.y, p.z}, get("charge"), tag > 0 ? 1 : 0});
        if (kind.has_scores()) {
            object.score = get("score");
            object.tag = kind.tagger->tag_of(object.score);
        }
        if (const double code = std::abs(get("flavour")); code == electron_code || code == muon_code)
            object.flavour = code;
        for (const FormulaScope::ObjectField& field : kind.scope->fields)
            object.fields.emplace_back(get(field.name.c_str()));
    }
}

void EventSource::add_met(RecoEvent& reco) const {
    const auto get = [&](const char* key) { return value(met_.at(key), 0); };
    if (met_.contains("px")) reco.met = {0, get("px"), get("py"), 0};
    if (met_.contains("pt")) reco.met = {0, get("pt") * std::cos(get("phi")), get("pt") * std::sin(get("phi")), 0};
    if (detector_.met().covariance) std::ranges::copy(*detector_.met().covariance, reco.covariance.begin());
    if (!met_.contains("covxx")) return;
    reco.covariance = {get("covxx"), get("covxy"), get("covyy")};
    if (!(cholesky(reco.covariance).yy.constant() > 0))
        throw UnusableEvent(WeightStatus::bad_value, "the covariance of MET is not positive definite");
}

RecoEvent EventSource::event_of_particles() const {
    const auto particles = generated_->of(entry_);
    if (!particles)
        throw UnusableEvent(WeightStatus::bad_value, "a particle's momentum is not finite, or its energy not positive");
    RecoEvent reco{std::vector<std::vector<RecoObject>>(detector_.kinds().size())};
    for (const auto& [species, momentum, mass] : *particles) {
        const DetectionMode genuine = detector_.detection_modes(*species, detector_.roles())[0];
        if (genuine.decays())
            throw InputError("{}: this event's taus have not decayed. Pass the file through `hemera smear` first.",
                             table_->place());
        if (genuine.is_object()) reco.objects[genuine.kind].push_back(genuine.unsmeared(momentum));
        if (genuine.is_invisible) reco.met += momentum;
    }
    return reco;
}

RecoEvent EventSource::read_reco_event() const {
    if (!entry_.fault.empty()) throw UnusableEvent(WeightStatus::bad_value, entry_.fault);
    if (smeared_slot_ && !entry_.values[*smeared_slot_].empty() && entry_.values[*smeared_slot_][0] > smeared_version)
        throw InputError("{}: these events need a newer Hemera. Update it.", table_->place());
    for (const Quantity& condition : required_) {
        if (value(condition, 0) == 0) throw UnusableEvent(WeightStatus::not_selected, "");
    }
    RecoEvent reco = generated_ ? event_of_particles() : RecoEvent();
    for (const std::vector<Quantities>& groups : collections_) {
        const ObjectKind& kind = detector_.kinds()[reco.objects.size()];
        std::vector<RecoObject>& objects = reco.objects.emplace_back();
        for (const Quantities& group : groups) add_objects(kind, group, objects);
    }
    add_met(reco);
    if (!(generated_ ? detector_.select_particles(reco) : detector_.select(reco)).is(true))
        throw UnusableEvent(WeightStatus::not_selected, "");
    for (const std::vector<RecoObject>& objects : reco.objects) {
        if (std::ranges::any_of(objects, [](const RecoObject& object) { return object.momentum.pt_squared().is(0); }))
            throw UnusableEvent(WeightStatus::bad_value, "a selected object has no pT");
    }
    return reco;
}

std::optional<EventSource::Row> EventSource::next() {
    if (!table_->next(entry_)) return std::nullopt;
    Row row{.cells = copied_->cells(entry_)};
    try {
        const RecoEvent reco = read_reco_event();
        row.event = ObservedEvent::of(reco, detector_, entries_);
        std::ranges::move(observables_of(reco), std::back_inserter(row.cells));
    } catch (const UnusableEvent& unusable) {
        row.status = unusable.status;
        row.cells.resize(row.cells.size() + observables_.size());
        if (row.status != WeightStatus::not_selected)
            row.fault = entry_.fault.empty() ? fmt::format("{}: {}", table_->place(), unusable.what()) : entry_.fault;
    }
    ++entries_;
    return row;
}

}  // namespace hemera
