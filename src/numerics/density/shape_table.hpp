// Maps each value of a card's key `shape` to the class that implements it.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "numerics/density/density_reader.hpp"

namespace hemera {

using MakeDensity = std::unique_ptr<Density>(const Entry& table, DensityReader& reader);
/// The names of shapes are in lower case.
using ShapeTable = std::map<std::string, MakeDensity*>;

/// Constructs a density of the class `Kind` from its entry in the card. Any `options` are passed to the constructor.
template <class Kind, auto... options>
std::unique_ptr<Density> make_density(const Entry& table, DensityReader& reader) {
    return std::make_unique<Kind>(table, reader, options...);
}

// Each file of densities ends in the table of its own shapes, and a card may use those of all the tables.
ShapeTable peak_shapes();
ShapeTable crystal_ball_shapes();
ShapeTable skewed_peak_shapes();
ShapeTable background_shapes();
ShapeTable template_shapes();
ShapeTable convolution_shapes();
ShapeTable combination_shapes();
ShapeTable formula_shapes();
ShapeTable weight_shapes();

}  // namespace hemera
