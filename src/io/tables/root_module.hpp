// The interface to lib/libhemera_root.so, which reads and writes ROOT files. It is loaded when first needed, so the
// program runs without ROOT.
#pragma once

#include "io/streams/line_reader.hpp"
#include "io/tables/counts.hpp"

namespace hemera {

/// A TH1D or TH2D to be written.
struct RootHistogram {
    /// The folder in the file, which is empty for the top one.
    std::string folder;
    std::string name;
    std::string title;
    /// The title of each axis, and then that of the contents.
    std::vector<std::string> labels;
    /// Each axis also has a bin before its first edge, and one after its last.
    Counts counts;
};

class RootModule {
  public:
    virtual ~RootModule() = default;

    virtual std::unique_ptr<TableReader> open_table(const std::filesystem::path& path,
                                                    const std::string& tree) const = 0;
    virtual Counts read_histogram(const std::filesystem::path& path, const std::string& name, int axes) const = 0;
    /// Writes to `temporary`, and names `destination` in messages. It takes rows that check_row() has passed, with no
    /// text in a real field.
    virtual std::unique_ptr<TableWriter> create_tree(const std::filesystem::path& temporary,
                                                     const std::filesystem::path& destination, const std::string& tree,
                                                     const std::vector<Field>& fields) const = 0;
    virtual void write_histograms(const std::filesystem::path& temporary, const std::filesystem::path& destination,
                                  const std::vector<RootHistogram>& histograms) const = 0;
};

/// The module exports a function of this type as hemera_open_root.
using OpenRootModule = const RootModule*();

/// Loads the module at the first call. If that fails, an InputError names the file that it was `wanted_for`.
const RootModule& root_module(const std::filesystem::path& wanted_for);

/// Returns whether the file is a ROOT file. It throws an InputError for one that comes through a pipe or a
/// decompressor, since ROOT has to seek.
bool is_root_file(const LineReader& unread);

}  // namespace hemera
