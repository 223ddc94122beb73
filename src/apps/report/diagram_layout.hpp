// Places the vertices of a tree-level Feynman diagram so that no two lines cross. Time runs to the right.
#pragma once

#include <complex>
#include <vector>

#include "physics/process/diagram.hpp"

namespace hemera::report {

/// A place in a drawing is x + i y in points, so that a product rotates it.
using Position = std::complex<double>;

struct DiagramLayout {
    /// A line runs `from` the side of leg 0 `to` the other.
    struct Segment {
        Position from;
        Position to;
    };

    /// The incoming legs end at x = 0, and the outgoing ones at x = width. All y lie between 0 and the height.
    double width;
    double height;
    /// There is one for each of Diagram::lines.
    std::vector<Segment> segments;
    std::vector<Position> vertices;
};

DiagramLayout layout_of(const Diagram& diagram);

}  // namespace hemera::report
