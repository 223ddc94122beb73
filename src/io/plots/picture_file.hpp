// Writes pictures to a file, in the format that the ending of its name gives.
#pragma once

#include <filesystem>
#include <span>

#include "io/plots/picture.hpp"

namespace hemera::plots {

enum class PlotFormat : std::uint8_t { svg, pdf, png };

/// Throws an InputError unless the name ends in .svg, .png or .pdf.
PlotFormat plot_format_of(const std::filesystem::path& path);

/// Only a PDF may have more than one page. The file appears whole or not at all.
void write_pages(std::span<const Picture> pages, const std::filesystem::path& path);

}  // namespace hemera::plots
