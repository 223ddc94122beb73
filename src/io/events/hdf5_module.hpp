// The interface to lib/libhemera_hdf5.so, which writes HDF5 files. It is loaded when first needed, so the program runs
// without HDF5.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hemera {

/// An HDF5 file that is being written. It records no times, so the same calls give the same bytes.
class Hdf5File {
  public:
    virtual ~Hdf5File() = default;

    virtual void add_integers(const std::string& name, std::span<const int> values) = 0;
    virtual void add_numbers(const std::string& name, std::span<const double> values) = 0;
    virtual void add_text(const std::string& name, const std::string& text) = 0;

    /// Adds a two-dimensional dataset of doubles, which has no rows yet.
    virtual void add_table(const std::string& name, std::size_t columns) = 0;
    /// `rows` holds the doubles of whole rows, and need not be aligned.
    virtual void append_rows(const std::string& table, std::span<const std::byte> rows) = 0;
    /// The rows that this adds read as zeros, and take no room in the file.
    virtual void pad_table(const std::string& table, std::size_t total_rows) = 0;

    virtual void add_attribute(const std::string& dataset, const std::string& name, const std::string& text) = 0;
    virtual void add_list_attribute(const std::string& dataset, const std::string& name,
                                    const std::vector<std::string>& texts) = 0;

    /// Writes all that is still in memory. No call may follow.
    virtual void close() = 0;
};

/// The module exports a function of this type as hemera_create_hdf5. The caller owns its result.
using CreateHdf5File = Hdf5File*(const char* path, const char* name_in_messages);

/// Makes the file at `temporary` an empty HDF5 file. Messages name `destination`. Throws an InputError if the module
/// does not load.
std::unique_ptr<Hdf5File> create_hdf5_file(const std::filesystem::path& temporary,
                                           const std::filesystem::path& destination);

}  // namespace hemera
