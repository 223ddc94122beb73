// Reads a command file of MadGraph, with commands such as `import model`, `generate` and `launch`.
#pragma once

#include "input/madgraph/madgraph_run.hpp"

namespace hemera {

/// Whether the text has a line that only a command file would have, such as `generate ...` or `import model ...`.
bool resembles_script(std::string_view text);

/// Gives one run for each `launch`, or a single run if there is no `launch`. A path in the text is sought relative to
/// `folder`, and then relative to the current folder.
std::vector<MadGraphRun> read_script(std::string_view text, const std::string& source,
                                     const std::filesystem::path& folder, Reporter& reporter);

/// Whether a file holds only lines that may follow a `launch`, such as `set`. CMS calls it a customizecards file.
bool holds_changes(const std::filesystem::path& path);

/// Applies the lines of such a file to a run.
void read_changes(MadGraphRun& run, const std::filesystem::path& path, Reporter& reporter);

}  // namespace hemera
