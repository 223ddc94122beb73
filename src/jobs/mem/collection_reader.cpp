#include "jobs/mem/collection_reader.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_objects_of_kind = 2000;

std::optional<Quantity> quantity_if_present(const Quantities& quantities, const char* key) {
    const auto found = quantities.find(key);
    return found == quantities.end() ? std::nullopt : std::optional(found->second);
}

double value_or_zero(const std::optional<Quantity>& quantity, const TableEntry& entry, std::size_t index) {
    return quantity ? usable_value(*quantity, entry, index) : 0;
}

}  // namespace

double usable_value(const Quantity& quantity, const TableEntry& entry, std::size_t index) {
    const double number = quantity.at(entry, index);
    if (!std::isnan(number)) return number;
    throw UnusableEvent(WeightStatus::bad_value, fmt::format("'{}' is absent or not finite", excerpt(quantity.text())));
}

CollectionReader::CollectionReader(const ObjectKind& kind, const Quantities& quantities, const TableReader& table)
    : kind_(kind),
      table_(table),
      is_polar_(quantities.contains("pt")),
      mass_(quantity_if_present(quantities, "mass")),
      energy_(quantity_if_present(quantities, "energy")),
      charge_(quantity_if_present(quantities, "charge")),
      tag_(quantity_if_present(quantities, "tag")),
      score_(quantity_if_present(quantities, "score")),
      flavour_(quantity_if_present(quantities, "flavour")),
      require_(quantity_if_present(quantities, "require")) {
    for (const char* key : is_polar_ ? std::array{"pt", "eta", "phi"} : std::array{"px", "py", "pz"})
        components_.push_back(quantities.at(key));
    for (const FormulaScope::ObjectField& field : kind.scope->fields) fields_.push_back(quantities.at(field.name));
}

/// Some files pad their lists to a fixed length. The momentum of a padding object is wholly absent, NaN, zero or a
/// marker such as -999.
bool CollectionReader::is_padding(const TableEntry& entry, std::size_t index) const {
    const auto part = [&](std::size_t i) { return components_[i].possibly_infinite(entry, index); };
    constexpr std::array fillers{0.0, -99.0, -999.0, -9999.0, -99999.0};
    const double first = part(0);
    if (std::isnan(first)) return std::isnan(part(1)) && std::isnan(part(2));
    return std::ranges::count(fillers, first) > 0 && part(1) == first && part(2) == first;
}

/// A negative pT marks the padding of a flat tree, and gives no momentum.
std::optional<Momentum> CollectionReader::momentum_of(const TableEntry& entry, std::size_t index) const {
    // Rounding may leave a light object's energy a little below its momentum.
    constexpr double least_energy_over_momentum = 0.99;
    const auto part = [&](std::size_t i) { return usable_value(components_[i], entry, index); };
    const double first = part(0);
    if (is_polar_ && first < 0) return std::nullopt;
    FourVector<double> p{0, first, part(1), part(2)};
    if (is_polar_) p = {0, first * std::cos(p.z), first * std::sin(p.z), first * std::sinh(p.y)};
    const double size = std::sqrt(p.spatial_dot(p));
    // As in ROOT, a negative mass stands for a negative squared mass.
    const double mass = value_or_zero(mass_, entry, index);
    p.e =
        energy_ ? usable_value(*energy_, entry, index) : std::sqrt(std::max(size * size + mass * std::abs(mass), 0.0));
    if (!std::isfinite(size + p.e)) throw UnusableEvent(WeightStatus::bad_value, "a momentum is too large");
    if (p.e < mass || p.e < least_energy_over_momentum * size)
        throw UnusableEvent(WeightStatus::energy_below_mass, "an object's energy is below its mass or its momentum");
    return Momentum{std::max(p.e, size), p.x, p.y, p.z};
}

void CollectionReader::add_labels(const TableEntry& entry, std::size_t index, RecoObject& object) const {
    const double tag = value_or_zero(tag_, entry, index);
    if (tag < 0 || tag != std::floor(tag)) {
        throw InputError(
            "{0}: the tag '{1}' is {2}, and so no yes or no. Under [branches], write a cut such as tag = \"{1} > "
            "0.8\".",
            table_.place(), excerpt(tag_->text()), tag);
    }
    object.tag = tag > 0 ? 1 : 0;
    object.charge = value_or_zero(charge_, entry, index);
    if (kind_.has_scores()) {
        object.score = value_or_zero(score_, entry, index);
        object.tag = kind_.tagger->tag_of(object.score);
    }
    if (const double code = std::abs(value_or_zero(flavour_, entry, index)); code == electron_code || code == muon_code)
        object.flavour = code;
    for (const Quantity& field : fields_) object.fields.emplace_back(usable_value(field, entry, index));
}

void CollectionReader::add_objects(const TableEntry& entry, std::vector<RecoObject>& objects) const {
    std::size_t count = 0;
    for (const Quantity& component : components_) count = std::max(count, component.count(entry));
    if (count > max_objects_of_kind)
        throw UnusableEvent(WeightStatus::bad_value,
                            fmt::format("a collection has more than {} objects", max_objects_of_kind));
    for (std::size_t i = 0; i < count; ++i) {
        if (is_padding(entry, i) || (require_ && usable_value(*require_, entry, i) == 0)) continue;
        if (const std::optional<Momentum> momentum = momentum_of(entry, i))
            add_labels(entry, i, objects.emplace_back(RecoObject{*momentum}));
    }
}

}  // namespace hemera
