// Draws the hits and tracks of an event, as `tracks` stores them in its JSON.
#pragma once

#include "apps/report/page.hpp"

namespace hemera::report {

/// Across the beam the axes are x and y. Along it they are z and r.
enum class View : std::uint8_t { across, along };

/// Returns an SVG element.
std::string event_display(const Json& event, View view, const std::string& length_unit);

}  // namespace hemera::report
