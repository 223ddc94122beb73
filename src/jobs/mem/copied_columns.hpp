// Copies fields of the input, such as event numbers, into the table of weights.
#pragma once

#include "jobs/mem/branch_map.hpp"

namespace hemera {

/// The fields of the input that go into the output as they are. Copying a field never changes an event's status.
/// If the input is a list of files, the columns of each entry's origin come first.
class CopiedColumns {
  public:
    /// Generated events may lack a field that the card copies from real ones. Its column then stays empty.
    CopiedColumns(const std::vector<Entry>& names, const TableSource& source, bool are_generated, FieldChoice& fields,
                  Reporter& reporter);

    /// Also copies these numeric fields, if the table has them and they are not copied yet.
    void add_if_present(const std::vector<std::string>& names, FieldChoice& fields);

    const std::vector<Field>& fields() const { return fields_; }
    /// The copied values. `entry` must be the one that the table has read last.
    std::vector<Cell> cells(const TableEntry& entry) const;

  private:
    void add_number(const std::string& name, FieldChoice& fields, Reporter& reporter);

    const TableReader& table_;
    std::vector<Field> fields_;
    std::vector<std::function<Cell(const TableEntry&)>> readers_;
};

}  // namespace hemera
