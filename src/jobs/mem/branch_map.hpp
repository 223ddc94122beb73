// Finds the branches of an event file that hold the objects and MET, from their usual names or from the card's
// [branches].
#pragma once

#include "core/support/reporter.hpp"
#include "io/tables/table.hpp"
#include "physics/detector/detector.hpp"

namespace hemera {

/// Collects the fields of a table that will be read.
class FieldChoice {
  public:
    explicit FieldChoice(TableReader& table) : table_(table) {}

    const TableReader& table() const { return table_; }
    /// Chooses a field, and returns its slot in TableEntry::values. It throws an InputError if the table lacks the
    /// field.
    std::size_t add(std::string_view name);
    const Field& field(std::size_t slot) const { return table_.fields()[chosen_[slot]]; }
    /// Tells the table which fields to read. Call this once, after the last add().
    void commit() { table_.choose(chosen_); }

  private:
    TableReader& table_;
    std::vector<std::size_t> chosen_;
};

/// A field, or a formula of fields. A field that is a list gives each object its own value, and a scalar field gives
/// all objects the same.
class Quantity {
  public:
    Quantity(const UserFormula& formula, FieldChoice& fields);

    const std::string& text() const { return text_; }
    bool is_list() const;
    /// The number of objects in an entry, which is the length of the longest list among the fields.
    std::size_t count(const TableEntry& entry) const;
    /// The value for the object at `index`. It is NaN if a field is absent or not finite. A condition gives 1 or 0.
    double at(const TableEntry& entry, std::size_t index) const { return evaluate(entry, index, Infinity::refused); }
    /// Gives the same value as at(), except that infinite values are passed on.
    double possibly_infinite(const TableEntry& entry, std::size_t index) const {
        return evaluate(entry, index, Infinity::allowed);
    }

  private:
    enum class Infinity : std::uint8_t { refused, allowed };

    struct Input {
        std::string name;
        std::size_t slot;
        bool is_list;
    };

    double evaluate(const TableEntry& entry, std::size_t index, Infinity infinity) const;

    std::string text_;
    std::optional<jit::ParsedFormula> formula_;
    std::vector<Input> inputs_;
    /// The value of a formula that has no field.
    double constant_ = 0;
};

/// The quantities of a collection of objects or of MET, under the keys that [branches] has for them, such as "pt".
using Quantities = std::map<std::string, Quantity>;

/// Finds the quantities of the objects called `name`. The card's `table` comes first, and may be null. Next come the
/// fields NAME_pt or NAME.pt and so on, and last NAME1_pt, NAME2_pt and so on, which give one entry for each number.
/// These are the names in NanoAOD, Delphes and LHCO files, and in those that `smear` writes.
std::vector<Quantities> map_objects(const std::string& name, const Entry* table, const ObjectKind& kind,
                                    FieldChoice& fields, Reporter& reporter);

/// Finds one quantity of the collection `name`, in the card's `table` or else under its usual name.
std::optional<Quantity> map_if_present(const std::string& name, const Entry* table, const std::string& key,
                                       FieldChoice& fields);

/// Finds the quantities of MET. With `needs_covariance`, the file must have a covariance even if `table` names none.
Quantities map_met(const Entry* table, bool needs_covariance, FieldChoice& fields);

}  // namespace hemera
