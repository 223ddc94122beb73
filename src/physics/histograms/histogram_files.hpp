// Writes histograms as JSON, in ROOT's format and in YODA's.
#pragma once

#include <filesystem>

#include "physics/histograms/histogram.hpp"

namespace hemera {

/// The value of the field `histograms` in a result.
std::string histograms_json(const HistogramSet& set);
/// The histograms in YODA's text format of version 2, which YODA 1.7 and later read.
std::string histograms_yoda(const HistogramSet& set);

/// Throws an InputError unless the file can be written, in a format that its name's ending gives.
void require_histogram_file(const std::filesystem::path& path);
/// The file appears whole or not at all.
void write_histograms(const HistogramSet& set, const std::filesystem::path& path);

}  // namespace hemera
