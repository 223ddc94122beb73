// Sets Feynman diagrams in a grid with their captions, and writes them as PDF, SVG or PNG.
#pragma once

#include <filesystem>

#include "physics/process/diagram_list.hpp"

namespace hemera::report {

struct SubprocessDiagrams {
    std::string name;
    std::vector<ListedDiagram> diagrams;
};

/// Throws an InputError if a file of that name cannot hold so many diagrams.
void require_room_for_diagrams(std::uint64_t count, const std::filesystem::path& output);

/// A PDF has twelve diagrams on a page. The other formats have them all on one.
void write_diagrams(const std::vector<SubprocessDiagrams>& subprocesses, const std::filesystem::path& output);

}  // namespace hemera::report
