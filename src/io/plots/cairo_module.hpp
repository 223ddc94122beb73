// The interface to lib/libhemera_cairo.so, which paints pictures as PDF and PNG. It is loaded when first needed, so the
// program starts on a machine that has no graphics libraries.
#pragma once

#include <filesystem>
#include <span>

#include "io/plots/picture.hpp"

namespace hemera::plots {

/// Each function returns the whole content of a file, and writes nothing itself.
class CairoModule {
  public:
    virtual ~CairoModule() = default;

    /// All pages have the size of the first.
    virtual std::string pdf_of(std::span<const Picture> pages) const = 0;
    virtual std::string png_of(const Picture& picture) const = 0;
};

/// The module exports a function of this type as hemera_open_cairo. It returns null if it cannot read the font file.
using OpenCairoModule = const CairoModule*(const char* font_file);

/// Loads the module at the first call. If that fails, an InputError names the plot that it was `wanted_for`.
const CairoModule& cairo_module(const std::filesystem::path& wanted_for);

}  // namespace hemera::plots
