// Turns the fields of one collection of an event file, such as NanoAOD's Muon, into objects.
#pragma once

#include "jobs/mem/branch_map.hpp"
#include "jobs/mem/observed_event.hpp"

namespace hemera {

/// The exception that ends the reading of a faulty entry and gives that entry a status.
class UnusableEvent : public std::runtime_error {
  public:
    UnusableEvent(WeightStatus why, const std::string& cause) : std::runtime_error(cause), status(why) {}

    WeightStatus status;
};

/// The quantity's value for the object at `index`. It throws an UnusableEvent if that is absent or not finite.
double usable_value(const Quantity& quantity, const TableEntry& entry, std::size_t index);

/// Holds each of a collection's Quantities in a member of its own, so that no name is looked up for an object.
class CollectionReader {
  public:
    /// The kind and the table must outlive the reader.
    CollectionReader(const ObjectKind& kind, const Quantities& quantities, const TableReader& table);

    bool has_charge() const { return charge_.has_value(); }
    /// Appends the objects of the table's present entry. It throws an UnusableEvent if one of them is faulty.
    void add_objects(const TableEntry& entry, std::vector<RecoObject>& objects) const;

  private:
    bool is_padding(const TableEntry& entry, std::size_t index) const;
    std::optional<Momentum> momentum_of(const TableEntry& entry, std::size_t index) const;
    void add_labels(const TableEntry& entry, std::size_t index, RecoObject& object) const;

    const ObjectKind& kind_;
    const TableReader& table_;
    bool is_polar_;
    /// These are pt, eta and phi if the collection is polar, and else px, py and pz.
    std::vector<Quantity> components_;
    std::optional<Quantity> mass_;
    std::optional<Quantity> energy_;
    std::optional<Quantity> charge_;
    std::optional<Quantity> tag_;
    std::optional<Quantity> score_;
    std::optional<Quantity> flavour_;
    std::optional<Quantity> require_;
    /// The kind's own `fields`, in their order.
    std::vector<Quantity> fields_;
};

}  // namespace hemera
