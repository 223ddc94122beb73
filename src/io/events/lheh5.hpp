// Writes events in the binary format LHEH5 (arXiv:2309.13154), which holds the Les Houches record in HDF5 tables.
#pragma once

#include <limits>

#include "core/support/bytes.hpp"
#include "io/events/event_text.hpp"
#include "io/events/hdf5_module.hpp"

namespace hemera {

/// Appends a block for Lheh5Writer::write(): the number of events, their rows of the table "events", and then their
/// rows of "particles". Any thread or rank may do this, and needs no HDF5.
void append_lheh5_block(Bytes& block, const RunRecord& run, const std::vector<Event>& events);

/// Fills an HDF5 file with the datasets of LHEH5.
class Lheh5Writer {
  public:
    explicit Lheh5Writer(std::unique_ptr<Hdf5File> file) : file_(std::move(file)) {}

    /// Throws an InputError if a further weight has the name of one of the format's own columns.
    void begin(const RunRecord& run);
    void write(std::string_view block);
    void finish();

  private:
    void add_init(const RunRecord& run);
    void add_table(const std::string& name, const std::vector<std::string>& columns);
    void add_process_table();

    std::unique_ptr<Hdf5File> file_;
    std::vector<RunRecord::Process> processes_;
    /// For each process, the most particles that one of its events has had.
    std::vector<double> most_particles_;
    std::size_t event_columns_ = 0;
    std::size_t events_ = 0;
    double particles_ = 0;
    /// The least size of a weight, which all events have but the overweight ones.
    double unit_weight_ = std::numeric_limits<double>::infinity();
};

}  // namespace hemera
