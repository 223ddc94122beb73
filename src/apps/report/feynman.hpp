// Draws a tree-level Feynman diagram.
#pragma once

#include "io/plots/picture.hpp"
#include "physics/process/diagram.hpp"

namespace hemera::report {

/// Numbers tell identical particles apart. They count the legs from 1, in the order of the process.
enum class LegNumbers : std::uint8_t { hidden, shown };

plots::Picture feynman_picture(const Diagram& diagram, LegNumbers numbers);

/// Returns an <svg> element.
std::string feynman_svg(const Diagram& diagram);

}  // namespace hemera::report
